"""Joins two large sides under a string metric.

Keys go in packs to the shards that `routing` picks, where the local kernels match them. If the rows are
short, a right row travels with its key, and its matches go straight on to the left rows. Otherwise only
keys are matched, and the caller fetches their rows.
"""

import math
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import pyarrow as pa
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F
from pyspark.sql import types as T

from textsim.linkage.keys import JoinRules
from textsim.spark.block_pairs import best_matches, gather, map_groups
from textsim.spark.join.broadcast_tasks import KEY_MATCHES
from textsim.spark.join.packing import PACKS
from textsim.spark.join.routing import KeySample, plan_routes
from textsim.spark.join.shard_tasks import ShardTasks
from textsim.spark.partitioning import BLOCK_BYTES
from textsim.spark.udf import shipped

_BLOCK_ROWS = 2_000_000
_LEAST_TASKS = 8
_LEAST_TASK_ROWS = 100_000  # of both sides; fewer do not repay a task
_SAMPLED_KEYS = (1000, 200_000)  # the least and the most of a side
_SAMPLED_FOR_BLOCK = 100
_SAMPLED_BYTES = 16 << 20
_LONGEST_CARRIED_ROW = 300  # bytes, on average
_MOST_CARRIED_MATCHES = 10  # of a left key, since a task holds those of all its keys
# Arrow keeps these as they are, and sorts them as Spark does.
_FIXED_TYPES = (T.NumericType, T.BooleanType, T.DateType, T.TimestampType, T.TimestampNTZType)
_VARIABLE_TYPES = (T.StringType(), T.BinaryType())


class Side(NamedTuple):
    rows: DataFrame  # with the key as bytes, in the column `name`
    name: str
    key: str  # a column of the user's that is the whole key, or else `name`

    def own_fields(self) -> list[T.StructField]:
        return [field for field in self.rows.schema.fields if field.name != self.name]

    def hashed(self, *columns: str) -> DataFrame:
        return self.rows.select(*dict.fromkeys(columns), F.hash(self.name).alias("hash"))


class _Size(NamedTuple):
    rows: int = 0
    key_bytes: float = 1  # on average
    row_bytes: float = 1
    partitions: int = 0


