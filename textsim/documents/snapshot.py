"""A corpus at one moment. Questions read only this, so another thread may change the corpus meanwhile."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from textsim.documents.measures import MEASURES
from textsim.documents.scorers.sparse import SparseScorer
from textsim.documents.term_counts import TermCounts, TokenizedRows
from textsim.documents.weighting import WEIGHTINGS


class Snapshot:
    """`words` has the weighted terms, and `scorer` gives the scores of the measure."""

    def __init__(
        self, counts: TermCounts, ids: NDArray[Any], weighting: str, measure: str, workers: int | None
    ) -> None:
        self.counts = counts  # may since have gained rows and terms
        self.ids, self.rows = ids, counts.rows
        frequencies, highest = counts.statistics()
        row, weights = MEASURES[measure], WEIGHTINGS[weighting]
        self.words = SparseScorer(
            self.rows.counts, frequencies, len(ids), weights, row.vector_measure, workers, highest
        )
        self.scorer = row.scorer(self.words, counts) if row.scorer else self.words

    def in_own_terms(self, rows: TokenizedRows, names: list[str]) -> TokenizedRows:
        """Renumber rows whose term numbers stand for `names`. Terms that no document has get one number."""
        unknown, number = len(self.words.frequencies) - 1, self.counts.vocabulary.get
        numbers = np.array([number(name, unknown) for name in names], np.int32)
        return rows.renumbered(np.minimum(numbers, unknown))
