"""polars tables, eager and lazy."""

import sys
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from textsim._frames.base import Frame


class PolarsFrame(Frame):
    library, table_type = "polars", "DataFrame"

    def column(self, name: Any) -> Any:
        return self.table.get_column(name)

    def take(self, rows: NDArray[np.int64]) -> Any:
        polars = self.module
        return self.table[polars.Series(rows).cast(polars.get_index_type(), strict=False)]  # -1 becomes null

    def hstack(self, tables: Sequence[Any], arrays: Sequence[NDArray[Any]], names: list[Any]) -> Any:
        columns = [column for table in tables[1:] for column in table.get_columns()]
        columns += [polars_series(array) for array in arrays]
        named = zip(columns, names[tables[0].width :], strict=True)
        return tables[0].hstack([column.alias(name) for column, name in named])


class LazyPolarsFrame(PolarsFrame):
    """It is collected at once, since matching needs every row."""

    table_type = "LazyFrame"

    def __init__(self, table: Any) -> None:
        super().__init__(table.collect())

    def hstack(self, tables: Sequence[Any], arrays: Sequence[NDArray[Any]], names: list[Any]) -> Any:
        return super().hstack(tables, arrays, names).lazy()


def polars_series(array: NDArray[Any]) -> Any:
    polars = sys.modules["polars"]
    series = polars.Series(np.asarray(array), nan_to_null=True)
    if np.ma.isMaskedArray(array):
        return polars.select(polars.when(polars.Series(~np.ma.getmaskarray(array))).then(series)).to_series()
    return series
