"""String measures as functions of two Spark columns."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
from pyspark.sql import Column, SparkSession
from pyspark.sql.types import DoubleType, IntegerType

from textsim._columns import as_column
from textsim.spark.udf import column_function
from textsim.strings.metrics import METRICS, find_metric
from textsim.strings.pairwise import distances, similarities
from textsim.strings.row_measures import score_by_row
from textsim.text.normalize import Ignore, check_ignore


def similarity(
    a: Column | str, b: Column | str, *, measure: str = "levenshtein", ignore: Ignore = None
) -> Column:
    """The similarity, from 0 to 1, of two string columns, or null if either is null. A `str` names a column.

    `measure` and `ignore` are those of `textsim.similarities`.
    """
    score = partial(similarities, measure=find_metric(measure).name, ignore=check_ignore(ignore), workers=1)
    result: Column = column_function(score, DoubleType(), "similarity")(a, b)
    return result


def distance(
    a: Column | str, b: Column | str, *, measure: str = "levenshtein", ignore: Ignore = None
) -> Column:
    """The edit distance of two string columns, under a measure that has one. See `similarity`."""
    metric = find_metric(measure, distance=True)
    score = partial(distances, measure=metric.name, ignore=check_ignore(ignore), workers=1)
    result: Column = column_function(score, IntegerType(), "distance")(a, b)
    return result


def levenshtein(left: Column | str, right: Column | str) -> Column:
    """The edit distance of two string columns, or null if either is null. A `str` names a column."""
    result: Column = _function("levenshtein")(left, right)
    return result


def distance_similarity(left: Column | str, right: Column | str) -> Column:
    """``100 - distance / longest * 100``: 100.0 for two empty strings, and null if either is null."""
    result: Column = _function("distance_similarity")(left, right)
    return result


def register(session: SparkSession, prefix: str = "textsim_") -> None:
    """Let Spark SQL call ``textsim_similarity(a, b, measure)``, ``textsim_distance(a, b, measure)``,
    ``textsim_levenshtein(a, b)`` and ``textsim_distance_similarity(a, b)``."""
    for name in _FUNCTIONS:
        session.udf.register(prefix + name, _function(name))


def _percentages(left: pa.Array, right: pa.Array) -> pa.Array:
    lefts, rights = as_column(left, "left"), as_column(right, "right")
    found = distances(lefts, rights, workers=1)
    percentages = METRICS["levenshtein"].percentage(np.asarray(found), lefts.lengths(), rights.lengths())
    return pa.array(percentages, mask=np.ma.getmaskarray(found))


_FUNCTIONS: dict[str, tuple[Callable[..., pa.Array], Any]] = {
    "similarity": (partial(score_by_row, similarities), DoubleType()),
    "distance": (partial(score_by_row, distances), IntegerType()),
    "levenshtein": (partial(distances, workers=1), IntegerType()),
    "distance_similarity": (_percentages, DoubleType()),
}


def _function(name: str) -> Any:
    return column_function(*_FUNCTIONS[name], name)
