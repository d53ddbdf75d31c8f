"""Counts every value, word and feature over all records, and brings each record the totals that it needs.

The commonest totals go to every task. The others travel with the records that hold their items, in the
columns `items` and `totals`. An item that neither lists occurs once.
"""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from pyspark.sql import DataFrame, Window
from pyspark.sql import functions as F

from textsim.linkage.model.census import Census, Items
from textsim.linkage.model.hashes import Hashes
from textsim.linkage.model.records import Records
from textsim.linkage.model.vectors import find_features
from textsim.spark.linkage.records import Shard, read_shard
from textsim.spark.linkage.shards import Cache, as_lists, collect_table, map_shards
from textsim.spark.linkage.tables import Layout
from textsim.text.ragged import offsets_of

_COMMON_ITEMS = 100_000


class Totals(NamedTuple):
    """Of the items that occur more than once. That of one which cannot bring a pair together is negative."""

    items: pa.Array
    totals: NDArray[np.int64]

    @classmethod
    def of(cls, items: pa.ChunkedArray, totals: pa.ChunkedArray) -> "Totals":
        return cls(items.cast(pa.int64()).combine_chunks(), np.array(totals, np.int64))

    def find(self, hashes: Hashes) -> NDArray[np.int64]:
        """0 for an item that is not listed."""
        return np.append(self.totals, 0).take(
            np.array(pc.index_in(hashes, self.items).fill_null(-1), np.intp)
        )


class ShardCensus(Census):
    """Answers from the totals of the whole tables, and notes what it was asked."""

    def __init__(self, whole: Census, *known: Totals) -> None:
        super().__init__(whole.sizes, whole.filled)
        self.known = Totals(
            pa.concat_arrays([each.items for each in known]), np.concatenate([each.totals for each in known])
        )
        self.asked: list[tuple[NDArray[Any], Items]] = []

    def totals(self, counts: NDArray[Any], items: Callable[[], Items]) -> NDArray[Any]:
        self.asked.append((counts, found := items()))
        return np.maximum(np.abs(self.known.find(found.hashes[: len(counts)])), 1)

    def carried_columns(self, records: Records, rare: Totals) -> dict[str, pa.Array]:
        """The columns `items` and `totals`: each record's entries of `rare`, among all that was asked."""
        owners, entries = [], []
        for _, (hashes, by_value) in self.asked:
            numbers = np.array(pc.index_in(hashes, rare.items).fill_null(-1), np.int32)
            offsets, found = records.by_record(by_value.renumbered(numbers))
            owners.append(np.repeat(np.arange(records.count), np.diff(offsets)))
            entries.append(found)
        owner = np.concatenate(owners)
        entry = np.concatenate(entries)[np.argsort(owner, kind="stable")]
        offsets = offsets_of(np.bincount(owner, minlength=records.count))
        return {
            "items": as_lists(offsets, rare.items.to_numpy()[entry]),
            "totals": as_lists(offsets, rare.totals[entry]),
        }


class Reader(NamedTuple):
    """Turns a task's rows into records that know the whole tables."""

    layout: Layout
    whole: Census
    common: Totals

    def read(self, table: pa.Table) -> Shard:
        """Without the columns `items` and `totals`, only the rows' own frequencies are known."""
        if "items" not in table.column_names:
            return read_shard(self.layout, table, None)
        carried = Totals.of(pc.list_flatten(table["items"]), pc.list_flatten(table["totals"]))
        return read_shard(self.layout, table, ShardCensus(self.whole, self.common, carried))


def count_records(records: DataFrame, layout: Layout) -> Census:
    filled = (F.count_if(F.col(f"cell{at}") != "") for at in range(len(layout.fields)))
    by_side = records.groupBy("side").agg(F.count("*"), *filled).orderBy("side").collect()
    counts = np.array(by_side, np.int64)
    return Census(counts[:, 1].tolist(), counts[:, 2:].sum(axis=0))


def count_items(
    records: DataFrame, shards: int, layout: Layout, whole: Census, cache: Cache
) -> tuple[Reader, DataFrame]:
    """A reader with the commonest totals, and by `shard` each other `item` that is in it, and its `total`.

    A shard of `records` has those of one side.
    """
    tallies = map_shards(
        [records], shards, partial(_tally, layout, whole), "shard int, side int, item long, count long"
    )
    same = Window.partitionBy("item")
    total = F.sum("count").over(same)
    can_meet = F.min("side").over(same) != F.max("side").over(same) if whole.is_link else F.lit(True)
    totals = tallies.select("shard", "item", F.when(can_meet, total).otherwise(-total).alias("total"))
    totals = cache.hold(totals.where(F.abs("total") > 1))
    commonest = totals.select("item", "total").distinct().orderBy(F.abs("total").desc(), "item")
    common = Totals.of(*collect_table(commonest.limit(_COMMON_ITEMS)).columns)
    least = int(np.abs(common.totals).min()) if len(common.totals) == _COMMON_ITEMS else 0
    return Reader(layout, whole, common), totals.where(F.abs("total") <= least)


def _tally(layout: Layout, whole: Census, shard: int, table: pa.Table) -> pa.Table:
    census = ShardCensus(whole, Totals(pa.array([], pa.int64()), np.zeros(0, np.int64)))
    find_features(read_shard(layout, table, census).records)
    hashes = np.concatenate([items.hashes[: len(counts)] for counts, items in census.asked])
    counts = np.concatenate([counts for counts, _ in census.asked]).astype(np.int64)
    found = np.flatnonzero(counts)
    shards, sides = (np.full(len(found), each, np.int32) for each in (shard, table["side"][0].as_py()))
    return pa.table({"shard": shards, "side": sides, "item": hashes[found], "count": counts[found]})
