"""The table of string metrics. Columns, matrices, `StringIndex`, joins and the commands all read it.

docs/contributing/extending.md says how to add one. With no traits it is scored pair by pair; each trait is a
promise that lets the kernels take a faster path.
"""

from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from textsim._util.edit_arguments import Weights, check_weights
from textsim._util.validation import check_choice
from textsim.errors import UsageError

_WEIGHTED = 7  # the code of Levenshtein's distance with weights, which has no row


class Metric(NamedTuple):
    """A way to score two strings from 0 to 1, under which equal strings score 1. So may unequal ones.

    The exception is a string of only white space, which scores 0 against every string under "token_set".
    The rows of the table are symmetric. Only `weights` can make the two directions differ.
    """

    name: str
    # Picks the function for one pair, in either back end.
    code: int
    # The function gives a whole number, and the score is 1 - distance / span. Otherwise it gives the score.
    has_distance: bool = False
    # The largest distance that two strings can have: the "max" or the "sum" of their lengths.
    span: Literal["max", "sum"] = "max"
    # The vector loops know this code, and score many pairs at once.
    bit_parallel: bool = False
    # The two lengths bound the score: a distance is at least their difference.
    length_bound: bool = False
    # The number of characters in common bounds the score, as in string_index/bounds.pxd.
    count_bound: bool = False
    # Strings a few edits apart share a whole segment, which Pass-Join looks up.
    pass_join: bool = False
    # The score is that of indel on the sorted words, so a whole column can be sorted first.
    sorts_words: bool = False
    # Unequal strings may score 1, so a join looks up the equal ones too, and puts them first.
    unequal_score_one: bool = False
    # The costs of an insertion, a deletion and a replacement, as `find_metric` sets them.
    weights: Weights = (1, 1, 1)

    def reversed(self) -> "Metric":
        """The metric that gives the same scores when the two strings change places."""
        insert, delete, replace = self.weights
        return self._replace(weights=(delete, insert, replace))

    def largest_distance(self, left_lengths: ArrayLike, right_lengths: ArrayLike) -> NDArray[np.int64]:
        """The span of strings of these lengths; 1 for two empty ones, so that it can divide."""
        if self.code == _WEIGHTED:
            insert, delete, replace = self.weights
            span = np.multiply(left_lengths, delete) + np.multiply(right_lengths, insert)
            span -= np.minimum(left_lengths, right_lengths) * max(insert + delete - replace, 0)
        else:
            span = (np.add if self.span == "sum" else np.maximum)(left_lengths, right_lengths)
        return np.asarray(np.maximum(span, 1), dtype=np.int64)

    def percentage(
        self, distances: ArrayLike, left_lengths: ArrayLike, right_lengths: ArrayLike
    ) -> NDArray[np.float64]:
        """For Levenshtein distances, `distance_similarity` to the last bit."""
        span = self.largest_distance(left_lengths, right_lengths)
        return np.asarray(100 - np.divide(distances, span) * 100, dtype=np.float64)


def _edit_distance(name: str, code: int, span: Literal["max", "sum"]) -> Metric:
    return Metric(
        name, code, True, span, bit_parallel=True, length_bound=True, count_bound=True, pass_join=True
    )


METRICS = {
    metric.name: metric
    for metric in [
        _edit_distance("levenshtein", code=0, span="max"),
        _edit_distance("osa", code=1, span="max"),
        _edit_distance("indel", code=2, span="sum"),
        Metric("jaro_winkler", code=3, bit_parallel=True, length_bound=True, count_bound=True),
        _edit_distance("damerau", code=4, span="max"),
        _edit_distance("hamming", code=5, span="max"),
        Metric("jaro", code=6, bit_parallel=True, length_bound=True, count_bound=True),
        Metric("partial", code=8, unequal_score_one=True),
        Metric("token_sort", code=9, sorts_words=True, unequal_score_one=True),
        Metric("token_set", code=10, unequal_score_one=True),
        Metric("weighted_ratio", code=11),
    ]
}


def find_metric(name: object, *, distance: bool = False, weights: object = None) -> Metric:
    """Look up a `measure` argument. With `distance`, refuse a metric that has only a similarity."""
    metric = METRICS[check_choice("measure", name, METRICS)]
    if distance and not metric.has_distance:
        raise UsageError(f"{metric.name} has only a similarity, not a distance")
    if weights is None:
        return metric
    if metric.name != "levenshtein":
        raise UsageError(f"only levenshtein takes weights, not {metric.name}")
    checked = check_weights(weights)
    if checked == metric.weights:
        return metric
    return Metric(metric.name, _WEIGHTED, has_distance=True, bit_parallel=True, weights=checked)
