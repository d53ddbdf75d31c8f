"""The raw term counts of a changing set of documents. Weights come later, so that a change is cheap."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from textsim.documents.rows import Counts
from textsim.documents.tokenizer import number_strings

if TYPE_CHECKING:
    from numpy.typing import NDArray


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


class TermCounts:
    """Rows of counts over one vocabulary. Arrays that it has handed out stay as they were."""

    def __init__(self) -> None:
        self.vocabulary: dict[str, int] = {}
        self.row_count = 0
        self._rows = Counts(np.zeros(1, np.int64), np.empty(0, np.int32), np.empty(0, np.int32))
        self._frequencies = np.zeros(0, np.int64)
        self._highest_count = 0
        self._tallied = 0  # the entries that the two fields above take in

    @property
    def rows(self) -> Counts:
        offsets, terms, counts = self._rows
        entries = offsets[self.row_count]
        return Counts(offsets[: self.row_count + 1], terms[:entries], counts[:entries])

    def append(self, new: Counts, names: list[str]) -> None:
        """Add rows whose term numbers stand for `names`."""
        first = not self.vocabulary
        numbers = number_strings(names, self.vocabulary)
        offsets, terms, counts = self._rows
        entries = int(offsets[self.row_count])
        self._rows = Counts(
            _appended(offsets, self.row_count + 1, new.offsets[1:] + entries),
            _appended(terms, entries, new.terms if first else numbers.take(new.terms)),
            _appended(counts, entries, new.counts),
        )
        self.row_count += len(new.offsets) - 1

    def taken(self, rows: NDArray[np.int64]) -> TermCounts:
        """Only `rows`, and only their terms."""
        kept = self.rows.take(rows)
        used = np.zeros(len(self.vocabulary), bool)
        used[kept.terms] = True
        numbers = np.cumsum(used, dtype=np.int32) - 1
        names = [name for name, is_used in zip(self.vocabulary, used.tolist(), strict=True) if is_used]
        result = TermCounts()
        result.append(kept._replace(terms=numbers.take(kept.terms)), names)
        return result

    def statistics(self) -> tuple[NDArray[np.int64], int]:
        """How many rows hold each term, with a last 0 for unknown terms; and the highest count."""
        _, terms, counts = self.rows
        frequencies = np.bincount(terms[self._tallied :], minlength=len(self.vocabulary) + 1)
        frequencies[: len(self._frequencies)] += self._frequencies
        self._highest_count = int(counts[self._tallied :].max(initial=self._highest_count))
        self._frequencies, self._tallied = frequencies, len(terms)
        return frequencies, self._highest_count
