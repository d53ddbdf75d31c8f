"""The pairs of texts that are worth aligning, by a vote of the seeds that they share.

A seed that many texts have is mostly a stock phrase, and has no vote. But so are the seeds of a passage that
many have copied. So where such a seed stands, an exact run of several terms votes in its place.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from textsim._backend import kernels
from textsim.copies.index import Numbers, SeedIndex, by_text, index_runs
from textsim.copies.terms import Terms

_MOST_TEXTS = 50  # of a seed that votes
_MOST_SEEDS_NEEDED = 6
_RUN_LENGTH = 6


class Ballots(NamedTuple):
    """What `kernels.copies.vote` takes."""

    offsets: Numbers
    ballots: Numbers
    postings: NDArray[np.int32]
    needed: int

    def candidates(self, start: int, stop: int) -> Numbers:
        """The pairs whose left text is from `start` to `stop`."""
        return kernels.copies.vote(*self, start, stop)


def make_ballots(index: SeedIndex, terms: Terms, first_source: int | None, min_words: int) -> Ballots:
    """Each text votes for the later ones or, with sources, for those."""
    run_length = min(_RUN_LENGTH, min_words)
    seeds_needed = min(_MOST_SEEDS_NEEDED, max(1, min_words * 3 // 7))
    runs_needed = min(min_words - run_length + 1, 2 * _MOST_SEEDS_NEEDED)
    starts, stops = _rivals(index, first_source)
    is_frequent = stops - (index.firsts[index.seeds] if first_source is None else starts) > _MOST_TEXTS
    texts, postings, weights = index.texts, index.texts, np.diff(index.starts) * runs_needed
    if is_frequent.any():
        places = index.places[index.by_place(is_frequent)]
        runs = index_runs(terms, places[places & 3 == 0] >> 2, run_length)
        run_starts, run_stops = (each + len(postings) for each in _rivals(runs, first_source))
        starts, stops = (
            np.append(np.where(is_frequent, stops, starts), run_starts),
            np.append(stops, run_stops),
        )
        texts = postings = np.append(texts, runs.texts)
        weights = np.append(weights, np.diff(runs.starts) * seeds_needed)
    (useful,) = (starts < stops).nonzero()
    rows = by_text(texts[useful], len(terms.texts), starts[useful], stops[useful], weights[useful])
    return Ballots(*rows, postings, seeds_needed * runs_needed)


def _rivals(index: SeedIndex, first_source: int | None) -> tuple[Numbers, Numbers]:
    """By posting, the start and stop of the postings that it may pair with."""
    stops = index.firsts[index.seeds + 1]
    if first_source is None:
        return np.arange(1, len(stops) + 1), stops
    return (index.firsts[:-1] + index.texts_before(first_source))[index.seeds], stops
