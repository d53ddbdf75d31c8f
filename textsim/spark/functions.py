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
    """Score two string columns, row by row, from 0 to 1.

    Args:
        a, b: each a Column, or the name of one. Put a constant in `lit()`.
        measure, ignore: as in `textsim.similarities`.

    Returns:
        A column of doubles. It is null where either string is null.

    Raises:
        ValueError: `measure` or `ignore` is unknown.
        TypeError: a column does not hold strings, so cast it first. Spark reports this when the job runs.

    Example:
        >>> names = session.createDataFrame([("Zoe Brennan", "BRENNAN ZOE")], "a string, b string")
        >>> names.select(ts.similarity("a", "b", measure="token_sort", ignore="case")).first()[0]
        1.0
    """
    score = partial(similarities, measure=find_metric(measure).name, ignore=check_ignore(ignore), workers=1)
    result: Column = column_function(score, DoubleType(), "similarity")(a, b)
    return result


def distance(
    a: Column | str, b: Column | str, *, measure: str = "levenshtein", ignore: Ignore = None
) -> Column:
    """Count the edits between two string columns, row by row.

    Args:
        a, b: as in `similarity`.
        measure, ignore: as in `textsim.distances`.

    Returns:
        A column of integers. It is null where either string is null.

    Raises:
        ValueError: the measure is unknown, or does not count edits.
        TypeError: as in `similarity`.

    Example:
        >>> names = session.createDataFrame([("Priya", "Pryia")], "a string, b string")
        >>> names.select(ts.distance("a", "b", measure="osa")).first()[0]
        1
    """
    metric = find_metric(measure, distance=True)
    score = partial(distances, measure=metric.name, ignore=check_ignore(ignore), workers=1)
    result: Column = column_function(score, IntegerType(), "distance")(a, b)
    return result


def levenshtein(left: Column | str, right: Column | str) -> Column:
    """Count the edits between two string columns, as Spark's own `levenshtein` does.

    The two may differ on bytes that are not valid UTF-8.

    Args:
        left, right: each a Column, or the name of one.

    Returns:
        A column of integers. It is null where either string is null.

    Raises:
        TypeError: as in `similarity`.

    Example:
        >>> words = session.createDataFrame([("kitten", "sitting")], "a string, b string")
        >>> words.select(ts.levenshtein("a", "b")).first()[0]
        3
    """
    result: Column = _function("levenshtein")(left, right)
    return result


def distance_similarity(left: Column | str, right: Column | str) -> Column:
    """Score two string columns as a percentage: `100 - distance / longest * 100`.

    Args:
        left, right: each a Column, or the name of one.

    Returns:
        A column of doubles. It is null where either string is null. Two empty strings score 100, in Spark's
        ANSI mode too.

    Raises:
        TypeError: as in `similarity`.

    Example:
        >>> words = session.createDataFrame([("book", "back")], "a string, b string")
        >>> words.select(ts.distance_similarity("a", "b")).first()[0]
        50.0
    """
    result: Column = _function("distance_similarity")(left, right)
    return result


def register(session: SparkSession, prefix: str = "textsim_") -> None:
    """Add the column functions to Spark SQL.

    They are `textsim_similarity(a, b, measure)`, `textsim_distance(a, b, measure)`,
    `textsim_levenshtein(a, b)` and `textsim_distance_similarity(a, b)`. The measure may be a column.

    Args:
        session: the session that gets the functions.
        prefix: the start of their names.

    Example:
        >>> ts.register(session)
        >>> session.sql("SELECT textsim_similarity('book', 'back', 'levenshtein')").first()[0]
        0.5
    """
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
