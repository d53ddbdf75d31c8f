"""Reads the words of a scanned page with the Tesseract program."""

from __future__ import annotations

import os
import shutil
import subprocess
from dataclasses import dataclass
from typing import Any

from textsim.errors import InputError
from textsim.pdf.drawing import draw, is_blank, loaded
from textsim.pdf.sources import Page

_DOTS_PER_INCH = 300
_SECONDS_PER_PAGE = 600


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
            raise ValueError(
                f"Tesseract has no language {language!r}; it has {', '.join(installed) or 'none'}"
            )
        return cls(program, language)

    def __call__(self, document: Any, page: Page) -> str:
        with loaded(document, page) as sheet:
            pixels = draw(sheet, _DOTS_PER_INCH)
        if is_blank(pixels[::3, ::3]):
            return ""
        height, width, _ = pixels.shape
        # Mode 1 also reads a page that was scanned sideways or upside down.
        options = ["-l", self.language, "--dpi", str(_DOTS_PER_INCH), "--psm", "1"]
        try:
            result = subprocess.run(
                [self.program, "stdin", "stdout", *options],
                input=b"P6 %d %d 255\n" % (width, height) + pixels.tobytes(),
                capture_output=True,
                check=True,
                timeout=_SECONDS_PER_PAGE,
                env={**os.environ, "OMP_THREAD_LIMIT": "1"},  # the pages already share the cores
            )
        except subprocess.SubprocessError as error:
            raise InputError(page.source.path, f"Tesseract could not read page {page.number}") from error
        return result.stdout.decode(errors="replace")
