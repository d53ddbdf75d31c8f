"""Digests of what a page shows, from cheap to conclusive, for copies that were written out anew.

Characters, paths and pictures count even where they are invisible, covered or off the page.
None means that pdfium could not read all of a page, so that nothing is proven about it.
"""

import ctypes
import math
from collections.abc import Iterator
from contextlib import closing
from hashlib import sha256
from typing import Any, NamedTuple

import numpy as np

from textsim.pdf.files import Page
from textsim.pdf.identity.structure import STANDARD_FONTS
from textsim.pdf.render import drawn, loaded
from textsim.readers.pdf.pdfium import api, call_each, pdfium
from textsim.readers.pdf.text_page import draw_as_outline

_DOTS_PER_INCH = 144
_DEEPEST_FORM = 1000
# Places are rounded to whole points, with the boundary far from the round figures that programs write.
_ROUNDING_OFFSET = 0.3713
_SMALLEST_TYPE = 0.1  # points
_SPACING = list(b" \r\n")  # pdfium guesses these from gaps
_LOSSY = {"DCTDecode", "JPXDecode"}
_FAX = {"CCITTFaxDecode", "JBIG2Decode"}


class PageSummary(NamedTuple):
    """What is known of a page without decoding a picture."""

    shapes: bytes  # a digest of its paths, its pictures' sizes, and the data of the lossy ones
    fax_codings: frozenset[str] | None  # those of its lossless pictures; None if one has another coding
    lossless_data: tuple[bytes, ...]  # a digest of each lossless picture, still coded
    has_pictures: bool


def summarize(document: Any, page: Page) -> PageSummary:
    shapes, lossless, codings = [], [], set()
    with loaded(document, page) as pdf_page:
        for part in _parts(pdf_page, api.FPDF_PAGEOBJ_PATH, api.FPDF_PAGEOBJ_SHADING):
            shapes.append(repr((_extent(part), api.FPDFPath_CountSegments(part), _colours(part))))
        paths = len(shapes)
        for picture in _parts(pdf_page, api.FPDF_PAGEOBJ_IMAGE):
            coding = "".join(picture.get_filters(skip_simple=True))
            data = sha256(picture.get_data(decode_simple=coding != "")).digest()
            shapes.append(repr((_extent(picture), picture.get_px_size(), coding in _LOSSY and data)))
            if coding not in _LOSSY:
                lossless.append(data)
                codings.add(coding)
    fax_codings = frozenset(codings) if codings <= _FAX else None
    return PageSummary(_digest(sorted(shapes)), fax_codings, tuple(lossless), len(shapes) > paths)


def digest_pictures(document: Any, page: Page) -> bytes | None:
    """Every pixel of the page's pictures, at their own resolution."""
    digests = []
    with loaded(document, page) as pdf_page:
        for picture in _parts(pdf_page, api.FPDF_PAGEOBJ_IMAGE):
            try:
                with closing(picture.get_bitmap()) as bitmap:
                    bitmap.warn_on_close = False  # no view of it outlives this block
                    digests.append(sha256(bitmap.to_numpy().tobytes()).digest())
            except pdfium.PdfiumError:
                return None
    return _digest(digests)


def digest_rendering(document: Any, page: Page) -> bytes | None:
    """The page's characters and its colour pixels."""
    with loaded(document, page) as pdf_page:
        texts = list(_parts(pdf_page, api.FPDF_PAGEOBJ_TEXT))
        if any(_has_substitute_font(text) or _is_squashed(text) for text in texts):
            return None
        with drawn(pdf_page, _DOTS_PER_INCH) as pixels:
            inked = pixels.min(axis=(1, 2)) < 255  # hashing is slow, and most rows are white
            hasher = sha256(inked.tobytes())
            for start, stop in np.flatnonzero(np.diff(inked, prepend=False, append=False)).reshape(-1, 2):
                hasher.update(np.ascontiguousarray(pixels[start:stop]).data)
            hasher.update(repr(pixels.shape).encode())
        return hasher.digest() + sha256(_characters(pdf_page, texts)).digest()


def _digest(value: object) -> bytes:
    return sha256(repr(value).encode()).digest()


def _parts(pdf_page: Any, *kinds: int) -> Iterator[Any]:
    yield from pdf_page.get_objects(kinds, max_depth=_DEEPEST_FORM)


def _extent(part: Any) -> list[float]:
    left, bottom, right, top = part.get_bounds()
    return [(side + _ROUNDING_OFFSET) // 1 for side in (right - left, top - bottom)]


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


def _characters(pdf_page: Any, texts: list[Any]) -> bytes:
    """Each character with its place, whatever order they were drawn in. Draw the page before this."""
    for part in texts:
        left, _, right, _ = part.get_bounds()
        if right - left < _SMALLEST_TYPE:
            draw_as_outline(part)
    with closing(pdf_page.get_textpage()) as text:
        codes = np.array(call_each(api.FPDFText_GetUnicode, text.raw, range(text.count_chars())), float)
        indexes = np.flatnonzero(~np.isin(codes, _SPACING))
        places = np.zeros((2, len(indexes)))
        call_each(api.FPDFText_GetCharOrigin, text.raw, indexes.tolist(), *places)
    places = np.floor(places + _ROUNDING_OFFSET)
    return np.vstack([places, codes[indexes]])[:, np.lexsort(places)].tobytes()
