"""A dict of columns, such as `read_table` returns."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from textsim._frames.base import Frame
from textsim.errors import UsageError


class DictFrame(Frame):
    library, table_type = "builtins", "dict"

    def __init__(self, table: Any) -> None:
        for name, cells in table.items():
            if not isinstance(cells, Collection) or isinstance(cells, str | bytes | Mapping | set):
                raise TypeError(f"column {name!r} must be a list of cells, not {type(cells).__name__}")
        super().__init__({name: list(cells) for name, cells in table.items()})
        for name, cells in self.table.items():
            if len(cells) != len(self):
                lengths = f"{len(self):,} and {len(cells):,}"
                raise UsageError(f"columns {self.names[0]!r} and {name!r} differ in length: {lengths}")

    def __len__(self) -> int:
        return len(next(iter(self.table.values()), ()))

    @property
    def names(self) -> list[Any]:
        return list(self.table)

    def take(self, rows: NDArray[np.int64]) -> Any:
        places = rows.tolist()  # NO_ROW is -1, and so takes the None at the end
        return {name: list(map([*cells, None].__getitem__, places)) for name, cells in self.table.items()}

    def hstack(self, tables: Sequence[Any], arrays: Sequence[NDArray[Any]], names: list[Any]) -> Any:
        columns = [cells for table in tables for cells in table.values()]
        columns += [np.ma.masked_where(np.isnan(array), array).tolist() for array in arrays]
        return dict(zip(names, columns, strict=True))
