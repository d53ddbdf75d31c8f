"""Stop words: the lists, and the choice among them for each document.

`english` and `languages` hold the words. A document gets the list that covers most of its words, which
`kernels.tokenizer.drop_stop_words` finds while it drops them.
"""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import filterfalse

import numpy as np
from numpy.typing import NDArray

from textsim._backend import kernels
from textsim._columns import Column, as_column
from textsim.errors import UsageError
from textsim.text.ragged import Counts, Sequences
from textsim.text.stop_words import english
from textsim.text.stop_words.languages import LANGUAGES, SHARED_NEGATIONS, published_list
from textsim.text.terms import Vocabulary, strings_of
from textsim.text.words import normalise

NAMES = ("auto", "english", *sorted(LANGUAGES))
_TELLING = 1 << 63  # in a word's mask, after a bit for each list: the word shows that a text is not English
_NO_WORD = re.compile(r"[\d\0-@\[-`{-~∆’٪]")


@dataclass(frozen=True, repr=False)
class StopLists:
    """A document gets the first list, unless it has a word of another that is not among the `lookalikes`."""

    lists: tuple[frozenset[str], ...]
    lookalikes: frozenset[str] = frozenset()

    def __post_init__(self) -> None:
        if not 0 < len(self.lists) < _TELLING.bit_length():
            raise UsageError("the number of stop lists is out of range")

    def __bool__(self) -> bool:
        return any(self.lists)

    def __repr__(self) -> str:
        return repr(self.name or sorted(self.lists[0]) or None)

    @property
    def name(self) -> str | None:
        """The name of the built-in lists that these are, with or without negations."""
        if self.lists[1:]:
            return "auto"
        return next((name for name in NAMES[1:] if self in (_named(name, True), _named(name, False))), None)

    def __getstate__(self) -> dict[str, object]:
        return {"lists": self.lists, "lookalikes": self.lookalikes}

    @cached_property
    def _telling(self) -> frozenset[str]:
        others = frozenset().union(*self.lists[1:]) - self.lists[0] - self.lookalikes
        return frozenset(word for word in others if len(word) > 1 or not word.isascii())

    @cached_property
    def _masks(self) -> tuple[Vocabulary, NDArray[np.uint64]]:
        """The words of all the lists, and their masks, with a last 0 for any other word."""
        masks = dict.fromkeys(self._telling, _TELLING)
        for number, words in enumerate(self.lists):
            masks.update({word: masks.get(word, 0) | 1 << number for word in words})
        return Vocabulary(as_column(list(masks))), np.array([*masks.values(), 0], np.uint64)

    def in_any_text(self) -> frozenset[str]:
        """The words that can be dropped without asking which language a text is in."""
        return self.lists[0] | self._telling

    def drop_from_rows(
        self,
        rows: Sequences,
        firsts: NDArray[np.int64],
        words: Column | list[str],
        is_folded: bool,
        chunks: Sequences | None = None,
    ) -> tuple[Sequences, Column]:
        """Rows of numbers of `words` without the stop words, and the words that their new numbers stand for.

        Document i is the rows from firsts[i] to firsts[i + 1]. If `chunks` are given, the rows number those,
        and those the words.
        """
        offsets, numbers, _, kept = self._drop(rows, firsts, as_column(words), is_folded, chunks, False)
        return Sequences(offsets, numbers), kept

    def count_in_rows(
        self, rows: Sequences, firsts: NDArray[np.int64], words: Column, is_folded: bool, chunks: Sequences
    ) -> tuple[Counts, Column]:
        """The same, with a row of counts for each document."""
        offsets, numbers, counts, kept = self._drop(rows, firsts, words, is_folded, chunks, True)
        return Counts(offsets, numbers, counts), kept

    def _drop(
        self,
        rows: Sequences,
        firsts: NDArray[np.int64],
        words: Column,
        is_folded: bool,
        chunks: Sequences | None,
        counted: bool,
    ) -> tuple[NDArray[np.int64], NDArray[np.int32], NDArray[np.int32], Column]:
        listed, mask_of = self._masks
        folded = words if is_folded or not self else as_column(list(map(str.casefold, strings_of(words))))
        masks = mask_of.take(listed.find(folded))
        chunks = chunks or Sequences.singletons(np.arange(len(words), dtype=np.int32))
        offsets, numbers, counts, kept = kernels.tokenizer.drop_stop_words(
            *rows, *chunks, firsts, masks, counted
        )
        return offsets, numbers, counts, words.take(kept)

    def drop(self, words: list[str], is_folded: bool) -> list[str]:
        """One document's words without the stop words."""
        if is_folded and self._telling.isdisjoint(words):  # the usual case, which needs no arrays
            return list(filterfalse(self.lists[0].__contains__, words))
        numbering: dict[str, int] = {}
        numbers = np.array([numbering.setdefault(word, len(numbering)) for word in words], np.int32)
        row = Sequences(np.array([0, len(words)], np.int64), numbers)
        row, kept = self.drop_from_rows(row, np.arange(2, dtype=np.int64), list(numbering), is_folded)
        return strings_of(kept.take(row.terms))


def check_stop_words(stop_words: object, keep_negations: bool = True) -> StopLists:
    """The lists that a tokenizer's `stop_words` argument means."""
    if isinstance(stop_words, StopLists):
        return stop_words
    if not isinstance(stop_words, str):
        words = () if stop_words is None else as_column(stop_words, "stop_words").to_list()
        return StopLists((_as_terms(filter(None, words)),))
    if stop_words.lower() not in NAMES:
        raise UsageError(
            f"stop_words is None, a list of words or one of {', '.join(NAMES)}; not {stop_words!r}"
        )
    return _named(stop_words.lower(), bool(keep_negations))


def _as_terms(words: Iterable[str]) -> frozenset[str]:
    return frozenset(map(str.strip, normalise("\n".join(words), lowercase=True).split("\n"))) - {""}


@cache
def _named(name: str, keep_negations: bool) -> StopLists:
    names = ["english", *LANGUAGES] if name == "auto" else [name]
    lists = tuple(_list_of(language, keep_negations) for language in names)
    return StopLists(lists, english.LOOKALIKES | english.NEGATIONS) if lists[1:] else StopLists(lists)


def _list_of(name: str, keep_negations: bool) -> frozenset[str]:
    if name == "english":
        return english.ENGLISH - english.NEGATIONS if keep_negations else english.ENGLISH
    language = LANGUAGES[name]
    kept = language.meaningful.split() + f"{language.negations} {SHARED_NEGATIONS}".split() * keep_negations
    # An entry with a digit or a mark, such as "d.h.", is no word of ours.
    words = (word for word in published_list(name) if not _NO_WORD.search(word))
    return _as_terms([*words, *language.missing.split()]) - _as_terms(kept)
