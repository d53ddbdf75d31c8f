"""The string measures by name, and how a distance becomes a score."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from textsim._util.validation import check_choice
from textsim.errors import UsageError

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, NDArray


class Metric(NamedTuple):
    name: str
    code: int  # what the kernels call it
    has_distance: bool

    def span(self, left_lengths: ArrayLike, right_lengths: ArrayLike) -> NDArray[np.int64]:
        """The largest distance that strings of these lengths can have; 1 for two empty ones."""
        combine = np.add if self.name == "indel" else np.maximum
        return np.asarray(np.maximum(combine(left_lengths, right_lengths), 1), dtype=np.int64)

    def similarity(
        self, distances: ArrayLike, left_lengths: ArrayLike, right_lengths: ArrayLike
    ) -> NDArray[np.float64]:
        span = self.span(left_lengths, right_lengths)
        return np.asarray(np.subtract(span, distances) / span, dtype=np.float64)

    def percentage(
        self, distances: ArrayLike, left_lengths: ArrayLike, right_lengths: ArrayLike
    ) -> NDArray[np.float64]:
        """For Levenshtein distances, `distance_similarity` to the last bit."""
        span = self.span(left_lengths, right_lengths)
        return np.asarray(100 - np.divide(distances, span) * 100, dtype=np.float64)


METRICS = {
    name: Metric(name, code, name != "jaro_winkler")
    for code, name in enumerate(["levenshtein", "osa", "indel", "jaro_winkler"])
}


def find_metric(name: object, *, distance: bool = False) -> Metric:
    """Look up a measure. With `distance`, refuse one that has only a similarity."""
    measure = METRICS.get(name) if type(name) is str else None
    if measure is None:
        measure = METRICS[check_choice("measure", name, METRICS)]
    if distance and not measure.has_distance:
        raise UsageError(f"{measure.name} has only a similarity, not a distance")
    return measure
