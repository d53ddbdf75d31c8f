"""Applies the rule for what is HTML to a whole column, without a Python string for each plain text."""

from typing import NamedTuple

from textsim._backend import kernels
from textsim._columns import Column, as_column
from textsim.readers import Document, parse_string
from textsim.readers.document import DocumentOptions
from textsim.readers.documents.html import check_format, is_html

# A text that needs no more reading. Plain ones stay strings, which cost less.
Content = str | Document
_DEFAULTS = DocumentOptions()


class Texts(NamedTuple):
    plain: Column  # what a reader sees of each
    pages: dict[int, Document]  # by position, those that may have headings

    def contents(self) -> list[Content]:
        return [self.pages.get(row) or text or "" for row, text in enumerate(self.plain.to_list())]


def as_document(content: Content | None) -> Document:
    return content if isinstance(content, Document) else Document(content or "")


def read_content(
    value: object, name: str, format: str | None, options: DocumentOptions = _DEFAULTS
) -> Content:
    """`read_texts` for one value."""
    if format is None and (type(value) is Document or (type(value) is str and not is_html(value))):
        return value
    return read_texts([value], name, format, options).contents()[0]


def read_texts(values: object, name: str, format: str | None, options: DocumentOptions = _DEFAULTS) -> Texts:
    """Read a column of plain texts and HTML pages. A list may also hold what `textsim.readers` has read."""
    check_format(format)
    read: dict[int, Document] = {}
    try:
        column = as_column(values, name)
    except TypeError:
        if not isinstance(values, list | tuple) or Document not in map(type, values):
            raise
        read = {row: value for row, value in enumerate(values) if isinstance(value, Document)}
        column = as_column([None if row in read else value for row, value in enumerate(values)], name)
    if format != "text":
        rows = range(len(column)) if format == "html" else kernels.tokenizer.find_markup(column)
        pages = {row: text for row in rows if (text := column[row]) and (format or is_html(text))}
        format = format if options.keep_stray_tags else "html"
        read |= {row: parse_string(text, format, options.whole_page) for row, text in pages.items()}
    if read:
        plain = column.to_list()
        for row, document in read.items():
            plain[row] = document.text
        column = as_column(plain)
    return Texts(column, read)
