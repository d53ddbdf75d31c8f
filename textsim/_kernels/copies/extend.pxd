"""Grows two texts' hits into passages. The twin states the rules."""

from libc.stdint cimport INT64_MAX, int64_t, uint32_t, uint64_t
from libc.string cimport memcpy

from ..common.interrupt cimport WorkCounter, poll_interrupt
from ..common.memory cimport Buffer, ensure_capacity
from .seeds cimport first_term, last_term


cdef struct Rules:
    int64_t least, least_seeded, gap, tight_gap, tight_percent, smallest_gap, jump, percent
    int64_t neighbours, drift, support, margin, shared_percent


cdef struct Cluster:
    Py_ssize_t start, stop  # among the hits
    int64_t gap
    bint is_trimmed


cdef struct Extent:
    int64_t first, last, covered
    int64_t holes, in_holes  # the gaps that are wider than `tight_gap`, and their size


cdef struct Side:
    const uint64_t* terms
    const int64_t* sizes  # the running total of quarter words, by term
    int64_t count


cdef struct Found:
    int64_t left, right, covered, left_first, left_last, right_first, right_last


cdef struct Growth:
    Rules rules
    Buffer hits, spare, waiting, found
    Py_ssize_t waiting_count, found_count
    WorkCounter work


cdef inline void sort_values(uint64_t* values, Py_ssize_t count, uint64_t* spare) noexcept nogil:
    """A merge sort, which costs little where the halves are in order, as a copy's hits mostly are."""
    cdef Py_ssize_t i = 0, j, at = 0, half = count // 2
    cdef uint64_t value
    cdef bint takes_later
    if count <= 8:
        for i in range(1, count):
            value, j = values[i], i
            while j and values[j - 1] > value:
                values[j], j = values[j - 1], j - 1
            values[j] = value
        return
    sort_values(values, half, spare)
    sort_values(values + half, count - half, spare)
    if values[half - 1] <= values[half]:
        return
    memcpy(spare, values, half * sizeof(uint64_t))
    j = half
    while i < half and j < count:
        takes_later = values[j] < spare[i]
        values[at] = values[j] if takes_later else spare[i]
        at, i, j = at + 1, i + (not takes_later), j + takes_later
    memcpy(values + at, spare + i, (half - i) * sizeof(uint64_t))


cdef inline void swap_sides(uint64_t* hits, Py_ssize_t count) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(count):
        hits[i] = hits[i] << 32 | hits[i] >> 32


cdef inline int postpone(Growth* growth, Cluster cluster) except -1 nogil:
    # A hit covers 16 quarter words at most.
    if 16 * (cluster.stop - cluster.start) >= growth.rules.least_seeded:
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
    sort_values(hits + start, cluster.stop - start, <uint64_t*>growth.spare.data)
    first = first_term(hits[start] >> 32)
    extent[0] = Extent(first, first - 1, 0, 0, 0)
    for i in range(cluster.start, cluster.stop):
        first, last = first_term(hits[i] >> 32), last_term(hits[i] >> 32)
        if first - extent.last > cluster.gap:
            postpone(growth, Cluster(start, i, cluster.gap, cluster.is_trimmed))
            start = i
        if first - extent.last > growth.rules.tight_gap:
            extent.holes += 1
            extent.in_holes += sizes[first] - sizes[extent.last + 1]
        if last > extent.last:
            extent.covered += sizes[last + 1] - sizes[max(first, extent.last + 1)]
            extent.last = last
    if start > cluster.start:
        postpone(growth, Cluster(start, cluster.stop, cluster.gap, cluster.is_trimmed))
    return start > cluster.start


cdef inline int split_at_jumps(Growth* growth, Cluster cluster) except -1 nogil:
    """Postpone the parts whose diagonals are far apart and return 1, if there are several."""
    cdef uint64_t* hits = <uint64_t*>growth.hits.data
    cdef uint64_t middle = <uint64_t>1 << 63
    cdef Py_ssize_t i, start = cluster.start
    cdef int64_t diagonal, lowest = INT64_MAX, highest = 0, last, jump = 4 * growth.rules.jump
    for i in range(cluster.start, cluster.stop):
        hits[i] += middle - (hits[i] << 32)  # the high half becomes the difference of the places
        diagonal = hits[i] >> 32
        lowest, highest = min(lowest, diagonal), max(highest, diagonal)
    if highest - lowest > jump:
        sort_values(hits + start, cluster.stop - start, <uint64_t*>growth.spare.data)
    last = lowest
    for i in range(cluster.start, cluster.stop):
        diagonal = hits[i] >> 32
        if diagonal - last > jump:
            postpone(growth, Cluster(start, i, cluster.gap, cluster.is_trimmed))
            start = i
        hits[i], last = hits[i] + (hits[i] << 32) - middle, diagonal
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


