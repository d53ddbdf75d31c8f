"""Fuzzy joins and groups of data frames."""

import warnings
from typing import Any, TypeVar

from textsim._columns import Column
from textsim._frames import Frame, as_frame, as_frames
from textsim._util.validation import check_limits
from textsim.linkage.api import link_frames
from textsim.linkage.column_names import Names, check_key_names, key_names
from textsim.linkage.keys import (
    DEFAULT_IGNORE,
    DEFAULT_MEASURE,
    DEFAULT_THRESHOLD,
    GROUP_HOWS,
    JoinRules,
    combine_keys,
    group_keys,
    match_keys,
)
from textsim.linkage.rows import join_rows, joined_frame, listed_rows
from textsim.linkage.scoring import ModelOptions
from textsim.text.normalize import Ignore

AnyTable = TypeVar("AnyTable")


class _NotGiven:
    def __repr__(self) -> str:
        return "<not given>"


NOT_GIVEN: Any = _NotGiven()  # None is a value of both `threshold` and `ignore`


def exact_rules(
    threshold: object, k: object, how: object, measure: object, ignore: Ignore
) -> JoinRules | None:
    """The rules of the exact join that these arguments of `fuzzy_join` ask for, or None for a link."""
    if all(each is NOT_GIVEN for each in (threshold, measure, ignore)):
        return None
    return JoinRules.checked(
        DEFAULT_THRESHOLD if threshold is NOT_GIVEN else threshold,
        k,
        how,
        DEFAULT_MEASURE if measure is NOT_GIVEN else measure,
        DEFAULT_IGNORE if ignore is NOT_GIVEN else ignore,
    )


def fuzzy_join(
    left: AnyTable,
    right: AnyTable,
    on: Names | None = None,
    left_on: Names | None = None,
    right_on: Names | None = None,
    threshold: float | None = NOT_GIVEN,
    k: int | None = 1,
    how: str = "left",
    *,
    measure: str = NOT_GIVEN,
    ignore: Ignore = NOT_GIVEN,
    workers: int | None = None,
    progress: bool = False,
) -> AnyTable:
    """Join each row of `left` to its `k` best matches in `right`.

    The tables are pandas, polars, Arrow or DuckDB, and so is the result: the left's columns, the right's (a
    clashing name ends in ``_right``) and ``score``. `k=None` keeps every match. `how="inner"` drops the rows
    without a match, "anti" keeps only those, in the left's columns, and "outer" adds the right rows that
    nothing matched.

    Given none of `threshold`, `measure` and `ignore`, this is `link`: the score is the probability that two
    rows are the same thing, ``runner_up`` follows it, and `on` is optional. That search is approximate.

    Given any of them, even as None, it is an exact search for similar keys, and the others default to 0.8,
    "levenshtein" and ("case", "spacing"). A list of key columns is compared as one text, and a tie that `k`
    cuts gives a warning. A key that is missing, a placeholder such as N/A, or blank after `ignore` matches
    nothing.
    """
    rules = exact_rules(threshold, k, how, measure, ignore)
    if rules is None:
        k = check_limits(None, k)[1]
        options = ModelOptions.checked(workers=workers, progress=progress)
        linked: AnyTable = link_frames(left, right, (on, left_on, right_on), None, options, how, k, False)
        return linked
    lefts, rights = as_frames(left, right)
    left_on, right_on = key_names(on, left_on, right_on, lefts.names, rights.names)
    found = match_keys(_keys(lefts, left_on), _keys(rights, right_on), rules, workers, progress)
    if ties := found.tie_note("k"):
        warnings.warn(str(ties), stacklevel=2)
    joined: AnyTable = joined_frame(lefts, rights, join_rows(found.pairs, rules.how, len(lefts), len(rights)))
    return joined


def fuzzy_group(
    table: AnyTable,
    on: Names,
    *,
    threshold: float = DEFAULT_THRESHOLD,
    how: str = "left",
    measure: str = DEFAULT_MEASURE,
    ignore: Ignore = DEFAULT_IGNORE,
    workers: int | None = None,
    progress: bool = False,
) -> AnyTable:
    """Group the rows of a pandas, polars, Arrow or DuckDB table whose keys are alike, by an exact search.

    In order, each row joins the group whose first row it matches best, or starts one. The result is the
    table with two more columns: ``group``, a number from 1, and ``score``, against the group's first row.
    A row that stands alone has its own number and no score; `how="inner"` drops such rows, and lists the
    others group by group. The other arguments are those of `fuzzy_join`'s exact search.
    """
    rules = JoinRules.checked(threshold, 1, how, measure, ignore, GROUP_HOWS)
    frame = as_frame(table, "table")
    keys = _keys(frame, check_key_names(on, frame.names, "the table"))
    group, score = group_keys(keys, rules, workers, progress)
    rows = listed_rows(group, how)
    added = {"group": group[rows], "score": score[rows]}
    grouped: AnyTable = frame.with_columns(added, None if how == "left" else rows)
    return grouped


def _keys(frame: Frame, names: list[str]) -> Column:
    return combine_keys([frame.column(name) for name in names], names)
