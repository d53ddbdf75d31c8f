"""Tables in plain text: decode the file, and tell JSON from CSV by how it starts."""

from contextlib import suppress

from textsim._table import Table
from textsim.errors import InputError, UsageError
from textsim.readers.documents.html import starts_as_html
from textsim.readers.encoding import decode_head, decode_text
from textsim.readers.registry import HTML
from textsim.readers.streams import HEAD_BYTES
from textsim.readers.tables import TableOptions, not_a_table
from textsim.readers.tables.arrow_csv import NotClean, is_worth_trying
from textsim.readers.tables.csv import HEADER_SEARCH_CHARACTERS, parse_csv
from textsim.readers.tables.header import HEADER_SEARCH_ROWS
from textsim.readers.tables.json import is_json, parse_json


def parse_text_table(data: bytes, source: str, options: TableOptions) -> Table:
    if not options.encoding and is_worth_trying(data):
        # Any doubt or fault is left to the careful reading below.
        with suppress(NotClean, UnicodeDecodeError, InputError, UsageError):
            # The rest is not decoded, which would take as long as splitting it.
            head = data[: data.rfind(b"\n", 0, HEADER_SEARCH_CHARACTERS) + 1].decode("utf-8-sig")
            is_csv = not (head.startswith("```") or starts_as_html(head) or is_json(head))
            if is_csv and head.count("\n") > HEADER_SEARCH_ROWS and decode_head(data[:HEAD_BYTES], source):
                return parse_csv(head, source, options, data)
    text, notes = decode_text(data, source, options.encoding)
    text = _without_fence(text)
    if not text or text.isspace():
        raise InputError(source, "the file is empty")
    if starts_as_html(text):
        raise not_a_table(HTML, source)
    table = parse_json(text, source) if is_json(text) else parse_csv(text, source, options)
    table.notes += notes
    return table


def _without_fence(text: str) -> str:
    """Empty the lines of a Markdown code fence, as a table copied from a chat or a page has."""
    if text.startswith("```") and text.rstrip().endswith("\n```"):
        return text[text.index("\n") : text.rindex("```")]
    return text
