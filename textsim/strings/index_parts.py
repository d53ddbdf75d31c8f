"""What a `StringIndex` holds: a few parts that never change, merged geometrically as strings are added.

Each part is at least `_SIZE_RATIO` times the next, so there are few to search and a string is copied a
logarithmic number of times (Bentley and Saxe 1980). A removed string stays in its part, stamped with the
version that removed it, until the part is merged or rewritten.

Invariant: a change makes a new `Snapshot`, and what an older one shows stays the same.
"""

from __future__ import annotations

from bisect import bisect
from collections.abc import Sequence
from itertools import compress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from textsim._backend import kernels
from textsim._columns import Column, as_column

StringSearcher = kernels.string_index.StringSearcher
Positions = NDArray[np.int64]
Counts = NDArray[np.float64]
# Minus a string's count, its position, the string as it was given, and the same after `ignore`.
Entry = tuple[float, int, str | None, str | None]

_SIZE_RATIO = 8
_MOST_WAITING = 64  # strings added one at a time, which make a part together
_NEVER = np.iinfo(np.int64).max


class Part:
    """Some of the choices. Its rows are in the order in which they win ties: by count, then by position."""

    # Made on first use.
    searcher: StringSearcher | None = None
    completer: Any = None
    _by_position: tuple[Positions, Positions] | None = None  # the positions in order, and their rows
    removed_in: NDArray[np.int64] | None = None  # for each row, the version that removed it

    removed = 0  # rows
    wasted = 0  # matches that searches have asked for only to get past removed rows

    def __init__(
        self, given: Column, cleaned: Column, positions: Positions | None = None, counts: Counts | None = None
    ) -> None:
        """With no `positions`, they are the rows. With no `counts`, all are 0."""
        self.given, self.cleaned, self.positions, self.counts = given, cleaned, positions, counts

    @staticmethod
    def ranked(given: Column, cleaned: Column, positions: Positions | None, counts: Counts | None) -> Part:
        """A part of rows among which those of equal count are in order of position."""
        part = Part(given, cleaned, positions, counts)
        return part if counts is None else part.take((-counts).argsort(kind="stable"))

    @staticmethod
    def merged(parts: Sequence[Part], version: int) -> Part:
        """The rows that `version` has not removed, of parts in order of position."""
        given: list[str | None] = []
        cleaned = given if all(part.cleaned is part.given for part in parts) else []
        positions, counts = [], []
        for part in parts:
            rows = np.arange(len(part))
            is_live = ~part.are_removed(rows, version)
            flags = is_live.tolist()
            given += compress(part.given.to_list(), flags)
            if cleaned is not given:
                cleaned += compress(part.cleaned.to_list(), flags)
            positions.append(part.positions_of(rows[is_live]))
            counts.append(part.counts_of(rows[is_live]))
        has_counts = any(part.counts is not None for part in parts)
        return Part.ranked(
            *_as_columns(given, cleaned),
            np.concatenate(positions),
            np.concatenate(counts) if has_counts else None,
        )

    def __len__(self) -> int:
        return len(self.given)

    def take(self, rows: Positions) -> Part:
        given = self.given.take(rows)
        cleaned = given if self.cleaned is self.given else self.cleaned.take(rows)
        counts = None if self.counts is None else self.counts[rows]
        return Part(given, cleaned, self.positions_of(rows), counts)

    def positions_of(self, rows: Positions) -> Positions:
        return rows if self.positions is None else self.positions[rows]

    def position_of(self, row: int) -> int:
        return row if self.positions is None else self.positions.item(row)

    def counts_of(self, rows: Positions) -> Counts:
        return np.zeros(len(rows)) if self.counts is None else self.counts[rows]

    def count_of(self, row: int) -> float:
        return 0.0 if self.counts is None else self.counts.item(row)

    def are_removed(self, rows: Any, version: int) -> Any:
        """For one row or an array of them."""
        return np.zeros_like(rows, bool) if self.removed_in is None else self.removed_in[rows] <= version

    def live_rows_at(self, positions: Positions, version: int) -> Positions:
        """The rows of those `positions` that are here, and not removed."""
        if self.positions is None or not len(self):
            rows = positions[(positions >= 0) & (positions < len(self))]
        else:
            if self._by_position is None:
                order = self.positions.argsort(kind="stable")
                self._by_position = self.positions[order], order
            ascending, order = self._by_position
            places = np.minimum(ascending.searchsorted(positions), len(self) - 1)
            rows = order[places[ascending[places] == positions]]
        return rows if self.removed_in is None else rows[self.removed_in[rows] > version]

    def remove(self, rows: Positions, version: int) -> None:
        if self.removed_in is None:
            self.removed_in = np.full(len(self), _NEVER)
        self.removed += len(rows)
        self.removed_in[rows] = version

    def is_worth_rewriting(self) -> bool:
        return 4 * self.removed > len(self) or self.wasted > 4 * len(self)


