"""Keeps the documents that may be among one query's matches, judging by bounds on their closeness.

The floor is the threshold, or the k-th best lower bound so far if that is higher. A document is dropped only
when its upper bound is under the floor, so the exact scores of the rest hold every match and every tie.
"""

from libc.stdint cimport int32_t

from textsim._kernels.common.memory cimport reserve

cdef enum:
    MOST_SORTED = 16  # up to this k, a pass with no branch is quicker than a heap


cdef struct Candidate:
    int32_t document
    float most


cdef struct Shortlist:
    Candidate* candidates
    Py_ssize_t count, capacity
    float floor
    Py_ssize_t k  # 0 for no limit
    float* best  # the k best lower bounds, the least of them first


cdef inline void drop_outrun(Shortlist* shortlist) noexcept nogil:
    """Drop the candidates that the floor has passed since they were offered."""
    cdef Py_ssize_t i, kept = 0
    for i in range(shortlist.count):
        shortlist.candidates[kept] = shortlist.candidates[i]
        kept += shortlist.candidates[i].most >= shortlist.floor
    shortlist.count = kept


cdef inline void replace_least(float* best, Py_ssize_t k, float bound) noexcept nogil:
    cdef Py_ssize_t parent = 0, child = 1
    if k <= MOST_SORTED:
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


cdef inline int offer(Shortlist* shortlist, int32_t document, float least, float most) except -1 nogil:
    if most < shortlist.floor:
        return 0
    if shortlist.count == shortlist.capacity:
        drop_outrun(shortlist)
        reserve(&shortlist.candidates, &shortlist.capacity,
                max(shortlist.count * 3 // 2, 3 * min(shortlist.k, 32)) + 4, sizeof(Candidate))
    shortlist.candidates[shortlist.count] = Candidate(document, most)
    shortlist.count += 1
    if shortlist.k and least > shortlist.best[0]:
        replace_least(shortlist.best, shortlist.k, least)
        shortlist.floor = max(shortlist.floor, shortlist.best[0])
    return 0
