"""Recover words from the positions of a page's letters.

pdfium follows the order of drawing. That gives the right words even when they are drawn shuffled,
but letters drawn shuffled come out as pieces of words, and must be sorted by line and position.
"""

import math
import re
from collections.abc import Iterator
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np

from textsim.readers.pdf.bidi import LETTER, spell_glyph
from textsim.readers.pdf.pdfium import api, call_each

# Scattered pieces make lines of fewer characters and spaces than this, on average.
_SHORT_LINE = 20
_FEW_SPACES = 2
_SAME_LINE = 0.3  # baselines closer than this share of the letters' height
_WORD_GAP = 0.12  # a gap wider than this share of the height; a space is about 0.25
_RIGHT_TO_LEFT = f"{LETTER}+(?: {LETTER}+)*"


class _Letter(NamedTuple):
    """A character, placed along and across its own direction of writing."""

    baseline: float
    start: float
    end: float
    height: float
    number: int
    character: str


def mend_words(text: str, page: Any) -> str:
    """Return `text`, or the text of its pdfium page by position, if that makes pieces whole."""
    breaks = text.count("\n")
    if breaks * _SHORT_LINE <= len(text) or breaks * _FEW_SPACES <= text.count(" "):
        return text
    directions = sorted(_letters_by_direction(page).items())
    placed = "\n".join(_spell(line, page) for _, letters in directions for line in _lines(letters))
    # Labels, formulas and vertical writing have short lines too, but sorting joins few of their letters.
    words = placed.split()
    joined_up = len(words) < len(text.split()) and 2 * sum(len(word) > 1 for word in words) >= len(words)
    return placed if joined_up else text


def _letters_by_direction(page: Any) -> dict[int, list[_Letter]]:
    codes = call_each(api.FPDFText_GetUnicode, page, range(api.FPDFText_CountChars(page)))
    # pdfium took any hyphen that ends one of its false lines for a line-end hyphen.
    characters = {
        index: "-" if code == 2 else chr(min(code, 0x10FFFF))
        for index, code in enumerate(codes)
        if code not in (0, 10, 13) and not (code == ord(" ") and api.FPDFText_IsGenerated(page, index))
    }
    indexes = list(characters)
    boxes, (x, y) = np.zeros((len(indexes), 4), np.float32), np.zeros((2, len(indexes)))
    call_each(api.FPDFText_GetLooseCharBox, page, indexes, boxes)
    call_each(api.FPDFText_GetCharOrigin, page, indexes, x, y)
    angles = np.nan_to_num(call_each(api.FPDFText_GetCharAngle, page, indexes))
    turns = np.rint(angles / (math.pi / 2)).astype(int) % 4  # clockwise
    left, top, right, bottom = boxes.T.astype(float)
    with np.errstate(invalid="ignore"):
        width, height = right - left, top - bottom
    by_turn = [(-y, x, right, height), (-x, -y, -bottom, width), (y, -x, -left, height), (x, y, top, width)]
    places = np.choose(turns, by_turn).tolist()
    directions: dict[int, list[_Letter]] = {}
    for turn, letter in zip(turns.tolist(), map(_Letter, *places, indexes, characters.values()), strict=True):
        directions.setdefault(turn, []).append(letter)
    return directions


def _lines(letters: list[_Letter]) -> Iterator[list[_Letter]]:
    line: list[_Letter] = []
    for letter in sorted(letters, key=lambda letter: letter.baseline):
        if line and letter.baseline - line[-1].baseline > _SAME_LINE * letter.height:
            yield line
            line = []
        line.append(letter)
    yield line


def _spell(line: list[_Letter], page: Any) -> str:
    pieces = []
    end = math.inf
    for _, at_one_place in groupby(
        sorted(line, key=lambda letter: letter.start), lambda letter: letter.start
    ):
        glyph = list(at_one_place)
        if glyph[0].start - end > _WORD_GAP * glyph[0].height:
            pieces.append(" ")
        letters = "".join([letter.character for letter in glyph])
        if len(glyph) > 1 and re.fullmatch(_RIGHT_TO_LEFT, letters):  # to be reversed with its run
            letters = spell_glyph(page, [(letter.number, letter.character) for letter in glyph])[::-1]
        pieces.append(letters)
        end = glyph[-1].end
    text = "".join(pieces)
    return text if text.isascii() else re.sub(_RIGHT_TO_LEFT, lambda run: run[0][::-1], text)
