"""Keeps one query's k best matches, and sorts them: highest score first, then earliest position.

Invariant: a new hit must beat `kth_best`. That is the threshold until `k` hits are held. From then on the
hits form a binary heap with the worst on top, and `kth_best` is that one.
"""

from libc.stdint cimport INT64_MAX, int64_t
from libc.string cimport memcpy, memset

from .interrupt cimport WorkCounter, poll_interrupt
from .memory cimport reserve

cdef enum:
    STEPS_PER_HIT = 4  # what moving a hit adds to a WorkCounter
    INSERTION_SORT_HITS = 12  # at most
    BUCKET_SORT_HITS = 64  # at least
    MOST_BUCKETS = 2048

cdef struct Hit:
    double score
    int64_t position

cdef struct TopK:
    Hit* hits  # shape (capacity,); the owner frees it
    Py_ssize_t count, capacity, k
    Hit kth_best
    WorkCounter* work  # optional: lets Ctrl-C stop the ordering of millions of hits


cdef inline int count_work(const TopK* topk, Py_ssize_t hits) except -1 nogil:
    return 0 if topk.work == NULL else poll_interrupt(topk.work, hits * STEPS_PER_HIT)


cdef inline bint beats(Hit a, Hit b) noexcept nogil:
    return (a.score > b.score) | ((a.score == b.score) & (a.position < b.position))


cdef inline void set_least_score(TopK* topk, double score) noexcept nogil:
    topk.kth_best.score = score
    topk.kth_best.position = INT64_MAX


cdef inline void sift_down(Hit* heap, Py_ssize_t count, Py_ssize_t at, Hit hit) noexcept nogil:
    cdef Py_ssize_t child = 2 * at + 1
    while child < count:
        child += child + 1 < count and beats(heap[child], heap[child + 1])
        if not beats(hit, heap[child]):
            break
        heap[at] = heap[child]
        at = child
        child = 2 * at + 1
    heap[at] = hit


cdef inline int add_hit(TopK* topk, Hit hit) except -1 nogil:
    """Keep a hit that beats `kth_best`, in place of the worst one if `k` are held."""
    cdef Py_ssize_t at
    if topk.count == topk.k:
        sift_down(topk.hits, topk.k, 0, hit)
    else:
        reserve(&topk.hits, &topk.capacity, max(topk.count + 1, min(topk.k, 16)), sizeof(Hit))
        topk.hits[topk.count] = hit
        topk.count += 1
        if topk.count < topk.k:
            return 0
        for at in reversed(range(topk.k // 2)):
            sift_down(topk.hits, topk.k, at, topk.hits[at])
            count_work(topk, 1)
    topk.kth_best = topk.hits[0]
    return 0


cdef inline int merge_sort(const TopK* topk, Hit* hits, Py_ssize_t count) except -1 nogil:
    """Sort `hits`, with `topk.hits` as the work array. Takes linear time on a few sorted runs."""
    cdef Hit* spare = topk.hits
    cdef Py_ssize_t left, right, at, middle = count // 2
    cdef bint from_right
    cdef Hit hit
    if count <= INSERTION_SORT_HITS:
        for right in range(1, count):
            hit = hits[right]
            at = right
            while at and beats(hit, hits[at - 1]):
                hits[at] = hits[at - 1]
                at -= 1
            hits[at] = hit
        return count_work(topk, count)
    merge_sort(topk, hits, middle)
    merge_sort(topk, hits + middle, count - middle)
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
            count_work(topk, 0xFFFF)
    memcpy(hits + at, spare + left, (middle - left) * sizeof(Hit))
    return count_work(topk, count & 0xFFFF)


cdef inline Py_ssize_t bucket_of(double score, double highest, double scale, double last) noexcept nogil:
    """From 0 to `last` for any score, NaN too."""
    cdef double bucket = (highest - score) * scale
    return <Py_ssize_t>min(bucket, last) if bucket > 0 else 0


cdef inline int write_in_order(TopK* topk, double highest, Hit* out) except -1 nogil:
    """Move the hits to `out`, sorted: by a stable bucket sort on the score, then a merge sort of each bucket.

    The buckets divide the range of scores from `kth_best` to `highest`. A score outside that range goes to
    the first or last bucket, which costs only time.
    """
    cdef Py_ssize_t[MOST_BUCKETS + 2] ends
    cdef Py_ssize_t i, bucket, start = 0, count = topk.count, buckets = min(count // 2, MOST_BUCKETS)
    cdef Hit* hits = topk.hits
    cdef double scale = buckets / max(highest - topk.kth_best.score, 0.001)
    if count < BUCKET_SORT_HITS:
        for i in range(count):
            out[i] = hits[i]
        return merge_sort(topk, out, count)
    memset(ends, 0, (buckets + 2) * sizeof(Py_ssize_t))
    for i in range(count):
        ends[bucket_of(hits[i].score, highest, scale, buckets) + 1] += 1
    for bucket in range(buckets):
        ends[bucket + 1] += ends[bucket]
    for i in range(count):
        bucket = bucket_of(hits[i].score, highest, scale, buckets)
        out[ends[bucket]] = hits[i]
        ends[bucket] += 1
        count_work(topk, 1)
    for bucket in range(buckets + 1):
        merge_sort(topk, out + start, ends[bucket] - start)
        start = ends[bucket]
    return 0
