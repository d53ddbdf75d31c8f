"""Group a PDF's lines into paragraphs, and find its headings, by their spacing and type size."""

import ctypes
import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

from textsim.readers.document import Block

LINE_END_HYPHENS = "\ufffe\x02"  # pdfium's marks, which it follows with no line break
_LINE = re.compile(f"\\S[^\r\n{LINE_END_HYPHENS}]*[{LINE_END_HYPHENS}]?")
# Chinese and Japanese break a line anywhere; written downwards, they break it after every character.
_HAN_OR_KANA = "[\u3040-\u30ff\u3400-\u9fff]"
_UNSPACED_BREAK = re.compile(f"\n(?<={_HAN_OR_KANA}\n)(?={_HAN_OR_KANA})")
_PARAGRAPH_STEP = 1.35  # a step down of this many ordinary steps starts a paragraph
_LAST_LINE = 0.8  # so does a full stop on a line this much shorter than the one before
_HEADING_SIZE = 1.15  # times the size of most of the text
_HEADING_LINES = 3


class Line(NamedTuple):
    """A line of text, its distance down the page and its type size."""

    text: str
    depth: float
    size: float


def measure_lines(text: str, api: Any, page: Any) -> list[Line]:
    """Measure each line of a pdfium text page at its middle, away from bullets and initials."""
    matrix, x, y = api.FS_MATRIX(), ctypes.c_double(), ctypes.c_double()
    lines = []
    for line in _LINE.finditer(text):
        words = line[0]
        middle = line.start() + len(words[: len(words) // 2 + 1].rstrip()) - 1
        index = api.FPDFText_GetCharIndexFromTextIndex(page, middle)
        api.FPDFText_GetMatrix(page, index, matrix)
        api.FPDFText_GetCharOrigin(page, index, x, y)
        scale = math.hypot(matrix.c, matrix.d) or 1.0
        turn = math.atan2(matrix.b, matrix.a)
        depth = x.value * math.sin(turn) - y.value * math.cos(turn)
        lines.append(Line(words, depth, round(scale * api.FPDFText_GetFontSize(page, index), 1)))
    return lines


def without_hyphens(text: str) -> str:
    """Join the words that were split at the end of a line."""
    for hyphen in LINE_END_HYPHENS:
        text = text.replace(hyphen, "")
    return text


def blocks_of(pages: Sequence[Sequence[Line]]) -> Iterator[Block]:
    """Yield the paragraphs and headings of a whole document."""
    sizes: Counter[float] = Counter()
    for lines in pages:
        for line in lines:
            sizes[line.size] += len(line.text)
    large = _HEADING_SIZE * max(sizes, key=sizes.__getitem__, default=0.0)
    for lines in filter(None, pages):
        for start, stop in pairwise([0, *_paragraph_starts(lines, large), len(lines)]):
            text = "".join(
                line.text[:-1] if line.text[-1] in LINE_END_HYPHENS else f"{line.text}\n"
                for line in lines[start:stop]
            )
            text = _UNSPACED_BREAK.sub("", without_hyphens(text))
            yield text, lines[start].size > large and stop - start <= _HEADING_LINES


def _paragraph_starts(lines: Sequence[Line], large: float) -> Iterator[int]:
    # Steps are counted in type sizes, so that headings and footnotes keep their lines together.
    steps = [
        (line.depth - above.depth) / (max(above.size, line.size) or 1.0) for above, line in pairwise(lines)
    ]
    downward = sorted(step for step in steps if step > 0.9)
    wide = _PARAGRAPH_STEP * downward[len(downward) // 3] if downward else math.inf
    for position, step in enumerate(steps, 1):
        above, line = lines[position - 1], lines[position]
        if above.text[-1] in LINE_END_HYPHENS:
            continue
        ends_early = above.text.rstrip().endswith((".", "!", "?", "。")) and len(
            above.text
        ) < _LAST_LINE * len(lines[max(position - 2, 0)].text)
        if step > wide or ends_early or (above.size > large) != (line.size > large):
            yield position
