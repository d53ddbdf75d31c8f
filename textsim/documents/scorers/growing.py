"""Searches by a vector measure between one change and the next, without weighing the whole corpus anew.

Segments with the weights of an earlier moment give each query's candidates. Only those are weighed as of now,
by a `SparseScorer`, so the scores are the same as on any other route.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from textsim.documents.removals import Removals
from textsim.documents.scorers.base import BlockSearch, MatchLimits, Searcher, compiled
from textsim.documents.scorers.segments import CountRows, LocalRows, Segment, covering, rows_from
from textsim.documents.scorers.sparse import SparseScorer
from textsim.documents.term_counts import TokenizedRows
from textsim.documents.weighting import Weighting
from textsim.matches import MatchArrays
from textsim.text.ragged import Counts, stack_rows

_MOST_DRIFT = 1.06  # of the number of documents; a segment's bounds are looser by about as much


class GrowingSearcher(Searcher[CountRows]):
    """Follows the rows of one `TermCounts`. Only one thread may use it at a time.

    A search needs a `k`, or a threshold above 0.
    """

    workers = 1

    def __init__(self, weighting: Weighting, measure: str) -> None:
        self._weighting, self._measure = weighting, measure
        self._segments: list[Segment] = []
        self._frequencies = np.zeros(0, np.int64)  # by term, and longer than need be
        self._scratch = np.zeros(0, np.int32)  # by term
        self._removed = np.zeros(0, np.int64)

    def follow(self, rows: Counts, term_count: int, removals: Removals) -> None:
        """Take in the rows that have been added or removed since the last call."""
        self.documents, count = CountRows(rows), len(rows.offsets) - 1
        self._count = count - len(removals.rows)
        if term_count >= len(self._frequencies):
            self._frequencies = np.pad(self._frequencies, (0, term_count + 1))
            self._scratch = np.empty(len(self._frequencies), np.int32)
        # Whatever interrupts the next steps leaves no segment, and then the next call counts from the start.
        segments, self._segments = self._segments, []
        if not segments:
            self._frequencies[:] = 0
        changed = rows_from(rows, segments[-1].stop if segments else 0).terms
        np.add.at(self._frequencies, changed, 1)
        if removed := removals.order[len(self._removed) if segments else 0 :]:
            lost = rows.take(np.array(removed, np.int64)).terms
            np.subtract.at(self._frequencies, lost, 1)
            changed = np.concatenate([changed, lost[self._frequencies[lost] > 0]])
        self._removed = removals.rows
        if segments and self._weighting.uses_idf:
            idf = self._weighting.by_term(self._frequencies[changed], self._count)
            for segment in segments:
                segment.index.note_idf(changed, idf)

        def build(local: LocalRows) -> Any:
            terms = slice(local.term_count) if local.vocabulary is None else local.vocabulary
            weighted = self._scorer(local.rows, self._frequencies[terms]).documents
            return compiled.ranking.VectorSegment(local.first, weighted, local.vocabulary)

        self._segments = covering(segments, rows, 1 + count * self._weighting.uses_idf, _MOST_DRIFT, build)

    def _prepare(self, rows: TokenizedRows) -> CountRows:
        return CountRows(rows.counts)

    def _plan(
        self, queries: CountRows, documents: CountRows, limits: MatchLimits, label: str | None
    ) -> tuple[BlockSearch, int]:
        def search(number: int, stop: int) -> tuple[Any, Any, Any, int]:
            query = queries.counts.take(np.array([number]))
            candidates = self._candidates(query, limits) if len(query.terms) else np.zeros(0, np.int64)
            scores = self._scores(query, documents.counts.take(candidates))
            found = MatchArrays(np.full(len(candidates), number), candidates, scores)
            return *found.take(scores >= limits.least).ordered(limits.k or None), stop

        return search, 1

    def _scorer(self, rows: Counts, frequencies: NDArray[np.int64]) -> SparseScorer:
        return SparseScorer(rows, frequencies, self._count, self._weighting, self._measure)

    def _candidates(self, query: Counts, limits: MatchLimits) -> NDArray[np.int64]:
        idf = self._weighting.by_term(self._frequencies[query.terms], self._count)
        weights = self._weighting.by_count(int(query.counts.max()))[query.counts] * idf
        # An idf is at least 1, and changes by the logarithm of the change in 1 + the number of documents.
        # Since a segment was built, that has been no less than its rows then, but for all removed ones.
        now, removed = (
            1 + self._count * self._weighting.uses_idf,
            len(self._removed) * self._weighting.uses_idf,
        )
        growths = np.array([1 + math.log(now / (segment.basis - removed)) for segment in self._segments])
        fall = 1 + math.log((now + removed) / now)
        indexes = [segment.index for segment in self._segments]
        arguments = indexes, growths, fall, self._removed, query.terms, weights, idf, self._measure, limits
        return np.asarray(compiled.ranking.vector_candidates(*arguments))

    def _scores(self, query: Counts, candidates: Counts) -> NDArray[np.float64]:
        offsets, terms, counts = stack_rows([query, candidates])
        self._scratch[terms] = np.arange(len(terms))  # each term gets the number of one of its entries
        scorer = self._scorer(Counts(offsets, self._scratch[terms], counts), self._frequencies[terms])
        others = np.arange(1, len(offsets) - 1)
        return scorer.scores(np.zeros_like(others), others)
