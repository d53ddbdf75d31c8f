"""Searches the parts of a `StringIndex`, leaves out the removed choices, and merges what is found."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from textsim._backend import kernels
from textsim._columns import Column
from textsim.matches import MatchArrays
from textsim.strings.index_parts import Part, Positions, Snapshot

_MORE_EACH_TIME = 4  # times as many matches are asked for, when removed choices were among the best


class SearchLimits(NamedTuple):
    threshold: float
    max_distance: int | None
    k: int | None
    show_ties: bool = False
    by_edits: bool = False  # the fewest edits rank first, and not the best score


class Ranked(NamedTuple):
    """Matches, with what orders them: the higher `rank` is first, and then the higher `count`."""

    left: Positions
    right: Positions
    score: NDArray[np.float64]
    rank: NDArray[np.float64]
    counts: NDArray[np.float64] | None = None

    def take(self, rows: NDArray[Any]) -> Ranked:
        return Ranked(*(column if column is None else column[rows] for column in self))  # type: ignore[arg-type]

    def matches(self) -> MatchArrays:
        return MatchArrays(self.left, self.right, self.score)

    def ordered(self) -> Ranked:
        by_count = () if self.counts is None else (-self.counts,)
        return self.take(np.lexsort((self.right, *by_count, -self.rank, self.left)))

    def cut(self, limits: SearchLimits) -> Ranked:
        """The best `k` of each query, from matches in order."""
        if limits.k is None or len(self.left) <= limits.k:
            return self
        is_extra = self.matches().after_best(limits.k)
        if limits.show_ties:
            is_extra[1:] &= is_extra[:-1] | (self.rank[1:] < self.rank[:-1])
        return self.take(~is_extra)

    @staticmethod
    def joined(found: list[Ranked]) -> Ranked:
        columns = zip(*found, strict=True)
        return Ranked(*(None if each[0] is None else np.concatenate(each) for each in columns))  # type: ignore[arg-type]


# Searches one part, whose rows are then on the right. With no queries, it pairs the part with itself.
FindRows = Callable[[Part, Column | None, SearchLimits], Ranked]


def find_matches(snapshot: Snapshot, queries: Column, limits: SearchLimits, find: FindRows) -> Ranked:
    parts, found = snapshot.parts(), []
    for part in parts:
        own = find_live(part, snapshot.version, queries, limits, find)
        if len(parts) == 1:
            return own if part.positions is None else own._replace(right=part.positions[own.right])
        if len(own.left):
            counts = part.counts_of(own.right) if snapshot.has_counts else None
            found.append(Ranked(own.left, part.positions_of(own.right), own.score, own.rank, counts))
            if len(queries) == 1 and len(own.left) == limits.k and not limits.by_edits:
                limits = limits._replace(threshold=own.score.item(-1))  # the later parts must match these
    if len(found) <= 1:
        return found[0] if found else own
    return Ranked.joined(found).ordered().cut(limits)


def find_live(part: Part, version: int, queries: Column, limits: SearchLimits, find: FindRows) -> Ranked:
    """`find` without the removed rows. Where they took some of the `k` places, it asks again for more."""
    found = find(part, queries, limits)
    if not part.removed:
        return found
    is_removed = part.are_removed(found.right, version)
    if not is_removed.any():
        return found
    if limits.k is None:
        return found.take(~is_removed)
    settled, asked, numbers = [], limits.k, np.arange(len(queries))
    while True:
        total = np.bincount(found.left, minlength=len(numbers))
        live = total - np.bincount(found.left[is_removed], minlength=len(numbers))
        is_short = (total >= asked) & (live < total) & (live < limits.k + limits.show_ties)
        kept = found.take(~is_removed & ~is_short[found.left])
        settled.append(kept._replace(left=numbers[kept.left]))
        numbers, asked = numbers[is_short], _MORE_EACH_TIME * asked
        if not len(numbers):
            return Ranked.joined(settled).ordered().cut(limits)
        found = find(part, queries.take(numbers), limits._replace(k=asked, show_ties=False))
        is_removed = part.are_removed(found.right, version)
        part.wasted += len(found.right)


def find_pairs(part: Part, limits: SearchLimits, find: FindRows) -> Ranked:
    """For a part with no removed rows."""
    found = find(part, None, limits)
    if part.positions is None:
        return found
    left, right, rows = part.positions[found.left], part.positions[found.right], found.right
    if part.counts is None:
        return found._replace(left=left, right=right)
    if limits.k is None:  # the earlier position goes on the left, whatever the counts
        rows = np.where(left < right, found.right, found.left)
        left, right = np.minimum(left, right), np.maximum(left, right)
    return Ranked(left, right, found.score, found.rank, part.counts[rows]).ordered()


class PartCompleter:
    """Completes prefixes in one part, in whose rows the shorter choice also wins a tie."""

    def __init__(self, part: Part, cleaned: Column) -> None:
        lengths = cleaned.lengths()
        keys = [lengths.astype(np.min_scalar_type(lengths.max(initial=0)))]  # NumPy sorts small ones by radix
        rows = np.lexsort(keys if part.counts is None else [*keys, -part.counts])
        self._rows, self._lengths = rows, lengths
        self._completer = kernels.completion.Completer(cleaned.take(rows))

    def complete(
        self, part: Part, version: int, prefix: Column, max_distance: int, k: int, swaps: bool
    ) -> list[tuple[int, float, int, int, Any]]:
        """The best `k`, as tuples that sort in order: edits, minus the count, length, position, choice."""
        asked = k
        while True:
            found = self._completer.complete(prefix, max_distance, asked, swaps)
            live = [(self._rows.item(place), edits) for place, edits in found]
            if part.removed:
                live = [(row, edits) for row, edits in live if not part.are_removed(row, version)]
            if len(live) >= k or len(found) < asked:
                return [
                    (
                        edits,
                        -part.count_of(row),
                        self._lengths.item(row),
                        part.position_of(row),
                        part.given[row],
                    )
                    for row, edits in live[:k]
                ]
            asked *= _MORE_EACH_TIME
            part.wasted += asked
