"""Line breaks in CSV that may or may not end a row: those between double quotes, and lone CRs."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from textsim.errors import InputError, Note, Remedy

if TYPE_CHECKING:
    from _csv import Reader

LINE_END = re.compile(r"\r\n?|\n")
# The separator of a one-column table: a lone surrogate, which decoded text does not hold.
UNSPLIT = "\udfff"
# Plain lists and many tab-separated files know no quoting: a quotation mark is just text.
MAYBE_UNQUOTED = ("\t", UNSPLIT)
_HIDDEN_CR = "\udffe"
_INNER_CR = re.compile(r"\r(?![\r\n]|\Z)")
_MOST_STRAY_QUOTES = 4  # more than these hardly pair up by chance
_ENOUGH_TRUE_CELLS = 20  # of several lines, to show that a program wrote the file and its quotes


def hide_inner_crs(text: str, separator: str, width: int) -> str:
    """Where rows end in LF, mask each lone CR that would cut a row short. `restore_crs` undoes it."""
    if "\r" not in text or not _INNER_CR.search(text):
        return text
    lines = text.split("\n")
    if "\r" in lines[0].rstrip("\r"):  # rows end in CR, as on old Macs
        return text

    def hidden(line: str) -> str:
        is_cut = any(piece.count(separator) < width - 1 for piece in line.split("\r") if piece)
        is_one_row = line.count(separator) == width - 1 or '"' in line
        body = line.strip("\r")
        return line.replace(body, body.replace("\r", _HIDDEN_CR)) if is_cut and is_one_row else line

    return "\n".join([hidden(line) if "\r" in line else line for line in lines])


def restore_crs(rows: Iterator[list[str]]) -> Iterator[list[str]]:
    return ([cell.replace(_HIDDEN_CR, "\r") for cell in row] for row in rows)


def doubt_joined_lines(
    text: str, source: str, separator: str, rows: Reader, skipped: int, width: int, confirmed: bool
) -> list[Note]:
    """Refuse or point out cells of several lines whose lines would also do as rows.

    Two stray quotes make just such a cell. It is `confirmed` if the caller named the separator.
    """
    doubts: dict[bool, str] = {}  # the first of each kind, by whether two stray quotes explain it
    end, true_cells = skipped, 0
    line_end = "\r\n" if "\r\n" in text else "\n" if "\n" in text else "\r"
    for row in rows:
        start, end = end + 1, skipped + rows.line_num
        if start == end:
            continue
        joined = [cell if LINE_END.search(cell) else "" for cell in row]
        content = "".join(joined)
        lines = list(filter(None, LINE_END.split(f'"{separator.join(joined)}"')))
        are_rows = 2 * sum(line.count(separator) == width - 1 for line in lines) > len(lines)
        # Excel ends a row with CR LF, and a line within a cell with LF.
        is_from_excel = line_end == "\r\n" and "\r" not in content
        # A search of the text that fails leaves a doubt, so there are few searches.
        if not are_rows or is_from_excel or (not doubts and _is_all_quoted(row, separator, text)):
            if (true_cells := true_cells + 1) == _ENOUGH_TRUE_CELLS:
                break
            continue
        is_stray = content in joined and _holds_rows(content, separator, line_end)
        is_stray = is_stray and not _breaks_numbers(row, row.index(content), separator)
        doubts.setdefault(is_stray, f"double quotes make lines {start} to {end} one row")
    doubt = doubts.get(True) or (None if true_cells else doubts.get(False))
    if not doubt:
        return []
    uses_quoting = '""' in text or text.count('"') > _MOST_STRAY_QUOTES
    is_likely = True in doubts or (separator in MAYBE_UNQUOTED and not uses_quoting)
    if confirmed or not is_likely or true_cells == _ENOUGH_TRUE_CELLS:
        return [Note(f"{source}: {doubt}; remove them if each line is a row")]
    advice = "remove them if each line is a row, or confirm it with {}"
    raise InputError(source, doubt, Remedy(advice, "separator", "," if separator == UNSPLIT else separator))


def _is_all_quoted(row: list[str], separator: str, text: str) -> bool:
    """Only a program quotes each cell of a row, or the name of a lone column."""
    if len(row) == 1:
        return re.match(r'"(?:[^"\r\n]|"")*+"[\r\n]', text) is not None
    cells = (cell.replace('"', '""').replace(_HIDDEN_CR, "\r") for cell in row)
    return separator.join(f'"{cell}"' for cell in cells) in text


def _breaks_numbers(row: list[str], at: int, separator: str) -> bool:
    """Whether the row starts with a number, such as an id, and no other line of its cell `at` would."""
    starts = (line.partition(separator)[0] for line in LINE_END.split(row[at])[1:])
    return row[0].isdecimal() and not any(character.isdecimal() for start in starts for character in start)


def _holds_rows(cell: str, separator: str, line_end: str) -> bool:
    """Rows end as the file's do, and have words or numbers, but no doubled quotes and no ", " of prose."""
    is_prose = cell.count(separator) <= 2 * cell.count(f"{separator} ")
    ends_alike = set(LINE_END.findall(cell)) == {line_end}
    return ends_alike and not is_prose and '"' not in cell and sum(map(str.isalnum, cell)) > 2
