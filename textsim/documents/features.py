"""A fixed set of terms, chosen from some texts, as the columns in which any texts are then counted."""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from textsim._backend import kernels
from textsim._columns import Column
from textsim.documents.weighting import Weighting, document_frequencies
from textsim.errors import UsageError
from textsim.text.inputs import read_texts
from textsim.text.ragged import Counts
from textsim.text.terms import Vocabulary, column_of, strings_of
from textsim.text.tokenizer import Tokenizer, reading_options, to_counts

Columns = NDArray[np.int32]


def count_terms(
    texts: object, tokenizer: Tokenizer, format: str | None, workers: int | None
) -> tuple[Counts, Column]:
    """Plain texts or HTML pages as rows of counts, and the terms that those number."""
    plain = read_texts(texts, "texts", format, reading_options(tokenizer)).plain
    counts, terms = to_counts(tokenizer, plain, workers)
    return counts, column_of(terms)


class Features:
    """Sorted terms, and their weights."""

    def __init__(
        self,
        vocabulary: Vocabulary,
        order: NDArray[np.int64],
        weighting: Weighting,
        by_term: NDArray[np.float64],
    ) -> None:
        self._vocabulary, self._order, self._weighting, self.by_term = vocabulary, order, weighting, by_term
        self._columns = _places(order, len(order) + 1)  # by the vocabulary's number, and last for none

    def __len__(self) -> int:
        return len(self._order)

    def names(self) -> list[str]:
        return strings_of(self._vocabulary.strings().take(self._order))

    @cached_property
    def columns(self) -> dict[str, int]:
        return dict(zip(self.names(), range(len(self)), strict=True))

    def find(self, terms: Column) -> Columns:
        """The column of each term, or -1."""
        return self._columns.take(self._vocabulary.find(terms))

    def weigh(
        self, rows: Counts, columns: Columns, normalize: bool
    ) -> tuple[NDArray[np.float64], Columns, NDArray[np.int64]]:
        """The data, indices and row offsets of a CSR matrix, from rows whose terms have these `columns`."""
        rows = rows.renumbered(columns)
        by_count = self._weighting.by_count(int(rows.counts.max(initial=0)))
        weights = kernels.sparse.WeightedCsr(*rows, by_count, self.by_term).weights(normalize)
        return weights, rows.terms, rows.offsets


def choose_features(
    rows: Counts, terms: Column, weighting: Weighting, least: float, most: float, limit: int | None
) -> tuple[Features, Columns]:
    """The terms that from `least` to `most` rows hold, or their `limit` commonest; and each one's column."""
    if not len(terms):
        raise UsageError("the texts have no terms; they may hold only stop words")
    frequencies = document_frequencies(rows, len(terms))
    kept = np.flatnonzero((frequencies[:-1] >= least) & (frequencies[:-1] <= most))
    if not len(kept):
        raise UsageError("no term is left; lower min_df or raise max_df")
    vocabulary = Vocabulary(terms.take(kept))
    order = vocabulary.order()
    kept = kept.take(order)
    if limit is not None and limit < len(kept):
        totals = frequencies if weighting.ignores_counts else np.bincount(rows.terms, rows.counts)
        kept = kept[np.sort(np.argsort(-totals[kept], kind="stable")[:limit])]
        vocabulary, order = Vocabulary(terms.take(kept)), np.arange(limit)
    by_term = weighting.by_term(frequencies.take(kept), len(rows.offsets) - 1)
    return Features(vocabulary, order, weighting, by_term), _places(kept, len(terms))


def _places(numbers: NDArray[np.int64], size: int) -> Columns:
    """Where in `numbers` each number below `size` is, or -1."""
    places = np.full(size, -1, np.int32)
    places[numbers] = np.arange(len(numbers), dtype=np.int32)
    return places
