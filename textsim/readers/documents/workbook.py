"""Excel and OpenDocument workbooks, as text."""

from textsim.readers.document import Document, DocumentOptions, join_blocks
from textsim.readers.tables.workbook import shown_rows


def parse_workbook_text(data: bytes, source: str, options: DocumentOptions) -> Document:
    """Read each row of the visible sheets as a paragraph, with tabs between its cells."""
    return join_blocks(("\t".join(filter(None, row)), False) for row in shown_rows(data, source))
