"""The rows of removed documents, which a search leaves out until there are enough to repay dropping them."""

import numpy as np

from textsim.text.ragged import Counts


class Removals:
    """Append a row to `order`, and call `follow` before reading the rest. All of that needs a lock."""

    def __init__(self) -> None:
        self.order: list[int] = []
        self.rows = np.zeros(0, np.int64)  # ascending
        self.frequencies = np.zeros(0, np.int64)  # by term, and longer than need be
        self.total_length = 0  # the sum of their counts

    def follow(self, rows: Counts, term_count: int) -> None:
        """Count the terms of the rows that have been removed since the last call."""
        # Whatever interrupts the next steps leaves no row, and then the next call counts from the start.
        counted, self.rows = self.rows, np.zeros(0, np.int64)
        if not len(counted):
            self.frequencies[:], self.total_length = 0, 0
        if term_count >= len(self.frequencies):
            self.frequencies = np.pad(self.frequencies, (0, term_count + 1))
        new = np.array(self.order[len(counted) :], np.int64)
        _, terms, counts = rows.take(new)
        np.add.at(self.frequencies, terms, 1)
        self.total_length += int(counts.sum(dtype=np.int64))
        self.rows = np.sort(np.concatenate([counted, new]), kind="stable")
