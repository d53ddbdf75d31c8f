"""The words of a PDF's pages, through pdfium."""

from __future__ import annotations

import ctypes
import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from textsim._optional import require
from textsim._parallel import worker_count
from textsim.errors import InputError
from textsim.readers import raw
from textsim.readers.allowance import allowance, refuse_exceeded
from textsim.readers.document import Document, join_blocks
from textsim.readers.formats import signature
from textsim.readers.pdf_blocks import Line, blocks_of, measure_lines, without_hyphens
from textsim.readers.pdf_letters import mend_words, spell_from_the_right, turns_to_upright, widen_unseen
from textsim.readers.processes import map_in_processes

pdfium = require("pypdfium2", "reading a PDF", "pdf")

PDFIUM_LOCK = threading.RLock()
"""pdfium is not thread-safe, not even across documents: hold this around every use."""

if hasattr(os, "register_at_fork"):  # or a child could inherit the lock from a thread that it does not have
    os.register_at_fork(
        before=PDFIUM_LOCK.acquire, after_in_parent=PDFIUM_LOCK.release, after_in_child=PDFIUM_LOCK.release
    )

LOCKED = "is locked with a password"

_PAGES_PER_PROCESS = 100
_COPIES_BYTES = 2**29

# glibc gives each page's memory back to the system and faults it in again, a quarter of pdfium's time,
# until it has once seen a block this large freed (the dynamic threshold in mallopt(3)).
bytes(2**24)


def open_pdf(
    file: str | os.PathLike[str] | bytes, password: str | None = None, source: str | None = None
) -> Any:
    """Open a path or a file's content as a `pypdfium2.PdfDocument`, which the caller closes."""
    if isinstance(file, bytes):
        source, head = source or "PDF", file
    else:
        source = source or os.fsdecode(file)
        with raw.open_file(file) as stream:
            head = stream.read(raw.HEAD_BYTES)
        file = Path(file).absolute()  # pypdfium2 would expand a leading ~
    if signature(head) != "PDF":
        raise InputError(source, "is not a PDF" if head else "is empty, not a PDF")
    with PDFIUM_LOCK:
        try:
            return pdfium.PdfDocument(file, password)
        except pdfium.PdfiumError as error:
            raise InputError(source, _why_unopened(file, password)) from error
        except FileNotFoundError:
            raise InputError(source, "is not a regular file; save the PDF first") from None


def _why_unopened(file: Path | bytes, password: str | None) -> str:
    # pypdfium2 gives the code of some earlier failure for a PDF that loads but has no pages.
    api, secret = pdfium.raw, (password or "").encode()
    if isinstance(file, bytes):
        loaded = api.FPDF_LoadMemDocument64(file, len(file), secret)
    else:
        loaded = api.FPDF_LoadDocument(os.fsencode(file), secret)
    if loaded:
        api.FPDF_CloseDocument(loaded)
        return "the PDF has no pages"
    code = api.FPDF_GetLastError()
    if code == api.FPDF_ERR_PASSWORD:
        return "wrong password" if password else LOCKED
    if code == api.FPDF_ERR_SECURITY:
        return "is locked with a kind of encryption that cannot be read"
    return "damaged or cut-off PDF"


def page_text(document: Any, index: int, source: str = "PDF") -> str:
    """Return the words of a page (counted from 0), whatever order they were drawn in."""
    with PDFIUM_LOCK, _text_page(document, index, source) as page:
        return without_hyphens(mend_words(_drawn_text(page), pdfium.raw, page))


def parse_pdf(data: bytes, source: str, workers: int | None = 1) -> Document:
    """Read a whole PDF, as paragraphs and headings."""
    with PDFIUM_LOCK, open_pdf(data, source=source) as pdf:
        count = len(pdf)
        # Each process gets its own copy of the file.
        parts = min(worker_count(workers), count // _PAGES_PER_PROCESS, _COPIES_BYTES // len(data))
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
    with _text_page(document, index, source) as page:
        drawn = _drawn_text(page)
        mended = mend_words(drawn, pdfium.raw, page)
        return measure_lines(drawn, pdfium.raw, page) if mended is drawn else [Line(mended, 0.0, 0.0)]


@contextmanager
def _text_page(document: Any, index: int, source: str) -> Iterator[Any]:
    """Load a page's characters through the C interface, sparing pypdfium2's object tracking."""
    api = pdfium.raw
    page = api.FPDF_LoadPage(document.raw, index)
    characters = _load_characters(page, 0)
    try:
        if not characters:
            raise InputError(source, f"page {index + 1} is damaged")
        count = api.FPDFText_CountChars(characters)
        if api.FPDFPage_CountObjects(page) > count and widen_unseen(api, page):
            api.FPDFText_ClosePage(characters)
            characters = _load_characters(page, 0)
        if turns := turns_to_upright(api, characters):
            api.FPDFText_ClosePage(characters)
            characters = _load_characters(page, turns)
        yield characters
    finally:
        api.FPDFText_ClosePage(characters)
        api.FPDF_ClosePage(page)


def _load_characters(page: Any, turns: int) -> Any:
    """Load them as if the page's /Rotate were `turns`: pdfium orders each line from the viewer's left."""
    api = pdfium.raw
    real_turns = api.FPDFPage_GetRotation(page)
    if turns == real_turns:
        return api.FPDFText_LoadPage(page)
    api.FPDFPage_SetRotation(page, turns)
    try:
        return api.FPDFText_LoadPage(page)
    finally:
        api.FPDFPage_SetRotation(page, real_turns)  # it is stored in the document, which may yet be drawn


def _drawn_text(page: Any) -> str:
    count = pdfium.raw.FPDFText_CountChars(page)
    if count <= 0:
        return ""
    units = (ctypes.c_ushort * (2 * count + 1))()
    written = pdfium.raw.FPDFText_GetText(page, 0, count, units)
    text = str(memoryview(units)[: max(written - 1, 0)], "utf-16-le", "ignore")
    return spell_from_the_right(text, pdfium.raw, page)
