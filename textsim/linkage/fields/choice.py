"""Turns the user's tables and column names into fields."""

import re
from collections.abc import Callable, Collection, Sequence
from typing import Any, NamedTuple, cast

import numpy as np
from numpy.typing import NDArray

from textsim._columns import as_column
from textsim.errors import Note, Remedy
from textsim.linkage.fields import roles
from textsim.linkage.fields.cells import Cells, read_cells, stack, without_placeholders
from textsim.linkage.fields.field import Columns, Field, make_field
from textsim.linkage.fields.pairing import pair_columns
from textsim.linkage.fields.words import Cleaner
from textsim.text.normalize import apply_ignore

Names = list[list[Any]]  # for each table

_SERIAL = re.compile(r"(\D*)(\d{1,18})")
_FEW_ROWS = 10  # with fewer, years or ages may well run in sequence
_USUAL_FIRST_NUMBERS = 1100  # counting starts at 0, 1, 100 or 1000, and seldom near a year


class Source:
    """A table of any kind. Each column is read once, when it is first needed."""

    def __init__(
        self, names: list[Any], column: Callable[[Any], Any], count: int, index_names: Collection[Any] = ()
    ) -> None:
        self.names = [name for name in names if name not in index_names and names.count(name) == 1]
        self.column, self.count = column, count
        self._read: Columns = {}

    def cells(self, name: Any) -> Cells:
        if name not in self._read:
            self._read[name] = without_placeholders(read_cells(self.column(name), name))
        return self._read[name]


class Choice(NamedTuple):
    fields: list[Field]  # none if there is nothing to compare
    blocks: NDArray[np.int32]  # by row: equal where the `exact` columns are, and 0 where one is missing
    notes: list[Note]


def choose_fields(sources: Sequence[Source], on: Names | None, exact: Names | None, clean: Cleaner) -> Choice:
    blocks = _blocks(sources, exact or [[] for _ in sources])
    if not all(source.count for source in sources):
        return Choice([], blocks, [])
    notes: list[Note] = []
    chosen = on or _helpful_columns(sources, exact, notes)
    tables = [{name: source.cells(name) for name in own} for source, own in zip(sources, chosen, strict=True)]
    if len(tables) == 1 or (on and len(on[0]) == len(on[1])):
        pairs = [[[name] for name in facing] for facing in zip(*chosen, strict=True)]
    else:
        pairs = pair_columns(*tables, clean, use_all=bool(on))
    ends = np.cumsum([source.count for source in sources])[:-1]
    fields = [
        field
        for field in (make_field(tables, names, clean) for names in pairs)
        if all(rows.any() for rows in np.split(field.cells.rows, ends))
    ]
    if not fields:
        notes.append(Note("nothing can match, since the columns to compare are blank"))
    return Choice(fields, blocks, notes)


def _helpful_columns(sources: Sequence[Source], exact: Names | None, notes: list[Note]) -> Names:
    chosen, left_out = [], []
    for at, source in enumerate(sources):
        filled = [name for name in source.names if len(source.cells(name).texts) > 1]
        names = [name for name in filled if not exact or name not in exact[at]] or filled
        others = [other for other in sources if other is not source]
        ids = [name for name in names if _identifies_rows(name, source.cells(name), others)]
        ids = ids if len(ids) < len(names) else []
        chosen.append([name for name in names if name not in ids])
        left_out += ids
    if left_out:
        listed = " and ".join(map(repr, dict.fromkeys(left_out)))
        remedy = Remedy("name the columns to compare with {}", "on")
        notes.append(Note(f"row numbers and ids are not compared: {listed}", remedy))
    return chosen


def _identifies_rows(name: Any, cells: Cells, others: Sequence[Source]) -> bool:
    """Whether a column tells rows apart, not things: 1, 2, 3 or C101, C102, C104, or an id that never recurs.

    Two columns of row numbers would pair the rows off one to one, which is just what a match looks like.
    """
    count = len(cells.rows)
    if len(cells.texts) <= count:
        return False
    is_named = roles.has_role(roles.ROW_ID, [roles.header(name)])
    elsewhere = (other.cells(name).texts[1:] for other in others if name in other.names)
    if is_named and all(map(set(cells.texts).isdisjoint, elsewhere)):
        return True
    if not all(map(_SERIAL.fullmatch, cells.sample())):
        return False
    found = [serial for serial in map(_SERIAL.fullmatch, cells.texts) if serial]
    numbers = [int(serial[2]) for serial in found]
    if len({serial[1] for serial in found}) > 1 or max(numbers) - min(numbers) >= 2 * count:
        return False
    return is_named or count >= _FEW_ROWS or (count > 1 and min(numbers) <= _USUAL_FIRST_NUMBERS)


def _blocks(sources: Sequence[Source], exact: Names) -> NDArray[np.int32]:
    blocks = np.ones(sum(source.count for source in sources), np.int64)
    for facing in zip(*exact, strict=True):
        sides = [source.cells(name) for source, name in zip(sources, facing, strict=True)]
        folded = (apply_ignore(as_column(side.texts), ("case", "spacing")).to_list() for side in sides)
        rows = stack(
            [Cells(side.rows, cast("list[str]", texts)) for side, texts in zip(sides, folded, strict=True)]
        ).rows
        keys = np.append(0, (blocks << 32 | rows) * (blocks > 0) * (rows > 0))
        blocks = np.unique(keys, return_inverse=True)[1][1:]
    return blocks.astype(np.int32)
