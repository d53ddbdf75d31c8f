"""Makes vectors of a collection's texts, tokenizing each once, with no central vocabulary.

Items have the columns `block`, `text` and `count`, the number of rows that one stands for. There are three
stages, with a task for each block in each:

1. Count the block's terms, and send each term to the task that its hash names.
2. Add up each term's frequencies, give it an id, and send both back.
3. Put them into the block's vectors.

The counts ride along, since a stage whose output went two ways would be run twice, or need a cache.
"""

import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from textsim.documents.weighting import document_frequencies
from textsim.spark.block_pairs import BlockPair, RecordBatches, map_groups, replicate
from textsim.spark.parcels import PARCELS, receive, send
from textsim.spark.udf import as_text
from textsim.spark.vectors import Vectors, number_together
from textsim.text.ragged import Counts, offsets_of

VectorTask = Callable[[int, Vectors], RecordBatches]


@dataclass(frozen=True)
class Vectorizer:
    count_terms: Callable[[object], tuple[Counts, Sequence[str]]]  # `to_counts` for a column of texts
    key: (
        str  # the column that tells a block's items apart; `text` travels with the vectors only if it is this
    )

    def map_blocks(self, items: DataFrame, block_count: int, task: VectorTask, schema: str) -> DataFrame:
        """`task(block, its vectors)` for each block that has items."""
        terms = map_groups(items, "block", block_count, partial(self._send_terms, block_count), PARCELS)
        sums = map_groups(terms, "to", block_count, partial(_add_frequencies, block_count), PARCELS)
        return map_groups(sums, "to", block_count, partial(_complete, task), schema)

    def map_block_pairs(
        self, items: DataFrame, block_pairs: Sequence[BlockPair], task: VectorTask, schema: str
    ) -> DataFrame:
        """`task(number, the vectors of both blocks)` for each pair of blocks that has items."""
        if len(block_pairs) == 1:  # it holds every item, so it can count the terms itself
            whole = items.withColumn("block_pair", F.lit(0))
            return map_groups(whole, "block_pair", 1, lambda _, rows: task(0, self.count(rows)[0]), schema)
        block_count = max(map(max, block_pairs)) + 1
        blocks = self.map_blocks(items, block_count, lambda at, vectors: send(vectors, at, at), PARCELS)
        copies = replicate(blocks.withColumnRenamed("to", "block"), block_pairs, block_count)
        return map_groups(copies, "block_pair", len(block_pairs), partial(_merge, task), schema)

    def count(self, items: pa.Table) -> tuple[Vectors, Sequence[str]]:
        """The items as a collection of their own, and its terms."""
        # A task that is run again may get its rows in another order, and must number its terms as before.
        items = items.sort_by(self.key)
        rows, terms = self.count_terms(as_text(items["text"]))
        copies = items["count"].to_numpy()
        frequencies = document_frequencies(rows, len(terms), None if (copies == 1).all() else copies)[:-1]
        kept = items.select([self.key, "block", "count"])
        return Vectors(kept, rows, np.arange(len(terms)), frequencies, int(copies.sum())), terms

    def _send_terms(self, block_count: int, block: int, items: pa.Table) -> RecordBatches:
        vectors, names = self.count(items)
        encoded = [name.encode("utf-8", "surrogatepass") for name in names]
        owners = np.fromiter(map(zlib.crc32, encoded), np.int64, len(encoded)) % block_count
        order = np.argsort(owners, kind="stable")
        terms, frequencies = pa.array(encoded, pa.large_binary()), vectors.frequencies
        # The answers will come back in this order.
        numbers = np.argsort(order).astype(np.int32)
        vectors = replace(vectors, rows=vectors.rows._replace(terms=numbers.take(vectors.rows.terms)))
        for owner, span in enumerate(pairwise(offsets_of(np.bincount(owners, minlength=block_count)))):
            own, riding = order[slice(*span)], vectors if owner == block else None
            yield from send((terms.take(own), frequencies[own], vectors.total, riding), block, owner)


def _add_frequencies(block_count: int, owner: int, parcels: pa.Table) -> RecordBatches:
    received = receive(parcels)
    terms, frequencies, totals, riding = zip(*received.values(), strict=True)
    _, numbers = number_together(terms)
    sums = np.bincount(np.concatenate(numbers), np.concatenate(frequencies)).astype(np.int64)
    total = sum(totals)
    for block, own, vectors in zip(received, numbers, riding, strict=True):
        term_ids = own.astype(np.int64) * block_count + owner
        yield from send((term_ids, sums[own], total, vectors), owner, block)


def _complete(task: VectorTask, block: int, parcels: pa.Table) -> RecordBatches:
    term_ids, frequencies, totals, riding = zip(*receive(parcels).values(), strict=True)
    items, rows = riding[block].items, riding[block].rows
    return task(block, Vectors(items, rows, np.concatenate(term_ids), np.concatenate(frequencies), totals[0]))


def _merge(task: VectorTask, number: int, parcels: pa.Table) -> RecordBatches:
    return task(number, Vectors.merged(receive(parcels).values()))
