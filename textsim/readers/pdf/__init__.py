"""The words of a PDF's pages, through pdfium.

In the order they run: `text_page` loads a page's characters, `bidi` spells right-to-left words,
`reading_order` sorts letters that were drawn shuffled, and `paragraphs` groups lines.
"""

import ctypes
from functools import partial
from typing import Any

from textsim._util.processes import map_in_processes
from textsim._util.resource_limits import allowance, refuse_exceeded
from textsim._util.threads import worker_count
from textsim.errors import InputError
from textsim.readers.document import Document, DocumentOptions, join_blocks
from textsim.readers.pdf.bidi import spell_from_the_right
from textsim.readers.pdf.paragraphs import Line, blocks_of, measure_lines, without_hyphens
from textsim.readers.pdf.pdfium import PDFIUM_LOCK, api, open_pdf
from textsim.readers.pdf.reading_order import mend_words
from textsim.readers.pdf.text_page import text_page

_PAGES_PER_PROCESS = 100  # at least
_COPIES_BYTES = 2**29  # for all processes together, since each gets its own copy of the file


def page_text(document: Any, index: int, source: str = "PDF") -> str:
    """Return the words of a page (counted from 0), whatever order they were drawn in."""
    with PDFIUM_LOCK, text_page(document, index, source) as page:
        return without_hyphens(mend_words(_drawn_text(page), page))


def parse_pdf(data: bytes, source: str, options: DocumentOptions) -> Document:
    """Read a whole PDF, as paragraphs and headings."""
    with PDFIUM_LOCK, open_pdf(data, source=source) as pdf:
        count = len(pdf)
        parts = min(worker_count(options.workers), count // _PAGES_PER_PROCESS, _COPIES_BYTES // len(data))
        pages = [_page_lines(pdf, index, source) if parts <= 1 else [] for index in range(count)]
    if parts > 1:
        shares = [range(first, count, parts) for first in range(parts)]
        read, refuse = partial(_read_share, data, source), partial(refuse_exceeded, source)
        for first, lines in enumerate(map_in_processes(read, shares, parts, refuse)):
            pages[first::parts] = lines
    document = join_blocks(blocks_of(pages))
    if not document.text:
        raise InputError(source, "the PDF has no text (a scan needs OCR first)")
    return document


def _read_share(data: bytes, source: str, indexes: range) -> list[list[Line]]:
    with allowance(len(data)), PDFIUM_LOCK, open_pdf(data, source=source) as pdf:
        return [_page_lines(pdf, index, source) for index in indexes]


def _page_lines(document: Any, index: int, source: str) -> list[Line]:
    with text_page(document, index, source) as page:
        drawn = _drawn_text(page)
        mended = mend_words(drawn, page)
        return measure_lines(drawn, page) if mended is drawn else [Line(mended, 0.0, 0.0)]


def _drawn_text(page: Any) -> str:
    count = api.FPDFText_CountChars(page)
    if count <= 0:
        return ""
    units = (ctypes.c_ushort * (2 * count + 1))()
    written = api.FPDFText_GetText(page, 0, count, units)
    text = str(memoryview(units)[: max(written - 1, 0)], "utf-16-le", "ignore")
    return spell_from_the_right(text, page)
