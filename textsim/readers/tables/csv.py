"""CSV and its relatives. The names that the caller wants settle the header and the separator."""

from __future__ import annotations

import csv
import io
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from itertools import chain, islice
from typing import TYPE_CHECKING, Any

import numpy as np

from textsim._columns import Column, as_column
from textsim._table import Cells, Stored, Table, unescape_formula
from textsim.errors import InputError, Note, Remedy, UsageError
from textsim.readers.tables import TableOptions
from textsim.readers.tables.arrow_csv import NotClean, read_clean_rows
from textsim.readers.tables.header import (
    HEADER_SEARCH_ROWS,
    NAME_THE_COLUMNS,
    LongRow,
    assumed_header,
    build_table,
    find_header,
    first_filled,
    header_below_title,
    header_not_found,
    is_blank,
    table_of_columns,
)
from textsim.readers.tables.line_breaks import (
    LINE_END,
    MAYBE_UNQUOTED,
    UNSPLIT,
    doubt_joined_lines,
    hide_inner_crs,
    restore_crs,
)

if TYPE_CHECKING:
    from _csv import Reader

SEPARATORS = (",", ";", "\t", "|")
HEADER_SEARCH_CHARACTERS = 1 << 20
_BLOCK_CHARACTERS = 1 << 16
_EXCEL_HINT = re.compile(r'"?sep=([^\r\n"])"?(?=[\r\n])', re.IGNORECASE)


def parse_csv(text: str, source: str, options: TableOptions, utf8: bytes = b"") -> Table:
    """Given a whole file as `utf8`, `text` is only its start, and `NotClean` may be raised."""
    with cells_of_any_size():
        text, separator, top, notes = locate_header(text, source, options)
        table = _read_body(text, source, separator, top, options, utf8)
    table.notes += notes
    return table


def locate_header(
    text: str, source: str, options: TableOptions
) -> tuple[str, str, list[list[str]], list[Note]]:
    """The text without Excel's sep= line, its separator, its rows down to the header, and notes."""
    wanted, has_header, separator = options.columns, options.header, options.separator
    # The line is emptied rather than removed, so that line numbers stay true.
    if hint := _EXCEL_HINT.match(text):
        text, separator = text[hint.end() :], separator or hint[1]
    head = text[:HEADER_SEARCH_CHARACTERS]
    tops = {
        candidate: [
            list(map(unescape_formula, row))
            for row in islice(_rows(head, candidate, skipinitialspace=True), HEADER_SEARCH_ROWS)
        ]
        for candidate in ([separator] if separator else SEPARATORS)
    }
    if has_header and not wanted and options.skip_titles:
        wanted = max((header_below_title(_unsplit_prose(head, each)) for each in tops), key=len)
    if has_header and wanted:
        separator, at = _locate_names(source, tops, wanted)
    else:
        separator, at = _locate_first_row(source, tops, has_header)
    top = tops[separator]
    notes = assumed_header(source, top, at) if has_header and not wanted else []
    guessed = len(tops) > 1
    # In a plain list of names, only some lines hold a comma.
    if guessed and not has_header and list(wanted) == ["1"] and not _is_even(top):
        top = [["".join(row)] for row in top]
    if guessed and len(top[at]) == 1:
        separator = UNSPLIT
    return text, separator, top[: at + 1], notes


@contextmanager
def cells_of_any_size() -> Iterator[None]:
    """Lift the csv module's limit of 128 KB a cell: a cell may hold a whole document."""
    before = csv.field_size_limit(2**31 - 1)
    try:
        yield
    finally:
        csv.field_size_limit(before)


def _rows(text: str, separator: str, skip_lines: int = 0, **dialect: Any) -> Reader:
    lines = islice(chain.from_iterable(_line_blocks(text)), skip_lines, None)
    return csv.reader(lines, delimiter=separator, **dialect)


def _line_blocks(text: str) -> Iterator[io.StringIO]:
    # In blocks, since StringIO takes four bytes a character.
    start = 0
    while start < len(text):
        line_end = LINE_END.search(text, start + _BLOCK_CHARACTERS)
        end = line_end.end() if line_end else len(text)
        yield io.StringIO(text[start:end], newline="")
        start = end


def _unsplit_prose(text: str, separator: str) -> list[list[str]]:
    """The top rows, of which one such as "Smith, John" or "Sales, March" is a single cell."""
    return [
        ["".join(row)] if any(cell[:1] == " " and cell.strip() for cell in row[1:2]) else row
        for row in islice(_rows(text, separator), HEADER_SEARCH_ROWS)
    ]


