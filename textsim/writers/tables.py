"""The output formats, and the writers of those that are text. The user's text stays text in each."""

import json
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from itertools import chain
from json.encoder import encode_basestring
from typing import Any, NamedTuple

import numpy as np

from textsim._backend import kernels
from textsim._columns import Column
from textsim._table import Cells, distinct_names, escape_formula
from textsim._util.optional import require
from textsim._util.threads import map_blocks
from textsim.matches import format_score
from textsim.writers.terminal import display_width, shortened, visible
from textsim.writers.values import Values, encode, spell

_BLOCK_CELLS = 1 << 17
_BLOCKS_AT_ONCE = 8  # shared among threads, and held in memory together
_NARROWEST_CUT = 12  # places on a terminal
_GAP = 2  # spaces between aligned columns

# Every usual separator, not only ours: a spreadsheet that splits on another would start a cell there.
_QUOTED_MARKS = ',;\t"\r\n'
_ROW = re.compile(rb'(?:"[^"]*+"|[^"\n]++)*+\n')
_LINE_BREAK = re.compile("[\r\n]")
_SURROGATE_IN_UTF8 = re.compile(rb"\xed[\xa0-\xbf]")


def _four_decimals(number: float) -> str:
    """A score or a percentage, of which only a perfect one shows as perfect."""
    return format_score(min(number, 99.9999) if number < 100 else number)


@dataclass
class Style:
    """How to render, and what rendering had to change."""

    guard_formulas: bool = True
    width: int | None = None
    workers: int | None = 1
    guarded: int = 0
    shortened: bool = False


