"""Brings pairs of blocks together, each pair in one task.

A tile is a pair of blocks. Since an item has one block and a pair of blocks at most one tile, no match is
found twice. Every frame here has an int column `block`.
"""

from __future__ import annotations

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import groupby, islice, pairwise
from operator import itemgetter

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import Column, DataFrame, Window
from pyspark.sql import functions as F

from textsim.errors import UsageError
from textsim.matches import MatchArrays
from textsim.spark.udf import shipped

Tile = tuple[int, int]
Batches = Iterator[pa.RecordBatch]

_MOST_TILES = 1_000_000
_MATCHES_HELD = 2_000_000
_MATCHES_SENT = 10_000


def list_tiles(tiles: Iterable[Tile]) -> list[Tile]:
    listed = list(islice(tiles, _MOST_TILES + 1))
    if len(listed) > _MOST_TILES:
        raise UsageError(f"this would take over {_MOST_TILES:,} tasks; pass a larger block_rows")
    return listed


def route(rows: DataFrame, tiles: Sequence[Tile], block_count: int) -> DataFrame:
    """A copy of each row for each tile of its block, whose number is in the column `tile`."""
    routes: list[list[int]] = [[] for _ in range(block_count)]
    for number, tile in enumerate(tiles):
        for block in set(tile):
            routes[block].append(number)
    table = F.from_json(F.lit(json.dumps(routes)), "array<array<int>>")
    # For a plain explode, Spark adds a filter that computes the block again.
    copies = rows.withColumn("tile", F.explode_outer(table[F.col("block")]))
    return copies if all(routes) else copies.where(F.col("tile").isNotNull())


def map_groups(
    rows: DataFrame, by: str, count: int, task: Callable[[int, pa.Table], Batches], schema: str
) -> DataFrame:
    """`task(number, its rows)` for each number below `count` that is in the column `by`."""
    # Before Spark 4.1 groups can only be hashed, so some share a task, which holds one at a time.
    spread = rows.repartitionById if hasattr(type(rows), "repartitionById") else rows.repartition
    gathered = spread(max(count, 1), F.col(by)).sortWithinPartitions(by)
    return gathered.mapInArrow(shipped(partial(_each_group, by, task)), schema)


def _each_group(by: str, task: Callable[[int, pa.Table], Batches], batches: Batches) -> Batches:
    def runs() -> Iterator[tuple[int, pa.RecordBatch]]:
        for batch in batches:
            numbers = batch.column(by).to_numpy()
            edges = [*np.flatnonzero(np.diff(numbers, prepend=-1)).tolist(), len(numbers)]
            yield from ((int(numbers[start]), batch[start:stop]) for start, stop in pairwise(edges))

    for number, parts in groupby(runs(), itemgetter(0)):
        yield from task(number, pa.Table.from_batches(map(itemgetter(1), parts)))


def rows_of(table: pa.Table, block: int) -> pa.Table:
    return table.filter(pc.equal(table["block"], block))


def search_in_slices(
    search: Callable[[int, int], MatchArrays], count: int, most_each: int
) -> Iterator[MatchArrays]:
    """The matches of `count` queries, a few at a time, since a tile may have more than memory holds.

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
    """The `k` best rows of each `left`, out of the best of each tile."""
    if k is None:
        return matches
    return first_rows(matches, "left", [F.col("score").desc(), *map(F.col, ties)], k, "rank").drop("rank")


def first_rows(rows: DataFrame, group: str, order: Sequence[Column], k: int, rank: str) -> DataFrame:
    """The first `k` rows of each `group`, numbered from 1 in the column `rank`."""
    ranked = rows.withColumn(rank, F.row_number().over(Window.partitionBy(group).orderBy(*order)))
    # Spark applies a small limit before it shuffles, so that a large group does not weigh on one task.
    return ranked.where(F.col(rank) <= min(k, 2**31 - 1))
