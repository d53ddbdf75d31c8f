"""Turns the user's tables and column names into fields."""

from collections.abc import Iterator, Sequence
from functools import reduce
from typing import NamedTuple, cast

import numpy as np
from numpy.typing import NDArray

from textsim._columns import as_column
from textsim.errors import Note
from textsim.linkage.fields.cells import Cells, stack
from textsim.linkage.fields.field import Field, make_field
from textsim.linkage.fields.helpful import helpful_columns, without_unrelated_dates
from textsim.linkage.fields.pairing import pair_columns
from textsim.linkage.fields.source import Names, Source
from textsim.linkage.fields.words import Cleaner
from textsim.text.normalize import apply_ignore


class Choice(NamedTuple):
    fields: list[Field]  # none if there is nothing to compare
    blocks: NDArray[np.int32]  # by row: equal where the `exact` columns are, and 0 where one is missing
    notes: list[Note]


def choose_fields(sources: Sequence[Source], on: Names | None, exact: Names | None, clean: Cleaner) -> Choice:
    blocks = _blocks(sources, exact or [[] for _ in sources])
    if not all(source.count for source in sources):
        return Choice([], blocks, [])
    notes: list[Note] = []
    chosen = on or helpful_columns(sources, exact, notes)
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
    is_whole = all(source.count == source.total for source in sources)  # samples hold few of the matches
    if is_whole and exact and not reduce(np.intersect1d, np.split(blocks, ends)).any():
        notes.append(Note("nothing can match, since the columns that must be equal never are"))
    if is_whole and not on and len(sources) == 2:
        fields = without_unrelated_dates(fields, sources[0].count, notes)
    if not fields:
        notes.append(Note("nothing can match, since the columns to compare are blank"))
    return Choice(fields, blocks, notes)


def exact_cells(sources: Sequence[Source], exact: Names) -> Iterator[Cells]:
    """Each of the columns that must be equal, without case and spacing, through all the tables."""
    for facing in zip(*exact, strict=True):
        sides = [source.cells(name) for source, name in zip(sources, facing, strict=True)]
        folded = (apply_ignore(as_column(side.texts), ("case", "spacing")).to_list() for side in sides)
        yield stack(
            [Cells(side.rows, cast("list[str]", texts)) for side, texts in zip(sides, folded, strict=True)]
        )


def _blocks(sources: Sequence[Source], exact: Names) -> NDArray[np.int32]:
    blocks = np.ones(sum(source.count for source in sources), np.int64)
    for rows, _ in exact_cells(sources, exact):
        keys = np.append(0, (blocks << 32 | rows) * (blocks > 0) * (rows > 0))
        blocks = np.unique(keys, return_inverse=True)[1][1:]
    return blocks.astype(np.int32)
