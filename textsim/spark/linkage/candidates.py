"""Finds each record's candidates, with a shuffle that is linear in the records.

A record goes to the shards of its rarest features, which are its meeting keys. The local search runs in each
shard, and the record keeps the nearest that it has met in any.
"""

from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F
from pyspark.sql.types import ArrayType, LongType, StructType

from textsim.linkage.model.candidates import (
    Candidates,
    judge_neighbours,
    neighbour_count,
    neighbour_search,
    postings_budget,
)
from textsim.linkage.model.census import Census
from textsim.linkage.model.hashes import mixed
from textsim.linkage.model.vectors import NO_LIST, find_features
from textsim.spark.linkage.census import Reader, ShardCensus, Totals
from textsim.spark.linkage.records import Shard, read_shard
from textsim.spark.linkage.shards import Cache, as_lists, in_shards, joined, map_shards, shard_count
from textsim.text.ragged import offsets_of

_MOST_KEYS = 8  # of a record
_FEWEST_KEYS = 3
_KEYS_IN_SHARD = 2  # a key of more records than this part of a shard is split
_NEIGHBOURS = "id long, others array<long>, cosines array<float>"


class Found(NamedTuple):
    records: DataFrame  # with their `best` cosine and their `crowd`
    pairs: DataFrame  # `left`, `right` and `cosine`
    pair_count: int


def ends_of(pairs: DataFrame, *others: str) -> DataFrame:
    """The distinct ids of the pairs' records, with these `others` of their columns."""
    return pairs.select(F.explode(F.array("left", "right")).alias("id"), *others).distinct()


def read_candidates(shard: Shard, pairs: pa.Table) -> Candidates:
    left, right = shard.find_pairs(pairs)
    return Candidates(left, right, np.array(pairs["cosine"], np.float32)).take(np.lexsort((right, left)))


def with_keys(records: DataFrame, rare: DataFrame, shards: int, reader: Reader) -> DataFrame:
    """The records with the totals that they carry, and their meeting `keys`."""
    schema = StructType([field for field in records.schema if field.name != "shard"])
    for name in ("items", "totals", "keys"):
        schema.add(name, ArrayType(LongType()))
    return map_shards([records, rare], shards, partial(_add_keys, reader), schema)


def _add_keys(reader: Reader, _: int, table: pa.Table, counted: pa.Table) -> pa.Table:
    rare = Totals.of(counted["item"], counted["total"])
    census = ShardCensus(reader.whole, reader.common, rare)
    shard = read_shard(reader.layout, table.drop_columns("shard"), census)
    keys = _meeting_keys(shard, census)
    table = shard.table
    for name, lists in (census.carried_columns(shard.records, rare) | {"keys": keys}).items():
        table = table.append_column(name, lists.take(shard.records.of_row))
    return table


def _meeting_keys(shard: Shard, census: ShardCensus) -> pa.Array:
    """By record: the features whose lists the local search would read first, each within its block."""
    records, budget = shard.records, postings_budget(census)
    features = find_features(records)
    (hashes, by_value), costs = features.items(), features.costs(budget)
    usable = np.flatnonzero((census.known.find(hashes) > 0) & (costs < NO_LIST))
    ranked = usable[np.lexsort((hashes[usable], features.frequency[usable], costs[usable]))]
    ranks = np.full(len(hashes), -1, np.int32)
    ranks[ranked] = np.arange(len(ranked))
    offsets, own, _ = records.by_record(by_value.renumbered(ranks)).counted(len(ranked))
    sizes = np.diff(offsets)
    owner, starts = np.repeat(np.arange(records.count), sizes), np.repeat(offsets[:-1], sizes)
    feature = ranked[np.sort(owner << 32 | own) & 2**32 - 1]
    before = offsets_of(features.frequency[feature].astype(np.int64))
    place, blocks = np.arange(len(owner)) - starts, shard.by_record("block")[owner]
    is_key = (place < _FEWEST_KEYS) | (before[:-1] - before[starts] < budget) & (place < _MOST_KEYS)
    is_key &= blocks != 0
    counts = np.bincount(owner[is_key], minlength=records.count)
    return as_lists(offsets_of(counts), mixed(hashes[feature[is_key]], blocks[is_key]))


