"""A table of any kind, as the model reads it."""

from collections import Counter
from collections.abc import Callable, Collection
from typing import Any

from textsim.linkage.fields.cells import Cells, read_cells, without_placeholders
from textsim.linkage.fields.field import Columns

Names = list[list[Any]]  # of columns, for each table


class Source:
    """A table of any kind. Each column is read once, when it is first needed."""

    def __init__(
        self, names: list[Any], column: Callable[[Any], Any], count: int, index_names: Collection[Any] = ()
    ) -> None:
        counts = Counter(names)
        self.names = [name for name in names if counts[name] == 1]
        self.names = [name for name in self.names if name not in index_names] or self.names
        self.column, self.count = column, count
        self.total = count  # of the table, of which a subclass may hold only a sample
        self._read: Columns = {}

    def cells(self, name: Any) -> Cells:
        if name not in self._read:
            self._read[name] = without_placeholders(read_cells(self.column(name), name))
        return self._read[name]

    def is_unique(self, name: Any) -> bool:
        """Whether every row has a value of its own."""
        return len(self.cells(name).texts) > self.count

    def is_disjoint(self, other: "Source", name: Any) -> bool:
        """Whether the columns of this name share no value."""
        return set(self.cells(name).texts).isdisjoint(other.cells(name).texts[1:])
