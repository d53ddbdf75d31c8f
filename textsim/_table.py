"""A table of text cells, and how its columns are named."""

from __future__ import annotations

import re
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from textsim._backend import kernels
from textsim._columns import Column, as_column
from textsim._util.unicode import normal_form
from textsim.errors import InputError, Note, UsageError

MAX_CELLS = 100_000_000
_NAMES_LISTED = 40

# Leading zeros, digits in groups, or a leading plus or word.
_CODE_FORMAT = re.compile(r'^(?:\[[^]]*]|[^.;[])*00|[0#][\\" )/-]+[0#]|^\\?\+|^"[^\W\d]')
_FORMULA = re.compile(r"'*\s*[=+\-@＝＋－＠]")
# A number, a lone sign or a phone number: none can call a function or refer to a cell.
_HARMLESS = re.compile(
    r"'*\s*(?:[+-](?:[0-9.,]+(?:[eE][+-]?[0-9]+)?%?)?"
    r"|\+(?:[ \xa0()./-]*[0-9]){7,}+(?: ?(?:x|ext\.?) ?[0-9]+)?)\s*"
)


class Formatted(NamedTuple):
    """A number, date or truth value of a workbook."""

    value: Any
    number_format: str | None  # None for the default of its type

    @property
    def keeps_type(self) -> bool:
        """Whether the value says all that is shown, as it does not for 00501 or (202) 555-0123."""
        return not (isinstance(self.value, int | float) and _CODE_FORMAT.search(self.number_format or ""))


@dataclass(frozen=True)
class Stored:
    """What a file held behind a column's texts, for the writers that can store it again.

    `values` is an Arrow array from Parquet, a list for `formatted` from a workbook, or the `Column` of
    a CSV file with its apostrophes. They are not copied when rows are taken.
    """

    values: Any
    rows: NDArray[np.int64]  # each cell's position in `values`, or -1

    @classmethod
    def of(cls, values: Any) -> Stored:
        return cls(values, np.arange(len(values)))

    def formatted(self) -> list[Formatted | None]:
        """Of a workbook's column: each cell's value, or None for a text."""
        found = (self.values[row] if row >= 0 else None for row in self.rows.tolist())
        return [each and Formatted(*each) for each in found]


@dataclass(frozen=True)
class Cells:
    """A column as it was typed. A null of JSON or Parquet is missing."""

    texts: Column
    is_json: NDArray[np.bool_] | None = None
    """Which are no strings, but numbers, truth values or nested values, spelled as in JSON."""
    stored: Stored | None = None

    def __len__(self) -> int:
        return len(self.texts)

    def take(self, rows: NDArray[np.int64] | slice) -> Cells:
        return Cells(
            self.texts.part(rows.start, rows.stop) if isinstance(rows, slice) else self.texts.take(rows),
            None if self.is_json is None else self.is_json[rows],
            self.stored and Stored(self.stored.values, self.stored.rows[rows]),
        )

    def with_missing_row(self) -> Cells:
        return Cells(
            as_column([*self.texts.to_list(), None]),
            None if self.is_json is None else np.append(self.is_json, False),
            self.stored and Stored(self.stored.values, np.append(self.stored.rows, -1)),
        )


def escape_formula(text: str) -> str:
    """Put an apostrophe before a cell that a spreadsheet would run as a formula.

    One that has apostrophes there already gets another, so that `unescape_formula` is the exact inverse.
    """
    return "'" + text if _FORMULA.match(text) and not _HARMLESS.fullmatch(text) else text


def unescape_formula(text: str) -> str:
    return text[1:] if text.startswith("'") and escape_formula(text) != text else text


class ColumnsNotFound(UsageError):
    """The table lacks a column that the caller named."""

    @classmethod
    def among(cls, source: str, wanted: Sequence[str], names: Sequence[str]) -> ColumnsNotFound:
        folded = set(map(fold, names))
        lacking = " or ".join(repr(name) for name in wanted if fold(name) not in folded)
        listed = [repr(name.strip()[:60]) for name in names if name.strip()]
        if len(listed) > _NAMES_LISTED:
            listed[_NAMES_LISTED:] = ["..."]
        return cls(f"{source} has no column {lacking}; its columns are {', '.join(listed)}")


def fold(name: str) -> str:
    """The form in which column and sheet names are compared."""
    return " ".join(normal_form("NFC", name).casefold().split())


def added_names(
    theirs: Iterable[Any], ours: Iterable[str], fold: Callable[[Any], Hashable] = lambda name: name
) -> list[str]:
    """Names for the columns that we add to a table: where one is taken, ours ends in _2."""
    taken = set(map(fold, theirs))
    names = []
    for wish in ours:
        name, copy = wish, 1
        while fold(name) in taken:
            copy += 1
            name = f"{wish}_{copy}"
        taken.add(fold(name))
        names.append(name)
    return names


def distinct_names(names: Sequence[str]) -> list[str]:
    """A table may repeat a name, or leave several blank, but a dict or a JSON object would lose cells."""
    first_at: dict[str, int] = {}
    repeats = {at: name for at, name in enumerate(names) if first_at.setdefault(name, at) < at}
    renamed = dict(zip(repeats, added_names(names, repeats.values()), strict=True))
    return [renamed.get(at, name) for at, name in enumerate(names)]


def check_size(source: str, rows: int, columns: int) -> None:
    if rows * columns > MAX_CELLS:
        raise InputError(source, f"the table has more than the limit of {MAX_CELLS:,} cells")


@dataclass
class Table:
    """Named columns of equal length."""

    source: str
    names: list[str]
    columns: list[Cells]
    notes: list[Note] = field(default_factory=list)
    """What the reader chose or left out, for the user to see."""

    def __len__(self) -> int:
        return len(self.columns[0]) if self.columns else 0

    def position(self, name: str) -> int:
        """Where the column is. Case and spacing count only between names that clash otherwise."""
        found = [at for at, own in enumerate(self.names) if fold(own) == fold(name)]
        if not found:
            raise ColumnsNotFound.among(self.source, [name], self.names)
        exact = [at for at in found if self.names[at] == name]
        if len(exact or found) > 1:
            places = " and ".join(str(at + 1) for at in found[:2])
            raise InputError(self.source, f"columns {places} are both named {name!r}; rename one")
        return (exact or found)[0]

    def column(self, name: str) -> Cells:
        return self.columns[self.position(name)]

    def compared(self, position: int) -> Column:
        """A column as it is compared: trimmed, in NFC, and missing where blank."""
        return kernels.table_cells.tidy(self.columns[position].texts)
