"""The raw term counts of a changing set of documents. Weights come later, so that a change is cheap."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import compress, count
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from textsim.documents.stand_ins import add_stand_ins, find_stand_ins
from textsim.documents.weighting import document_frequencies
from textsim.errors import UsageError
from textsim.text.inputs import Texts
from textsim.text.ragged import Counts, Sequences
from textsim.text.sentences import Sentences, renumber, split_sentences
from textsim.text.tokenizer import Tokenizer, number_strings, to_counts, to_sequences

MOST_PHRASE_TERMS = 1 << 24  # in one text; comparing by phrases takes some 200 bytes for each


class TokenizedRows(NamedTuple):
    """All that scores are made from: documents' term counts and, for phrases, their marked sentences."""

    counts: Counts
    sentences: Sequences | None

    def take(self, rows: NDArray[np.int64]) -> TokenizedRows:
        return TokenizedRows(self.counts.take(rows), self.sentences and self.sentences.take(rows))

    def renumbered(self, numbers: NDArray[np.int32]) -> TokenizedRows:
        offsets, terms, counts = self.counts
        sentences = self.sentences and Sequences(
            self.sentences.offsets, renumber(self.sentences.terms, numbers)
        )
        return TokenizedRows(Counts(offsets, numbers.take(terms), counts), sentences)


def index_texts(
    texts: Texts, tokenizer: Tokenizer, with_sentences: bool, workers: int | None, label: str | None = None
) -> tuple[TokenizedRows, Sequence[str]]:
    """Tokenize texts: their rows, and the terms that the numbers in those stand for."""
    if not with_sentences:
        counts, terms = to_counts(tokenizer, texts.plain, workers, label)
        rows, names, added = add_stand_ins(
            Sequences(*counts[:2]), terms, texts.plain, None, tokenizer.lowercase
        )
        return TokenizedRows(
            Counts(*rows, np.insert(counts.counts, added, 1)) if len(added) else counts, None
        ), names
    split = split_sentences(texts)
    words, terms = to_sequences(tokenizer, split.sentences, workers, label, split.firsts)
    words, names, _ = add_stand_ins(words, terms, texts.plain, split.firsts, tokenizer.lowercase)
    if len(words.terms) > MOST_PHRASE_TERMS:
        sizes = np.diff(words.offsets[split.firsts])
        if sizes.max() > MOST_PHRASE_TERMS:
            raise UsageError(
                f"the text at position {sizes.argmax()} has {sizes.max():,} terms, and the phrase measure "
                f"takes at most {MOST_PHRASE_TERMS:,}; split it, or use another measure"
            )
    sentences = Sentences(split.firsts, words, split.is_heading)
    return TokenizedRows(sentences.counted(len(names)), sentences.marked()), names


def _appended(array: NDArray[Any], used: int, more: NDArray[Any]) -> NDArray[Any]:
    """`array` with `more` after its first `used` entries, which are never written again."""
    if not used:
        return more
    if used + len(more) > len(array):
        grown = np.empty((used + len(more)) * 3 // 2, array.dtype)
        grown[:used] = array[:used]
        array = grown
    array[used : used + len(more)] = more
    return array


def _with_rows(
    arrays: tuple[NDArray[Any], ...], count: int, more: tuple[NDArray[Any], ...]
) -> list[NDArray[Any]]:
    """Ragged rows, as (offsets, entries...), with `more` after the first `count`."""
    used = int(arrays[0][count])
    entries = (_appended(array, used, added) for array, added in zip(arrays[1:], more[1:], strict=True))
    return [_appended(arrays[0], count + 1, more[0][1:] + used), *entries]


def _first_rows(arrays: tuple[NDArray[Any], ...], count: int) -> list[NDArray[Any]]:
    return [arrays[0][: count + 1], *(array[: arrays[0][count]] for array in arrays[1:])]


class TermCounts:
    """Rows over one vocabulary, which start as `rows`. Arrays that it has handed out stay as they were."""

    def __init__(self, rows: TokenizedRows, names: Sequence[str]) -> None:
        self.row_count = len(rows.counts.offsets) - 1
        self.indexes: dict[str, Any] = {}  # what scorers have built that stays valid as rows are appended
        self._rows = rows
        self._names = names
        self._vocabulary: list[dict[str, int]] = []
        self._frequencies = np.zeros(0, np.int64)
        self._highest_count = 0
        self._tallied = 0  # the rows that the two fields above cover

    @staticmethod
    def empty(with_sentences: bool) -> TermCounts:
        offsets, nothing = np.zeros(1, np.int64), np.empty(0, np.int32)
        sentences = Sequences(offsets, nothing) if with_sentences else None
        return TermCounts(TokenizedRows(Counts(offsets, nothing, nothing), sentences), [])

    @property
    def vocabulary(self) -> dict[str, int]:
        """Each term's number. Comparing the rows with each other does without it."""
        if not self._vocabulary:  # of two threads that make it at once, both use the first one's
            self._vocabulary.append(dict(zip(self._names, count())))
        return self._vocabulary[0]

    @property
    def term_count(self) -> int:
        return len(self._vocabulary[0] if self._vocabulary else self._names)

    @property
    def names(self) -> list[str]:
        """The terms, by number."""
        if len(self._names) < self.term_count:
            self._names = list(self.vocabulary)
        if not isinstance(names := self._names, list):
            self._names = names = list(names)
        return names

    def stand_in_rows(self, rows: Counts) -> NDArray[np.int64]:
        """Which of `rows`, which are in these terms, hold a stand-in."""
        return find_stand_ins(rows, self._names if len(self._names) == self.term_count else self.names)

    @property
    def rows(self) -> TokenizedRows:
        counts, sentences = self._rows
        return TokenizedRows(
            Counts(*_first_rows(counts, self.row_count)),
            sentences and Sequences(*_first_rows(sentences, self.row_count)),
        )

    def append(self, new: TokenizedRows, names: Sequence[str]) -> None:
        """Add rows whose term numbers stand for `names`: all of them or, on any failure, none."""
        known, row_count = len(self.vocabulary), self.row_count
        try:
            self._append(new.renumbered(number_strings(names, self.vocabulary)))
        except BaseException:
            self.row_count = row_count
            while len(self.vocabulary) > known:
                self.vocabulary.popitem()
            raise

    def _append(self, new: TokenizedRows) -> None:
        counts, sentences = self._rows
        if sentences and new.sentences:
            sentences = Sequences(*_with_rows(sentences, self.row_count, new.sentences))
        self._rows = TokenizedRows(Counts(*_with_rows(counts, self.row_count, new.counts)), sentences)
        self.row_count += len(new.counts.offsets) - 1

    def taken(self, rows: NDArray[np.int64]) -> TermCounts:
        """Only `rows`, and only their terms."""
        kept = self.rows.take(rows)
        used = np.zeros(self.term_count, bool)
        used[kept.counts.terms] = True
        names = list(compress(self.names, used.tolist()))
        return TermCounts(kept.renumbered(np.cumsum(used, dtype=np.int32) - 1), names)

    def statistics(self) -> tuple[NDArray[np.int64], int]:
        """How many rows hold each term, with a last 0 for unknown terms; and the highest count."""
        offsets, terms, counts = self.rows.counts
        first = offsets[self._tallied]
        new = Counts(offsets[self._tallied :] - first, terms[first:], counts[first:])
        frequencies = document_frequencies(new, self.term_count)
        frequencies[: len(self._frequencies)] += self._frequencies
        self._highest_count = int(new.counts.max(initial=self._highest_count))
        self._frequencies, self._tallied = frequencies, self.row_count
        return frequencies, self._highest_count
