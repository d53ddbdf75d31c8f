"""The best k among many copies, or many texts from one template, whose scores no bound can tell apart.

Call a term rare if few documents have it. Take documents that are the same but for their rare terms. One of
them is outranked if k + 1 earlier ones have no higher norm: those score at least as well against any query
that shares no rare term with it, and one at most is the query itself. So a search leaves the outranked
documents out, and adds the few pairs that share a rare term.
"""

import heapq
import math
import random
from collections.abc import Callable, Hashable, Iterable, Iterator
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from textsim._clustering import Positions
from textsim._util.threads import map_blocks
from textsim.documents.scorers.base import MatchLimits
from textsim.matches import MatchArrays
from textsim.text.ragged import Counts, offsets_of, stack_rows

_RARE_FREQUENCY = 32  # at most
_FEWEST_TIES = 128  # of a mean document; fewer cost less to score than to avoid
_TIES_PER_RARE_PAIR = 16  # what a pair that shares a rare term costs
_NEARLY = 0.99  # the routes' bounds cannot tell closer scores apart
_PROBED_QUERIES = 64
_QUERIES_AT_ONCE = 2048

PairScorer = Callable[[Positions, Positions], NDArray[np.float64]]


def _entry_keys(rows: Counts, factors: NDArray[np.float64]) -> NDArray[np.int64]:
    # The least count that weighs the same stands for each: under "binary" all counts are alike.
    keys: NDArray[np.int64] = (
        rows.terms.astype(np.int64) << 32 | np.searchsorted(factors, factors)[rows.counts]
    )
    return keys


def row_contents(rows: Counts, factors: NDArray[np.float64]) -> Iterator[bytes]:
    """A value for each row. Two are equal if the rows' weights are, given the `factors` for each count."""
    keys = _entry_keys(rows, factors)
    return (np.sort(keys[start:stop]).tobytes() for start, stop in pairwise(rows.offsets.tolist()))


def _only(rows: Counts, is_kept: NDArray[np.bool_]) -> Counts:
    return Counts(offsets_of(is_kept.view(np.uint8))[rows.offsets], rows.terms[is_kept], rows.counts[is_kept])


def _sample(count: int, size: int) -> Positions:
    """At random, since a regular sample could miss a regular pattern."""
    return np.array(random.Random(0).sample(range(count), min(size, count)), np.int64)


def _owners(rows: Counts) -> Positions:
    return np.repeat(np.arange(len(rows.offsets) - 1), np.diff(rows.offsets))


