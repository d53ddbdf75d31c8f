"""Many pairs of strings, scored one at a time."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from textsim._fallback import distance
from textsim._fallback.column import Column
from textsim._util.threads import stop_if_abandoned


def pair_cost(left: Column, right: Column) -> float:
    """Roughly the seconds that one cell of a matrix takes."""
    return 1e-5


def rows_by_length(column: Column, run: int) -> NDArray[np.int64]:
    """The rows that are not missing, shortest first within each `run` rows, as suits `score_matrix`."""
    rows = np.flatnonzero(~column.missing())
    return rows[np.lexsort((column.lengths()[rows], rows // run))].astype(np.int64)


def score_pairs(
    measure: int,
    left: Column,
    right: Column,
    out: NDArray[Any],
) -> int:
    """Fill `out`: distances if it is int32, similarities if float64.

    A column of one row stands for every row. A missing value gives the largest int32 or NaN;
    returns their number.
    """
    similarity = out.dtype.kind == "f"
    score = distance.similarity if similarity else distance.distance
    missing = 0
    for row in range(len(out)):
        stop_if_abandoned()
        a, b = left[row % len(left)], right[row % len(right)]
        if a is None or b is None:
            out[row] = np.nan if similarity else np.iinfo(np.int32).max
            missing += 1
        else:
            out[row] = score(measure, a, b)
    return missing


def score_matrix(
    measure: int,
    similarity: bool,
    left: Column,
    rows: NDArray[np.int64] | None,
    right: Column,
    start: int,
    stop: int,
    out: NDArray[Any],
) -> int:
    """Write columns `start` to `stop` of the given rows of `out`, none of which is missing on the left.

    `rows=None` is all such rows. A missing column gets 0. If a distance is too large for `out`, returns
    the largest; else a number that fits.
    """
    score = distance.similarity if similarity else distance.distance
    columns = [right[column] for column in range(start, stop)]
    largest = 0.0
    for row in (np.flatnonzero(~left.missing()) if rows is None else rows).tolist():
        stop_if_abandoned()
        scores = [0 if b is None else score(measure, left[row] or "", b) for b in columns]
        out[row, start:stop] = np.array(scores)
        largest = max([largest, *scores])
    return int(largest)
