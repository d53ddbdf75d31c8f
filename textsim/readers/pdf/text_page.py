"""Loads a page's characters, having first mended what would make pdfium skip or misjudge them.

The document looks the same afterwards.
"""

import math
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from itertools import compress
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from textsim.errors import InputError
from textsim.readers.pdf.overprint import hide_overprints
from textsim.readers.pdf.pdfium import api, call_each, page_object, pdfium

_QUICK_SAMPLE, _FULL_SAMPLE = 5, 100  # letters that are read to suspect that a page is turned, and to decide


class TextPage(NamedTuple):
    """pdfium's handles of a page and of its characters, and what the page is made of."""

    page: Any
    characters: Any
    text_objects: int
    has_picture: bool


@contextmanager
def text_page(document: Any, index: int, source: str) -> Iterator[TextPage]:
    """A page's characters, through the C interface, which spares pypdfium2's object tracking."""
    with _loaded(document, index, source, 0) as page:
        if not (turns := _turns_to_upright(page.characters)):
            yield page
            return
    with _loaded(document, index, source, turns) as page:
        yield page


@contextmanager
def _loaded(document: Any, index: int, source: str, turns: int) -> Iterator[TextPage]:
    page, characters = api.FPDF_LoadPage(document.raw, index), None
    try:
        with _turned(page, turns) if turns else nullcontext():
            items, has_picture = _text_objects(page)
            bounds = np.zeros((4, len(items)), np.float32)  # left, bottom, right and top
            call_each(api.FPDFPageObj_GetBounds, items, None, *bounds)
            _outline_glyphless_text(items, bounds)
            characters = _load_characters(page)
            if characters and hide_overprints(bounds, characters):
                api.FPDFText_ClosePage(characters)
                characters = _load_characters(page)
        if not characters:
            raise InputError(source, f"page {index + 1} is damaged")
        yield TextPage(page, characters, len(items), has_picture)
    finally:
        api.FPDFText_ClosePage(characters)
        api.FPDF_ClosePage(page)


def _load_characters(page: Any) -> Any:
    """Load them as if the page had no /Rotate: pdfium orders each line from the viewer's left."""
    turns = api.FPDFPage_GetRotation(page)
    if turns <= 0:
        return api.FPDFText_LoadPage(page)
    api.FPDFPage_SetRotation(page, 0)
    try:
        return api.FPDFText_LoadPage(page)
    finally:
        api.FPDFPage_SetRotation(page, turns)  # it is stored in the document, which may yet be drawn


def _text_objects(page: Any) -> tuple[list[int], bool]:
    """Their addresses, in form XObjects too, and whether a picture lies among them."""
    items: list[int] = []
    has_picture = False
    pending = [call_each(api.FPDFPage_GetObject, page, range(api.FPDFPage_CountObjects(page)))]
    while pending:
        members = pending.pop()
        kinds = call_each(api.FPDFPageObj_GetType, members, None)
        if kinds.count(api.FPDF_PAGEOBJ_TEXT) == len(kinds):
            items += members
            continue
        has_picture |= api.FPDF_PAGEOBJ_IMAGE in kinds
        for member, kind in zip(members, kinds, strict=True):
            if kind == api.FPDF_PAGEOBJ_TEXT:
                items.append(member)
            elif kind == api.FPDF_PAGEOBJ_FORM:
                form = page_object(member)
                pending.append(
                    call_each(api.FPDFFormObj_GetObject, form, range(api.FPDFFormObj_CountObjects(form)))
                )
    return items, has_picture


def _outline_glyphless_text(items: list[int], bounds: NDArray[np.float32]) -> None:
    """Give a width to text whose font is missing, so that its letters have no glyphs."""
    for address in compress(items, (bounds[0] == bounds[2]).tolist()):
        item = page_object(address)
        if not api.FPDFFont_GetIsEmbedded(api.FPDFTextObj_GetFont(item)):
            draw_as_outline(item)


def draw_as_outline(item: Any) -> None:
    """Have a text object drawn as an outline: pdfium skips text that covers no area."""
    api.FPDFTextObj_SetTextRenderMode(item, api.FPDF_TEXTRENDERMODE_STROKE)
    api.FPDFPageObj_SetStrokeWidth(item, 1.0)
    api.FPDFPageObj_Transform(item, 1, 0, 0, 1, 0, 0)  # has its bounds worked out again


def _turns_to_upright(page: Any) -> int:
    """How many quarter turns clockwise stand most letters of a text page upright."""
    count = api.FPDFText_CountChars(page)
    if not any(api.FPDFText_GetCharAngle(page, index) for index in _sample(count, _QUICK_SAMPLE)):
        return 0
    matrix, votes = api.FS_MATRIX(), Counter({0: 0})
    for index in _sample(count, _FULL_SAMPLE):
        if not api.FPDFText_IsGenerated(page, index):
            api.FPDFText_GetMatrix(page, index, matrix)
            turns = round(math.atan2(matrix.b, matrix.a) / (math.pi / 2))
            turns += 2 * (api.FPDFText_GetFontSize(page, index) < 0)
            votes[0 if is_mirrored(matrix) else turns % 4] += 1
    return votes.most_common(1)[0][0]


def _sample(count: int, size: int) -> range:
    return range(0, count, count // size | 1)  # an odd step, since every other one may be a made-up space


def is_mirrored(matrix: Any) -> bool:
    """OCR programs mirror Hebrew and Arabic to draw it in reading order; their pages are upright."""
    return bool(matrix.a * matrix.d < matrix.b * matrix.c)


@contextmanager
def _turned(page: Any, turns: int) -> Iterator[None]:
    """Turn the text itself, since pdfium finds lines and gaps along the page's axes, whatever its /Rotate."""
    box = api.FS_RECTF()
    api.FPDF_GetPageBoundingBox(page, box)
    edges = box.left, box.bottom, box.right, box.top
    cos, sin = ((1, 0), (0, 1), (-1, 0), (0, -1))[turns]
    turn = pdfium.PdfMatrix(cos, -sin, sin, cos)
    left, bottom, right, top = turn.on_rect(*edges)
    _transform_text(page, turn.translate(-left, -bottom))
    _resize(page, 0, 0, right - left, top - bottom)
    try:
        yield
    finally:
        _resize(page, *edges)


def _resize(page: Any, *edges: float) -> None:
    api.FPDFPage_SetMediaBox(page, *edges)
    api.FPDFPage_SetCropBox(page, *edges)


def _transform_text(page: Any, transform: Any) -> None:
    outer = [api.FPDFPage_GetObject(page, at) for at in range(api.FPDFPage_CountObjects(page))]
    own, pending = api.FS_MATRIX(), [(outer, transform)]
    while pending:
        items, matrix = pending.pop()
        for item in items:
            kind = api.FPDFPageObj_GetType(item)
            if kind == api.FPDF_PAGEOBJ_TEXT:
                api.FPDFPageObj_Transform(item, *matrix.get())
            elif kind == api.FPDF_PAGEOBJ_FORM:  # whose text is judged along the form's own axes
                api.FPDFPageObj_GetMatrix(item, own)
                api.FPDFPageObj_SetMatrix(item, pdfium.PdfMatrix().to_raw())
                inner = [
                    api.FPDFFormObj_GetObject(item, at) for at in range(api.FPDFFormObj_CountObjects(item))
                ]
                pending.append((inner, pdfium.PdfMatrix.from_raw(own).multiply(matrix)))
