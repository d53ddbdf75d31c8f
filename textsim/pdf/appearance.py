"""Digests of what a page shows, from cheap to conclusive, for copies that were written out anew.

Characters, paths and pictures count even where they are invisible, covered or off the page.
None means that pdfium could not read all of a page, so that nothing is proven about it.
"""

from __future__ import annotations

import ctypes
import math
from collections.abc import Iterator
from contextlib import closing
from hashlib import sha256
from typing import Any, NamedTuple

from textsim.pdf.drawing import draw, loaded
from textsim.pdf.sources import Page
from textsim.pdf.structure import STANDARD_FONTS
from textsim.readers.pdf_page import widen
from textsim.readers.pdfium import api, pdfium

_DOTS_PER_INCH = 144
_DEEPEST_FORM = 1000
_SMALLEST_TYPE = 0.1  # points
_SPACING = set(b" \r\n")  # pdfium guesses these from gaps
_LOSSY = {"DCTDecode", "JPXDecode"}
_FAX = {"CCITTFaxDecode", "JBIG2Decode"}


class Sketch(NamedTuple):
    """What is known of a page without decoding a picture."""

    shapes: bytes
    """Its paths, its pictures' sizes, and the data of the lossy ones."""
    fax_codings: frozenset[str] | None
    """How its lossless pictures are coded, unless one has a coding that gives no fixed bytes."""
    lossless_data: tuple[bytes, ...]


def sketch(document: Any, page: Page) -> Sketch:
    shapes, lossless, codings = [], [], set()
    with loaded(document, page) as sheet:
        for part in _parts(sheet, api.FPDF_PAGEOBJ_PATH, api.FPDF_PAGEOBJ_SHADING):
            shapes.append(repr((_extent(part), api.FPDFPath_CountSegments(part), _colours(part))))
        for picture in _parts(sheet, api.FPDF_PAGEOBJ_IMAGE):
            coding = "".join(picture.get_filters(skip_simple=True))
            data = sha256(picture.get_data(decode_simple=coding != "")).digest()
            shapes.append(repr((_extent(picture), picture.get_px_size(), coding in _LOSSY and data)))
            if coding not in _LOSSY:
                lossless.append(data)
                codings.add(coding)
    fax_codings = frozenset(codings) if codings <= _FAX else None
    return Sketch(_digest(sorted(shapes)), fax_codings, tuple(lossless))


def pictures(document: Any, page: Page) -> bytes | None:
    """Every pixel of the page's pictures, at their own resolution."""
    digests = []
    with loaded(document, page) as sheet:
        for picture in _parts(sheet, api.FPDF_PAGEOBJ_IMAGE):
            try:
                with closing(picture.get_bitmap()) as bitmap:
                    bitmap.warn_on_close = False  # no view of it outlives this block
                    digests.append(sha256(bitmap.to_numpy().tobytes()).digest())
            except pdfium.PdfiumError:
                return None
    return _digest(digests)


def look(document: Any, page: Page) -> bytes | None:
    """The page's characters and its colour pixels."""
    with loaded(document, page) as sheet:
        if any(
            _has_substitute_font(text) or _is_squashed(text) for text in _parts(sheet, api.FPDF_PAGEOBJ_TEXT)
        ):
            return None
        pixels = draw(sheet, _DOTS_PER_INCH)
        return _digest((_characters(sheet), pixels.shape, sha256(pixels.data).digest()))


def _digest(value: object) -> bytes:
    return sha256(repr(value).encode()).digest()


def _parts(sheet: Any, *kinds: int) -> Iterator[Any]:
    yield from sheet.get_objects(kinds, max_depth=_DEEPEST_FORM)


def _snap(points: float) -> int:
    """To whole points, with the cut far from the round figures that programs write."""
    return int((points + 0.3713) // 1) if abs(points) < 1e9 else 0


def _extent(part: Any) -> tuple[int, int]:
    left, bottom, right, top = part.get_bounds()
    return _snap(right - left), _snap(top - bottom)


def _colours(part: Any) -> list[int]:
    channels = [ctypes.c_uint() for _ in range(8)]
    filled, stroked = ctypes.c_int(), ctypes.c_int()
    api.FPDFPath_GetDrawMode(part, filled, stroked)
    if filled.value:
        api.FPDFPageObj_GetFillColor(part, *channels[:4])
    if stroked.value:
        api.FPDFPageObj_GetStrokeColor(part, *channels[4:])
    return [channel.value for channel in channels]


def _has_substitute_font(text: Any) -> bool:
    """pdfium also substitutes for a font that is embedded but broken. A drawn (Type 3) font has no data."""
    font, size = text.get_font(), ctypes.c_size_t()
    if api.FPDFFont_GetIsEmbedded(font) or font.get_base_name() in STANDARD_FONTS:
        return False
    return bool(api.FPDFFont_GetFontData(font, None, 0, size) and size.value)


def _is_squashed(text: Any) -> bool:
    """pdfium lists no characters for text that was scaled to nothing."""
    a, b, c, d, _, _ = text.get_matrix().get()
    return bool(abs(text.get_font_size()) * min(math.hypot(a, b), math.hypot(c, d)) < _SMALLEST_TYPE)


def _characters(sheet: Any) -> list[tuple[int, int, int]]:
    """Each character with its place, whatever order they were drawn in. Draw the page before this."""
    for part in _parts(sheet, api.FPDF_PAGEOBJ_TEXT):
        left, _, right, _ = part.get_bounds()
        if right - left < _SMALLEST_TYPE:
            widen(part)
    placed = []
    x, y = ctypes.c_double(), ctypes.c_double()
    with closing(sheet.get_textpage()) as text:
        for index in range(text.count_chars()):
            code = api.FPDFText_GetUnicode(text.raw, index)
            if code not in _SPACING:
                api.FPDFText_GetCharOrigin(text.raw, index, x, y)
                placed.append((_snap(y.value), _snap(x.value), code))
    return sorted(placed, key=lambda character: character[:2])
