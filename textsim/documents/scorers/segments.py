"""Keeps an index of a growing corpus in a few segments, so that an added row costs no more than its share.

Each segment is at least twice as large as the next. A new one takes in the earlier ones that are not, so a
row is indexed a logarithmic number of times.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import takewhile
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from textsim.text.ragged import Counts

_SMALLEST = 1000  # rows and entries: up to this, building a segment is mostly overhead


@dataclass
class CountRows:
    """Documents or queries, for a searcher that weighs them itself."""

    counts: Counts

    def __len__(self) -> int:
        return len(self.counts.offsets) - 1


class Segment(NamedTuple):
    start: int
    stop: int
    basis: float  # what its weights rest on, as it was then: the mean length or the number of documents
    index: Any


class LocalRows(NamedTuple):
    """A run of rows. If they have few of the corpus's terms, they number those afresh."""

    first: int
    rows: Counts
    term_count: int
    vocabulary: NDArray[np.int32] | None  # the corpus's number for each term, if that is another


def covering(
    segments: Sequence[Segment],
    rows: Counts,
    basis: float,
    most_drift: float,
    build: Callable[[LocalRows], Any],
) -> list[Segment]:
    """Segments for all the `rows`: those whose basis is within a factor of `most_drift`, and a new one."""
    count = len(rows.offsets) - 1

    def is_fit(segment: Segment) -> bool:
        return segment.stop <= count and 1 / most_drift <= segment.basis / basis <= most_drift

    def size(start: int, stop: int) -> int:
        return int(rows.offsets.item(stop) - rows.offsets.item(start)) + stop - start

    kept = list(takewhile(is_fit, segments))
    start = kept[-1].stop if kept else 0
    if start == count:
        return kept
    while kept and size(kept[-1].start, start) < max(2 * size(start, count), _SMALLEST):
        start = kept.pop().start
    return [*kept, Segment(start, count, basis, build(_local_rows(rows, start)))]


def rows_from(rows: Counts, start: int) -> Counts:
    first = rows.offsets[start]
    return Counts(rows.offsets[start:] - first, rows.terms[first:], rows.counts[first:])


def _local_rows(rows: Counts, start: int) -> LocalRows:
    rows = rows_from(rows, start)
    term_count = int(rows.terms.max(initial=0)) + 1
    if term_count <= 4 * len(rows.terms) + 1:
        return LocalRows(start, rows, term_count, None)
    vocabulary, terms = np.unique(rows.terms, return_inverse=True)
    return LocalRows(start, rows._replace(terms=terms.astype(np.int32)), len(vocabulary), vocabulary)
