"""What a page is made of, and how it looks without its stamps."""

import ctypes
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Any, NamedTuple

import numpy as np

from textsim.pdf.files import Page
from textsim.pdf.near.stamps import Boxes, find_stamps
from textsim.readers.pdf.pdfium import api, call_each
from textsim.readers.pdf.pixels import loaded

LITTLE_TEXT = 200  # characters, as in a caption or "Scanned with..."

_SCAN_COVER, _PICTURE_COVER = 0.5, 0.05  # of the page
_SHAPES_OF_A_DRAWING = 20
_INVISIBLE = api.FPDF_TEXTRENDERMODE_INVISIBLE
_CARRY_FILES = {
    api.FPDF_ANNOT_FILEATTACHMENT,
    api.FPDF_ANNOT_SOUND,
    api.FPDF_ANNOT_MOVIE,
    api.FPDF_ANNOT_SCREEN,
}


class Content(NamedTuple):
    cover: float  # the share of the page that pictures cover
    shapes: int  # how many pictures, paths and shadings it draws
    letters: str  # sorted, without stamps or a scan's invisible text; then any that are hidden with a stamp
    notes: frozenset[tuple[object, ...]]  # what its annotations say
    stamps: Boxes

    @property
    def is_scan(self) -> bool:
        return self.cover >= _SCAN_COVER

    @property
    def is_picture(self) -> bool:
        """Whether its look says more than its text."""
        draws = self.cover >= _PICTURE_COVER or self.shapes >= (_SHAPES_OF_A_DRAWING if self.letters else 1)
        return draws and len(self.letters) <= LITTLE_TEXT

    def may_repeat(self, original: "Content") -> bool:
        """False if this page says or holds something else, whatever the two look like."""
        if not self.notes <= original.notes:
            return False
        if self.is_scan != original.is_scan:
            return True
        return self.letters == original.letters and self.shapes <= original.shapes


def read_content(document: Any, page: Page) -> Content:
    with unstamped(document, page) as (_, content):
        return content


def is_scan(page: Any) -> bool:
    """Of pdfium's handle of a page."""
    return _cover_and_shapes(page)[0] >= _SCAN_COVER


@contextmanager
def unstamped(document: Any, page: Page) -> Iterator[tuple[Any, Content]]:
    """The `pypdfium2.PdfPage`, which will be drawn without its stamps, and what it holds."""
    with loaded(document, page.number - 1) as pdf_page:
        cover, shapes = _cover_and_shapes(pdf_page.raw)
        with closing(pdf_page.get_textpage()) as text_page:
            text = _characters(text_page)
            stamps = find_stamps(pdf_page.raw, text_page.raw, text, page.file.page_count)
            codes = np.frombuffer(text.encode("utf-32-le", "surrogatepass"), "<u4")
            shown = codes > ord(" ")
            shown[stamps.characters] = False
            undrawn = _hide(text_page.raw, text, stamps.characters)
            if cover >= _SCAN_COVER:
                items = call_each(api.FPDFText_GetTextObject, text_page.raw, range(len(text)))
                shown &= np.array(call_each(api.FPDFTextObj_GetTextRenderMode, items, None)) != _INVISIBLE
        letters = np.sort(codes[shown]).tobytes().decode("utf-32-le", "surrogatepass") + undrawn
        yield (
            pdf_page,
            Content(cover, shapes, letters, frozenset(_notes(document, pdf_page, page)), stamps.boxes),
        )


def _hide(text_page: Any, text: str, stamped: list[int]) -> str:
    """Only a whole text object can be hidden. Returns what else those of the stamps say, in order."""
    if not stamped:
        return ""
    for at in stamped:
        api.FPDFTextObj_SetTextRenderMode(api.FPDFText_GetTextObject(text_page, at), _INVISIBLE)
    lines = {(text.rfind("\n", 0, at) + 1, text.find("\n", at) % (len(text) + 1)) for at in stamped}
    beside = sorted({at for line in lines for at in range(*line) if not text[at].isspace()} - set(stamped))
    hidden = set(call_each(api.FPDFText_GetTextObject, text_page, stamped))
    items = call_each(api.FPDFText_GetTextObject, text_page, beside)
    return "".join(text[at] for at, item in zip(beside, items, strict=True) if item in hidden)


