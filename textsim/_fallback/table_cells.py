"""Collects a table's cells, tidies them for comparing, and writes them out."""

from collections.abc import Callable, Iterable, Sequence
from unicodedata import normalize

import numpy as np
from numpy.typing import NDArray

from textsim._fallback.column import Column


class Packer:
    """Makes a column a few cells at a time. A cell is a string, UTF-8, or None for a missing one."""

    def __init__(self) -> None:
        self._cells: list[str | bytes | None] = []

    def extend(self, cells: Iterable[str | bytes | None]) -> None:
        self._cells += cells

    def column(self) -> Column:
        """All the cells. None may be added afterwards."""
        return Column(
            [c.decode("utf-8", "surrogatepass") if isinstance(c, bytes) else c for c in self._cells]
        )

    def were_bytes(self) -> NDArray[np.bool_] | None:
        """Which cells came as bytes, if any did."""
        marked = [isinstance(cell, bytes) for cell in self._cells]
        return np.array(marked) if any(marked) else None


def tidy(cells: Column) -> Column:
    """Each cell trimmed and in NFC, or missing if it is blank."""
    return Column([normalize("NFC", cell or "").strip() or None for cell in cells])


def json_values(cells: Column, is_json: NDArray[np.bool_] | None, quote: Callable[[str], str]) -> Column:
    """Each cell as JSON: null, as it is where `is_json` says so, or else as `quote` writes a JSON string."""
    return Column(
        [
            "null" if cell is None else cell if is_json is not None and is_json[row] else quote(cell)
            for row, cell in enumerate(cells)
        ]
    )


def widths(cells: Column, width_of: Callable[[str], int]) -> NDArray[np.int64]:
    """For each cell the sum of its characters' widths, which run from -1 to 2; or -1 if one of them is."""
    measured = ([*map(width_of, cell or "")] for cell in cells)
    return np.array([-1 if -1 in each else sum(each) for each in measured], np.int64)


def delimit(
    columns: Sequence[Column], ends: Sequence[str], marks: str, guard: Callable[[str], str] | None
) -> bytes:
    """The rows in UTF-8, lone surrogates included, with `ends[i]` after each cell of `columns[i]`.

    `guard` may change a cell that starts with neither a letter nor a digit. A cell that holds one of `marks`,
    which are ASCII, is put in quotes, and a missing one is empty.
    """

    def field(cell: str | None) -> str:
        if not cell:
            return ""
        text = cell if guard is None or cell[0].isalnum() else guard(cell)
        return '"' + text.replace('"', '""') + '"' if any(map(text.__contains__, marks)) else text

    rows = zip(*columns, strict=True)
    pieces = (field(cell) + end for row in rows for cell, end in zip(row, ends, strict=True))
    return "".join(pieces).encode("utf-8", "surrogatepass")
