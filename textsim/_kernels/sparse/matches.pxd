"""Which matches a document search keeps, and the list that holds them. The phrase kernels use both too."""

from libc.stdint cimport int64_t

from ..common.memory cimport reserve
from ..common.topk cimport Hit, TopK, write_in_order

cdef enum:
    HITS_BETWEEN_PAUSES = 1 << 17  # a search then returns, so that its caller can check the result's size


cdef enum Among:
    ALL
    OTHERS  # the queries are the documents, and none matches itself
    LATER  # nor an earlier one


cdef struct MatchLimits:
    double least, highest  # the threshold, and the top of the measure's range
    Py_ssize_t k  # 0 for no limit
    Among among


cdef struct DocumentHits:
    Hit* hits  # query after query, each one's in order; the owner frees it
    Py_ssize_t count, capacity
    int64_t* sizes  # by query, from the search's first: how many hits it has


cdef inline MatchLimits read_limits(limits, Py_ssize_t document_count) except *:
    least, highest, k, among = limits
    cdef Among code = <Among><int>("all", "others", "later").index(among)
    return MatchLimits(least, highest, k if k < document_count else 0, code)


cdef inline Py_ssize_t first_allowed(const MatchLimits* limits, Py_ssize_t query) noexcept nogil:
    return query + 1 if limits.among == LATER else 0


cdef inline Py_ssize_t own_document(const MatchLimits* limits, Py_ssize_t query) noexcept nogil:
    """The document that is the query itself, or -1."""
    return -1 if limits.among == ALL else query


cdef inline Py_ssize_t append_best(
    DocumentHits* found, TopK* topk, const MatchLimits* limits
) except -1 nogil:
    """Append one query's best hits in order, and return their number."""
    cdef Py_ssize_t count = min(topk.count, limits.k or topk.count)
    if count:
        reserve(&found.hits, &found.capacity, found.count + topk.count, sizeof(Hit))
        write_in_order(topk, limits.highest, found.hits + found.count)
        found.count += count
    return count


cdef inline tuple as_arrays(const DocumentHits* found, Py_ssize_t start, Py_ssize_t stop):
    """What a `search` returns, once it has answered the queries from `start` to `stop`."""
    import numpy as np
    arrays = np.empty(found.count, np.int64), np.empty(found.count, np.int64), np.empty(found.count)
    cdef int64_t[::1] left = arrays[0], right = arrays[1]
    cdef double[::1] scores = arrays[2]
    cdef Py_ssize_t query, i, at = 0
    for query in range(start, stop):
        for i in range(at, at + found.sizes[query - start]):
            left[i], right[i], scores[i] = query, found.hits[i].position, found.hits[i].score
        at += found.sizes[query - start]
    return *arrays, stop
