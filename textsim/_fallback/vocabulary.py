"""Sets of terms, which stay in UTF-8 until a caller asks for Python strings."""

from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from textsim._fallback.column import Column
from textsim._fallback.tokenizer import Items, Offsets, _intern_rows


class Vocabulary:
    """Distinct strings, numbered in order of first appearance. A missing value counts as "".

    Any number of threads may use it while none adds to it.
    """

    def __init__(self, strings: Column | None = None) -> None:
        self._numbers: dict[str, int] = {}
        if strings is not None:
            self.add(strings)

    def __len__(self) -> int:
        return len(self._numbers)

    def add(self, strings: Column) -> Items:
        """The number of each string. Those that are new are added."""
        numbers = self._numbers
        return np.array([numbers.setdefault(string or "", len(numbers)) for string in strings], np.int32)

    def find(self, strings: Column) -> Items:
        """The number of each string, or -1."""
        return np.array([self._numbers.get(string or "", -1) for string in strings], np.int32)

    def strings(self) -> Column:
        """The strings, by number."""
        return Column(list(self._numbers))

    def order(self) -> NDArray[np.int64]:
        """The numbers of the strings when those are sorted."""
        return np.array([self._numbers[string] for string in sorted(self._numbers)], np.int64)

    def word_ngrams(
        self, offsets: Offsets, words: Items, least: int, most: int
    ) -> tuple[Offsets, Items, Column]:
        """Each row's runs of `least` to `most` words, the shortest first, and what their numbers stand for.

        The words are numbers of this vocabulary. A run is spelt with a space between its words.
        """
        spellings = list(self._numbers)
        rows = ([spellings[word] for word in words[start:stop]] for start, stop in pairwise(offsets.tolist()))
        widths = range(least, most + 1)
        return _intern_rows(
            (" ".join(row[at : at + width]) for width in widths for at in range(len(row) - width + 1))
            for row in rows
        )
