"""The semantic measure: the mean of two cosines, that of the embeddings and that of the term weights.

A search first takes each query's best documents by words. No other document's words score more than the last
of those, which says how near its embedding must be to compete (the threshold algorithm: Fagin, Lotem and
Naor 2001). A float32 product finds the embeddings that may be so near, and those pairs are scored exactly.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from textsim._clustering import Positions
from textsim._util.threads import map_blocks
from textsim.documents.embeddings import Vectors
from textsim.documents.scorers.base import DECIMALS, BlockSearch, MatchLimits, Scorer
from textsim.documents.scorers.dense import Floats, UnitVectors, block_rows, kth_largest
from textsim.documents.scorers.sparse import SparseScorer
from textsim.documents.term_counts import TokenizedRows
from textsim.matches import MatchArrays
from textsim.text.ragged import Counts

NO_TERM = -1  # in an explanation, stands for the embeddings' part of the score
_FEWEST_BY_WORDS = 32
_COSINES_PER_PAIR = 32  # a pair scored by itself costs about as much as this many exact cosines in a block
_LAST_PLACE = 10.0**-DECIMALS


class EmbeddedRows(TokenizedRows):
    """Rows with their embeddings, as this measure needs its queries."""

    vectors: Vectors

    @staticmethod
    def of(rows: TokenizedRows, vectors: Vectors) -> EmbeddedRows:
        both = EmbeddedRows(*rows)
        both.vectors = vectors
        return both


@dataclass
class SemanticRows:
    counts: Counts
    vectors: UnitVectors

    @staticmethod
    def of(rows: TokenizedRows) -> SemanticRows:
        assert isinstance(rows, EmbeddedRows)
        return SemanticRows(rows.counts, UnitVectors(rows.vectors))

    def __len__(self) -> int:
        return len(self.vectors)


class SemanticScorer(Scorer[SemanticRows]):
    """A pair of which one text has no vector is scored by its words alone."""

    def __init__(self, words: SparseScorer, rows: TokenizedRows) -> None:
        self._words, self.workers = words, words.workers
        self.documents = self._prepare(rows)

    def scores(self, left: Positions, right: Positions) -> Floats:
        return _pair_scores(self.documents, self.documents, left, right, self._words.scores(left, right))

    def explain(
        self, parts: Sequence[TokenizedRows], pairs: Sequence[tuple[int, int, float]]
    ) -> Iterator[dict[int, float]]:
        """A term has its part of the words' cosine."""
        squares = np.concatenate([self._words.weigh(rows.counts).squares for rows in parts]).tolist()
        present = np.concatenate([self._prepare(rows).vectors.present for rows in parts]).tolist()
        for (a, b, score), products in zip(pairs, self._words.explain(parts, pairs), strict=True):
            scale = (0.5 if present[a] and present[b] else 1) / max(squares[a] * squares[b], 1) ** 0.5
            by_term = {term: scale * product for term, product in products.items()}
            rest = score - sum(by_term.values())
            yield by_term | {NO_TERM: rest} if rest > 2 * _LAST_PLACE else by_term

    def fill_matrix(self, out: NDArray[Any], label: str | None) -> None:
        vectors = self.documents.vectors

        def fill(start: int, stop: int) -> None:
            block = vectors.take(slice(start, stop)).all_cosines(vectors.take(slice(stop)))
            for row, cosines in enumerate(block, start):
                words = self._words.scores(np.full(row + 1, row), np.arange(row + 1))
                has_vectors = vectors.present[: row + 1] & vectors.present[row]
                out[row, : row + 1] = out[: row + 1, row] = _blend(cosines[: row + 1], words, has_vectors)

        map_blocks(fill, len(out), block_rows(len(out)), self.workers, label)

    def _prepare(self, rows: TokenizedRows) -> SemanticRows:
        return SemanticRows.of(rows)

    def _take(self, positions: Positions) -> SemanticRows:
        return SemanticRows(self.documents.counts.take(positions), self.documents.vectors.take(positions))

    def _contents(self, positions: Positions) -> Iterable[Hashable]:
        vectors = self.documents.vectors.vectors
        return zip(
            self._words._contents(positions), (vectors[row].tobytes() for row in positions), strict=True
        )

    def _plan(
        self, queries: SemanticRows, documents: SemanticRows, limits: MatchLimits, label: str | None
    ) -> tuple[BlockSearch, int]:
        count = max(2 * limits.k, _FEWEST_BY_WORDS)
        least = max(2 * limits.least - 1 - 2 * _LAST_PLACE, _LAST_PLACE)  # even if the embeddings are equal
        left, right = (
            self._words.documents if rows is self.documents else self._words.weigh(rows.counts)
            for rows in (queries, documents)
        )
        by_words = MatchLimits(least, 1.0, count, "all" if limits.among == "all" else "others")
        best = self._words._find(left, right, by_words, label)
        # For each query, the most that the words of another match can score. NaN if there can be none.
        bounds = np.full(len(queries), 0.0 if least == _LAST_PLACE else np.nan)
        last = best.take(best.after_best(count - 1))
        bounds[last.left] = last.score
        if limits.among == "later":
            best = best.take(best.left < best.right)
        return partial(self._search, queries, documents, limits, best, bounds), block_rows(len(documents))

    def _search(
        self,
        queries: SemanticRows,
        documents: SemanticRows,
        limits: MatchLimits,
        by_words: MatchArrays,
        bounds: Floats,
        start: int,
        stop: int,
    ) -> tuple[Any, Any, Any, int]:
        seen = by_words.take(slice(*by_words.left.searchsorted([start, stop])))
        found = seen._replace(score=_pair_scores(queries, documents, *seen)).ordered(limits.k or None)
        floors, bounds = np.full(stop - start, limits.least), bounds[start:stop]
        ceilings = _blend(np.ones(len(bounds)), bounds, queries.vectors.present[start:stop])
        if limits.k:
            kth = found.take(found.after_best(limits.k - 1)) if limits.k > 1 else found
            floors[kth.left - start] = np.maximum(kth.score, limits.least)
            ceilings[kth.left[kth.score == 1] - start] = 0  # further copies come later, and lose the tie
        rows = np.flatnonzero(ceilings >= floors)
        if len(rows):
            left, right = _candidates(
                queries, documents, limits, seen, found, rows + start, floors[rows], bounds[rows]
            )
            words = self._words_scores(queries, documents, left, right)
            more = MatchArrays(left, right, _pair_scores(queries, documents, left, right, words))
            found = MatchArrays.joined([found, more])
        return *found.take(found.score >= limits.least).ordered(limits.k or None), stop

    def _words_scores(
        self, queries: SemanticRows, documents: SemanticRows, left: Positions, right: Positions
    ) -> Floats:
        if queries is documents is self.documents:
            return self._words.scores(left, right)
        (lefts, left), (rights, right) = (np.unique(side, return_inverse=True) for side in (left, right))
        a, b = queries.counts.take(lefts), documents.counts.take(rights)
        offsets = np.concatenate([a.offsets[:-1], b.offsets + a.offsets[-1]])
        both = Counts(offsets, np.concatenate([a.terms, b.terms]), np.concatenate([a.counts, b.counts]))
        return self._words.weigh(both).scores(left, right + len(lefts), self._words.measure)


