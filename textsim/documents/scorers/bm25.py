"""Ranks documents for a query by BM25, as Lucene defines it."""

import math
import sys
from collections.abc import Sequence
from functools import partial
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from textsim._backend import kernels
from textsim._util.validation import check_choice, check_limits
from textsim.documents.removals import Removals
from textsim.documents.scorers.base import DECIMALS, BlockSearch, MatchLimits, Searcher, compiled
from textsim.documents.scorers.segments import CountRows, LocalRows, Segment, covering
from textsim.documents.term_counts import TermCounts, TokenizedRows
from textsim.errors import UsageError
from textsim.text.ragged import Counts

RANKS = ("bm25",)
_MOST_K1 = 1000
_ABOVE_ANY_SCORE = 1e30
_MOST_DRIFT = 1.03  # of the mean length; a segment's bounds are looser by as much
_SUMS_PER_BLOCK = 1 << 29  # queries' terms times documents; about 15 ms
_LEAST_SUMS_PER_TERM = 1 << 14  # stands for the work that does not grow with the documents


class Bm25(NamedTuple):
    """`k1` says how much a term's repeats count, and `b` how much a document's length does."""

    k1: float = 1.2
    b: float = 0.75

    @staticmethod
    def checked(k1: object, b: object) -> "Bm25":
        """None stands for the default."""
        if k1 is None and b is None:
            return _USUAL
        return Bm25(
            _USUAL.k1 if k1 is None else _check_number("k1", k1, _MOST_K1),
            _USUAL.b if b is None else _check_number("b", b, 1),
        )

    @staticmethod
    def check_limits(threshold: object, k: object) -> tuple[float | None, int | None]:
        """As for any search, but a threshold has no upper limit."""
        if threshold is None:
            return check_limits(None, k, searching=True)
        return _check_number("threshold", threshold), check_limits(None, k)[1]


_USUAL = Bm25()


def check_ranking(rank: object, k1: object, b: object) -> Bm25 | None:
    """What the arguments of `Corpus.search` ask for; None for the corpus's own measure."""
    if rank is None:
        if k1 is not None or b is not None:
            raise UsageError('k1 and b need rank="bm25"')
        return None
    check_choice("rank", rank, RANKS)
    return Bm25.checked(k1, b)


def _check_number(name: str, value: object, most: float = math.inf) -> float:
    span = "of 0 or more" if most == math.inf else f"from 0 to {most}"
    if isinstance(value, bool) or not isinstance(value, Real):
        raise TypeError(f"{name} must be a number {span}, not {value!r}")
    if value < 0 or not value <= most:
        raise UsageError(f"{name} must be a number {span}, not {value}")
    return float(value) if value < _ABOVE_ANY_SCORE else _ABOVE_ANY_SCORE


class _Indexed(NamedTuple):
    """What the last scorer of a corpus leaves for the next."""

    ranking: Bm25 | None = None
    entries: int = 0
    total_length: int = 0  # the sum of those entries' counts
    segments: Sequence[Segment] = ()


class Bm25Scorer(Searcher[CountRows]):
    """Searches `rows`, the first rows of `counts`. Only documents that share a term with a query match it."""

    score_range = (0.0, sys.float_info.max)

    def __init__(
        self, counts: TermCounts, rows: Counts, ranking: Bm25, workers: int | None, removals: Removals | None
    ) -> None:
        self.documents, self.ranking, self.workers = CountRows(rows), ranking, workers
        last: _Indexed = counts.indexes.get("bm25", _Indexed())
        if last.ranking != ranking or last.entries > len(rows.counts):
            last = _Indexed()
        total_length = last.total_length + int(rows.counts[last.entries :].sum(dtype=np.int64))
        length, count = total_length, len(self.documents)
        if removals:
            length, count = length - removals.total_length, count - len(removals.rows)
        mean_length = length / count if length else 1.0

        def build(local: LocalRows) -> Any:
            return compiled.ranking.Bm25Segment(*local, *ranking, mean_length)

        segments = covering(last.segments, rows, mean_length, _MOST_DRIFT, build) if compiled else []
        counts.indexes["bm25"] = _Indexed(ranking, len(rows.counts), total_length, segments)
        indexes = [segment.index for segment in segments]
        self._searcher = kernels.ranking.Bm25Searcher(rows, *ranking, mean_length, indexes)
        if removals:
            compiled.ranking.Bm25Searcher.leave_out(self._searcher, removals.rows, removals.frequencies)

    def all_scores(self, queries: TokenizedRows) -> NDArray[np.float64]:
        """Each query's score with each document. A call reads every document, so give it many queries."""
        return self._searcher.all_scores(queries.counts)

    def _prepare(self, rows: TokenizedRows) -> CountRows:
        return CountRows(rows.counts)

    def _limits(self, threshold: float | None, k: int | None, among: Any = "all") -> MatchLimits:
        return super()._limits(max(threshold or 0, 10.0**-DECIMALS), k, among)

    def _plan(
        self, queries: CountRows, documents: CountRows, limits: MatchLimits, label: str | None
    ) -> tuple[BlockSearch, int]:
        sums = (len(queries.counts.terms) + len(queries) + 1) * (len(documents) + _LEAST_SUMS_PER_TERM)
        return partial(self._searcher.search, queries.counts, limits), len(queries) * _SUMS_PER_BLOCK // sums
