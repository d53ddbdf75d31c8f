"""Applies the rule for what is HTML to a whole column, without a Python string for each plain text."""

from typing import NamedTuple

from textsim._backend import kernels
from textsim._columns import Column, as_column
from textsim.readers import Document, parse_string
from textsim.readers.html import check_format


class Texts(NamedTuple):
    plain: Column  # what a reader sees of each
    pages: dict[int, Document]  # by position, those that may have headings

    def document(self, position: int) -> Document:
        return self.pages.get(position) or Document(self.plain[position] or "")


def read_texts(values: object, name: str, format: str | None) -> Texts:
    """Read a column of plain texts and HTML pages, or a list of what `textsim.readers` has read already."""
    check_format(format)
    if isinstance(values, list | tuple) and values and all(isinstance(value, Document) for value in values):
        return Texts(as_column([page.text for page in values]), dict(enumerate(values)))
    column = as_column(values, name)
    if format == "text":
        return Texts(column, {})
    positions = range(len(column)) if format == "html" else kernels.tokens.find_markup(column)
    pages = {position: parse_string(text, format) for position in positions if (text := column[position])}
    if pages:
        column = as_column([pages[row].text if row in pages else text for row, text in enumerate(column)])
    return Texts(column, pages)
