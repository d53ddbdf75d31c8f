"""Fuzzy joins of pandas, polars and Arrow tables.

narwhals tells them apart. Each library gathers its own rows, since narwhals cannot gather a null.
"""

from __future__ import annotations

from importlib import import_module
from typing import Any, TypeVar

import numpy as np

from textsim.join.keys import (
    DEFAULT_IGNORE,
    DEFAULT_THRESHOLD,
    UNMATCHED,
    JoinRules,
    combine_keys,
    match_keys,
)
from textsim.join.names import Names, joined_names, key_names
from textsim.matches import Found
from textsim.strings.ignore import Ignore

Frame = TypeVar("Frame")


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
    tables: list[Any] = [_with_named_index(table) if kind == "pandas" else table for table in (left, right)]
    columns = [list(table.column_names if kind == "pyarrow" else table.columns) for table in tables]
    left_keys, right_keys = (
        combine_keys([table[name] for name in names], names)
        for table, names in zip(tables, key_names(on, left_on, right_on, *columns), strict=True)
    )
    found = match_keys(left_keys, right_keys, rules, workers, progress)
    assemble = {"pandas": _from_pandas, "polars": _from_polars, "pyarrow": _from_arrow}[kind]
    joined: Frame = assemble(
        import_module(kind), tables[0], tables[1], found, joined_names(columns[0], columns[1])
    )
    return joined


def _library_of(table: Any, side: str) -> str:
    from narwhals import dependencies as kinds

    if kinds.is_pandas_dataframe(table):
        return "pandas"
    if kinds.is_polars_dataframe(table):
        return "polars"
    if kinds.is_pyarrow_table(table):
        return "pyarrow"
    hint = "; collect it first" if kinds.is_polars_lazyframe(table) else ""
    if type(table).__module__.startswith("pyspark"):
        hint = "; for Spark, use textsim.spark.fuzzy_join"
    raise TypeError(f"{side} must be a pandas, polars or Arrow table, not {type(table).__name__}{hint}")


def _with_named_index(table: Any) -> Any:
    """A named index is data, such as ids, so it becomes a column."""
    names = enumerate(table.index.names)
    levels = [level for level, name in names if name is not None and name not in table.columns]
    return table.reset_index(levels) if levels else table


def _from_pandas(pandas: Any, left: Any, right: Any, found: Found, names: list[Any]) -> Any:
    left = left if _is_every_row(found, len(left)) else left.take(found.left)
    right = right.reset_index(drop=True)
    if (found.right == UNMATCHED).any():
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


def _from_polars(polars: Any, left: Any, right: Any, found: Found, names: list[Any]) -> Any:
    rows, score = polars.Series(found.right), polars.Series(found.score, nan_to_null=True)
    rows = rows.cast(polars.get_index_type(), strict=False)  # UNMATCHED becomes null
    columns = [*(left if _is_every_row(found, len(left)) else left[found.left]), *right[rows], score]
    return polars.DataFrame([column.alias(name) for column, name in zip(columns, names, strict=True)])


def _from_arrow(arrow: Any, left: Any, right: Any, found: Found, names: list[Any]) -> Any:
    def take(table: Any, rows: Any) -> Any:
        plain = arrow.schema([_without_views(arrow, field) for field in table.schema])
        return (table if plain == table.schema else table.cast(plain)).take(rows)

    unmatched = found.right == UNMATCHED
    left = left if _is_every_row(found, len(left)) else take(left, found.left)
    right = take(right, arrow.array(found.right, mask=unmatched))
    fields = [*left.schema, *right.schema, arrow.field("score", arrow.float64())]
    # A field's metadata stays. That of the tables, such as a pandas index, is no longer true.
    schema = arrow.schema(
        [field.with_name(name).with_nullable(True) for field, name in zip(fields, names, strict=True)]
    )
    return arrow.table(
        [*left.columns, *right.columns, arrow.array(found.score, mask=unmatched)], schema=schema
    )


def _is_every_row(found: Found, count: int) -> bool:
    return len(found.left) == count and np.array_equal(found.left, np.arange(count))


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
