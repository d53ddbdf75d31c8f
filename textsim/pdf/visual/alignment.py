"""Lays one picture of a page over another, to a fraction of a pixel.

Phase correlation (Kuglin and Hines, 1975) of the whole pages gives the turn, scale and shift roughly. The
same on small tiles then gives an affine map, and what is left of each tile's shift follows a feeder's slips.
"""

from itertools import pairwise, product
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from textsim.pdf.visual.fingerprint import FRAME, SCALES, outline, skew
from textsim.pdf.visual.ink import Ink, Levels, box_mean, detail, mapped, reduced, tiles
from textsim.pdf.visual.tones import has_tones, tone_matrix

Matrix = NDArray[np.float64]

_TILE = 32
_WINDOW = np.outer(*[np.hanning(_TILE + 2)[1:-1] ** 0.5] * 2).astype(np.float32)
_SURE_PEAK, _LEAST_PEAK = 40, 7  # standard deviations of the correlation
_LEAST_TILE_MATCH = 0.5
_LONGEST_SLIP = 2.5  # pixels at half size


class Alignment(NamedTuple):
    """From a place in the fixed picture to that in the moving one, both at half size."""

    matrix: Matrix  # 3 by 3, for columns of (x, y, 1)
    slips: Levels  # added before the matrix; of shape (2, rows, columns), for the corners of the tiles

    def apply(self, moving: Ink, shape: tuple[int, ...], zoom: int = 1) -> Ink:
        """`moving` as it lies over a picture of `shape`. Both are `zoom` times the half size."""
        y, x = np.indices(self.slips.shape[1:]) * _TILE
        places = np.stack([x + self.slips[0], y + self.slips[1], np.ones_like(x)], axis=-1)
        corners = (places @ self.matrix[:2].T * zoom).tolist()
        side = _TILE * zoom
        mesh = [
            (
                (column * side, row * side, (column + 1) * side, (row + 1) * side),
                (*upper[column], *lower[column], *lower[column + 1], *upper[column + 1]),
            )
            for row, (upper, lower) in enumerate(pairwise(corners))
            for column in range(len(upper) - 1)
        ]
        size = (len(corners[0]) - 1) * side, (len(corners) - 1) * side
        laid = Image.fromarray(moving).transform(size, Image.Transform.MESH, mesh, Image.Resampling.BILINEAR)
        return np.asarray(laid)[: shape[0], : shape[1]]


def align(fixed: Ink, moving: Ink) -> Alignment | None:
    """None if the two pictures, which are at half size, have nothing in common."""
    small_fixed, small_moving = reduced(fixed, 2), reduced(moving, 2)
    matrix = tone_matrix(small_fixed, small_moving) if has_tones(fixed) and has_tones(moving) else None
    if matrix is None:
        matrix = _rough_matrix(small_fixed, small_moving)
        if matrix is None:
            return None
        matrix = _zoomed(matrix, 2)
        for _ in range(2):
            matrix = matrix @ _fit(*_tile_shifts(small_fixed, small_moving, matrix))
    matrix = _zoomed(matrix, 2)
    places, shifts, weights = _tile_shifts(fixed, moving, matrix)
    correction = _fit(places, shifts, weights)
    slips = shifts - places @ (correction - np.eye(3))[:2].T
    weights = weights * (np.linalg.norm(slips, axis=-1) < _LONGEST_SLIP)
    return Alignment(matrix @ correction, _at_corners(np.moveaxis(slips, -1, 0), weights))


def _zoomed(matrix: Matrix, factor: float) -> Matrix:
    return np.diag([factor, factor, 1]) @ matrix @ np.diag([1 / factor, 1 / factor, 1])


