"""Brings pairs of blocks together, each pair in one task.

This is a block nested-loop join. An item has one block and a pair of blocks at most one task, so no match is
found twice. Every frame here has an int column `block`.
"""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import groupby, islice, pairwise
from operator import itemgetter

import numpy as np
import pyarrow as pa
from pyspark.sql import Column, DataFrame, Window
from pyspark.sql import functions as F
from pyspark.sql.types import StructType

from textsim.errors import UsageError
from textsim.matches import MatchArrays
from textsim.spark.udf import shipped

BlockPair = tuple[int, int]
RecordBatches = Iterator[pa.RecordBatch]

_MOST_TASKS = 1_000_000
_MATCHES_HELD = 2_000_000
_MATCHES_SENT = 10_000


def list_block_pairs(block_pairs: Iterable[BlockPair]) -> list[BlockPair]:
    listed = list(islice(block_pairs, _MOST_TASKS + 1))
    check_task_count(len(listed))
    return listed


def check_task_count(count: int) -> None:
    if count > _MOST_TASKS:
        raise UsageError(f"this would take over {_MOST_TASKS:,} tasks; pass a larger block_rows")


def replicate(rows: DataFrame, block_pairs: Sequence[BlockPair], block_count: int) -> DataFrame:
    """A copy of each row for each pair that its block is in, with the pair's number in `block_pair`."""
    pairs_of: list[list[int]] = [[] for _ in range(block_count)]
    for number, pair in enumerate(block_pairs):
        for block in set(pair):
            pairs_of[block].append(number)
    table = F.from_json(F.lit(json.dumps(pairs_of)), "array<array<int>>")
    # For a plain explode, Spark adds a filter that computes the block again.
    copies = rows.withColumn("block_pair", F.explode_outer(table[F.col("block")]))
    return copies if all(pairs_of) else copies.where(F.col("block_pair").isNotNull())


def map_groups(
    rows: DataFrame,
    by: str,
    count: int,
    task: Callable[[int, pa.Table], RecordBatches],
    schema: str | StructType,
) -> DataFrame:
    """`task(number, its rows)` for each number below `count` that is in the column `by`."""
    gathered = gather(rows, by, count).sortWithinPartitions(by)
    return gathered.mapInArrow(shipped(partial(_each_group, by, task)), schema)


def gather(rows: DataFrame, by: str, count: int) -> DataFrame:
    """In `count` partitions, by the remainder of the column `by`.

    Before Spark 4.1 remainders can only be hashed, so some share one.
    """
    repartition = rows.repartitionById if hasattr(type(rows), "repartitionById") else rows.repartition
    return repartition(max(count, 1), F.pmod(by, F.lit(max(count, 1))).cast("int"))


def _each_group(
    by: str, task: Callable[[int, pa.Table], RecordBatches], batches: RecordBatches
) -> RecordBatches:
    def runs() -> Iterator[tuple[int, pa.RecordBatch]]:
        for batch in batches:
            numbers = batch.column(by).to_numpy()
            edges = [*np.flatnonzero(np.diff(numbers, prepend=-1)).tolist(), len(numbers)]
            yield from ((int(numbers[start]), batch[start:stop]) for start, stop in pairwise(edges))

    for number, parts in groupby(runs(), itemgetter(0)):
        yield from task(number, pa.Table.from_batches(map(itemgetter(1), parts)))


def search_in_slices(
    search: Callable[[int, int], MatchArrays], count: int, most_each: int
) -> Iterator[MatchArrays]:
    """The matches of `count` queries, a few at a time, since a task may find more than memory holds.

    `search(start, stop)` numbers its queries from `start`. Slices grow while they find little.
    """
    start, size = 0, max(_MATCHES_HELD // max(most_each, 1), 16)
    while start < count:
        found = search(start, min(start + size, count))
        found = found._replace(left=found.left + start)
        for first in range(0, len(found.left), _MATCHES_SENT):
            yield found.take(slice(first, first + _MATCHES_SENT))
        start += size
        size = max(min(size * 16, size * _MATCHES_HELD // max(len(found.left), 1)), 1)


def best_matches(matches: DataFrame, k: int | None, *ties: str) -> DataFrame:
    """The `k` best rows of each `left`, out of the best of each pair of blocks."""
    if k is None:
        return matches
    return first_rows(matches, "left", [F.col("score").desc(), *map(F.col, ties)], k, "rank").drop("rank")


def first_rows(rows: DataFrame, group: str, order: Sequence[Column], k: int, rank: str) -> DataFrame:
    """The first `k` rows of each `group`, numbered from 1 in the column `rank`."""
    ranked = rows.withColumn(rank, F.row_number().over(Window.partitionBy(group).orderBy(*order)))
    # Spark applies a small limit before it shuffles, so that a large group does not weigh on one task.
    return ranked.where(F.col(rank) <= min(k, 2**31 - 1))
