"""Results as CSV, JSON or an aligned table, in which the user's text stays text."""

import json
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import chain
from json.encoder import encode_basestring
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from textsim._backend import kernels
from textsim._columns import as_column
from textsim._table import Cells, distinct_names
from textsim.writers.terminal import display_width, shortened, visible

Values: TypeAlias = "Cells | Sequence[Any] | NDArray[Any]"

_BLOCK_CELLS = 1 << 16
_NARROWEST_CUT = 12  # places on a terminal
_GAP = 2  # spaces between aligned columns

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


def _blocks(columns: Sequence[Values]) -> Iterator[list[Cells]]:
    """The columns as text, a few thousand rows at a time."""
    total, height = len(columns[0]), max(_BLOCK_CELLS // len(columns), 64)
    for start in range(0, total, height):
        stop = min(start + height, total)
        yield [
            values.take(np.arange(start, stop)) if isinstance(values, Cells) else _spell(values[start:stop])
            for values in columns
        ]


def _spell(values: Values, spell_float: Callable[[float], str] = repr) -> Cells:
    """Each value as text. None, NaN and masked entries are missing."""
    if isinstance(values, Cells):
        return values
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


def _delimited(
    separator: str, names: Sequence[str], columns: Sequence[Values], style: Style
) -> Iterator[bytes]:
    guard = partial(_guard, style) if style.guard_formulas else None
    header = [_spell([name]) for name in names]
    for block in chain([header], _blocks(columns)):
        lines = kernels.table_cells.delimit([cells.texts for cells in block], separator, _QUOTED_MARKS, guard)
        if b"\xed" in lines and _SURROGATE_IN_UTF8.search(lines):
            lines = _encode(lines.decode("utf-8", "surrogatepass"))
        yield lines


def _encode(text: str) -> bytes:
    """UTF-8, in which a lone surrogate, as of an undecodable file name, becomes JSON's escape for it."""
    return text.encode("utf-8", "backslashreplace")


def _guard(style: Style, text: str) -> str:
    """Put an apostrophe before a cell that a spreadsheet would run as a formula."""
    if not _FORMULA.match(text) or _NUMBER_OR_LONE_SIGN.fullmatch(text):
        return text
    style.guarded += 1
    return "'" + text


def _json_values(cells: Cells) -> list[str]:
    is_json = [False] * len(cells) if cells.is_json is None else cells.is_json.tolist()
    return [
        "null" if text is None else text if as_is else encode_basestring(text)
        for text, as_is in zip(cells.texts.to_list(), is_json, strict=True)
    ]


def _objects(names: Sequence[str], columns: Sequence[Values], before: str, after: str) -> Iterator[bytes]:
    members = ", ".join(encode_basestring(key).replace("%", "%%") + ": %s" for key in distinct_names(names))
    template = before + "{" + members + "}" + after
    for block in _blocks(columns):
        yield _encode("".join([template % row for row in zip(*map(_json_values, block), strict=True)]))


def _json_array(names: Sequence[str], columns: Sequence[Values], style: Style) -> Iterator[bytes]:
    objects = _objects(names, columns, ",\n", "")
    yield b"[" + next(objects, b"").removeprefix(b",")
    yield from objects
    yield b"\n]\n"


def _json_lines(names: Sequence[str], columns: Sequence[Values], style: Style) -> Iterator[bytes]:
    return _objects(names, columns, "", "\n")


def _aligned(names: Sequence[str], columns: Sequence[Values], style: Style) -> Iterator[bytes]:
    texts = [
        [visible(text or "") for text in [name, *_spell(values, format_score).texts.to_list()]]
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
    return not isinstance(values, Cells) and all(isinstance(each, int | float | None) for each in values)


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


FORMATS = {
    "table": OutputFormat((), _aligned),
    "csv": OutputFormat((".csv",), partial(_delimited, ",")),
    "tsv": OutputFormat((".tsv",), partial(_delimited, "\t")),
    "json": OutputFormat((".json",), _json_array),
    "jsonl": OutputFormat((".jsonl", ".ndjson"), _json_lines),
}


def format_of_suffix(suffix: str) -> str:
    """The format for a file whose name ends in `suffix`, in lower case. CSV unless another claims it."""
    return next((name for name, format in FORMATS.items() if suffix in format.suffixes), "csv")


def has_header(names: Sequence[str], head: bytes) -> bool:
    """Whether a file that starts with `head` was written in one of the formats, with just these columns."""
    if head == b"[\n]\n":
        return True
    with suppress(ValueError, AttributeError, RecursionError):
        first, _ = json.JSONDecoder().raw_decode(head.decode(errors="replace").removeprefix("[\n"))
        return list(first.keys()) == distinct_names(names)

    def header(format: str, guard: bool = False) -> bytes:
        return next(FORMATS[format].write(names, [[] for _ in names], Style(guard)))

    if head.startswith(tuple(header(format, guard) for format in ("csv", "tsv") for guard in (True, False))):
        return True
    first_line, _, rest = head.partition(b"\n")
    return first_line.split() == header("table").split() and rest.startswith(b"-")
