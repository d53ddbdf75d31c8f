"""A table of text cells, and how its columns are named."""

from __future__ import annotations

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, field

from textsim._backend import kernels
from textsim._columns import Column, as_column
from textsim.errors import InputError

MAX_CELLS = 100_000_000
_NAMES_LISTED = 40


class JsonText(str):
    """A number, truth value or nested value of a typed format, spelled as in JSON."""

    __slots__ = ()
    is_json = True


class ColumnsNotFound(ValueError):
    """The table lacks a column that the caller named."""

    def __init__(self, source: str, wanted: Sequence[str], names: Sequence[str]) -> None:
        folded = set(map(fold, names))
        lacking = " or ".join(repr(name) for name in wanted if fold(name) not in folded)
        listed = [repr(name.strip()[:60]) for name in names if name.strip()]
        if len(listed) > _NAMES_LISTED:
            listed[_NAMES_LISTED:] = ["..."]
        super().__init__(f"{source} has no column {lacking}; its columns are {', '.join(listed)}")


def fold(name: str) -> str:
    """The form in which column and sheet names are compared."""
    return " ".join(unicodedata.normalize("NFC", name).casefold().split())


def check_size(source: str, rows: int, columns: int) -> None:
    if rows * columns > MAX_CELLS:
        raise InputError(source, f"the table has more than the limit of {MAX_CELLS:,} cells")


@dataclass
class Table:
    """Cells, column by column and as they were typed. None is a null of JSON or Parquet."""

    source: str
    names: list[str]
    columns: list[Column | list[str | None]]
    notes: list[str] = field(default_factory=list)
    """What the reader chose or left out, for the user to see."""

    def __len__(self) -> int:
        return len(self.columns[0]) if self.columns else 0

    def position(self, name: str) -> int:
        """Where the column is. Case and spacing count only between names that clash otherwise."""
        found = [at for at, own in enumerate(self.names) if fold(own) == fold(name)]
        if not found:
            raise ColumnsNotFound(self.source, [name], self.names)
        exact = [at for at in found if self.names[at] == name]
        if len(exact or found) > 1:
            places = " and ".join(str(at + 1) for at in found[:2])
            raise InputError(self.source, f"columns {places} are both named {name!r}; rename one")
        return (exact or found)[0]

    def cells(self, name: str) -> list[str | None]:
        """A column as it was typed."""
        return as_column(self.columns[self.position(name)]).to_list()

    def values(self, name: str) -> list[str | None]:
        """A column as it is compared: trimmed, in NFC, and None where blank."""
        return self.compared(self.position(name)).to_list()

    def compared(self, position: int) -> Column:
        """`values` as the kernels take them."""
        return kernels.cells.tidy(as_column(self.columns[position]))
