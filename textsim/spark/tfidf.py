"""Gives each tile the vector space that the whole collection would, without a vocabulary in any one place.

Items have the columns `block`, `text` and `count`, the number of rows that one stands for. The frequencies
of a block's terms travel with it as more rows, which hold a term as `text` and its frequency as `count`.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import DataFrame, Window
from pyspark.sql import functions as F

from textsim._columns import Column
from textsim.documents import Tokenizer
from textsim.documents.scorers.sparse import SparseScorer
from textsim.documents.weighting import WEIGHTINGS
from textsim.errors import UsageError
from textsim.spark.block_pairs import Batches, Tile, map_groups, route, rows_of
from textsim.spark.udf import as_text
from textsim.text.ragged import Counts
from textsim.text.tokenizer import to_counts

if TYPE_CHECKING:
    from numpy.typing import NDArray

_TERM_BLOCK = -1
_EVERY_ITEM = ""  # no real term is empty, so this one's frequency can carry the size of the collection


@dataclass(frozen=True)
class Vectorizer:
    read: Callable[[object], Column]  # from a column of items to the texts to tokenize
    tokenizer: Tokenizer
    weighting: str
    measure: str

    def route(self, items: DataFrame, tiles: Sequence[Tile], block_count: int) -> DataFrame:
        """The rows of each tile: its items and their terms' frequencies."""
        routed = route(items, tiles, block_count)
        if not self._sends_terms(tiles):
            return routed
        schema = "block int, text binary, count long"
        counted = items.select("block", "text", "count")
        by_block = map_groups(counted, "block", block_count, self._count_block, schema)
        terms = by_block.withColumn("count", F.sum("count").over(Window.partitionBy("text")))
        terms = route(terms, tiles, block_count).withColumn("block", F.lit(_TERM_BLOCK))
        return routed.unionByName(terms, allowMissingColumns=True)

    def space(self, items: pa.Table, tile: pa.Table, tiles: Sequence[Tile]) -> SparseScorer:
        """`items`, which are some of the rows of `tile`, weighted as in the whole collection."""
        rows, terms = self._count_terms(items)
        weighting, frequencies = (
            WEIGHTINGS[self.weighting],
            _frequencies(rows, terms, items["count"].to_numpy()),
        )
        if self._sends_terms(tiles):
            known = rows_of(tile, _TERM_BLOCK)
            places = pc.index_in(pa.array([*terms, _EVERY_ITEM], known["text"].type), known["text"])
            if places.null_count:
                raise UsageError("the frame gave other rows when it was read again; checkpoint it first")
            frequencies = known["count"].take(places).to_numpy()
        total, frequencies = int(frequencies[-1]), np.append(frequencies[:-1], 0)
        return SparseScorer(rows, frequencies, total, weighting, self.measure, workers=1)

    def _sends_terms(self, tiles: Sequence[Tile]) -> bool:
        """A lone tile holds every item, and counts for itself."""
        return len(tiles) > 1 and WEIGHTINGS[self.weighting].uses_idf

    def _count_terms(self, items: pa.Table) -> tuple[Counts, list[str]]:
        return to_counts(self.tokenizer, self.read(as_text(items["text"])), workers=1)

    def _count_block(self, block: int, items: pa.Table) -> Batches:
        rows, terms = self._count_terms(items)
        columns = {
            "block": np.full(len(terms) + 1, block, np.int32),
            "text": pa.array([*terms, _EVERY_ITEM], items["text"].type),
            "count": _frequencies(rows, terms, items["count"].to_numpy()),
        }
        yield from pa.table(columns).to_batches()


def _frequencies(rows: Counts, terms: Sequence[str], copies: NDArray[np.number]) -> NDArray[np.int64]:
    """How many rows hold each term, and last, how many there are."""
    held = np.bincount(rows.terms, np.repeat(copies, np.diff(rows.offsets)), len(terms))
    return np.append(held, copies.sum()).astype(np.int64)
