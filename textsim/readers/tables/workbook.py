"""Excel and OpenDocument workbooks. Every cell becomes the text that the spreadsheet shows in it."""

import datetime
import io
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from itertools import chain, islice
from typing import Any

import python_calamine as calamine

from textsim._columns import Column
from textsim._table import Cells, Stored, Table, fold
from textsim._util.resource_limits import read_within_allowance, table_memory
from textsim._util.threads import interruptibly
from textsim.errors import InputError, Note, Remedy, UsageError
from textsim.readers.tables import TableOptions
from textsim.readers.tables.display import show
from textsim.readers.tables.header import (
    HEADER_SEARCH_ROWS,
    assumed_header,
    build_table,
    find_header,
    first_filled,
    header_below_title,
    header_not_found,
    is_blank,
)
from textsim.readers.tables.number_formats import DURATION, NumberFormats, SavedText, without_durations

_Value = tuple[Any, str | None]  # the fields of `Formatted`, which itself is slow to make and to pickle
_Row = tuple[list[str], dict[int, _Value]]  # the cells as shown, and by position those that are no text


def parse_workbook(data: bytes, source: str, options: TableOptions) -> Table:
    """The named sheet, or else the first visible one that has the wanted columns."""
    read = partial(_read_table, options=options)
    return read_within_allowance(read, data, source, more_memory=table_memory(len(data)))


def _read_table(data: bytes, source: str, options: TableOptions) -> Table:
    wanted, has_header, sheet = options.columns, options.header, options.sheet
    formats = NumberFormats(data)
    seen = []
    with _opened(data, source) as book:
        names = _visible_sheets(book) if sheet is None else [_named_sheet(source, book.sheet_names, sheet)]
        for name in names:
            rows = _rows(book, name, formats, data, source)
            first_rows = list(islice(rows, HEADER_SEARCH_ROWS))
            top = [texts for texts, _ in first_rows]
            if has_header and not wanted and options.skip_titles:
                wanted = header_below_title(top)
            at = find_header(top, wanted) if has_header and wanted else first_filled(top)
            if at is None:
                seen.append(top)
                continue
            notes = assumed_header(source, top, at) if has_header and not wanted else []
            if len(names) > 1:
                remedy = Remedy("{} chooses another", "sheet")
                notes.insert(0, Note(f"{source}: read the sheet {name!r}", remedy))
            body = chain(first_rows[at + has_header :], rows)
            table = _build(source, top[:at], top[at] if has_header else None, body)
            if formats.failed:
                lost = "its number formats cannot be read, so 00501 may come out as 501; save it as .xlsx"
                notes.append(Note(f"{source}: {lost}"))
            table.notes += notes
            return table
    if all(first_filled(top) is None for top in seen):
        raise InputError(source, f"the {'workbook' if sheet is None else 'sheet'} is empty")
    raise header_not_found(source, seen, wanted)


def shown_rows(data: bytes, source: str) -> Iterator[list[str]]:
    """Every row of every visible sheet."""
    formats = NumberFormats(data)
    with _opened(data, source) as book:
        for name in _visible_sheets(book):
            yield from (texts for texts, _ in _rows(book, name, formats, data, source))


@contextmanager
def _opened(data: bytes, source: str) -> Iterator[Any]:
    try:
        yield interruptibly(partial(calamine.CalamineWorkbook.from_filelike, io.BytesIO(data)))
    except calamine.PasswordError:
        raise InputError(source, "the workbook is locked; save it without a password") from None
    except calamine.CalamineError as error:
        raise InputError(source, f"not a workbook that can be read ({error})") from None


def _visible_sheets(book: Any) -> list[str]:
    return [each.name for each in book.sheets_metadata if each.visible == calamine.SheetVisibleEnum.Visible]


def _named_sheet(source: str, names: list[str], sheet: str) -> str:
    for name in names:
        if fold(name) == fold(sheet):
            return name
    if sheet.isdecimal() and 1 <= (number := float(sheet)) <= len(names):  # int() refuses very long ones
        return names[int(number) - 1]
    listed = ", ".join(map(repr, names))
    raise UsageError(f"{source} has no sheet {sheet!r}; its sheets are {listed}")


def _rows(book: Any, name: str, formats: NumberFormats, data: bytes, source: str) -> Iterator[_Row]:
    sheet = interruptibly(partial(book.get_sheet_by_name, name, load_merged_cells=False))
    if not sheet.height:
        return
    margin = sheet.start[1]  # calamine leaves out the empty columns on the left, but not the rows above
    format_rows, done = formats.rows(name), 0
    for number, row in enumerate(_value_rows(sheet, data, source), 1):
        values = {}
        # calamine leaves a long duration of OpenDocument as it is stored, such as PT36H00M00S.
        if typed := [at for at, cell in enumerate(row) if type(cell) is not str or cell[:2] == "PT"]:
            codes, done = next(islice(format_rows, number - done - 1, None)), number
            for at in typed:
                row[at], value = _cell(row[at], codes[margin + at] if margin + at < len(codes) else None)
                if value:
                    values[at] = value
        yield row, values


def _value_rows(sheet: Any, data: bytes, source: str) -> Iterator[list[Any]]:
    """calamine fails at a number that is too large for a duration. From there on, durations are numbers."""
    done = 0
    try:
        for row in sheet.iter_rows(preserve_errors=True):
            yield row
            done += 1
    except OverflowError:
        if not (copy := without_durations(data)):
            cause = f"row {done + 1:,} of sheet {sheet.name!r} has a number that is too large for a duration"
            raise InputError(source, f"{cause}; format that cell as a number") from None
        with _opened(copy, source) as book:
            again = book.get_sheet_by_name(sheet.name, load_merged_cells=False)
            yield from islice(_value_rows(again, b"", source), done, None)


def _cell(value: Any, code: str | None) -> tuple[str, _Value | None]:
    """The text, and the value too if a writer could show it the same way."""
    if isinstance(value, calamine.CellError):
        return value.value, None
    if isinstance(value, str):
        return str(code) if isinstance(code, SavedText) else value, None
    if type(value) is float and code and "[" in code and DURATION.search(code):
        with suppress(OverflowError):
            value = datetime.timedelta(days=value)
    if type(value) is float and value.is_integer() and abs(value) < 1e15:
        value = int(value)  # workbooks keep whole numbers as floats too
    if isinstance(code, SavedText):
        return str(code), (value, None) if code == show(value, None) else None
    return show(value, code), (value, code)


def _build(source: str, above: list[list[str]], header: list[str] | None, body: Iterable[_Row]) -> Table:
    stored: defaultdict[int, list[_Value | None]] = defaultdict(list)

    def texts() -> Iterator[list[str]]:
        for position, (row, values) in enumerate(each for each in body if not is_blank(each[0])):
            for at, value in values.items():
                if len(column := stored[at]) < position:
                    column += [None] * (position - len(column))
                column.append(value)
            yield row

    def cells(at: int, column: Column) -> Cells:
        if at not in stored:
            return Cells(column)
        return Cells(column, stored=Stored.of(stored[at] + [None] * (len(column) - len(stored[at]))))

    return build_table(source, above, header, texts(), as_cells=cells)
