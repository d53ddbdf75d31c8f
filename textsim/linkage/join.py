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
    """Join each row of `left` to its best match in `right`, or to its `k` best.

    If you give `threshold`, `measure` or `ignore`, even as None, this is the **exact join**. It scores how
    alike two keys are, and returns the same rows as scoring every pair would.

    If you give none of the three, this is `link` with at most `k` matches for each left row. `on` is then
    optional, `score` is a probability, and `runner_up` follows it.

    Args:
        left, right: A pandas, polars, Arrow or DuckDB table, or a dict of columns such as `read_table`
            returns. Both must be of one kind.
        on: The key column. The exact join compares a list of columns as one text, with spaces between.
        left_on, right_on: Replaces `on` for this table, if the tables name the columns differently.
        threshold: The lowest score that counts as a match, from 0 to 1. The exact join's default is 0.8. None
            takes the best matches however poor, if they score above 0.
        k: How many matches to keep for each left row. None keeps all.
        how: `"left"` keeps every left row. `"inner"` keeps those with a match. `"anti"` keeps those without,
            and only the left's columns. `"outer"` is the left join, followed by the right rows that nothing
            matched, in their order.
        measure: Any measure of `StringIndex`, or `"ngram"`. The exact join's default is `"levenshtein"`.
        ignore: The differences that do not count: any of `"case"`, `"spacing"`, `"accents"`, `"punctuation"`
            and `"order"`, a function that cleans a string, or None. The exact join's default is
            ``("case", "spacing")``.
        workers: How many cores to use. The default is all.
        progress: Show a progress bar on standard error.

    Returns:
        A table of the same kind, with the left's columns, the right's columns and `score`.

        - Rows are in the left's order, with each row's best match first. One right row may match many left
          rows.
        - A right column whose name the left also has ends in `_right`. If the name of an added column is
          taken, the added column ends in `_2`.
        - An unmatched row has nulls on the other side. In pandas, integer and boolean columns then become
          nullable types, so that ids do not turn into floats.
        - A pandas result has a new index. Each table's index becomes a column, called `index` if it has no
          name. An unnamed index of 0, 1, 2 and so on is dropped, and so is one with the name of a column.

    Raises:
        ValueError: A column is missing, or an option has a wrong value. The exact join also needs a key
            column, and at least one of `threshold` and `k` that is not None.
        TypeError: The tables are not of one supported kind, or a key of the exact join is not a string.

    Example:
        >>> import pandas as pd
        >>> orders, customers = pd.read_csv("examples/orders.csv"), pd.read_csv("examples/customers.csv")
        >>> joined = textsim.fuzzy_join(orders, customers, left_on="customer", right_on="name", threshold=0.8)
        >>> joined[["customer", "name", "score"]].head(2)
                       customer                  name  score
        0   Harbor Light Bakery  Harbour Light Bakery   0.95
        1  NORTHFIELD TOOL HIRE  Northfield Tool Hire   1.00

    **Ties.** Among equal scores, the earlier right row wins. If `k` drops a match that is as good as a kept
    one, the exact join warns once and counts those left rows. Under the partial and word ratios, different
    keys can also score 1. A key that is equal after `ignore` comes before them.

    **Missing keys.** A key matches nothing if it is null, blank after `ignore`, or a placeholder such as
    `N/A`, `-`, `?`, `null`, `none` or `unknown`. Placeholders are recognised in upper or lower case, whatever
    `ignore` says, and are left out of a key of several columns. `NA`, `Null` and `Nan` are ordinary values.

    **The ngram measure** is the TF-IDF cosine of character 3-grams. It always ignores punctuation as
    ``ignore="punctuation"`` does, so `KX-100` has the 3-grams of `KX100`, but `C++` and `C#` differ. Only
    keys that are equal after `ignore` score 1, and others score at most 0.9999. The weights come from both
    tables, so a pair's score depends on the other rows.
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
    """Group the rows of one table whose keys are alike, by a measure and a threshold.

    Rows are taken in order. Each joins the group whose first row it matches best, or starts a new group. So
    every row is within the threshold of its group's first row, and equal keys share a group. The search is
    exact. To group by the model, use `dedupe`.

    Args:
        table: A pandas, polars, Arrow or DuckDB table, or a dict of columns.
        on: The key column. A list of columns is compared as one text, with spaces between.
        threshold: The lowest score that counts as a match, from 0 to 1.
        how: `"left"` keeps every row, in order. `"inner"` keeps only the rows that have a duplicate, and
            lists them group by group.
        measure, ignore, workers, progress: As in the exact join of `fuzzy_join`.

    Returns:
        The table, with its index and two more columns.

        - `group` is a number from 1. A row with no duplicate has a group of its own.
        - `score` compares the row with its group's first row. It is null for a row with no duplicate.

    Raises:
        ValueError: A column is missing, or an option has a wrong value.
        TypeError: The table is not of a supported kind, or a key is not a string.

    Example:
        >>> import pandas as pd
        >>> from textsim.linkage import fuzzy_group
        >>> fuzzy_group(pd.read_csv("examples/orders.csv"), on="customer")["group"].tolist()
        [1, 2, 3, 4, 1, 5, 2]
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
