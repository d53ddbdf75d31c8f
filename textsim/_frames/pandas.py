"""pandas tables, whose index may be data."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from textsim._frames.base import NO_ROW, Frame
from textsim._table import added_names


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
