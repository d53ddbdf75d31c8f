"""Results as CSV, JSON or an aligned table, in which the user's text stays text."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import chain
from json.encoder import encode_basestring
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from textsim._backend import kernels
from textsim._columns import Column, as_column
from textsim._table import Cells
from textsim.writers.terminal import character_width, shortened, visible

if TYPE_CHECKING:
    from numpy.typing import NDArray

Values: TypeAlias = "Cells | Sequence[Any] | NDArray[Any]"

_BLOCK_CELLS = 1 << 16
_NARROWEST_CUT = 12
_GAP = 2

# Every usual separator, not only ours: a spreadsheet that splits on another would start a cell there.
_QUOTED_MARKS = ',;\t"\r\n'
_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]")
_SURROGATE_IN_UTF8 = re.compile(rb"\xed[\xa0-\xbf]")
_NUMBER_OR_LONE_SIGN = re.compile(r"\s*[+-](?:[0-9.,]+(?:[eE][+-]?[0-9]+)?%?)?\s*")


def format_score(score: float) -> str:
    """Four decimals, of which only a true 1 shows as 1."""
    return f"{score if score >= 1 else min(score, 0.9999):.4f}"


@dataclass
class Style:
    """How to render, and what rendering had to change."""

    guard_formulas: bool = True
    width: int | None = None
    guarded: int = 0
    shortened: bool = False


def _blocks(columns: Sequence[Values], spell_float: Callable[[float], str] = repr) -> Iterator[list[Cells]]:
    total, height = len(columns[0]), max(_BLOCK_CELLS // len(columns), 64)
    for start in range(0, total, height):
        rows = np.arange(start, min(start + height, total))
        yield [
            values.take(rows)
            if isinstance(values, Cells)
            else _spell(values[start : start + height], spell_float)
            for values in columns
        ]


def _spell(values: Sequence[Any] | NDArray[Any], spell_float: Callable[[float], str]) -> Cells:
    if isinstance(values, np.ndarray):
        if values.dtype.kind in "iuf":
            # Distances and scores take few distinct values, and printing a float is slow.
            distinct, which = np.unique(np.asarray(values), return_inverse=True)
            which[np.isnan(np.asarray(values)) | getattr(values, "mask", False)] = len(distinct)
            texts = as_column(
                [*map(spell_float if values.dtype.kind == "f" else str, distinct.tolist()), None]
            )
            return Cells(texts.take(which), np.ones(len(which), np.bool_))
        values = values.tolist()
    with suppress(TypeError):  # not only text
        return Cells(as_column(values))

    def spelled(value: Any) -> str | None:
        if value is None or value != value:
            return None
        if type(value) in (str, int):
            return str(value)
        return spell_float(value) if type(value) is float else json.dumps(value, ensure_ascii=False)

    return Cells(as_column(list(map(spelled, values))), np.array([type(each) is not str for each in values]))


def _lines(
    columns: Sequence[Column], ends: Sequence[str], marks: str = "", guard: Callable[[str], str] | None = None
) -> bytes:
    lines = kernels.table_cells.delimit(columns, ends, marks, guard)
    # A lone surrogate, as in an undecodable file name, becomes the escape that JSON has for it.
    if b"\xed" in lines and _SURROGATE_IN_UTF8.search(lines):
        return lines.decode("utf-8", "surrogatepass").encode("utf-8", "backslashreplace")
    return lines


def _header(names: Sequence[str]) -> list[Cells]:
    return [Cells(as_column([name])) for name in names]


def _delimited(
    separator: str, names: Sequence[str], columns: Sequence[Values], style: Style
) -> Iterator[bytes]:
    guard = partial(_guard, style) if style.guard_formulas else None
    ends = [*separator * (len(names) - 1), "\n"]
    for block in chain([_header(names)], _blocks(columns)):
        yield _lines([cells.texts for cells in block], ends, _QUOTED_MARKS, guard)


def _guard(style: Style, text: str) -> str:
    if not _FORMULA.match(text) or _NUMBER_OR_LONE_SIGN.fullmatch(text):
        return text
    style.guarded += 1
    return "'" + text


def _keys(names: Sequence[str]) -> list[str]:
    """A table may repeat a name, or leave several blank, but an object would lose those cells."""
    keys: dict[str, None] = {}
    for name in names:
        key, copy = name, 1
        while key in keys or (copy > 1 and key in names):
            copy += 1
            key = f"{name}_{copy}"
        keys[key] = None
    return list(keys)


def _objects(names: Sequence[str], columns: Sequence[Values], before: str, after: str) -> Iterator[bytes]:
    first, *others = (f"{encode_basestring(key)}: " for key in _keys(names))
    ends = [before + "{" + first, *(f", {key}" for key in others), "}" + after]
    for block in _blocks(columns):
        values = [
            kernels.table_cells.json_values(each.texts, each.is_json, encode_basestring) for each in block
        ]
        yield _lines([_spaces(np.zeros(len(block[0]), np.int64)), *values], ends)


def _json_array(names: Sequence[str], columns: Sequence[Values], style: Style) -> Iterator[bytes]:
    objects = _objects(names, columns, ",\n", "")
    yield b"[" + next(objects, b"").removeprefix(b",")
    yield from objects
    yield b"\n]\n"


def _json_lines(names: Sequence[str], columns: Sequence[Values], style: Style) -> Iterator[bytes]:
    return _objects(names, columns, "", "\n")


def _aligned(names: Sequence[str], columns: Sequence[Values], style: Style) -> Iterator[bytes]:
    header, *body = (
        [_measured(cells.texts) for cells in block]
        for block in chain([_header(names)], _blocks(columns, format_score))
    )
    numeric = list(map(_is_numeric, columns))
    widths = [max(int(taken.max()) for _, taken in column) for column in zip(header, *body, strict=True)]
    if style.width is not None:
        fitted = _fit(widths, numeric, style.width - _GAP * (len(widths) - 1))
        style.shortened, widths = fitted != widths, fitted
    rule = [_measured(as_column(["-" * width])) for width in widths]
    for block in (header, rule, *body):
        pieces: list[Column] = []
        owed = np.zeros(len(block[0][0]), np.int64)  # spaces, which are written only before some text
        for (texts, taken), width, to_right in zip(block, widths, numeric, strict=True):
            if (too_wide := taken > width).any():
                texts, taken = _measured(_changed(texts, too_wide, partial(shortened, width=width)))
            before = (owed + to_right * (width - taken)) * (taken > 0)
            pieces += _spaces(before), texts
            owed += width + _GAP - before - taken
        yield _lines(pieces, [""] * (len(pieces) - 1) + ["\n"])


def _is_numeric(values: Values) -> bool:
    if isinstance(values, np.ndarray):
        return values.dtype.kind in "iuf"
    return not isinstance(values, Cells) and all(isinstance(each, int | float | None) for each in values)


def _measured(texts: Column) -> tuple[Column, NDArray[np.int64]]:
    """The texts as a terminal may show them, and how many places each takes."""
    taken = kernels.table_cells.widths(texts, character_width)
    return _measured(_changed(texts, taken < 0, visible)) if taken.min() < 0 else (texts, taken)


def _changed(texts: Column, marked: NDArray[np.bool_], change: Callable[[str], str]) -> Column:
    cells = texts.to_list()
    for row in np.flatnonzero(marked).tolist():
        cells[row] = change(cells[row] or "")
    return as_column(cells)


def _spaces(counts: NDArray[np.int64]) -> Column:
    used = np.bincount(counts) > 0
    runs = as_column([" " * count for count in np.flatnonzero(used).tolist()])
    return runs.take((np.cumsum(used) - 1)[counts])


def _fit(widths: list[int], numeric: list[bool], room: int) -> list[int]:
    """Narrow the widest text columns until a row fits, or as far as they stay readable."""
    for cap in range(max(room, _NARROWEST_CUT), _NARROWEST_CUT - 1, -1):
        fitted = [w if whole else min(w, cap) for w, whole in zip(widths, numeric, strict=True)]
        if sum(fitted) <= room:
            break
    return fitted


FORMATS: dict[str, Callable[[Sequence[str], Sequence[Values], Style], Iterator[bytes]]] = {
    "table": _aligned,
    "csv": partial(_delimited, ","),
    "tsv": partial(_delimited, "\t"),
    "json": _json_array,
    "jsonl": _json_lines,
}


def has_header(names: Sequence[str], head: bytes) -> bool:
    """Whether a file that starts with `head` was written in one of the formats, with just these columns."""
    if head == b"[\n]\n":
        return True
    with suppress(ValueError, AttributeError, RecursionError):
        first, _ = json.JSONDecoder().raw_decode(head.decode(errors="replace").removeprefix("[\n"))
        return list(first.keys()) == _keys(names)

    def header(format: str, guard: bool = False) -> bytes:
        return next(FORMATS[format](names, [[] for _ in names], Style(guard)))

    if head.startswith(tuple(header(format, guard) for format in ("csv", "tsv") for guard in (True, False))):
        return True
    first_line, _, rest = head.partition(b"\n")
    return first_line.split() == header("table").split() and rest.startswith(b"-")
