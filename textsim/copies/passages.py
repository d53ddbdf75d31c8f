"""Aligns pairs of texts, and turns the stretches of terms that they share into spans of characters."""

from typing import NamedTuple

import numpy as np

from textsim._backend import kernels
from textsim._util.threads import map_blocks
from textsim._util.validation import check_result_size
from textsim.copies.candidates import Ballots
from textsim.copies.index import Numbers, SeedIndex, by_text, pair_edges
from textsim.copies.terms import Terms

_TEXTS_PER_BLOCK = 256
_LEAST_REACH, _MOST_REACH, _REACH_PER_MISS = 2, 12, 40
_BYTES_PER_PASSAGE = 400  # at the peak
LEFT, RIGHT, _COVERED = range(3)  # columns of a passage's row; its first and last term in each text follow


class Rules(NamedTuple):
    """What makes a passage; see `kernels.copies.align`. The defaults were tuned on labelled pairs."""

    least: int  # quarter words
    least_seeded: int
    gap: int = 32  # terms between two hits
    tight_gap: int = 14  # between parts that are nearly word for word
    tight_percent: int = 90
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
    has_sources: bool,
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
        return _without_repeats(found, (3,) if has_sources else (3, 5))

    blocks = map_blocks(align, left_count, _TEXTS_PER_BLOCK, workers, label)
    return np.concatenate([np.empty((0, 7), np.int64), *blocks])


def _without_repeats(found: Numbers, sides: tuple[int, ...]) -> Numbers:
    """Drop a passage if larger ones hold most of it on all `sides`, the columns of its first terms.

    So one that a source has twice is listed once, but among equals each text's share is whole.
    """
    if len(found) < 2:
        return found
    found = found[np.lexsort(found.T[[5, 4, 3, RIGHT, LEFT]])]
    edges = pair_edges(found)
    overlaps = found[1:, 3] <= found[:-1, 4]
    overlaps[edges[1:-1] - 1] = False  # these rows are of different pairs
    is_kept = np.ones(len(found), bool)
    for pair in set(edges.searchsorted(overlaps.nonzero()[0], "right").tolist()):
        start, stop = edges[pair - 1 : pair + 1]
        taken = [bytearray(int(found[start:stop, side + 1].max()) + 1) for side in sides]
        for row in start + np.argsort(-found[start:stop, _COVERED], kind="stable"):
            spans = [slice(found.item(row, side), found.item(row, side + 1) + 1) for side in sides]
            own = list(zip(taken, spans, strict=True))
            is_kept[row] = any(2 * marks[span].count(1) < span.stop - span.start for marks, span in own)
            for marks, span in own if is_kept[row] else ():
                marks[span] = b"\1" * (span.stop - span.start)
    return found[is_kept]


def reach_of(found: Numbers, stretches: Numbers, terms: Terms) -> Numbers:
    """By how many words each side of a passage may grow: the more is reworded, the less its seeds show."""
    spanned = terms.sizes[stretches[:, 1:] + 1] - terms.sizes[stretches[:, :1]]
    missed = 1 - found[:, _COVERED, None].repeat(2, axis=0) / spanned
    reach: Numbers = np.minimum(_LEAST_REACH + missed * _REACH_PER_MISS, _MOST_REACH).astype(np.int64)
    return reach
