"""Similar documents within a Spark frame: checks the call, and chooses how the documents meet."""

import math
from collections.abc import Sequence
from functools import partial
from itertools import combinations_with_replacement

import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F
from pyspark.sql.types import IntegralType

from textsim._util.validation import check_choice, check_limits
from textsim.documents.corpus import Corpus
from textsim.documents.measures import MEASURES, VECTOR_MEASURES
from textsim.documents.scorers.base import compiled
from textsim.documents.term_counts import index_texts
from textsim.errors import UsageError
from textsim.spark.block_pairs import RecordBatches, best_matches, check_task_count, list_block_pairs
from textsim.spark.documents.prefix_shards import PrefixShards, prefix_entries
from textsim.spark.documents.search import DocumentSearch
from textsim.spark.inputs import TEXT_TYPES, InputFrame
from textsim.spark.partitioning import check_block_rows, count_blocks, default_block_rows, hashed_block
from textsim.spark.tfidf import Vectorizer
from textsim.spark.udf import shipped
from textsim.text.inputs import read_texts
from textsim.text.ragged import Counts
from textsim.text.tokenizer import Tokenizer, reading_options

# The least and the most by default. From `_HIGH_FLOOR` on, a search costs less than moving its documents.
_BLOCK_ROWS, _HIGH_FLOOR_BLOCK_ROWS, _HIGH_FLOOR = (10_000, 200_000), (100_000, 200_000), 0.69
_SHARD_FILL = 1.4  # blocks' worth of documents in a mean shard; one that has over 2 is cut
_PREFIX_COPY_COST = 1.5  # of sending a document to a shard, where sending it to a pair of blocks costs 1
_SAMPLED_TEXTS, _SAMPLED_BYTES = 200, 1 << 20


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
    """Find the pairs of similar documents in a Spark frame.

    The pairs and scores are those of `Corpus.pairs` for the frame sorted by id.

    Args:
        frame: the documents, one in each row.
        id_column: a column of distinct whole numbers or strings, with no null.
        text_column: a column of plain texts or HTML. A null is a document with no terms.
        threshold: keep each pair that scores at least this, once, with the lower id on the left.
        k: keep each document's `k` best others. Give `threshold`, `k` or both.
        tokenizer, weighting, measure, format: as in `Corpus`, but there is no "phrase" or "semantic" measure.
        block_rows: the documents in a block, of which a task holds two. The default is an eighth of them,
            within 10,000 to 200,000, or from 100,000 at a threshold of 0.7 or more. A block has at most
            128 MB of text.

    Returns:
        A frame with the ids `left` and `right`, and their `score`.

    Raises:
        ValueError: an id is null or repeated, an option is wrong, or the frame is a stream.
        TypeError: a column has the wrong type.

    Example:
        >>> texts = [(1, "Invoice for the bakery"), (2, "Tide tables"), (3, "The bakery: invoice")]
        >>> notes = session.createDataFrame(texts, "id int, text string")
        >>> ts.similar_documents(notes, "id", "text", threshold=0.8).collect()
        [Row(left=1, right=3, score=1.0)]
    """
    threshold, k = check_limits(threshold, k)
    if threshold is None and k is None:
        raise UsageError("give threshold or k: without either, every document would pair with every other")
    block_rows = check_block_rows(block_rows)
    if check_choice("measure", measure, MEASURES) not in VECTOR_MEASURES:
        raise UsageError(
            f"the {measure} measure does not run on Spark; choose from {', '.join(VECTOR_MEASURES)}, "
            "or use Corpus.pairs on one machine"
        )
    options = Corpus(tokenizer=tokenizer, weighting=weighting, measure=measure, format=format)
    vectorizer = Vectorizer(partial(_count_terms, options.tokenizer, format), "id")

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
    rows, size = _count_documents(items, id_column)
    floor = _least_cosine(measure, threshold or 0)
    limits = _HIGH_FLOOR_BLOCK_ROWS if floor >= _HIGH_FLOOR else _BLOCK_ROWS
    block_rows = block_rows or default_block_rows(rows, *limits)
    blocks = count_blocks(rows, size, block_rows)
    items = items.withColumn("block", hashed_block("id", range(blocks)))

    search = DocumentSearch(weighting, measure, threshold, k)
    schema = f"`left` {id_type}, `right` {id_type}, score double"
    # Pairs of blocks take a copy of each document for each block, and shards one for each prefix term.
    copies = math.inf
    if floor > 0 and blocks > 2:
        copies = max(_prefix_terms_per_byte(items, vectorizer, weighting, floor) * size / rows, 1)
    if copies * _PREFIX_COPY_COST < blocks:
        shards = PrefixShards(weighting, floor, math.ceil(blocks * copies / _SHARD_FILL), block_rows)
        check_task_count(shards.count)
        pairs = shards.map(vectorizer, items, blocks, search, schema)
    else:
        block_pairs = list_block_pairs(combinations_with_replacement(range(blocks), 2))
        pairs = vectorizer.map_block_pairs(
            items, block_pairs, lambda number, vectors: search(block_pairs[number], vectors), schema
        )
    ids = (F.col(side).cast(source.types[id_name] if numbered else "string") for side in ("left", "right"))
    return best_matches(pairs, k, "right").select(*ids, "score")


def _count_terms(tokenizer: Tokenizer, format: str | None, texts: object) -> tuple[Counts, Sequence[str]]:
    read = read_texts(texts, "texts", format, reading_options(tokenizer))
    rows, terms = index_texts(read, tokenizer, with_sentences=False, workers=1)
    return rows.counts, terms


def _count_documents(items: DataFrame, id_column: str) -> tuple[int, int]:
    """The number of documents, and their bytes. The same job checks their ids."""
    by_id = items.groupBy("id").agg(F.count("*").alias("rows"), F.sum(F.length("text")).alias("size"))
    repeated = F.min(F.when(F.col("rows") > 1, F.col("id")))
    totals = by_id.agg(F.count("*"), F.count("id"), repeated, F.sum("size"))
    rows, with_id, twice, size = totals.collect()[0]
    if with_id < rows:
        raise TypeError(f"an id is an int or a string, but column {id_column!r} holds a null")
    if twice is not None:
        shown = twice if isinstance(twice, int) else twice.decode(errors="replace")
        raise UsageError(f"the id {shown!r} is given twice")
    return rows, size or 0


def _least_cosine(measure: str, threshold: float) -> float:
    """A cosine below that of every pair that reaches `threshold`. No measure scores above the cosine."""
    return compiled.sparse.closeness_floor(measure, threshold) if compiled else threshold - 1e-6


def _prefix_terms_per_byte(items: DataFrame, vectorizer: Vectorizer, weighting: str, floor: float) -> float:
    """An estimate from the first texts, which decides only the speed."""

    def measure(batches: RecordBatches) -> RecordBatches:
        if held := list(batches):
            sample = pa.Table.from_batches(held)
            documents, _ = prefix_entries(vectorizer.count(sample)[0], weighting, floor)
            yield pa.RecordBatch.from_pydict({"share": [len(documents) / sample["text"].nbytes]})

    texts = items.withColumn("text", F.substring("text", 1, _SAMPLED_BYTES)).where(F.length("text") > 0)
    found = texts.limit(_SAMPLED_TEXTS).mapInArrow(shipped(measure), "share double").collect()
    return float(found[0][0]) if found else 0
