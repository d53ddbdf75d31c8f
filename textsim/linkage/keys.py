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

    def match(self, keys: object, progress: bool = False, show_ties: bool = False) -> MatchArrays:
        """The matches alone, whatever `how` says."""
        queries, rows = clean_keys(keys, self._rules.ignore)
        found = self._index.search(
            queries, self._rules.k, self._rules.threshold, show_ties=show_ties, progress=progress
        )
        return MatchArrays(rows[found.left], self._rows[found.right], found.score)

    def leaders(self, progress: bool = False) -> Leaders:
        found = self._index.leaders(check_threshold(self._rules.threshold), progress=progress)
        leaders = Leaders(np.arange(self._row_count), np.ones(self._row_count))
        leaders.leader[self._rows], leaders.score[self._rows] = self._rows[found.leader], found.score
        return leaders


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
