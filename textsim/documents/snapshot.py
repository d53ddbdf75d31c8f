"""A corpus at one moment. Questions read only this, so another thread may change the corpus meanwhile."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from textsim._util.optional import require
from textsim.documents.measures import MEASURES
from textsim.documents.row_store import IndexedTexts, RowStore
from textsim.documents.scorers.base import Scorer, Searcher, compiled
from textsim.documents.scorers.bm25 import Bm25, Bm25Scorer
from textsim.documents.scorers.growing import GrowingSearcher
from textsim.documents.scorers.hybrid import HybridSearcher
from textsim.documents.scorers.semantic import EmbeddedRows, SemanticScorer
from textsim.documents.scorers.sparse import SparseScorer
from textsim.documents.term_counts import TokenizedRows
from textsim.documents.weighting import WEIGHTINGS
from textsim.matches import MatchArrays, Matches

_TURNS_PER_INDEX = 3  # a growing index costs about as much as weighing and scanning this many snapshots
_ENTRIES_PER_QUERY = 30_000  # a query of that index costs about as much as weighing and indexing this many


class Snapshot:
    """After `weigh`, `words` has the weighted terms, and `scorer` gives the scores of the measure.

    Making one costs nothing for each document. `weigh` and the two searchers need the corpus's lock.
    If it has `removed` rows, it serves only `searcher_between_changes`.
    """

    words: SparseScorer
    scorer: Scorer[Any]

    def __init__(
        self, store: RowStore, ids: NDArray[Any], weighting: str, measure: str, workers: int | None
    ) -> None:
        self.counts = counts = store.counts  # may since have gained rows and terms
        self.ids, self.rows = ids, counts.rows
        self._store, self.removed = store, store.removals.rows
        self.vectors = store.embeddings.vectors(len(ids)) if store.embeddings else None
        self._weighting, self._measure, self._workers = WEIGHTINGS[weighting], MEASURES[measure], workers
        self._term_count = counts.term_count
        self._is_weighed = False
        self._bm25: Bm25Scorer | HybridSearcher | None = None
        self._queries_asked = 0

    def weigh(self) -> None:
        if not self._is_weighed:
            frequencies, highest = self.counts.statistics()
            row = self._measure
            options = self._weighting, row.vector_measure, self._workers, highest
            self.words = SparseScorer(self.rows.counts, frequencies, len(self.ids), *options)
            self.scorer = row.scorer(self.words, self.counts) if row.scorer else self.words
            if self.vectors is not None:
                self.scorer = SemanticScorer(self.words, EmbeddedRows.of(self.rows, self.vectors))
            self._is_weighed = True

    def bm25(self, ranking: Bm25) -> Bm25Scorer | HybridSearcher:
        if self._bm25 is None or self._bm25.ranking != ranking:
            removals = self._store.removals if len(self.removed) else None
            self._bm25 = Bm25Scorer(self.counts, self.rows.counts, ranking, self._workers, removals)
            if self.vectors is not None:
                self._bm25 = HybridSearcher(self._bm25, EmbeddedRows.of(self.rows, self.vectors))
        return self._bm25

    def searcher_between_changes(self, ranking: Bm25 | None, query_count: int) -> Searcher[Any] | None:
        """One that builds little, if the corpus keeps changing between queries. A search needs the lock."""
        if self._is_weighed or self.vectors is not None or not compiled:
            return None
        self._store.turns += not (self._queries_asked or ranking)
        self._queries_asked += query_count
        if self._queries_asked * _ENTRIES_PER_QUERY > len(self.rows.counts.terms):
            return None
        if ranking:
            return self.bm25(ranking)
        if self._measure.scorer or self._store.turns <= _TURNS_PER_INDEX:
            return None
        indexes = self.counts.indexes
        if "growing" not in indexes:
            indexes["growing"] = GrowingSearcher(self._weighting, self._measure.vector_measure)
        searcher: GrowingSearcher = indexes["growing"]
        searcher.follow(self.rows.counts, self._term_count, self._store.removals)
        return searcher

    def matches(self, found: MatchArrays, query_count: int) -> Matches:
        """A search's result, whose positions count only the rows that are not removed."""
        matches = Matches(found, (query_count, len(self.ids) - len(self.removed)), None, self.ids)
        if len(self.removed):
            matches.positions = found._replace(right=found.right - self.removed.searchsorted(found.right))
        return matches

    def take(self, positions: NDArray[np.int64]) -> TokenizedRows:
        rows = self.rows.take(positions)
        return rows if self.vectors is None else EmbeddedRows.of(rows, self.vectors[positions])

    def term_weights(self, normalize: bool) -> Any:
        """A SciPy matrix, without the columns of stand-ins. It needs `weigh`."""
        sparse = require("scipy.sparse", "vectors()")
        documents, rows, width = self.words.documents, self.words.rows, len(self.words.frequencies) - 1
        arrays = documents.weights(normalize), rows.terms.copy(), rows.offsets.copy()
        vectors = sparse.csr_matrix(arrays, shape=(len(documents), width))
        stand_ins = rows.terms[rows.offsets[self.counts.stand_in_rows(rows)]]
        return vectors[:, np.delete(np.arange(width), stand_ins)] if len(stand_ins) else vectors

    def is_empty(self) -> NDArray[np.bool_]:
        """Which documents have neither a term nor a vector."""
        is_empty = np.diff(self.rows.counts.offsets) == 0
        is_empty[self.counts.stand_in_rows(self.rows.counts)] = True
        return np.asarray(is_empty if self.vectors is None else is_empty & ~self.vectors.any(axis=1))

    def in_own_terms(self, queries: IndexedTexts) -> TokenizedRows:
        """The queries, as the scorer takes them. Terms that no document has get one number."""
        unknown, number = self._term_count, self.counts.vocabulary.get
        numbers = np.array([number(name, unknown) for name in queries.names], np.int32)
        rows = queries.rows.renumbered(np.minimum(numbers, unknown))
        return EmbeddedRows.of(rows, queries.embedded.vectors) if queries.embedded else rows
