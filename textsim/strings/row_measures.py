"""Scores for SQL engines, where the measure is a column like any other argument."""

from collections.abc import Callable
from typing import Any

import numpy as np

from textsim._util.optional import require


def score_by_row(score: Callable[..., Any], a: Any, b: Any, measure: Any) -> Any:
    """`score`, which is `similarities` or `distances`, of Arrow columns. A null measure gives null.

    It takes one thread, since the engine has its own.
    """
    arrow = require("pyarrow", "a SQL function")
    if measure.null_count == len(measure):
        return arrow.nulls(len(measure), score(a[:0], b[:0]).type)
    if measure[1:].equals(measure[:-1]):
        return score(a, b, measure=measure[0].as_py(), workers=1)
    names = np.array(measure.to_pylist(), object)
    groups = [np.flatnonzero(names == name) for name in set(names)]
    parts = [score_by_row(score, a.take(rows), b.take(rows), measure.take(rows)) for rows in groups]
    return arrow.chunked_array(parts).take(np.concatenate(groups).argsort()).combine_chunks()
