"""Documents as sentences of terms, and the marked rows in which the phrase kernels take those."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from textsim._backend import kernels
from textsim._columns import Column
from textsim.text.inputs import Texts
from textsim.text.ragged import Counts, Sequences

LONE = -1  # starts a one-term sentence
# An end mark is LONE minus twice the weight of its sentence's items. Indexed by [is_lone, is_heading].
_END_MARKS = np.array([[-3, -5], [-2, -3]], np.int32)


class SplitTexts(NamedTuple):
    """Texts cut into sentences, with nothing left out."""

    firsts: NDArray[np.int64]  # each text's first sentence, and then the number of sentences
    sentences: Column
    is_heading: NDArray[np.bool_]


def split_sentences(texts: Texts) -> SplitTexts:
    firsts, data, offsets = kernels.phrase.split_sentences(texts.plain)
    sentences = kernels.column.from_utf8(data, offsets)
    is_heading = np.zeros(len(sentences), bool)
    for row, page in texts.pages.items():
        if page.headings:
            numbers = np.arange(firsts[row], firsts[row + 1])
            lengths = sentences.take(numbers).lengths()
            ends, spans = lengths.cumsum(), np.array(page.headings)
            # A sentence overlaps a heading if more headings begin before its end than end by its start.
            begun, ended = spans[:, 0].searchsorted(ends), spans[:, 1].searchsorted(ends - lengths, "right")
            is_heading[numbers] = begun > ended
    return SplitTexts(firsts, sentences, is_heading)


class Sentences(NamedTuple):
    """Each document's sentences, and each sentence's terms."""

    firsts: NDArray[np.int64]
    words: Sequences
    is_heading: NDArray[np.bool_]

    def counted(self, term_count: int) -> Counts:
        return Sequences(self.words.offsets[self.firsts], self.words.terms).counted(term_count)

    def marked(self) -> Sequences:
        """A row for each document, with an end mark after each sentence that has a term."""
        marks = kernels.phrase.mark_sentences(
            self.firsts, *self.words, self.is_heading.view(np.uint8), _END_MARKS
        )
        return Sequences(*marks)

    @staticmethod
    def from_marked(rows: Sequences) -> Sentences:
        offsets, items = rows
        ends = np.flatnonzero(items < LONE)
        lone = items[np.concatenate([[0], ends + 1])[:-1]] == LONE
        word_offsets = np.concatenate([[0], ends - np.arange(len(ends)) - lone.cumsum()])
        is_heading = items[ends] == _END_MARKS[:, 1].take(lone)
        return Sentences(ends.searchsorted(offsets), Sequences(word_offsets, items[items >= 0]), is_heading)


def renumber(items: NDArray[np.int32], numbers: NDArray[np.int32]) -> NDArray[np.int32]:
    """Replace the terms of marked rows with their entries in `numbers`."""
    return np.concatenate([numbers, np.arange(_END_MARKS.min(), 0, dtype=np.int32)])[items]