cdef inline bint is_patchwork(Extent side, const int64_t* sizes, Rules rules) noexcept nogil:
    cdef int64_t pieces = sizes[side.last + 1] - sizes[side.first] - side.in_holes
    if not side.holes or side.covered < rules.least * (side.holes + 1):
        return False
    return 100 * side.covered >= rules.tight_percent * pieces


cdef inline int share_enough(Growth* growth, const Side* sides, Extent left, Extent right) except -1 nogil:
    """Whether two stretches with their margins have enough terms in common, in whatever order."""
    cdef Rules rules = growth.rules
    cdef int64_t a = max(0, left.first - rules.margin), b = max(0, right.first - rules.margin)
    cdef int64_t a_count = min(sides[0].count, left.last + 1 + rules.margin) - a
    cdef int64_t b_count = min(sides[1].count, right.last + 1 + rules.margin) - b
    cdef int64_t count = a_count + b_count, i = 0, j = a_count, shared = 0
    cdef int64_t spanned = sides[0].sizes[a + a_count] - sides[0].sizes[a]
    cdef uint64_t* terms = <uint64_t*>ensure_capacity(&growth.spare, 2 * count * sizeof(uint64_t))
    spanned += sides[1].sizes[b + b_count] - sides[1].sizes[b]
    memcpy(terms, sides[0].terms + a, a_count * sizeof(uint64_t))
    memcpy(terms + a_count, sides[1].terms + b, b_count * sizeof(uint64_t))
    sort_values(terms, a_count, terms + count)
    sort_values(terms + a_count, b_count, terms + count)
    while i < a_count and j < count:
        shared, i, j = shared + (terms[i] == terms[j]), i + (terms[i] <= terms[j]), j + (terms[j] <= terms[i])
    return shared * spanned >= rules.least * count and 200 * shared >= rules.shared_percent * count


cdef inline int extend_hits(Growth* growth, Py_ssize_t count, Found pair, const Side* sides) except -1 nogil:
    """Add the passages of `count` hits to `found`."""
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
        is_split = split_at_jumps(growth, cluster) or split_at_gaps(growth, cluster, sides[0].sizes, &left)
        if is_split or left.covered < growth.rules.least_seeded:
            continue
        swap_sides(hits, count)
        is_split = split_at_gaps(growth, cluster, sides[1].sizes, &right)
        swap_sides(hits, count)
        if is_split or right.covered < growth.rules.least_seeded:
            continue
        kept = count
        if not cluster.is_trimmed:
            kept = drop_strays(hits, count, <int64_t*>growth.spare.data, growth.rules)
        pair.covered = min(left.covered, right.covered)
        spanned = sides[0].sizes[left.last + 1] - sides[0].sizes[left.first]
        spanned += sides[1].sizes[right.last + 1] - sides[1].sizes[right.first]
        if kept < count:
            postpone(growth, Cluster(cluster.start, cluster.start + kept, cluster.gap, True))
        elif is_patchwork(left, sides[0].sizes, growth.rules) or is_patchwork(
            right, sides[1].sizes, growth.rules
        ):
            postpone(growth, Cluster(cluster.start, cluster.stop, growth.rules.tight_gap, True))
        elif 200 * pair.covered >= growth.rules.percent * spanned:
            if pair.covered < growth.rules.least and not share_enough(growth, sides, left, right):
                continue
            pair.left_first, pair.left_last = left.first, left.last
            pair.right_first, pair.right_last = right.first, right.last
            ensure_capacity(&growth.found, (growth.found_count + 1) * sizeof(Found))
            (<Found*>growth.found.data)[growth.found_count] = pair
            growth.found_count += 1
        elif cluster.gap > growth.rules.smallest_gap:
            postpone(growth, Cluster(cluster.start, cluster.stop, cluster.gap // 2, False))
    return 0
