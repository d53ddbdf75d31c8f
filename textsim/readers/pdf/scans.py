"""Tells scanned pages from pages of text, so that a stamp or cover sheet never stands for a document."""

import re
import zlib
from collections import Counter
from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

from textsim.readers.pdf.pdfium import api, pdfium
from textsim.readers.pdf.pixels import SIDE_TO_SEE_INK, draw, is_blank, is_writing, loaded

_LONGEST_STAMP = 2000  # characters, if it is repeated from page to page, like a court's or an archive's
_LONGEST_LONE_STAMP = 400  # characters, if it is not repeated or not in the margin
_LONGEST_NOTE = 120  # characters, if it is on one page only: "Received 3 May"
_LONGEST_COVER = 500  # characters, if it takes several pages
_LARGE_PICTURE, _WHOLE_PAGE = 0.25, 0.75  # shares of the page's area
_SMALLEST_SHEET = 36  # points
_MARGIN = 0.12  # of the page's width and height
_SMALL_PRINT = 0.03  # the height of a line, as a share of the page's longer side
_PAGES_TO_DRAW = 12  # at most, to judge a document


class _Layout(NamedTuple):
    pictures: float  # the share of the page that they cover
    has_text_layer: bool  # text that is invisible or behind a picture, as OCR programs write it
    only_margins: bool  # all text is small print near an edge
    is_empty: bool
    checksum: int  # of the pictures, if there is text outside the margins


class Scans(NamedTuple):
    """The pages (counted from 0) whose text may not be all that they say."""

    wordless: list[int]  # no text, or only a stamp
    captioned: list[int]  # a few words on a picture that fills the page: a slide, or a scan with a note

    @property
    def all(self) -> list[int]:
        return sorted(self.wordless + self.captioned)


def find_scans(document: Any, texts: Sequence[str], have_pictures: Sequence[bool]) -> Scans:
    """Find the pages that may be scans, given the text of each, without drawing any."""
    short = {
        at: _unnumbered_lines(text)
        for at, text in enumerate(texts)
        if len(text) <= _LONGEST_STAMP and (have_pictures[at] or not text)
    }
    repeated = _stamps(short.values())
    layouts = {
        at: _layout(document, at)
        for at, lines in short.items()
        if sum(map(len, lines - repeated)) <= _LONGEST_LONE_STAMP
    }
    pictured = {
        at: short[at]
        for at, layout in layouts.items()
        # Much repeated text in the middle of a page is a form on a letterhead.
        if layout.pictures >= _LARGE_PICTURE
        and (layout.only_margins or len(texts[at]) <= _LONGEST_LONE_STAMP)
    }
    # Invoices or tickets: several lines amid one picture that every such page has.
    typed_on = [at for at, lines in pictured.items() if len(lines) > 1 and not layouts[at].only_margins]
    if len(typed_on) == len(pictured) > 1 and len({layouts[at].checksum for at in typed_on}) == 1:
        pictured = {}
    stamps = _stamps(pictured.values())
    scans = Scans([], [])
    for at, layout in layouts.items():
        if not any(map(str.isalnum, texts[at])):
            if not layout.is_empty:
                scans.wordless.append(at)
        elif at in pictured:
            own = sum(map(len, pictured[at] - stamps))
            if not own:
                scans.wordless.append(at)
            elif own <= _LONGEST_NOTE and layout.pictures >= _WHOLE_PAGE and not layout.has_text_layer:
                is_lone_stamp = len(pictured) == 1 and layout.only_margins
                (scans.wordless if is_lone_stamp else scans.captioned).append(at)
    return scans


def is_mostly_scans(document: Any, texts: Sequence[str], scans: Scans) -> bool:
    """Whether half of the pages or more are scans. Blank sheets do not count either way."""
    suspects = scans.all
    wordless = set(scans.wordless)
    readable = [len(text) for at, text in enumerate(texts) if text and at not in wordless]
    if not suspects or len(suspects) < len(readable) - len(scans.captioned):
        return False
    # Beside real text, photographs are no scans. Beside a mere cover sheet, they are the document.
    only_cover = not scans.captioned and (
        sum(readable) <= _LONGEST_COVER
        or (len(readable) == 1 < len(suspects) and readable[0] <= _LONGEST_STAMP)
    )
    sample = suspects[:: len(suspects) // _PAGES_TO_DRAW + 1 | 1]  # an odd step, since backs are often blank
    scanned = slides = 0
    for at in sample:
        pixels = draw(document, at, longest_side=SIDE_TO_SEE_INK)
        if not is_blank(pixels) if only_cover and _layout(document, at).pictures else is_writing(pixels):
            scanned += 1
        elif at not in wordless:
            slides += 1
    pages_each = len(suspects) / len(sample)
    return scanned > 0 and (scanned - slides) * pages_each >= len(readable) - len(scans.captioned)


def _stamps(pages: Collection[set[str]]) -> set[str]:
    """The lines that half of some pages repeat."""
    repeats = Counter(line for lines in pages for line in lines)
    return {line for line, count in repeats.items() if count > 1 and 2 * count >= len(pages)}


def _unnumbered_lines(text: str) -> set[str]:
    """Stamps differ only in their numbers."""
    return {re.sub(r"[\d\s]+", "", line) for line in text.splitlines()} - {""}


def _layout(document: Any, index: int) -> _Layout:
    with loaded(document, index) as page:
        left, bottom, right, top = page.get_bbox()
        width, height = max(right - left, 1.0), max(top - bottom, 1.0)
        pictures, texts, has_text_layer, only_margins = 0.0, 0, False, True
        images = []
        for item in page.get_objects([api.FPDF_PAGEOBJ_IMAGE, api.FPDF_PAGEOBJ_TEXT]):
            x0, y0, x1, y1 = _bounds_on_page(item)
            if item.type == api.FPDF_PAGEOBJ_IMAGE:
                share = (x1 - x0) * (y1 - y0) / (width * height)
                pictures += share
                images.append(item)
                has_text_layer |= texts > 0 and share >= _WHOLE_PAGE
                continue
            texts += 1
            has_text_layer |= api.FPDFTextObj_GetTextRenderMode(item) == api.FPDF_TEXTRENDERMODE_INVISIBLE
            from_edge = min(
                (x1 - left) / width, (right - x0) / width, (y1 - bottom) / height, (top - y0) / height
            )
            only_margins &= from_edge <= _MARGIN and min(x1 - x0, y1 - y0) <= _SMALL_PRINT * max(
                width, height
            )
        pictures *= min(width, height) >= _SMALLEST_SHEET
        checksum = 0 if only_margins else sum(zlib.crc32(image.get_data()) for image in images)
        return _Layout(pictures, has_text_layer, only_margins, not api.FPDFPage_CountObjects(page), checksum)


def _bounds_on_page(item: Any) -> tuple[float, float, float, float]:
    matrix, form = pdfium.PdfMatrix(), item.container
    while form is not None:
        matrix, form = matrix.multiply(form.get_matrix()), form.container
    left, bottom, right, top = matrix.on_rect(*item.get_bounds())
    return left, bottom, right, top
