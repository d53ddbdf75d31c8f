"""Texts as rows of terms: the hashed stems of their words, stop words apart.

A stem is a word's first letters, which needs no stemmer and no knowledge of the language.
"""

from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from textsim._backend import kernels
from textsim._util.threads import map_sized_blocks
from textsim.copies.spelling import INVISIBLE, spellings_for
from textsim.text.fsm import is_unspaced, word_machine
from textsim.text.ragged import offsets_of
from textsim.text.stop_words import check_stop_words

_STEM_LENGTH = 5
_BLOCK_SIZES = (1 << 18, 1 << 20)  # characters
_STOP_SLOTS = 1 << 16


class Terms(NamedTuple):
    """Characters are counted through all the texts, with one more after each."""

    texts: list[str]
    starts: NDArray[np.int64]  # each text's first character
    offsets: NDArray[np.int64]  # each text's first term
    hashes: NDArray[np.uint64]
    spans: NDArray[np.int64]  # each term's first character, and the one after its last
    # The running total of half words before each term. A word of Chinese is some two terms.
    sizes: NDArray[np.int64]


def find_terms(texts: list[str], workers: int | None, label: str | None) -> Terms:
    lengths = np.fromiter(map(len, texts), np.int64, len(texts)) + 1
    starts = offsets_of(lengths)

    def read(start: int, stop: int) -> tuple[NDArray[np.uint64], NDArray[np.int64], NDArray[np.bool_]]:
        hashes, spans, is_half = _read("\n".join(texts[start:stop]))
        return hashes, spans + starts[start], is_half

    blocks = map_sized_blocks(read, lengths, _BLOCK_SIZES, workers, label)
    hashes, spans, is_half = (np.concatenate(arrays) for arrays in zip(*blocks, strict=True))
    return Terms(texts, starts, spans[:, 0].searchsorted(starts), hashes, spans, offsets_of(2 - is_half))


def _read(text: str) -> tuple[NDArray[np.uint64], NDArray[np.int64], NDArray[np.bool_]]:
    hidden = [] if text.isascii() else [found.start() for found in INVISIBLE.finditer(text)]
    codes, spans, hashes = _hash_words(
        INVISIBLE.sub("", text) if hidden else text, _STEM_LENGTH, _stop_words()
    )
    (kept,) = hashes.nonzero()
    spans = spans.take(kept, axis=0)
    is_half = np.zeros(len(kept), bool) if text.isascii() else is_unspaced(codes[spans[:, 0]])
    if hidden:
        visible_before = np.array(hidden) - np.arange(len(hidden))
        spans += visible_before.searchsorted(spans + np.array([1, 0]))
    return hashes.take(kept), spans, is_half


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
