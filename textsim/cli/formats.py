"""Results as CSV, JSON or an aligned table, in which the user's text stays text."""

from __future__ import annotations

import json
import re
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import chain
from json.encoder import encode_basestring
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from textsim._backend import kernels
from textsim._columns import Column, as_column

Cells: TypeAlias = Sequence[Any] | NDArray[Any] | Column

_BLOCK_CELLS = 1 << 16
_NARROWEST_CUT = 12

# Control codes, line separators, overrides of text direction, and lone surrogates.
_UNSAFE = r"\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff"
# Every usual separator, not only ours: a spreadsheet that splits on another would start a cell there.
_QUOTED_MARKS = ',;\t"\r\n'
_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]")
_SURROGATE_IN_UTF8 = re.compile(rb"\xed[\xa0-\xbf]")
_NUMBER_OR_LONE_SIGN = re.compile(r"\s*[+-](?:[0-9.,]+(?:[eE][+-]?[0-9]+)?%?)?\s*")


@dataclass
class Style:
    """How to render, and what rendering had to change."""

    guard_formulas: bool = True
    width: int | None = None
    guarded: int = 0
    shortened: bool = False


def visible(text: str, keep_layout: bool = False) -> str:
    """`text` with whatever could steer a terminal spelled out as an escape, as JSON spells it."""
    if text.isprintable():
        return text
    unsafe = f"[{_UNSAFE}]" if keep_layout else rf"[{_UNSAFE}\t\n]"
    return re.sub(unsafe, lambda found: json.dumps(found[0])[1:-1], text)


