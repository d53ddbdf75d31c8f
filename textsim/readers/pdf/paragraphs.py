"""Group a PDF's lines into paragraphs, and find its headings, by their spacing and type size."""

import ctypes
import math
import re
import struct
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain, pairwise
from typing import NamedTuple

from textsim.readers.document import TextBlock
from textsim.readers.pdf.glyphs import Glyphs
from textsim.readers.pdf.hyphens import LINE_ENDINGS, MARK, MARKS, join_halves
from textsim.readers.pdf.pdfium import api
from textsim.readers.pdf.typography import edited, edited_characters

_LINE = re.compile(f"\\S[^\r\n{MARKS}]*[{MARKS}]?")
# Chinese and Japanese break a line anywhere; written downwards, they break it after every character.
_HAN_OR_KANA = "[\u3040-\u30ff\u3400-\u9fff]"
_UNSPACED_BREAK = f"\n(?<={_HAN_OR_KANA}\n)(?={_HAN_OR_KANA})"
_SIX_FLOATS = struct.Struct("6f")
_SIZE_STEP = 0.25  # points
_PARAGRAPH_STEP = 1.35  # a step down of this many ordinary steps starts a paragraph
_LAST_LINE = 0.8  # so does a full stop on a line this much shorter than the one before
_HEADING_SIZE = 1.15  # times the size of most of the text
_HEADING_LINES = 3
_HEADER_LINES = 8  # at most, above the text of a page
_FOOTER_STEP = 2.6  # type sizes, which is more than double spacing
_SPLITS = f"{MARKS}\u2010\xad"


class Line(NamedTuple):
    """A line of text, its distance down the page and its type size."""

    text: str
    depth: float
    size: float


def measure_lines(glyphs: Glyphs, edits: dict[int, str]) -> list[Line]:
    """Measure each line of a page at its middle, away from bullets and initials, and edit its text."""
    text, page, matrix = glyphs.text, glyphs.page, api.FS_MATRIX()
    get_matrix, get_size, into_matrix = api.FPDFText_GetMatrix, api.FPDFText_GetFontSize, ctypes.byref(matrix)
    pieces = edited_characters(text, edits) if edits else None
    lines = []
    # A line break that is edited out no longer ends a line.
    for line in _LINE.finditer(edited(text, dict.fromkeys(edits, "_"))):
        start, end = line.span()
        middle = (start + end - 1) // 2
        while middle > start and text[middle].isspace():  # pdfium makes up spaces, which have no place
            middle -= 1
        index = glyphs.index(middle)
        get_matrix(page, index, into_matrix)
        a, b, c, d, x, y = _SIX_FLOATS.unpack(matrix)
        depth = (x * b - y * a) / (math.hypot(a, b) or 1.0)
        if words := "".join(pieces[start:end]) if pieces else line[0]:
            lines.append(
                Line(words, depth, math.hypot(c, d) * get_size(page, index) // _SIZE_STEP * _SIZE_STEP)
            )
    return lines


def blocks_of(pages: Sequence[list[Line]]) -> list[list[TextBlock]]:
    """The paragraphs and headings of each page of a document."""
    for lines, following in pairwise([*pages, []]):
        _finish_last_word(lines, following)
    characters: defaultdict[float, int] = defaultdict(int)
    for text, _, size in chain.from_iterable(pages):
        characters[size] += len(text)
    large = _HEADING_SIZE * max(characters, key=characters.__getitem__, default=0.0)
    spans = [
        (at, lines[start:stop])
        for at, lines in enumerate(pages)
        if lines
        for start, stop in pairwise([0, *_paragraph_starts(lines, large), len(lines)])
    ]
    texts = join_halves(["\n".join([line.text for line in lines]) for _, lines in spans])
    blocks: list[list[TextBlock]] = [[] for _ in pages]
    for (at, lines), text in zip(spans, texts, strict=True):
        is_heading = lines[0].size > large and len(lines) <= _HEADING_LINES
        blocks[at].append((text if text.isascii() else re.sub(_UNSPACED_BREAK, "", text), is_heading))
    return blocks


def _finish_last_word(lines: list[Line], next_page: list[Line]) -> None:
    """Fetch the rest of a word that is split across pages, past footnotes, footers and headers."""
    for at in [at for at, line in enumerate(lines) if line.text.rstrip().endswith(LINE_ENDINGS)]:
        line, half = lines[at], lines[at].text.rstrip()[:-1]
        if not half[-1:].isalpha() or (at + 1 < len(lines) and _goes_on(line, lines[at + 1])):
            continue
        lines[at] = line._replace(text=f"{half}-")
        for row, other in enumerate(next_page[:_HEADER_LINES]):
            if other.size == line.size and other.text[:1].islower():
                rest, *others = other.text.split(maxsplit=1)
                lines[at] = line._replace(text=f"{half}{MARK}{rest}")
                next_page[row : row + 1] = [other._replace(text=text) for text in others]
                next_page = []
                break


def _goes_on(line: Line, following: Line) -> bool:
    """Whether the next line carries on the text, or is rather a footnote or a page number."""
    if following.text[:1].islower():
        return True
    is_near = following.depth - line.depth < _FOOTER_STEP * line.size
    return is_near and following.size == line.size and not following.text.strip().isdigit()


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
        if (step > wide or ends_early or changes_role) and text[-1] not in _SPLITS:
            yield above + 1
