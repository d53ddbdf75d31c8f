"""Texts as rows of terms: the hashed stems of their words, stop words apart.

A stem is a word's first letters, which needs no stemmer and no knowledge of the language.
"""

from __future__ import annotations

from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from textsim._backend import kernels
from textsim._util.threads import map_sized_blocks
from textsim.copies.spelling import spellings_for, without_disguise
from textsim.text.fsm import HAN, UNSPACED_LETTER, classes_of, word_machine
from textsim.text.ragged import offsets_of
from textsim.text.stop_words import check_stop_words

WORD = 4  # the size of a word. A Han character counts half of one, and a kana or a Thai letter a quarter
_STEM_LENGTH = 5
_BLOCK_SIZES = (1 << 18, 1 << 20)  # characters
_STOP_SLOTS = 1 << 16


class Terms(NamedTuple):
    """Characters are counted through all the texts, with one more after each."""

    texts: list[str]
    joined: str
    starts: NDArray[np.int64]  # each text's first character
    offsets: NDArray[np.int64]  # each text's first term
    hashes: NDArray[np.uint64]
    spans: NDArray[np.int64]  # each term's first character, and the one after its last
    sizes: NDArray[np.int64]  # the running total of the terms' sizes, before each

    def sums(self, edges: NDArray[np.int64]) -> NDArray[np.uint64]:
        """A hash of the terms between each two edges, in whatever order."""
        return np.diff(np.append(np.uint64(0), self.hashes.cumsum())[edges])

    def without(self, stretches: NDArray[np.int64]) -> Terms:
        """With the terms from some first ones to some last ones cut out."""
        if not len(stretches):
            return self
        begun, ended = (np.bincount(at, minlength=len(self.sizes)) for at in (stretches + np.arange(2)).T)
        (kept,) = ((begun - ended).cumsum()[:-1] == 0).nonzero()
        return self._replace(
            offsets=kept.searchsorted(self.offsets),
            hashes=self.hashes[kept],
            spans=self.spans.take(kept, axis=0),
            sizes=offsets_of(np.diff(self.sizes)[kept]),
        )


def find_terms(texts: list[str], workers: int | None, label: str | None) -> Terms:
    lengths = np.fromiter(map(len, texts), np.int64, len(texts)) + 1
    starts, joined = offsets_of(lengths), "\0".join([*texts, ""])

    def read(start: int, stop: int) -> tuple[NDArray[np.uint64], NDArray[np.int64], NDArray[np.int8]]:
        hashes, spans, sizes = _read(joined[starts[start] : starts[stop]])
        return hashes, spans + starts[start], sizes

    blocks = map_sized_blocks(read, lengths, _BLOCK_SIZES, workers, label)
    hashes, spans, sizes = (np.concatenate(arrays) for arrays in zip(*blocks, strict=True))
    return Terms(texts, joined, starts, spans[:, 0].searchsorted(starts), hashes, spans, offsets_of(sizes))


def _read(text: str) -> tuple[NDArray[np.uint64], NDArray[np.int64], NDArray[np.int8]]:
    text, hidden = without_disguise(text)
    codes, spans, hashes = _hash_words(text, _STEM_LENGTH, _stop_words())
    (kept,) = hashes.nonzero()
    spans, sizes = spans.take(kept, axis=0), np.full(len(kept), WORD, np.int8)
    if not text.isascii():
        classes = classes_of(codes[spans[:, 0]])
        sizes[classes == HAN], sizes[classes == UNSPACED_LETTER] = WORD // 2, WORD // 4
    if hidden:
        visible_before = np.array(hidden) - np.arange(len(hidden))
        spans += visible_before.searchsorted(spans + np.array([1, 0]))
    return hashes.take(kept), spans, sizes


def _hash_words(
    text: str, stem_length: int, stop_words: NDArray[np.uint64]
) -> tuple[NDArray[np.uint32], NDArray[np.int64], NDArray[np.uint64]]:
    machine = word_machine(keep_signs=False, pair_unspaced=True)
    codes, spans = machine.code_points(text), machine.find_words(text)
    return (
        codes,
        spans,
        kernels.copies.hash_stems(codes, spans, spellings_for(codes), stem_length, stop_words),
    )


@cache
def _stop_words() -> NDArray[np.uint64]:
    """Those of all languages at once, so that a passage has the same terms whatever text it stands in."""
    table = np.zeros(_STOP_SLOTS, np.uint64)
    words = " ".join(sorted(check_stop_words("auto", keep_negations=False).in_any_text()))
    for hashed in dict.fromkeys(_hash_words(words, len(words), table)[2].tolist()):
        slot = hashed >> 32
        while table[slot := slot % _STOP_SLOTS]:
            slot += 1
        table[slot] = hashed
    return table
