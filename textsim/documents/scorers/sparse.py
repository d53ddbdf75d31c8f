"""The measures that compare vectors of term weights, and the choice of a route for each search."""

from collections.abc import Iterator, Sequence
from functools import cached_property, partial
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from textsim._backend import kernels
from textsim._clustering import Positions
from textsim._util.threads import map_blocks, worker_count
from textsim.documents.scorers.base import BlockSearch, MatchLimits, Scorer, compiled
from textsim.documents.scorers.blocked_matmul import MatmulPlan, may_multiply, multiply, plan_matmul
from textsim.documents.scorers.costs import nanoseconds
from textsim.documents.scorers.prefix_filter import least_nanoseconds, prefix_searcher
from textsim.documents.scorers.ties import TiedSearch, row_contents, rows_of
from textsim.documents.term_counts import TokenizedRows
from textsim.documents.weighting import Weighting
from textsim.matches import MatchArrays
from textsim.text.ragged import Counts

WeightedCsr = kernels.sparse.WeightedCsr
_SHORTEST_BLOCK_NANOSECONDS, _BLOCK_NANOSECONDS = 1e6, 1e7
_BLOCKS_PER_WORKER = 8
_UNCOMPILED_BLOCK = 64  # queries
_PANEL_ROWS = 32  # a block of the matrix starts at a multiple of this
# An inverted index costs about as much to build as this many scans.
_QUERIES_PER_INDEX = 6
# From this many queries on, a prefix filter for their threshold repays building it for one call.
_QUERIES_PER_PREFIX_FILTER = 1000
_LOWEST_PREFIX_FLOOR = 0.3  # under it, an inverted index beats a prefix filter
_QUERIES_PER_TIED_SEARCH, _PAIRS_PER_TIED_SEARCH = 128, 2_000_000  # fewer can afford to score every tie
_SAMPLED_QUERIES = 1024
_COLUMN_SHARE = 1 / 24  # in an inverted index, a term that more of the documents have is a column