def _blocks(columns: Sequence[Cells]) -> Iterator[list[Cells]]:
    total, height = len(columns[0]), max(_BLOCK_CELLS // len(columns), 64)
    for start in range(0, total, height):
        rows = np.arange(start, min(start + height, total))
        yield [
            cells.take(rows) if isinstance(cells, Column) else cells[start : start + height]
            for cells in columns
        ]


def _is_numeric(cells: Cells) -> bool:
    return isinstance(cells, np.ndarray) and cells.dtype.kind in "biuf"


def _render(cells: Cells, render_cell: Callable[[Any], str]) -> Column:
    if not (isinstance(cells, np.ndarray) and _is_numeric(cells)):
        if render_cell is _plain:
            with suppress(TypeError):  # not only text
                return as_column(cells)
        if isinstance(cells, Column):
            if render_cell is _json and not cells.missing().any():
                render_cell = encode_basestring
            cells = cells.to_list()
        return as_column(list(map(render_cell, cells)))
    # Distances and scores take few distinct values, and printing a float is slow.
    distinct, which = np.unique(np.asarray(cells), return_inverse=True)
    which[getattr(cells, "mask", False)] = len(distinct)
    return as_column([*map(render_cell, distinct.tolist()), render_cell(None)]).take(which)


def _plain(cell: Any) -> str:
    if isinstance(cell, str):
        return cell
    text = _json(cell)
    return "" if text == "null" else text


def _json(cell: Any) -> str:
    if isinstance(cell, str):
        # A number that a table reader kept as text knows how it was written.
        return str(cell) if getattr(cell, "is_json", False) else encode_basestring(cell)
    if isinstance(cell, np.generic):
        cell = cell.item()
    if cell is None or cell != cell:
        return "null"
    return repr(cell) if type(cell) in (int, float) else json.dumps(cell, ensure_ascii=False)


def _encode(text: str) -> bytes:
    # A lone surrogate, as in an undecodable file name, becomes the escape that JSON has for it.
    return text.encode("utf-8", "backslashreplace")


def _delimited(
    separator: str, names: Sequence[str], columns: Sequence[Cells], style: Style
) -> Iterator[bytes]:
    guard = partial(_guard, style) if style.guard_formulas else None
    header: list[Cells] = [[name] for name in names]
    for block in chain([header], _blocks(columns)):
        lines = kernels.cells.delimit(
            [_render(cells, _plain) for cells in block], separator, _QUOTED_MARKS, guard
        )
        yield _encode(lines.decode("utf-8", "surrogatepass")) if _SURROGATE_IN_UTF8.search(lines) else lines


def _guard(style: Style, text: str) -> str:
    if not _FORMULA.match(text) or _NUMBER_OR_LONE_SIGN.fullmatch(text):
        return text
    style.guarded += 1
    return "'" + text


def _objects(names: Sequence[str], columns: Sequence[Cells]) -> Iterator[Iterator[str]]:
    """For each block of rows, their JSON objects."""
    keys: dict[str, None] = {}
    for name in names:
        # A table may repeat a name, or leave several blank, but an object would lose those cells.
        key, copy = name, 1
        while key in keys or (copy > 1 and key in names):
            copy += 1
            key = f"{name}_{copy}"
        keys[key] = None
    members = (encode_basestring(key).replace("%", "%%") + ": %s" for key in keys)
    template = "{" + ", ".join(members) + "}"
    for block in _blocks(columns):
        yield map(template.__mod__, zip(*(_render(cells, _json).to_list() for cells in block), strict=True))


def _json_array(names: Sequence[str], columns: Sequence[Cells], style: Style) -> Iterator[bytes]:
    yield b"["
    for number, objects in enumerate(_objects(names, columns)):
        yield _encode((",\n" if number else "\n") + ",\n".join(objects))
    yield b"\n]\n"


def _json_lines(names: Sequence[str], columns: Sequence[Cells], style: Style) -> Iterator[bytes]:
    for objects in _objects(names, columns):
        yield _encode("\n".join(objects) + "\n")


def _aligned(names: Sequence[str], columns: Sequence[Cells], style: Style) -> Iterator[bytes]:
    texts = [
        [visible(name), *map(str, _render(cells, _for_reading).to_list())]
        for name, cells in zip(names, columns, strict=True)
    ]
    numeric = [
        _is_numeric(cells) or all(isinstance(cell, int | float | None) for cell in cells) for cells in columns
    ]
    widths = [max(map(_width, column)) for column in texts]
    if style.width is not None:
        fitted = _fit(widths, numeric, style.width - 2 * (len(widths) - 1))
        style.shortened, widths = fitted != widths, fitted
    for column, width in zip(texts, widths, strict=True):
        column.insert(1, "-" * width)
    for row in zip(*texts, strict=True):
        yield _encode("  ".join(map(_pad, row, widths, numeric)).rstrip() + "\n")


def _for_reading(cell: Any) -> str:
    if not isinstance(cell, float | np.floating) or cell != cell:
        return visible(_plain(cell))
    # A score that is not perfect must not look it.
    return "0.9999" if 0.9999 < cell < 1 else f"{cell:.4f}"


def _width(text: str) -> int:
    """How many terminal cells `text` takes."""
    if text.isascii():
        return len(text)
    shown = (char for char in text if unicodedata.category(char) not in ("Mn", "Me", "Cf"))
    return sum(2 if unicodedata.east_asian_width(char) in "WF" else 1 for char in shown)


def _fit(widths: list[int], numeric: list[bool], room: int) -> list[int]:
    """Narrow the widest text columns until a row fits, or as far as they stay readable."""
    for cap in range(max(room, _NARROWEST_CUT), _NARROWEST_CUT - 1, -1):
        fitted = [w if whole else min(w, cap) for w, whole in zip(widths, numeric, strict=True)]
        if sum(fitted) <= room:
            break
    return fitted


def _pad(text: str, width: int, to_right: bool) -> str:
    # The cut is in the middle, since paths and similar names often differ only at the end.
    whole, kept = text, min(width, len(text))
    while (gap := width - _width(text)) < 0:
        kept -= 1
        text = whole[: kept // 2] + "…" + whole[len(whole) - (kept + 1) // 2 :]
    return " " * gap + text if to_right else text + " " * gap


FORMATS: dict[str, Callable[[Sequence[str], Sequence[Cells], Style], Iterator[bytes]]] = {
    "table": _aligned,
    "csv": partial(_delimited, ","),
    "tsv": partial(_delimited, "\t"),
    "json": _json_array,
    "jsonl": _json_lines,
}
