"""Results as an Excel workbook, through XlsxWriter. No text becomes a formula, a link or a number."""

import datetime
import io
import json
import math
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import suppress
from decimal import Decimal
from functools import cache
from pathlib import Path
from typing import Any

import python_calamine as calamine
import xlsxwriter

from textsim._columns import Column
from textsim._table import Cells, Formatted
from textsim.errors import UsageError
from textsim.writers.values import Values, encode, spell

MAX_ROWS, MAX_COLUMNS, MAX_CELL_LENGTH = 1_048_576, 16_384, 32_767
_DIGITS = 15  # all that Excel keeps of a number
_SHEET = "textsim"
_WIDTHS = (13, 50)  # in characters; in a narrower column Excel would round a score further
_ROWS_MEASURED = 200
_INSTEAD = "write a .csv or .parquet file"
_DEFAULT_FORMATS = {
    datetime.datetime: "yyyy-mm-dd hh:mm:ss",
    datetime.date: "yyyy-mm-dd",
    datetime.time: "hh:mm:ss",
    datetime.timedelta: "[h]:mm:ss",
}


def write(names: Sequence[str], columns: Sequence[Values]) -> bytes:
    table = list(map(spell, columns))
    _check_limits(names, table)
    file = io.BytesIO()
    # Rows wait on disk, since in memory a cell would take 200 bytes.
    with tempfile.TemporaryDirectory() as folder:
        book = xlsxwriter.Workbook(file, {"constant_memory": True, "tmpdir": folder, "use_zip64": True})
        sheet = book.add_worksheet(_SHEET)
        style = cache(lambda code, bold=False: book.add_format({"num_format": code, "bold": bold}))
        sheet.freeze_panes(1, 0)
        for at, (name, cells) in enumerate(zip(names, table, strict=True)):
            longest = cells.texts.part(0, min(len(cells), _ROWS_MEASURED)).lengths().max(initial=len(name))
            sheet.set_column(at, at, min(max(int(longest) + 2, _WIDTHS[0]), _WIDTHS[1]))
            _write_text(sheet, 0, at, name, style("@", True))
        for row, values in enumerate(zip(*map(_values, table), strict=True), 1):
            for at, value in enumerate(values):
                if isinstance(value, Formatted):
                    code = value.number_format or _DEFAULT_FORMATS.get(type(value.value))
                    sheet.write(row, at, value.value, code and style(code))
                elif value:
                    _write_text(sheet, row, at, value, style("@"))
        book.close()
    return file.getvalue()


def has_columns(names: Sequence[str], path: Path) -> bool:
    """Whether `path` is a workbook that `write` made with just these columns, and has no other sheet."""
    with suppress(calamine.CalamineError, OverflowError), path.open("rb") as file:
        book = calamine.CalamineWorkbook.from_filelike(file)
        if book.sheet_names == [_SHEET]:
            sheet = book.get_sheet_by_name(_SHEET, load_merged_cells=False)
            return sheet.to_python(skip_empty_area=False, nrows=1) == [list(names)]
    return False


def _check_limits(names: Sequence[str], table: Sequence[Cells]) -> None:
    for count, limit, what in (len(table[0]), MAX_ROWS - 1, "rows"), (len(table), MAX_COLUMNS, "columns"):
        if count > limit:
            raise UsageError(f"the result has {count:,} {what}, and Excel's limit is {limit:,}; {_INSTEAD}")
    for name, cells in zip(names, table, strict=True):
        long = (cells.texts.lengths() > MAX_CELL_LENGTH // 6).nonzero()[0].tolist()  # an escape takes six
        for row, text in [(-1, name), *((row, cells.texts[row] or "") for row in long)]:
            if (length := len(encode(text).decode().encode("utf-16-le")) // 2) > MAX_CELL_LENGTH:
                raise UsageError(
                    f"row {row + 2:,} of column {name[:60]!r} has {length:,} characters, "
                    f"and Excel's limit is {MAX_CELL_LENGTH:,}; {_INSTEAD}"
                )


def _write_text(sheet: Any, row: int, column: int, text: str, style: Any) -> None:
    sheet.write_string(row, column, text if text.isascii() else encode(text).decode(), style)


def _values(cells: Cells) -> Iterator[Formatted | str | None]:
    """Each cell as a number, date or truth value if it was one and Excel can hold it, or else as text."""
    texts, stored = cells.texts, cells.stored
    if cells.is_json is not None:
        for row, is_json in enumerate(cells.is_json.tolist()):
            yield _scalar(text) if (text := texts[row]) and is_json else text
    elif stored is None or isinstance(stored.values, Column):
        yield from (texts[row] for row in range(len(texts)))
    elif isinstance(stored.values, list):
        yield from (value or texts[row] for row, value in enumerate(stored.formatted()))
    else:
        is_date = str(stored.values.type).startswith(("date", "timestamp"))
        for row in range(len(texts)):
            yield _date(text) if (text := texts[row]) and is_date else text


def _scalar(text: str) -> Formatted | str:
    if text in ("true", "false"):
        return Formatted(json.loads(text), None)
    if text[0] in "[{" or not math.isfinite(number := float(text)):
        return text
    # A float's 17 digits are noise; those of an id or a decimal are not.
    if text != repr(number) and Decimal(text) != Decimal(f"{number:.{_DIGITS}g}"):
        return text
    if abs(number) >= 1e11 and number.is_integer():  # which Excel would show as 1.23457E+11
        return Formatted(number, "0") if abs(number) < 10**_DIGITS else text
    if 1 - 1e-9 < number < 1:  # which it would show as 1
        return Formatted(min(number, 1 - 1e-15), "0." + "0" * _DIGITS)
    return Formatted(number, None)


def _date(text: str) -> Formatted | str:
    """Excel has no time zones, no dates before 1900 and nothing finer than milliseconds."""
    with suppress(ValueError):
        moment = datetime.datetime.fromisoformat(text)
        if moment.tzinfo is None and moment.year > 1900 and not text.partition(".")[2][3:].strip("0"):
            return Formatted(moment if ":" in text else moment.date(), None)
    return text
