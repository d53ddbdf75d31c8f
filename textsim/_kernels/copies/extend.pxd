"""Grows two texts' hits into passages. The twin states the rules."""

from libc.stdint cimport int64_t, uint32_t, uint64_t
from libc.string cimport memcpy

from ..common.interrupt cimport WorkCounter, poll_interrupt
from ..common.memory cimport Buffer, ensure_capacity
from .seeds cimport first_term, last_term


cdef struct Rules:
    int64_t least, gap, smallest_gap, neighbours, drift, support, percent


cdef struct Cluster:
    Py_ssize_t start, stop  # among the hits
    int64_t gap
    bint is_trimmed


cdef struct Extent:
    int64_t first, last, covered


cdef struct Found:
    int64_t left, right, covered, left_first, left_last, right_first, right_last


cdef struct Growth:
    Rules rules
    Buffer hits, spare, waiting, found
    Py_ssize_t waiting_count, found_count
    WorkCounter work


cdef inline void sort_hits(uint64_t* hits, Py_ssize_t count, uint64_t* spare) noexcept nogil:
    """A merge sort, which costs little where the halves are in order, as a copy's hits mostly are."""
    cdef Py_ssize_t i = 0, j, at = 0, half = count // 2
    cdef uint64_t hit
    cdef bint takes_later
    if count <= 8:
        for i in range(1, count):
            hit, j = hits[i], i
            while j and hits[j - 1] > hit:
                hits[j], j = hits[j - 1], j - 1
            hits[j] = hit
        return
    sort_hits(hits, half, spare)
    sort_hits(hits + half, count - half, spare)
    if hits[half - 1] <= hits[half]:
        return
    memcpy(spare, hits, half * sizeof(uint64_t))
    j = half
    while i < half and j < count:
        takes_later = hits[j] < spare[i]
        hits[at] = hits[j] if takes_later else spare[i]
        at, i, j = at + 1, i + (not takes_later), j + takes_later
    memcpy(hits + at, spare + i, (half - i) * sizeof(uint64_t))


cdef inline void swap_sides(uint64_t* hits, Py_ssize_t count) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(count):
        hits[i] = hits[i] << 32 | hits[i] >> 32


cdef inline int postpone(Growth* growth, Cluster cluster) except -1 nogil:
    if 8 * (cluster.stop - cluster.start) >= growth.rules.least:  # a hit covers eight half words at most
        ensure_capacity(&growth.waiting, (growth.waiting_count + 1) * sizeof(Cluster))
        (<Cluster*>growth.waiting.data)[growth.waiting_count] = cluster
        growth.waiting_count += 1
    return 0


cdef inline int split_at_gaps(
    Growth* growth, Cluster cluster, const int64_t* sizes, Extent* extent
) except -1 nogil:
    """Sort by the high side. Postpone its parts and return 1, or else measure the whole."""
    cdef uint64_t* hits = <uint64_t*>growth.hits.data
    cdef Py_ssize_t i, start = cluster.start
    cdef int64_t first, last
    sort_hits(hits + start, cluster.stop - start, <uint64_t*>growth.spare.data)
    first = first_term(hits[start] >> 32)
    extent[0] = Extent(first, first - 1, 0)
    for i in range(cluster.start, cluster.stop):
        first, last = first_term(hits[i] >> 32), last_term(hits[i] >> 32)
        if first - extent.last > cluster.gap:
            postpone(growth, Cluster(start, i, cluster.gap, cluster.is_trimmed))
            start = i
        if last > extent.last:
            extent.covered += sizes[last + 1] - sizes[max(first, extent.last + 1)]
            extent.last = last
    if start > cluster.start:
        postpone(growth, Cluster(start, cluster.stop, cluster.gap, cluster.is_trimmed))
    return start > cluster.start


cdef inline Py_ssize_t drop_strays(
    uint64_t* hits, Py_ssize_t count, int64_t* diagonals, Rules rules
) noexcept nogil:
    """Keep the hits that are near their neighbours' median diagonal, or near many. Return their count."""
    cdef Py_ssize_t i, j, start, stop, above, below, kept = 0
    cdef int64_t lowest = 0, highest = 0
    for i in range(count):
        diagonals[i] = first_term(hits[i] >> 32) - first_term(<uint32_t>hits[i])
        lowest, highest = min(lowest, diagonals[i] - diagonals[0]), max(highest, diagonals[i] - diagonals[0])
    if highest - lowest <= rules.drift:
        return count
    for i in range(count):
        start, stop, above, below = max(0, i - rules.neighbours), min(count, i + rules.neighbours + 1), 0, 0
        for j in range(start, stop):
            above += diagonals[j] > diagonals[i] + rules.drift
            below += diagonals[j] < diagonals[i] - rules.drift
        hits[kept] = hits[i]
        kept += 2 * max(above, below) <= stop - start or stop - start - above - below >= rules.support
    return kept


cdef inline int extend_hits(
    Growth* growth, Py_ssize_t count, Found pair, const int64_t* left_sizes, const int64_t* right_sizes
) except -1 nogil:
    """Add the passages of `count` hits to `found`. The sizes are running totals of half words, by term."""
    cdef Cluster cluster
    cdef Extent left, right
    cdef uint64_t* hits
    cdef Py_ssize_t kept
    cdef int64_t spanned
    cdef bint is_split
    ensure_capacity(&growth.spare, count * sizeof(uint64_t))
    postpone(growth, Cluster(0, count, growth.rules.gap, False))
    while growth.waiting_count:
        growth.waiting_count -= 1
        cluster = (<Cluster*>growth.waiting.data)[growth.waiting_count]
        hits, count = <uint64_t*>growth.hits.data + cluster.start, cluster.stop - cluster.start
        poll_interrupt(&growth.work, 20 * count)
        if split_at_gaps(growth, cluster, left_sizes, &left) or left.covered < growth.rules.least:
            continue
        swap_sides(hits, count)
        is_split = split_at_gaps(growth, cluster, right_sizes, &right)
        swap_sides(hits, count)
        if is_split or right.covered < growth.rules.least:
            continue
        kept = count
        if not cluster.is_trimmed:
            kept = drop_strays(hits, count, <int64_t*>growth.spare.data, growth.rules)
        pair.covered = min(left.covered, right.covered)
        spanned = left_sizes[left.last + 1] - left_sizes[left.first]
        spanned += right_sizes[right.last + 1] - right_sizes[right.first]
        if kept < count:
            postpone(growth, Cluster(cluster.start, cluster.start + kept, cluster.gap, True))
        elif 200 * pair.covered >= growth.rules.percent * spanned:
            pair.left_first, pair.left_last = left.first, left.last
            pair.right_first, pair.right_last = right.first, right.last
            ensure_capacity(&growth.found, (growth.found_count + 1) * sizeof(Found))
            (<Found*>growth.found.data)[growth.found_count] = pair
            growth.found_count += 1
        elif cluster.gap > growth.rules.smallest_gap:
            postpone(growth, Cluster(cluster.start, cluster.stop, cluster.gap // 2, False))
    return 0
