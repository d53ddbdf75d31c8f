"""Cosines of embeddings: estimated for many pairs in float32, and exact in float64. A negative one is 0."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from textsim._clustering import Positions
from textsim.documents.embeddings import Vectors

Floats = NDArray[np.float64]

_CELLS = 1 << 22  # of the scores that a thread holds at once
_MOST_ROWS = 256  # in a block: more would not speed the product up
_ROWS_IN_CACHE = 256


def block_rows(columns: int) -> int:
    return min(max(_CELLS // max(columns, 1), 1), _MOST_ROWS)


def kth_largest(scores: NDArray[np.floating], k: int) -> Floats:
    """That of each row, or minus infinity if there is none."""
    if not 0 < k <= scores.shape[1]:
        return np.full(len(scores), -np.inf)
    return np.array([np.partition(row, -k)[-k] for row in scores], np.float64)


class UnitVectors:
    """Rows as `textsim.documents.embeddings` makes them."""

    def __init__(self, vectors: Vectors, squares: Floats | None = None) -> None:
        self.vectors = vectors
        self.squares = _dots(vectors, vectors) if squares is None else squares
        self.present = self.squares > 0
        self.error = (vectors.shape[1] + 8) * float(np.finfo(np.float32).eps)  # the most of an estimate

    def __len__(self) -> int:
        return len(self.vectors)

    def take(self, rows: Positions | slice) -> UnitVectors:
        return UnitVectors(self.vectors[rows], self.squares[rows])

    def estimates(self, others: UnitVectors) -> Vectors:
        if not (self.vectors.size and others.vectors.size):
            return np.zeros((len(self), len(others)), np.float32)
        products: Vectors = self.vectors @ others.vectors.T
        np.maximum(products, 0, out=products)
        return products

    def cosines(self, left: Positions, others: UnitVectors, right: Positions) -> Floats:
        """That of each of these in `left` with the one of the others in `right`."""
        dots = np.zeros(len(left))
        for start in range(0, len(left) if self.vectors.size and others.vectors.size else 0, _ROWS_IN_CACHE):
            some = slice(start, start + _ROWS_IN_CACHE)
            dots[some] = _dots(self.vectors[left[some]], others.vectors[right[some]])
        return _cosines(dots, self.squares[left] * others.squares[right])

    def all_cosines(self, others: UnitVectors) -> Floats:
        dots, own = np.empty((len(self), len(others))), self.vectors.astype(np.float64)
        for start in range(0, len(others), _ROWS_IN_CACHE):
            some = slice(start, start + _ROWS_IN_CACHE)
            dots[:, some] = own @ others.vectors[some].T
        return _cosines(dots, np.outer(self.squares, others.squares))


def _dots(a: Vectors, b: Vectors) -> Floats:
    return np.asarray(np.einsum("ij,ij->i", a, b, dtype=np.float64))


def _cosines(dots: Floats, squares: Floats) -> Floats:
    return np.clip(dots / np.sqrt(np.where(squares, squares, 1)), 0, 1)
