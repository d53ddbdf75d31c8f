"""Collects a table's cells, tidies them for comparing, and writes them as CSV."""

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


def factorize(values: NDArray[np.int64]) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Where each distinct value first stands, in order, and for each value its number among those."""
    numbers: dict[int, int] = {}
    which = np.array([numbers.setdefault(value, len(numbers)) for value in values.tolist()], np.int64)
    return np.unique(which, return_index=True)[1].astype(np.int64), which


def delimit(
    columns: Sequence[Column], separator: str, marks: str, guard: Callable[[str], str] | None
) -> bytes:
    """The rows as lines of UTF-8, lone surrogates included, with one ASCII `separator` between cells.

    `guard` may change a cell that starts with neither a letter nor a digit. A cell that holds one of `marks`,
    which are one to six ASCII characters, is put in quotes, and a missing one is empty.
    """

    def field(cell: str | None) -> str:
        if not cell:
            return ""
        text = cell if guard is None or cell[0].isalnum() else guard(cell)
        return '"' + text.replace('"', '""') + '"' if any(map(text.__contains__, marks)) else text

    lines = (separator.join(map(field, row)) + "\n" for row in zip(*columns, strict=True))
    return "".join(lines).encode("utf-8", "surrogatepass")
