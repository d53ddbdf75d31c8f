"""Reads the words of a scanned page with the Tesseract program."""

from __future__ import annotations

import os
import shutil
import subprocess
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from textsim.errors import InputError, UsageError
from textsim.pdf.files import Page
from textsim.pdf.page_pool import PagePool
from textsim.pdf.render import draw, is_blank, loaded
from textsim.pdf.results import has_words
from textsim.readers.pdf.pdfium import pdfium

_DOTS_PER_INCH = 300
_SECONDS_PER_PAGE = 600
_LONGEST_STAMP = 200  # characters, as in a case number or "Scanned with..."
_CHECKED_PER_TASK = 32


@dataclass(frozen=True)
class Tesseract:
    program: str
    language: str

    @classmethod
    def find(cls, language: str) -> Tesseract:
        """Check that the program and the language are installed, before any page is read."""
        program = shutil.which("tesseract")
        if program is None:
            raise FileNotFoundError(
                "OCR needs the Tesseract program, and no tesseract is on the PATH; "
                "install it, as with: apt install tesseract-ocr"
            )
        listing = subprocess.run([program, "--list-langs"], capture_output=True, text=True, check=False)
        installed = listing.stdout.splitlines()[1:]
        if not set(language.split("+")) <= set(installed):
            raise UsageError(
                f"Tesseract has no language {language!r}; it has {', '.join(installed) or 'none'}"
            )
        return cls(program, language)

    def read_scans(self, texts: Mapping[Page, str], pool: PagePool) -> dict[Page, str]:
        """The words of the pages that have no text, or only a stamp's worth on top of a picture."""
        stamped = [page for page, text in texts.items() if has_words(text) and len(text) <= _LONGEST_STAMP]
        is_stamped_scan = pool.map(_has_picture, stamped, "Looking for scans", _CHECKED_PER_TASK)
        scans = [page for page, text in texts.items() if is_stamped_scan.get(page) or not has_words(text)]
        read = pool.map(self._read, scans, "Reading scans", 1)
        return {page: max(texts[page], text, key=len) for page, text in read.items()}

    def _read(self, document: Any, page: Page) -> str:
        pixels = draw(document, page, _DOTS_PER_INCH)
        if is_blank(pixels[::3, ::3]):
            return ""
        # Grey is quicker to read than colour.
        grey = pixels[:, :, 1] // 2 + pixels[:, :, 0] // 4 + pixels[:, :, 2] // 4
        height, width = grey.shape
        # Mode 1 also reads a page that was scanned sideways or upside down.
        options = ["-l", self.language, "--dpi", str(_DOTS_PER_INCH), "--psm", "1"]
        try:
            result = subprocess.run(
                [self.program, "stdin", "stdout", *options],
                input=b"P5 %d %d 255\n" % (width, height) + grey.tobytes(),
                capture_output=True,
                check=True,
                timeout=_SECONDS_PER_PAGE,
                env={**os.environ, "OMP_THREAD_LIMIT": "1"},  # the pages already share the cores
            )
        except subprocess.SubprocessError as error:
            raise InputError(page.file.path, f"Tesseract could not read page {page.number}") from error
        return result.stdout.decode(errors="replace")


def _has_picture(document: Any, page: Page) -> bool:
    with loaded(document, page) as pdf_page:
        return any(True for _ in pdf_page.get_objects([pdfium.raw.FPDF_PAGEOBJ_IMAGE]))