def _locate_names(source: str, tops: dict[str, list[list[str]]], wanted: Sequence[str]) -> tuple[str, int]:
    """The separator under which a row holds the wanted names, and that row's position."""
    found = {
        separator: at for separator, rows in tops.items() if (at := find_header(rows, wanted)) is not None
    }
    if not found:
        raise header_not_found(source, tops.values(), wanted)
    # A line that is just the name holds it under every separator, and so says nothing about them.
    splitting = {key: at for key, at in found.items() if len(tops[key][at]) > 1}
    return min((splitting or found).items(), key=lambda choice: choice[1])


def _locate_first_row(source: str, tops: dict[str, list[list[str]]], has_header: bool) -> tuple[str, int]:
    """The only separator that splits the first row with text, and that row's position."""
    firsts = {separator: first_filled(rows) for separator, rows in tops.items()}
    # A row of bare separators is blank only under its own, which therefore starts last.
    if None in firsts.values():
        raise InputError(source, "the table is empty")
    at = max(first or 0 for first in firsts.values())
    fitting = [key for key, rows in tops.items() if firsts[key] == at and len(rows[at]) > 1]
    if len(fitting) > 1 and not has_header:
        fitting = [key for key in fitting if _is_even(tops[key])] or fitting
    if len(fitting) > 1:
        remedy = NAME_THE_COLUMNS if has_header else Remedy("choose with {}", "separator")
        raise UsageError(f"{source}: the separator could be {' or '.join(map(repr, fitting))}", remedy)
    return (fitting or [key for key in firsts if firsts[key] == at])[0], at


def _is_even(rows: Sequence[list[str]]) -> bool:
    return len({len(row) for row in rows if not is_blank(row)}) <= 1


def _read_body(
    text: str, source: str, separator: str, top: list[list[str]], options: TableOptions, utf8: bytes
) -> Table:
    has_header = options.header
    *above, first = top
    # Titles and the header are read leniently, as they were found.
    lenient = _rows(text, separator, skipinitialspace=True)
    for _ in islice(lenient, len(above)):
        pass
    lines_above = lenient.line_num
    next(lenient, None)
    skipped = lenient.line_num if has_header else lines_above

    # In "a, b" the spaces belong to the separator; elsewhere they are part of a cell.
    as_typed = next(_rows(text, separator, lines_above), [])
    spaced = len(as_typed) > 1 and all(cell[:1] in ("", " ") for cell in as_typed[1:])
    spaced = spaced and not is_blank(as_typed[1:])
    header = first if has_header else None
    if utf8:
        if spaced or options.ragged:
            raise NotClean
        columns = read_clean_rows(utf8, source, separator, skipped, len(first), options.workers)
        return table_of_columns(source, above, header, columns, _without_apostrophes)

    masked = hide_inner_crs(text, separator, len(first))
    rows = partial(_rows, masked, separator)

    def build(body: Reader, ragged: bool = False) -> Table:
        restored = body if masked is text else restore_crs(body)
        return build_table(source, above, header, restored, ragged, _without_apostrophes)

    quoted = {"strict": True, "skipinitialspace": spaced}
    try:
        table = build(body := rows(skipped, **quoted), options.ragged)
        if body.line_num > len(table) and '"' in text:
            again, confirmed = rows(skipped, **quoted), options.separator is not None
            table.notes += doubt_joined_lines(text, source, separator, again, skipped, len(first), confirmed)
        return table
    except LongRow as long:
        line = skipped + _line_of_row(rows(skipped, **quoted), long.position)
        raise InputError(
            source,
            f"line {line} has {long.cells} cells, but the table has {len(first)} columns; "
            f"put double quotes around a cell that holds {separator!r}",
        ) from None
    except csv.Error:
        pass
    if separator in MAYBE_UNQUOTED:
        lengths = {len(row) for row in rows(skipped, quoting=csv.QUOTE_NONE) if row}
        if lengths == {len(first)}:
            return build(rows(skipped, quoting=csv.QUOTE_NONE))
    line = skipped + _line_of_row(rows(skipped, **quoted), None)
    raise InputError(
        source,
        f"line {line} has a cell that starts with a double quote but does not end with one; "
        'write a quotation mark inside a quoted cell as ""',
    )


def _without_apostrophes(at: int, column: Column) -> Cells:
    """Take off what the CSV writer puts before a formula."""
    marked = column.take(np.flatnonzero(column.initials() == ord("'"))).to_list()
    if all(unescape_formula(text or "") == text for text in marked):
        return Cells(column)
    texts = [unescape_formula(text or "") for text in column.to_list()]
    return Cells(as_column(texts), stored=Stored.of(column))


def _line_of_row(rows: Reader, position: int | None) -> int:
    """The line on which the row at `position` starts, or else the first that cannot be parsed."""
    line = 1
    with suppress(csv.Error):
        for _ in islice(rows, position):
            line = rows.line_num + 1
    return line
