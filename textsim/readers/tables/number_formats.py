"""Finds the number format of each cell of a workbook.

calamine reads only values (https://github.com/tafia/calamine/issues/597). xlrd supplies the formats of .xls.
Those of .xlsx are one attribute of each cell, which openpyxl would take five times as long to fetch.
"""

import io
import posixpath
import re
import zipfile
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import repeat
from typing import Any
from xml.etree.ElementTree import Element, fromstring, iterparse
from xml.parsers import expat

from textsim._util.optional import require

# ECMA-376, part 1, 18.8.30. Those that follow the reader's system, as the short date does, are left out.
_BUILT_IN = {
    1: "0", 2: "0.00", 3: "#,##0", 4: "#,##0.00", 9: "0%", 10: "0.00%", 15: "d-mmm-yy", 16: "d-mmm",
    17: "mmm-yy", 18: "h:mm AM/PM", 19: "h:mm:ss AM/PM", 20: "h:mm", 21: "h:mm:ss", 37: "#,##0;(#,##0)",
    38: "#,##0;(#,##0)", 39: "#,##0.00;(#,##0.00)", 40: "#,##0.00;(#,##0.00)", 45: "mm:ss", 46: "[h]:mm:ss",
}  # fmt: skip
_SYSTEM_DATES = (14, 22)
_DEFAULT_CODE = re.compile(r"(?i)general$|@$|\[\$-(?:F[48]00|x-sys)")
DURATION = re.compile(r"(?i)\[(?:h+|m+|s+)]")
_MOST_COLUMNS = 16_384
_ODF = "{urn:oasis:names:tc:opendocument:xmlns:%s:1.0}"
_TABLE, _OFFICE, _TEXT = (_ODF % space for space in ("table", "office", "text"))

Row = Sequence[str | None]


class SavedText(str):
    """A cell as it was shown when it was saved. OpenDocument stores that, where Excel stores a format."""


class NumberFormats:
    def __init__(self, data: bytes) -> None:
        self._data = data
        self.failed = False
        """Whether some could not be read. Their cells then show their plain values."""

    def rows(self, sheet: str) -> Iterator[Row]:
        """From cell A1 on, and without end. None, or a row that stops short, means the default format."""
        try:
            yield from self._zipped_rows(sheet) if self._data.startswith(b"PK") else self._xls_rows(sheet)
        except (ImportError, MemoryError):
            raise
        except Exception:  # xlrd and expat are stricter than calamine, and xlrd has no one error class
            self.failed = True
        yield from repeat(())

    def _zipped_rows(self, sheet: str) -> Iterator[Row]:
        with zipfile.ZipFile(io.BytesIO(self._data)) as archive:
            yield from (_ods_rows if "content.xml" in archive.namelist() else _xlsx_rows)(archive, sheet)

    @cached_property
    def _xls(self) -> Any:
        xlrd = require("xlrd", "reading Excel files", "office")
        return xlrd.open_workbook(
            file_contents=self._data,
            formatting_info=True,
            on_demand=True,
            ragged_rows=True,
            logfile=io.StringIO(),
        )

    def _xls_rows(self, name: str) -> Iterator[Row]:
        book = self._xls
        own = {key: each.format_str for key, each in book.format_map.items() if key not in _BUILT_IN}
        codes = [_code(style.format_key, own) for style in book.xf_list]
        for row in book.sheet_by_name(name).get_rows():
            yield [codes[cell.xf_index] for cell in row]


def without_durations(data: bytes) -> bytes | None:
    """A copy of an .xlsx file in which no format is a duration. None for any other kind of file."""
    if not data.startswith(b"PK"):
        return None
    with zipfile.ZipFile(io.BytesIO(data)) as archive, zipfile.ZipFile(copy := io.BytesIO(), "w") as changed:
        for name in dict.fromkeys(archive.namelist()):
            part = archive.read(name)
            if name.endswith("styles.xml"):
                codes = rb'(?i)(?<=formatCode=")[^"]*\[(?:h+|m+|s+)][^"]*|(?<=numFmtId=")46(?=")'
                part = re.sub(codes, b"0", part)
            changed.writestr(name, part)
    return copy.getvalue()


