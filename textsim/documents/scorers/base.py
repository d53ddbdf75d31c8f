"""The interface between a corpus and a measure, and all that scorers have in common."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence, Sized
from typing import Any, Generic, Literal, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from textsim._backend import kernels
from textsim._clustering import Leaders, Positions, assign_leaders
from textsim._util.threads import map_blocks
from textsim._util.validation import check_result_size
from textsim.documents.term_counts import TokenizedRows
from textsim.matches import BYTES_PER_MATCH, MatchArrays, find_in_steps

DECIMALS = 12  # of every reported score
# The indexes that speed a search up have no pure-Python twins: without them, a search scores every pair.
compiled: Any = kernels if kernels.BACKEND == "compiled" else None

Among = Literal["all", "others", "later"]
BlockSearch = Callable[[int, int], tuple[Any, Any, Any, int]]  # see `find_in_steps`
KernelRows = TypeVar("KernelRows", bound=Sized)  # documents or queries, as one scorer's kernels take them


class MatchLimits(NamedTuple):
    """Which matches a search keeps."""

    least: float  # the threshold, rounded as scores are
    highest: float  # the top of the scorer's range
    k: int  # 0 for no limit
    among: Among  # unless "all", the queries are the documents, and meet the others or only the later ones


class Searcher(ABC, Generic[KernelRows]):
    """Finds each query's best documents. That is all that a ranking does, whose scores are not symmetric."""

    score_range = (0.0, 1.0)
    documents: KernelRows
    workers: int | None

    @abstractmethod
    def _prepare(self, rows: TokenizedRows) -> KernelRows:
        """Queries, whose terms are numbered as the documents' are."""

    @abstractmethod
    def _plan(
        self, queries: KernelRows, documents: KernelRows, limits: MatchLimits, label: str | None
    ) -> tuple[BlockSearch, int]:
        """Build what a search needs. Returns the search of a block of queries, and a good size for one."""

    def search(
        self, queries: TokenizedRows, threshold: float | None, k: int | None, label: str | None = None
    ) -> MatchArrays:
        return self._find(self._prepare(queries), self.documents, self._limits(threshold, k), label)

    def _limits(self, threshold: float | None, k: int | None, among: Among = "all") -> MatchLimits:
        lowest, highest = self.score_range
        least = lowest if threshold is None else round(threshold * 10.0**DECIMALS) / 10.0**DECIMALS
        if k:  # documents with nothing in common are not among the best
            least = max(least, lowest + 10.0**-DECIMALS)
        return MatchLimits(least, highest, k or 0, among)

    def _find(
        self, queries: KernelRows, documents: KernelRows, limits: MatchLimits, label: str | None
    ) -> MatchArrays:
        least, highest, k, among = limits
        if least <= self.score_range[0] and not k:  # every pair matches
            pairs = len(queries) * len(documents) // (2 if among == "later" else 1)
            check_result_size(pairs, BYTES_PER_MATCH)
        limits = MatchLimits(least, highest, min(k, len(documents)), among)
        search, block = self._plan(queries, documents, limits, label)
        return find_in_steps(search, len(queries), block, self.workers, label)


class Scorer(Searcher[KernelRows]):
    """Scores an unchanging set of documents by position, and is safe to use from many threads.

    A measure sets `documents` and `workers` and implements the abstract methods. It gets the searches, the
    groups and the matrix from them. A `label` turns on a progress bar.
    """

    @abstractmethod
    def scores(self, left: Positions, right: Positions) -> NDArray[np.float64]:
        """The score of each document in `left` with the one in `right`."""

    @abstractmethod
    def explain(
        self, parts: Sequence[TokenizedRows], pairs: Sequence[tuple[int, int, float]]
    ) -> Iterator[dict[int, float]]:
        """Each shared term's part in a pair's score, on any scale. Pairs index `parts`, laid end to end."""

    @abstractmethod
    def _take(self, positions: Positions) -> KernelRows:
        """Some of the documents."""

    def pairs(self, threshold: float | None, k: int | None, label: str | None = None) -> MatchArrays:
        """Each pair once or, with `k`, each document's best others."""
        limits = self._limits(threshold, k, "others" if k else "later")
        return self._find(self.documents, self.documents, limits, label)

    def match(
        self,
        items: Positions,
        choices: Positions,
        threshold: float | None,
        k: int | None,
        label: str | None = None,
    ) -> MatchArrays:
        """Search some documents among others. The result indexes into `items` and `choices`."""
        return self._find(self._take(items), self._take(choices), self._limits(threshold, k), label)

    def leaders(self, threshold: float, label: str | None = None) -> Leaders:
        limits = self._limits(threshold, None)  # at a threshold of 0, even a score of 0 joins a group

        def match(items: Positions, choices: Positions, k: int | None) -> MatchArrays:
            return self._find(self._take(items), self._take(choices), limits._replace(k=k or 0), None)

        positions = np.arange(len(self.documents))
        leader, score = assign_leaders(positions, match, label)
        # A leader's copies have joined it. Only a follower's may have met a better, later leader.
        followers = positions[leader != positions]
        first_with: dict[Hashable, int] = {}
        firsts = list(map(first_with.setdefault, self._contents(followers), followers.tolist()))
        leader[followers], score[followers] = leader[firsts], score[firsts]
        return Leaders(leader, score)

    def _contents(self, positions: Positions) -> Iterable[Hashable]:
        """A value for each document. Two are equal only if the measure cannot tell the documents apart."""
        return range(len(positions))

    def matrix(
        self, dtype: np.dtype[Any], label: str | None = None, positions: Positions | None = None
    ) -> NDArray[Any]:
        """The scores of all pairs of the documents, or of those at `positions`."""
        size = len(self.documents if positions is None else positions)
        check_result_size(size**2, dtype.itemsize)
        out = np.zeros((size, size), dtype)
        if positions is None:
            self.fill_matrix(out, label)
        else:
            self._fill_by_pairs(out, positions, label)
        return out

    def fill_matrix(self, out: NDArray[Any], label: str | None) -> None:
        """Write the whole matrix, which starts as zeros. A scorer may know a faster way."""
        self._fill_by_pairs(out, np.arange(len(out)), label)

    def _fill_by_pairs(self, out: NDArray[Any], positions: Positions, label: str | None) -> None:
        def fill(row: int, _: int) -> None:
            later = positions[row:]
            out[row:, row] = out[row, row:] = self.scores(np.full(len(later), later[0]), later)

        map_blocks(fill, len(out), 1, self.workers, label)
