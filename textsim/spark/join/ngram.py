"""Matches keys by their n-grams, whose weights depend on all the keys of both sides.

The distinct keys are hashed to blocks, and each pair of a left and a right block is a task.
"""

from collections.abc import Sequence
from functools import partial
from itertools import product

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F
from pyspark.sql.types import BooleanType

from textsim._backend import kernels
from textsim._columns import Column, as_column
from textsim.linkage.keys import JoinRules, clean_keys
from textsim.linkage.ngram import count_ngrams, match_ngrams
from textsim.matches import MatchArrays
from textsim.spark.block_pairs import (
    BlockPair,
    RecordBatches,
    best_matches,
    list_block_pairs,
    search_in_slices,
)
from textsim.spark.join.broadcast_tasks import KEY_MATCHES, RightKeys
from textsim.spark.partitioning import count_blocks, default_block_rows, hashed_block
from textsim.spark.tfidf import Vectorizer
from textsim.spark.udf import as_text, column_function
from textsim.spark.vectors import Vectors
from textsim.text.normalize import IgnoreRules, apply_ignore
from textsim.text.ragged import Counts

_BLOCK_ROWS = (100_000, 2_000_000)  # the least and the most by default


def ngram_matches(lefts: DataFrame, rights: DataFrame, rules: JoinRules, block_rows: int | None) -> DataFrame:
    """The best matches of each left key, as `KEY_MATCHES`."""
    sides = lefts.select(F.col("left").alias("text")), rights.select(F.col("right").alias("text"))
    both = sides[0].withColumn("side", F.lit(0)).union(sides[1].withColumn("side", F.lit(1)))
    totals = both.groupBy("side").agg(F.approx_count_distinct("text"), F.avg(F.length("text"))).collect()
    block_rows = block_rows or default_block_rows(max((row[1] for row in totals), default=0), *_BLOCK_ROWS)
    counts = [1, 1]
    for side, rows, size in totals:
        counts[side] = count_blocks(rows, rows * (size or 0), block_rows)
    blocks = range(counts[0]), range(counts[0], sum(counts))
    block_pairs = list_block_pairs(product(*blocks))

    # Blank keys must not count in the frequencies.
    is_filled = column_function(partial(_are_filled, rules.ignore), BooleanType(), "is_filled")("text")
    left, right = (
        keys.groupBy("text").count().withColumn("block", hashed_block("text", own))
        for keys, own in zip(sides, blocks, strict=True)
    )
    vectorizer = Vectorizer(partial(_count_ngrams, rules.ignore), "text")
    task = partial(_match_blocks, block_pairs, rules)
    matches = vectorizer.map_block_pairs(left.union(right).where(is_filled), block_pairs, task, KEY_MATCHES)
    return best_matches(matches, rules.k, "right", "copy")


def _are_filled(ignore: IgnoreRules, keys: pa.Array) -> pa.Array:
    is_filled = np.zeros(len(keys), bool)
    is_filled[clean_keys(as_text(keys), ignore)[1]] = True
    return pa.array(is_filled)


def _count_ngrams(ignore: IgnoreRules, keys: object) -> tuple[Counts, list[str]]:
    return count_ngrams(_cleaned(ignore, keys), workers=1)


def _cleaned(ignore: IgnoreRules, keys: object) -> Column:
    return apply_ignore(as_column(keys), ignore)


def _match_blocks(
    block_pairs: Sequence[BlockPair], rules: JoinRules, number: int, vectors: Vectors
) -> RecordBatches:
    items = vectors.items
    left, right = (np.flatnonzero(items["block"].to_numpy() == block) for block in block_pairs[number])
    if not len(left) or not len(right):
        return
    choices, keys = RightKeys(items.take(right), rules.k), items["text"].take(left).combine_chunks()
    rights = right[choices.rows]  # a block's keys are sorted already, so `RightKeys` has kept their order
    scorer = vectors.scorer("tfidf", "cosine")
    labels = kernels.string_index.first_occurrences(_cleaned(rules.ignore, as_text(items["text"])))

    def search(start: int, stop: int) -> MatchArrays:
        return match_ngrams(scorer, labels, left[start:stop], rights, rules.threshold, rules.k)

    for found in search_in_slices(search, len(keys), min(rules.k or len(right), len(choices.rows))):
        yield pa.RecordBatch.from_pydict({"left": keys.take(found.left), **choices.describe(found)})
