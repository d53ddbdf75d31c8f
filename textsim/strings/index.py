"""Exact fuzzy search over a column of strings."""

import math
import os
import sys
from collections.abc import Iterable, Mapping
from functools import partial
from numbers import Real
from threading import Lock
from typing import Any, NamedTuple, overload

import numpy as np

from textsim._backend import kernels
from textsim._clustering import Leaders, assign_leaders
from textsim._columns import Column, as_column, is_missing
from textsim._util.threads import map_blocks
from textsim._util.validation import DEFAULT_SEARCH_K, check_count, check_result_size, check_threshold
from textsim.errors import UsageError
from textsim.matches import BYTES_PER_MATCH, MatchArrays, Matches, find_in_steps
from textsim.strings.index_parts import Counts, Part, Positions, Snapshot, StringSearcher
from textsim.strings.index_search import (
    PartCompleter,
    Ranked,
    SearchLimits,
    find_live,
    find_matches,
    find_pairs,
)
from textsim.strings.metrics import find_metric
from textsim.strings.pairwise import similarity_block
from textsim.strings.sorted_words import scored_column, scored_metric
from textsim.text.normalize import Ignore, IgnoreRules, apply_ignore, check_ignore

_ABOVE_ZERO = math.ulp(0.0)
# Against few choices, most of the work is finding the repeated queries. Slices of them stay in the cache.
_FEW_CHOICES = 64
_QUERY_SLICE = 1 << 14
_MEASURES_WITHOUT_SWAPS = ("levenshtein", "indel", "hamming")
_MOST_COMPLETION_CELLS = 10**7  # the length of a prefix times its edits
_check_size = partial(check_result_size, bytes_each=BYTES_PER_MATCH)


class Choice(NamedTuple):
    """A string of an index as it was given, with its score against the query and its position."""

    choice: str
    score: float
    position: int


