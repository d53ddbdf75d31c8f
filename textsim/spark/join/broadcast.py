"""Brings the keys of a small side to the driver, from where they can go to every executor.

Keys are bytes, in the column `left` or `right`.
"""

from functools import partial

import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from textsim.linkage.keys import JoinRules
from textsim.spark.join.broadcast_tasks import candidate_keys
from textsim.spark.udf import shipped

_STREAM_ROWS = 1_000_000
_SMALL_BYTES = 32 << 20  # a small side travels in the plan, which Spark Connect limits to 128 MB
_FEW_ROWS = 50_000
_FEW_LEFT_ROWS = 10_000


def small_right_side(
    lefts: DataFrame, rights: DataFrame, rules: JoinRules, block_rows: int | None
) -> tuple[DataFrame, pa.Array | None]:
    """The right rows that might match, and their keys unless those are too many."""
    most_rows = block_rows or _STREAM_ROWS
    keys = _collect_if_few(rights, "right", min(most_rows, _FEW_ROWS))
    if keys is None and lefts.isStreaming:  # for which there is no other path
        rows, size = rights.agg(F.count("*"), F.sum(F.length("right"))).collect()[0]
        if rows <= min(most_rows, _STREAM_ROWS) and (size or 0) <= _SMALL_BYTES:
            keys = _collect(rights.select("right"))
    elif keys is None and block_rows is None:
        return _narrow_to_candidates(lefts, rights, rules)
    return rights, keys


def _narrow_to_candidates(
    lefts: DataFrame, rights: DataFrame, rules: JoinRules
) -> tuple[DataFrame, pa.Array | None]:
    """If the left keys are few, one pass over the right keys drops nearly all, and none is shuffled."""
    queries = _collect_if_few(lefts.where(F.col("left").isNotNull()), "left", _FEW_LEFT_ROWS)
    if queries is None:
        return rights, None
    near = rights.select("right").mapInArrow(
        shipped(partial(candidate_keys, queries, rules)), "`right` binary"
    )
    kept = _collect_if_few(near, "right", _FEW_ROWS)
    if kept is None:
        return rights, None
    # One constant, since a list would cross to the JVM a key at a time.
    listed = F.split(F.lit(" ".join(key.hex() for key in kept.to_pylist())), " ")
    wanted = rights.sparkSession.range(1).select(F.explode(listed)).select(F.unhex("col").alias("right"))
    rights = rights.join(F.broadcast(wanted), "right", "semi")
    return rights, _collect_if_few(rights, "right", _FEW_ROWS)


def _collect_if_few(frame: DataFrame, column: str, most_rows: int) -> pa.Array | None:
    """A column's keys if they are few and short, or else None. Takes one job, whose result is bounded."""
    longest = _SMALL_BYTES // _FEW_ROWS
    keys = _collect(frame.selectExpr(f"substring(`{column}`, 1, {longest}) AS key").limit(most_rows + 1))
    is_whole = len(keys) <= most_rows and (pc.max(pc.binary_length(keys)).as_py() or 0) < longest
    return keys if is_whole else None


def _collect(keys: DataFrame) -> pa.Array:
    if hasattr(type(keys), "toArrow"):
        return keys.toArrow().column(0).combine_chunks()
    return pa.array(keys.agg(F.collect_list(keys[0])).collect()[0][0], pa.binary())  # before Spark 4
