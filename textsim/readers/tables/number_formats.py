"""How a workbook shows its numbers and dates.

calamine reads values only (https://github.com/tafia/calamine/issues/597). So each cell's number format comes
from a second, slower library, which is asked only for sheets that hold numbers.
"""

import datetime
import io
import re
import warnings
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import suppress
from decimal import Decimal
from functools import cached_property, lru_cache
from itertools import islice, repeat
from typing import Any
from xml.etree.ElementTree import iterparse

from textsim._util.optional import require

# General, the two kinds of date that follow the reader's system, and Text.
_DEFAULT_IDS = {0, 14, 22, 49}
_DEFAULT_CODE = re.compile(r"(?i)general$|@$|mm-dd-yy$|m/d/yy h:mm$|\[\$-(?:F[48]00|x-sys)")
_ROWS_AT_ONCE = 256
_MOST_COLUMNS = 16_384
_ODF = "{urn:oasis:names:tc:opendocument:xmlns:%s:1.0}"
_TABLE, _OFFICE, _TEXT = (_ODF % space for space in ("table", "office", "text"))


class SavedText(str):
    """A cell as it was shown when it was saved. OpenDocument stores that, where Excel stores a format."""


class NumberFormats:
    """The number formats of a workbook's cells."""

    def __init__(self, data: bytes) -> None:
        self._data = data
        self.failed = False
        """Whether some could not be read. Their cells then show their plain values."""

    def rows(self, sheet: str) -> Iterator[Sequence[str | None]]:
        """From cell A1 on, and without end. None, or a row that stops short, means the default format."""
        rows = self._rows(sheet)
        while batch := self._next_batch(rows):
            yield from batch
        yield from repeat(())

    def _next_batch(self, rows: Iterator[Sequence[str | None]]) -> list[Sequence[str | None]]:
        try:
            with warnings.catch_warnings(action="ignore"):  # of parts that openpyxl does not know
                return list(islice(rows, _ROWS_AT_ONCE))
        except (ImportError, MemoryError):
            raise
        except Exception:  # these libraries are stricter than calamine, and have no error class for it
            self.failed = True
            return []

    def _rows(self, sheet: str) -> Iterator[Sequence[str | None]]:
        if not self._data.startswith(b"PK"):
            yield from self._xls_rows(sheet)
            return
        with zipfile.ZipFile(io.BytesIO(self._data)) as archive:
            members = archive.namelist()
            if "content.xml" in members:
                yield from _ods_rows(archive, sheet)
            elif "xl/styles.bin" in members:
                self.failed = True
            elif any(_has_formats(archive.read(name)) for name in members if name.endswith("styles.xml")):
                yield from self._xlsx_rows(sheet)

    @cached_property
    def _xlsx(self) -> Any:
        openpyxl = require("openpyxl", "reading Excel files", "office")
        return openpyxl.load_workbook(
            io.BytesIO(self._data), read_only=True, data_only=True, keep_links=False
        )

    def _xlsx_rows(self, name: str) -> Iterator[list[str | None]]:
        sheet = self._xlsx[name]
        sheet.reset_dimensions()  # which many programs misstate
        for row in sheet.iter_rows():
            yield [None if cell.data_type == "s" else _unless_default(cell.number_format) for cell in row]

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

    def _xls_rows(self, name: str) -> Iterator[list[str | None]]:
        book = self._xls
        keys = (style.format_key for style in book.xf_list)
        codes = [
            None if key in _DEFAULT_IDS else _unless_default(book.format_map[key].format_str) for key in keys
        ]
        for row in book.sheet_by_name(name).get_rows():
            yield [codes[cell.xf_index] for cell in row]


def _has_formats(styles: bytes) -> bool:
    return any(int(id) not in _DEFAULT_IDS for id in re.findall(rb"""numFmtId=["'](\d{1,9})""", styles))


@lru_cache(1024)
def _unless_default(code: str | None) -> str | None:
    return None if not code or _DEFAULT_CODE.match(code) else code


def _ods_rows(archive: zipfile.ZipFile, sheet: str) -> Iterator[list[str | None]]:
    current = None
    for event, element in iterparse(archive.open("content.xml"), ("start", "end")):
        if element.tag == f"{_TABLE}table" and event == "start":
            current = element.get(f"{_TABLE}name")
        elif element.tag == f"{_TABLE}table-row" and event == "end":
            if current == sheet:
                row: list[str | None] = []
                for cell in element:
                    is_text = cell.get(f"{_OFFICE}value-type", "string") in ("string", "boolean")
                    shown = None if is_text else cell.find(f"{_TEXT}p")
                    copies = int(cell.get(f"{_TABLE}number-columns-repeated", 1))
                    text = None if shown is None else SavedText("".join(shown.itertext()))
                    row += [text] * min(copies, _MOST_COLUMNS - len(row))
                yield from repeat(row, int(element.get(f"{_TABLE}number-rows-repeated", 1)))
            element.clear()


def show(value: Any, number_format: str | None) -> str:
    """A cell's text. A value that its format would hide, or show as ####, is spelled plainly."""
    if isinstance(number_format, SavedText):
        shown = "" if "E+" in number_format else str(number_format)  # as General cuts a long number
    else:
        shown = _formatted(value, number_format) if number_format else ""
    return shown.strip() if shown.strip("# ") else _plain(value)


@lru_cache(4096, typed=True)
def _formatted(value: Any, code: str) -> str:
    xlfmt = require("xlfmt", "reading Excel files", "office")
    if isinstance(value, datetime.timedelta):
        value = value / datetime.timedelta(days=1)
    with suppress(ArithmeticError, LookupError, TypeError, ValueError):  # an error cell, or a broken format
        return str(xlfmt.format_value(Decimal(f"{value:.15g}") if type(value) is float else value, code))
    return ""


def _plain(value: Any) -> str:
    if isinstance(value, bool):
        return "TRUE" if value else "FALSE"
    if isinstance(value, int | float):
        text = f"{value + 0:.15g}"  # the digits that Excel keeps
        return f"{Decimal(text):f}" if "e" in text and 1e-10 < abs(value) < 1e21 else text
    if isinstance(value, datetime.timedelta):
        minutes, seconds = divmod(abs(value).total_seconds(), 60)
        sign = "-" if value.days < 0 else ""
        clock = f"{sign}{minutes // 60:.0f}:{minutes % 60:02.0f}:{seconds:06.3f}"
        return clock.removesuffix(".000")
    return str(value)