class SparseScorer(Scorer[WeightedCsr]):
    """Documents under one weighting and one of `VECTOR_MEASURES`.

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
        self.rows, self.frequencies, self.measure, self.workers = rows, frequencies, measure, workers
        self._weighting, self._document_count = weighting, document_count
        self._by_term = weighting.by_term(frequencies, document_count)
        self.documents = self.weigh(rows, highest_count)
        self._queries_asked = 0

    def weigh(self, rows: Counts, highest_count: int | None = None) -> WeightedCsr:
        """Any rows over the collection's terms. Giving their `highest_count` saves a pass."""
        by_count = self._weighting.by_count(highest_count or int(rows.counts.max(initial=0)))
        return WeightedCsr(*rows, by_count, self._by_term)

    def scores(self, left: Positions, right: Positions) -> NDArray[np.float64]:
        return self.documents.scores(left, right, self.measure)

    def explain(
        self, parts: Sequence[TokenizedRows], pairs: Sequence[tuple[int, int, float]]
    ) -> Iterator[dict[int, float]]:
        """A term's part is the product of its two weights."""
        vectors = [vector for rows in parts for vector in self._weights_by_term(rows.counts)]
        for left, right, _ in pairs:
            other = vectors[right]
            yield {term: weight * other[term] for term, weight in vectors[left].items() if term in other}

    def fill_matrix(self, out: NDArray[Any], label: str | None) -> None:
        matrix = kernels.sparse.GramMatrix(self.documents, self.measure, self.frequencies)
        row = nanoseconds("gram_matrix", {"row": 1, "document": len(out), "entry": len(self.rows.terms)})
        block = (self._block(len(out), row) // _PANEL_ROWS + 1) * _PANEL_ROWS
        map_blocks(partial(matrix.fill, out), len(out), block, self.workers, label)

    def _weights_by_term(self, rows: Counts) -> Iterator[dict[int, float]]:
        terms, weights = rows.terms.tolist(), self.weigh(rows).weights(False).tolist()
        for start, stop in pairwise(rows.offsets.tolist()):
            yield dict(zip(terms[start:stop], weights[start:stop], strict=True))

    def _prepare(self, rows: TokenizedRows) -> WeightedCsr:
        return self.weigh(rows.counts)

    def _take(self, positions: Positions) -> WeightedCsr:
        return self.weigh(self.rows.take(positions))

    def _contents(self, positions: Positions) -> Iterator[bytes]:
        rows = self.rows.take(positions)
        return row_contents(rows, self._weighting.by_count(int(rows.counts.max(initial=0))))

    def _find(
        self, queries: WeightedCsr, documents: WeightedCsr, limits: MatchLimits, label: str | None
    ) -> MatchArrays:
        fewest = max(_QUERIES_PER_TIED_SEARCH, _PAIRS_PER_TIED_SEARCH / max(len(documents), 1))
        if compiled and limits.k and len(queries) >= fewest:
            search = TiedSearch(queries, documents, self.frequencies, limits, self.weigh, super()._find)
            if len(outranked := search.outranked()):
                return search.find(outranked, self.measure, self.workers, label)
        return super()._find(queries, documents, limits, label)

    def _plan(
        self, queries: WeightedCsr, documents: WeightedCsr, limits: MatchLimits, label: str | None
    ) -> tuple[BlockSearch, int]:
        """Take the route that is expected to be cheapest."""
        if not compiled:
            scan = kernels.sparse.SparseSearcher(documents, self.measure)
            return partial(scan.search, queries, limits), _UNCOMPILED_BLOCK
        floor = compiled.sparse.closeness_floor(self.measure, limits.least)
        plan = self._plan_matmul(queries, documents, limits) if floor else None
        searcher = None
        if (
            floor > _LOWEST_PREFIX_FLOOR
            and (documents is not self.documents or len(queries) >= _QUERIES_PER_PREFIX_FILTER)
            and (plan is None or least_nanoseconds(_entries(queries), floor) < plan.nanoseconds)
        ):
            searcher = prefix_searcher(
                queries, documents, self.frequencies, self.measure, limits, self.workers
            )
        if plan is None or (searcher and _query_cost(searcher) * len(queries) < plan.nanoseconds):
            searcher = searcher or self._general_searcher(documents, len(queries))
            block = self._block(len(queries), _query_cost(searcher)) if len(queries) > 1 else 1
            return partial(searcher.search, queries, limits), block
        matmul = compiled.sparse.BlockedMatmul(
            queries, documents, self.frequencies, plan.common_terms, plan.fine_columns, self.measure, limits
        )
        multiply(matmul, plan.tile_size, limits, self.workers, label)
        unresolved = matmul.unresolved()
        searcher = searcher or self._general_searcher(documents, unresolved)
        cost = nanoseconds("rescore", {"query": 1, "entry": _entries(documents) / len(documents)})
        cost += _query_cost(searcher) * unresolved / len(queries)
        return partial(searcher.finish, matmul, limits), self._block(len(queries), cost)

    def _block(self, query_count: int, query_nanoseconds: float) -> int:
        """Queries for one task. A short search has short tasks, or one thread would finish it alone."""
        share = query_count * query_nanoseconds / (_BLOCKS_PER_WORKER * worker_count(self.workers))
        return int(min(max(share, _SHORTEST_BLOCK_NANOSECONDS), _BLOCK_NANOSECONDS) / query_nanoseconds)

    def _plan_matmul(
        self, queries: WeightedCsr, documents: WeightedCsr, limits: MatchLimits
    ) -> MatmulPlan | None:
        """A plan, unless an inverted index looks quicker."""
        shape = len(queries), len(documents)
        if not may_multiply(shape, limits):
            return None
        shares = self.frequencies / self._document_count
        if limits.among != "all":
            return plan_matmul(shares, shares, shape, limits)
        sample = rows_of(queries).take(np.arange(0, shape[0], shape[0] // _SAMPLED_QUERIES + 1))
        asked = np.bincount(sample.terms, minlength=len(shares)) / (len(sample.offsets) - 1)
        plan = plan_matmul(asked, shares, shape, limits)
        is_column = shares > _COLUMN_SHARE
        work = {"query": 1, "document": shape[1], "column_entry": shape[1] * asked[is_column].sum()}
        work["posting"] = shape[1] * (asked * shares)[~is_column].sum()
        by_index = shape[0] * nanoseconds("inverted_index", work)
        if documents is not self.documents or "_inverted_index" not in vars(self):
            by_index += nanoseconds("indexing", {"entry": _entries(documents)})
        return plan if plan and plan.nanoseconds < by_index else None

    def _general_searcher(self, documents: WeightedCsr, query_count: int) -> Any:
        """One for any threshold: a scan, until there have been enough queries to repay an inverted index."""
        if documents is self.documents:
            query_count = self._queries_asked = self._queries_asked + query_count
        if query_count <= _QUERIES_PER_INDEX:
            return compiled.sparse.SparseSearcher(documents, self.measure)
        if documents is self.documents:
            return self._inverted_index
        return compiled.sparse.SparseSearcher(documents, self.measure, "inverted_index")

    @cached_property
    def _inverted_index(self) -> Any:
        return compiled.sparse.SparseSearcher(self.documents, self.measure, "inverted_index")


def _entries(rows: Any) -> int:
    return int(rows.entry_count)


def _query_cost(searcher: Any) -> float:
    return nanoseconds(searcher.route, searcher.work)
