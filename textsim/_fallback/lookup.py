"""Searches a column of strings by scoring every pair."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from textsim._fallback.column import Column
from textsim._fallback.scorers import distance, similarity

_PAIRS_PER_BLOCK = 10_000


class Index:
    """The positions of each distinct string."""

    def __init__(self, choices: Column) -> None:
        self._column = choices
        self._copies: dict[str, list[int]] = defaultdict(list)
        for position, text in enumerate(choices):
            if text is not None:
                self._copies[text].append(position)

    def first_copies(self) -> NDArray[np.int64]:
        """Return the first position of each distinct string, in any order."""
        return np.array([positions[0] for positions in self._copies.values()], np.int64)


class Search:
    """Finds each query's `k` best choices (all for None) within `threshold` and `max_distance`.

    With None for `queries` they are the choices themselves, and each is compared with every other, or
    without a `k` with every later one. Call `run` on all of ``range(count)``, about `block` at a time and
    from any threads, and then `matches`. ``check_size(count)`` may raise to refuse that many matches.
    """

    def __init__(
        self,
        index: Index,
        queries: Column | None,
        measure: int,
        threshold: float,
        max_distance: int | None,
        k: int | None,
        check_size: Callable[[int], None],
    ) -> None:
        self._index = index
        self._is_self_join = queries is None
        self._queries = index if queries is None else Index(queries)
        self._distinct = list(self._queries._copies)
        self._measure = measure
        self._threshold = threshold
        self._max_distance = max_distance
        self._k = k
        self._check_size = check_size
        self._hits: dict[str | None, list[tuple[float, int]]] = {None: []}
        self._total = 0
        self._cancelled = False
        self.count = len(self._distinct)
        self.block = _PAIRS_PER_BLOCK // (len(index._copies) + 1) + 1

    def cancel(self) -> None:
        """Make every `run` return soon."""
        self._cancelled = True

    def run(self, start: int, stop: int) -> None:
        for query in self._distinct[start:stop]:
            hits = []
            for choice, positions in self._index._copies.items():
                if self._cancelled:
                    return
                score = similarity(self._measure, query, choice)
                if score >= self._threshold and (
                    self._max_distance is None or distance(self._measure, query, choice) <= self._max_distance
                ):
                    hits += [(score, position) for position in positions]
            hits.sort(key=lambda hit: (-hit[0], hit[1]))
            self._hits[query] = hits = hits if self._k is None else hits[: self._k + self._is_self_join]
            count = len(hits) * len(self._queries._copies[query])
            self._total += count // 2 if self._is_self_join and self._k is None else count
            self._check_size(self._total)

    def matches(self) -> tuple[NDArray[np.int64], NDArray[np.int64], NDArray[np.float64]]:
        """Return left positions, right positions and scores, in the order of `Matches`."""
        rows = []
        for left, query in enumerate(self._queries._column):
            hits = self._hits[query]
            if self._is_self_join:
                hits = [hit for hit in hits if (hit[1] != left if self._k else hit[1] > left)]
            rows += [(left, right, score) for score, right in hits[: self._k]]
        lefts, rights, scores = zip(*rows, strict=True) if rows else ((), (), ())
        return np.array(lefts, np.int64), np.array(rights, np.int64), np.array(scores, np.float64)
