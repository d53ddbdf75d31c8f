"""Reads the words of a scanned page with the Tesseract program."""

import os
import shutil
import subprocess
from dataclasses import dataclass
from typing import Any, Self

from textsim.errors import InputError, UsageError
from textsim.readers.pdf.pixels import draw, is_blank

_DOTS_PER_INCH = 300
_SECONDS_PER_PAGE = 600


@dataclass(frozen=True)
class Tesseract:
    program: str
    language: str

    @classmethod
    def find(cls, ocr: bool | str) -> Self:
        """Check that the program and the language are installed, before any page is read.

        `ocr` is True for English, or a language such as "deu+eng".
        """
        language = ocr if isinstance(ocr, str) else "eng"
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

    def read(self, document: Any, index: int, source: str) -> str:
        """The words that a page (counted from 0) shows."""
        pixels = draw(document, index, _DOTS_PER_INCH)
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
            raise InputError(source, f"Tesseract could not read page {index + 1}") from error
        return result.stdout.decode(errors="replace")
