"""Turns texts into vectors through a model, each distinct text once, and keeps a corpus's vectors.

A vector has length 1, or is all zeros if the text has none. Its entries are multiples of 1 / `SCALE`, so a
dot product of two is exact in float64: it is the same in whatever order BLAS adds it up.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from hashlib import blake2b
from itertools import count, islice
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from textsim._util.progress import progress_bar
from textsim.documents.models import Embed, Model
from textsim.errors import UsageError
from textsim.text.normalize import drop_invisible

Vectors = NDArray[np.float32]

SCALE = 2.0**24
DIGEST_BYTES = 16
_PIECES_AT_ONCE = 256


class Embedded(NamedTuple):
    """Some texts' vectors, which have no columns if all the texts are blank."""

    digests: list[bytes]
    vectors: Vectors


_NOTHING = Embedded([], np.zeros((0, 0), np.float32))


class Embeddings:
    """A vector for each row of a corpus. Arrays that it has handed out stay as they were."""

    def __init__(self, model: Model, rows: Embedded = _NOTHING) -> None:
        self.model = model
        self._digests, self._vectors = list(rows.digests), rows.vectors
        self._row_of = dict(zip(rows.digests, count()))
        self._latest: dict[bytes, Vectors] = {}  # the last queries, which are often added next

    def vectors(self, row_count: int) -> Vectors:
        return self._vectors[:row_count]

    def first(self, row_count: int) -> Embedded:
        return Embedded(self._digests[:row_count], self.vectors(row_count))

    def embed(self, texts: Sequence[str | None], workers: int | None, label: str | None) -> Embedded:
        """The texts' vectors. Only those that are new to this corpus go to the model."""
        digests = [blake2b(_spaced(text), digest_size=DIGEST_BYTES).digest() for text in texts]
        latest, by_digest = self._latest, dict(zip(digests, texts, strict=True))
        found = {digest: latest[digest] for digest in by_digest if digest in latest}
        rows = {digest: self._row_of[digest] for digest in by_digest if digest in self._row_of}
        found |= {digest: self._vectors[row] for digest, row in rows.items()}
        new = {digest: text for digest, text in by_digest.items() if digest not in found}
        made = embed_texts(self.model, list(new.values()), workers, label)
        found.update(zip(new, made, strict=True))
        width = common_width(self._vectors.shape[1], made.shape[1], *map(len, found.values()))
        vectors = np.zeros((len(texts), width), np.float32)
        for row, digest in enumerate(digests):
            vectors[row, : len(found[digest])] = found[digest]
        if made.size:
            self._latest = dict(zip(digests, vectors, strict=True))
        return Embedded(digests, vectors)

    def put(self, first: int, new: Embedded) -> None:
        """Make `new` the rows from `first` on. Any there now are left over from a failed addition."""
        width, end = common_width(self._vectors.shape[1], new.vectors.shape[1]), first + len(new.digests)
        for digest in self._digests[first:]:
            self._row_of.pop(digest, None)
        if end > len(self._vectors) or width > self._vectors.shape[1]:
            grown = np.zeros((end + first // 2, width), np.float32)
            grown[:first] = widened(self._vectors[:first], width)
            self._vectors = grown
        self._vectors[first:end] = widened(new.vectors, width)
        self._digests[first:] = new.digests
        self._row_of.update(zip(new.digests, count(first)))
        self._latest = {}

    def taken(self, rows: NDArray[np.int64]) -> Embeddings:
        return Embeddings(self.model, Embedded([self._digests[row] for row in rows], self._vectors[rows]))


def widened(vectors: Vectors, width: int) -> Vectors:
    """Gives the vectors of blank texts their zeros, once the model's width is known."""
    return vectors if vectors.shape[1] else np.zeros((len(vectors), width), np.float32)


def common_width(*widths: int) -> int:
    known = list(dict.fromkeys(filter(None, widths)))
    if len(known) > 1:
        raise UsageError(f"embed returned vectors of {known[1]:,} numbers, after some of {known[0]:,}")
    return max(widths)


def embed_texts(
    model: Model, texts: Sequence[str | None], workers: int | None, label: str | None = None
) -> Vectors:
    """Each text's vector: the mean of its pieces', weighted by their lengths."""
    sums = np.zeros((len(texts), 0), np.float32)
    if not any(map(_spaced, texts)):
        return sums
    embed, most = model.load(workers)
    pieces = ((row, piece) for row, text in enumerate(texts) for piece in _pieces(_spaced(text), most))
    with progress_bar(sum(map(len, filter(None, texts))), label) as advance:
        for batch in iter(lambda: list(islice(pieces, _PIECES_AT_ONCE)), []):
            vectors = _checked_vectors(embed, [piece for _, piece in batch])
            sums = widened(sums, common_width(sums.shape[1], vectors.shape[1]))
            for (row, piece), vector in zip(batch, vectors, strict=True):
                sums[row] += len(piece) * vector
            advance(sum(len(piece) for _, piece in batch))
    for start in range(0, len(sums), _PIECES_AT_ONCE):
        some = sums[start : start + _PIECES_AT_ONCE]
        some[:] = np.rint(_unit(some.astype(np.float64)) * SCALE) / SCALE
    return sums


def _spaced(text: str | None) -> bytes:
    """A text as the model gets it: with single spaces, and no invisible characters or lone surrogates."""
    return " ".join(drop_invisible(text or "").split()).encode("utf-8", "replace")


def _pieces(text: bytes, most: int) -> Iterator[str]:
    """A text in pieces of like size and at most `most` bytes, cut at spaces where it has any."""
    start = 0
    while (rest := len(text) - start) > most:
        even = rest // -(-rest // most)
        end = text.find(b" ", start + even, start + most + 1)
        if end < 0:
            end = text.rfind(b" ", start + even // 2, start + even)
        if end < 0:
            end = start + even
            while text[end] >> 6 == 2:  # inside a character
                end -= 1
        yield text[start:end].decode()
        start = end + text.startswith(b" ", end)
    if start < len(text):
        yield text[start:].decode()


def _checked_vectors(embed: Embed, texts: list[str]) -> NDArray[np.float64]:
    wanted, result = len(texts), embed(texts)
    result = list(result) if isinstance(result, Iterator) else result
    try:
        vectors = np.asarray(result)
    except (TypeError, ValueError, RuntimeError) as error:
        raise UsageError(f"embed must return an array with a row for each text: {error}") from error
    if vectors.dtype.kind not in "biuf":
        found = f"a {type(result).__name__} of dtype {vectors.dtype}"
        raise UsageError(f"embed must return a dense array of real numbers, not {found}")
    if vectors.ndim != 2 or len(vectors) != wanted or not vectors.size:
        raise UsageError(f"embed must return an array of shape ({wanted}, dimensions), not {vectors.shape}")
    if not (is_finite := np.isfinite(vectors).all(axis=1)).all():
        raise UsageError(f"embed returned NaN or infinity for the text {texts[is_finite.argmin()][:40]!r}")
    return _unit(vectors.astype(np.float64))


def _unit(vectors: NDArray[np.float64]) -> NDArray[np.float64]:
    largest = np.abs(vectors).max(axis=1, keepdims=True)  # so that no square overflows
    vectors = vectors / np.where(largest, largest, 1)
    return np.asarray(vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1))
