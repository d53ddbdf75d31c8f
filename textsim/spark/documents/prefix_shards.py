"""Brings together only the documents that share a prefix term, so that the shuffle grows linearly.

With a document's terms ordered from rare to common, its prefix is the terms from which on its unit vector
still has a norm of `floor`. The cosine of two documents is at most that norm at their first shared term, so
if it reaches `floor`, that term is in both prefixes (Bayardo, Ma and Srikant 2007; Anastasiu and Karypis
2014). Terms are hashed to shards, and a document goes once to each shard of its prefix.

Invariant: two documents may meet in several shards, and only the first of them reports the pair.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from pyspark.sql import DataFrame, Window
from pyspark.sql import functions as F

from textsim._clustering import Positions
from textsim.documents.scorers.sparse import WeightedCsr
from textsim.spark.block_pairs import BlockPair, RecordBatches, map_groups
from textsim.spark.parcels import PARCELS, receive, send
from textsim.spark.partitioning import BLOCK_BYTES
from textsim.spark.tfidf import Vectorizer
from textsim.spark.vectors import Vectors
from textsim.text.ragged import Sequences, offsets_of

PairFilter = Callable[[Positions, Positions], NDArray[np.bool_]]
ShardTask = Callable[[BlockPair, Vectors, PairFilter], RecordBatches]

_STEPS = 2.0**32  # in a squared norm of 1; whole numbers add up exactly
_SHARD_BYTES = BLOCK_BYTES // 2  # vectors take more room in a task than in the shuffle


def prefix_entries(vectors: Vectors, weighting: str, floor: float) -> tuple[Positions, NDArray[np.int32]]:
    """The document and the term of each entry that is in a prefix."""
    offsets, terms, _ = vectors.rows
    ranks = np.argsort(np.lexsort((vectors.term_ids, vectors.frequencies)))
    documents = np.repeat(np.arange(len(offsets) - 1), np.diff(offsets))
    order = np.argsort(documents * len(ranks) + ranks.take(terms))
    weights = vectors.scorer(weighting, "cosine").documents.weights(True).take(order)
    before = offsets_of(np.ceil(weights * weights * _STEPS).astype(np.int64))
    kept = np.flatnonzero(before[offsets[1:]].take(documents) - before[:-1] >= floor * floor * _STEPS)
    return documents[kept], terms[order[kept]]


@dataclass(frozen=True)
class PrefixShards:
    weighting: str
    floor: float
    count: int
    block_rows: int

    def map(
        self, vectorizer: Vectorizer, items: DataFrame, block_count: int, task: ShardTask, schema: str
    ) -> DataFrame:
        """`task(pair of blocks, their vectors, which pairs to report)` for each shard.

        A shard is one block. If it is too large for a task, it is cut into several, and each pair is a task.
        """
        parcels = vectorizer.map_blocks(items, block_count, self.send_block, PARCELS)
        rows, size = (F.sum(each).over(Window.partitionBy("to")) for each in ("rows", F.length("data")))
        load = F.greatest(rows / self.block_rows, size / _SHARD_BYTES)
        blocks = F.when(load > 2, F.least(F.ceil(load), F.lit(block_count))).otherwise(1).cast("int")
        cut = parcels.withColumn("blocks", blocks).withColumn("block", F.expr("sender % blocks"))
        copies = cut.withColumn("other", F.explode(F.expr("sequence(0, blocks - 1)"))).withColumns(
            {"first": F.least("block", "other"), "second": F.greatest("block", "other")}
        )
        # Modulo `count`, these numbers deal one shard's tasks out among the partitions.
        number = F.expr(f"`to` + {self.count + 1} * (`first` + bigint(`second`) * (`second` + 1) DIV 2)")
        return map_groups(copies.withColumn("task", number), "task", self.count, partial(_run, task), schema)

    def send_block(self, block: int, vectors: Vectors) -> RecordBatches:
        documents, terms = prefix_entries(vectors, self.weighting, self.floor)
        is_shared = vectors.frequencies[terms] > 1
        # Ids are dealt out in turn, so their own remainders would follow the number of blocks.
        hashes = vectors.term_ids[terms[is_shared]].astype(np.uint64) * np.uint64(0x9E3779B97F4A7C15)
        shards = (hashes >> np.uint64(32)).astype(np.int64) % self.count
        visits = np.sort(documents[is_shared] * self.count + shards)
        documents, shards = np.divmod(visits[np.diff(visits, prepend=-1) > 0], self.count)
        offsets = offsets_of(np.bincount(documents, minlength=len(vectors.items)))
        shards_of = Sequences(offsets, shards.astype(np.int32))
        ends = np.cumsum(np.bincount(shards, minlength=self.count))
        for shard, own in enumerate(np.split(documents[np.argsort(shards, kind="stable")], ends[:-1])):
            if len(own):
                part, (offsets, visited) = vectors.take(own).trimmed(), shards_of.take(own)
                kept = np.flatnonzero(visited < shard)
                earlier = pa.LargeListArray.from_arrays(np.searchsorted(kept, offsets), visited[kept])
                items = part.items.select(["id"]).append_column("earlier_shards", earlier)
                yield from send(replace(part, items=items), block, shard, len(own))


def _run(task: ShardTask, _: int, parcels: pa.Table) -> RecordBatches:
    first, second, blocks = (parcels[name][0].as_py() for name in ("first", "second", "blocks"))
    vectors = Vectors.merged(
        replace(part, items=part.items.append_column("block", [np.full(len(part.items), sender % blocks)]))
        for sender, part in receive(parcels).items()
    )
    return task((first, second), vectors, _first_meetings(vectors.items["earlier_shards"].combine_chunks()))


def _first_meetings(earlier: pa.LargeListArray) -> PairFilter:
    """Tells which pairs have met in no earlier shard: as sets of shards, their cosine is 0."""
    shards = earlier.values.to_numpy()
    ones = np.ones(len(shards), np.int32)
    sets = WeightedCsr(
        earlier.offsets.to_numpy(), shards, ones, np.ones(2), np.ones(shards.max(initial=0) + 1)
    )
    return lambda left, right: sets.scores(left, right, "cosine") == 0
