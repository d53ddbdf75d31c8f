"""Term weights, and what is counted over a whole collection: document frequencies and copies."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from textsim._backend import kernels
from textsim.text.ragged import Counts

Floats = NDArray[np.float64]


class Weighting(NamedTuple):
    """A weight is a factor for the term's count times one for the term. Neither is below 1."""

    count_factor: Callable[[Floats], Floats]
    uses_idf: bool

    @property
    def ignores_counts(self) -> bool:
        return self.count_factor is np.ones_like

    def by_count(self, highest: int) -> Floats:
        """The factor for each count from 0 to `highest`."""
        return self.count_factor(np.maximum(np.arange(highest + 1.0), 1))

    def by_term(self, frequencies: NDArray[np.int64], document_count: int) -> Floats:
        """The factor for each term: 1, or its smoothed inverse document frequency."""
        if not self.uses_idf:
            return np.ones(len(frequencies))
        return np.log((1 + document_count) / (1 + frequencies)) + 1


def _log_factor(counts: Floats) -> Floats:
    return 1 + np.log(counts)


WEIGHTINGS = {
    "binary": Weighting(np.ones_like, uses_idf=False),
    "tf": Weighting(np.asarray, uses_idf=False),
    "tfidf": Weighting(np.asarray, uses_idf=True),
    "log_tfidf": Weighting(_log_factor, uses_idf=True),
}


def document_frequencies(
    rows: Counts, term_count: int, copies: NDArray[Any] | None = None
) -> NDArray[np.int64]:
    """How many documents hold each term, where row i stands for `copies[i]` documents (by default one).

    The shape is (term_count + 1,). The last entry is 0, and stands for every term that no document has.
    """
    if copies is None:
        return kernels.tokenizer.tally_items(rows.terms, term_count + 1)
    weights = np.repeat(copies, np.diff(rows.offsets))
    return np.bincount(rows.terms, weights, term_count + 1).astype(np.int64, copy=False)


def first_copies(labels: NDArray[np.int64], k: int) -> NDArray[np.int64]:
    """The ascending positions of each label's first `k` occurrences.

    Items with one label score alike and the earlier wins a tie, so no other can be among a query's best `k`.
    """
    order = np.argsort(labels, kind="stable")
    ordered = labels[order]
    return np.sort(order[np.arange(len(order)) - np.searchsorted(ordered, ordered) < k])
