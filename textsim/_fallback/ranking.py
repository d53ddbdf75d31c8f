"""BM25 scores. A search here scores every document.

A score is summed in whole multiples of a unit that depends only on the query's length, so the order of the
terms does not matter.
"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from textsim._fallback.sparse import BlockMatches, Floats, LimitsTuple, _best_matches

Rows = tuple[NDArray[np.int64], NDArray[np.int32], NDArray[np.int32]]  # offsets, terms and counts


class Bm25Searcher:
    """Scores `rows`, whose mean number of terms is `mean_length`. The `segments` decide only the speed."""

    def __init__(self, rows: Rows, k1: float, b: float, mean_length: float, segments: Sequence[Any]) -> None:
        offsets, terms, counts = rows
        self._count = len(offsets) - 1
        owners = np.repeat(np.arange(self._count), np.diff(offsets))
        halves = k1 * (1 - b + b * np.bincount(owners, counts)[owners] / mean_length)
        order = np.argsort(terms)
        self._terms, self._owners = terms[order], owners[order]
        self._saturations = (counts / (counts + halves))[order]

    def search(self, queries: Rows, limits: LimitsTuple, start: int, stop: int) -> BlockMatches:
        """As `SparseSearcher.search`. The least score that `limits` allow is above 0."""
        return _best_matches(limits, start, np.arange(self._count), self._scores(queries, start))

    def all_scores(self, queries: Rows) -> Floats:
        """The score of each query with each document."""
        count = len(queries[0]) - 1
        return np.array([self._scores(queries, query) for query in range(count)]).reshape(count, self._count)

    def _scores(self, queries: Rows, query: int) -> Floats:
        terms, counts = (array[queries[0][query] : queries[0][query + 1]] for array in queries[1:])
        unit = math.ldexp(1, int(counts.sum()).bit_length() - 57)
        sums = np.zeros(self._count, np.int64)
        spans = (self._terms.searchsorted(terms, side).tolist() for side in ("left", "right"))
        for count, start, stop in zip(counts.tolist(), *spans, strict=True):
            idf = math.log(1 + (self._count - (stop - start) + 0.5) / (stop - start + 0.5))
            parts = count * idf / unit * self._saturations[start:stop]
            sums[self._owners[start:stop]] += parts.astype(np.int64)
        return np.round(sums * unit, 12)