def _code(number: int, own: dict[int, str]) -> str | None:
    code = own.get(number) or _BUILT_IN.get(number)
    return None if not code or number in _SYSTEM_DATES or _DEFAULT_CODE.match(code) else code


def _xlsx_rows(archive: zipfile.ZipFile, name: str) -> Iterator[Row]:
    members = {member.lower().replace("\\", "/"): member for member in archive.namelist()}

    def part(path: str) -> Element:
        return fromstring(archive.read(members[path]))

    sheet = next(each for each in part("xl/workbook.xml").iterfind(".//{*}sheet") if each.get("name") == name)
    if "xl/styles.xml" not in members:
        return
    styles = part("xl/styles.xml")
    listed = styles.iterfind("{*}numFmts/{*}numFmt")
    own = {int(each.get("numFmtId", 0)): each.get("formatCode", "") for each in listed}
    codes = [_code(int(each.get("numFmtId", 0)), own) for each in styles.iterfind("{*}cellXfs/{*}xf")]
    if any(codes):
        link = next(value for key, value in sheet.items() if key.endswith("}id"))
        targets = {each.get("Id"): each.get("Target", "") for each in part("xl/_rels/workbook.xml.rels")}
        path = posixpath.normpath(posixpath.join("/xl", targets[link].lower()))[1:]
        yield from _styled_rows(archive.open(members[path]), {str(at): code for at, code in enumerate(codes)})


def _styled_rows(file: Any, codes: dict[str, str | None]) -> Iterator[Row]:
    """A sheet's rows of formats. `codes` are by style. A row or cell may leave out its address."""
    rows: list[tuple[int, list[str | None]]] = [(0, [])]
    address, cells_since = "", 0  # the row's last cell that had an address

    def start(tag: str, attributes: dict[str, str]) -> None:
        nonlocal address, cells_since
        if tag == "c" or tag.endswith(":c"):
            address, cells_since = (attributes["r"], 0) if "r" in attributes else (address, cells_since + 1)
            if code := codes.get(attributes.get("s", "0")):
                column = 0
                for letter in address[:3].rstrip("0123456789").upper():
                    column = 26 * column + ord(letter) - ord("A") + 1
                row = rows[-1][1]
                row += [*[None] * (column + cells_since - 1 - len(row)), code]
        elif tag == "row" or tag.endswith(":row"):
            rows.append((int(attributes.get("r", rows[-1][0] + 1)), []))
            address, cells_since = "", 0

    parser, done = expat.ParserCreate(), 0
    parser.StartElementHandler = start
    while rows:
        parser.Parse(piece := file.read(2**16), not piece)
        complete = len(rows) - bool(piece)
        for number, row in rows[:complete]:
            if number > done:
                yield from repeat((), number - done - 1)
                yield row
                done = number
        del rows[:complete]


def _ods_rows(archive: zipfile.ZipFile, sheet: str) -> Iterator[Row]:
    current = None
    for event, element in iterparse(archive.open("content.xml"), ("start", "end")):
        if element.tag == f"{_TABLE}table" and event == "start":
            current = element.get(f"{_TABLE}name")
        elif element.tag == f"{_TABLE}table-row" and event == "end":
            if current == sheet:
                row: list[str | None] = []
                for cell in element:
                    copies = int(cell.get(f"{_TABLE}number-columns-repeated", 1))
                    row += [_saved_text(cell)] * min(copies, _MOST_COLUMNS - len(row))
                yield from repeat(row, int(element.get(f"{_TABLE}number-rows-repeated", 1)))
            element.clear()


def _saved_text(cell: Element) -> SavedText | None:
    is_number = cell.get(f"{_OFFICE}value-type", "string") not in ("string", "boolean")
    text = "".join(next(cell.iterfind(f"{_TEXT}p"), Element("")).itertext()).strip() if is_number else ""
    # A long number is cut to 1.23E+18, and one that is too wide to ###.
    return SavedText(text) if any(map(str.isalnum, text)) and "E+" not in text else None
