"""What differs between two look-alike pages: which words, and which parts of the picture."""

import io
import re
from difflib import SequenceMatcher
from itertools import takewhile
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from textsim.pdf.files import Page
from textsim.pdf.render import draw
from textsim.text.normalize import UNSPACED_SCRIPTS

# Signs and separators stay with their word, though the score ignores them: -5 is not 5.
# Scripts without spaces are compared character by character.
_UNSPACED = "".join(f"{first}-{last}" for first, last in UNSPACED_SCRIPTS)
_WORD = re.compile(f"([{_UNSPACED}]|[^\\s{_UNSPACED}]+)(\\s*)")
_CONTEXT_WORDS = 5

_CELLS_ACROSS = 50
# A rescan differs nearly everywhere, and marking all of it would show nothing.
_MOST_INK_TO_MARK = 0.5


class Change(NamedTuple):
    before: str
    old: str
    new: str
    after: str


def changed_words(old_text: str, new_text: str) -> list[Change]:
    """Each stretch of words that differs, with a few of its neighbours."""
    old, new = _WORD.findall(old_text), _WORD.findall(new_text)
    old_words, new_words = [word for word, _ in old], [word for word, _ in new]
    # Look-alikes share most of both ends, and the matcher is quadratic at worst.
    head = _shared_start(old_words, new_words)
    tail = _shared_start(old_words[head:][::-1], new_words[head:][::-1])
    old_middle, new_middle = old_words[head : len(old) - tail], new_words[head : len(new) - tail]
    matcher = SequenceMatcher(None, old_middle, new_middle, autojunk=len(new_middle) > 1000)

    def joined(words: list[tuple[str, str]], start: int, stop: int) -> str:
        return "".join(word + " " * bool(gap) for word, gap in words[max(head + start, 0) : head + stop])

    return [
        Change(
            joined(new, new_start - _CONTEXT_WORDS, new_start),
            joined(old, old_start, old_stop).rstrip(),
            joined(new, new_start, new_stop).rstrip(),
            joined(new, new_stop, new_stop + _CONTEXT_WORDS).rstrip(),
        )
        for kind, old_start, old_stop, new_start, new_stop in matcher.get_opcodes()
        if kind != "equal"
    ]


def _shared_start(old: list[str], new: list[str]) -> int:
    return sum(takewhile(bool, map(str.__eq__, old, new)))


class Picture(NamedTuple):
    webp: bytes
    width: int
    height: int
    cells: NDArray[np.uint16]
    """A checksum of each square of a grid over the picture; 0 where it is white."""


def take_picture(longest_side: int, document: Any, page: Page) -> Picture:
    pixels = draw(document, page, longest_side=longest_side)
    packed = io.BytesIO()
    Image.fromarray(pixels).save(packed, "WEBP", quality=50, method=0)
    height, width, _ = pixels.shape
    side = _cell_side(width)
    ink = np.pad(255 - pixels, ((0, -height % side), (0, -width % side), (0, 0)))
    weights = np.random.default_rng(0).integers(1, 1 << 16, (side, side * 3), np.uint16) | 1
    cells = np.einsum("aybx,yx->ab", ink.reshape(len(ink) // side, side, -1, side * 3), weights)
    return Picture(packed.getvalue(), width, height, cells)


def changed_areas(old: Picture, new: Picture) -> str | None:
    """An SVG path over the parts of `new` that differ, or None if too much does."""
    if (old.width, old.height) != (new.width, new.height):
        return None
    changed = old.cells != new.cells
    if changed.sum() > _MOST_INK_TO_MARK * np.count_nonzero(old.cells | new.cells):
        return None
    side = _cell_side(new.width)
    rows, edges = np.nonzero(np.diff(changed, axis=1, prepend=False, append=False))
    return "".join(
        f"M{start * side} {row * side}H{stop * side}v{side}H{start * side}z"
        for row, start, stop in zip(rows[::2], edges[::2], edges[1::2], strict=True)
    )


def _cell_side(width: int) -> int:
    return max(4, width // _CELLS_ACROSS)
