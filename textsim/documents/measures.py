"""How terms are weighted, and how two vectors of weights make a score."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

if TYPE_CHECKING:
    from numpy.typing import NDArray

    Floats = NDArray[np.float64]

DECIMALS = 12
LEAST_SCORE = 10.0**-DECIMALS


class Formula(NamedTuple):
    """A measure, as the kernels take it.

    Two vectors' closeness is their dot product over a mean of their squared norms. It never exceeds the
    cosine, and the score rises with it, so one bound prunes the search for every measure.
    """

    geometric: bool = False  # the geometric mean
    larger: bool = False  # the larger of the two; with neither, the arithmetic mean
    jaccard: bool = False  # the score is closeness / (2 - closeness)
    root: bool = False  # the score is 1 - sqrt(1 - closeness); with neither, the closeness

    def floor(self, threshold: float) -> float:
        """A closeness that every score reaches which is rounded to `threshold` or more."""
        score = max(threshold - 0.6 * LEAST_SCORE, 0.0)
        closeness = 2 * score / (1 + score) if self.jaccard else score * (2 - score) if self.root else score
        return closeness * (1 - 1e-6)


FORMULAS = {
    "cosine": Formula(geometric=True),
    "modified_cosine": Formula(larger=True),
    "jaccard": Formula(jaccard=True),
    "dice": Formula(),
    "euclidean": Formula(root=True),
}
VECTOR_MEASURES = tuple(FORMULAS)
MEASURES = (*FORMULAS, "phrase")


class Mix(NamedTuple):
    """The phrase measure: the shares of the phrase coverage and of the cosine in a score."""

    phrases: float = 0.7
    words: float = 0.3

    def score(self, coverage: Floats, cosine: Floats) -> Floats:
        return (self.phrases * coverage + self.words * cosine).round(DECIMALS)


PHRASE_MIX = Mix()


def lowest_score(threshold: float | None, k: int | None) -> float:
    """The least rounded score that a search keeps: the best k are those above 0."""
    return max(round((threshold or 0) * 10.0**DECIMALS) / 10.0**DECIMALS, LEAST_SCORE if k else 0.0)