def _block_height(columns: Sequence[Values]) -> int:
    return max(_BLOCK_CELLS // len(columns), 64)


def _block(columns: Sequence[Values], start: int, stop: int) -> list[Cells]:
    """Some rows of the columns, as text."""
    rows = slice(start, min(stop, len(columns[0])))
    return [values.take(rows) if isinstance(values, Cells) else spell(values[rows]) for values in columns]


def _delimited(
    separator: str, names: Sequence[str], columns: Sequence[Values], style: Style
) -> Iterator[bytes]:
    guarded: list[str] = []  # threads may append at once

    def guard(text: str) -> str:
        if (escaped := escape_formula(text)) != text:
            guarded.append("")
        return escaped

    def lines(block: list[Cells]) -> bytes:
        texts = [cells.texts if style.guard_formulas else _as_typed(cells) for cells in block]
        data = kernels.table_cells.delimit(
            texts, separator, _QUOTED_MARKS, guard if style.guard_formulas else None
        )
        if b'"' in data and (b"\r" in data or data.count(b"\n") > len(texts[0])):
            data = _ROW.sub(partial(_quoted_if_doubtful, separator.encode(), len(texts)), data)
        if b"\xed" in data and _SURROGATE_IN_UTF8.search(data):
            return encode(data.decode("utf-8", "surrogatepass"))
        return data

    def lines_from(first: int, start: int, stop: int) -> bytes:
        return lines(_block(columns, first + start, first + stop))

    header = lines([spell([name]) for name in names])
    if len(names) == 1 and any(_LINE_BREAK.search(text or "") for text in spell(columns[0]).texts.to_list()):
        header = _all_quoted(header, separator.encode())  # as its rows have no other cell to quote
    yield header
    total, height = len(columns[0]), _block_height(columns)
    for first in range(0, total, height * _BLOCKS_AT_ONCE):
        count = min(total - first, height * _BLOCKS_AT_ONCE)
        yield from map_blocks(partial(lines_from, first), count, height, style.workers)
    style.guarded += len(guarded)


def _quoted_if_doubtful(separator: bytes, width: int, row: re.Match[bytes]) -> bytes:
    """Quote all of a row whose lines could pass for rows, so that no reader takes its quotes for strays."""
    has_lines = row[0].count(b"\n") > 1 or b"\r" in row[0]
    is_doubtful = has_lines and row[0].count(separator) >= width - 1 + width // 2
    return _all_quoted(row[0], separator) if is_doubtful else row[0]


def _all_quoted(row: bytes, separator: bytes) -> bytes:
    cells = re.findall(rb'(?:((?:"[^"]*+")++)|(.*?))[%s\n]' % separator, row)
    return separator.join([quoted or b'"%s"' % plain for quoted, plain in cells]) + b"\n"


def _as_typed(cells: Cells) -> Column:
    """With the apostrophes that the cells had before their formulas, if they came from CSV."""
    if cells.stored is None or not isinstance(typed := cells.stored.values, Column):
        return cells.texts
    return spell([None if row < 0 else typed[row] for row in cells.stored.rows.tolist()]).texts


def _json_values(cells: Cells) -> list[str]:
    is_json = [False] * len(cells) if cells.is_json is None else cells.is_json.tolist()
    return [
        "null" if text is None else text if as_is else encode_basestring(text)
        for text, as_is in zip(cells.texts.to_list(), is_json, strict=True)
    ]


def _objects(names: Sequence[str], columns: Sequence[Values], before: str, after: str) -> Iterator[bytes]:
    members = ", ".join(encode_basestring(key).replace("%", "%%") + ": %s" for key in distinct_names(names))
    template = before + "{" + members + "}" + after
    height = _block_height(columns)
    for start in range(0, len(columns[0]), height):
        block = _block(columns, start, start + height)
        yield encode("".join([template % row for row in zip(*map(_json_values, block), strict=True)]))


def _json_array(names: Sequence[str], columns: Sequence[Values], style: Style) -> Iterator[bytes]:
    objects = _objects(names, columns, ",\n", "")
    yield b"[" + next(objects, b"").removeprefix(b",")
    yield from objects
    yield b"\n]\n"


def _json_lines(names: Sequence[str], columns: Sequence[Values], style: Style) -> Iterator[bytes]:
    return _objects(names, columns, "", "\n")


def _aligned(names: Sequence[str], columns: Sequence[Values], style: Style) -> Iterator[bytes]:
    texts = [
        [visible(text or "") for text in [name, *spell(values, _four_decimals).texts.to_list()]]
        for name, values in zip(names, columns, strict=True)
    ]
    numeric = list(map(_is_numeric, columns))
    widths = [max(map(display_width, column)) for column in texts]
    if style.width is not None:
        fitted = _fit(widths, numeric, style.width - _GAP * (len(widths) - 1))
        style.shortened, widths = fitted != widths, fitted
    rows = zip(*texts, strict=True)
    for row in chain([next(rows), ["-" * width for width in widths]], rows):
        yield _aligned_row(row, widths, numeric).encode()


def _aligned_row(row: Sequence[str], widths: list[int], numeric: list[bool]) -> str:
    line, owed = "", 0  # spaces are owed until some text follows, so that no line ends in padding
    for text, width, to_right in zip(row, widths, numeric, strict=True):
        if (taken := display_width(text)) > width:
            text = shortened(text, width)
            taken = display_width(text)
        before = owed + to_right * (width - taken) if taken else 0
        line += " " * before + text
        owed += width + _GAP - before - taken
    return line + "\n"


def _is_numeric(values: Values) -> bool:
    if isinstance(values, np.ndarray):
        return values.dtype.kind in "iuf"
    return not isinstance(values, Cells) and all(
        isinstance(each, int | float | None) and not isinstance(each, bool) for each in values
    )


def _fit(widths: list[int], numeric: list[bool], room: int) -> list[int]:
    """Narrow the widest text columns until a row fits, or as far as they stay readable."""
    for cap in range(max(room, _NARROWEST_CUT), _NARROWEST_CUT - 1, -1):
        fitted = [w if whole else min(w, cap) for w, whole in zip(widths, numeric, strict=True)]
        if sum(fitted) <= room:
            break
    return fitted


class OutputFormat(NamedTuple):
    suffixes: tuple[str, ...]  # of the files that get this format by default
    write: Callable[[Sequence[str], Sequence[Values], Style], Iterator[bytes]]  # from names and columns
    # Of a binary format only: imports its module here, which has `write` and `has_columns`.
    load: Callable[[], Any] | None = None


def _binary(suffix: str, module: str, needs: str, extra: str | None = None) -> OutputFormat:
    def load() -> Any:
        require(needs, f"writing {suffix} files", extra)
        return import_module(f"{__package__}.{module}")

    return OutputFormat((suffix,), lambda names, columns, style: iter([load().write(names, columns)]), load)


FORMATS = {
    "table": OutputFormat((), _aligned),
    "csv": OutputFormat((".csv",), partial(_delimited, ",")),
    "tsv": OutputFormat((".tsv",), partial(_delimited, "\t")),
    "json": OutputFormat((".json",), _json_array),
    "jsonl": OutputFormat((".jsonl", ".ndjson"), _json_lines),
    "xlsx": _binary(".xlsx", "workbook", "xlsxwriter", "office"),
    "parquet": _binary(".parquet", "parquet", "pyarrow"),
}


def format_of_suffix(suffix: str) -> str:
    """The format for a file whose name ends in `suffix`, in lower case. CSV unless another claims it."""
    return next((name for name, format in FORMATS.items() if suffix in format.suffixes), "csv")


def has_header(names: Sequence[str], head: bytes) -> bool:
    """Whether a file that starts with `head` was written in a text format, with just these columns."""
    if head == b"[\n]\n":
        return True
    with suppress(ValueError, AttributeError, RecursionError):
        first, _ = json.JSONDecoder().raw_decode(head.decode(errors="replace").removeprefix("[\n"))
        return list(first.keys()) == distinct_names(names)

    def header(format: str, guard: bool = False) -> bytes:
        return next(FORMATS[format].write(names, [[] for _ in names], Style(guard)))

    if head.startswith(tuple(header(format, guard) for format in ("csv", "tsv") for guard in (True, False))):
        return True
    if len(names) == 1 and head.startswith(_all_quoted(header("csv", True), b",")):
        return True
    first_line, _, rest = head.partition(b"\n")
    return first_line.split() == header("table").split() and rest.startswith(b"-")
