"""Similar documents within a Spark frame."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import combinations_with_replacement

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F
from pyspark.sql.types import IntegralType

from textsim._clustering import Positions
from textsim._util.validation import check_choice, check_limits
from textsim.documents.corpus import Corpus
from textsim.documents.measures import VECTOR_MEASURES
from textsim.documents.scorers.sparse import SparseScorer
from textsim.documents.term_counts import index_texts
from textsim.errors import UsageError
from textsim.matches import MatchArrays
from textsim.spark.block_pairs import (
    BlockPair,
    RecordBatches,
    best_matches,
    list_block_pairs,
    map_groups,
    rows_of,
    search_in_slices,
)
from textsim.spark.inputs import TEXT_TYPES, InputFrame
from textsim.spark.partitioning import LengthBin, block_of, check_block_rows, cut_ranges, default_block_rows
from textsim.spark.tfidf import Vectorizer
from textsim.text.inputs import read_texts
from textsim.text.ragged import Counts
from textsim.text.tokenizer import Tokenizer, reading_options

_BLOCK_ROWS = (10_000, 200_000)  # the least and the most by default


def similar_documents(
    frame: DataFrame,
    id_column: str,
    text_column: str,
    threshold: float | None = None,
    k: int | None = None,
    *,
    tokenizer: Tokenizer | None = None,
    weighting: str = "tfidf",
    measure: str = "cosine",
    format: str | None = None,
    block_rows: int | None = None,
) -> DataFrame:
    """The pairs of similar documents, as the columns `left` and `right` (two ids) and `score`.

    They are what `Corpus.pairs` gives for the frame sorted by id, with the same options: each pair that
    reaches `threshold` once, the lower id on the left, or with `k` each document's k best others.
    A task holds two blocks of about `block_rows` documents.
    """
    threshold, k = check_limits(threshold, k)
    if threshold is None and k is None:
        raise UsageError("give threshold or k: without either, every document would pair with every other")
    block_rows = check_block_rows(block_rows)
    check_choice("measure", measure, VECTOR_MEASURES)
    options = Corpus(tokenizer=tokenizer, weighting=weighting, measure=measure, format=format)
    vectorizer = Vectorizer(partial(_count_terms, options.tokenizer, format), weighting, measure)

    source = InputFrame(frame, "the frame", "column")
    source.refuse_stream("term frequencies need every document")
    id_name = source.find(id_column, (IntegralType, *TEXT_TYPES), "whole numbers or strings")
    numbered = isinstance(source.types[id_name], IntegralType)
    id_type = "long" if numbered else "binary"
    items = source.frame.select(
        F.col(id_name).cast(id_type).alias("id"),
        source.text(text_column).alias("text"),
        F.lit(1).cast("long").alias("count"),
    )
    documents = _count_documents(items, id_column)
    ranges = cut_ranges([documents], block_rows or default_block_rows(documents.rows, *_BLOCK_ROWS))
    blocks = ranges[0].blocks
    block_pairs = list_block_pairs(combinations_with_replacement(blocks, 2))

    rows = vectorizer.replicate(items.withColumn("block", block_of(ranges, "id")), block_pairs, len(blocks))
    search = _BlockPairSearch(vectorizer, block_pairs, threshold, k)
    schema = f"`left` {id_type}, `right` {id_type}, score double"
    pairs = map_groups(rows, "block_pair", len(block_pairs), search, schema)
    ids = (F.col(side).cast(source.types[id_name] if numbered else "string") for side in ("left", "right"))
    return best_matches(pairs, k, "right").select(*ids, "score")


def _count_terms(tokenizer: Tokenizer, format: str | None, texts: object) -> tuple[Counts, list[str]]:
    read = read_texts(texts, "texts", format, reading_options(tokenizer))
    rows, terms = index_texts(read, tokenizer, with_sentences=False, workers=1)
    return rows.counts, list(terms)


def _count_documents(items: DataFrame, id_column: str) -> LengthBin:
    """All documents as one bin, since their length rules out no pair. The same job checks their ids."""
    by_id = items.groupBy("id").agg(F.count("*").alias("rows"), F.sum(F.length("text")).alias("size"))
    repeated = F.min(F.when(F.col("rows") > 1, F.col("id")))
    totals = by_id.agg(F.count("*"), F.count("id"), repeated, F.sum("size"))
    rows, with_id, twice, size = totals.collect()[0]
    if with_id < rows:
        raise TypeError(f"an id is an int or a string, but column {id_column!r} holds a null")
    if twice is not None:
        shown = twice if isinstance(twice, int) else twice.decode(errors="replace")
        raise UsageError(f"the id {shown!r} is given twice")
    return LengthBin(0, rows, size or 0)


@dataclass(frozen=True)
class _BlockPairSearch:
    vectorizer: Vectorizer
    block_pairs: Sequence[BlockPair]
    threshold: float | None
    k: int | None

    def __call__(self, number: int, table: pa.Table) -> RecordBatches:
        first, second = self.block_pairs[number]
        # In the order of their ids, positions break ties as ids do.
        items = pa.concat_tables(rows_of(table, block) for block in {first, second}).sort_by("id")
        scorer = self.vectorizer.scorer(items, table, self.block_pairs)
        ids, blocks = items["id"].combine_chunks(), items["block"].to_numpy()
        for one, other in {(first, second), (second, first)} if self.k else {(first, second)}:
            queries, choices = np.flatnonzero(blocks == one), np.flatnonzero(blocks == other)
            for left, right, score in self._pairs(scorer, queries, choices, one == other):
                yield pa.RecordBatch.from_pydict(
                    {"left": ids.take(left), "right": ids.take(right), "score": score}
                )

    def _pairs(
        self, scorer: SparseScorer, queries: Positions, choices: Positions, same_block: bool
    ) -> Iterator[MatchArrays]:
        k = self.k and self.k + same_block  # a document finds itself too

        def search(start: int, stop: int) -> MatchArrays:
            return scorer.match(queries[start:stop], choices, self.threshold, k)

        for found in search_in_slices(search, len(queries), k or len(choices)):
            left, right = queries[found.left], choices[found.right]
            if k:
                yield MatchArrays(left, right, found.score).take(left != right)
            else:
                pairs = MatchArrays(np.minimum(left, right), np.maximum(left, right), found.score)
                yield pairs.take(left < right) if same_block else pairs
