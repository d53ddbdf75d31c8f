"""The phrase measure's kernels. A search here scores every pair.

A marked row holds each sentence's term numbers and then an end mark m, below -1; the sentence's terms weigh
(-1 - m) / 2 each. A one-term sentence starts with a -1, which counts as a term, and has half the weight.
"""

from __future__ import annotations

import re
from heapq import heappop, heappush
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from textsim._fallback.column import Column
from textsim._fallback.sparse import BlockMatches, LimitsTuple, WeightedCsr, _allowed_documents, _best_matches

Positions = NDArray[np.int64]
Items = NDArray[np.int32]
Floats = NDArray[np.float64]

_SENTENCE_END = re.compile(r"[.!?](?=\s)|[。．！？｡]|(?:\n|\r(?!\n))(?=[^\S\r\n]*[\r\n])")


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


class _SuffixAutomaton:
    """A row's suffix automaton, which finds the row's substrings in another row in linear time."""

    def __init__(self, row: list[int]) -> None:
        self.transitions: list[dict[int | None, int]] = [{}]
        self.links, self.longest, self.first_ends = [-1], [0], [0]
        state = 0
        for end, item in enumerate(row, 1):
            state = self._extend(state, item if item >= -1 else None, end)

    def _add_state(self, transitions: dict[int | None, int], link: int, longest: int, first_end: int) -> int:
        self.transitions.append(transitions)
        self.links.append(link)
        self.longest.append(longest)
        self.first_ends.append(first_end)
        return len(self.transitions) - 1

    def _extend(self, state: int, item: int | None, end: int) -> int:
        transitions, links, longest = self.transitions, self.links, self.longest
        whole = self._add_state({}, 0, end, end)
        while state >= 0 and item not in transitions[state]:
            transitions[state][item], state = whole, links[state]
        if state >= 0:
            old = links[whole] = transitions[state][item]
            if longest[old] > longest[state] + 1:
                clone = self._add_state(
                    dict(transitions[old]), links[old], longest[state] + 1, self.first_ends[old]
                )
                links[old] = links[whole] = clone
                while state >= 0 and transitions[state].get(item) == old:
                    transitions[state][item], state = clone, links[state]
        return whole

    def phrases_in(self, row: list[int]) -> list[tuple[int, int, int]]:
        phrases = {}
        state = length = 0
        for end, item in enumerate(row, 1):
            while state and item not in self.transitions[state]:
                state = self.links[state]
                length = self.longest[state]
            state = self.transitions[state].get(item, 0)
            length += bool(state)
            if length >= 2:
                phrases[end - length] = (end - length, self.first_ends[state] - length, length)
        return list(phrases.values())


def _sentences(row: list[int]) -> list[tuple[int, int, float]]:
    """Each sentence's start, end and weight."""
    marks = [at for at, item in enumerate(row) if item < -1]
    return [(before + 1, end, (-1 - row[end]) / 2) for before, end in pairwise([-1, *marks])]


def _covered_by_position(row: list[int], phrases: list[tuple[int, int, int]]) -> Floats:
    covered = np.zeros(len(row))
    lengths = {start: length for start, _, length in phrases}
    for start, end, weight in _sentences(row) if phrases else ():
        covering: list[tuple[int, int]] = []  # a heap, with the longest phrase on top
        for at in range(start, end):
            if at in lengths:
                heappush(covering, (-lengths[at], at + lengths[at]))
            while covering and covering[0][1] <= at:
                heappop(covering)
            if covering:
                covered[at] = (-covering[0][0]) ** 0.2 / (end - start) ** 0.2 * weight
    return covered


def shared_phrases(row: Items, source: Items) -> tuple[list[tuple[int, int, int]], Floats]:
    """The maximal phrases of `row` that `source` has, and the covered weight by position.

    A phrase is its start, its first start in `source`, and its length.
    """
    phrases = _SuffixAutomaton(source.tolist()).phrases_in(row.tolist())
    return phrases, _covered_by_position(row.tolist(), phrases)


class PhraseDocuments:
    """Documents as marked rows, and as the weighted terms in `words`."""

    def __init__(self, offsets: Positions, items: Items, words: WeightedCsr) -> None:
        self._words = words
        self._rows = [items[start:stop].tolist() for start, stop in pairwise(offsets.tolist())]
        self._automata = list(map(_SuffixAutomaton, self._rows))
        self._totals = [
            sum((end - start) * weight for start, end, weight in _sentences(row)) for row in self._rows
        ]

    def __len__(self) -> int:
        return len(self._rows)

    def coverages(self, left: Positions, right: Positions) -> Floats:
        """The phrase coverage of each row in `left` with the one in `right`."""
        pairs = zip(left.tolist(), right.tolist(), strict=True)
        return np.array([self._coverage(row, self, other) for row, other in pairs], np.float64)

    def _coverage(self, row: int, others: PhraseDocuments, other: int) -> float:
        covered = self._covered_weight(row, others._automata[other])
        if not covered:
            return 0.0
        covered += others._covered_weight(other, self._automata[row])
        return covered / (self._totals[row] + others._totals[other])

    def _covered_weight(self, row: int, source: _SuffixAutomaton) -> float:
        phrases = source.phrases_in(self._rows[row])
        # cumsum adds in order, as the compiled kernel does.
        return float(_covered_by_position(self._rows[row], phrases).cumsum()[-1]) if phrases else 0.0


class PhraseSearcher:
    """Searches `documents`. A score is shares[0] times the coverage plus shares[1] times the cosine."""

    def __init__(self, documents: PhraseDocuments, shares: tuple[float, float]) -> None:
        self._documents, self._shares = documents, shares

    def search(self, queries: PhraseDocuments, limits: LimitsTuple, start: int, stop: int) -> BlockMatches:
        """As `SparseSearcher.search`."""
        rows = _allowed_documents(limits, start, len(self._documents))
        cosines = self._documents._words._score_all(queries._words, start, "cosine")[rows]
        coverages = np.array([queries._coverage(start, self._documents, row) for row in rows.tolist()])
        scores = np.round(self._shares[0] * coverages + self._shares[1] * cosines, 12)
        return _best_matches(limits, start, rows, scores)