class StringIndex:
    """Finds the strings of a column that are most like a query, or like each other.

    Every answer is what scoring all pairs would give. Results hold positions, counted from 0, and missing
    values match nothing. An index may be pickled, and searched and changed from several threads. It builds
    its tables only once its searches would have repaid them.

    `measure` is any that `similarities` takes. `ignore` is any of "case", "accents", "punctuation", "order"
    and "spacing", or a function from a string to a string, and applies to the queries too. `counts` has a
    number for each choice, or maps choices to numbers: the higher wins a tie, and a search with
    `max_distance` ranks by edits and then by count. `workers=None` uses every core.

    >>> index = StringIndex(["Stephen", "Steven", "Susan"])
    >>> index.best("Stevan")
    Choice(choice='Steven', score=0.8333333333333334, position=1)
    """

    # For tests: a name in the kernel's ROUTES to take whatever it costs, and a set that collects those taken.
    _forced_route: str | None = None
    _routes_taken: set[str] | None = None
    _last_limits: tuple[object, object, bool, SearchLimits] | None = None  # of `best`, after its arguments

    def __init__(
        self,
        choices: object,
        *,
        measure: str = "levenshtein",
        ignore: Ignore = (),
        counts: object = None,
        workers: int | None = None,
    ) -> None:
        self._metric = find_metric(measure)
        self._ignore = check_ignore(ignore)
        self._workers = None if workers is None else check_count("workers", workers)
        given = as_column(choices, "choices")
        part = Part.ranked(given, self._clean(given), None, _check_counts(counts, given))
        self._snapshot = Snapshot.of(part, len(part))
        self._locks: dict[int, Lock] = {}

    @property
    def measure(self) -> str:
        return self._metric.name

    @property
    def ignore(self) -> IgnoreRules:
        return self._ignore

    def __len__(self) -> int:
        """The number of choices that have not been removed."""
        return self._snapshot.live

    def __repr__(self) -> str:
        return f"<StringIndex of {len(self):,} strings, measure={self.measure!r}, ignore={self.ignore!r}>"

    def __getstate__(self) -> dict[str, Any]:
        # The tables are larger than the strings, and about as quick to build as to read.
        snapshot = self._snapshot
        part = snapshot.whole()
        contents = part.given, part.cleaned, part.positions, part.counts
        return vars(self) | {"_snapshot": (contents, snapshot.size), "_locks": {}}

    def __setstate__(self, state: dict[str, Any]) -> None:
        contents, size = state["_snapshot"]
        vars(self).update(state, _snapshot=Snapshot.of(Part(*contents), size))

    @overload
    def add(self, choices: str | None, counts: object = None) -> int: ...  # type: ignore[overload-overlap]
    @overload
    def add(self, choices: object, counts: object = None) -> range: ...
    def add(self, choices: object, counts: object = None) -> int | range:
        """Add one string and return its position, or a column of them and return the range of theirs.

        Positions go on from the last, and are never used again. A string with no count has 0.
        """
        if isinstance(choices, str) or is_missing(choices):
            return self._add_one(as_column([choices]), counts)
        given = as_column(choices, "choices")
        cleaned, checked = self._clean(given), _check_counts(counts, given)
        with self._lock():
            start = self._snapshot.size
            self._snapshot = self._snapshot.with_strings(given, cleaned, checked)
        return range(start, start + len(given))

    def remove(self, positions: object) -> None:
        """Remove the choice at a position, or those at several, or every choice that is a given string.

        The others keep their positions. If one is not there, this raises `KeyError` and removes nothing.
        """
        found = self._positions_of(positions) if isinstance(positions, str) else _check_positions(positions)
        with self._lock():
            self._snapshot = self._snapshot.without(found)

    def best(
        self, query: str | None, threshold: float | None = None, *, max_distance: int | None = None
    ) -> Choice | None:
        """The best match of one string, as `search` with `k=1` finds it, or None if there is none."""
        snapshot, column = self._snapshot, _one_string(query, "query")
        if self._ignore:
            column = self._clean(column)
        # A service repeats its limits, and checking them takes half as long as a search.
        last = self._last_limits
        if not (last and last[0] is threshold and last[1] is max_distance and last[2] is snapshot.has_counts):
            checked = self._check_limits(snapshot, threshold, max_distance, 1)
            last = self._last_limits = threshold, max_distance, snapshot.has_counts, checked
        least, most, _, _, by_edits = limits = last[3]
        best, scored = None, scored_column(self._metric, column)
        for part in snapshot.parts():
            found = (part.searcher or self._searcher(part)).best(
                scored, least, most, self._forced_route, by_edits
            )
            if found and part.removed and part.are_removed(found[0], snapshot.version):
                found = self._best_live(part, snapshot.version, column, limits)
            # An earlier part has the earlier positions, and so wins a tie.
            if found and (
                not best or (found[2], part.count_of(found[0])) > (best[3], best[0].count_of(best[1]))
            ):
                best = part, found[0], found[1], found[2]
                least = least if by_edits else found[1]  # which the later parts must match
        if not best:
            return None
        part, row, score, _ = best
        return tuple.__new__(Choice, (part.given[row], score, part.position_of(row)))  # which skips a call

    def complete(self, prefix: str | None, max_distance: int = 1, k: int = 10) -> list[Choice]:
        """The `k` best choices that start with `prefix`, or with something within `max_distance` edits of it.

        The fewest edits come first, then the highest count, the shortest choice and the earliest. The score
        is 1 less the share of the prefix that was edited, and must be above 0.

        >>> [found.choice for found in StringIndex(["Parma", "Bari", "Paris", "Rome"]).complete("Pari")]
        ['Paris', 'Bari', 'Parma']
        """
        max_distance, k = check_count("max_distance", max_distance, least=0), check_count("k", k)
        # The words of a choice are typed in their own order.
        rules = tuple(rule for rule in self._ignore if rule != "order")
        snapshot, typed = self._snapshot, apply_ignore(_one_string(prefix, "prefix"), rules)
        if "spacing" in rules and typed[0] and str(prefix)[-1:].isspace():
            typed = as_column([f"{typed[0]} "])  # the rule trimmed the space that ends the word
        length = len(typed[0] or "") or 1
        max_distance, swaps = min(max_distance, length - 1), self.measure not in _MEASURES_WITHOUT_SWAPS
        if length * max_distance > _MOST_COMPLETION_CELLS:
            raise UsageError(
                f"a prefix of {length:,} characters allows a max_distance of at most "
                f"{_MOST_COMPLETION_CELLS // length:,}"
            )
        found = []
        for part in snapshot.parts():
            if part.completer is None:
                cleaned = part.cleaned if rules == self._ignore else apply_ignore(part.given, rules)
                part.completer = PartCompleter(part, cleaned)
            found += part.completer.complete(part, snapshot.version, typed, max_distance, k, swaps)
        best = sorted(found)[:k]
        return [Choice(choice, (length - edits) / length, at) for edits, _, _, at, choice in best]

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
        snapshot = self._snapshot
        limits = self._check_limits(snapshot, threshold, max_distance, k, show_ties)
        if isinstance(queries, str) or is_missing(queries):
            queries = [queries]
        column = self._clean(as_column(queries, "queries"))
        shape, label = (len(column), snapshot.size), "Searching" if progress else None
        if shape[0] > _QUERY_SLICE and snapshot.live <= _FEW_CHOICES:
            return Matches(self._find_in_slices(snapshot, column, limits, label), shape)
        find = partial(self._find, label=label) if label else self._find
        return Matches(find_matches(snapshot, column, limits, find).matches(), shape)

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
        snapshot = self._snapshot
        limits, part = self._check_limits(snapshot, threshold, max_distance, k), snapshot.whole()
        if limits == SearchLimits(0, None, None):
            present = len(part) - int(part.cleaned.missing().sum())
            _check_size(present * (present - 1) // 2)
        found = find_pairs(part, limits, partial(self._find, label="Pairing" if progress else None))
        return Matches(found.matches(), (snapshot.size, snapshot.size))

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

        snapshot, limits = self._snapshot, partial(SearchLimits, threshold, None)
        part = snapshot.whole()
        if part.counts is not None:
            part = part.take(part.positions_of(np.arange(len(part))).argsort())
        column = part.cleaned

        def match(items: Positions, choices: Positions, k: int | None) -> MatchArrays:
            some = column.take(choices)
            return self._find(Part(some, some), column.take(items), limits(k)).matches()

        firsts = kernels.string_index.first_occurrences(column)
        found = assign_leaders(firsts, match, "Grouping" if progress else None)
        if part.positions is None:
            return found
        leaders = Leaders(np.arange(snapshot.size), np.ones(snapshot.size))
        leaders.leader[part.positions], leaders.score[part.positions] = (
            part.positions[found.leader],
            found.score,
        )
        return leaders

    def _add_one(self, given: Column, count: Any) -> int:
        if count is not None and not (type(count) in (int, float) and count >= 0):  # which spares an array
            count = _check_counts(count if isinstance(count, Iterable) else [count], given).item()  # type: ignore[union-attr]
        cleaned = self._clean(given)
        with self._lock():
            position = self._snapshot.size
            self._snapshot = self._snapshot.with_string(
                given[0], cleaned[0], count if count is None else float(count)
            )
        return position

    def _lock(self) -> Lock:
        """Held to change the index. Each process has its own, since a fork may copy one that is held."""
        return self._locks.setdefault(os.getpid(), Lock())

    def _clean(self, column: Column) -> Column:
        return apply_ignore(column, self._ignore) if self._ignore else column

    def _check_limits(
        self,
        snapshot: Snapshot,
        threshold: float | None,
        max_distance: int | None,
        k: int | None,
        show_ties: bool = False,
    ) -> SearchLimits:
        least = 0.0 if threshold is None else check_threshold(threshold)
        if max_distance is not None:
            find_metric(self.measure, distance=True)
            max_distance = check_count("max_distance", max_distance, least=0)
        if k is not None:
            least, k = least or _ABOVE_ZERO, check_count("k", k)
        by_edits = snapshot.has_counts and max_distance is not None
        return SearchLimits(least, max_distance, k, bool(show_ties), by_edits)

    def _searcher(self, part: Part) -> StringSearcher:
        if part.searcher is None:
            metric, choices = scored_metric(self._metric), scored_column(self._metric, part.cleaned)
            score_block = partial(similarity_block, metric)
            parallel_for = partial(map_blocks, workers=self._workers)
            part.searcher = StringSearcher(choices, metric, score_block, parallel_for, _check_size)
        return part.searcher

    def _find(
        self, part: Part, queries: Column | None, limits: SearchLimits, label: str | None = None
    ) -> Ranked:
        queries = None if queries is None else scored_column(self._metric, queries)
        arrays, routes = self._searcher(part).find(queries, *limits, label, self._forced_route)
        if self._routes_taken is not None:
            self._routes_taken.update(routes)
        return Ranked(arrays[0], arrays[1], arrays[2], arrays[-1])

    def _best_live(
        self, part: Part, version: int, query: Column, limits: SearchLimits
    ) -> tuple[int, float, float] | None:
        """The best row of one part that is not removed, with its score and rank."""
        found = find_live(part, version, query, limits, self._find)
        return (found.right.item(), found.score.item(), found.rank.item()) if len(found.left) else None

    def _positions_of(self, choice: str) -> Positions:
        snapshot, query, found = self._snapshot, self._clean(as_column([choice])), []
        # Under `token_set`, a string of no words scores 0 even against itself.
        limits = SearchLimits(0 if (query[0] or "").isspace() else 1, None, None)
        for part in snapshot.parts():
            rows = find_live(part, snapshot.version, query, limits, self._find).right
            found += [part.position_of(row) for row in rows.tolist() if part.given[row] == choice]
        if not found:
            raise KeyError(f"the index has no choice {choice!r:.60}")
        return np.array(found, np.int64)

    def _find_in_slices(
        self, snapshot: Snapshot, queries: Column, limits: SearchLimits, label: str | None
    ) -> MatchArrays:
        def find(start: int, stop: int) -> tuple[Any, Any, Any, int]:
            found = find_matches(snapshot, queries.part(start, stop), limits, self._find)
            return found.left + start, found.right, found.score, stop

        return find_in_steps(find, len(queries), _QUERY_SLICE, 1, label)


def _one_string(value: object, name: str) -> Column:
    if not (isinstance(value, str) or is_missing(value)):
        raise TypeError(f"{name} must be one string, not {type(value).__name__}; `search` takes a column")
    return kernels.column.from_objects((value,), _is_checked)


def _is_checked(position: int, value: object) -> None:
    """For `from_objects`, when what is no string is known to be missing."""


def _check_counts(counts: object, choices: Column) -> Counts | None:
    if counts is None:
        return None
    counts = _by_label(counts, choices) or counts
    if isinstance(counts, Mapping):
        counts = [counts.get(choice, 0) for choice in choices.to_list()]
    elif isinstance(counts, Iterable) and not isinstance(counts, str) and not hasattr(counts, "__array__"):
        counts = list(counts)
    numbers = np.asarray(counts)
    if numbers.dtype == object and all(isinstance(count, Real) for count in numbers.flat):
        numbers = numbers.astype(np.float64)
    if numbers.dtype.kind not in "iuf" or numbers.ndim != 1:
        raise TypeError("counts must be a column of numbers, or a mapping from choices to numbers")
    if len(numbers) != len(choices):
        raise UsageError(f"there are {len(numbers):,} counts for {len(choices):,} choices")
    if len(numbers) and not numbers.min() >= 0:
        position = np.flatnonzero(~(numbers >= 0))[0]
        raise UsageError(f"counts must be at least 0, but position {position} holds {numbers[position]}")
    return numbers.astype(np.float64)


def _by_label(counts: object, choices: Column) -> dict[object, object] | None:
    """The items of a pandas Series that has a label for every choice, as one from `value_counts` does."""
    pandas = sys.modules.get("pandas")
    if not (pandas and isinstance(counts, pandas.Series) and counts.index.is_unique):
        return None
    is_labelled = all(choice is None or choice in counts.index for choice in choices.to_list())
    return counts.to_dict() if is_labelled else None


def _check_positions(positions: Any) -> Positions:
    is_listed = isinstance(positions, Iterable) and not hasattr(positions, "__array__")
    numbers = np.asarray(list(positions) if is_listed else positions)
    if numbers.size and (numbers.dtype.kind not in "iu" or numbers.ndim > 1):
        raise TypeError(f"remove takes a position, several positions or a string, not {positions!r:.60}")
    numbers = numbers.astype(np.int64).reshape(-1)
    return np.unique(numbers) if len(numbers) > 1 else numbers
