"""Group a PDF's lines into paragraphs, and find its headings, by their spacing and type size."""

import ctypes
import math
import re
import struct
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain, pairwise
from typing import Any, NamedTuple

from textsim.readers.document import TextBlock
from textsim.readers.pdf.pdfium import api

LINE_END_HYPHENS = "\ufffe\x02"  # pdfium's marks, which it follows with no line break
_LINE = re.compile(f"\\S[^\r\n{LINE_END_HYPHENS}]*[{LINE_END_HYPHENS}]?")
# Chinese and Japanese break a line anywhere; written downwards, they break it after every character.
_HAN_OR_KANA = "[\u3040-\u30ff\u3400-\u9fff]"
_UNSPACED_BREAK = f"\n(?<={_HAN_OR_KANA}\n)(?={_HAN_OR_KANA})"
_SIX_FLOATS = struct.Struct("6f")
_SIZE_STEP = 0.25  # points
_PARAGRAPH_STEP = 1.35  # a step down of this many ordinary steps starts a paragraph
_LAST_LINE = 0.8  # so does a full stop on a line this much shorter than the one before
_HEADING_SIZE = 1.15  # times the size of most of the text
_HEADING_LINES = 3


class Line(NamedTuple):
    """A line of text, its distance down the page and its type size."""

    text: str
    depth: float
    size: float


def measure_lines(text: str, page: Any) -> list[Line]:
    """Measure each line of a pdfium text page at its middle, away from bullets and initials."""
    matrix = api.FS_MATRIX()
    get_matrix, get_size, into_matrix = api.FPDFText_GetMatrix, api.FPDFText_GetFontSize, ctypes.byref(matrix)
    one_to_one = api.FPDFText_CountChars(page) == len(text)
    lines = []
    for line in _LINE.finditer(text):
        start, end = line.span()
        middle = (start + end - 1) // 2
        while text[middle].isspace():  # pdfium makes up spaces, which have no place
            middle -= 1
        index = middle if one_to_one else api.FPDFText_GetCharIndexFromTextIndex(page, middle)
        get_matrix(page, index, into_matrix)
        a, b, c, d, x, y = _SIX_FLOATS.unpack(matrix)
        depth = (x * b - y * a) / (math.hypot(a, b) or 1.0)
        lines.append(
            Line(line[0], depth, math.hypot(c, d) * get_size(page, index) // _SIZE_STEP * _SIZE_STEP)
        )
    return lines


def without_hyphens(text: str) -> str:
    """Join the words that were split at the end of a line."""
    for hyphen in LINE_END_HYPHENS:
        text = text.replace(f"{hyphen}\n", "").replace(hyphen, "")
    return text


def blocks_of(pages: Sequence[Sequence[Line]]) -> Iterator[TextBlock]:
    """Yield the paragraphs and headings of a whole document."""
    characters: defaultdict[float, int] = defaultdict(int)
    for text, _, size in chain.from_iterable(pages):
        characters[size] += len(text)
    large = _HEADING_SIZE * max(characters, key=characters.__getitem__, default=0.0)
    for lines in filter(None, pages):
        for start, stop in pairwise([0, *_paragraph_starts(lines, large), len(lines)]):
            text = without_hyphens("\n".join([line.text for line in lines[start:stop]]))
            text = text if text.isascii() else re.sub(_UNSPACED_BREAK, "", text)
            yield text, lines[start].size > large and stop - start <= _HEADING_LINES


def _paragraph_starts(lines: Sequence[Line], large: float) -> Iterator[int]:
    texts, depths, sizes = zip(*lines, strict=True)
    # Steps are counted in type sizes, so that headings and footnotes keep their lines together.
    steps = [
        (depth - above) / (size or 1.0)
        for (above, depth), size in zip(pairwise(depths), map(max, pairwise(sizes)), strict=True)
    ]
    downward = sorted([step for step in steps if step > 0.9])
    wide = _PARAGRAPH_STEP * downward[len(downward) // 3] if downward else math.inf
    longest = 0.0
    for above, step in enumerate(steps):
        text = texts[above]
        ends_early = len(text) < longest and text.rstrip().endswith((".", "!", "?", "。"))
        longest = _LAST_LINE * len(text)
        changes_role = (sizes[above] > large) != (sizes[above + 1] > large)
        if (step > wide or ends_early or changes_role) and text[-1] not in LINE_END_HYPHENS:
            yield above + 1
