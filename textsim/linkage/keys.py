"""Matches and groups key columns, whatever tables they come from."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from textsim._clustering import Leaders
from textsim._columns import Column, as_column
from textsim._frames import NO_ROW
from textsim._util.validation import check_choice, check_limits, check_threshold
from textsim.errors import UsageError
from textsim.linkage.ngram import NgramIndex
from textsim.matches import MatchArrays
from textsim.strings.index import StringIndex
from textsim.strings.metrics import METRICS, Metric
from textsim.text.normalize import Ignore, apply_ignore, check_ignore

MEASURES = (*METRICS, "ngram")
HOWS = ("left", "inner")
DEFAULT_THRESHOLD = 0.8
DEFAULT_IGNORE = ("case", "spacing")


class JoinRules(NamedTuple):
    """The options of a join. `checked` makes them from a user's arguments."""

    threshold: float | None
    k: int | None
    how: str
    measure: str
    ignore: tuple[str, ...]

    @classmethod
    def checked(cls, threshold: object, k: object, how: object, measure: object, ignore: Ignore) -> JoinRules:
        if threshold is None and k is None:
            raise UsageError("give threshold or k: without either, every row would match every row")
        return cls(
            *check_limits(threshold, k),
            check_choice("how", how, HOWS),
            check_choice("measure", measure, MEASURES),
            check_ignore(ignore),
        )

    @property
    def metric(self) -> Metric | None:
        """None for "ngram", whose score for a pair depends on all the other keys."""
        return METRICS.get(self.measure)


class RowGroups(NamedTuple):
    """The rows of a grouped table, in the order in which they are listed."""

    rows: NDArray[np.int64]
    group: NDArray[np.int64]  # numbered from 1, in the order of their first rows
    score: NDArray[np.float64]  # against the group's first row; NaN for a row that stands alone


def combine_keys(columns: Sequence[Any], names: Sequence[str]) -> Column:
    """One key a row: its cells in these columns, with spaces between. Missing cells are left out."""
    parts = [as_column(column, f"column {name!r}") for column, name in zip(columns, names, strict=True)]
    if len(parts) == 1:
        return parts[0]
    rows = zip(*(part.to_list() for part in parts), strict=True)
    return as_column([" ".join(filter(None, row)) for row in rows])


def clean_keys(keys: object, ignore: Sequence[str]) -> tuple[Column, NDArray[np.int64]]:
    """The keys after `ignore`, without those that are missing or blank, and the rows that they come from."""
    column = apply_ignore(as_column(keys), ignore)
    trimmed = column if "spacing" in ignore else apply_ignore(column, "spacing")
    rows = trimmed.sizes().nonzero()[0]  # a missing value has no size either
    return (column if len(rows) == len(column) else column.take(rows)), rows


class KeyIndex:
    """One table's keys, cleaned and indexed. Results hold row numbers, and blank keys match nothing."""

    def __init__(self, keys: object, rules: JoinRules, workers: int | None = None) -> None:
        self._rules = rules
        keys = as_column(keys)
        self._row_count = len(keys)
        choices, self._rows = clean_keys(keys, rules.ignore)
        self._index = (
            StringIndex(choices, measure=rules.measure, workers=workers)
            if rules.metric
            else NgramIndex(choices, workers)
        )

    def match(self, keys: object, progress: bool = False) -> MatchArrays:
        """The matches alone, whatever `how` says."""
        queries, rows = clean_keys(keys, self._rules.ignore)
        found = self._index.search(queries, self._rules.k, self._rules.threshold, progress=progress)
        return MatchArrays(rows[found.left], self._rows[found.right], found.score)

    def leaders(self, progress: bool = False) -> Leaders:
        found = self._index.leaders(check_threshold(self._rules.threshold), progress=progress)
        leaders = Leaders(np.arange(self._row_count), np.ones(self._row_count))
        leaders.leader[self._rows], leaders.score[self._rows] = self._rows[found.leader], found.score
        return leaders


def match_keys(
    left: Column, right: Column, rules: JoinRules, workers: int | None = None, progress: bool = False
) -> MatchArrays:
    """The rows of the join, in order: two row numbers and a score. Unmatched rows have NO_ROW and NaN."""
    found = KeyIndex(right, rules, workers).match(left, progress)
    return _with_unmatched(found, len(left)) if rules.how == "left" else found


def _with_unmatched(found: MatchArrays, left_count: int) -> MatchArrays:
    """`found` with a row, in its place, for each left row that it lacks."""
    matches = np.bincount(found.left, minlength=left_count)
    left = np.arange(left_count).repeat(np.maximum(matches, 1))
    is_match = matches[left] > 0
    right, score = np.full(len(left), NO_ROW, np.int64), np.full(len(left), np.nan)
    right[is_match], score[is_match] = found.right, found.score
    return MatchArrays(left, right, score)


def group_keys(
    keys: Column, rules: JoinRules, workers: int | None = None, progress: bool = False
) -> RowGroups:
    """The groups of duplicates among one table's keys. With `how="inner"`, only those of two rows or more."""
    leader, score = KeyIndex(keys, rules, workers).leaders(progress)
    rows = np.arange(len(keys))
    # A row that stands alone has a number too, so that keeping one row a group loses nobody.
    group = np.cumsum(leader == rows)[leader]
    is_grouped = np.bincount(group)[group] > 1
    if rules.how == "inner":
        rows = rows[is_grouped][np.argsort(group[is_grouped], kind="stable")]
    return RowGroups(rows, group[rows], np.where(is_grouped, score, np.nan)[rows])
