"""pandas, polars and Arrow tables behind one interface. Each library gathers its own rows."""

import sys
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from textsim._table import added_names

NO_ROW = -1


class Frame(ABC):
    """A user's table. Made by `as_frame`; its methods return tables of the same library."""

    library: ClassVar[str]
    table_type: ClassVar[str]

    def __init__(self, table: Any) -> None:
        self.table = table
        self.module: Any = sys.modules[self.library]
        self.index_names: list[Any] = []  # the columns that came from a pandas index

    def __len__(self) -> int:
        return len(self.table)

    @property
    def names(self) -> list[Any]:
        return list(self.table.columns)

    def column(self, name: Any) -> Any:
        return self.table[name]

    def with_columns(self, columns: Mapping[str, NDArray[Any]], rows: NDArray[np.int64] | None = None) -> Any:
        """The user's table, or these `rows` of it, and then `columns`. A pandas index stays the index."""
        table = self.table if rows is None else self.take(rows)
        return self.hstack([table], list(columns.values()), self.names + added_names(self.names, columns))

    @abstractmethod
    def take(self, rows: NDArray[np.int64]) -> Any:
        """The table of these rows. NO_ROW gives a row of nulls."""

    @abstractmethod
    def hstack(self, tables: Sequence[Any], arrays: Sequence[NDArray[Any]], names: list[Any]) -> Any:
        """The columns of `tables` and then `arrays` as one table. In an array of floats, NaN is null.

        `names` has one for each column, and starts with the first table's own.
        """


class PandasFrame(Frame):
    library, table_type = "pandas", "DataFrame"

    def __init__(self, table: Any) -> None:
        super().__init__(table)
        self._given, index = table, table.index
        # An index is data, such as ids, unless it only counts the rows or repeats a column.
        if index.names == [None] and index.equals(self.module.RangeIndex(len(index))):
            return
        levels = [at for at, name in enumerate(index.names) if name is None or name not in table.columns]
        wishes = ["index"] if index.nlevels == 1 else [f"level_{at}" for at in range(index.nlevels)]
        spare = added_names([*table.columns, *index.names], wishes)
        names = [spare[at] if name is None else name for at, name in enumerate(index.names)]
        if levels:
            self.table = table.set_axis(index.set_names(names)).reset_index(levels)
            self.index_names = self.names[: len(levels)]

    def with_columns(self, columns: Mapping[str, NDArray[Any]], rows: NDArray[np.int64] | None = None) -> Any:
        table = self._given if rows is None else self._given.take(rows)
        names = [*table.columns, *added_names(self.names, columns)]
        return self.hstack([table], list(columns.values()), names).set_axis(table.index)

    def take(self, rows: NDArray[np.int64]) -> Any:
        if NO_ROW not in rows:
            return self.table.take(rows)
        table = self.table.reset_index(drop=True)
        # With NaN in it, a column of whole numbers would turn to floats, and long ids would change.
        for at, kind in enumerate(table.dtypes):
            if isinstance(kind, np.dtype) and kind.kind in "biu":
                table.isetitem(at, self.module.array(table.iloc[:, at].to_numpy()))
        return table.reindex(rows)

    def hstack(self, tables: Sequence[Any], arrays: Sequence[NDArray[Any]], names: list[Any]) -> Any:
        pandas, index = self.module, tables[0].index
        parts = [tables[0], *(table.set_axis(index) for table in tables[1:])]
        parts += [pandas.Series(array, index) for array in arrays]
        stacked = pandas.concat(parts, axis=1, ignore_index=True)
        stacked.index, stacked.columns = pandas.RangeIndex(len(stacked)), names
        return stacked


class PolarsFrame(Frame):
    library, table_type = "polars", "DataFrame"

    def column(self, name: Any) -> Any:
        return self.table.get_column(name)

    def take(self, rows: NDArray[np.int64]) -> Any:
        polars = self.module
        return self.table[polars.Series(rows).cast(polars.get_index_type(), strict=False)]  # -1 becomes null

    def hstack(self, tables: Sequence[Any], arrays: Sequence[NDArray[Any]], names: list[Any]) -> Any:
        columns = [column for table in tables[1:] for column in table.get_columns()]
        columns += [_polars_series(array) for array in arrays]
        named = zip(columns, names[tables[0].width :], strict=True)
        return tables[0].hstack([column.alias(name) for column, name in named])


