"""From the pairs that matched to the rows of a join's result, whatever matched them."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from textsim._frames import NO_ROW, Frame
from textsim.linkage.column_names import joined_names
from textsim.matches import MatchArrays

HOWS = ("left", "inner", "anti", "outer")


class JoinRows(NamedTuple):
    """A join's rows in order. One that is no match has NO_ROW on one side, and a score of NaN."""

    left: NDArray[np.int64]
    right: NDArray[np.int64]
    score: NDArray[np.float64]
    how: str

    def spread(self, by_pair: NDArray[np.floating[Any]]) -> NDArray[np.float64]:
        """A value for each matched pair, as a column of the result: NaN in the other rows."""
        column = np.full(len(self.left), np.nan)
        if self.how != "anti":
            column[(self.left != NO_ROW) & (self.right != NO_ROW)] = by_pair
        return column


def join_rows(found: MatchArrays, how: str, left_count: int, right_count: int) -> JoinRows:
    """The rows that `how` asks for. `found` is ordered by left row, and its pairs keep their order."""
    if how == "inner":
        return JoinRows(*found, how)
    matches = np.bincount(found.left, minlength=left_count)
    left = np.arange(left_count).repeat(matches == 0 if how == "anti" else np.maximum(matches, 1))
    right, score = np.full(len(left), NO_ROW, np.int64), np.full(len(left), np.nan)
    if how != "anti":
        is_match = matches[left] > 0
        right[is_match], score[is_match] = found.right, found.score
    if how == "outer":
        spare = np.flatnonzero(np.bincount(found.right, minlength=right_count) == 0)
        left, right = np.append(left, np.full(len(spare), NO_ROW)), np.append(right, spare)
        score = np.append(score, np.full(len(spare), np.nan))
    return JoinRows(left, right, score, how)


def number_groups(first: NDArray[np.int64]) -> NDArray[np.int64]:
    """By row, given its group's first row: the group's number, from 1.

    A row that stands alone has a number too, so that keeping one row a group loses nobody.
    """
    return np.asarray(np.cumsum(first == np.arange(len(first)))[first])


def has_duplicate(group: NDArray[np.int64]) -> NDArray[np.bool_]:
    return np.bincount(group)[group] > 1


def listed_rows(group: NDArray[np.int64], how: str) -> NDArray[np.int64]:
    """The rows of a grouped table: all in order, or for "inner" the duplicates, group by group."""
    if how != "inner":
        return np.arange(len(group))
    rows = np.flatnonzero(has_duplicate(group))
    return rows[np.argsort(group[rows], kind="stable")]


def joined_frame(
    left: Frame, right: Frame, rows: JoinRows, extra: Mapping[str, NDArray[Any]] | None = None
) -> Any:
    """The left's columns, the right's, ``score`` and then `extra`, which has a value for each of `rows`.

    An anti join has only the left's.
    """
    is_whole = len(rows.left) == len(left) and np.array_equal(rows.left, np.arange(len(left)))
    lefts = left.table if is_whole else left.take(rows.left)
    if rows.how == "anti":
        return left.hstack([lefts], [], left.names)
    extra = extra or {}
    names = joined_names(left.names, right.names, left.fold, list(extra))
    return left.hstack([lefts, right.take(rows.right)], [rows.score, *extra.values()], names)
