"""Matches and groups key columns, whatever tables they come from."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from textsim._clustering import Leaders
from textsim._columns import Column, as_column
from textsim._util.validation import check_choice, check_limits, check_threshold
from textsim.errors import Note, Remedy, UsageError
from textsim.linkage.ngram import NgramIndex
from textsim.linkage.placeholders import placeholder_rows
from textsim.linkage.rows import HOWS, has_duplicate, number_groups
from textsim.matches import MatchArrays
from textsim.strings.index import StringIndex
from textsim.strings.metrics import METRICS, Metric
from textsim.text.normalize import Ignore, IgnoreRules, apply_ignore, check_ignore, remembering

MEASURES = (*METRICS, "ngram")
GROUP_HOWS = ("left", "inner")
DEFAULT_THRESHOLD = 0.8
DEFAULT_MEASURE = "levenshtein"
DEFAULT_IGNORE = ("case", "spacing")


class JoinRules(NamedTuple):
    """The options of a join. `checked` makes them from a user's arguments."""

    threshold: float | None
    k: int | None
    how: str
    measure: str
    ignore: IgnoreRules

    @classmethod
    def checked(
        cls,
        threshold: object,
        k: object,
        how: object,
        measure: object,
        ignore: Ignore,
        hows: Sequence[str] = HOWS,
    ) -> JoinRules:
        if threshold is None and k is None:
            raise UsageError("give threshold or k: without either, every row would match every row")
        return cls(
            *check_limits(threshold, k),
            check_choice("how", how, hows),
            check_choice("measure", measure, MEASURES),
            check_ignore(ignore),
        )

    @property
    def metric(self) -> Metric | None:
        """None for "ngram", whose score for a pair depends on all the other keys."""
        return METRICS.get(self.measure)


class KeyMatches(NamedTuple):
    """The pairs that matched, and how many left rows lost to `k` a match as good as one that they kept."""

    pairs: MatchArrays
    tied_rows: int

    def tie_note(self, parameter: str) -> Note | None:
        """What to tell the user, who knows `k` as `parameter`."""
        if not self.tied_rows:
            return None
        rows = "1 left row has" if self.tied_rows == 1 else f"{self.tied_rows:,} left rows have"
        problem = f"{rows} more equally good matches than were kept, and the earlier right row won"
        return Note(problem, Remedy("raise {} to see the others", parameter))


class RowGroups(NamedTuple):
    """By row of a grouped table."""

    group: NDArray[np.int64]  # numbered from 1, in the order of their first rows
    score: NDArray[np.float64]  # against the group's first row; NaN for a row that stands alone


def combine_keys(columns: Sequence[Any], names: Sequence[str]) -> Column:
    """One key a row: its cells in these columns but the missing and placeholders, with spaces between."""
    parts = [as_column(column, f"column {name!r}") for column, name in zip(columns, names, strict=True)]
    if len(parts) == 1:
        return parts[0]
    cells = [part.to_list() for part in parts]
    for part, texts in zip(parts, cells, strict=True):
        for row in placeholder_rows(part).tolist():
            texts[row] = None
    rows = zip(*cells, strict=True)
    return as_column([" ".join(filter(None, row)) for row in rows])


def clean_keys(keys: object, ignore: IgnoreRules) -> tuple[Column, NDArray[np.int64]]:
    """The keys after `ignore`, but the missing, the blank and placeholders, and the rows they come from."""
    typed = as_column(keys)
    column = apply_ignore(typed, ignore)
    trimmed = column if "spacing" in ignore else apply_ignore(column, "spacing")
    sizes = trimmed.sizes()  # a missing value has no size either
    sizes[placeholder_rows(typed)] = 0
    rows = sizes.nonzero()[0]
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
        needs_equals = rules.metric and rules.metric.unequal_score_one
        self._equals = StringIndex(choices, workers=workers) if needs_equals else None

    def match(self, keys: object, progress: bool = False, show_ties: bool = False) -> MatchArrays:
        """The matches alone, whatever `how` says."""
        return self.match_preferring_equals(keys, progress, show_ties)[0]

    def match_preferring_equals(
        self, keys: object, progress: bool = False, show_ties: bool = False
    ) -> tuple[MatchArrays, NDArray[np.bool_]]:
        """`match`, and which of the matches go before others of their score, because the keys are equal."""
        queries, rows = clean_keys(keys, self._rules.ignore)
        k = self._rules.k
        scored = self._index.search(queries, k, self._rules.threshold, show_ties=show_ties, progress=progress)
        found = MatchArrays(scored.left, scored.right, scored.score)
        is_preferred = np.zeros(len(found.left), bool)
        if self._equals is not None:
            equal = self._equals.search(queries, k, 1, show_ties=show_ties)
            equals = MatchArrays(equal.left, equal.right, equal.score)
            found, is_preferred = _equals_first(equals, found, k, show_ties)
        return MatchArrays(rows[found.left], self._rows[found.right], found.score), is_preferred

    def leaders(self, progress: bool = False) -> Leaders:
        found = self._index.leaders(check_threshold(self._rules.threshold), progress=progress)
        leaders = Leaders(np.arange(self._row_count), np.ones(self._row_count))
        leaders.leader[self._rows], leaders.score[self._rows] = self._rows[found.leader], found.score
        return leaders


def _equals_first(
    equals: MatchArrays, found: MatchArrays, k: int | None, show_ties: bool
) -> tuple[MatchArrays, NDArray[np.bool_]]:
    """Merge two searches with the same `k` and `show_ties`, and tell which matches are among `equals`."""
    both = MatchArrays.joined([equals, found])
    pairs = both.left * (both.right.max(initial=0) + 1) + both.right
    rows = np.unique(pairs, return_index=True)[1]  # a pair that both found counts as one of `equals`
    rows = rows[np.lexsort((rows, both.left[rows]))]
    merged, is_equal = both.take(rows), rows < len(equals.left)
    if k is None:
        return merged, is_equal
    is_extra = merged.after_best(k)
    if show_ties:
        is_extra[1:] &= is_extra[:-1] | (is_equal[1:] != is_equal[:-1])
    return merged.take(~is_extra), is_equal[~is_extra]


def match_keys(
    left: Column, right: Column, rules: JoinRules, workers: int | None = None, progress: bool = False
) -> KeyMatches:
    """The pairs of rows whose keys match, in the order of `Matches`."""
    show_ties = rules.how != "anti"  # whose result no tie can change
    rules = rules._replace(ignore=remembering(rules.ignore))
    found = KeyIndex(right, rules, workers).match(left, progress, show_ties)
    is_tie = found.after_best(rules.k or len(right) + 1)
    return KeyMatches(found.take(~is_tie) if is_tie.any() else found, int(is_tie.sum()))


def group_keys(
    keys: Column, rules: JoinRules, workers: int | None = None, progress: bool = False
) -> RowGroups:
    """The groups of duplicates among one table's keys."""
    leader, score = KeyIndex(keys, rules, workers).leaders(progress)
    group = number_groups(leader)
    return RowGroups(group, np.where(has_duplicate(group), score, np.nan))
