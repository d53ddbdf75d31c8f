"""The phrase measure: how much of two documents their shared phrases cover, blended with their cosine."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from functools import cached_property, partial
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from textsim._backend import kernels
from textsim._clustering import Positions
from textsim._util.threads import map_blocks
from textsim.documents.scorers.base import DECIMALS, BlockSearch, MatchLimits, Scorer, compiled
from textsim.documents.scorers.sparse import SparseScorer
from textsim.documents.scorers.ties import PairScorer, TiedSearch
from textsim.documents.term_counts import TermCounts, TokenizedRows
from textsim.documents.weighting import first_copies
from textsim.matches import MatchArrays
from textsim.text.ragged import Sequences
from textsim.text.sentences import LONE

PhraseDocuments = kernels.phrase.PhraseDocuments
# Building a graph costs about as much as this many queries without one.
_QUERIES_PER_GRAPH = 10
# From this many queries on, it pays to look for copies among the documents first.
_QUERIES_PER_COPY_CHECK = 200
# It pays to leave copies out once a mean document has this many more than `k`.
_SPARE_COPIES = 100
# From here up, so few pairs have enough coverage that adding up cosines beforehand does not pay.
_HIGH_THRESHOLD = 0.65
_QUERIES_PER_BLOCK = 256
_ENTRIES_PER_MATRIX_BLOCK = 5_000_000


class PhraseShares(NamedTuple):
    """The shares of the coverage and of the cosine in a score."""

    phrases: float
    words: float

    def score(self, coverage: NDArray[np.float64], cosine: NDArray[np.float64]) -> NDArray[np.float64]:
        return (self.phrases * coverage + self.words * cosine).round(DECIMALS)


SHARES = PhraseShares(phrases=0.7, words=0.3)


def _common_size(document_count: int) -> int:
    """Posting lists up to this long are always read. Growing as the root keeps that well under quadratic.

    What most documents have is common even among a few, or their boilerplate would lift every bound.
    """
    return min(int(16 * document_count**0.5), document_count // 2 + 1)


def _dense_size(document_count: int) -> int:
    """From this length on, a byte for every document is added up faster than a posting list."""
    return max(document_count // 32, 32)


class GrowingGraph:
    """The Document Index Graph of a growing set of documents, which all scorers of that set share.

    The newest documents are compared with each query directly, until that has cost as much as a new graph.
    """

    def __init__(self) -> None:
        self._graph: Any = None
        self._compared = 0

    def for_queries(self, documents: PhraseDocuments, query_count: int) -> Any:
        graph = self._graph
        newest = len(documents) - len(graph or ())
        if newest < 0:  # another thread has added some since
            return GrowingGraph().for_queries(documents, query_count)
        self._compared += query_count * newest
        if self._compared > _QUERIES_PER_GRAPH * len(documents):
            count = len(documents)
            graph = compiled.phrase.DocumentIndexGraph(documents, _common_size(count), _dense_size(count))
            self._graph, self._compared = graph, 0
        return graph


class PhraseScorer(Scorer[PhraseDocuments]):
    """The documents that `counts` holds now, whose cosines `words` gives."""

    def __init__(self, words: SparseScorer, counts: TermCounts) -> None:
        self._words, self._rows, self.workers = words, counts.rows, words.workers
        self._graph = counts.indexes.setdefault("phrase", GrowingGraph())
        self._searchers: dict[bool, Any] = {}  # of all the documents, by `all_terms_common`

    @cached_property
    def documents(self) -> PhraseDocuments:  # type: ignore[override]
        return PhraseDocuments(*_marked(self._rows), self._words.documents)

    def scores(self, left: Positions, right: Positions) -> NDArray[np.float64]:
        return SHARES.score(self.documents.coverages(left, right), self._words.scores(left, right))

    def explain(
        self, parts: Sequence[TokenizedRows], pairs: Sequence[tuple[int, int, float]]
    ) -> Iterator[dict[int, float]]:
        """A term has its part of the cosine, and of the rest as much as phrases cover of it."""
        squares = [square for rows in parts for square in self._words.weigh(rows.counts).squares.tolist()]
        items = [row for offsets, terms in map(_marked, parts) for row in np.split(terms, offsets[1:-1])]
        for (a, b, score), products in zip(pairs, self._words.explain(parts, pairs), strict=True):
            scale = SHARES.words / max(squares[a] * squares[b], 1) ** 0.5
            covered = _covered_by_term(items[a], items[b]) + _covered_by_term(items[b], items[a])
            per_covered = (score - scale * sum(products.values())) / (sum(covered.values()) or 1)
            yield {term: scale * product + per_covered * covered[term] for term, product in products.items()}

    def fill_matrix(self, out: NDArray[Any], label: str | None) -> None:
        self._words.fill_matrix(out, None)
        documents = self.documents

        def fill(start: int, stop: int) -> None:
            for row in range(start, stop):
                coverages = documents.coverages(np.full(len(out) - row, row), np.arange(row, len(out)))
                out[row:, row] = out[row, row:] = SHARES.score(coverages, out[row, row:].astype(np.float64))

        block = _ENTRIES_PER_MATRIX_BLOCK // (len(self._rows.counts.terms) + 10_000)
        map_blocks(fill, len(out), block, self.workers, label)

    def _prepare(self, rows: TokenizedRows) -> PhraseDocuments:
        return PhraseDocuments(*_marked(rows), self._words.weigh(rows.counts))

    def _take(self, positions: Positions) -> PhraseDocuments:
        return self._prepare(self._rows.take(positions))

    def _contents(self, positions: Positions) -> Iterator[bytes]:
        return _row_bytes(*_marked(self._rows.take(positions)))

    def _find(
        self, queries: PhraseDocuments, documents: PhraseDocuments, limits: MatchLimits, label: str | None
    ) -> MatchArrays:
        """A search for the best `k` leaves out the documents that would lose every tie."""
        plain = super()._find
        if not (limits.k and documents is self.documents and len(queries) >= _QUERIES_PER_COPY_CHECK):
            return plain(queries, documents, limits, label)
        if limits.among == "all" and (kept := self._without_spare_copies(limits.k)) is not None:
            found = plain(queries, self._take(kept), limits, label)
            return found._replace(right=kept[found.right])
        if limits.among == "others" and compiled:
            search = _TiedNeighbours(self, limits, plain)
            if len(outranked := search.outranked()):
                return search.find(outranked, "phrase", self.workers, label)
        return plain(queries, documents, limits, label)

    def _without_spare_copies(self, k: int) -> Positions | None:
        """The first `k` copies of each document, or None if there are too few copies to matter."""
        squares = self._words.documents.squares
        equal_norms = np.unique(squares, return_counts=True)[1]  # a cheap upper bound on the copies
        if (equal_norms**2.0).sum() < (k + _SPARE_COPIES) * len(squares):
            return None
        keys = zip(squares.tolist(), _row_bytes(*_marked(self._rows)), strict=True)
        numbers: dict[tuple[float, bytes], int] = {}
        return first_copies(np.array([numbers.setdefault(key, len(numbers)) for key in keys]), k)

    def _plan(
        self, queries: PhraseDocuments, documents: PhraseDocuments, limits: MatchLimits, label: str | None
    ) -> tuple[BlockSearch, int]:
        if compiled:
            searcher = self._pruning_searcher(documents, len(queries), limits.least)
        else:
            searcher = kernels.phrase.PhraseSearcher(documents, SHARES)
        return partial(searcher.search, queries, limits), min(_QUERIES_PER_BLOCK, len(queries) // 8 + 16)

    def _pruning_searcher(self, documents: PhraseDocuments, query_count: int, least: float) -> Any:
        whole = documents is self.documents
        graph = (self._graph if whole else GrowingGraph()).for_queries(documents, query_count)
        made = self._searchers if whole else {}

        def searcher(all_terms_common: bool) -> Any:
            latest = made.get(all_terms_common)
            if latest is None or latest.graph is not graph:
                latest = compiled.phrase.PhraseSearcher(documents, SHARES, graph, all_terms_common)
                made[all_terms_common] = latest
            return latest

        few = _common_size(len(documents))
        return searcher(least >= _HIGH_THRESHOLD and searcher(True).count_common_matches(least) <= few)


class _TiedNeighbours(TiedSearch):
    """Documents of one kind have their common terms in the same places, so phrases cover them equally."""

    def __init__(self, scorer: PhraseScorer, limits: MatchLimits, find: Callable[..., MatchArrays]) -> None:
        words, self._scorer = scorer._words, scorer
        super().__init__(words.documents, words.documents, words.frequencies, limits, words.weigh, find)

    def _kinds(self, positions: Positions) -> Iterable[Hashable]:
        offsets, items = _marked(self._scorer._rows.take(positions))
        blanked = np.where((items >= 0) & self._is_rare(items.clip(0)), len(self._frequencies), items)
        return zip(super()._kinds(positions), _row_bytes(offsets, blanked), strict=True)

    def _take(self, positions: Positions) -> PhraseDocuments:
        return self._scorer._take(positions)

    def _find_some(self, positions: Positions, limits: MatchLimits) -> MatchArrays:
        return self._find(self._take(positions), self._scorer.documents, limits, None)

    def _pair_scorer(self, outranked: Positions, measure: str) -> PairScorer:
        return lambda left, right: self._scorer.scores(left, outranked[right])


def _row_bytes(offsets: NDArray[np.int64], items: NDArray[np.int32]) -> Iterator[bytes]:
    return (items[start:stop].tobytes() for start, stop in pairwise(offsets.tolist()))


def _marked(rows: TokenizedRows) -> Sequences:
    assert rows.sentences is not None
    return rows.sentences


def _covered_by_term(row: NDArray[np.int32], other: NDArray[np.int32]) -> Counter[int]:
    _, covered = kernels.phrase.shared_phrases(row, other)
    covered[1:][row[:-1] == LONE] *= 2  # a sentence's only term takes its mark's part too
    counted = (covered > 0) & (row >= 0)
    terms, numbers = np.unique(row[counted], return_inverse=True)
    return Counter(dict(zip(terms.tolist(), np.bincount(numbers, covered[counted]).tolist(), strict=True)))
