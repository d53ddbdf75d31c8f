"""pandas, polars and Arrow tables behind one interface. Each library gathers its own rows."""

import sys
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

NO_ROW = -1


class Frame(ABC):
    """A user's table. Made by `as_frame`; its methods return tables of the same library."""

    library: ClassVar[str]
    table_type: ClassVar[str]

    def __init__(self, table: Any) -> None:
        self.table = table
        self.module: Any = sys.modules[self.library]

    @property
    def names(self) -> list[Any]:
        return list(self.table.columns)

    def column(self, name: Any) -> Any:
        return self.table[name]

    @abstractmethod
    def take(self, rows: NDArray[np.int64]) -> Any:
        """The table of these rows. NO_ROW gives a row of nulls."""

    @abstractmethod
    def hstack(self, tables: Sequence[Any], arrays: Sequence[NDArray[Any]], names: list[Any]) -> Any:
        """The columns of `tables` and then `arrays` as one table. NaN in an array is null.

        `names` has one for each column, and starts with the first table's own.
        """


class PandasFrame(Frame):
    library, table_type = "pandas", "DataFrame"

    def __init__(self, table: Any) -> None:
        # A named index is data, such as ids, so it becomes a column.
        names = enumerate(table.index.names)
        levels = [level for level, name in names if name is not None and name not in table.columns]
        super().__init__(table.reset_index(levels) if levels else table)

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
        columns += [self.module.Series(array, nan_to_null=True) for array in arrays]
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
        try:
            return self.table.take(indices)
        except arrow.ArrowNotImplementedError:
            return self.table.cast(arrow.schema(map(self._without_views, self.table.schema))).take(indices)

    def hstack(self, tables: Sequence[Any], arrays: Sequence[NDArray[Any]], names: list[Any]) -> Any:
        arrow = self.module
        added = [arrow.array(array, mask=np.isnan(array)) for array in arrays]
        columns = [column for table in tables for column in table.columns] + added
        # A field's metadata stays. That of the tables, such as a pandas index, is no longer true.
        fields = [field for table in tables for field in table.schema]
        fields += [arrow.field("", array.type) for array in added]
        named = (field.with_name(name).with_nullable(True) for field, name in zip(fields, names, strict=True))
        return arrow.Table.from_arrays(columns, schema=arrow.schema(named))

    def _without_views(self, field: Any) -> Any:
        """The field with large strings for string views, which polars exports and pyarrow cannot gather."""
        arrow, kind = self.module, field.type
        if arrow.types.is_struct(kind):
            return field.with_type(arrow.struct([self._without_views(member) for member in kind]))
        if arrow.types.is_large_list(kind):
            return field.with_type(arrow.large_list(self._without_views(kind.value_field)))
        if arrow.types.is_fixed_size_list(kind):
            return field.with_type(arrow.list_(self._without_views(kind.value_field), kind.list_size))
        if arrow.types.is_binary_view(kind):
            return field.with_type(arrow.large_binary())
        return field.with_type(arrow.large_string()) if arrow.types.is_string_view(kind) else field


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
