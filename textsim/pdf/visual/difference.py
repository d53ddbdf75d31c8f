"""Finds the marks that only one of two aligned pictures has.

Two scans of one sheet differ everywhere a little: strokes are bolder, softer or slightly displaced. So in
each cell, about a letter in size, those effects are fitted by least squares, as in Lucas and Kanade's
method (1981), but within narrow bounds. What they cannot explain is a difference.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from textsim.pdf.visual.ink import Ink, Levels, box_mean, reduced, smoothed

CELL = 12  # pixels at full size
_RIM = 2  # pixels around a cell: one takes part in its fit, and one more in its gradients
_SIDE = CELL + 2 * _RIM
_INNER = np.arange((_SIDE - 2) ** 2).reshape(_SIDE - 2, -1)[1:-1, 1:-1].ravel()  # the cell, among the fitted
_BATCH = 256  # cells, which fit the processor's cache
_FAINT_LINE = 0.1
_STROKE_ON_TONES = 90  # the contrast of a pen's line on a photograph
_PALEST_TONE = 2
_RIDGE = 900
_FEWEST_CELLS = 6
_FAINTEST_MARK = 22  # the range of smoothed ink in a cell
_SPECK_INK, _SPECK_PIXELS = 50, 12  # a full stop, far from any letter
_SHARP_SHARE = np.float32(0.25)  # of the unsmoothed picture, which keeps the gaps in small print open
_EDGE_SLACK = 0.5  # pixels by which any edge of a stroke may stray
# How far a cell may depart from the page's fit in each effect of `_least_squares`.
_BOUNDS = np.array([1.2, 1.2, 0.15, 0.1, 0.05, 0.2, 8], np.float32)


class Residuals(NamedTuple):
    """For each cell with a mark in either picture."""

    rows: NDArray[np.intp]
    columns: NDArray[np.intp]
    more: Levels  # the most ink that only the first picture has, as a share of a stroke's
    less: Levels  # and that only the second has
    on_line: NDArray[np.bool_]  # whether a line that only one has runs through it, however faint


def residuals(first: Ink, second: Ink, ignored: NDArray[np.bool_], has_tones: bool) -> Residuals | None:
    """None if there is too little to compare. Where the pictures have tones, all cells but paper count."""
    inks = [
        np.pad(ink, [(_RIM, _RIM + -size % CELL) for size in ink.shape], "edge") for ink in (first, second)
    ]
    levels = [smoothed(ink) for ink in inks]
    contrasts = [_ranges(each) for each in levels]
    marked = np.maximum(*contrasts) > _FAINTEST_MARK
    toned = has_tones and marked | (reduced(np.maximum(first, second), CELL) > _PALEST_TONE)
    rows, columns = np.nonzero((marked & ~_is_dust(first, second) | toned) & ~ignored)
    if len(rows) < _FEWEST_CELLS:
        return None

    def cut(values: NDArray[Any]) -> NDArray[Any]:
        return sliding_window_view(values, (_SIDE, _SIDE))[rows * CELL, columns * CELL]

    a, b = (
        cut(soft) * (1 - _SHARP_SHARE) + cut(ink) * _SHARP_SHARE
        for soft, ink in zip(levels, inks, strict=True)
    )
    ranges = np.ptp((a + b)[:, 1:-1, 1:-1], axis=(1, 2)) / 2
    stroke = max(np.median(ranges), _STROKE_ON_TONES if has_tones else 2 * _FAINTEST_MARK)
    more, less = _unexplained(a, b) / stroke
    # A pencil's line is fainter than any change to print, but it runs on over empty paper.
    faint = np.zeros_like(marked)
    is_alone = np.minimum(*contrasts) < np.maximum(*contrasts) / 3
    faint[rows, columns] = is_alone[rows, columns] & (np.maximum(more, less) > _FAINT_LINE)
    on_line = (faint & (box_mean(faint, 1) * 9 > 2.5))[rows, columns]
    return Residuals(rows, columns, more, less, on_line)


def _unexplained(a: Levels, b: Levels) -> Levels:
    """The most ink that each cell has only in `a`, and only in `b`."""
    ridge = np.diag(_RIDGE / _BOUNDS**2)
    # A large stamp that only one has must not pass for darker print.
    contrasts = np.ptp(a, axis=(1, 2)), np.ptp(b, axis=(1, 2))
    in_both = np.flatnonzero(3 * np.minimum(*contrasts) >= np.maximum(*contrasts))
    sample = in_both[:: len(in_both) // _BATCH + 1] if len(in_both) else [0]
    _, _, normal, moment = _least_squares(a[sample], b[sample])
    overall = np.linalg.solve(normal.sum(axis=0) + ridge, moment.sum(axis=0))
    peaks = np.empty((2, len(a)), np.float32)
    for start in range(0, len(a), _BATCH):
        batch = slice(start, start + _BATCH)
        effects, change, normal, moment = _least_squares(a[batch], b[batch])
        own = np.linalg.solve(normal + ridge, moment - normal @ overall).clip(
            -_BOUNDS[:, None], _BOUNDS[:, None]
        )
        rest = (change - (overall + own).swapaxes(1, 2) @ effects)[:, 0, _INNER]
        slack = _EDGE_SLACK * effects[:, 2, _INNER]
        peaks[:, batch] = (rest - slack).max(axis=1), (-rest - slack).max(axis=1)
    return peaks


def _least_squares(a: Levels, b: Levels) -> tuple[Levels, Levels, Levels, Levels]:
    """For each cell: the effects and the difference, as rows of pixels, and the normal equations.

    The effects are those of a shift across and down, and of boldness, darkness, contrast, blur and paper.
    """
    cells = (a + b) / 2
    ink, left, right, up, down = (
        _fitted(cells, *step) for step in ((0, 0), (-1, 0), (1, 0), (0, -1), (0, 1))
    )
    across, along = (right - left) / 2, (down - up) / 2
    edges, blur = np.sqrt(across**2 + along**2), left + right + up + down - 4 * ink
    effects = np.stack([across, along, edges, ink, ink**2 / 255, blur, np.ones_like(ink)], axis=1)
    change = _fitted(a - b, 0, 0)[:, None]
    return effects, change, effects @ effects.swapaxes(1, 2), effects @ change.swapaxes(1, 2)


def _fitted(cells: Levels, x: int, y: int) -> Levels:
    """The pixels that take part in each cell's fit, or those a step away from them."""
    return cells[:, 1 + y : _SIDE - 1 + y, 1 + x : _SIDE - 1 + x].reshape(len(cells), -1)


def _is_dust(first: Ink, second: Ink) -> NDArray[np.bool_]:
    """For each cell, whether it and its neighbours hold no more than a speck in either picture."""
    shares = [reduced((ink > _SPECK_INK) * np.uint8(255), CELL) for ink in (first, second)]
    pixels = box_mean(np.maximum(*shares), 1) * (9 * CELL**2 / 255)
    return (pixels > 0) & (pixels <= _SPECK_PIXELS)


def _ranges(levels: Levels) -> Levels:
    inner = levels[_RIM:-_RIM, _RIM:-_RIM]
    bands = inner.reshape(-1, CELL, inner.shape[1])
    most, least = (each.reshape(len(bands), -1, CELL) for each in (bands.max(axis=1), bands.min(axis=1)))
    ranges: Levels = most.max(axis=2) - least.min(axis=2)
    return ranges
