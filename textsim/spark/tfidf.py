"""Weighs the items of each pair of blocks as the whole collection would, with no central vocabulary.

Items have the columns `block`, `text` and `count`, the number of rows that one stands for. The frequencies
of a block's terms travel with it as more rows, which hold a term as `text` and its frequency as `count`.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from pyspark.sql import DataFrame, Window
from pyspark.sql import functions as F

from textsim.documents.scorers.sparse import SparseScorer
from textsim.documents.weighting import WEIGHTINGS, document_frequencies
from textsim.errors import UsageError
from textsim.spark.block_pairs import BlockPair, RecordBatches, map_groups, replicate, rows_of
from textsim.spark.udf import as_text
from textsim.text.ragged import Counts

_TERM_BLOCK = -1
_EVERY_ITEM = ""  # no real term is empty, so this one's frequency can carry the size of the collection


@dataclass(frozen=True)
class Vectorizer:
    count_terms: Callable[[object], tuple[Counts, list[str]]]  # `to_counts` for a column of items
    weighting: str
    measure: str

    def replicate(self, items: DataFrame, block_pairs: Sequence[BlockPair], block_count: int) -> DataFrame:
        """The rows for each pair of blocks: its items and their terms' frequencies."""
        routed = replicate(items, block_pairs, block_count)
        if not self._sends_terms(block_pairs):
            return routed
        schema = "block int, text binary, count long"
        counted = items.select("block", "text", "count")
        by_block = map_groups(counted, "block", block_count, self._count_block, schema)
        terms = by_block.withColumn("count", F.sum("count").over(Window.partitionBy("text")))
        terms = replicate(terms, block_pairs, block_count).withColumn("block", F.lit(_TERM_BLOCK))
        return routed.unionByName(terms, allowMissingColumns=True)

    def scorer(self, items: pa.Table, received: pa.Table, block_pairs: Sequence[BlockPair]) -> SparseScorer:
        """`items`, which are among the rows that a task `received`, weighted as in the whole collection."""
        rows, terms = self._count_terms(items)
        if self._sends_terms(block_pairs):
            known = rows_of(received, _TERM_BLOCK)
            places = pc.index_in(pa.array([*terms, _EVERY_ITEM], known["text"].type), known["text"])
            if places.null_count:
                raise UsageError("the frame gave other rows when it was read again; checkpoint it first")
            frequencies = known["count"].take(places).to_numpy()
        else:
            frequencies = _frequencies(rows, terms, items)
        total, frequencies = int(frequencies[-1]), np.append(frequencies[:-1], 0)
        return SparseScorer(rows, frequencies, total, WEIGHTINGS[self.weighting], self.measure, workers=1)

    def _sends_terms(self, block_pairs: Sequence[BlockPair]) -> bool:
        """A lone pair of blocks holds every item, so it can count the terms itself."""
        return len(block_pairs) > 1 and WEIGHTINGS[self.weighting].uses_idf

    def _count_terms(self, items: pa.Table) -> tuple[Counts, list[str]]:
        return self.count_terms(as_text(items["text"]))

    def _count_block(self, block: int, items: pa.Table) -> RecordBatches:
        rows, terms = self._count_terms(items)
        columns = {
            "block": np.full(len(terms) + 1, block, np.int32),
            "text": pa.array([*terms, _EVERY_ITEM], items["text"].type),
            "count": _frequencies(rows, terms, items),
        }
        yield from pa.table(columns).to_batches()


def _frequencies(rows: Counts, terms: Sequence[str], items: pa.Table) -> NDArray[np.int64]:
    """The document frequency of each term, and last that of `_EVERY_ITEM`."""
    copies = items["count"].to_numpy()
    frequencies = document_frequencies(rows, len(terms), copies)
    frequencies[-1] = copies.sum()
    return frequencies
