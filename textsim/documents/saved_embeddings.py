"""A corpus's vectors in its saved file, and the check that it is opened with the model that made them.

A function's name says little: every sentence-transformers model has `SentenceTransformer.encode`. So unless
the model is the default, the file holds its vector of a probe text, which it must give again.
"""

from collections.abc import Sequence
from itertools import filterfalse, islice
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from textsim.documents.embeddings import DIGEST_BYTES, SCALE, Embedded, Embeddings, Vectors, embed_texts
from textsim.documents.models import DEFAULT_MODEL, Embed, Model
from textsim.documents.stand_ins import is_stand_in
from textsim.documents.term_counts import TermCounts
from textsim.errors import AnyPath, Remedy, UsageError

SECTIONS = 3
_PROBE, _PROBE_TERMS = "Is this the same model?", 20
_LEAST_COSINE = 0.99  # the same model on other hardware gives slightly other vectors


class SavedEmbeddings(NamedTuple):
    model: str
    probe: Vectors  # one row, or none
    rows: Embedded

    @staticmethod
    def of(embeddings: Embeddings, counts: TermCounts) -> "SavedEmbeddings":
        model, rows, terms = embeddings.model, embeddings.first(counts.row_count), counts.names
        needs_probe = model != Model(DEFAULT_MODEL) and rows.vectors.size
        return SavedEmbeddings(model.name, _probe(model, terms) if needs_probe else rows.vectors[:0], rows)

    def describe(self) -> dict[str, Any]:
        return {"name": self.model, "dimensions": self.rows.vectors.shape[1]}

    def sections(self) -> list[NDArray[Any]]:
        whole = [(vectors * SCALE).astype(np.int32).ravel() for vectors in (self.probe, self.rows.vectors)]
        for numbers in whole:
            numbers += int(SCALE)
        return [np.frombuffer(b"".join(self.rows.digests), np.uint8), *whole]

    def opened(self, embed: Embed | str | None, terms: Sequence[str], path: AnyPath) -> Embeddings:
        model = Model.of(embed)
        if embed is None or self.model == DEFAULT_MODEL:
            is_same = model.name == self.model
        else:
            is_same = not len(self.probe) or _agree(self.probe[0], _probe(model, terms)[0])
        if is_same:
            return Embeddings(model, self.rows)
        if self.model == DEFAULT_MODEL:
            raise UsageError(f"{path} was saved with the default model", Remedy("leave out {}", "embed"))
        problem = f"{path} was saved with the model {self.model}"
        problem += "" if embed is None else f", and the {model.name} given now makes other vectors"
        raise UsageError(problem, Remedy("pass the same model again, with {}", "embed"))


def decode(header: dict[str, Any], row_count: int, sections: Sequence[NDArray[Any]]) -> SavedEmbeddings:
    """Raises ValueError, TypeError or LookupError if the file is damaged."""
    name, width = header["name"], header["dimensions"]
    digests, probe, vectors = sections
    if not isinstance(name, str) or digests.itemsize != 1:
        raise ValueError("the model is not named, or the digests are not bytes")
    rows = Embedded(
        list(map(bytes, digests.reshape(row_count, DIGEST_BYTES))), _vectors(vectors, row_count, width)
    )
    return SavedEmbeddings(name, _vectors(probe, min(len(probe), 1), width), rows)


def _vectors(numbers: NDArray[Any], count: int, width: int) -> Vectors:
    whole = numbers.reshape(count, width).astype(np.int32)
    whole -= int(SCALE)
    vectors = whole.astype(np.float32)
    vectors /= SCALE
    squares = np.einsum("ij,ij->i", vectors, vectors, dtype=np.float64)
    if ((squares > 0) & (abs(squares - 1) > (width + 1) / SCALE)).any():
        raise ValueError("a vector's length is not 1")
    return vectors


def _probe(model: Model, terms: Sequence[str]) -> Vectors:
    """The text has some of the corpus's terms, in case the model knows no others."""
    return embed_texts(model, [" ".join([_PROBE, *islice(filterfalse(is_stand_in, terms), _PROBE_TERMS)])], 1)


def _agree(saved: Vectors, made: Vectors) -> bool:
    return saved.shape == made.shape and bool(np.array_equal(saved, made) or saved @ made >= _LEAST_COSINE)