def _as_columns(given: Sequence[str | None], cleaned: Sequence[str | None]) -> tuple[Column, Column]:
    column = as_column(given)
    return column, column if cleaned is given or cleaned == given else as_column(cleaned)


class Snapshot:
    """The choices at one moment."""

    __slots__ = ("_all_parts", "_parts", "_waiting", "has_counts", "live", "size", "version")

    def __init__(
        self,
        parts: tuple[Part, ...],
        waiting: tuple[Entry, ...],
        size: int,
        live: int,
        version: int,
        has_counts: bool,
    ) -> None:
        self._parts, self._waiting = parts, waiting  # the waiting are sorted, and have the last positions
        self._all_parts = None if waiting else parts
        self.size, self.live = size, live  # the positions given out, and how many of them are not removed
        self.version, self.has_counts = version, has_counts

    @staticmethod
    def of(part: Part, size: int) -> Snapshot:
        return Snapshot((part,), (), size, len(part), 0, part.counts is not None)

    def parts(self) -> tuple[Part, ...]:
        """One or more, in order of position."""
        if self._all_parts is None:
            minus_counts, positions, given, cleaned = zip(*self._waiting, strict=True)
            counts = -np.array(minus_counts, np.float64) if self.has_counts else None
            last = Part(*_as_columns(given, cleaned), np.array(positions, np.int64), counts)
            self._all_parts = (*self._parts, last)
        return self._all_parts

    def whole(self) -> Part:
        """All the choices as one part, which has no removed rows."""
        parts = self.parts()
        return parts[0] if len(parts) == 1 and not parts[0].removed else Part.merged(parts, self.version)

    def with_string(self, given: str | None, cleaned: str | None, count: float | None) -> Snapshot:
        parts, waiting = self._parts, self._waiting
        if len(waiting) == _MOST_WAITING:
            parts, waiting = self._balanced(self.parts(), self.version), ()
        entry = -(count or 0.0), self.size, given, cleaned
        place = bisect(waiting, entry)
        waiting = (*waiting[:place], entry, *waiting[place:])
        has_counts = self.has_counts or count is not None
        return Snapshot(parts, waiting, self.size + 1, self.live + 1, self.version, has_counts)

    def with_strings(self, given: Column, cleaned: Column, counts: Counts | None) -> Snapshot:
        size, live = self.size + len(given), self.live + len(given)
        part = Part.ranked(given, cleaned, np.arange(self.size, size), counts)
        parts = self._balanced((*self.parts(), part), self.version)
        return Snapshot(parts, (), size, live, self.version, self.has_counts or counts is not None)

    def without(self, positions: Positions) -> Snapshot:
        """Only for the newest snapshot. Unless all the distinct `positions` are there, nothing is removed."""
        found = [(part, part.live_rows_at(positions, self.version)) for part in self.parts()]
        if sum(len(rows) for _, rows in found) < len(positions):
            present = np.concatenate([part.positions_of(rows) for part, rows in found])
            raise KeyError(f"the index has no choice at position {np.setdiff1d(positions, present)[0]}")
        version = self.version + 1
        try:
            for part, rows in found:
                if len(rows):
                    part.remove(rows, version)
            parts = [Part.merged([part], version) if part.is_worth_rewriting() else part for part, _ in found]
            kept = self._balanced(parts, version)
        except BaseException:  # such as Ctrl-C, after which the next removal would have this version
            for part, rows in found:
                if part.removed_in is not None:
                    part.removed_in[rows] = _NEVER
            raise
        return Snapshot(kept, (), self.size, self.live - len(positions), version, self.has_counts)

    @staticmethod
    def _balanced(parts: Sequence[Part], version: int) -> tuple[Part, ...]:
        """Merge each part that is too small for those after it with them."""
        groups: list[tuple[list[Part], int]] = []
        for part in parts:
            group, size = [part], len(part)
            while groups and groups[-1][1] <= _SIZE_RATIO * size:
                earlier, more = groups.pop()
                group, size = earlier + group, size + more
            groups.append((group, size))
        return tuple(group[0] if len(group) == 1 else Part.merged(group, version) for group, _ in groups)
