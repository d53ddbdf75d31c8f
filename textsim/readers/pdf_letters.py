"""Recover words from the positions of a page's letters.

pdfium follows the order of drawing. That gives the right words even when they are drawn shuffled,
but letters drawn shuffled come out as pieces of words, and must be sorted by line and position.
"""

import ctypes
import math
import re
import unicodedata
from bisect import bisect
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

# Scattered pieces make lines of fewer characters and spaces than this, on average.
_SHORT_LINE = 20
_FEW_SPACES = 2
_SAME_LINE = 0.3  # baselines closer than this share of the letters' height
_WORD_GAP = 0.12  # a gap wider than this share of the height; a space is about 0.25
_GLANCE, _SURVEY = 5, 100  # letters sampled to suspect that a page is turned, and to decide it
_HEBREW_OR_ARABIC = "[\u0590-\u065f\u066e-\u06ef\u06fa-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]"  # not their digits
_RIGHT_TO_LEFT = re.compile(f"{_HEBREW_OR_ARABIC}+(?: {_HEBREW_OR_ARABIC}+)*")
_RIGHT_TO_LEFT_WORD = re.compile(f"{_HEBREW_OR_ARABIC}{{2,}}")
# A ligature's letters have one place, so their order cannot be seen. This common one has only one.
_LAM_ALEF = {f"{alef}\u0644": f"\u0644{alef}" for alef in "\u0622\u0623\u0625\u0627"}


class _Letter(NamedTuple):
    """A character, placed along and across its own direction of writing."""

    baseline: float
    start: float
    end: float
    height: float
    character: str


def widen_unseen(api: Any, page: Any) -> bool:
    """Give a width to the text of a loaded page whose font is missing. Tell whether there was any.

    pdfium skips text that covers no area, as letters with no glyph do. An outline has one.
    """
    left, bottom, right, top = (ctypes.c_float() for _ in range(4))
    widened = False
    for index in range(api.FPDFPage_CountObjects(page)):
        item = api.FPDFPage_GetObject(page, index)
        if api.FPDFPageObj_GetType(item) != api.FPDF_PAGEOBJ_TEXT:
            continue
        api.FPDFPageObj_GetBounds(item, left, bottom, right, top)
        if left.value == right.value and not api.FPDFFont_GetIsEmbedded(api.FPDFTextObj_GetFont(item)):
            widen(api, item)
            widened = True
    return widened


def widen(api: Any, item: Any) -> None:
    """Have a text object drawn as an outline, which covers an area."""
    api.FPDFTextObj_SetTextRenderMode(item, api.FPDF_TEXTRENDERMODE_STROKE)
    api.FPDFPageObj_SetStrokeWidth(item, 1.0)
    api.FPDFPageObj_Transform(item, 1, 0, 0, 1, 0, 0)  # has its bounds worked out again


def turns_to_upright(api: Any, page: Any) -> int:
    """How many quarter turns clockwise stand most letters of a text page upright."""
    count = api.FPDFText_CountChars(page)
    if not any(api.FPDFText_GetCharAngle(page, index) for index in _sample(count, _GLANCE)):
        return 0
    matrix, votes = api.FS_MATRIX(), Counter({0: 0})
    for index in _sample(count, _SURVEY):
        if not api.FPDFText_IsGenerated(page, index):
            api.FPDFText_GetMatrix(page, index, matrix)
            turns = round(math.atan2(matrix.b, matrix.a) / (math.pi / 2))
            turns += 2 * (api.FPDFText_GetFontSize(page, index) < 0)
            votes[0 if _is_mirrored(matrix) else turns % 4] += 1
    return votes.most_common(1)[0][0]


