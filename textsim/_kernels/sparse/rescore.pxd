"""Verification: scores candidates exactly, and appends those that match to the result."""

from libc.stdint cimport int64_t

from ..common.memory cimport reserve
from ..common.simd cimport prefetch
from ..common.topk cimport Hit, TopK, set_least_score
from .batched_dot cimport BatchedDots, batched_dot, gather_documents, multiply_documents
from .candidates cimport CandidateList, SparseCandidate, prune_candidates
from .csr cimport CsrRows, scatter
from .matches cimport DocumentHits, MatchLimits, append_best
from .measures cimport exact_score, score_of_dot
from .query cimport SparseSearch


cdef struct Rescorer:
    DocumentHits found
    TopK topk  # one query's scored candidates, unordered
    BatchedDots dots


cdef inline void prefetch_row(const CsrRows* rows, Py_ssize_t row) noexcept nogil:
    cdef int64_t entry = rows.offsets[row], end = min(entry + 128, rows.offsets[row + 1])
    prefetch(rows.squares + row)
    while entry < end:
        prefetch(rows.terms + entry)
        prefetch(rows.counts + entry)
        entry += 16


cdef inline void score_one_by_one(
    Hit* hits, const SparseSearch* search, Py_ssize_t row, const CandidateList* candidates, double* dense
) noexcept nogil:
    cdef const CsrRows* documents = search.documents
    cdef const SparseCandidate* items = candidates.items
    cdef double square = search.queries.squares[row]
    cdef Py_ssize_t i
    for i in range(min(candidates.count, 2)):
        prefetch_row(documents, items[i].document)
    scatter(search.queries, row, dense, 1)
    for i in range(candidates.count):
        if i + 2 < candidates.count:
            prefetch_row(documents, items[i + 2].document)
        hits[i] = Hit(0, items[i].document)
        if items[i].upper > 0:
            hits[i].score = exact_score(search.measure, dense, square, documents, hits[i].position)
    scatter(search.queries, row, dense, 0)


cdef inline void score_from_lane(
    Hit* hits, const SparseSearch* search, Py_ssize_t row, const CandidateList* candidates,
    const BatchedDots* dots, Py_ssize_t lane,
) noexcept nogil:
    cdef Py_ssize_t i, document
    cdef double square = search.queries.squares[row], product
    for i in range(candidates.count):
        document = candidates.items[i].document
        product = batched_dot(dots, document, lane) if candidates.items[i].upper > 0 else 0
        hits[i].position = document
        hits[i].score = score_of_dot(search.measure, product, square, search.documents.squares[document])


cdef inline Py_ssize_t keep_matches(
    Rescorer* rescorer, Py_ssize_t scored, const MatchLimits* limits
) except -1 nogil:
    """Append the best of the scored candidates that reach the threshold, and return their number."""
    cdef TopK* topk = &rescorer.topk
    cdef Py_ssize_t i, count = 0
    for i in range(scored):
        topk.hits[count] = topk.hits[i]
        count += topk.hits[i].score >= limits.least
    topk.count = count
    set_least_score(topk, limits.least)
    return append_best(&rescorer.found, topk, limits)


cdef inline int rescore(
    Rescorer* rescorer, const SparseSearch* search, Py_ssize_t first, Py_ssize_t lanes, CandidateList** lists,
    double* dense, int64_t* sizes,
) except -1 nogil:
    """Append the matches of up to EXACT_LANES queries from `first` on, and write their numbers to `sizes`.

    dense: work array of shape (term_count,), all zero on entry and on return.
    """
    cdef TopK* topk = &rescorer.topk
    cdef Py_ssize_t lane
    for lane in range(lanes):
        prune_candidates(lists[lane])
    cdef bint shared = gather_documents(&rescorer.dots, search, lists, lanes)
    if shared:
        multiply_documents(&rescorer.dots, search, first, lanes, <int64_t*>dense)
    for lane in range(lanes):
        if not lists[lane].count:
            continue
        reserve(&topk.hits, &topk.capacity, lists[lane].count, sizeof(Hit))
        if shared:
            score_from_lane(topk.hits, search, first + lane, lists[lane], &rescorer.dots, lane)
        else:
            score_one_by_one(topk.hits, search, first + lane, lists[lane], dense)
        sizes[lane] = keep_matches(rescorer, lists[lane].count, &search.limits)
    return 0
