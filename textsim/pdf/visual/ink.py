"""A page's picture as amounts of ink, and the filters that the other steps share."""

from contextlib import closing
from functools import reduce
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from textsim.pdf.files import Page
from textsim.readers.pdf.pixels import loaded

Ink = NDArray[np.uint8]
"""0 is the paper, and 255 is black."""
Levels = NDArray[np.float32]

FULL_SIDE = 1648  # pixels along a page's longer side: about 150 dpi, at which 3 and 8 still differ
HALF_SIDE = FULL_SIDE // 2
STAMP_MARGIN = 0.055  # of the height, at the head and the foot

_PAPER_PERCENTILES = 35, 75  # on a sheet of print, both are paper
_DARKEST_PAPER, _GRAIN = 150, 45  # shades
_SLIVER = 12  # times as long as wide
_WIDEST_BORDER = 0.07  # of the page
_BORDER_INK = 60
_EDGE = 0.012  # of the page: the shadow of the sheet's edge


def draw_ink(document: Any, page: Page, longest_side: int) -> Ink:
    with loaded(document, page.number - 1) as pdf_page:
        scale = longest_side / max(pdf_page.get_size())
        with closing(pdf_page.render(scale=scale, grayscale=True)) as bitmap:
            return ink_of(bitmap.to_numpy())


def is_sliver(ink: Ink) -> bool:
    """Too narrow to be aligned."""
    return bool(_SLIVER * min(ink.shape) < max(ink.shape))


def ink_of(grey: NDArray[np.uint8]) -> Ink:
    """Tinted paper counts as no ink. Where no paper shows, as in a photograph, only white does."""
    darker, paper = np.percentile(grey[::7, ::7], _PAPER_PERCENTILES)
    paper = paper if paper > _DARKEST_PAPER and paper - darker < _GRAIN else 255
    levels = (255 - np.arange(256) * 255 / paper).clip(0, 255)
    return np.asarray(Image.fromarray(grey).point(levels.round().astype(int).tolist()))


def reduced(ink: Ink, factor: int) -> Ink:
    return np.asarray(Image.fromarray(ink).reduce(factor))


def mapped(values: Ink | Levels, matrix: NDArray[np.float64], shape: tuple[int, ...]) -> NDArray[Any]:
    """A picture of `shape`, each place of which `matrix` takes to a place in `values`."""
    size, terms = (shape[1], shape[0]), matrix[:2].ravel().tolist()
    picture = Image.fromarray(values).transform(
        size, Image.Transform.AFFINE, terms, Image.Resampling.BILINEAR
    )
    return np.asarray(picture)


def despeckled(ink: Ink) -> Ink:
    """No pixel is darker or lighter than all four of its neighbours."""
    padded = np.pad(ink, 1, "edge")
    around = padded[:-2, 1:-1], padded[2:, 1:-1], padded[1:-1, :-2], padded[1:-1, 2:]
    clean: Ink = np.minimum(np.maximum(ink, reduce(np.minimum, around)), reduce(np.maximum, around))
    return clean


def smoothed(ink: Ink) -> Levels:
    """A binomial blur with a standard deviation of one pixel."""
    sums = np.pad(ink, 2, "edge").astype(np.uint16)
    for _ in range(4):
        sums = sums[1:] + sums[:-1]
        sums = sums[:, 1:] + sums[:, :-1]
    return sums * np.float32(1 / 256)


def box_mean(values: NDArray[np.generic], radius: int) -> Levels:
    """The mean of the square around each element of the last two axes."""
    means = values.astype(np.float32)
    for _ in range(2):
        size = means.shape[-2]
        padded = means.take(np.arange(-radius, size + radius), axis=-2, mode="clip")
        means = padded[..., :size, :].copy()
        for start in range(1, 2 * radius + 1):
            means += padded[..., start : start + size, :]
        means = means.swapaxes(-1, -2)
    return means / np.float32((2 * radius + 1) ** 2)


def detail(ink: Ink) -> Levels:
    """The ink less its local mean, which leaves out shadows and uneven light."""
    picture = Image.fromarray(ink)
    background = picture.reduce(8).resize(picture.size, Image.Resampling.BILINEAR)
    return ink.astype(np.float32) - np.asarray(background, np.float32)


def border(ink: Ink) -> NDArray[np.bool_]:
    """The page's edge, and the dark bands that reach in from it where the scanner saw past the sheet."""
    outside = np.zeros(ink.shape, bool)
    edge = max(1, round(_EDGE * max(ink.shape)))
    darkest = np.median(ink[::4, ::4]) + _BORDER_INK
    for turns in range(4):
        side, marked = np.rot90(ink, turns), np.rot90(outside, turns)
        depth = int(len(side) * _WIDEST_BORDER)
        dark = np.logical_and.accumulate(side[edge // 2 : depth] > darkest).sum(axis=0)
        marked[: depth + edge] |= np.arange(len(marked[: depth + edge]))[:, None] < dark + edge
    return outside


def tiles(values: Levels, side: int) -> Levels:
    """A view of the whole squares that fit, of shape (rows, columns, side, side)."""
    rows, columns = len(values) // side, values.shape[1] // side
    return values[: rows * side, : columns * side].reshape(rows, side, columns, side).swapaxes(1, 2)
