"""Scores one pair of strings under any metric."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING

from textsim._fallback import ratios
from textsim._fallback.distance import (
    DAMERAU,
    HAMMING,
    INDEL,
    JARO,
    JARO_WINKLER,
    LEVENSHTEIN,
    OSA,
    WEIGHTED,
    distance,
    jaro,
    jaro_winkler,
    read_pair,
    unequal_positions,
    weighted_distance,
)

if TYPE_CHECKING:
    from textsim.strings.metrics import Metric
    from textsim.text.normalize import Ignore

    NormalizePair = Callable[[str, str, Ignore], list[str | None]]

# By a metric's code: gives its distance if it has one, and otherwise its similarity.
PAIR_FUNCTIONS: dict[int, Callable[[str, str], float]] = {
    LEVENSHTEIN: partial(distance, LEVENSHTEIN),
    OSA: partial(distance, OSA),
    INDEL: partial(distance, INDEL),
    JARO_WINKLER: jaro_winkler,
    DAMERAU: partial(distance, DAMERAU),
    HAMMING: unequal_positions,
    JARO: jaro,
    ratios.PARTIAL: ratios.partial,
    ratios.TOKEN_SORT: ratios.token_sort,
    ratios.TOKEN_SET: ratios.token_set,
    ratios.WEIGHTED_RATIO: ratios.weighted_ratio,
}


def score_pair(metric: Metric, a: str, b: str) -> tuple[float, int]:
    """The similarity and the distance, which is 0 for a metric that has none."""
    if metric.code == WEIGHTED:
        cost, most = weighted_distance(metric.weights, a, b), int(metric.largest_distance(len(a), len(b)))
        return (most - cost) / most, cost
    found = PAIR_FUNCTIONS[metric.code](a, b)
    if not metric.has_distance:
        return found, 0
    span = len(a) + len(b) if metric.span == "sum" else max(len(a), len(b))
    return (span - found) / span if span else 1.0, int(found)


_find_metric: Callable[..., Metric]
_normalize_pair: NormalizePair


def use_metric_table(finder: Callable[..., Metric], normalizer: NormalizePair) -> None:
    """Give `similarity` what it needs of the layers above: `find_metric`, and the `ignore` rules."""
    global _find_metric, _normalize_pair
    _find_metric, _normalize_pair = finder, normalizer


def similarity(
    a: str,
    b: str,
    *,
    measure: str = "levenshtein",
    ignore: Ignore = None,
    weights: Sequence[int] | None = None,
) -> float:
    metric = _find_metric(measure, weights=weights)
    a, b = read_pair(a, b)
    first, second = (a, b) if ignore is None else _normalize_pair(a, b, ignore)
    return math.nan if first is None or second is None else score_pair(metric, first, second)[0]
