"""Photographs and other pictures of soft tones, which may have no fine detail to be found or aligned by."""

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from textsim.pdf.visual.ink import Ink, box_mean, mapped, reduced, smoothed

_LEAST_INK = 40  # on average; a page of print has about 15
_THUMBNAIL = 36  # pixels each way
_RIM = 0.06  # of the picture, where a rescan shows the scanner's lid
_STEPS = 6
_LEAST_CORRELATION = 0.9


def has_tones(ink: Ink) -> bool:
    top, left = (int(side * _RIM) for side in ink.shape)
    return bool(ink[top : len(ink) - top : 3, left : ink.shape[1] - left : 3].mean() >= _LEAST_INK)


def thumbnail(ink: Ink) -> NDArray[np.int8]:
    """Coarse enough that a slight turn or shift changes it little."""
    small = np.asarray(Image.fromarray(ink).resize((_THUMBNAIL, _THUMBNAIL), Image.Resampling.BOX))[
        2:-2, 2:-2
    ]
    return (box_mean(small, 1) - box_mean(small, 5)).clip(-127, 127).astype(np.int8).ravel()


def tone_matrix(fixed: Ink, moving: Ink) -> NDArray[np.float64] | None:
    """The affine map from `fixed` to `moving` by Lucas and Kanade's method, from coarse to fine."""
    matrix = np.diag([moving.shape[1] / fixed.shape[1], len(moving) / len(fixed), 1])
    for factor in (8, 4, 2):
        target, source = (smoothed(reduced(ink, factor)) for ink in (fixed, moving))
        zoom = np.diag([factor, factor, 1])
        small = np.linalg.inv(zoom) @ matrix @ zoom
        inner = tuple(slice(round(side * _RIM), side - round(side * _RIM)) for side in target.shape)
        (y, x), (down, across) = np.indices(target.shape) + 0.5, np.gradient(target)
        terms = [across * x, across * y, across, down * x, down * y, down, target, np.ones_like(x)]
        solver = np.linalg.pinv(np.array([np.asarray(term)[inner].ravel() for term in terms], float).T)
        for _ in range(_STEPS):
            laid = mapped(source, small, target.shape)[inner].ravel()
            *step, gain, _ = solver @ laid
            if gain < 0.3:
                return None
            small = small @ (np.eye(3) - np.reshape([*step, 0, 0, 0], (3, 3)) / gain)
        matrix = zoom @ small @ np.linalg.inv(zoom)
    return matrix if np.corrcoef(laid, target[inner].ravel())[0, 1] >= _LEAST_CORRELATION else None
