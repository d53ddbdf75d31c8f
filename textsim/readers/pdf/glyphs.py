"""Where the characters of a page's text stand."""

import ctypes
import math
import re
from bisect import bisect
from functools import cached_property
from statistics import median_low
from typing import Any, NamedTuple

from textsim.readers.pdf.pdfium import api, call_each

_SPACES_SAMPLED, _SIZES_SAMPLED, _FONTS_SAMPLED = 50, 5, 12
_LEGIBLE = 0.92  # the share of a Latin text that is not accents, ligatures or symbols


class Glyph(NamedTuple):
    """An upright character, in points from the page's lower left."""

    left: float
    right: float  # where the next one would start
    baseline: float
    size: float


class Glyphs:
    """Looks up the characters of a pdfium text page by their offsets in its text."""

    def __init__(self, text: str, page: Any) -> None:
        self.text, self.page = text, page
        self._found: dict[int, Glyph | None] = {}

    def index(self, at: int) -> int:
        """pdfium's number for a character."""
        if self._is_one_to_one:
            return at
        in_utf16 = at + bisect(self._astral, at - 1)
        return int(api.FPDFText_GetCharIndexFromTextIndex(self.page, in_utf16))

    def is_made_up(self, at: int) -> bool:
        """Whether it is a space or line break that pdfium inferred."""
        return bool(api.FPDFText_IsGenerated(self.page, self.index(at)) == 1)

    def text_objects(self, offsets: list[int]) -> list[int | None]:
        """The object that draws each character. Within one, size and baseline stay the same."""
        return call_each(api.FPDFText_GetTextObject, self.page, list(map(self.index, offsets)))

    def __getitem__(self, at: int) -> Glyph | None:
        """None for white space, for turned text, and outside the text."""
        if at not in self._found:
            is_drawn = 0 <= at < len(self.text) and not self.text[at].isspace()
            self._found[at] = self._measure(self.index(at)) if is_drawn else None
        return self._found[at]

    def beside(self, at: int, step: int) -> int:
        """The offset of the nearest character that is no white space, before (-1) or after (1)."""
        at += step
        while 0 <= at < len(self.text) and self.text[at].isspace():
            at += step
        return at

    def are_unmapped(self) -> bool:
        """Whether the text is the fonts' own codes, for want of a map to Unicode, and those are not ASCII."""
        count = api.FPDFText_CountChars(self.page)
        sample = range(0, count, count // _FONTS_SAMPLED | 1)
        if 2 * call_each(api.FPDFText_HasUnicodeMapError, self.page, sample).count(1) < len(sample):
            return False
        return bool(len(re.findall(r"[\r\n -~\xc0-\xff]", self.text)) < _LEGIBLE * count)

    @cached_property
    def draws_spaces(self) -> bool:
        """Whether most spaces are characters, as word processors write them, and not mere gaps, as in TeX."""
        spaces = [space.start() for space in re.finditer(" ", self.text)]
        sample = spaces[:: len(spaces) // _SPACES_SAMPLED + 1]
        return 2 * sum(map(self.is_made_up, sample)) < len(sample)

    @cached_property
    def usual_size(self) -> float:
        places = range(0, len(self.text), len(self.text) // _SIZES_SAMPLED + 1)
        return median_low([glyph.size for at in places if (glyph := self[self.beside(at, 1)])] or [math.inf])

    def _measure(self, index: int) -> Glyph | None:
        matrix, box, x, y = api.FS_MATRIX(), api.FS_RECTF(), ctypes.c_double(), ctypes.c_double()
        api.FPDFText_GetMatrix(self.page, index, matrix)
        size = matrix.d * api.FPDFText_GetFontSize(self.page, index)
        if not 0 < size < math.inf or abs(matrix.b) > 0.1 * matrix.a:
            return None
        api.FPDFText_GetLooseCharBox(self.page, index, box)
        api.FPDFText_GetCharOrigin(self.page, index, x, y)
        return Glyph(x.value, box.right, y.value, size)

    @cached_property
    def _is_one_to_one(self) -> bool:
        return bool(api.FPDFText_CountChars(self.page) == len(self.text))

    @cached_property
    def _astral(self) -> list[int]:
        return [] if max(self.text) <= "\uffff" else [at for at, c in enumerate(self.text) if c > "\uffff"]
