"""Sparse dot products and the scores made of them. A search here scores every pair.

Sums are correctly rounded, so the order of the terms does not matter.
"""

from __future__ import annotations

import math
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

Positions = NDArray[np.int64]
Floats = NDArray[np.float64]
LimitsTuple = tuple[float, float, int, str]  # `textsim.documents.scorers.base.MatchLimits`
BlockMatches = tuple[Positions, Positions, Floats, int]


def _score(measure: str, products: Floats, a: float | Floats, b: Floats) -> Floats:
    """Scores from dot products and squared norms."""
    if measure == "cosine":
        mean = np.sqrt(a * b)
    else:
        mean = np.maximum(a, b) if measure == "modified_cosine" else (a + b) / 2
    scores: Floats = np.minimum(products / np.maximum(mean, 1), 1)
    if measure == "jaccard":
        scores = scores / (2 - scores)
    elif measure == "euclidean":
        scores = 1 - np.sqrt(1 - scores)
    return np.round(scores, 12)


def _allowed_documents(limits: LimitsTuple, query: int, count: int) -> Positions:
    *_, among = limits
    rows = np.arange(query + 1 if among == "later" else 0, count)
    return rows if among == "all" else rows[rows != query]


def _best_matches(limits: LimitsTuple, query: int, rows: Positions, scores: Floats) -> BlockMatches:
    """One query's matches in the order of the result, and the next query."""
    least, _, k, _ = limits
    best = np.flatnonzero(scores >= least)
    best = best[np.argsort(-scores[best], kind="stable")][: k or None]
    return np.full(len(best), query), rows[best], scores[best], query + 1


class WeightedCsr:
    """Rows of term counts, in which an entry weighs by_count[count] * by_term[term]."""

    def __init__(
        self,
        offsets: Positions,
        terms: NDArray[np.int32],
        counts: NDArray[np.int32],
        by_count: Floats,
        by_term: Floats,
    ) -> None:
        self._rows = [slice(*span) for span in pairwise(offsets.tolist())]
        self._owners = np.repeat(np.arange(len(self._rows)), np.diff(offsets))
        self._terms = terms
        self._weights = by_count[counts] * by_term[terms]
        squared = (self._weights * self._weights).tolist()
        self.squares: Floats = np.array([math.fsum(squared[row]) for row in self._rows])

    def __len__(self) -> int:
        return len(self._rows)

    def weights(self, unit: bool) -> Floats:
        """Each entry's weight; with `unit`, divided by its row's norm."""
        return self._weights / np.sqrt(self.squares)[self._owners] if unit else self._weights.copy()

    def scores(self, left: Positions, right: Positions, measure: str) -> Floats:
        """The score of each row in `left` with the one in `right`."""
        products = []
        for query, row in zip(left.tolist(), right.tolist(), strict=True):
            weights = dict(self._entries(query))
            products.append(math.fsum(weights.get(term, 0) * weight for term, weight in self._entries(row)))
        return _score(measure, np.array(products), self.squares[left], self.squares[right])

    def _entries(self, row: int) -> zip[tuple[int, float]]:
        return zip(
            self._terms[self._rows[row]].tolist(), self._weights[self._rows[row]].tolist(), strict=True
        )

    @cached_property
    def _postings(self) -> dict[int, tuple[Positions, Floats]]:
        order = np.argsort(self._terms, kind="stable")
        terms, starts = np.unique(self._terms[order], return_index=True)
        lists = zip(terms.tolist(), np.split(order, starts[1:]), strict=False)
        return {term: (self._owners[entries], self._weights[entries]) for term, entries in lists}

    def _score_all(self, queries: WeightedCsr, query: int, measure: str) -> Floats:
        """The scores of one row of `queries` with each of these, by compensated sums."""
        sums, errors = np.zeros((2, len(self._rows)))
        for term, weight in queries._entries(query):
            if term in self._postings:
                rows, weights = self._postings[term]
                before, added = sums[rows], weight * weights
                sums[rows] = after = before + added
                errors[rows] += np.minimum(before, added) - (after - np.maximum(before, added))
        return _score(measure, sums + errors, queries.squares[query], self.squares)


class SparseSearcher:
    """Searches `documents` under one measure."""

    def __init__(self, documents: WeightedCsr, measure: str) -> None:
        self._documents, self._measure = documents, measure

    def search(self, queries: WeightedCsr, limits: LimitsTuple, start: int, stop: int) -> BlockMatches:
        """The matches of the queries from `start` on, as (query, document, score) in the order of the result.

        Last comes the query to go on from, since a search may pause before `stop`.
        """
        rows = _allowed_documents(limits, start, len(self._documents))
        scores = self._documents._score_all(queries, start, self._measure)
        return _best_matches(limits, start, rows, scores[rows])


class GramMatrix:
    """The scores of all pairs of `documents`. Their terms' `frequencies` decide only the speed."""

    def __init__(self, documents: WeightedCsr, measure: str, frequencies: Positions) -> None:
        self._documents, self._measure = documents, measure

    def fill(self, out: NDArray[Any], start: int, stop: int) -> None:
        """Write the scores of some rows, from a multiple of 32 on, into a matrix of zeros.

        Blocks that cover the rows between them write all of it.
        """
        for row in range(start, stop):
            scores = self._documents._score_all(self._documents, row, self._measure)
            out[row, : row + 1] = out[: row + 1, row] = scores[: row + 1]
