"""The phrase measure's kernels. A search here scores every pair.

A row holds each sentence's term numbers and then an end mark m, below -1; the sentence's terms weigh
(-1 - m) / 2 each. A one-term sentence starts with a -1, which counts as a term, and has half the weight.
"""

from __future__ import annotations

import re
from heapq import heappop, heappush
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import numpy as np

from textsim._fallback.sparse import Weighted

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from textsim._fallback.column import Column

    Positions = NDArray[np.int64]
    Items = NDArray[np.int32]
    Floats = NDArray[np.float64]

_SENTENCE_END = re.compile(r"[.!?](?=\s)|[。．！？｡]|(?:\n|\r(?!\n))(?=[^\S\r\n]*[\r\n])")
_COSINE = (True, False, False, False)


def split_sentences(column: Column) -> tuple[Positions, NDArray[np.uint8], Positions]:
    """Cut texts into sentences: each text's first sentence, the sentences in UTF-8, and their offsets."""
    firsts, sentences = [0], []
    for text in (text or "" for text in column):
        ends = sorted({0, len(text), *(end.end() for end in _SENTENCE_END.finditer(text))})
        sentences += [text[start:end].encode("utf-8", "surrogatepass") for start, end in pairwise(ends)]
        firsts.append(len(sentences))
    offsets = np.cumsum([0, *map(len, sentences)], dtype=np.int64)
    return np.array(firsts, np.int64), np.frombuffer(b"".join(sentences), np.uint8), offsets


def mark_sentences(
    firsts: Positions, offsets: Positions, terms: Items, is_heading: NDArray[np.uint8], end_marks: Items
) -> tuple[Positions, Items]:
    """Each document's sentences as one row. `end_marks` is by being one term long, and being a heading."""
    items: list[int] = []
    ends = [0]
    for (start, stop), heading in zip(pairwise(offsets.tolist()), is_heading.tolist(), strict=True):
        if stop > start:
            lone = int(stop == start + 1)
            items += [*[-1] * lone, *terms[start:stop].tolist(), end_marks[lone, heading]]
        ends.append(len(items))
    return np.array(ends, np.int64)[firsts], np.array(items, np.int32)


class _Automaton:
    """A row's suffix automaton, which finds the row's runs in another row in linear time."""

    def __init__(self, row: list[int]) -> None:
        self.moves: list[dict[int | None, int]] = [{}]
        self.links, self.longest, self.first_ends = [-1], [0], [0]
        state = 0
        for end, item in enumerate(row, 1):
            state = self._extend(state, item if item >= -1 else None, end)

    def _add_state(self, moves: dict[int | None, int], link: int, longest: int, first_end: int) -> int:
        self.moves.append(moves)
        self.links.append(link)
        self.longest.append(longest)
        self.first_ends.append(first_end)
        return len(self.moves) - 1

    def _extend(self, state: int, item: int | None, end: int) -> int:
        moves, links, longest = self.moves, self.links, self.longest
        whole = self._add_state({}, 0, end, end)
        while state >= 0 and item not in moves[state]:
            moves[state][item], state = whole, links[state]
        if state >= 0:
            old = links[whole] = moves[state][item]
            if longest[old] > longest[state] + 1:
                clone = self._add_state(
                    dict(moves[old]), links[old], longest[state] + 1, self.first_ends[old]
                )
                links[old] = links[whole] = clone
                while state >= 0 and moves[state].get(item) == old:
                    moves[state][item], state = clone, links[state]
        return whole

    def runs_in(self, row: list[int]) -> list[tuple[int, int, int]]:
        runs = {}
        state = length = 0
        for end, item in enumerate(row, 1):
            while state and item not in self.moves[state]:
                state = self.links[state]
                length = self.longest[state]
            state = self.moves[state].get(item, 0)
            length += bool(state)
            if length >= 2:
                runs[end - length] = (end - length, self.first_ends[state] - length, length)
        return list(runs.values())


def _sentences(row: list[int]) -> list[tuple[int, int, float]]:
    """Each sentence's start, end and weight."""
    marks = [at for at, item in enumerate(row) if item < -1]
    return [(before + 1, end, (-1 - row[end]) / 2) for before, end in pairwise([-1, *marks])]


