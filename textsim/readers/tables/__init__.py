"""Tables as people save them, recognised by content. Every cell stays text."""

from __future__ import annotations

from collections.abc import Sequence

from textsim._table import ColumnsNotFound, Table, fold
from textsim.errors import InputError
from textsim.readers import streams
from textsim.readers.documents.html import starts_as_html
from textsim.readers.registry import identify
from textsim.readers.tables.csv import read_delimited
from textsim.readers.tables.json import is_json, read_json
from textsim.readers.tables.parquet import read_parquet
from textsim.readers.tables.workbook import read_workbook

__all__ = ["Table", "fold", "parse_table"]

_READ = "CSV, TSV, JSON Lines, Excel, ODS and Parquet"


def parse_table(
    data: bytes,
    source: str,
    columns: Sequence[str] = (),
    *,
    header: bool = True,
    sheet: str | None = None,
    encoding: str | None = None,
    separator: str | None = None,
) -> Table:
    """The whole table in `data`, whose header is the first row that holds the names in `columns`.

    Without names, the header is the first row with text. Without a header, the columns are named "1", "2"
    and so on. `sheet`, `encoding` and `separator` apply to the formats that have them.
    """
    kind = identify(data, source)
    if kind == "gzip":
        data = streams.gunzip(data, source)
        kind = identify(data, source)
    if kind in ("Excel", "ODS"):
        table = read_workbook(data, source, columns, header, sheet)
    elif kind == "Parquet":
        table = read_parquet(data, source)
    elif kind == "locked Office":
        raise InputError(source, "is locked; save it without a password")
    elif kind != "text":
        raise InputError(source, f"{kind} files are not read as tables; {_READ} are")
    else:
        text, codec = streams.decode_and_name(data, source, encoding)
        text = _without_fence(text)
        if not text or text.isspace():
            raise InputError(source, "the file is empty")
        if starts_as_html(text):
            raise InputError(source, f"HTML files are not read as tables; {_READ} are")
        if is_json(text):
            table = read_json(text, source)
        else:
            table = read_delimited(text, source, columns, header, separator)
        if not (encoding or codec.lower().startswith("utf-8") or text.isascii()):
            table.notes.append(f"{source}: read as {codec}, not UTF-8; --encoding changes that.")
    if not set(map(fold, columns)).issubset(map(fold, table.names)):
        raise ColumnsNotFound(source, columns, table.names)
    return table


def _without_fence(text: str) -> str:
    """Empty the lines of a Markdown code fence, as a table copied from a chat or a page has."""
    if text.startswith("```") and text.rstrip().endswith("\n```"):
        return text[text.index("\n") : text.rindex("```")]
    return text
