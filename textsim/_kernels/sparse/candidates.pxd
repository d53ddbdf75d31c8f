"""Keeps the documents that may be among one query's matches, judging by bounds on their closeness.

The floor is the threshold, or the k-th best lower bound so far if that is higher. A document is dropped only
when its upper bound is under the floor, so the exact scores of the rest hold every match and every tie.
"""

from libc.stdint cimport int32_t

from ..common.memory cimport reserve

cdef enum:
    LARGEST_SORTED_K = 16  # up to this k, a pass with no branch is quicker than a heap


cdef struct SparseCandidate:
    int32_t document
    float upper  # bound on its closeness


cdef struct CandidateList:
    SparseCandidate* items  # shape (capacity,); the owner frees it
    Py_ssize_t count, capacity
    float floor
    Py_ssize_t k  # 0 for no limit
    float* best  # shape (k,): the highest lower bounds so far, with the least at [0]


cdef inline void prune_candidates(CandidateList* candidates) noexcept nogil:
    """Drop those whose upper bound the floor has passed since they were added."""
    cdef Py_ssize_t i, kept = 0
    for i in range(candidates.count):
        candidates.items[kept] = candidates.items[i]
        kept += candidates.items[i].upper >= candidates.floor
    candidates.count = kept


cdef inline void keep_if_among_best(float* best, Py_ssize_t k, float bound) noexcept nogil:
    """Replace best[0] by a higher bound. `best` is sorted for a small k, and otherwise a min-heap."""
    cdef Py_ssize_t parent = 0, child = 1
    if k <= LARGEST_SORTED_K:
        for child in range(1, k):
            best[child - 1] = max(best[child - 1], min(best[child], bound))
        best[k - 1] = max(best[k - 1], bound)
        return
    while child < k:
        child += child + 1 < k and best[child + 1] < best[child]
        if best[child] >= bound:
            break
        best[parent] = best[child]
        parent, child = child, 2 * child + 1
    best[parent] = bound


cdef inline int add_candidate(
    CandidateList* candidates, int32_t document, float lower, float upper
) except -1 nogil:
    if upper < candidates.floor:
        return 0
    if candidates.count == candidates.capacity:
        prune_candidates(candidates)
        reserve(&candidates.items, &candidates.capacity,
                max(candidates.count * 3 // 2, 3 * min(candidates.k, 32)) + 4, sizeof(SparseCandidate))
    candidates.items[candidates.count] = SparseCandidate(document, upper)
    candidates.count += 1
    if candidates.k and lower > candidates.best[0]:
        keep_if_among_best(candidates.best, candidates.k, lower)
        candidates.floor = max(candidates.floor, candidates.best[0])
    return 0
