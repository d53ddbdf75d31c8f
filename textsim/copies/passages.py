"""Aligns pairs of texts, and turns the stretches of terms that they share into spans of characters."""

from typing import NamedTuple

import numpy as np

from textsim._backend import kernels
from textsim._columns import as_column
from textsim._util.threads import map_blocks
from textsim._util.validation import check_result_size
from textsim.copies.candidates import Ballots
from textsim.copies.index import Numbers, SeedIndex, by_text
from textsim.copies.spans import Spans
from textsim.copies.terms import Terms
from textsim.text.inputs import Texts
from textsim.text.ragged import offsets_of
from textsim.text.sentences import split_sentences

_TEXTS_PER_BLOCK = 256
_LEAST_REACH, _MOST_REACH, _REACH_PER_MISS = 2, 12, 40
_BYTES_PER_PASSAGE = 400  # at the peak
LEFT, RIGHT, _COVERED = range(3)  # columns of a passage's row; its first and last term in each text follow


class Rules(NamedTuple):
    """What makes a passage; see `kernels.copies.align`. The defaults were tuned on labelled pairs."""

    least: int  # half words
    least_seeded: int
    gap: int = 32  # terms between two hits
    smallest_gap: int = 3
    jump: int = 64  # terms between two diagonals
    neighbours: int = 40
    drift: int = 8
    support: int = 16
    percent: int = 25
    margin: int = 10
    shared_percent: int = 40
    most_hits: int = 9


def align_candidates(
    ballots: Ballots,
    index: SeedIndex,
    terms: Terms,
    left_count: int,
    rules: Rules,
    workers: int | None,
    label: str | None,
) -> Numbers:
    """A row for each passage, in order of its texts and then of its place on the left."""
    counts = index.starts[1:] - index.starts[:-1]
    seeds = by_text(index.texts, len(terms.texts), index.seeds, index.starts[:-1], counts)
    total = 0

    def align(start: int, stop: int) -> Numbers:
        nonlocal total
        pairs = ballots.candidates(start, stop)
        check_result_size(total + len(pairs), _BYTES_PER_PASSAGE, "passages", "compare fewer texts at once")
        found = kernels.copies.align(
            pairs, *seeds, index.places, terms.offsets, terms.hashes, terms.sizes, rules
        )
        total += len(found)
        return _without_repeats(found)

    blocks = map_blocks(align, left_count, _TEXTS_PER_BLOCK, workers, label)
    return np.concatenate([np.empty((0, 7), np.int64), *blocks])


def _without_repeats(found: Numbers) -> Numbers:
    """Where a passage is in the right text twice, keep the place that has more of it."""
    if len(found) < 2:
        return found
    found = found[np.lexsort(found.T[[5, 4, 3, RIGHT, LEFT]])]
    is_same_pair = (found[1:, :2] == found[:-1, :2]).all(axis=1)
    overlaps = is_same_pair & (found[1:, 3] <= found[:-1, 4])
    edges = np.flatnonzero(np.concatenate([[True], ~is_same_pair, [True]]))
    is_kept = np.ones(len(found), bool)
    for pair in set(edges.searchsorted(overlaps.nonzero()[0], "right").tolist()):
        start, stop = edges[pair - 1 : pair + 1]
        taken = bytearray(int(found[start:stop, 4].max()) + 1)
        for row in start + np.argsort(-found[start:stop, _COVERED], kind="stable"):
            first, last = found[row, 3:5].tolist()
            is_kept[row] = 2 * taken.count(1, first, last + 1) <= last - first
            if is_kept[row]:
                taken[first : last + 1] = b"\1" * (last + 1 - first)
    return found[is_kept]


def reach_of(found: Numbers, stretches: Numbers, terms: Terms) -> Numbers:
    """By how many words each side of a passage may grow: the more is reworded, the less its seeds show."""
    spanned = terms.sizes[stretches[:, 1:] + 1] - terms.sizes[stretches[:, :1]]
    missed = 1 - found[:, _COVERED, None].repeat(2, axis=0) / spanned
    reach: Numbers = np.minimum(_LEAST_REACH + missed * _REACH_PER_MISS, _MOST_REACH).astype(np.int64)
    return reach


class Sentences:
    """Widens stretches of terms to the edges of their sentences."""

    def __init__(self, terms: Terms) -> None:
        self._terms = terms
        self._text = "\n".join([*terms.texts, ""])
        split = split_sentences(Texts(as_column([f"{text}\n" for text in terms.texts]), {}))
        self._edges = offsets_of(split.sentences.lengths())
        self._first_terms = terms.spans[:, 0].searchsorted(self._edges)

    def spans(self, stretches: Numbers, reach: Numbers | int) -> Spans:
        """The characters of first and last terms. An end moves to a sentence's within `reach` words."""
        sizes = self._terms.sizes
        sentences = self._first_terms.searchsorted(stretches, "right") - (1, 0)
        is_near = np.abs(sizes[self._first_terms[sentences]] - sizes[stretches + np.arange(2)]) <= 2 * reach
        spans = np.where(is_near, self._edges[sentences], self._terms.spans[stretches, (0, 1)])
        return np.array(list(map(self.stripped, *spans.T.tolist())), np.int64).reshape(-1, 2)

    def stripped(self, start: int, end: int) -> tuple[int, int]:
        while start < end and self._text[start].isspace():
            start += 1
        while start < end and self._text[end - 1].isspace():
            end -= 1
        return start, end
