"""Dicts and pandas, polars, Arrow and DuckDB tables behind one interface. Each gathers its own rows."""

import sys
from typing import Any

from numpy.typing import NDArray

from textsim._frames.arrow import ArrowFrame, arrow_array
from textsim._frames.base import NO_ROW, Frame
from textsim._frames.duckdb import RelationFrame
from textsim._frames.lists import DictFrame
from textsim._frames.pandas import PandasFrame
from textsim._frames.polars import LazyPolarsFrame, PolarsFrame, polars_series

__all__ = ["NO_ROW", "Frame", "as_frame", "as_frames", "in_kind"]


def in_kind(array: NDArray[Any], name: str, *columns: object) -> Any:
    """`array` as the first polars or Arrow column among `columns` is, with nulls for NaN or masked entries.

    With no such column it stays as it is.
    """
    polars, arrow = sys.modules.get("polars"), sys.modules.get("pyarrow")
    for column in columns:
        if polars and isinstance(column, polars.Series):
            return polars_series(array).alias(name)
        if arrow and isinstance(column, arrow.Array):
            return arrow_array(array)
        if arrow and isinstance(column, arrow.ChunkedArray):
            return arrow.chunked_array([arrow_array(array)])
    return array


def as_frame(table: object, name: str) -> Frame:
    """Wrap a table. `name` is what error messages call the argument."""
    for kind in (PandasFrame, PolarsFrame, LazyPolarsFrame, ArrowFrame, RelationFrame, DictFrame):
        # A table can only come from a library that is loaded already.
        if isinstance(table, getattr(sys.modules.get(kind.library), kind.table_type, ())):
            return kind(table)
    hint = "; for Spark, use textsim.spark.fuzzy_join" if type(table).__module__.startswith("pyspark") else ""
    kinds = "a pandas, polars, Arrow or DuckDB table, or a dict of columns"
    raise TypeError(f"{name} must be {kinds}, not {type(table).__name__}{hint}")


def as_frames(left: object, right: object) -> tuple[Frame, Frame]:
    """Wrap the two tables of a join."""
    lefts, rights = as_frame(left, "left"), as_frame(right, "right")
    if lefts.library != rights.library:
        kinds = ("dict" if isinstance(each, DictFrame) else each.library for each in (lefts, rights))
        raise TypeError(f"left and right must be tables of one kind, not {' and '.join(kinds)}")
    return lefts, rights
