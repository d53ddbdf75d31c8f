"""Turns the user's tables and column names into fields."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from functools import reduce
from typing import Any, NamedTuple, cast

import numpy as np
from numpy.typing import NDArray

from textsim._columns import as_column
from textsim.errors import Note, Remedy, UsageError
from textsim.linkage.fields import roles
from textsim.linkage.fields.cells import Cells, read_cells, stack, without_placeholders
from textsim.linkage.fields.field import Columns, Field, make_field
from textsim.linkage.fields.pairing import pair_columns
from textsim.linkage.fields.words import Cleaner
from textsim.text.normalize import apply_ignore

Names = list[list[Any]]  # for each table

_MOST_COLUMNS = 500
_NAME_THEM = Remedy("name the columns to compare with {}", "on")
_SERIAL = re.compile(r"(\D*)(\d{1,18})")
_FEW_ROWS = 10  # with fewer, years or ages may well run in sequence


class Source:
    """A table of any kind. Each column is read once, when it is first needed."""

    def __init__(
        self, names: list[Any], column: Callable[[Any], Any], count: int, index_names: Collection[Any] = ()
    ) -> None:
        counts = Counter(names)
        self.names = [name for name in names if counts[name] == 1]
        self.names = [name for name in self.names if name not in index_names] or self.names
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
        pairs = pair_columns(tables[0], tables[1], clean, use_all=bool(on))
    ends = np.cumsum([source.count for source in sources])[:-1]
    fields = [
        field
        for field in (make_field(tables, names, clean) for names in pairs)
        if all(rows.any() for rows in np.split(field.cells.rows, ends))
    ]
    if exact and not reduce(np.intersect1d, np.split(blocks, ends)).any():
        notes.append(Note("nothing can match, since the columns that must be equal never are"))
    if not fields:
        notes.append(Note("nothing can match, since the columns to compare are blank"))
    return Choice(fields, blocks, notes)


def _helpful_columns(sources: Sequence[Source], exact: Names | None, notes: list[Note]) -> Names:
    if (widest := max(len(source.names) for source in sources)) > _MOST_COLUMNS:
        raise UsageError(f"a table has {widest:,} columns, and at most {_MOST_COLUMNS} are tried", _NAME_THEM)
    chosen, left_out = [], []
    for at, source in enumerate(sources):
        filled = [name for name in source.names if len(source.cells(name).texts) > 1]
        names = [name for name in filled if not exact or name not in exact[at]] or filled
        names = [name for name in names if not roles.has_role(roles.HISTORY, [roles.header(name)])] or names
        others = [other for other in sources if other is not source]
        ids = [name for name in names if _identifies_rows(name, source.cells(name), others)]
        ids = ids if len(ids) < len(names) else []
        chosen.append([name for name in names if name not in ids])
        left_out += ids
    if left_out:
        listed = " and ".join(map(repr, dict.fromkeys(left_out)))
        notes.append(Note(f"row numbers and ids are not compared: {listed}", _NAME_THEM))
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
    prefixes = {serial[1] for serial in found}
    if len(prefixes) > 1 or max(numbers) - min(numbers) >= 2 * count:
        return False
    if is_named or roles.has_role(roles.NUMBER, [roles.header(name)]):
        return True
    # Invoices and articles are numbered in sequence too, and theirs is the best key of all.
    is_code = sum(map(str.isalpha, prefixes.pop())) > 1
    if count < _FEW_ROWS:
        return not is_code and count > 1 and min(numbers) <= 1
    return not (is_code and others)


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
