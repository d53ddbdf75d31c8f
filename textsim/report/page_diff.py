"""Pictures of look-alike pages, and which parts of them differ."""

import io
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from textsim.pdf.files import Page
from textsim.pdf.render import draw

_CELLS_ACROSS = 50
# A rescan differs nearly everywhere, and marking all of it would show nothing.
_MOST_INK_TO_MARK = 0.5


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
