"""Copies the hits of each distinct query to every position at which it stands.

Invariant: in a self-join, a query's hits are those of its first copy, so they include every later copy's.
"""

from libc.stdint cimport int64_t

from ..common.interrupt cimport WorkCounter, poll_interrupt
from ..common.topk cimport Hit
from .distinct cimport NO_ITEM, DistinctStrings, copies_before


cdef enum ReportMode:
    EVERY_MATCH  # queries against choices
    LATER_ONLY  # a self-join that lists each pair once
    OTHERS_ONLY  # a self-join for the best k. It finds k + 1, since a string also matches itself

cdef struct QueryHits:
    const Hit* hits  # shape (count,), best first
    Py_ssize_t count


cdef inline bint is_reported(ReportMode mode, int64_t position, int64_t other) noexcept nogil:
    if mode == LATER_ONLY:
        return other > position
    return mode == EVERY_MATCH or other != position


cdef inline Py_ssize_t count_matches(
    const DistinctStrings* queries, const QueryHits* found, ReportMode mode
) noexcept nogil:
    """found: shape (queries.count,)."""
    cdef Py_ssize_t item, i, copies, total = 0
    for item in range(queries.count):
        copies = queries.starts[item + 1] - queries.starts[item]
        if mode == LATER_ONLY and copies > 1:
            for i in range(found[item].count):
                total += copies_before(queries, item, found[item].hits[i].position)
        else:
            total += copies * max(found[item].count - (mode == OTHERS_ONLY), 0)
    return total


cdef inline int write_matches(
    const DistinctStrings* queries, const QueryHits* found, ReportMode mode,
    int64_t[::1] left, int64_t[::1] right, double[::1] score,
) except -1 nogil:
    """Fill the three arrays, whose length `count_matches` gave."""
    cdef WorkCounter work = WorkCounter(0, NULL)
    cdef Py_ssize_t position, i, end, used = 0
    cdef QueryHits own
    for position in range(queries.rows):
        if queries.item_at[position] == NO_ITEM:
            continue
        own = found[queries.item_at[position]]
        end = min(used + own.count - (mode == OTHERS_ONLY), left.shape[0])
        for i in range(own.count):
            if used < end and is_reported(mode, position, own.hits[i].position):
                left[used], right[used], score[used] = position, own.hits[i].position, own.hits[i].score
                used += 1
        poll_interrupt(&work, own.count)
    return 0
