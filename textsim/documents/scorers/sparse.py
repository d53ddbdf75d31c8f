"""Searches weighted documents by position. A corpus is this, plus ids and a tokenizer."""

from __future__ import annotations

import math
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

import numpy as np

from textsim._backend import kernels
from textsim._clustering import Leaders, assign_leaders
from textsim._util.threads import map_blocks
from textsim._util.validation import check_result_size
from textsim.documents.measures import FORMULAS, lowest_score
from textsim.documents.scorers.blocked_matmul import multiply, plan_product
from textsim.documents.weighting import Weighting
from textsim.matches import BYTES_PER_MATCH, MatchArrays, find_in_steps
from textsim.text.ragged import Counts

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from textsim._fallback.sparse import Index, Shortlists, Weighted

    Positions = NDArray[np.int64]

_BLOCK_NANOSECONDS = 1e7
_MATRIX_BAND = 32
# Building an index costs about as much as this many queries without one.
_QUERIES_PER_INDEX = 6
# From this many queries on, an index pruned for their threshold repays building it for one call.
_QUERIES_PER_PRUNED_INDEX = 1000
# Above these floors pruning beats a sweep, and is worth weighing against the blocked product.
_PRUNABLE_FLOOR, _HIGH_FLOOR = 0.3, 0.55


class SparseScorer:
    """An unchanging set of documents under one weighting and measure, safe to search from many threads.

    `frequencies` and `document_count` describe the whole collection, of which `rows` may be a part. The
    last frequency is 0: its term number stands for every term that the collection lacks.
    """

    def __init__(
        self,
        rows: Counts,
        frequencies: NDArray[np.int64],
        document_count: int,
        weighting: Weighting,
        measure: str,
        workers: int | None = None,
        highest_count: int | None = None,
    ) -> None:
        self.rows, self.frequencies, self.formula, self.workers = (
            rows,
            frequencies,
            FORMULAS[measure],
            workers,
        )
        self._weighting, self._document_count = weighting, document_count
        self._by_term = weighting.by_term(frequencies, document_count)
        self._by_count = weighting.by_count(
            int(rows.counts.max(initial=0)) if highest_count is None else highest_count
        )
        self.documents = kernels.sparse.Weighted(*rows, self._by_count, self._by_term)
        self._queries_asked = 0

    def __len__(self) -> int:
        return len(self.rows.offsets) - 1

    def weigh(self, rows: Counts) -> Weighted:
        """Other rows over the same terms, weighted alike."""
        highest = int(rows.counts.max(initial=0))
        by_count = self._by_count if highest < len(self._by_count) else self._weighting.by_count(highest)
        return kernels.sparse.Weighted(*rows, by_count, self._by_term)

    def scores(self, left: Positions, right: Positions) -> NDArray[np.float64]:
        return self.documents.scores(self.documents, left, right, self.formula)

    def pairs(self, threshold: float | None, k: int | None, label: str | None = None) -> MatchArrays:
        return self._find(
            self.documents, self.documents, lowest_score(threshold, k), k, "others" if k else "later", label
        )

    def search(
        self, queries: Counts, threshold: float | None, k: int | None, label: str | None = None
    ) -> MatchArrays:
        return self._find(self.weigh(queries), self.documents, lowest_score(threshold, k), k, "all", label)

    def match(
        self,
        items: Positions,
        choices: Positions,
        threshold: float | None,
        k: int | None,
        label: str | None = None,
    ) -> MatchArrays:
        """Search some documents among others. The result indexes into `items` and `choices`."""
        return self._find(self._part(items), self._part(choices), lowest_score(threshold, k), k, "all", label)

    def leaders(self, threshold: float, label: str | None = None) -> Leaders:
        def match(items: Positions, choices: Positions, k: int | None) -> MatchArrays:
            return self._find(
                self._part(items), self._part(choices), lowest_score(threshold, None), k, "all", None
            )

        return assign_leaders(len(self), match, label)

    def matrix(self, dtype: np.dtype[Any], label: str | None = None) -> NDArray[Any]:
        check_result_size(len(self) ** 2, dtype.itemsize)
        out = np.empty((len(self), len(self)), dtype)
        matrix = kernels.sparse.Matrix(self.documents, self.frequencies)
        block = math.ceil(_BLOCK_NANOSECONDS / matrix.cost / _MATRIX_BAND) * _MATRIX_BAND
        map_blocks(partial(matrix.fill, out, formula=self.formula), len(self), block, self.workers, label)
        return out

    def _part(self, positions: Positions) -> Weighted:
        return self.weigh(self.rows.take(positions))

    @cached_property
    def _whole_index(self) -> Index:
        return kernels.sparse.Index(self.documents, self.frequencies)

    def _unpruned_index(self, documents: Weighted, query_count: int) -> Index:
        if documents is self.documents:
            query_count = self._queries_asked = self._queries_asked + query_count
        if query_count <= _QUERIES_PER_INDEX:
            return kernels.sparse.Index(documents)
        if documents is self.documents:
            return self._whole_index
        return kernels.sparse.Index(documents, self.frequencies)

    def _prepare(
        self, queries: Weighted, documents: Weighted, floor: float, k: int, among: str, label: str | None
    ) -> tuple[Index, Shortlists | None, float]:
        """Take the cheapest route: its index, any shortlists, and the nanoseconds left for each query."""
        shape = query_count, _ = len(queries.squares), len(documents.squares)
        plan = (
            plan_product(self.frequencies, self._document_count, shape, among != "all", k) if floor else None
        )
        index = None
        if floor > (_HIGH_FLOOR if plan else _PRUNABLE_FLOOR) and (
            documents is not self.documents or query_count >= _QUERIES_PER_PRUNED_INDEX
        ):
            index = kernels.sparse.Index(documents, self.frequencies, floor)
        if plan is None or (index and index.cost * query_count < plan.cost):
            index = index or self._unpruned_index(documents, query_count)
            return index, None, index.cost
        ready = kernels.sparse.Shortlists(
            queries, documents, plan.common_terms, self.formula, floor, k, among
        )
        multiply(ready, plan, k, self.workers, label)
        unsure = ready.unsure()
        index = index or self._unpruned_index(documents, unsure)
        return index, ready, 3000 + index.cost * unsure / query_count

    def _find(
        self,
        queries: Weighted,
        documents: Weighted,
        least: float,
        k: int | None,
        among: str,
        label: str | None,
    ) -> MatchArrays:
        query_count, count = len(queries.squares), len(documents.squares)
        if not least and not k:
            check_result_size(query_count * count // (2 if among == "later" else 1), BYTES_PER_MATCH)
        floor, k = self.formula.floor(least), min(k or 0, count)
        index, ready, cost = self._prepare(queries, documents, floor, k, among, label)

        def search(start: int, stop: int) -> tuple[Any, Any, Any, int]:
            return index.search(queries, start, stop, self.formula, least, floor, k, among, ready)

        return find_in_steps(search, query_count, int(_BLOCK_NANOSECONDS / cost), self.workers, label)
