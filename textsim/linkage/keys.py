"""Matches and groups key columns, whatever tables they come from."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from textsim._clustering import Leaders
from textsim._columns import Column, as_column
from textsim._util.validation import check_choice, check_limits, check_threshold
from textsim.errors import UsageError
from textsim.linkage.ngram import match_ngrams, ngram_space
from textsim.matches import MatchArrays
from textsim.strings.index import StringIndex
from textsim.strings.metrics import METRICS
from textsim.text.normalize import Ignore, apply_ignore, check_ignore

if TYPE_CHECKING:
    from numpy.typing import NDArray


MEASURES = (*METRICS, "ngram")
HOWS = ("left", "inner")
DEFAULT_THRESHOLD = 0.8
DEFAULT_IGNORE = ("case", "spacing")
UNMATCHED = -1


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
    """The right side's keys, to be matched with any number of left sides by any measure but "ngram"."""

    def __init__(self, keys: object, rules: JoinRules, workers: int | None = None) -> None:
        self._rules = rules
        choices, self._rows = clean_keys(keys, rules.ignore)
        self._index = StringIndex(choices, measure=rules.measure, workers=workers)

    def match(self, keys: object, progress: bool = False) -> MatchArrays:
        """The matches alone, whatever `how` says."""
        queries, rows = clean_keys(keys, self._rules.ignore)
        found = self._index.search(queries, self._rules.k, self._rules.threshold, progress=progress).positions
        return MatchArrays(rows[found.left], self._rows[found.right], found.score)


def match_keys(
    left: Column, right: Column, rules: JoinRules, workers: int | None = None, progress: bool = False
) -> MatchArrays:
    """The rows of the join, in order: two row numbers and a score. Unmatched rows have UNMATCHED and NaN."""
    if rules.measure == "ngram":
        (queries, left_rows), (choices, right_rows) = (
            clean_keys(keys, rules.ignore) for keys in (left, right)
        )
        found = match_ngrams(queries, choices, rules.threshold, rules.k, workers, progress)
        found = MatchArrays(left_rows[found.left], right_rows[found.right], found.score)
    else:
        found = KeyIndex(right, rules, workers).match(left, progress)
    return with_unmatched(found, len(left)) if rules.how == "left" else found


def with_unmatched(found: MatchArrays, left_count: int) -> MatchArrays:
    """`found` with a row, in its place, for each left row that it lacks."""
    left, places = np.arange(left_count), found.left
    if np.count_nonzero(places[1:] == places[:-1]):
        matches = np.bincount(found.left, minlength=left_count)
        left = left.repeat(np.maximum(matches, 1))
        places = matches[left].nonzero()[0]
    right, score = np.empty(len(left), np.int64), np.empty(len(left))
    right[:], score[:] = UNMATCHED, np.nan
    right[places], score[places] = found.right, found.score
    return MatchArrays(left, right, score)


def group_keys(keys: Column, rules: JoinRules, workers: int | None = None, progress: bool = False) -> Leaders:
    """The groups of duplicates among one table's keys. A missing or blank key stays alone."""
    present, rows = clean_keys(keys, rules.ignore)
    threshold = check_threshold(rules.threshold)
    if rules.measure == "ngram":
        among_present = ngram_space(present, workers).leaders(threshold, "Grouping" if progress else None)
    else:
        index = StringIndex(present, measure=rules.measure, workers=workers)
        among_present = index.leaders(threshold, progress=progress)
    leaders = Leaders(np.arange(len(keys)), np.ones(len(keys)))
    leaders.leader[rows], leaders.score[rows] = rows[among_present.leader], among_present.score
    return leaders
