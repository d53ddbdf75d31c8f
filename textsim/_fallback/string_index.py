"""Searches a column of strings by scoring every pair."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from textsim._fallback.column import Column
from textsim._fallback.dispatch import score_pair
from textsim._util.threads import stop_if_abandoned

if TYPE_CHECKING:
    from textsim.strings.metrics import Metric

_PAIRS_PER_BLOCK = 10_000


def _copies(column: Column) -> dict[str, list[int]]:
    copies: dict[str, list[int]] = defaultdict(list)
    for position, text in enumerate(column):
        if text is not None:
            copies[text].append(position)
    return copies


def first_occurrences(column: Column) -> NDArray[np.int64]:
    """Return for each row the first row with the same string. A missing value is the same as no other."""
    firsts = np.arange(len(column))
    for positions in _copies(column).values():
        firsts[positions] = positions[0]
    return firsts


class StringSearcher:
    """Searches `choices` under one metric. The caller lends it three functions.

    ``score_block(queries, choices)`` gives the similarities of two columns, for a dense block of pairs.
    ``parallel_for(task, total, block, label=None)`` is `map_blocks` with its workers chosen.
    ``check_size(count)`` may raise to refuse that many matches.
    """

    def __init__(
        self,
        choices: Column,
        metric: Metric,
        score_block: Callable[[Column, Column], NDArray[np.float64]],
        parallel_for: Callable[..., object],
        check_size: Callable[[int], None],
    ) -> None:
        self._column, self._copies, self._metric = choices, _copies(choices), metric
        self._parallel_for, self._check_size = parallel_for, check_size

    def find(
        self,
        queries: Column | None,
        threshold: float,
        max_distance: int | None,
        k: int | None,
        show_ties: bool,
        by_edits: bool,
        label: str | None,
        route: str | None,
    ) -> tuple[tuple[NDArray[Any], ...], list[str]]:
        """Find each query's `k` best choices (all for None) within `threshold` and `max_distance`.

        With None for `queries` they are the choices themselves, and each is compared with every other, or
        without a `k` with every later one. `route` forces one of the compiled kernel's routes. Return the
        left positions, right positions and scores, in the order of `Matches`, and the routes taken.
        With `queries` and `show_ties`, the match after the `k`th is kept too if it has the same score.
        With `by_edits`, a match's rank, 1 / (1 + edits), orders it in place of its score, and a fourth array
        has the ranks.
        """
        asked = self._copies if queries is None else _copies(queries)
        distinct = list(asked)
        hits_of: dict[str | None, list[tuple[float, int, float]]] = {None: []}
        total = 0

        def search(start: int, stop: int) -> None:
            nonlocal total
            for query in distinct[start:stop]:
                hits = []
                for choice, positions in self._copies.items():
                    stop_if_abandoned()
                    score, distance = score_pair(self._metric, query, choice)
                    if score >= threshold and (max_distance is None or distance <= max_distance):
                        rank = 1 / (1 + distance) if by_edits else score
                        hits += [(rank, position, score) for position in positions]
                hits.sort(key=lambda hit: (-hit[0], hit[1]))
                if k is not None and len(hits) > k:
                    del hits[k + (queries is None or (show_ties and hits[k][0] == hits[k - 1][0])) :]
                hits_of[query] = hits
                count = len(hits) * len(asked[query])
                total += count // 2 if queries is None and k is None else count
                self._check_size(total)

        block = _PAIRS_PER_BLOCK // (len(self._copies) + 1) + 1
        self._parallel_for(search, len(distinct), block, label=label)
        rows = []
        for left, query in enumerate(self._column if queries is None else queries):
            hits = hits_of[query]
            if queries is None:
                hits = [hit for hit in hits if (hit[1] != left if k else hit[1] > left)][:k]
            rows += [(left, right, score, rank) for rank, right, score in hits]
        lefts, rights, scores, ranks = zip(*rows, strict=True) if rows else ((), (), (), ())
        arrays = np.array(lefts, np.int64), np.array(rights, np.int64), np.array(scores, np.float64)
        return (*arrays, np.array(ranks, np.float64)) if by_edits else arrays, ["linear_scan"]

    def best(
        self, query: Column, threshold: float, max_distance: int | None, route: str | None, by_edits: bool
    ) -> tuple[int, float, float] | None:
        """`find` for one query and a `k` of 1, at less cost: the match's position, score and rank."""
        arrays, _ = self.find(query, threshold, max_distance, 1, False, by_edits, None, route)
        return (arrays[1].item(), arrays[2].item(), arrays[-1].item()) if len(arrays[0]) else None
