"""Sparse dot products and the scores made of them. A search here scores every pair.

Sums are correctly rounded, so the order of the terms does not matter.
"""

from __future__ import annotations

import math
from functools import cached_property
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    from numpy.typing import NDArray

    Positions = NDArray[np.int64]
    Floats = NDArray[np.float64]

# Closeness is the dot product over the geometric mean of the squared norms, or the larger, or else their
# mean. The score is that, or closeness / (2 - closeness), or 1 - sqrt(1 - closeness).
Formula = tuple[bool, bool, bool, bool]


def _score(formula: Formula, products: Floats, a: float | Floats, b: Floats) -> Floats:
    geometric, larger, jaccard, root = formula
    size = np.sqrt(a * b) if geometric else np.maximum(a, b) if larger else (a + b) / 2
    close = np.minimum(products / np.maximum(size, 1), 1)
    scores: Floats = close / (2 - close) if jaccard else 1 - np.sqrt(1 - close) if root else close
    return np.round(scores, 12)


class Weighted:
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

    def weights(self, unit: bool) -> Floats:
        """Each entry's weight; with `unit`, divided by its row's norm."""
        return self._weights / np.sqrt(self.squares)[self._owners] if unit else self._weights.copy()

    def scores(self, queries: Weighted, left: Positions, right: Positions, formula: Formula) -> Floats:
        """The score of each of the rows `left` of `queries` with the one in `right` of these."""
        products = []
        for query, row in zip(left.tolist(), right.tolist(), strict=True):
            weights = dict(queries._entries(query))
            products.append(math.fsum(weights.get(term, 0) * weight for term, weight in self._entries(row)))
        return _score(formula, np.array(products), queries.squares[left], self.squares[right])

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

    def _score_all(self, queries: Weighted, query: int, formula: Formula) -> Floats:
        sums, errors = np.zeros((2, len(self._rows)))
        for term, weight in queries._entries(query):
            if term in self._postings:
                rows, weights = self._postings[term]
                before, added = sums[rows], weight * weights
                sums[rows] = after = before + added
                errors[rows] += np.minimum(before, added) - (after - np.maximum(before, added))
        return _score(formula, sums + errors, queries.squares[query], self.squares)


class Shortlists:
    """Narrows down what `Index.search` must score, for many queries at once. Here it narrows nothing."""

    def __init__(
        self,
        queries: Weighted,
        documents: Weighted,
        common_terms: Positions,
        formula: Formula,
        floor: float,
        k: int,
        among: str,
    ) -> None:
        self._count = len(queries.squares)

    def multiply(self, query_start: int, query_stop: int, start: int, stop: int) -> int:
        """Go through a block of pairs, and count the candidates. Calls at one time may share no query."""
        return 0

    def unsure(self) -> int:
        """How many queries are left with no shortlist."""
        return self._count


class Index:
    """Searches `documents` for closeness of at least `floor`.

    Without the terms' `frequencies` nothing is prepared, which is quicker for just a few queries.
    `cost` estimates a query's nanoseconds.
    """

    def __init__(self, documents: Weighted, frequencies: Positions | None = None, floor: float = 0) -> None:
        self._documents = documents
        self.cost = 1e5 + 100.0 * len(documents.squares)

    def search(
        self,
        queries: Weighted,
        start: int,
        stop: int,
        formula: Formula,
        threshold: float,
        floor: float,
        k: int,
        among: str,
        ready: Shortlists | None = None,
    ) -> tuple[Positions, Positions, Floats, int]:
        """Each query's `k` best documents (all for 0) that score at least `threshold`, in result order.

        `floor` is a closeness that they all reach. `among` is "all", or else the queries are the
        documents, and each is matched with the "others" or with the "later" ones.
        Last comes the query to go on from, since a search may pause when it has found much.
        """
        parts = []
        for query in range(start, stop):
            scores = self._documents._score_all(queries, query, formula)
            if among != "all":
                scores[0 if among == "later" else query : query + 1] = -1
            rows = np.flatnonzero(scores >= threshold)
            rows = rows[np.argsort(-scores[rows], kind="stable")][: k or None]
            parts.append((np.full(len(rows), query), rows, scores[rows]))
        left, right, score = map(np.concatenate, zip(*parts, strict=True))
        return left, right, score, stop


class Matrix:
    """The scores of all pairs of `documents`. `cost` estimates a row's nanoseconds."""

    def __init__(self, documents: Weighted, frequencies: Positions) -> None:
        self._documents = documents
        self.cost = Index(documents).cost

    def fill(self, out: NDArray[Any], start: int, stop: int, formula: Formula) -> None:
        """Write the scores of some rows, from a multiple of 32 on, with themselves and the earlier ones."""
        for row in range(start, stop):
            scores = self._documents._score_all(self._documents, row, formula)
            out[row, : row + 1] = out[: row + 1, row] = scores[: row + 1]
