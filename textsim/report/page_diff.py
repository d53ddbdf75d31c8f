"""Pictures of look-alike pages, and which parts of them differ."""

import io
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from textsim.pdf.files import Page
from textsim.pdf.page_pool import Pair
from textsim.pdf.results import Spot
from textsim.readers.pdf.pixels import Pixels, draw

_CELLS_ACROSS = 50
# A rescan differs nearly everywhere, and marking all of it would show nothing.
_MOST_INK_TO_MARK = 0.5
_SIDE_OF_CLOSE_UPS = 1400  # pixels, of the whole page
_CLOSE_UP_WIDTH, _CLOSE_UP_HEIGHT = 240, 70


class Picture(NamedTuple):
    webp: bytes
    width: int
    height: int
    cells: NDArray[np.uint16]
    """A checksum of each square of a grid over the picture; 0 where it is white."""


class CloseUp(NamedTuple):
    """One place on both pages, as WebP."""

    original: bytes
    page: bytes


def take_picture(longest_side: int, document: Any, page: Page) -> Picture:
    pixels = draw(document, page.number - 1, longest_side=longest_side)
    height, width, _ = pixels.shape
    side = _cell_side(width)
    ink = np.pad(255 - pixels, ((0, -height % side), (0, -width % side), (0, 0)))
    weights = np.random.default_rng(0).integers(1, 1 << 16, (side, side * 3), np.uint16) | 1
    cells = np.einsum("aybx,yx->ab", ink.reshape(len(ink) // side, side, -1, side * 3), weights)
    return Picture(_webp(pixels), width, height, cells)


def changed_spots(old: Picture, new: Picture) -> list[Spot] | None:
    """The middles of the squares that differ, or None if too many do."""
    if (old.width, old.height) != (new.width, new.height):
        return None
    changed = old.cells != new.cells
    if changed.sum() > _MOST_INK_TO_MARK * np.count_nonzero(old.cells | new.cells):
        return None
    middles = (np.argwhere(changed) + 0.5) * _cell_side(new.width) / (new.height, new.width)
    return [Spot(x, y, x, y) for y, x in middles.tolist()]


def apart(spots: Sequence[Spot], most: int) -> list[Spot]:
    """The first spots that no earlier one's close-up shows."""
    reach_x, reach_y = _CLOSE_UP_WIDTH / 2 / _SIDE_OF_CLOSE_UPS, _CLOSE_UP_HEIGHT / 2 / _SIDE_OF_CLOSE_UPS
    chosen: list[Spot] = []
    for spot in spots:
        if all(abs(spot.x - other.x) > reach_x or abs(spot.y - other.y) > reach_y for other in chosen):
            chosen.append(spot)
        if len(chosen) == most:
            break
    return chosen


def take_close_ups(
    spots: Mapping[Page, Sequence[Spot]], document: Any, other_document: Any, pair: Pair
) -> list[CloseUp]:
    new = draw(document, pair.page.number - 1, longest_side=_SIDE_OF_CLOSE_UPS)
    old = draw(other_document, pair.original.number - 1, longest_side=_SIDE_OF_CLOSE_UPS)
    return [
        CloseUp(_around(old, spot.original_x, spot.original_y), _around(new, spot.x, spot.y))
        for spot in spots[pair.page]
    ]


def _around(pixels: Pixels, x: float, y: float) -> bytes:
    height, width, _ = pixels.shape
    left = max(0, min(round(x * width) - _CLOSE_UP_WIDTH // 2, width - _CLOSE_UP_WIDTH))
    top = max(0, min(round(y * height) - _CLOSE_UP_HEIGHT // 2, height - _CLOSE_UP_HEIGHT))
    return _webp(pixels[top : top + _CLOSE_UP_HEIGHT, left : left + _CLOSE_UP_WIDTH])


def _webp(pixels: Pixels) -> bytes:
    Image.fromarray(pixels).save(packed := io.BytesIO(), "WEBP", quality=35, method=1)
    return packed.getvalue()


def _cell_side(width: int) -> int:
    return max(4, width // _CELLS_ACROSS)
