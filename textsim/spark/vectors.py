"""Some items of a collection, with all that it takes to weigh them as the whole collection would."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from textsim._clustering import Positions
from textsim.documents.scorers.sparse import SparseScorer
from textsim.documents.weighting import WEIGHTINGS
from textsim.text.ragged import Counts, stack_rows


@dataclass
class Vectors:
    items: pa.Table
    rows: Counts  # its terms are positions in the next two
    term_ids: NDArray[np.int64]  # the same in every task
    frequencies: NDArray[np.int64]
    total: int  # documents in the collection

    def __getstate__(self) -> dict[str, Any]:
        """Most numbers fit in a byte or two, which more than halves the shuffle."""
        arrays = *self.rows, self.term_ids, self.frequencies
        narrowed = [array.astype(np.min_scalar_type(array.max(initial=0))) for array in arrays]
        return {"items": self.items, "arrays": narrowed, "total": self.total}

    def __setstate__(self, state: dict[str, Any]) -> None:
        offsets, terms, counts, term_ids, frequencies = state["arrays"]
        self.rows = Counts(offsets.astype(np.int64), terms.astype(np.int32), counts.astype(np.int32))
        self.term_ids, self.frequencies = term_ids.astype(np.int64), frequencies.astype(np.int64)
        self.items, self.total = state["items"], state["total"]

    @staticmethod
    def merged(parts: Iterable["Vectors"]) -> "Vectors":
        parts = list(parts)
        term_ids, numbers = number_together([pa.array(part.term_ids) for part in parts])
        frequencies, rows = np.empty(len(term_ids), np.int64), []
        for part, own in zip(parts, numbers, strict=True):
            frequencies[own] = part.frequencies
            rows.append(part.rows._replace(terms=own.take(part.rows.terms)))
        items = pa.concat_tables(part.items for part in parts).combine_chunks()
        return Vectors(items, Counts(*stack_rows(rows)), term_ids.to_numpy(), frequencies, parts[0].total)

    def take(self, positions: Positions) -> "Vectors":
        return replace(self, items=self.items.take(positions), rows=self.rows.take(positions))

    def trimmed(self) -> "Vectors":
        """Without the terms that none of the items has."""
        is_used, numbers = np.zeros(len(self.term_ids), bool), np.empty(len(self.term_ids), np.int32)
        is_used[self.rows.terms] = True
        kept = np.flatnonzero(is_used)
        numbers[kept] = np.arange(len(kept))
        rows = self.rows._replace(terms=numbers.take(self.rows.terms))
        return Vectors(self.items, rows, self.term_ids[kept], self.frequencies[kept], self.total)

    def scorer(self, weighting: str, measure: str) -> SparseScorer:
        frequencies = np.append(self.frequencies, 0)
        return SparseScorer(self.rows, frequencies, self.total, WEIGHTINGS[weighting], measure, workers=1)


def number_together(arrays: Sequence[pa.Array]) -> tuple[pa.Array, list[NDArray[np.int32]]]:
    """The distinct values in the order that they first come, and each array's positions in them."""
    encoded = pa.concat_arrays(arrays).dictionary_encode()
    ends = np.cumsum([len(array) for array in arrays])
    return encoded.dictionary, np.split(encoded.indices.to_numpy(), ends[:-1])