class ArrowFrame(Frame):
    library, table_type = "pyarrow", "Table"

    @property
    def names(self) -> list[Any]:
        return list(self.table.column_names)

    def take(self, rows: NDArray[np.int64]) -> Any:
        arrow = self.module
        indices = arrow.array(rows, mask=rows == NO_ROW)
        with suppress(arrow.ArrowNotImplementedError):
            return self.table.take(indices)
        columns = [self._take_column(column, indices) for column in self.table.columns]
        fields = (field.with_type(each.type) for field, each in zip(self.table.schema, columns, strict=True))
        return arrow.Table.from_arrays(columns, schema=arrow.schema(fields))

    def hstack(self, tables: Sequence[Any], arrays: Sequence[NDArray[Any]], names: list[Any]) -> Any:
        arrow = self.module
        added = [_arrow_array(array) for array in arrays]
        columns = [column for table in tables for column in table.columns] + added
        # A field's metadata stays. That of the tables, such as a pandas index, is no longer true.
        fields = [field for table in tables for field in table.schema]
        fields += [arrow.field("", array.type) for array in added]
        named = (field.with_name(name).with_nullable(True) for field, name in zip(fields, names, strict=True))
        return arrow.Table.from_arrays(columns, schema=arrow.schema(named))

    def _take_column(self, column: Any, indices: Any) -> Any:
        arrow = self.module
        with suppress(arrow.ArrowNotImplementedError):
            return column.cast(self._without_views(arrow.field("", column.type)).type).take(indices)
        # Slow, but any type can be sliced: unions, run-end encodings and extensions too.
        whole, null = column.combine_chunks(), arrow.nulls(1, column.type)
        rows = (null if row is None else whole.slice(row, 1) for row in indices.to_pylist())
        return arrow.concat_arrays([whole[:0], *rows])

    def _without_views(self, field: Any) -> Any:
        """The field with large strings for string views, which polars exports and pyarrow cannot gather."""
        arrow, kind = self.module, field.type
        if arrow.types.is_struct(kind):
            return field.with_type(arrow.struct([self._without_views(member) for member in kind]))
        if arrow.types.is_map(kind):
            key, item = map(self._without_views, (kind.key_field, kind.item_field))
            return field.with_type(arrow.map_(key, item, kind.keys_sorted))
        if arrow.types.is_list(kind):
            return field.with_type(arrow.list_(self._without_views(kind.value_field)))
        if arrow.types.is_large_list(kind):
            return field.with_type(arrow.large_list(self._without_views(kind.value_field)))
        if arrow.types.is_fixed_size_list(kind):
            return field.with_type(arrow.list_(self._without_views(kind.value_field), kind.list_size))
        if arrow.types.is_binary_view(kind):
            return field.with_type(arrow.large_binary())
        return field.with_type(arrow.large_string()) if arrow.types.is_string_view(kind) else field


def _polars_series(array: NDArray[Any]) -> Any:
    polars = sys.modules["polars"]
    series = polars.Series(np.asarray(array), nan_to_null=True)
    if np.ma.isMaskedArray(array):
        return polars.select(polars.when(polars.Series(~np.ma.getmaskarray(array))).then(series)).to_series()
    return series


def _arrow_array(array: NDArray[Any]) -> Any:
    is_null = np.isnan(array) if array.dtype.kind == "f" else np.ma.getmaskarray(array)
    return sys.modules["pyarrow"].array(np.asarray(array), mask=is_null if is_null.any() else None)


def in_kind(array: NDArray[Any], name: str, *columns: object) -> Any:
    """`array` as the first polars or Arrow column among `columns` is, with nulls for NaN or masked entries.

    With no such column it stays as it is.
    """
    polars, arrow = sys.modules.get("polars"), sys.modules.get("pyarrow")
    for column in columns:
        if polars and isinstance(column, polars.Series):
            return _polars_series(array).alias(name)
        if arrow and isinstance(column, arrow.Array):
            return _arrow_array(array)
        if arrow and isinstance(column, arrow.ChunkedArray):
            return arrow.chunked_array([_arrow_array(array)])
    return array


def as_frame(table: object, name: str) -> Frame:
    """Wrap a table. `name` is what error messages call the argument."""
    for kind in (PandasFrame, PolarsFrame, ArrowFrame):
        # A table can only come from a library that is loaded already.
        if isinstance(table, getattr(sys.modules.get(kind.library), kind.table_type, ())):
            return kind(table)
    hint = ""
    if type(table).__module__.startswith("pyspark"):
        hint = "; for Spark, use textsim.spark.fuzzy_join"
    elif type(table).__name__ == "LazyFrame":
        hint = "; collect it first"
    raise TypeError(f"{name} must be a pandas, polars or Arrow table, not {type(table).__name__}{hint}")


def as_frames(left: object, right: object) -> tuple[Frame, Frame]:
    """Wrap the two tables of a join."""
    lefts, rights = as_frame(left, "left"), as_frame(right, "right")
    if lefts.library != rights.library:
        raise TypeError(
            f"left and right must be tables of one kind, not {lefts.library} and {rights.library}"
        )
    return lefts, rights