class ShardJoin:
    """Making one sizes and samples both sides. Then call `rows` if it `carries_rows`, or else `matches`."""

    def __init__(self, left: Side, right: Side, rules: JoinRules, block_rows: int | None) -> None:
        self._left, self._right, self._rules = left, right, rules
        kinds = [field.dataType for field in left.own_fields() + right.own_fields()]
        may_carry = rules.how != "outer" and all(
            isinstance(kind, _FIXED_TYPES) or kind in _VARIABLE_TYPES for kind in kinds
        )
        may_carry &= rules.k is not None and rules.k <= _MOST_CARRIED_MATCHES
        sizes = _measure([left, right], may_carry)
        self.carries_rows = may_carry and max(size.row_bytes for size in sizes) <= _LONGEST_CARRIED_ROW

        widest = max(size.row_bytes if self.carries_rows else size.key_bytes for size in sizes)
        block_rows = min(block_rows or _BLOCK_ROWS, math.ceil(BLOCK_BYTES / widest))
        tasks = max(sum(size.partitions for size in sizes), _LEAST_TASKS)
        tasks = min(tasks, sum(size.rows for size in sizes) // _LEAST_TASK_ROWS + 2)
        samples = _sample([left, right], sizes, block_rows, tasks)
        self._router = plan_routes(*samples, rules, block_rows, tasks)
        self._parts = max(math.ceil(sizes[0].rows * (rules.k or 1) * 2 / block_rows), tasks // 2)

    def matches(self) -> DataFrame:
        """The best matches of each left key, as `KEY_MATCHES`."""
        tasks = ShardTasks(self._rules, self._router, "right")
        packs = self._packs(tasks, ["right"])
        matches = map_groups(packs, "shard", self._router.shard_count, tasks.match_keys, KEY_MATCHES)
        if self._router.segmenter:  # keys may meet in several shards
            matches = matches.repartition("left").distinct()
        best = best_matches(matches, self._rules.k, "right", "copy")
        return best.withColumn("score", F.least("score", F.lit(1.0)))

    def rows(self) -> DataFrame:
        """The columns of both sides, and `score`."""
        left, right = self._left, self._right
        fields = [
            T.StructField(each.name, each.dataType, True, each.metadata)
            for each in left.own_fields() + right.own_fields()
        ]
        schema = T.StructType(fields).add("score", T.DoubleType())
        tasks = ShardTasks(self._rules, self._router, right.key)
        packs = self._packs(tasks, [*(field.name for field in right.own_fields()), right.key])
        match = partial(tasks.match_rows, self._parts)
        matches = map_groups(packs, "shard", self._router.shard_count, match, PACKS)
        lefts = left.rows.select(
            *dict.fromkeys([*(field.name for field in left.own_fields()), left.key]),
            *(F.lit(None).cast(field.dataType).alias(field.name) for field in right.own_fields()),
            F.pmod(F.hash("left"), F.lit(self._parts)).alias("shard"),
        )
        both = gather(lefts.unionByName(matches, allowMissingColumns=True), "shard", self._parts)
        assemble = shipped(partial(tasks.assemble, left.key, schema.names))
        return both.sortWithinPartitions(F.isnull("pack")).mapInArrow(assemble, schema)

    def _packs(self, tasks: ShardTasks, right_columns: list[str]) -> DataFrame:
        lefts = self._left.hashed("left").where(F.col("left").isNotNull())
        sent = (
            lefts.mapInArrow(shipped(tasks.send_left), PACKS),
            self._right.hashed(*right_columns).mapInArrow(shipped(tasks.send_right), PACKS),
        )
        return sent[0].withColumn("side", F.lit(0)).union(sent[1].withColumn("side", F.lit(1)))


def _measure(sides: Sequence[Side], with_rows: bool) -> list[_Size]:
    """In one job."""

    def row_bytes(side: Side) -> Column:
        fields = side.own_fields() if with_rows else []
        texts = (F.octet_length(field.name) for field in fields if field.dataType in _VARIABLE_TYPES)
        return sum((F.coalesce(size, F.lit(0)) for size in texts), F.lit(8 * len(fields)).cast("long"))

    left, right = (
        side.rows.select(
            F.lit(at).alias("side"),
            F.length(side.name).alias("key"),
            row_bytes(side).alias("row"),
            F.spark_partition_id().alias("partition"),
        )
        for at, side in enumerate(sides)
    )
    partitions = F.max("partition") - F.min("partition") + 1
    totals = left.union(right).groupBy("side").agg(F.count("*"), F.avg("key"), F.avg("row"), partitions)
    found = {side: _Size(rows, key or 1, row or 1, count) for side, rows, key, row, count in totals.collect()}
    return [found.get(at, _Size()) for at in range(len(sides))]


def _sample(
    sides: Sequence[Side], sizes: Sequence[_Size], block_rows: int, tasks: int
) -> tuple[KeySample, KeySample]:
    """Enough keys to show each signature that would fill much of a shard, in one job."""

    least, most = _SAMPLED_KEYS
    shares, columns = [], []
    for side, size in zip(sides, sizes, strict=True):
        wanted = max(_SAMPLED_FOR_BLOCK * max(size.rows / block_rows, tasks), least)
        shares.append(min(min(wanted, most, _SAMPLED_BYTES / size.key_bytes) / max(size.rows, 1), 1.0))
        columns.append(side.rows.select(side.name).sample(shares[-1], 0))
    both = columns[0].unionByName(columns[1], allowMissingColumns=True).collect()
    left, right = (
        KeySample(pa.array([row[at] for row in both], pa.binary()).unique(), 1 / share)
        for at, share in enumerate(shares)
    )
    return left, right
