"""A short description of a page's look that a rescan shares.

It is the magnitude of the Fourier transform of a small, straightened picture, which no shift changes.
Dividing by its local mean leaves the fine pattern that comes from where each word lies.
"""

from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from textsim.pdf.visual.ink import Ink, Levels, border, box_mean, detail, reduced

Fingerprint = NDArray[np.int8]

FRAME = 256  # pixels; it holds a page at an eighth of the full size
# Across and down: as from a fax that makes room for its header, or with A4 stretched to Letter and back.
SCALES = [(1, 1), (1.093, 1), (0.915, 1), *((each, each) for each in (0.97, 1.03, 0.94, 1.06, 0.91, 1.1))]

_LOWEST, _HIGHEST = 5, 44  # cycles across the frame
_AROUND = 3  # cycles, for the local mean
_FAINTEST_WORD, _FEWEST_MARKS = 8, 8  # shades, and pixels that have them
_GRAIN, _DARKEST_WORD = 3, 50  # shades
_SKEWS = np.radians(np.linspace(-5, 5, 161))
_WORD, _BOLD = 3, 1.5  # pixels each way, and times the median strength of print
_STRIP = 16  # pixels
_CLEAR_PEAK = 1.3  # times the median


def skew(quarter: Ink) -> float:
    """The angle in radians at which rows or columns of ink line up best; 0 if none stands out."""
    levels = detail(quarter) * ~border(quarter)
    sharpness = _sharpness(levels) + _sharpness(levels.T)[::-1]
    return float(_SKEWS[sharpness.argmax()]) if sharpness.max() > _CLEAR_PEAK * np.median(sharpness) else 0.0


def _sharpness(levels: Levels) -> Levels:
    """For each skew, the energy of the sums of the rows. Each strip is shifted as a whole."""
    strips = levels.shape[1] // _STRIP
    profiles = levels[:, : strips * _STRIP].reshape(len(levels), strips, _STRIP).sum(axis=2)
    spectra = np.fft.rfft(profiles, 2 * FRAME, axis=0).astype(np.complex64)
    summed = (_shifts()[:, :, :strips] @ spectra[:, :, None])[:, :, 0]
    energy: Levels = (np.abs(summed) ** 2).sum(axis=0)
    return energy


@cache
def _shifts() -> NDArray[np.complex64]:
    """The phases that shift a strip, by frequency, skew and strip."""
    rises = np.outer(np.tan(_SKEWS), np.arange(0, 2 * FRAME, _STRIP))
    return np.exp(2j * np.pi * np.fft.rfftfreq(2 * FRAME)[:, None, None] * rises).astype(np.complex64)


def outline(quarter: Ink) -> Levels:
    """The page at an eighth of the full size, with no border, grain, or blot that outweighs the words."""
    outside = border(quarter)
    levels = detail(reduced(np.where(outside, np.median(quarter).astype(np.uint8), quarter), 2))
    clipped: Levels = levels.clip(-_DARKEST_WORD, _DARKEST_WORD) - levels.clip(-_GRAIN, _GRAIN)
    return clipped


def has_marks(levels: NDArray[Any]) -> bool:
    return bool(np.count_nonzero(levels > _FAINTEST_WORD) >= _FEWEST_MARKS)


def fingerprint(levels: Levels, angle: float) -> Fingerprint:
    """Of a page's `outline` and `skew`."""
    levels = _evened(levels)
    if angle:
        levels = np.asarray(Image.fromarray(levels).rotate(np.degrees(angle), Image.Resampling.BICUBIC, True))
    waves, levels = _waves(), levels[:FRAME, :FRAME]
    roots = np.sqrt(np.abs(waves[:, : len(levels)] @ levels @ waves[:, : levels.shape[1]].T))
    pattern = (roots / (box_mean(roots, _AROUND) + 1e-6) - 1)[_AROUND:-_AROUND, _AROUND:-_AROUND]
    return np.asarray((pattern[_ring()] * 100).clip(-127, 127), np.int8)


def _evened(levels: Levels) -> Levels:
    """What is far bolder than most of the print, as a rubber stamp is, fades."""
    strength = box_mean(np.abs(levels), _WORD)
    inked = strength[strength > 1]
    return levels / np.maximum(strength / (_BOLD * np.median(inked)), 1) ** 2 if len(inked) else levels


@cache
def _waves() -> NDArray[np.complex64]:
    """The rows of the Fourier matrix for the low frequencies alone."""
    cycles = np.arange(-_HIGHEST - _AROUND, _HIGHEST + _AROUND + 1)
    return np.exp(-2j * np.pi * np.outer(cycles, np.arange(FRAME)) / FRAME).astype(np.complex64)


@cache
def _ring() -> NDArray[np.bool_]:
    """The frequencies that are kept. The other half of the plane mirrors them."""
    y, x = np.mgrid[-_HIGHEST : _HIGHEST + 1, -_HIGHEST : _HIGHEST + 1]
    radius = np.hypot(x, y)
    ring: NDArray[np.bool_] = (radius >= _LOWEST) & (radius <= _HIGHEST) & ((y > 0) | (y == 0) & (x > 0))
    return ring


def variants(own: Fingerprint) -> Levels:
    """The fingerprints of the same page at each of `SCALES`, upright and on its side."""
    plane = np.zeros(_ring().shape, np.float32)
    plane[_ring()] = own
    places, weights = _resampling()
    rows: Levels = ((plane + plane[::-1, ::-1]).ravel()[places] * weights).sum(axis=0)
    return rows


@cache
def _resampling() -> tuple[NDArray[np.intp], Levels]:
    """For each element of each variant, the four places that it lies between, and their weights."""
    y, x = np.array(np.nonzero(_ring())) - _HIGHEST
    turned = [each for across, down in SCALES for each in ((y * down, x * across), (x * down, -y * across))]
    exact = (np.swapaxes(turned, 0, 1) + _HIGHEST).clip(0, 2 * _HIGHEST - 1e-6)
    corners = exact.astype(np.intp) + np.array([[0, 0], [0, 1], [1, 0], [1, 1]])[:, :, None, None]
    weights = (1 - np.abs(corners - exact)).prod(axis=1)
    return corners[:, 0] * len(_ring()) + corners[:, 1], weights.astype(np.float32)


def unit_rows(rows: NDArray[np.generic]) -> Levels:
    """Scaled so that dot products are cosines."""
    values = rows.astype(np.float32)
    values /= np.linalg.norm(values, axis=-1, keepdims=True) + 1e-6
    return values
