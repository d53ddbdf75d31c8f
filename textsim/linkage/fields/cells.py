"""A column of any type, as its distinct texts."""

from collections.abc import Sequence
from datetime import datetime
from decimal import Decimal
from itertools import accumulate, compress
from typing import Any, NamedTuple, cast

import numpy as np
from numpy.typing import NDArray

from textsim._backend import kernels
from textsim._columns import Column, as_column, as_source, is_missing
from textsim.linkage.fields.formats import moment_text
from textsim.linkage.placeholders import placeholder_rows

_SAMPLE_SIZE = 200
_FILLER_PARTS = 100  # no text counts for more than one such part of the rows, since it may be a filler
_MOST_TYPED_DIGITS = 14


class Cells(NamedTuple):
    """Row i holds `texts[rows[i]]`. The texts are sorted, so that the order of the rows has no effect."""

    rows: NDArray[np.int32]
    texts: list[str]  # the first is "", which stands for a missing value

    @classmethod
    def of(cls, texts: Sequence[str] | Column) -> "Cells":
        column = as_column(texts)
        first = kernels.string_index.first_occurrences(column)
        examples = np.flatnonzero((first == np.arange(len(first))) & (column.sizes() > 0))
        distinct = cast("list[str]", column.take(examples).to_list())
        order = sorted(range(len(distinct)), key=distinct.__getitem__)
        numbers = np.zeros(len(first), np.int32)
        numbers[examples[order]] = np.arange(1, len(order) + 1)
        return cls(numbers[first], ["", *map(distinct.__getitem__, order)])

    def to_list(self) -> list[str]:
        return list(map(self.texts.__getitem__, self.rows.tolist()))

    def sample(self) -> list[str]:
        """Some texts, drawn by their rows: in a large table, most distinct dates are mistyped ones."""
        counts = np.bincount(self.rows, minlength=len(self.texts))[1:]
        ends = np.minimum(counts, max(counts.sum() // _FILLER_PARTS, 1)).cumsum()
        total = int(ends[-1]) if len(ends) else 0
        drawn = ends.searchsorted(np.arange(0, total, total // _SAMPLE_SIZE + 1), "right")
        return [self.texts[at + 1] for at in drawn.tolist()]


def read_cells(column: object, name: object) -> Cells:
    """Numbers, dates and other values become the text that a file would hold."""
    source = as_source(column, f"column {name!r}")
    if isinstance(source, Column):
        return Cells.of(source)
    return Cells.of([value if type(value) is str else _as_text(value) for value in source])


def _as_text(value: Any) -> str:
    if is_missing(value):
        return ""
    if isinstance(value, float):
        if value.is_integer():  # pandas holds whole numbers with gaps as floats
            return str(int(value))
        # A float32 that was widened has a tail of digits that mean nothing.
        is_widened = len(text := str(value)) > _MOST_TYPED_DIGITS and float(np.float32(value)) == value
        return str(np.float32(value)) if is_widened else text
    if isinstance(value, Decimal):
        return f"{value.normalize():f}" if value.is_finite() else ""
    if isinstance(value, datetime):
        return moment_text(value)
    if isinstance(value, list | tuple | np.ndarray | dict):
        return ", ".join(filter(None, map(_as_text, value.values() if isinstance(value, dict) else value)))
    return value.decode(errors="backslashreplace") if isinstance(value, bytes) else str(value)


def without_placeholders(cells: Cells) -> Cells:
    blank = placeholder_rows(as_column(cells.texts)).tolist()
    # R writes NA for a missing value. Among short codes it is more likely Namibia.
    if "NA" in cells.texts and any(len(text) > 3 or text.isdigit() for text in cells.sample()):
        blank.append(cells.texts.index("NA"))
    if not blank:
        return cells
    is_kept = np.ones(len(cells.texts), bool)
    is_kept[blank] = False
    numbers = (np.cumsum(is_kept, dtype=np.int32) - 1) * is_kept
    return Cells(numbers[cells.rows], list(compress(cells.texts, is_kept.tolist())))


def stack(parts: Sequence[Cells]) -> Cells:
    """The rows of all parts, one part after another. The parts' texts may repeat, and need not be sorted."""
    merged = Cells.of([text for part in parts for text in part.texts])
    starts = accumulate((len(part.texts) for part in parts), initial=0)
    rows = [merged.rows[start:][part.rows] for part, start in zip(parts, starts, strict=False)]
    return Cells(np.concatenate(rows), merged.texts)


def side_by_side(parts: Sequence[Cells]) -> Cells:
    """Each row's texts, with spaces between."""
    if len(parts) == 1:
        return parts[0]
    return Cells.of([" ".join(filter(None, row)) for row in zip(*map(Cells.to_list, parts), strict=True)])


def distinct_rows(columns: Sequence[NDArray[np.integer]]) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """A row of each kind, in sorted order, and each row's place among those. No number is negative."""
    keys, bound = np.zeros(len(columns[0]), np.int64), 1
    for column in columns:
        width = int(column.max(initial=0)) + 1
        if bound * width >= 2**63:
            keys, bound = np.unique(keys, return_inverse=True)[1], len(keys)
        keys, bound = keys * width + column, bound * width
    distinct, places = np.unique(keys, return_inverse=True)
    examples = np.empty(len(distinct), np.intp)
    examples[places] = np.arange(len(places))
    return examples, places
