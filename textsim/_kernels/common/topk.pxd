"""Collects one query's matches, and puts them in order: best score first, then earliest position.

Invariant: `bar` is the hit that a new one must beat. Once `k` are held they form a heap with the worst on
top, and that is the bar.
"""

from libc.stdint cimport INT64_MAX, int64_t
from libc.string cimport memcpy, memset

from textsim._kernels.common.interrupt cimport WorkCounter, poll_interrupt
from textsim._kernels.common.memory cimport reserve

cdef enum:
    HIT_STEPS = 4
    MOST_INSERTED = 12
    FEWEST_BUCKETED = 64
    MOST_BUCKETS = 2048
    MOST_DIGIT_BITS = 11

cdef struct Hit:
    double score
    int64_t position

cdef struct TopK:
    Hit* hits
    Py_ssize_t count, capacity, k
    Hit kth_best
    WorkCounter* work  # optional: lets Ctrl-C stop the ordering of millions of hits


cdef inline int count_work(const TopK* ranking, Py_ssize_t hits) except -1 nogil:
    return 0 if ranking.work == NULL else poll_interrupt(ranking.work, hits * HIT_STEPS)


cdef inline bint beats(Hit a, Hit b) noexcept nogil:
    return (a.score > b.score) | ((a.score == b.score) & (a.position < b.position))


cdef inline void set_least_score(TopK* ranking, double score) noexcept nogil:
    ranking.kth_best.score = score
    ranking.kth_best.position = INT64_MAX


cdef inline void sink(Hit* heap, Py_ssize_t count, Py_ssize_t at, Hit hit) noexcept nogil:
    cdef Py_ssize_t child = 2 * at + 1
    while child < count:
        child += child + 1 < count and beats(heap[child], heap[child + 1])
        if not beats(hit, heap[child]):
            break
        heap[at] = heap[child]
        at = child
        child = 2 * at + 1
    heap[at] = hit


cdef inline int add_hit(TopK* ranking, Hit hit) except -1 nogil:
    """Take a hit that beats the bar."""
    cdef Py_ssize_t at
    if ranking.count == ranking.k:
        sink(ranking.hits, ranking.k, 0, hit)
    else:
        reserve(&ranking.hits, &ranking.capacity, max(ranking.count + 1, min(ranking.k, 16)), sizeof(Hit))
        ranking.hits[ranking.count] = hit
        ranking.count += 1
        if ranking.count < ranking.k:
            return 0
        for at in reversed(range(ranking.k // 2)):
            sink(ranking.hits, ranking.k, at, ranking.hits[at])
            count_work(ranking, 1)
    ranking.kth_best = ranking.hits[0]
    return 0


cdef inline int merge_sort(const TopK* ranking, Hit* hits, Py_ssize_t count) except -1 nogil:
    """Sort a copy of the ranking's hits, whose own room is spare: in linear time if they are a few runs."""
    cdef Hit* spare = ranking.hits
    cdef Py_ssize_t left, right, at, middle = count // 2
    cdef bint from_right
    cdef Hit hit
    if count <= MOST_INSERTED:
        for right in range(1, count):
            hit = hits[right]
            at = right
            while at and beats(hit, hits[at - 1]):
                hits[at] = hits[at - 1]
                at -= 1
            hits[at] = hit
        return count_work(ranking, count)
    merge_sort(ranking, hits, middle)
    merge_sort(ranking, hits + middle, count - middle)
    if beats(hits[middle - 1], hits[middle]):
        return 0
    memcpy(spare, hits, middle * sizeof(Hit))
    left = at = 0
    right = middle
    while left < middle and right < count:
        from_right = beats(hits[right], spare[left])
        hits[at] = (hits + right if from_right else spare + left)[0]
        right += from_right
        left += not from_right
        at += 1
        if not at & 0xFFFF:
            count_work(ranking, 0xFFFF)
    memcpy(hits + at, spare + left, (middle - left) * sizeof(Hit))
    return count_work(ranking, count & 0xFFFF)


cdef inline int deal_by_digit(
    const TopK* ranking, const Hit* hits, int shift, int bits, Hit* out
) except -1 nogil:
    cdef Py_ssize_t[(1 << MOST_DIGIT_BITS) + 1] places
    cdef Py_ssize_t i, digit, count = ranking.count, mask = (1 << bits) - 1
    memset(places, 0, (mask + 2) * sizeof(Py_ssize_t))
    for i in range(count):
        places[(hits[i].position >> shift & mask) + 1] += 1
    for digit in range(mask):
        places[digit + 1] += places[digit]
    for i in range(count):
        digit = hits[i].position >> shift & mask
        out[places[digit]] = hits[i]
        places[digit] += 1
    return count_work(ranking, count)


cdef inline int order_by_position(TopK* ranking, int64_t positions, Hit* spare) except -1 nogil:
    """Spare `write_in_order` its merging where many scores are equal, if two radix passes can."""
    cdef int bits = 1
    while positions >> 2 * bits:
        bits += 1
    if bits <= MOST_DIGIT_BITS and ranking.count >= max(1 << bits, FEWEST_BUCKETED):
        deal_by_digit(ranking, ranking.hits, 0, bits, spare)
        deal_by_digit(ranking, spare, bits, bits, ranking.hits)
    return 0


cdef inline int write_in_order(TopK* ranking, Hit* out) except -1 nogil:
    """Move the hits to `out`. Many are first dealt into buckets by score, which keeps their runs."""
    cdef Py_ssize_t[MOST_BUCKETS + 2] ends
    cdef Py_ssize_t i, bucket, start = 0, count = ranking.count, buckets = min(count // 2, MOST_BUCKETS)
    cdef Hit* hits = ranking.hits
    cdef double scale = buckets / max(1 - ranking.kth_best.score, 0.001)
    if count < FEWEST_BUCKETED:
        for i in range(count):
            out[i] = hits[i]
        return merge_sort(ranking, out, count)
    memset(ends, 0, (buckets + 2) * sizeof(Py_ssize_t))
    for i in range(count):
        ends[<Py_ssize_t>((1 - hits[i].score) * scale) + 1] += 1
    for bucket in range(buckets):
        ends[bucket + 1] += ends[bucket]
    for i in range(count):
        bucket = <Py_ssize_t>((1 - hits[i].score) * scale)
        out[ends[bucket]] = hits[i]
        ends[bucket] += 1
        count_work(ranking, 1)
    for bucket in range(buckets + 1):
        merge_sort(ranking, out + start, ends[bucket] - start)
        start = ends[bucket]
    return 0
