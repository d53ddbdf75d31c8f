"""Keeps the documents that may be among one query's matches, judging by bounds on their closeness.

The floor is the threshold, or the k-th best lower bound so far if that is higher. A document is dropped only
when its upper bound is under the floor, so the exact scores of the rest hold every match and every tie.
"""

from libc.stdint cimport int32_t, int64_t

from textsim._kernels.memory cimport reserve


cdef struct Candidate:
    int32_t document
    float most


cdef struct Shortlist:
    Candidate* candidates
    Py_ssize_t count, capacity
    float floor
    Py_ssize_t k  # 0 for no limit
    float* best  # a min-heap of the k best lower bounds


cdef struct Match:
    double score
    int64_t document


cdef inline int offer(Shortlist* shortlist, int32_t document, float least, float most) except -1 nogil:
    cdef Py_ssize_t parent = 0, child = 1, k = shortlist.k
    cdef float* best = shortlist.best
    if most < shortlist.floor:
        return 0
    reserve(&shortlist.candidates, &shortlist.capacity, shortlist.count + 1, sizeof(Candidate))
    shortlist.candidates[shortlist.count] = Candidate(document, most)
    shortlist.count += 1
    if k and least > best[0]:
        while child < k:
            child += child + 1 < k and best[child + 1] < best[child]
            if best[child] >= least:
                break
            best[parent] = best[child]
            parent, child = child, 2 * child + 1
        best[parent] = least
        shortlist.floor = max(shortlist.floor, best[0])
    return 0


cdef inline Match* sort_matches(Match* matches, Match* spare, Py_ssize_t count) noexcept nogil:
    """Merge sort, by falling score and then by document. Returns the array that the result is in."""
    cdef Py_ssize_t run = 1, start, out
    cdef Match* left
    cdef Match* right
    cdef Match* middle
    cdef Match* end
    cdef bint overtakes
    while run < count:
        start = 0
        while start < count:
            left, out = matches + start, start
            right = middle = matches + min(start + run, count)
            end = matches + min(start + 2 * run, count)
            while left < middle and right < end:
                overtakes = (right.score > left.score) | ((right.score == left.score) & (right.document < left.document))
                spare[out] = (left + (right - left) * overtakes)[0]
                left, right, out = left + 1 - overtakes, right + overtakes, out + 1
            if left == middle:
                left, middle = right, end
            while left < middle:
                spare[out] = left[0]
                left, out = left + 1, out + 1
            start += 2 * run
        matches, spare, run = spare, matches, 2 * run
    return matches