def _earnings(row: list[int], runs: list[tuple[int, int, int]]) -> Floats:
    earned = np.zeros(len(row))
    lengths = {start: length for start, _, length in runs}
    for start, end, weight in _sentences(row) if runs else ():
        covering: list[tuple[int, int]] = []  # a heap, with the longest run on top
        for at in range(start, end):
            if at in lengths:
                heappush(covering, (-lengths[at], at + lengths[at]))
            while covering and covering[0][1] <= at:
                heappop(covering)
            if covering:
                earned[at] = (-covering[0][0]) ** 0.2 / (end - start) ** 0.2 * weight
    return earned


def shared_runs(row: Items, source: Items) -> tuple[list[tuple[int, int, int]], Floats]:
    """The phrases of `row` that `source` has and that lie in no longer one, and what each position earns.

    A phrase is its start, its first start in `source`, and its length.
    """
    runs = _Automaton(source.tolist()).runs_in(row.tolist())
    return runs, _earnings(row.tolist(), runs)


class Phrased:
    """Documents as rows of sentences and of counts, with the weights and squares of `dots.Weighted`."""

    def __init__(
        self,
        sentences: tuple[Positions, Items],
        counts: tuple[Positions, Items, Items],
        by_count: Floats,
        by_term: Floats,
        squares: Floats,
    ) -> None:
        offsets, items = sentences
        self._rows = [items[start:stop].tolist() for start, stop in pairwise(offsets.tolist())]
        self._automata = list(map(_Automaton, self._rows))
        self._totals = [
            sum((end - start) * weight for start, end, weight in _sentences(row)) for row in self._rows
        ]
        self._words = Weighted(*counts, by_count, by_term)
        self.count = len(self._rows)

    def coverages(self, left: Positions, right: Positions) -> Floats:
        """The phrase coverage of each row in `left` with the one in `right`."""
        pairs = zip(left.tolist(), right.tolist(), strict=True)
        return np.array([self._coverage(row, self, other) for row, other in pairs], np.float64)

    def _coverage(self, row: int, others: Phrased, other: int) -> float:
        earned = self._earned(row, others._automata[other])
        if not earned:
            return 0.0
        return (earned + others._earned(other, self._automata[row])) / (
            self._totals[row] + others._totals[other]
        )

    def _earned(self, row: int, source: _Automaton) -> float:
        runs = source.runs_in(self._rows[row])
        # cumsum adds in order, as the compiled kernel does.
        return float(_earnings(self._rows[row], runs).cumsum()[-1]) if runs else 0.0


class PhraseGraph:
    """Which term follows which in `documents`. Lists longer than `common_size` are skipped where possible."""

    def __init__(self, documents: Phrased, common_size: int) -> None:
        self.count = documents.count


class Index:
    """Searches `documents`. A `graph` of the first so many of them makes that faster.

    A score is mix[0] times the coverage plus mix[1] times the cosine. `all_terms_common` suits a high
    threshold, which the coverage decides almost alone.
    """

    def __init__(
        self, documents: Phrased, graph: PhraseGraph | None, mix: tuple[float, float], all_terms_common: bool
    ) -> None:
        self._documents, self._mix = documents, mix

    def reaching(self, score: float) -> int:
        """How many documents of the graph the common lists alone may lift to `score`, slowing a search."""
        return 0

    def search(
        self, queries: Phrased, start: int, stop: int, threshold: float, k: int, among: str
    ) -> tuple[Any, Any, Any, int]:
        """As `dots.Index.search`: the matches of at least the first query, and then the next query to ask."""
        documents = self._documents
        rows = np.arange(start + 1 if among == "later" else 0, documents.count)
        if among == "others":
            rows = rows[rows != start]
        cosines = documents._words.scores(queries._words, np.full(len(rows), start), rows, _COSINE)
        coverages = np.array([queries._coverage(start, documents, row) for row in rows.tolist()])
        scores = np.round(self._mix[0] * coverages + self._mix[1] * cosines, 12)
        best = np.argsort(-scores, kind="stable")[: k or None]
        best = best[scores[best] >= threshold]
        return np.full(len(best), start), rows[best], scores[best], start + 1