def _characters(text_page: Any) -> str:
    """One for each of pdfium's indexes. Its whole text is quicker to get, but may leave some out."""
    count = text_page.count_chars()
    units = (ctypes.c_ushort * (2 * count + 1))()
    text = str(
        memoryview(units)[: max(api.FPDFText_GetText(text_page, 0, count, units) - 1, 0)],
        "utf-16-le",
        "replace",
    )
    if len(text) == count:
        return text
    codes = np.array(call_each(api.FPDFText_GetUnicode, text_page.raw, range(count)), "<u4")
    return codes.tobytes().decode("utf-32-le", "replace")


def _cover_and_shapes(page: Any) -> tuple[float, int]:
    items = call_each(api.FPDFPage_GetObject, page, range(api.FPDFPage_CountObjects(page)))
    pending, area, shapes = [(items, 1.0)], 0.0, 0
    while pending:
        items, scale = pending.pop()
        for address, kind in zip(items, call_each(api.FPDFPageObj_GetType, items, None), strict=True):
            shapes += kind not in (api.FPDF_PAGEOBJ_TEXT, api.FPDF_PAGEOBJ_FORM)
            if kind in (api.FPDF_PAGEOBJ_IMAGE, api.FPDF_PAGEOBJ_FORM):
                item, matrix = ctypes.cast(address, api.FPDF_PAGEOBJECT), api.FS_MATRIX()
                api.FPDFPageObj_GetMatrix(item, matrix)
                own = scale * abs(matrix.a * matrix.d - matrix.b * matrix.c)
                if kind == api.FPDF_PAGEOBJ_IMAGE:
                    area += own
                else:
                    count = api.FPDFFormObj_CountObjects(item)
                    pending.append((call_each(api.FPDFFormObj_GetObject, item, range(count)), own))
    width, height = api.FPDF_GetPageWidthF(page), api.FPDF_GetPageHeightF(page)
    return area / max(width * height, 1), shapes


def _notes(document: Any, pdf_page: Any, page: Page) -> Iterator[tuple[object, ...]]:
    for index in range(api.FPDFPage_GetAnnotCount(pdf_page)):
        note = api.FPDFPage_GetAnnot(pdf_page, index)
        kind = api.FPDFAnnot_GetSubtype(note)
        said: list[object] = [
            _string(api.FPDFAnnot_GetStringValue, note, key)
            for key in (b"Contents", b"RC", b"T", b"V", b"AS")
        ]
        if kind == api.FPDF_ANNOT_WIDGET and document.formenv:
            said.append(_string(api.FPDFAnnot_GetFormFieldValue, document.formenv, note))
        elif kind == api.FPDF_ANNOT_LINK:
            link = api.FPDFAnnot_GetLink(note)
            said.append(
                _string(api.FPDFAction_GetURIPath, document, api.FPDFLink_GetAction(link), unit=ctypes.c_char)
            )
            said.append(api.FPDFDest_GetDestPageIndex(document, api.FPDFLink_GetDest(document, link)))
        elif kind in _CARRY_FILES:
            said.append(page)  # they are not compared, so no other page has the same
        api.FPDFPage_CloseAnnot(note)
        yield kind, *said


def _string(function: Any, *arguments: Any, unit: Any = api.FPDF_WCHAR) -> bytes:
    """pdfium gives the size at a first call, and the string at a second."""
    size = function(*arguments, None, 0)
    buffer = (unit * size)()
    function(*arguments, buffer, size)
    return bytes(buffer)
