"""Tables in plain text: decode the file, and tell JSON from CSV by how it starts."""

import codecs

from textsim._table import Table
from textsim.errors import InputError
from textsim.readers.documents.html import starts_as_html
from textsim.readers.encoding import decode_text
from textsim.readers.registry import HTML
from textsim.readers.tables import TableOptions, not_a_table
from textsim.readers.tables.csv import parse_csv
from textsim.readers.tables.json import is_json, parse_json


def parse_text_table(data: bytes, source: str, options: TableOptions) -> Table:
    text, notes = decode_text(data, source, options.encoding)
    is_as_saved = not (
        options.encoding or notes or data.startswith((b"\xff", b"\xfe")) or text.startswith("```")
    )
    text = _without_fence(text)
    if not text or text.isspace():
        raise InputError(source, "the file is empty")
    if starts_as_html(text):
        raise not_a_table(HTML, source)
    utf8 = data.removeprefix(codecs.BOM_UTF8) if is_as_saved else b""
    table = parse_json(text, source) if is_json(text) else parse_csv(text, source, options, utf8)
    table.notes += notes
    return table


def _without_fence(text: str) -> str:
    """Empty the lines of a Markdown code fence, as a table copied from a chat or a page has."""
    if text.startswith("```") and text.rstrip().endswith("\n```"):
        return text[text.index("\n") : text.rindex("```")]
    return text
