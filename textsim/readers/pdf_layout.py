"""Recover words from the positions of a page's letters.

pdfium follows the order of drawing. That gives the right words even when they are drawn shuffled,
but letters drawn shuffled come out as pieces of words, and must be sorted by line and position.
"""

import ctypes
import math
from collections.abc import Iterator
from typing import Any, NamedTuple

_SHORT_LINE = 20  # scattered pieces break the line more often than once in this many characters
_SAME_LINE = 0.3  # baselines closer than this share of the letters' height
_WORD_GAP = 0.12  # a gap wider than this share of the height; a space is about 0.25


class _Letter(NamedTuple):
    """A character, placed along and across its own direction of writing."""

    baseline: float
    start: float
    end: float
    height: float
    character: str


def mend_words(text: str, api: Any, page: Any) -> str:
    """Return `text`, or the text of its pdfium page by position, if that makes pieces whole."""
    if text.count("\n") * _SHORT_LINE <= len(text):
        return text
    directions = sorted(_letters_by_direction(api, page).items())
    placed = "\n".join(_spell(line) for _, letters in directions for line in _lines(letters))
    # Short lines may be honest: labels, or vertical writing. Then nothing joins up.
    return placed if len(placed.split()) < len(text.split()) else text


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
    return "".join(characters)