def find_candidates(records: DataFrame, reader: Reader, block_rows: int, cache: Cache) -> Found:
    """Of records `with_keys`."""
    keys = records.select(F.explode("keys").alias("key")).groupBy("key").count()
    parts = F.ceil(F.col("count") * _KEYS_IN_SHARD / block_rows)
    total, crowded = keys.agg(
        F.sum("count"), F.collect_list(F.when(parts > 1, F.struct("key", parts)))
    ).collect()[0]
    shards = shard_count(total or 0, block_rows)
    # The records of a crowded key are dealt out at random, so they meet only some of the others.
    parts_of = F.expr(f"map({', '.join(f'{key}L, {count}L' for key, count in [(0, 1), *sorted(crowded)])})")

    def shard_of(key: Column) -> Column:
        part = F.pmod(F.xxhash64("id"), F.coalesce(F.try_element_at(parts_of, key), F.lit(1)))
        return F.pmod(F.xxhash64(key) % shards + part, F.lit(shards)).cast("int")

    copies = records.withColumn("shard", F.explode(F.array_distinct(F.transform("keys", shard_of))))
    met = map_shards([copies.drop("keys")], shards, partial(_search, reader), _NEIGHBOURS)
    schema = f"{_NEIGHBOURS}, best float, crowd float"
    nearest = cache.hold(
        map_shards([in_shards(met, "id", shards)], shards, partial(_merge, reader.whole), schema)
    )

    known = joined(records.drop("keys"), nearest.select("id", "best", "crowd"), "id", "left")
    known = known.fillna(0, ["best", "crowd"])
    ends = nearest.select("id", F.inline(F.arrays_zip("others", "cosines")))
    own, other = F.col("id"), F.col("others")
    is_left = own % 2 == 0 if reader.whole.is_link else own < other
    left, right = F.when(is_left, own).otherwise(other), F.when(is_left, other).otherwise(own)
    pairs = ends.groupBy(left.alias("left"), right.alias("right")).agg(F.max("cosines").alias("cosine"))
    pairs = cache.hold(pairs)
    return Found(known, pairs, pairs.count())


def _search(reader: Reader, _: int, table: pa.Table) -> pa.Table | None:
    shard = reader.read(table)
    records, ids = shard.records, shard.by_record("id")
    if not all(records.sizes):
        return None
    others, cosines = neighbour_search(records)(0, records.count)
    return pa.table({"id": ids, **_listed(ids[others], cosines, cosines > 0)})


def _listed(others: NDArray[Any], cosines: NDArray[Any], is_kept: NDArray[Any]) -> dict[str, pa.Array]:
    offsets = offsets_of(is_kept.sum(axis=1))
    return {"others": as_lists(offsets, others[is_kept]), "cosines": as_lists(offsets, cosines[is_kept])}


def _merge(census: Census, _: int, met: pa.Table) -> pa.Table:
    """Each record's nearest in all of its shards, of which only the candidates are listed."""
    ids, own = np.unique(met["id"].to_numpy(), return_inverse=True)
    own = np.repeat(own, pc.list_value_length(met["others"]).to_numpy())
    other, cosine = (pc.list_flatten(met[name]).to_numpy() for name in ("others", "cosines"))
    pairs = pa.table({"own": own, "other": other, "cosine": cosine})
    pairs = pairs.group_by(["own", "other"], use_threads=False).aggregate([("cosine", "max")])
    pairs = pairs.sort_by([("own", "ascending"), ("cosine_max", "descending"), ("other", "ascending")])
    own, other, cosine = (pairs[name].to_numpy() for name in ("own", "other", "cosine_max"))
    place, k = np.arange(len(own)) - offsets_of(np.bincount(own))[own], neighbour_count(census)
    others, cosines = np.zeros((len(ids), k), np.int64), np.zeros((len(ids), k), np.float32)
    at = own[place < k], place[place < k]
    others[at], cosines[at] = other[place < k], cosine[place < k]
    best, crowd, is_kept = judge_neighbours(cosines, census)
    return pa.table({"id": ids, **_listed(others, cosines, is_kept), "best": best, "crowd": crowd})
