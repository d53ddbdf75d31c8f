"""From rows of cells to a table: find the header, skip blank rows, and lose no other."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, islice

from textsim._backend import kernels
from textsim._columns import Column
from textsim._table import Cells, ColumnsNotFound, Table, check_size, fold
from textsim.errors import Note, Remedy, UsageError

HEADER_SEARCH_ROWS = 200
_MOST_TITLE_LINES = 2  # directly above the header of a single column
NAME_THE_COLUMNS = Remedy("name the columns with {}", "columns")
_USUAL_NAME = re.compile(
    r"(?:\w+ )?(?:name|id)|(?:first|last|full|sur)name|title|text|description|company|customer"
    r"|supplier|product|address|street|city|town|country|e-?mail|phone|date",
    re.IGNORECASE,
)
# Few enough that a batch is gone before the garbage collector would look at it.
_ROWS_AT_ONCE = 256


class LongRow(Exception):
    """The row at this position below the header has more cells than the header."""

    def __init__(self, position: int, cells: int) -> None:
        self.position = position
        self.cells = cells


def is_blank(row: Sequence[str]) -> bool:
    return not "".join(row).strip()


def filled(row: Sequence[str]) -> int:
    return sum(1 for cell in row if cell.strip())


def first_filled(rows: Sequence[list[str]]) -> int | None:
    return next((at for at, row in enumerate(rows) if not is_blank(row)), None)


def find_header(rows: Sequence[list[str]], wanted: Sequence[str]) -> int | None:
    """The position of the first row that holds every wanted name, and is neither a title nor data."""
    names = set(map(fold, wanted))
    holders = (
        at
        for at, row in enumerate(rows)
        if names.issubset(map(fold, row)) and not _is_data(rows, at, len(names))
    )
    first = next(holders, None)
    if first is None or len(names) > 1:
        return first
    # A title, or a line of export details, may spell the name of the one column that is wanted.
    second = next(holders, None)
    if second is None or filled(rows[second]) <= filled(rows[first]):
        return first
    is_title = second == first + 1 and is_blank(rows[first][1:])
    return second if is_title or is_blank(rows[second - 1]) else first


def _is_data(rows: Sequence[list[str]], at: int, names: int) -> bool:
    """Whether a row that holds so many wanted `names` just continues a table that starts above it."""
    if is_blank(row := rows[at]):
        return False
    peers = [
        each
        for each in rows[:at]
        if len(each) <= len(row) and filled(each) >= filled(row) and not _is_export_detail(each)
    ]
    if not peers:
        return False
    # A number is no name for a column that has numbers above it too.
    for each in peers[1:]:
        if any(_is_number(cell) and _is_number(other) for cell, other in zip(row, each, strict=False)):
            return True
    if names > 1 or is_blank(rows[at - 1]):  # a header may stand below another of codes or groups
        return False
    # A word above a column of numbers is its name.
    for column, cell in enumerate(row):
        below = [each[column] for each in rows[at + 1 :] if column < len(each) and each[column].strip()]
        if len(below) > 1 and all(map(_is_number, below)) and any(map(str.isalpha, cell)):
            return False
    if filled(row) == 1:
        return len(peers) > _MOST_TITLE_LINES
    return len(peers) > 1 or filled(row) > 2 or any(map(_is_number, row))


def _is_export_detail(row: Sequence[str]) -> bool:
    return row[0].startswith("#") or row[0].rstrip().endswith(":")


def _is_number(cell: str) -> bool:
    """Or a date, or an amount."""
    return any(map(str.isdecimal, cell)) and not any(map(str.isalpha, cell))


def header_below_title(rows: Sequence[list[str]]) -> list[str]:
    """The names in the row that looks like a header under titles or export details, if there is one.

    Such a row is fuller than all above it, and follows a blank row or only rows of one cell.
    """
    widest = 0
    for at, row in enumerate(rows):
        names = [cell.strip() for cell in row if cell.strip()]
        if 0 < widest < len(names) and (widest == 1 or is_blank(rows[at - 1])):
            below = [count for count in map(filled, rows[at + 1 :]) if count]
            heads_a_table = max(below, default=0) <= len(row) and 2 * below.count(1) <= len(below)
            if (
                heads_a_table
                and (below or is_blank(rows[at - 1]))
                and all(any(map(str.isalpha, name)) for name in names)
            ):
                return names
        # A header may leave columns unnamed, as that of pandas does, but a title starts its row.
        if not widest and names and not row[0].strip() and any(each[0].strip() for each in rows if each):
            return []
        widest = max(widest, len(names))
    return []


def header_not_found(
    source: str, readings: Iterable[Sequence[list[str]]], wanted: Sequence[str]
) -> ColumnsNotFound:
    """The error for when no reading (a separator, a sheet) has the names. It offers the likeliest row."""
    names = set(map(fold, wanted))
    ranked, doubt = [], ""
    for rows in readings:
        for at, row in enumerate(rows):
            held = len(names.intersection(map(fold, row)))
            is_title = any(map(is_blank, rows[at + 1 : at + 2])) or filled(row) == 1 < len(row)
            if held and _is_data(rows, at, held):
                if held == len(names) and not doubt:
                    doubt = (
                        f"; row {at + 1} looks like data, so if it is the header, delete the rows above it"
                    )
            elif not is_blank(row):
                ranked.append((held, not is_title, -at, filled(row), row))
    return ColumnsNotFound(
        ColumnsNotFound.among(source, wanted, max(ranked)[-1] if ranked else []).problem + doubt
    )


def assumed_header(source: str, rows: Sequence[list[str]], at: int) -> list[Note]:
    """Check that the first row with text can be taken for the header. A note says so if it may be data."""
    below = rows[at + 1 :]
    if first_filled(below) is not None:
        lone = len(rows[at]) > 1 and is_blank(rows[at][1:]) and filled(below[0]) > 1
        if lone or is_blank(below[0]):
            sign = "only one cell is filled in" if lone else "a blank row follows"
            raise UsageError(f"{source}: {sign} the first row, which may be a title", NAME_THE_COLUMNS)
    if _is_plainly_header(rows[at], below):
        return []
    names = ", ".join(repr(name.strip()) for name in rows[at] if name.strip())
    remedy = Remedy("{} if it is data", "header", False)
    return [Note(f"{source}: took the first row as the header ({names})", remedy)]


def _is_plainly_header(row: Sequence[str], below: Sequence[list[str]]) -> bool:
    """Whether no cell is a number, and some cell can hardly be a value of its column."""
    if any(map(_is_number, row)):
        return False
    for column, name in enumerate(map(str.strip, row)):
        cells = [each[column] for each in below if column < len(each) and each[column].strip()]
        is_word = name.replace(" ", "").isalpha() and len(name) > 2  # and so not NA or N/A
        if (
            _USUAL_NAME.fullmatch(name)
            or (is_word and len(cells) > 1 and all(map(_is_number, cells)))
            or ("_" in name and name.isidentifier() and not any("_" in cell for cell in cells))
        ):
            return True
    return False


def build_table(
    source: str,
    above: Sequence[list[str]],
    header: list[str] | None,
    body: Iterator[list[str]],
    ragged: bool = False,
    as_cells: Callable[[int, Column], Cells] = lambda at, column: Cells(column),
) -> Table:
    """The table of the rows in `body`. Without a header, the first row with text sets the width.

    If the rows are `ragged`, the longest does. `as_cells` gets each column with its position in a row.
    """
    if header is None:
        top = list(islice(body, None if ragged else HEADER_SEARCH_ROWS))
        width = max(map(len, top)) if ragged else len(top[first_filled(top) or 0])
        body = chain(top, body)
    else:
        width = len(header)
    return table_of_columns(source, above, header, _to_columns(source, body, width), as_cells)


def table_of_columns(
    source: str,
    above: Sequence[list[str]],
    header: list[str] | None,
    texts: list[Column],
    as_cells: Callable[[int, Column], Cells],
) -> Table:
    """As `build_table`, from the columns of the rows that are not blank."""
    names = [str(at + 1) for at in range(len(texts))] if header is None else list(map(str.strip, header))
    columns = [as_cells(at, column) for at, column in enumerate(texts)]
    table = Table(source, names, columns)
    # A spreadsheet saves the empty margins around a table too.
    for edge in (-1, 0):
        while len(names) > 1 and not names[edge] and table.compared(edge).missing().all():
            del names[edge], columns[edge]
    if titles := sum(not is_blank(row) for row in above):
        table.notes.append(Note(f"{source}: skipped {titles} row{'s' * (titles > 1)} above the header"))
    return table


def _to_columns(source: str, rows: Iterator[list[str]], width: int) -> list[Column]:
    """The columns of the rows that are not blank. Short rows are filled up with blank cells."""
    packers = [kernels.table_cells.Packer() for _ in range(width)]
    # Some programs end every row but the header with a separator. Unless all rows do, an extra
    # cell, even a blank one, is the sign of a stray separator that has moved the others.
    lengths: set[int] = set()
    first_long = None
    done = kept = 0
    while batch := list(islice(rows, _ROWS_AT_ONCE)):
        start, done = done, done + len(batch)
        cells = list(chain.from_iterable(batch))
        if set(map(len, batch)) == {width} and all(map(str.strip, cells[::width])):
            lengths.add(width)
        else:
            cells = []
            for position, row in enumerate(batch, start):
                if is_blank(row):
                    continue
                lengths.add(len(row))
                if len(row) > width:
                    first_long = first_long or LongRow(position, len(row))
                    if len(row) > first_long.cells or not is_blank(row[width:]):
                        raise LongRow(position, len(row))
                cells += row[:width] + [""] * (width - len(row))
                check_size(source, kept + len(cells) // width, width)
        if first_long and len(lengths) > 1:
            raise first_long
        kept += len(cells) // width
        check_size(source, kept, width)
        for at, packer in enumerate(packers):
            packer.extend(cells[at::width])
    return [packer.column() for packer in packers]