def _blend(cosines: Floats, words: Floats, has_vectors: NDArray[np.bool_]) -> Floats:
    return np.where(has_vectors, np.round((cosines + words) / 2, DECIMALS), words)


def _pair_scores(
    queries: SemanticRows, documents: SemanticRows, left: Positions, right: Positions, words: Floats
) -> Floats:
    a, b = queries.vectors, documents.vectors
    return _blend(a.cosines(left, b, right), words, a.present[left] & b.present[right])


def _candidates(
    queries: SemanticRows,
    documents: SemanticRows,
    limits: MatchLimits,
    seen: MatchArrays,
    best: MatchArrays,
    rows: Positions,
    floors: Floats,
    bounds: Floats,
) -> tuple[Positions, Positions]:
    """The pairs of the queries at `rows`, but for those `seen`, that may reach the queries' `floors`.

    `best` has each query's best of the seen ones.
    """
    first = rows[0] + 1 if limits.among == "later" else 0
    own, others = queries.vectors.take(rows), documents.vectors.take(slice(first, None))
    cosines = own.estimates(others)
    is_allowed = np.ones(cosines.shape, bool)
    seen = seen.take(np.isin(seen.left, rows))
    is_allowed[rows.searchsorted(seen.left), seen.right - first] = False
    for at, row in enumerate(rows.tolist() if limits.among != "all" else ()):
        is_allowed[at, 0 if limits.among == "later" else row : row + 1 - first] = False
    cosines[~is_allowed] = -np.inf
    floors = np.maximum(floors, (kth_largest(cosines, limits.k) - own.error) / 2)
    is_near = cosines >= (2 * floors - bounds - own.error).astype(np.float32)[:, None]
    by_words_alone = (bounds >= floors)[:, None]
    is_near[:, ~others.present] = by_words_alone
    is_near[~own.present] = by_words_alone[~own.present]
    is_near &= is_allowed
    most = max(limits.k, len(others) // _COSINES_PER_PAIR) if limits.k else len(others)
    tied = np.flatnonzero(np.count_nonzero(is_near, axis=1) > most)
    for at, exact in zip(tied.tolist(), own.take(tied).all_cosines(others) if len(tied) else (), strict=True):
        has_vectors, known = others.present & own.present[at], best.take(best.left == rows[at])
        lowest = np.where(is_allowed[at], _blend(exact, np.zeros(1), has_vectors), -1)
        lowest[known.right] = known.score
        is_near[at] &= _may_be_among_best(lowest, _blend(exact, bounds[at], has_vectors), limits.k)
    left, right = np.divmod(np.flatnonzero(is_near), max(len(others), 1))
    return rows[left], right + first


def _may_be_among_best(lowest: Floats, highest: Floats, k: int) -> NDArray[np.bool_]:
    """From exact bounds on more than `k` scores. Of equal ones the earlier wins."""
    kth = np.partition(lowest, -k)[-k]
    stop = np.flatnonzero(lowest == kth)[k - np.count_nonzero(lowest > kth) - 1] + 1
    return np.concatenate([highest[:stop] >= kth, highest[stop:] > kth])
