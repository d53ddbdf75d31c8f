"""What the model knows of the tables as a whole, so that it can also score a part of them."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from textsim.linkage.model.hashes import Hashes
from textsim.text.ragged import Sequences

# A small table says little about what is rare, so it counts as a part of one with this many more rows.
UNSEEN_ROWS = 100


class Items(NamedTuple):
    """Things that are counted: values, words or features."""

    hashes: Hashes  # by item; the same in any part of the tables
    by_value: Sequences  # the items that each value holds


class Census:
    """On one machine the records at hand are all that there are. Spark has a subclass."""

    def __init__(self, sizes: list[int], filled: NDArray[np.int64]) -> None:
        self.sizes = sizes  # of each table, in records
        self.filled = filled  # by field: the records that have a value
        self.count, self.is_link = sum(sizes), len(sizes) == 2
        self.smallness = 1 / (1 + self.count / UNSEEN_ROWS)  # from 1 for a few records, to 0 for many

    def totals(self, counts: NDArray[Any], items: Callable[[], Items]) -> NDArray[Any]:
        """How often each item occurs in all records, given its `counts` in those at hand."""
        return counts
