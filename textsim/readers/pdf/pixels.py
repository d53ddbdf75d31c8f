"""Draws a page with pdfium, and tells what its pixels show."""

import math
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Any

import numpy as np
from numpy.typing import NDArray

from textsim.readers.pdf.pdfium import init_forms

Pixels = NDArray[np.uint8]
"""Rows, columns, and red, green and blue."""

_POINTS_PER_INCH = 72
_LONGEST_SIDE = 5000  # pixels: 75 MB at most, whatever size a page claims

# A scanned blank sheet has faint shades, a few specks and dark edges. A signature has several times the ink.
_INK_CONTRAST = 0.2  # of the paper's brightness
_INK_SHARE_OF_BLANK = 0.0002  # of the pixels, at most
_EDGE_SHARE = 0.03  # of the width and height, which is ignored on each side
SIDE_TO_SEE_INK = 792  # pixels

# At that size:
_INK_SHARE_OF_WRITING = 0.35  # of the pixels, at most
_FEWEST_STROKES = 0.002  # for each pixel: about two lines of print
_WIDEST_STROKE = 10  # pixels, on average


@contextmanager
def loaded(document: Any, index: int) -> Iterator[Any]:
    """The `pypdfium2.PdfPage` (counted from 0), ready to show what is filled into its fields."""
    init_forms(document)
    with closing(document[index]) as pdf_page:
        yield pdf_page


@contextmanager
def drawn(
    pdf_page: Any, dots_per_inch: float = math.inf, longest_side: int = _LONGEST_SIDE
) -> Iterator[Pixels]:
    """The page's pixels, as fine as both limits allow. They last only as long as this block."""
    scale = min(longest_side / max(pdf_page.get_size()), dots_per_inch / _POINTS_PER_INCH)
    with closing(pdf_page.render(scale=scale, rev_byteorder=True)) as bitmap:
        yield bitmap.to_numpy()[:, :, :3]


def draw(
    document: Any, index: int, dots_per_inch: float = math.inf, longest_side: int = _LONGEST_SIDE
) -> Pixels:
    with loaded(document, index) as pdf_page, drawn(pdf_page, dots_per_inch, longest_side) as pixels:
        return pixels.copy()


def is_blank(pixels: Pixels) -> bool:
    """Whether next to nothing stands out from the colour of the paper."""
    return bool(_ink(pixels).mean() <= _INK_SHARE_OF_BLANK)


def is_writing(pixels: Pixels) -> bool:
    """Whether they show many thin strokes on plain paper, unlike a photograph or a slide's background."""
    ink = _ink(pixels)
    share, strokes = ink.mean(), (ink[:, 1:] > ink[:, :-1]).sum() / ink.size
    return bool(share <= _INK_SHARE_OF_WRITING and strokes >= max(_FEWEST_STROKES, share / _WIDEST_STROKE))


def _ink(pixels: Pixels) -> NDArray[np.bool_]:
    top, left = (int(side * _EDGE_SHARE) for side in pixels.shape[:2])
    pixels = pixels[top : pixels.shape[0] - top, left : pixels.shape[1] - left]
    paper = np.median(pixels[::8, ::8], axis=(0, 1)).astype(np.int16)
    contrast = np.abs(pixels - paper) > _INK_CONTRAST * paper.max()
    ink: NDArray[np.bool_] = contrast[:, :, 0] | contrast[:, :, 1] | contrast[:, :, 2]
    return ink
