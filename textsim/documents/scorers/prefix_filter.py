"""The prefix filter for one search: when to try it, its shape, and how threads share building it."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from textsim._util.threads import map_blocks, worker_count
from textsim.documents.scorers.base import MatchLimits, compiled

_FEWEST_BUCKETS, _MOST_BUCKETS, _MOST_PARTS = 64, 1024, 16
_BUCKETS_PER_TERM = 1.6  # of a mean document, at a floor of 1; a lower floor needs a tighter bound
# The limit over the floor, at floors of 0 and 1. A higher one shortens the lists, but lets more through.
_LIMIT_SHARES = 0.78, 0.98
_FEWEST_ENTRIES_PER_THREAD = 50_000
_MOST_SAMPLED, _SAMPLED_ONE_IN = 512, 64  # queries
_NANOSECONDS_PER_ENTRY = 350  # at a floor of 0; the time falls with the square of the floor's distance from 1


def least_nanoseconds(entries: int, floor: float) -> float:
    """What a prefix filter is expected to take at best, before it is built and can be sampled."""
    return entries * _NANOSECONDS_PER_ENTRY * (1 - floor) ** 2


def prefix_searcher(
    queries: Any,
    documents: Any,
    frequencies: NDArray[np.int64],
    measure: str,
    limits: MatchLimits,
    workers: int | None,
) -> Any:
    floor = compiled.sparse.closeness_floor(measure, limits.least)
    terms = documents.entry_count / max(len(documents), 1)
    buckets = 2 ** math.ceil(
        math.log2(min(max(_BUCKETS_PER_TERM * terms / floor, _FEWEST_BUCKETS), _MOST_BUCKETS))
    )
    parts = min(worker_count(workers), documents.entry_count // _FEWEST_ENTRIES_PER_THREAD)
    if limits.among == "later":  # more parts skip more postings, but each is one more lookup for a term
        parts = max(parts, round(math.sqrt(len(documents)) * (1 - floor) * min(terms, 40) / 1000))
    parts = min(max(parts, 1), _MOST_PARTS)
    limit_share = np.interp(floor, (0, 1), _LIMIT_SHARES)
    index = compiled.sparse.PrefixFilter(documents, frequencies, measure, limits, limit_share, buckets, parts)
    map_blocks(lambda part, _: index.build(part), parts, 1, workers)
    searcher = compiled.sparse.SparseSearcher(documents, measure, "prefix_filter", index)
    searcher.sample(queries, limits, max(len(queries) // _MOST_SAMPLED, _SAMPLED_ONE_IN))
    return searcher
