"""Compares the pictures of two pages closely enough to see one changed digit."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from textsim.pdf.results import Spot, Verdict
from textsim.pdf.visual.alignment import Alignment, align
from textsim.pdf.visual.difference import CELL, Residuals, residuals
from textsim.pdf.visual.ink import (
    FULL_SIDE,
    STAMP_MARGIN,
    Ink,
    Levels,
    border,
    box_mean,
    despeckled,
    ink_of,
    is_sliver,
    reduced,
)
from textsim.pdf.visual.tones import has_tones
from textsim.readers.pdf.pixels import drawn

# A residual is a share of a stroke's darkness. The least change of a digit, as from 6 to 8 in small bold
# print, leaves about 0.4. Cleaner pairs are held to less, which shows changes to finer print.
_DOUBT, _LEAST_DOUBT, _TIMES_THE_NOISE = 0.38, 0.12, 2
_CLEAR = 0.6
_MOST_SPOTS = 60
_SAME_PLACE = 3  # cells
_TINT = 16  # shades between two of red, green and blue, on average over a few letters


class View(NamedTuple):
    ink: Ink
    tints: Levels  # red and blue less green, for each cell
    ignored: NDArray[np.bool_]  # at a quarter of the size


def take_view(pdf_page: Any, is_scan: bool, ignored_boxes: NDArray[np.float64]) -> View:
    """The boxes are left, top, right and bottom, as shares of the page."""
    zoom = 1 if is_scan else 2  # pdfium moves each letter to a whole pixel
    with drawn(pdf_page, longest_side=zoom * FULL_SIDE) as pixels:
        picture = Image.fromarray(pixels).reduce(zoom)
    ink = ink_of(np.asarray(picture.convert("L")))
    red, green, blue = np.moveaxis(np.asarray(picture.reduce(CELL), np.float32), -1, 0)
    tints = np.stack([red - green, blue - green])
    quarter = reduced(ink, 4)
    ignored = border(quarter) if is_scan else np.zeros(quarter.shape, bool)
    for left, top, right, bottom in (ignored_boxes * (quarter.shape[::-1] * 2)).astype(int).clip(3).tolist():
        ignored[top - 3 : bottom + 4, left - 3 : right + 4] = True
    paper = np.median(tints, axis=(1, 2), keepdims=True) if is_scan else 0
    return View(despeckled(ink) if is_scan else ink, tints - paper, ignored)


def compare(view: View, original: View) -> Verdict:
    if is_sliver(view.ink) or is_sliver(original.ink):
        return Verdict(False)
    alignment = align(reduced(view.ink, 2), reduced(original.ink, 2))
    if alignment is None:
        return Verdict(False)
    own, theirs = _cell_places(view, alignment)
    ignored = _at(view.ignored, own / 2) | _at(original.ignored, theirs / 2) & _is_inside(original, theirs)
    ignored = box_mean(ignored, 1) > 0.3
    laid = alignment.apply(original.ink, view.ink.shape, 2)
    is_photograph = has_tones(view.ink) and has_tones(original.ink)
    cells = residuals(view.ink, laid, ignored, is_photograph)
    if cells is None:
        return Verdict(False)
    worst = np.maximum(cells.more, cells.less)
    doubt = min(_LEAST_DOUBT + _TIMES_THE_NOISE * np.percentile(worst, 90), _DOUBT)
    tinted = _tinted(view, _at(original.tints, theirs * 2 / CELL), is_photograph)
    excess = (tinted & ~ignored) * np.float32(_CLEAR)
    excess[cells.rows, cells.columns] += worst * ((worst >= doubt) | cells.on_line)
    rows, columns = np.unravel_index(np.argsort(-excess, axis=None)[:_MOST_SPOTS], excess.shape)
    shares = [
        2 * each[:, rows, columns].T / held.ink.shape[::-1]
        for each, held in ((own, view), (theirs, original))
    ]
    spots = tuple(map(Spot._make, np.hstack(shares)[excess[rows, columns] > 0].tolist()))
    return Verdict(not spots, *_count(cells, len(ignored)), spots)


def _cell_places(view: View, alignment: Alignment) -> tuple[NDArray[Any], NDArray[Any]]:
    """The x and y of each cell's middle at half size, in the page and in its original."""
    y, x = (np.indices(view.tints.shape[1:]) + 0.5) * CELL / 2
    return np.stack([x, y]), np.tensordot(alignment.matrix[:2], [x, y, np.ones_like(x)], 1)


def _at(values: NDArray[Any], places: NDArray[Any]) -> NDArray[Any]:
    x, y = places.astype(int)
    found: NDArray[Any] = values[..., y.clip(0, values.shape[-2] - 1), x.clip(0, values.shape[-1] - 1)]
    return found


def _is_inside(view: View, places: NDArray[Any]) -> NDArray[np.bool_]:
    """What a page shows well beyond its original's edge, the original lacks."""
    (x, y), (height, width), slack = places * 2, view.ink.shape, 2 * CELL
    inside: NDArray[np.bool_] = (x > -slack) & (x < width + slack) & (y > -slack) & (y < height + slack)
    return inside


def _tinted(view: View, original_tints: Levels, is_photograph: bool) -> NDArray[np.bool_]:
    """Where the page has a colour that its original lacks. Only a photograph is changed by losing its own."""
    own, theirs = box_mean(view.tints, 1), box_mean(original_tints, 1)
    slopes = np.hypot(*np.gradient(theirs, axis=(1, 2)))  # cells lie up to half their size apart
    differs = np.abs(own - theirs).max(axis=0) > _TINT + (0.3 * np.abs(theirs) + slopes).max(axis=0)
    tinted: NDArray[np.bool_] = differs & (is_photograph | (np.abs(own).max(axis=0) > _TINT))
    return tinted


def _count(cells: Residuals, rows: int) -> tuple[int, int, int]:
    """A stamp in a scan's margin counts as added, even where the original has one of its own.

    A mark that moved, as a tick to another box, counts half as much as one that took another's place.
    """
    more, less = cells.more > _CLEAR, cells.less > _CLEAR
    in_body = np.abs(cells.rows + 0.5 - rows / 2) < rows * (0.5 - STAMP_MARGIN)
    marks = np.zeros((2, rows, cells.columns.max() + 1), bool)
    marks[:, cells.rows, cells.columns] = more & in_body, less & in_body
    in_place = marks & (box_mean(marks[::-1], _SAME_PLACE) > 0)
    replaced = int(marks.sum(axis=(1, 2)).min() + in_place.sum(axis=(1, 2)).min() + 1) // 2
    differing = int((more | less).sum())
    return len(more) - differing, replaced, differing - replaced
