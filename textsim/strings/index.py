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
    """A string that `StringIndex.best` or `StringIndex.complete` found.

    Attributes:
        choice: The string as you gave it, before any `ignore` rule.
        score: Its score against the query, from 0 to 1.
        position: Its position in the index, from 0.

    Example:
        >>> choice, score, position = textsim.StringIndex(["Basel", "Berne"]).best("Bern")
        >>> choice, score, position
        ('Berne', 0.8, 1)
    """

    choice: str
    score: float
    position: int


class StringIndex:
    """A list of strings that can be searched for those most like a query, or like each other.

    Every search is exact: it returns what scoring every pair would. Results give positions, which count from
    0 whatever a pandas index says. None, NaN, `pd.NA` and Arrow nulls match nothing, not even each other. An
    empty string scores 1 against another empty string. `len(index)` counts the choices not removed.

    Later changes to your column do not affect the index. Several threads may search and change it at once,
    and each search sees the index as it was when the search began. It can be pickled if its `ignore`
    functions can, which rules out a lambda.

    Making an index takes almost no time. It builds its search tables once they would save time: at once for
    a hundred queries, or after a handful of single ones. That takes about as long as scoring every choice
    five times. Repeated queries are compared only once, and so are repeated choices once there are tables.

    Args:
        choices: A list, tuple, iterator, NumPy array, pandas or polars Series, or Arrow array of strings.
        measure: As in `similarity`. An index takes no weights.
        ignore: As in `similarities`. It applies to both the choices and the queries.
        counts: How frequent each choice is: a number for each, or a mapping from choices to numbers, such as
            a `Counter` or the result of pandas' `value_counts()`. Among equal scores, the higher count comes
            first. A search with `max_distance` then ranks by the fewest edits and next by count, whatever
            the score. Counts do not affect `groups` or `leaders`.
        workers: The most threads to use. The default is every core. A small job runs on the calling thread.

    Raises:
        TypeError: A choice is neither a string nor missing. The message gives its position.
        ValueError: An option is unknown, a count is negative, or there is not one count for each choice.

    Example:
        >>> index = textsim.StringIndex(["Stephen", "Steven", "Susan"], ignore="case")
        >>> index.best("STEVAN").choice
        'Steven'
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
        """The name of the measure."""
        return self._metric.name

    @property
    def ignore(self) -> IgnoreRules:
        """The `ignore` functions and rules, as a tuple in the order in which they apply."""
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
        """Add one string, or a column of strings.

        Most calls take microseconds, because new strings go into small indexes that are merged as they grow.
        The rare call that merges them all takes as long as making the index again.

        Args:
            choices: One string, or a column.
            counts: The string's count, or the column's counts as in `StringIndex`. The default is 0.

        Returns:
            The position of the string, or the range of the column's positions. Positions go on from the last
            one given out, and are never reused.

        Raises:
            TypeError: A choice is neither a string nor missing.
            ValueError: A count is negative, or there is not one count for each choice.

        Example:
            >>> index = textsim.StringIndex(["Bern", "Basel"])
            >>> index.add("Geneva"), index.add(["Chur", "Sion"])
            (2, range(3, 5))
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
        """Remove choices. The others keep their positions, and a removed position matches nothing.

        Args:
            positions: A position, several positions, or a string. Every exact copy of a string is removed.

        Raises:
            KeyError: A position or the string is not in the index. Nothing is then removed.

        Example:
            >>> index = textsim.StringIndex(["Bern", "Berne", "Bern"])
            >>> index.remove("Bern")
            >>> index.best("Bern")
            Choice(choice='Berne', score=0.8, position=1)
        """
        found = self._positions_of(positions) if isinstance(positions, str) else _check_positions(positions)
        with self._lock():
            self._snapshot = self._snapshot.without(found)

    def best(
        self, query: str | None, threshold: float | None = None, *, max_distance: int | None = None
    ) -> Choice | None:
        """Find the best match for one string. It is the match that `search` finds with `k=1`.

        Args:
            query: One string.
            threshold, max_distance: As in `search`.

        Returns:
            A `Choice`. It is None if no choice is within the limits, or none scores above 0.

        Raises:
            TypeError: `query` is a column. Use `search` for that.
            ValueError: A limit is wrong, as in `search`.

        Example:
            >>> index = textsim.StringIndex(["Basel", "Berne"])
            >>> index.best("Bern")
            Choice(choice='Berne', score=0.8, position=1)
            >>> index.best("Bern", threshold=0.9) is None
            True
        """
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
        """List the choices that start with `prefix`, allowing for typing mistakes.

        An edit inserts, deletes or replaces a character. A swap of two neighbours is one edit too, unless the
        index's measure is "levenshtein", "indel" or "hamming". The `ignore` rules apply, except for "order",
        and a space at the end of the prefix still counts. The first call builds a trie, and so takes longer.

        Args:
            prefix: What has been typed so far. An empty prefix lists the most frequent choices.
            max_distance: The most edits between the prefix and the start of a choice.
            k: The most choices to return.

        Returns:
            A list of `Choice`, ordered by the fewest edits, then the highest count, then the shortest choice,
            then the earliest. The score is `1 - edits / len(prefix)`. It must be above 0, so a prefix of one
            letter only matches exactly.

        Raises:
            ValueError: The length of the prefix times `max_distance` is more than ten million.

        Example:
            >>> index = textsim.StringIndex(["Parma", "Bari", "Paris", "Rome"])
            >>> [found.choice for found in index.complete("Pari")]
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
        """Find the matches for one string, or for each string of a column.

        The limits `k`, `threshold` and `max_distance` can be combined. If you give none of them, `k` is 10.

        Args:
            queries: One string, or a column.
            k: Keep this many of each query's best matches. Choices that score 0 are left out.
            threshold: Keep the matches that score at least this, from 0 to 1.
            max_distance: Keep the matches within this many edits. The measure must be an edit distance.
            show_ties: Also keep the one match after a query's best `k`, if it ties with the last of them.
                This shows where `k` cuts through a tie, and costs less than a larger `k`.
            progress: Show a progress bar on standard error. Ctrl-C stops a search, with or without it.

        Returns:
            `Matches`, in which `left` is the query's position and `right` the choice's. The rows are in the
            order of the queries, with each query's best match first. In a tie, also for the last of `k`
            places, the higher count wins and then the earlier choice.

        Raises:
            TypeError: A query is neither a string nor missing.
            ValueError: A limit is out of range, or `max_distance` is given for a measure with no distance.
            MemoryError: The result would not fit in memory. This is raised before it is allocated.

        Example:
            >>> textsim.StringIndex(["Basel", "Berne", "Bonn"]).search(["Bern", "Basle"], k=1)
            Matches: 2 pairs
            left  right   score
               0      1  0.8000
               1      0  0.6000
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
        """Find the pairs of similar strings within the index.

        With no limit, every pair is listed. A name that occurs 100,000 times makes five billion pairs, so use
        `groups` to remove duplicates.

        Args:
            threshold, max_distance, progress: As in `search`, with the same errors.
            k: List this many of each string's best matches among the others, leaving out those that score 0.

        Returns:
            `Matches` of positions. Without `k`, each pair is listed once, with the earlier string on the
            left. With `k`, each string is on the left of its own matches, so a pair may be listed twice.

        Example:
            >>> list(textsim.StringIndex(["Bern", "Basel", "Berne"]).pairs(threshold=0.8))
            [PairSimilarity(left=0, right=2, score=0.8)]
        """
        snapshot = self._snapshot
        limits, part = self._check_limits(snapshot, threshold, max_distance, k), snapshot.whole()
        if limits == SearchLimits(0, None, None):
            present = len(part) - int(part.cleaned.missing().sum())
            _check_size(present * (present - 1) // 2)
        found = find_pairs(part, limits, partial(self._find, label="Pairing" if progress else None))
        return Matches(found.matches(), (snapshot.size, snapshot.size))

    def groups(self, threshold: float, *, progress: bool = False) -> list[list[int]]:
        """Group the strings that are near-duplicates of each other.

        The strings are taken in order. Each joins the group whose first member it matches best, or starts a
        new group if none reaches the threshold. So every member is close to the first, and groups never
        chain. Equal strings always share a group, and any number of copies takes only linear time.

        Args:
            threshold: The lowest score, from 0 to 1, between a string and the first member of its group.
            progress: Show a progress bar on standard error.

        Returns:
            A list of positions for each group of two or more strings.

        Raises:
            ValueError: The threshold is not from 0 to 1.

        Example:
            >>> textsim.StringIndex(["Bern", "Basel", "Berne", "Bern"]).groups(0.8)
            [[0, 2, 3]]
        """
        return self.leaders(threshold, progress=progress).groups()

    def leaders(self, threshold: float, *, progress: bool = False) -> Leaders:
        """Group the strings as `groups` does, and give the result as columns for a table.

        Args:
            threshold, progress: As in `groups`.

        Returns:
            `Leaders`, which has the first member of each string's group, and the score against that member.

        Example:
            >>> textsim.StringIndex(["Bern", "Basel", "Berne", "Bern"]).leaders(0.8).leader
            array([0, 1, 0, 0])
        """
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
