"""Searches documents by position under the phrase measure, as `SparseScorer` does under the others."""

from __future__ import annotations

from collections import Counter
from functools import cached_property
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import numpy as np

from textsim._backend import kernels
from textsim._clustering import Leaders, assign_leaders
from textsim._util.threads import map_blocks
from textsim._util.validation import check_result_size
from textsim.documents.measures import PHRASE_MIX, lowest_score
from textsim.documents.weighting import Weighting
from textsim.matches import BYTES_PER_MATCH, MatchArrays, find_in_steps

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from textsim._fallback.phrase import Index, Phrased, PhraseGraph
    from textsim.documents.scorers.sparse import SparseScorer
    from textsim.documents.term_counts import TokenizedRows

    Positions = NDArray[np.int64]

# Building a graph costs about as much as this many queries without one.
_QUERIES_PER_GRAPH = 10
# From this many queries on, it pays to look for copies among the documents first.
_QUERIES_PER_COPY_CHECK = 200
# From here up, so few pairs have enough coverage that adding up cosines beforehand does not pay.
_HIGH_THRESHOLD = 0.65
_QUERIES_PER_BLOCK = 256
_ITEMS_PER_MATRIX_BLOCK = 5_000_000


def _common_size(document_count: int) -> int:
    """Lists up to this long are always walked. Growing as the root keeps all of them well under quadratic."""
    return int(16 * document_count**0.5)


class GrowingGraph:
    """The graph of a growing set of documents, which every `PhraseScorer` of that set shares.

    The newest documents are compared with each query directly, until that has cost as much as taking them in.
    """

    def __init__(self) -> None:
        self._graph: PhraseGraph | None = None
        self._compared = 0

    def for_queries(self, documents: Phrased, query_count: int) -> PhraseGraph | None:
        graph = self._graph
        if graph is not None and graph.count > documents.count:  # another thread has added some since
            return GrowingGraph().for_queries(documents, query_count)
        self._compared += query_count * (documents.count - (graph.count if graph else 0))
        if self._compared > _QUERIES_PER_GRAPH * documents.count:
            graph = kernels.phrase.PhraseGraph(documents, _common_size(documents.count))
            self._graph, self._compared = graph, 0
        return graph


