"""A corpus at one moment. Questions read only this, so another thread may change the corpus meanwhile."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from textsim.documents.measures import MEASURES
from textsim.documents.row_store import IndexedTexts, RowStore
from textsim.documents.scorers.semantic import EmbeddedRows, SemanticScorer
from textsim.documents.scorers.sparse import SparseScorer
from textsim.documents.stand_ins import find_stand_ins
from textsim.documents.term_counts import TokenizedRows
from textsim.documents.weighting import WEIGHTINGS


class Snapshot:
    """`words` has the weighted terms, and `scorer` gives the scores of the measure."""

    def __init__(
        self, store: RowStore, ids: NDArray[Any], weighting: str, measure: str, workers: int | None
    ) -> None:
        self.counts = counts = store.counts  # may since have gained rows and terms
        self.ids, self.rows = ids, counts.rows
        self.vectors = store.embeddings.vectors(len(ids)) if store.embeddings else None
        frequencies, highest = counts.statistics()
        row, weights = MEASURES[measure], WEIGHTINGS[weighting]
        self.words = SparseScorer(
            self.rows.counts, frequencies, len(ids), weights, row.vector_measure, workers, highest
        )
        self.scorer = row.scorer(self.words, counts) if row.scorer else self.words
        if self.vectors is not None:
            self.scorer = SemanticScorer(self.words, EmbeddedRows.of(self.rows, self.vectors))

    def take(self, positions: NDArray[np.int64]) -> TokenizedRows:
        rows = self.rows.take(positions)
        return rows if self.vectors is None else EmbeddedRows.of(rows, self.vectors[positions])

    def is_empty(self) -> NDArray[np.bool_]:
        """Which documents have neither a term nor a vector."""
        is_empty = np.diff(self.rows.counts.offsets) == 0
        is_empty[find_stand_ins(self.rows.counts, self.counts.names)] = True
        return np.asarray(is_empty if self.vectors is None else is_empty & ~self.vectors.any(axis=1))

    def in_own_terms(self, queries: IndexedTexts) -> TokenizedRows:
        """The queries, as the scorer takes them. Terms that no document has get one number."""
        unknown, number = len(self.words.frequencies) - 1, self.counts.vocabulary.get
        numbers = np.array([number(name, unknown) for name in queries.names], np.int32)
        rows = queries.rows.renumbered(np.minimum(numbers, unknown))
        return EmbeddedRows.of(rows, queries.embedded.vectors) if queries.embedded else rows