def _rough_matrix(fixed: Ink, moving: Ink) -> Matrix | None:
    """From pictures at a quarter of the full size, the matrix for an eighth."""
    angle = skew(moving) - skew(fixed)
    target, source = outline(fixed), outline(moving)
    spectrum = np.fft.rfft2(target, (FRAME, FRAME)).conj()
    lies_across = (target.shape[0] > target.shape[1]) != (source.shape[0] > source.shape[1])
    best, best_peak = None, _LEAST_PEAK
    for turns, scale in product((1, 3, 0, 2) if lies_across else (0, 2, 1, 3), SCALES):
        turn = angle + turns * np.pi / 2
        matrix = np.eye(3)
        matrix[:2, :2] = np.array([[np.cos(turn), -np.sin(turn)], [np.sin(turn), np.cos(turn)]]) * scale
        matrix[:2, 2] = (source.shape[::-1] - matrix[:2, :2] @ target.shape[::-1]) / 2
        cross = spectrum * np.fft.rfft2(mapped(source, matrix, target.shape), (FRAME, FRAME))
        surface = np.fft.irfft2(cross / (np.abs(cross) ** 0.7 + 1e-6))
        if (peak := surface.max() / (surface.std() + 1e-12)) > best_peak:
            y, x = (np.array(divmod(surface.argmax(), FRAME)) + FRAME // 2) % FRAME - FRAME // 2
            best, best_peak = matrix @ [[1, 0, x], [0, 1, y], [0, 0, 1]], peak
        if best_peak > _SURE_PEAK:
            break
    return best


def _tile_shifts(fixed: Ink, moving: Ink, matrix: Matrix) -> tuple[Matrix, Matrix, Matrix]:
    """For each tile: its middle as (x, y, 1), the shift that `matrix` leaves, and how far to trust that."""
    padded = np.pad(fixed, [(0, -side % _TILE) for side in fixed.shape])
    pair = [tiles(detail(ink), _TILE) * _WINDOW for ink in (padded, mapped(moving, matrix, padded.shape))]
    norms = [np.sqrt(np.einsum("abyx,abyx->ab", each, each)) for each in pair]
    strength = np.minimum(*norms)
    used = strength > 0.15 * strength.max()
    first, second = (np.fft.rfft2(each[used]) for each in pair)
    surfaces = np.fft.irfft2(first.conj() * second)
    each = np.arange(len(surfaces))
    y, x = np.divmod(surfaces.reshape(-1, _TILE**2).argmax(axis=1), _TILE)
    peak = surfaces[each, y, x]
    shifts, weights = np.zeros((*used.shape, 2)), np.zeros(used.shape)
    bends = []
    for axis, (whole, before, after) in enumerate(
        [
            (x, surfaces[each, y, x - 1], surfaces[each, y, (x + 1) % _TILE]),
            (y, surfaces[each, y - 1, x], surfaces[each, (y + 1) % _TILE, x]),
        ]
    ):
        bends.append(2 * peak - before - after + 1e-6)
        shifts[used, axis] = (whole + _TILE // 2) % _TILE - _TILE // 2 + (after - before) / (2 * bends[-1])
    match = peak / (norms[0] * norms[1])[used]
    # A ruled line fixes the shift across it only.
    weights[used] = (match > _LEAST_TILE_MATCH) * match**2 * np.minimum(*bends) / np.maximum(*bends)
    rows, columns = (np.indices(used.shape) + 0.5) * _TILE
    return np.stack([columns, rows, np.ones_like(rows)], axis=-1), shifts, weights


def _fit(places: Matrix, shifts: Matrix, weights: Matrix) -> Matrix:
    """The affine map that explains most shifts, by iteratively reweighted least squares."""
    places, shifts, weights = places.reshape(-1, 3), shifts.reshape(-1, 2), weights.ravel()
    centring = np.eye(3)
    centring[2, :2] = -np.average(places[:, :2], axis=0, weights=weights + 1e-9)
    centred, terms = places @ centring, np.zeros((3, 2))
    ridge = np.diag([100, 100, 1e-3])  # a single line of print says nothing of the scale across it
    for tolerance in (6, 4, 2, 1, 1, 0.5, 0.5):
        misfit = ((shifts - centred @ terms) ** 2).sum(axis=1) / tolerance**2
        weighted = centred.T * (weights / (1 + misfit) ** 2)
        terms = np.linalg.solve(weighted @ centred + ridge, weighted @ shifts)
    fitted: Matrix = np.eye(3) + np.vstack([(centring @ terms).T, np.zeros(3)])
    return fitted


def _at_corners(slips: Matrix, weights: Matrix) -> Levels:
    """Weighted means of the tiles' slips, which lean on farther tiles where the page is empty."""
    sums = np.pad(np.stack([*(slips * weights), weights]), ((0, 0), (1, 1), (1, 1)))
    sums = sums[:, 1:] + sums[:, :-1]
    near = box_mean(sums[:, :, 1:] + sums[:, :, :-1], 1)
    near += 0.05 * box_mean(near, 3)
    means: Levels = near[:2] / (near[2] + 0.003)
    return means