class PhraseScorer:
    """An unchanging set of documents, safe to search from many threads. `words` has their cosines."""

    def __init__(
        self, words: SparseScorer, rows: TokenizedRows, weighting: Weighting, graph: GrowingGraph
    ) -> None:
        self._words, self._rows, self._weighting, self._graph = words, rows, weighting, graph
        self._by_term = weighting.by_term(words.frequencies, len(words))
        self._indexes: dict[bool, tuple[PhraseGraph | None, Index]] = {}

    def __len__(self) -> int:
        return len(self._words)

    def scores(self, left: Positions, right: Positions) -> NDArray[np.float64]:
        return PHRASE_MIX.score(self._documents.coverages(left, right), self._words.scores(left, right))

    def pairs(self, threshold: float | None, k: int | None, label: str | None = None) -> MatchArrays:
        least = lowest_score(threshold, k)
        if k and (kept := self._without_spare_copies(k + 1, len(self), among_themselves=True)) is not None:
            found = self._find_among(self._documents, kept, least, k + 1, label)
            return found.take(found.left != found.right).ordered(k)
        return self._find(self._documents, None, least, k, "others" if k else "later", label)

    def search(
        self, queries: TokenizedRows, threshold: float | None, k: int | None, label: str | None = None
    ) -> MatchArrays:
        phrased, least = self._phrased(queries), lowest_score(threshold, k)
        if k and (kept := self._without_spare_copies(k, phrased.count, among_themselves=False)) is not None:
            return self._find_among(phrased, kept, least, k, label)
        return self._find(phrased, None, least, k, "all", label)

    def leaders(self, threshold: float, label: str | None = None) -> Leaders:
        def match(items: Positions, choices: Positions, k: int | None) -> MatchArrays:
            return self._find(
                self._part(items), self._part(choices), lowest_score(threshold, None), k, "all", None
            )

        return assign_leaders(len(self), match, label)

    def matrix(self, dtype: np.dtype[Any], label: str | None = None) -> NDArray[Any]:
        out, documents = self._words.matrix(dtype), self._documents

        def fill(start: int, stop: int) -> None:
            for row in range(start, stop):
                coverages = documents.coverages(np.full(len(out) - row, row), np.arange(row, len(out)))
                out[row:, row] = out[row, row:] = PHRASE_MIX.score(
                    coverages, out[row, row:].astype(np.float64)
                )

        block = _ITEMS_PER_MATRIX_BLOCK // (len(self._rows.counts.terms) + 10_000)
        map_blocks(fill, len(self), block, self._words.workers, label)
        return out

    @cached_property
    def _documents(self) -> Phrased:
        return self._phrased(self._rows, self._words.documents.squares)

    def _part(self, positions: Positions) -> Phrased:
        return self._phrased(self._rows.take(positions), self._words.documents.squares[positions])

    def _phrased(self, rows: TokenizedRows, squares: NDArray[np.float64] | None = None) -> Phrased:
        assert rows.sentences is not None
        by_count = self._weighting.by_count(int(rows.counts.counts.max(initial=0)))
        squares = self._words.weigh(rows.counts).squares if squares is None else squares
        return kernels.phrase.Phrased(rows.sentences, rows.counts, by_count, self._by_term, squares)

    def _without_spare_copies(self, k: int, query_count: int, among_themselves: bool) -> Positions | None:
        """The documents but for the copies after each one's first `k`, which lose every tie; None for all.

        Among themselves, documents that differ only in terms that no other one has are copies too.
        """
        if query_count < _QUERIES_PER_COPY_CHECK:
            return None
        assert self._rows.sentences is not None
        offsets, items = self._rows.sentences
        squares = self._words.documents.squares
        # Copies have equal norms, and few copies cost a search little.
        if (np.unique(squares, return_counts=True)[1] ** 2.0).sum() < (k + 100) * len(self):
            return None
        if among_themselves:
            unique = (items >= 0) & (self._words.frequencies.take(items, mode="clip") == 1)
            items = np.where(unique, len(self._by_term), items)
        seen: Counter[tuple[float, bytes]] = Counter()
        kept = []
        for row, (square, (start, stop)) in enumerate(
            zip(squares.tolist(), pairwise(offsets.tolist()), strict=True)
        ):
            seen[key := (square, items[start:stop].tobytes())] += 1
            if seen[key] <= k:
                kept.append(row)
        return np.array(kept, np.int64)

    def _find_among(
        self, queries: Phrased, rows: Positions, least: float, k: int, label: str | None
    ) -> MatchArrays:
        found = self._find(queries, self._part(rows), least, k, "all", label)
        return found._replace(right=rows[found.right])

    def _index(self, part: Phrased | None, query_count: int, least: float) -> Index:
        documents = self._documents if part is None else part
        graph = (self._graph if part is None else GrowingGraph()).for_queries(documents, query_count)
        made = self._indexes if part is None else {}

        def index(all_terms_common: bool) -> Index:
            latest = made.get(all_terms_common)
            if latest is None or latest[0] is not graph:
                latest = graph, kernels.phrase.Index(documents, graph, PHRASE_MIX, all_terms_common)
                made[all_terms_common] = latest
            return latest[1]

        return index(
            least >= _HIGH_THRESHOLD and index(True).reaching(least) <= _common_size(documents.count)
        )

    def _find(
        self,
        queries: Phrased,
        part: Phrased | None,
        least: float,
        k: int | None,
        among: str,
        label: str | None,
    ) -> MatchArrays:
        """Search `part` of the documents, or all for None."""
        count = len(self) if part is None else part.count
        if not least and not k:
            check_result_size(queries.count * count // (2 if among == "later" else 1), BYTES_PER_MATCH)
        index = self._index(part, queries.count, least)
        k = min(k or 0, count)
        block = min(_QUERIES_PER_BLOCK, queries.count // 8 + 16)

        def search(start: int, stop: int) -> tuple[Any, Any, Any, int]:
            return index.search(queries, start, stop, least, k, among)

        return find_in_steps(search, queries.count, block, self._words.workers, label)
