"""Hybrid search: the embeddings' cosine, and half as much of BM25 as a share of the query's best BM25."""

from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from textsim.documents.embeddings import Vectors
from textsim.documents.scorers.base import DECIMALS, BlockSearch, MatchLimits, Searcher
from textsim.documents.scorers.bm25 import Bm25Scorer
from textsim.documents.scorers.dense import Floats, block_rows, kth_largest
from textsim.documents.scorers.semantic import SemanticRows
from textsim.documents.term_counts import TokenizedRows
from textsim.matches import MatchArrays


class HybridSearcher(Searcher[SemanticRows]):
    """Scores run from 0 to 1. A pair of which one text has no vector is scored by BM25's share alone."""

    def __init__(self, bm25: Bm25Scorer, rows: TokenizedRows) -> None:
        self._bm25, self.ranking, self.workers = bm25, bm25.ranking, bm25.workers
        self.documents = SemanticRows.of(rows)

    def _prepare(self, rows: TokenizedRows) -> SemanticRows:
        return SemanticRows.of(rows)

    def _limits(self, threshold: float | None, k: int | None, among: Any = "all") -> MatchLimits:
        return super()._limits(max(threshold or 0, 10.0**-DECIMALS), k, among)

    def _plan(
        self, queries: SemanticRows, documents: SemanticRows, limits: MatchLimits, label: str | None
    ) -> tuple[BlockSearch, int]:
        return partial(self._search, queries, limits), block_rows(len(documents))

    def _search(
        self, queries: SemanticRows, limits: MatchLimits, start: int, stop: int
    ) -> tuple[Any, Any, Any, int]:
        block = np.arange(start, stop)
        own, others = queries.vectors.take(block), self.documents.vectors
        words = self._bm25.all_scores(TokenizedRows(queries.counts.take(block), None))
        best = words.max(axis=1, keepdims=True, initial=0)
        words /= np.where(best, best, 1)
        has_vectors = np.outer(own.present, others.present)
        estimates = _blend(own.estimates(others), words, has_vectors)
        floors = np.maximum(kth_largest(estimates, limits.k) - own.error, limits.least) - own.error
        left, right = np.nonzero((estimates >= floors[:, None]) & (has_vectors | (words > 0)))
        scores = _blend(own.cosines(left, others, right), words[left, right], has_vectors[left, right])
        found = MatchArrays(left + start, right, scores.round(DECIMALS))
        return *found.take(found.score >= limits.least).ordered(limits.k or None), stop


def _blend(cosines: Floats | Vectors, words: Floats, has_vectors: NDArray[np.bool_]) -> Floats:
    return np.where(has_vectors, (2 * cosines + words) / 3, words)
