"""A corpus at one moment. Questions read only this, so another thread may change the corpus meanwhile."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from textsim._util.threads import map_blocks
from textsim._util.validation import check_result_size
from textsim.documents.scorers.phrase import GrowingGraph, PhraseScorer
from textsim.documents.scorers.sparse import SparseScorer
from textsim.documents.weighting import WEIGHTINGS

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from textsim.documents.term_counts import TermCounts, TokenizedRows
    from textsim.matches import MatchArrays


class Snapshot:
    """`space` has the weighted terms, and `scorer` gives the scores of the measure."""

    def __init__(
        self,
        counts: TermCounts,
        ids: NDArray[Any],
        weighting: str,
        measure: str,
        workers: int | None,
        graph: GrowingGraph,
    ) -> None:
        self.counts = counts  # may since have gained rows and terms
        self.ids, self.rows = ids, counts.rows
        frequencies, highest = counts.statistics()
        weights, formula = WEIGHTINGS[weighting], "cosine" if measure == "phrase" else measure
        self.space = SparseScorer(self.rows.counts, frequencies, len(ids), weights, formula, workers, highest)
        self.scorer = (
            PhraseScorer(self.space, self.rows, weights, graph) if measure == "phrase" else self.space
        )

    def in_own_terms(self, rows: TokenizedRows, names: list[str]) -> TokenizedRows:
        """Renumber rows whose term numbers stand for `names`. Terms that no document has get one number."""
        unknown, number = len(self.space.frequencies) - 1, self.counts.vocabulary.get
        return rows.renumbered(
            np.minimum(np.array([number(name, unknown) for name in names], np.int32), unknown)
        )

    def search(
        self, queries: TokenizedRows, threshold: float | None, k: int | None, label: str | None
    ) -> MatchArrays:
        if isinstance(self.scorer, PhraseScorer):
            return self.scorer.search(queries, threshold, k, label)
        return self.scorer.search(queries.counts, threshold, k, label)

    def part_matrix(self, rows: NDArray[np.int64], dtype: np.dtype[Any], label: str | None) -> NDArray[Any]:
        """The scores of some documents with each other."""
        check_result_size(len(rows) ** 2, dtype.itemsize)
        out = np.empty((len(rows), len(rows)), dtype)

        def fill(row: int, _: int) -> None:
            out[row:, row] = out[row, row:] = self.scorer.scores(
                np.full(len(rows) - row, rows[row]), rows[row:]
            )

        map_blocks(fill, len(rows), 1, self.space.workers, label)
        return out
