"""Exact fuzzy search over a column of strings."""

import math
from functools import partial
from typing import Any, NamedTuple

from textsim._backend import kernels
from textsim._clustering import Leaders, Positions, assign_leaders
from textsim._columns import Column, as_column, is_missing
from textsim._util.threads import map_blocks
from textsim._util.validation import DEFAULT_SEARCH_K, check_count, check_result_size, check_threshold
from textsim.matches import BYTES_PER_MATCH, MatchArrays, Matches, find_in_steps
from textsim.strings.metrics import find_metric
from textsim.strings.pairwise import similarity_block
from textsim.text.normalize import Ignore, apply_ignore, check_ignore

StringSearcher = kernels.string_index.StringSearcher
_ABOVE_ZERO = math.ulp(0.0)
# Against few choices, most of the work is finding the repeated queries. Slices of them stay in the cache.
_FEW_CHOICES = 64
_QUERY_SLICE = 1 << 14
_check_size = partial(check_result_size, bytes_each=BYTES_PER_MATCH)


class SearchLimits(NamedTuple):
    threshold: float
    max_distance: int | None
    k: int | None
    show_ties: bool = False


class StringIndex:
    """Finds the strings of a column that are most like a query, or like each other.

    Every answer is what scoring all pairs would give. Results hold positions, counted from 0, and missing
    values match nothing. An index may be pickled, and searched from several threads. It builds its
    tables only once its searches would have repaid them.

    `measure` is "levenshtein", "osa", "indel" or "jaro_winkler". `ignore` is any of "case", "accents",
    "punctuation", "order" and "spacing", and applies to the queries too. `workers=None` uses every core.

    >>> index = StringIndex(["Stephen", "Steven", "Susan"])
    >>> list(index.search("Stevan", k=1))
    [PairSimilarity(left=0, right=1, score=0.8333333333333334)]
    """

    # For tests: a name in the kernel's ROUTES to take whatever it costs, and a set that collects those taken.
    _forced_route: str | None = None
    _routes_taken: set[str] | None = None

    def __init__(
        self,
        choices: object,
        *,
        measure: str = "levenshtein",
        ignore: Ignore = (),
        workers: int | None = None,
    ) -> None:
        self._metric = find_metric(measure)
        self._ignore = check_ignore(ignore)
        self._workers = None if workers is None else check_count("workers", workers)
        self._choices = self._read(choices, "choices")
        self._searcher = self._new_searcher(self._choices)

    @property
    def measure(self) -> str:
        return self._metric.name

    @property
    def ignore(self) -> tuple[str, ...]:
        return self._ignore

    def __len__(self) -> int:
        return len(self._choices)

    def __repr__(self) -> str:
        return f"<StringIndex of {len(self):,} strings, measure={self.measure!r}, ignore={self.ignore!r}>"

    def __getstate__(self) -> dict[str, Any]:
        # The tables are larger than the strings, and about as quick to build as to read.
        return {name: value for name, value in vars(self).items() if name != "_searcher"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._searcher = self._new_searcher(self._choices)

    def search(
        self,
        queries: object,
        k: int | None = None,
        threshold: float | None = None,
        *,
        max_distance: int | None = None,
        show_ties: bool = False,
        progress: bool = False,
    ) -> Matches:
        """The matches of one string, or of each in a column; `left` is the query's position.

        `threshold` keeps scores of at least that, `max_distance` at most that many edits, and `k` each
        query's best that score above 0. Combine any of them; with none, `k` is 10. `show_ties` keeps the
        match after the `k`th too if it has the same score.
        """
        if k is None and threshold is None and max_distance is None:
            k = DEFAULT_SEARCH_K
        limits = self._check_limits(threshold, max_distance, k)._replace(show_ties=show_ties)
        if isinstance(queries, str) or is_missing(queries):
            queries = [queries]
        column = self._read(queries, "queries")
        shape, label = (len(column), len(self._choices)), "Searching" if progress else None
        if shape[0] > _QUERY_SLICE and shape[1] <= _FEW_CHOICES:
            return Matches(self._find_in_slices(column, limits, label), shape)
        return Matches(self._find(self._searcher, column, limits, label), shape)

    def pairs(
        self,
        threshold: float | None = None,
        k: int | None = None,
        *,
        max_distance: int | None = None,
        progress: bool = False,
    ) -> Matches:
        """The pairs within the index, each once with the earlier item on the left.

        `threshold` and `max_distance` keep some of them. With `k`, each item is instead on the left of its
        `k` best others that score above 0.
        """
        limits = self._check_limits(threshold, max_distance, k)
        if limits == SearchLimits(0, None, None):
            present = len(self) - int(self._choices.missing().sum())
            _check_size(present * (present - 1) // 2)
        found = self._find(self._searcher, None, limits, "Pairing" if progress else None)
        return Matches(found, (len(self), len(self)))

    def groups(self, threshold: float, *, progress: bool = False) -> list[list[int]]:
        """The positions in each group of two or more strings.

        In order, each string joins the group whose first member it matches best, or starts one. Equal strings
        share a group.
        """
        return self.leaders(threshold, progress=progress).groups()

    def leaders(self, threshold: float, *, progress: bool = False) -> Leaders:
        """`groups` as two arrays: each string's `leader` (its group's first member), and its `score` against
        that. A string that joins no group leads itself, with a score of 1."""
        threshold = check_threshold(threshold)

        def match(items: Positions, choices: Positions, k: int | None) -> MatchArrays:
            searcher = self._new_searcher(self._choices.take(choices))
            return self._find(searcher, self._choices.take(items), SearchLimits(threshold, None, k))

        firsts = kernels.string_index.first_occurrences(self._choices)
        return assign_leaders(firsts, match, "Grouping" if progress else None)

    def _read(self, values: object, name: str) -> Column:
        return apply_ignore(as_column(values, name), self._ignore)

    def _check_limits(self, threshold: float | None, max_distance: int | None, k: int | None) -> SearchLimits:
        least = 0.0 if threshold is None else check_threshold(threshold)
        if max_distance is not None:
            find_metric(self.measure, distance=True)
            max_distance = check_count("max_distance", max_distance, least=0)
        if k is None:
            return SearchLimits(least, max_distance, None)
        return SearchLimits(least or _ABOVE_ZERO, max_distance, check_count("k", k))

    def _new_searcher(self, choices: Column) -> StringSearcher:
        score_block = partial(similarity_block, self._metric)
        parallel_for = partial(map_blocks, workers=self._workers)
        return StringSearcher(choices, self._metric, score_block, parallel_for, _check_size)

    def _find(
        self, searcher: StringSearcher, queries: Column | None, limits: SearchLimits, label: str | None = None
    ) -> MatchArrays:
        arrays, routes = searcher.find(queries, *limits, label, self._forced_route)
        if self._routes_taken is not None:
            self._routes_taken.update(routes)
        return MatchArrays(*arrays)

    def _find_in_slices(self, queries: Column, limits: SearchLimits, label: str | None) -> MatchArrays:
        def find(start: int, stop: int) -> tuple[Any, Any, Any, int]:
            left, right, score = self._find(self._searcher, queries.part(start, stop), limits)
            return left + start, right, score, stop

        return find_in_steps(find, len(queries), _QUERY_SLICE, 1, label)
