"""Chooses the pages of a bundle that need OCR, and has them read."""

from collections.abc import Mapping
from functools import partial
from typing import Any

from textsim.pdf.files import Page
from textsim.pdf.page_pool import PagePool
from textsim.pdf.results import has_words
from textsim.readers.pdf import ocr
from textsim.readers.pdf.pdfium import api
from textsim.readers.pdf.pixels import loaded

_LONGEST_STAMP = 200  # characters, as in a case number or "Scanned with..."
_CHECKED_PER_TASK = 32


class Tesseract(ocr.Tesseract):
    """Reads many pages, shared among processes."""

    def read_scans(self, texts: Mapping[Page, str], pool: PagePool) -> dict[Page, str]:
        """The words of the pages that have no text, or only a stamp's worth on top of a picture."""
        stamped = [page for page, text in texts.items() if has_words(text) and len(text) <= _LONGEST_STAMP]
        is_stamped_scan = pool.map(_has_picture, stamped, "Looking for scans", _CHECKED_PER_TASK)
        scans = [page for page, text in texts.items() if is_stamped_scan.get(page) or not has_words(text)]
        read = pool.map(partial(_read, self), scans, "Reading scans", 1)
        return {page: max(texts[page], text, key=len) for page, text in read.items()}


def _read(tesseract: Tesseract, document: Any, page: Page) -> str:
    return tesseract.read(document, page.number - 1, page.file.path)


def _has_picture(document: Any, page: Page) -> bool:
    with loaded(document, page.number - 1) as pdf_page:
        return any(True for _ in pdf_page.get_objects([api.FPDF_PAGEOBJ_IMAGE]))