class TiedSearch:
    """A search for the best `limits.k`. `weigh` makes a `WeightedCsr`, and `find` is the plain search.

    A measure that also reads the order of terms overrides the methods that take rows, and `_kinds`.
    """

    def __init__(
        self,
        queries: Any,
        documents: Any,
        frequencies: NDArray[np.int64],
        limits: MatchLimits,
        weigh: Callable[[Counts], Any],
        find: Callable[..., MatchArrays],
    ) -> None:
        self._queries, self._documents, self._frequencies = queries, documents, frequencies
        self._limits, self._weigh, self._find = limits, weigh, find
        self._rows, self._factors = rows_of(documents), np.asarray(documents.arrays[3])

    def outranked(self) -> Positions:
        """The documents to leave out, ascending; none unless that pays."""
        count, nothing = len(self._documents), np.empty(0, np.int64)
        if count <= _FEWEST_TIES:
            return nothing
        sample = _sample(count, math.isqrt(count) + 32)
        others = self._count_alike(self._rows.take(sample))
        if others.mean() / len(sample) * count < _FEWEST_TIES:
            return nothing
        others = self._count_alike(self._rows)
        members = np.flatnonzero(others > max(self._limits.k, _RARE_FREQUENCY))
        rare_pairs = (self._frequencies[self._rare(self._rows.take(members)).terms] - 1).sum()
        # The share of the queries that must meet ties. A sample can overlook a few, but no more as they grow.
        needed = rare_pairs * _TIES_PER_RARE_PAIR / max(others.sum(), 1) - 1 / _PROBED_QUERIES
        if needed > 0 and (needed > 1 or self._tied_share() < needed):
            return nothing
        lowest: dict[Hashable, list[float]] = {}  # each kind's k + 1 lowest squared norms so far, negated
        outranked = []
        contents, squares = self._kinds(members), self._documents.squares[members]
        for member, content, square in zip(members.tolist(), contents, squares.tolist(), strict=True):
            heap = lowest.setdefault(content, [])
            if len(heap) <= self._limits.k:
                heapq.heappush(heap, -square)
            elif -heapq.heappushpop(heap, -square) == square:
                outranked.append(member)
        return np.array(outranked, np.int64)

    def find(self, outranked: Positions, measure: str, workers: int | None, label: str | None) -> MatchArrays:
        queries, find = self._queries, partial(self._find, label=label)
        limits, kept = self._limits, np.delete(np.arange(len(self._documents)), outranked)
        choices = self._take(kept)
        if limits.among == "all":
            searches = [(np.arange(len(queries)), find(queries, choices, limits))]
        else:
            others = self._take(outranked)
            searches = [(kept, find(choices, choices, limits))]
            searches.append((outranked, find(others, choices, limits._replace(among="all"))))
        found = MatchArrays.joined(
            [MatchArrays(own[part.left], kept[part.right], part.score) for own, part in searches]
        )
        by_rare_terms = self._find_by_rare_terms(rows_of(queries), outranked, measure, workers)
        has_more = np.isin(found.left, by_rare_terms.left)
        merged = MatchArrays.joined([found.take(has_more), by_rare_terms]).ordered(limits.k)
        found = MatchArrays.joined([found.take(~has_more), merged])
        return found.take(np.argsort(found.left, kind="stable"))

    def _kinds(self, positions: Positions) -> Iterable[Hashable]:
        """Values that are equal for documents that are the same but for their rare terms."""
        return row_contents(self._common(self._rows.take(positions)), self._factors)

    def _take(self, positions: Positions) -> Any:
        return self._weigh(self._rows.take(positions))

    def _find_some(self, positions: Positions, limits: MatchLimits) -> MatchArrays:
        """The plain search for some of the queries."""
        return self._find(self._weigh(rows_of(self._queries).take(positions)), self._documents, limits, None)

    def _pair_scorer(self, outranked: Positions, measure: str) -> PairScorer:
        """Scores queries against the documents at places in `outranked`."""
        both = self._weigh(Counts(*stack_rows([self._rows.take(outranked), rows_of(self._queries)])))
        return lambda left, right: both.scores(left + len(outranked), right, measure)

    def _is_rare(self, terms: NDArray[np.int32]) -> NDArray[np.bool_]:
        return self._frequencies[terms] <= _RARE_FREQUENCY

    def _tied_share(self) -> float:
        """Of some queries, the share with many matches nearly as good as the last of their best."""
        sample, k = _sample(len(self._queries), _PROBED_QUERIES), self._limits.k
        limits = self._limits._replace(k=k + _FEWEST_TIES + 1, among="all")
        found = self._find_some(sample, limits)
        last = np.flatnonzero(found.after_best(k + _FEWEST_TIES))
        return int((found.score[last] > _NEARLY * found.score[last - _FEWEST_TIES]).sum()) / len(sample)

    def _find_by_rare_terms(
        self, queries: Counts, outranked: Positions, measure: str, workers: int | None
    ) -> MatchArrays:
        """Each query's best among the outranked documents with which it shares a rare term."""
        limits, rare = self._limits, self._rare(self._rows.take(outranked))
        score = self._pair_scorer(outranked, measure)
        order = np.argsort(rare.terms)
        terms, holders = rare.terms[order], _owners(rare)[order]

        def find(start: int, stop: int) -> MatchArrays:
            asked = self._rare(queries.take(np.arange(start, stop)))
            firsts = np.searchsorted(terms, asked.terms)
            sizes = np.searchsorted(terms, asked.terms, "right") - firsts
            places = np.arange(sizes.sum()) + np.repeat(firsts - offsets_of(sizes)[:-1], sizes)
            pairs = np.unique(np.repeat(_owners(asked) + start, sizes) * len(outranked) + holders[places])
            left, right = np.divmod(pairs, len(outranked))
            found = MatchArrays(left, outranked[right], score(left, right))
            is_allowed = (found.left != found.right) | (limits.among == "all")
            return found.take(is_allowed & (found.score >= limits.least)).ordered(limits.k)

        return MatchArrays.joined(map_blocks(find, len(queries.offsets) - 1, _QUERIES_AT_ONCE, workers))

    def _rare(self, rows: Counts) -> Counts:
        return _only(rows, self._is_rare(rows.terms))

    def _common(self, rows: Counts) -> Counts:
        return _only(rows, ~self._is_rare(rows.terms))

    def _count_alike(self, rows: Counts) -> NDArray[np.int64]:
        """For each row with a common term, how many others have the same hash of their common terms."""
        common = self._common(rows)
        mixed = _entry_keys(common, self._factors).view(np.uint64) * np.uint64(0x9E3779B97F4A7C15)
        totals = np.zeros(len(mixed) + 1, np.uint64)
        np.cumsum(mixed ^ mixed >> np.uint64(29), out=totals[1:])
        _, kinds, sizes = np.unique(np.diff(totals[common.offsets]), return_inverse=True, return_counts=True)
        others: NDArray[np.int64] = (sizes[kinds] - 1) * (np.diff(common.offsets) > 0)
        return others


def rows_of(weighted: Any) -> Counts:
    """The rows of a compiled `WeightedCsr`."""
    offsets, terms, counts = map(np.asarray, weighted.arrays[:3])
    return Counts(offsets, terms[: offsets[-1]], counts[: offsets[-1]])
