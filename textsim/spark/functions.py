"""Edit distance as a function of two Spark columns."""

from typing import Any

import numpy as np
import pyarrow as pa
from pyspark.sql import Column, SparkSession
from pyspark.sql.types import DoubleType, IntegerType

from textsim._columns import as_column
from textsim.spark.udf import column_function
from textsim.strings.metrics import METRICS
from textsim.strings.pairwise import distances


def levenshtein(left: Column | str, right: Column | str) -> Column:
    """The edit distance of two string columns, or null if either is null. A `str` names a column."""
    result: Column = _function("levenshtein")(left, right)
    return result


def distance_similarity(left: Column | str, right: Column | str) -> Column:
    """``100 - distance / longest * 100``: 100.0 for two empty strings, and null if either is null."""
    result: Column = _function("distance_similarity")(left, right)
    return result


def register(session: SparkSession, prefix: str = "textsim_") -> None:
    """Let Spark SQL call ``textsim_levenshtein(a, b)`` and ``textsim_distance_similarity(a, b)``."""
    for name in _FUNCTIONS:
        session.udf.register(prefix + name, _function(name))


def _distances(left: pa.Array, right: pa.Array) -> pa.Array:
    return distances(left, right, workers=1)


def _percentages(left: pa.Array, right: pa.Array) -> pa.Array:
    lefts, rights = as_column(left, "left"), as_column(right, "right")
    found = distances(lefts, rights, workers=1)
    percentages = METRICS["levenshtein"].percentage(np.asarray(found), lefts.lengths(), rights.lengths())
    return pa.array(percentages, mask=np.ma.getmaskarray(found))


_FUNCTIONS = {"levenshtein": (_distances, IntegerType()), "distance_similarity": (_percentages, DoubleType())}


def _function(name: str) -> Any:
    return column_function(*_FUNCTIONS[name], name)
