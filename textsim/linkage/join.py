"""Fuzzy joins of pandas, polars and Arrow tables. Each library gathers its own rows."""

from __future__ import annotations

import sys
from typing import Any, TypeVar

import numpy as np

from textsim._columns import Column
from textsim.linkage.column_names import Names, joined_names, key_names
from textsim.linkage.keys import (
    DEFAULT_IGNORE,
    DEFAULT_THRESHOLD,
    UNMATCHED,
    JoinRules,
    combine_keys,
    match_keys,
)
from textsim.matches import MatchArrays
from textsim.text.normalize import Ignore

Frame = TypeVar("Frame")

_TABLE_TYPES = {"pandas": "DataFrame", "polars": "DataFrame", "pyarrow": "Table"}


def fuzzy_join(
    left: Frame,
    right: Frame,
    on: Names | None = None,
    left_on: Names | None = None,
    right_on: Names | None = None,
    threshold: float | None = DEFAULT_THRESHOLD,
    k: int | None = 1,
    how: str = "left",
    *,
    measure: str = "levenshtein",
    ignore: Ignore = DEFAULT_IGNORE,
    workers: int | None = None,
    progress: bool = False,
) -> Frame:
    """Join each row of `left` to the `k` rows of `right` whose key is most like its own.

    The tables are pandas, polars or Arrow, and so is the result: the left's columns, the right's (a
    clashing name ends in ``_right``) and ``score``. A list of key columns is compared as one text.
    `k=None` keeps every match that reaches `threshold`; `how="inner"` drops rows without a match.
    A key that is missing, or blank after `ignore`, matches nothing.
    """
    rules = JoinRules.checked(threshold, k, how, measure, ignore)
    kind, other = _library_of(left, "left"), _library_of(right, "right")
    if kind != other:
        raise TypeError(f"left and right must be tables of one kind, not {kind} and {other}")
    (left, left_names), (right, right_names) = _with_names(left, kind), _with_names(right, kind)
    left_on, right_on = key_names(on, left_on, right_on, left_names, right_names)
    left_keys, right_keys = _keys(left, kind, left_on), _keys(right, kind, right_on)
    found = match_keys(left_keys, right_keys, rules, workers, progress)
    keeps_left = rules.how == "left" and len(found.left) == len(left_keys)  # each row once, in order
    assemble = _from_pandas if kind == "pandas" else _from_polars if kind == "polars" else _from_arrow
    joined: Frame = assemble(
        sys.modules[kind], left, right, found, keeps_left, joined_names(left_names, right_names)
    )
    return joined


def _library_of(table: Any, side: str) -> str:
    for library, name in _TABLE_TYPES.items():
        # A table can only come from a library that is loaded already.
        if isinstance(table, getattr(sys.modules.get(library), name, ())):
            return library
    hint = ""
    if type(table).__module__.startswith("pyspark"):
        hint = "; for Spark, use textsim.spark.fuzzy_join"
    elif type(table).__name__ == "LazyFrame":
        hint = "; collect it first"
    raise TypeError(f"{side} must be a pandas, polars or Arrow table, not {type(table).__name__}{hint}")


def _with_names(table: Any, kind: str) -> tuple[Any, list[Any]]:
    """The table and the names of its columns. A named pandas index is data, such as ids, and becomes one."""
    if kind != "pandas":
        return table, table.columns if kind == "polars" else table.column_names
    names = enumerate(table.index.names)
    if levels := [level for level, name in names if name is not None and name not in table.columns]:
        table = table.reset_index(levels)
    return table, table.columns.tolist()


def _keys(table: Any, kind: str, names: list[str]) -> Column:
    column = table.get_column if kind == "polars" else table.__getitem__
    return combine_keys(list(map(column, names)), names)


def _from_pandas(
    pandas: Any, left: Any, right: Any, found: MatchArrays, keeps_left: bool, names: list[Any]
) -> Any:
    left = left if keeps_left else left.take(found.left)
    right = right.reset_index(drop=True)
    if UNMATCHED in found.right:
        # With NaN in it, a column of whole numbers would turn to floats, and long ids would change.
        for at, kind in enumerate(right.dtypes):
            if isinstance(kind, np.dtype) and kind.kind in "biu":
                right.isetitem(at, pandas.array(right.iloc[:, at].to_numpy()))
    right = right.reindex(found.right)
    right.index = left.index
    parts = [left, right, pandas.Series(found.score, left.index)]
    joined = pandas.concat(parts, axis=1, ignore_index=True)
    joined.index, joined.columns = pandas.RangeIndex(len(joined)), names
    return joined


def _from_polars(
    polars: Any, left: Any, right: Any, found: MatchArrays, keeps_left: bool, names: list[Any]
) -> Any:
    rows = polars.Series(found.right).cast(polars.get_index_type(), strict=False)  # UNMATCHED becomes null
    left, right = left if keeps_left else left[found.left], right[rows]
    right.columns = names[left.width : -1]
    return left.hstack([*right.get_columns(), polars.Series(names[-1], found.score, nan_to_null=True)])


def _from_arrow(
    arrow: Any, left: Any, right: Any, found: MatchArrays, keeps_left: bool, names: list[Any]
) -> Any:
    def take(table: Any, rows: Any) -> Any:
        try:
            return table.take(rows)
        except arrow.ArrowNotImplementedError:
            return table.cast(arrow.schema([_without_views(arrow, field) for field in table.schema])).take(
                rows
            )

    unmatched = found.right == UNMATCHED
    left = left if keeps_left else take(left, found.left)
    right = take(right, arrow.array(found.right, mask=unmatched))
    # A field's metadata stays. That of the tables, such as a pandas index, is no longer true.
    fields = [*left.schema, *right.schema, arrow.field("score", arrow.float64())]
    schema = arrow.schema(
        [field.with_name(name).with_nullable(True) for field, name in zip(fields, names, strict=True)]
    )
    columns = [*left.columns, *right.columns, arrow.array(found.score, mask=unmatched)]
    return arrow.Table.from_arrays(columns, schema=schema)


def _without_views(arrow: Any, field: Any) -> Any:
    """The field with large strings for string views, which polars exports and pyarrow cannot gather."""
    kind = field.type
    if arrow.types.is_struct(kind):
        return field.with_type(arrow.struct([_without_views(arrow, member) for member in kind]))
    if arrow.types.is_large_list(kind):
        return field.with_type(arrow.large_list(_without_views(arrow, kind.value_field)))
    if arrow.types.is_fixed_size_list(kind):
        return field.with_type(arrow.list_(_without_views(arrow, kind.value_field), kind.list_size))
    if arrow.types.is_binary_view(kind):
        return field.with_type(arrow.large_binary())
    return field.with_type(arrow.large_string()) if arrow.types.is_string_view(kind) else field
