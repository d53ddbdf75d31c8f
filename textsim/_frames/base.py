"""The interface of a user's table."""

import sys
from abc import ABC, abstractmethod
from collections.abc import Hashable, Mapping, Sequence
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

    @staticmethod
    def fold(name: Any) -> Hashable:
        """Two columns' names clash if this makes them equal."""
        return name  # type: ignore[no-any-return]

    def column(self, name: Any) -> Any:
        return self.table[name]

    def with_columns(self, columns: Mapping[str, NDArray[Any]], rows: NDArray[np.int64] | None = None) -> Any:
        """The user's table, or these `rows` of it, and then `columns`. A pandas index stays the index."""
        table = self.table if rows is None else self.take(rows)
        names = self.names + added_names(self.names, columns, self.fold)
        return self.hstack([table], list(columns.values()), names)

    @abstractmethod
    def take(self, rows: NDArray[np.int64]) -> Any:
        """The table of these rows. NO_ROW gives a row of nulls."""

    @abstractmethod
    def hstack(self, tables: Sequence[Any], arrays: Sequence[NDArray[Any]], names: list[Any]) -> Any:
        """The columns of `tables` and then `arrays` as one table. In an array of floats, NaN is null.

        `names` has one for each column, and starts with the first table's own.
        """
