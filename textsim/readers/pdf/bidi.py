"""Spells a page's Hebrew and Arabic words in reading order.

pdfium reverses each run of such letters, which also reverses a glyph that stands for several. It leaves
some runs of replacement texts (/ActualText) alone, and so leaves words backwards as Chrome prints them.
"""

import codecs
import ctypes
import re
import unicodedata
from bisect import bisect
from collections import defaultdict
from functools import cache
from itertools import chain
from typing import Any

from textsim.readers.pdf.pdfium import api
from textsim.readers.pdf.text_page import is_mirrored

LETTER = "[\u0590-\u065f\u066e-\u06ef\u06fa-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]"  # not their digits
_WORD = f"{LETTER}{LETTER}+"  # compiled when first needed, like all patterns with such large ranges
_PRESENTATION_FORMS = (range(0xFB1D, 0xFE00), range(0xFE70, 0xFEFD))
_NO_CHARACTER = 0xFDD0


def spell_from_the_right(text: str, page: Any) -> str:
    """Put the letters of each word in the order in which they stand, from right to left."""
    if text.isascii() or not re.search(_WORD, text):
        return text
    astral = [at for at, character in enumerate(text) if character > "\uffff"]
    matrix, x, y = api.FS_MATRIX(), ctypes.c_double(), ctypes.c_double()

    def respell(word: re.Match[str]) -> str:
        start = word.start() + bisect(astral, word.start())  # pdfium counts in UTF-16
        first = api.FPDFText_GetCharIndexFromTextIndex(page, start)
        if api.FPDFText_GetUnicode(page, first) != ord(word[0][0]):
            return word[0]
        api.FPDFText_GetMatrix(page, first, matrix)
        across, up = (1.0, 0.0) if is_mirrored(matrix) else (matrix.a, matrix.b)
        places = []
        for index in range(first, first + len(word[0])):
            api.FPDFText_GetCharOrigin(page, index, x, y)
            places.append(x.value * across + y.value * up)
        lettered = {at for at, each in zip(places, word[0], strict=True) if not unicodedata.combining(each)}
        glyphs: defaultdict[float, list[tuple[int, str]]] = defaultdict(list)
        marks: defaultdict[float, str] = defaultdict(str)
        latest = places[0]
        for index, (place, character) in enumerate(zip(places, word[0], strict=True), first):
            if place in lettered or not glyphs:
                glyphs[latest := place].append((index, character))
            else:  # a mark that is drawn apart stays with its letter
                marks[latest] += character
        return "".join(spell_glyph(page, glyphs[at]) + marks[at] for at in sorted(glyphs, reverse=True))

    return re.sub(_WORD, respell, text)


def spell_glyph(page: Any, characters: list[tuple[int, str]]) -> str:
    """The letters of one glyph in reading order, given each with its index in the text page."""
    if len(characters) == 1:
        return characters[0][1]
    indexes, letters = zip(*characters, strict=True)
    listed = "".join(letters)
    item = api.FPDFText_GetTextObject(page, indexes[0])
    if replacement := _replacement(item):
        words = re.findall(f"{LETTER}+", replacement)
        return listed if listed in words else next((w for w in words if sorted(w) == sorted(listed)), listed)
    if sum(not unicodedata.combining(each) for each in listed) < 2:
        return "".join(sorted(listed, key=lambda each: unicodedata.combining(each) > 0))
    matrix = api.FS_MATRIX()
    api.FPDFText_GetMatrix(page, indexes[0], matrix)
    return listed if is_mirrored(matrix) or _is_expanded(item, listed) else listed[::-1]


def _replacement(item: Any) -> str:
    """A text object's /ActualText, which is in reading order."""
    size = ctypes.c_ulong()
    for at in range(api.FPDFPageObj_CountMarks(item)):
        mark = api.FPDFPageObj_GetMark(item, at)
        if api.FPDFPageObjMark_GetParamBlobValue(mark, b"ActualText", None, 0, size):
            written = (ctypes.c_ubyte * size.value)()
            api.FPDFPageObjMark_GetParamBlobValue(mark, b"ActualText", written, size.value, size)
            return str(written, "utf-8" if bytes(written[:3]) == codecs.BOM_UTF8 else "utf-16", "ignore")
    return ""


def _is_expanded(item: Any, listed: str) -> bool:
    """Whether the font gave one ligature character, which pdfium spells out only after reversing the run."""
    ligatures = _ligatures()
    if listed not in ligatures or listed[::-1] not in ligatures:
        return listed in ligatures
    # Both orders have a ligature. A character that the font lacks gets the width of a missing glyph.
    font, width = api.FPDFTextObj_GetFont(item), ctypes.c_float()
    widths = set()
    for code in (_NO_CHARACTER, *ligatures[listed]):
        api.FPDFFont_GetGlyphWidth(font, code, 1.0, width)
        widths.add(width.value)
    return len(widths) > 1


@cache
def _ligatures() -> dict[str, list[int]]:
    found = defaultdict(list)
    for code in chain(*_PRESENTATION_FORMS):
        found[unicodedata.normalize("NFKC", chr(code))].append(code)
    return dict(found)
