"""Excel and OpenDocument workbooks. Every cell becomes the text that a CSV of it would hold."""

import datetime
import io
from collections.abc import Iterator
from functools import partial
from itertools import chain, islice
from typing import Any

import python_calamine as calamine

from textsim._table import ColumnsNotFound, Table, fold
from textsim._util.threads import interruptibly
from textsim.errors import InputError, Note, Remedy, UsageError
from textsim.readers.tables import TableOptions
from textsim.readers.tables.header import (
    HEADER_SEARCH_ROWS,
    assumed_header,
    build_table,
    find_header,
    first_filled,
    header_below_title,
    likely_header,
)


def parse_workbook(data: bytes, source: str, options: TableOptions) -> Table:
    """The named sheet, or else the first visible one that has the wanted columns."""
    wanted, has_header, sheet = options.columns, options.header, options.sheet
    try:
        book = interruptibly(partial(calamine.CalamineWorkbook.from_filelike, io.BytesIO(data)))
        shown = [
            entry.name for entry in book.sheets_metadata if entry.visible == calamine.SheetVisibleEnum.Visible
        ]
        names = shown if sheet is None else [_named_sheet(source, book.sheet_names, sheet)]
        seen = []
        for name in names:
            rows = _rows(interruptibly(partial(book.get_sheet_by_name, name, load_merged_cells=False)))
            top = list(islice(rows, HEADER_SEARCH_ROWS))
            if has_header and not wanted and options.skip_titles:
                wanted = header_below_title(top)
            at = find_header(top, wanted) if has_header and wanted else first_filled(top)
            if at is None:
                seen.append(top)
                continue
            notes = [assumed_header(source, top, at)] if has_header and not wanted else []
            if len(names) > 1:
                remedy = Remedy("{} chooses another", "sheet")
                notes.insert(0, Note(f"{source}: read the sheet {name!r}", remedy))
            body = chain(top[at + has_header :], rows)
            table = build_table(source, top[:at], top[at] if has_header else None, body)
            table.notes += notes
            return table
    except calamine.PasswordError:
        raise InputError(source, "the workbook is locked; save it without a password") from None
    except (calamine.CalamineError, OverflowError) as error:  # the second from an absurd duration
        raise InputError(source, f"not a workbook that can be read ({error})") from None
    if all(first_filled(top) is None for top in seen):
        raise InputError(source, f"the {'workbook' if sheet is None else 'sheet'} is empty")
    raise ColumnsNotFound.among(source, wanted, likely_header(seen, wanted))


def _named_sheet(source: str, names: list[str], sheet: str) -> str:
    for name in names:
        if fold(name) == fold(sheet):
            return name
    if sheet.isdecimal() and 1 <= (number := float(sheet)) <= len(names):  # int() refuses very long ones
        return names[int(number) - 1]
    listed = ", ".join(map(repr, names))
    raise UsageError(f"{source} has no sheet {sheet!r}; its sheets are {listed}")


def _rows(sheet: Any) -> Iterator[list[str]]:
    if sheet.height:
        for row in sheet.iter_rows(preserve_errors=True):
            yield [cell if type(cell) is str else _as_text(cell) for cell in row]


def _as_text(cell: Any) -> str:
    if isinstance(cell, float):  # workbooks keep whole numbers as floats too
        return str(int(cell)) if cell.is_integer() and -1e21 < cell < 1e21 else repr(cell)
    if isinstance(cell, bool):
        return "TRUE" if cell else "FALSE"
    if isinstance(cell, datetime.timedelta):
        minutes, seconds = divmod(abs(cell).total_seconds(), 60)
        sign = "-" if cell.days < 0 else ""
        clock = f"{sign}{minutes // 60:.0f}:{minutes % 60:02.0f}:{seconds:06.3f}"
        return clock.removesuffix(".000")
    return str(getattr(cell, "value", cell))  # an error such as #N/A has its text in `value`