def _sample(count: int, size: int) -> range:
    return range(0, count, count // size | 1)  # an odd step, since every other one may be a made-up space


def _is_mirrored(matrix: Any) -> bool:
    """OCR programs mirror Hebrew and Arabic to draw it in reading order; their pages are upright."""
    return bool(matrix.a * matrix.d < matrix.b * matrix.c)


def spell_from_the_right(text: str, api: Any, page: Any) -> str:
    """Put the letters of each Hebrew or Arabic word in the order in which they stand, from right to left.

    pdfium leaves many such words backwards, among them those of Arabic pages that Chrome prints.
    """
    if text.isascii() or not _RIGHT_TO_LEFT_WORD.search(text):
        return text
    astral = [at for at, character in enumerate(text) if character > "\uffff"]
    matrix, x, y = api.FS_MATRIX(), ctypes.c_double(), ctypes.c_double()

    def respell(word: re.Match[str]) -> str:
        start = word.start() + bisect(astral, word.start())  # pdfium counts in UTF-16
        first = api.FPDFText_GetCharIndexFromTextIndex(page, start)
        if api.FPDFText_GetUnicode(page, first) != ord(word[0][0]):
            return word[0]
        api.FPDFText_GetMatrix(page, first, matrix)
        across, up = (1.0, 0.0) if _is_mirrored(matrix) else (matrix.a, matrix.b)
        glyphs: defaultdict[float, str] = defaultdict(str)
        for index, character in enumerate(word[0], first):
            if not (glyphs and unicodedata.combining(character)):  # a mark stays with its letter
                api.FPDFText_GetCharOrigin(page, index, x, y)
            glyphs[x.value * across + y.value * up] += character
        return "".join(_LAM_ALEF.get(glyph, glyph) for _, glyph in sorted(glyphs.items(), reverse=True))

    return _RIGHT_TO_LEFT_WORD.sub(respell, text)


def mend_words(text: str, api: Any, page: Any) -> str:
    """Return `text`, or the text of its pdfium page by position, if that makes pieces whole."""
    breaks = text.count("\n")
    if breaks * _SHORT_LINE <= len(text) or breaks * _FEW_SPACES <= text.count(" "):
        return text
    directions = sorted(_letters_by_direction(api, page).items())
    placed = "\n".join(_spell(line) for _, letters in directions for line in _lines(letters))
    # Short lines may be honest: labels, formulas or vertical writing. Then little joins up.
    words = placed.split()
    joined_up = len(words) < len(text.split()) and 2 * sum(len(word) > 1 for word in words) >= len(words)
    return placed if joined_up else text


def _letters_by_direction(api: Any, page: Any) -> dict[int, list[_Letter]]:
    box, x, y = api.FS_RECTF(), ctypes.c_double(), ctypes.c_double()
    directions: dict[int, list[_Letter]] = {}
    for index in range(api.FPDFText_CountChars(page)):
        character = chr(min(api.FPDFText_GetUnicode(page, index), 0x10FFFF))
        if character in "\0\r\n" or (character == " " and api.FPDFText_IsGenerated(page, index)):
            continue
        api.FPDFText_GetLooseCharBox(page, index, box)
        api.FPDFText_GetCharOrigin(page, index, x, y)
        turns = round(api.FPDFText_GetCharAngle(page, index) / (math.pi / 2)) % 4  # clockwise
        width, height = box.right - box.left, box.top - box.bottom
        if turns == 0:
            place = -y.value, x.value, box.right, height
        elif turns == 1:
            place = -x.value, -y.value, -box.bottom, width
        elif turns == 2:
            place = y.value, -x.value, -box.left, height
        else:
            place = x.value, y.value, box.top, width
        # pdfium took any hyphen that ends one of its false lines for a line-end hyphen.
        character = "-" if character == "\x02" else character
        directions.setdefault(turns, []).append(_Letter(*place, character))
    return directions


def _lines(letters: list[_Letter]) -> Iterator[list[_Letter]]:
    line: list[_Letter] = []
    for letter in sorted(letters, key=lambda letter: letter.baseline):
        if line and letter.baseline - line[-1].baseline > _SAME_LINE * letter.height:
            yield line
            line = []
        line.append(letter)
    yield line


def _spell(line: list[_Letter]) -> str:
    characters = []
    end = math.inf
    for letter in sorted(line, key=lambda letter: letter.start):
        if letter.start - end > _WORD_GAP * letter.height:
            characters.append(" ")
        characters.append(letter.character)
        end = letter.end
    return _RIGHT_TO_LEFT.sub(lambda run: run[0][::-1], "".join(characters))
