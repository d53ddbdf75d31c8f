"""Many pairs of strings, scored one at a time."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from textsim._fallback.column import Column
from textsim._fallback.dispatch import score_pair
from textsim._util.threads import stop_if_abandoned
from textsim.errors import UsageError

if TYPE_CHECKING:
    from textsim.strings.metrics import Metric

_INT32_MAX = 2**31 - 1


def score_pairs(metric: Metric, left: Column, right: Column, out: NDArray[Any]) -> int:
    """Fill `out`: distances if it is int32, similarities if float64.

    A column of one row stands for every row. A missing value gives the largest int32 or NaN;
    returns their number.
    """
    similarity = out.dtype.kind == "f"
    missing = 0
    for row in range(len(out)):
        a, b = left[row % len(left)], right[row % len(right)]
        if a is None or b is None:
            out[row] = np.nan if similarity else _INT32_MAX
            missing += 1
        else:
            out[row] = _score(metric, similarity, a, b)
    return missing


def score_listed_pairs(
    metric: Metric, left: Sequence[object], right: Sequence[object], first: int, out: NDArray[Any]
) -> tuple[int, int]:
    """`score_pairs` for the rows of two lists from `first` on, which reads each string only once.

    It holds the GIL, and may stop at any row. Returns how many it scored, and how many of those lack a value.
    """
    return 0, 0


def score_matrix(
    metric: Metric,
    similarity: bool,
    left: Column,
    rows: NDArray[np.int64],
    right: Column,
    start: int,
    stop: int,
    out: NDArray[Any],
) -> int:
    """Write columns `start` to `stop` of the given rows of `out`, none of which is missing on the left.

    A missing column gets 0. If a distance is too large for `out`, returns the largest; else a number
    that fits. The compiled twin is fastest when the rows come shortest first.
    """
    columns = [right[column] for column in range(start, stop)]
    largest = 0.0
    for row in rows.tolist():
        scores = [0 if b is None else _score(metric, similarity, left[row] or "", b) for b in columns]
        out[row, start:stop] = np.array(scores)
        largest = max([largest, *scores])
    return int(largest)


def _score(metric: Metric, similarity: bool, a: str, b: str) -> float:
    stop_if_abandoned()
    score, distance = score_pair(metric, a, b)
    if not similarity and distance >= _INT32_MAX:
        raise UsageError("a distance does not fit in 32 bits")
    return score if similarity else distance
