"""CSV and its relatives."""

import csv
import io
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import Any, Self

from textsim.errors import InputError
from textsim.readers.streamed.base import StreamOptions
from textsim.readers.streamed.lines import LineTable, Row, TextFile
from textsim.readers.tables import TableOptions
from textsim.readers.tables.csv import cells_of_any_size, locate_header
from textsim.readers.tables.header import is_blank
from textsim.readers.tables.line_breaks import MAYBE_UNQUOTED


class CsvTable(LineTable):
    format, newline = "CSV", ""

    def __init__(self, text: TextFile, options: StreamOptions) -> None:
        super().__init__(text, options)
        wanted = TableOptions(options.text_columns, separator=options.separator)
        with cells_of_any_size():
            head, self._separator, top, _ = locate_header(text.head, self.file.source, wanted)
            lines = list(io.StringIO(head, newline=""))
            lenient = csv.reader(lines, delimiter=self._separator, skipinitialspace=True)
            deque(islice(lenient, len(top)), 0)
            self._header_lines = lenient.line_num
            self._dialect = self._dialect_of(lines[lenient.line_num - 1], lines[lenient.line_num :])
        self.suffixes = (".csv", ".tsv") if self._separator in MAYBE_UNQUOTED else (".csv",)
        self._names = [name.strip() for name in top[-1]]
        self._text_cells, self._id_cell = self._locate(self._names)

    def _dialect_of(self, header: str, body: list[str]) -> dict[str, Any]:
        spaced = header.count(f"{self._separator} ") == header.count(self._separator)
        quoted: dict[str, Any] = {"delimiter": self._separator, "strict": True, "skipinitialspace": spaced}
        for end in ([], ['"']):  # the head may stop within a quoted cell
            with suppress(csv.Error):
                deque(csv.reader(body + end, **quoted), 0)
                return quoted
        return quoted | {"quoting": csv.QUOTE_NONE} if self._separator in MAYBE_UNQUOTED else quoted

    def _difference(self, other: Self) -> str | None:
        if self._names != other._names:
            return "columns"
        return "separator" if self._separator != other._separator else super()._difference(other)

    def _entries(self) -> Iterator[tuple[int, Row | None]]:
        lines = islice(self.text.lines(self.text.codec, self.newline), self._header_lines, None)
        rows, width, done = csv.reader(lines, **self._dialect), len(self._names), 0
        with cells_of_any_size():
            try:
                for cells in rows:
                    if len(cells) > width and not is_blank(cells[width:]):
                        raise self._bad_line(
                            done,
                            f"has {len(cells)} cells, but the table has {width} columns; "
                            f"put double quotes around a cell that holds {self._separator!r}",
                        )
                    yield rows.line_num - done, None if is_blank(cells) else self._row(cells)
                    done = rows.line_num
            except csv.Error:
                raise self._bad_line(
                    done,
                    "has a cell that starts with a double quote but does not end with one; "
                    'write a quotation mark inside a quoted cell as ""',
                ) from None

    def _row(self, cells: list[str]) -> Row:
        cells += [""] * (len(self._names) - len(cells))
        return [cells[at] for at in self._text_cells], None if self._id_cell is None else cells[self._id_cell]

    def _bad_line(self, lines_above: int, cause: str) -> InputError:
        return InputError(self.file.source, f"line {self._header_lines + lines_above + 1} {cause}")
