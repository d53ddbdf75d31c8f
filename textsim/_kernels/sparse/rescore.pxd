"""Verification: scores candidates exactly, and appends those that match to the result."""

from libc.math cimport sqrt
from libc.stdint cimport int64_t, uint8_t

from ..common.memory cimport reserve
from ..common.simd cimport prefetch
from ..common.topk cimport Hit, TopK, set_least_score
from .batched_dot cimport BatchedDots, batched_dot, gather_documents, multiply_documents
from .candidates cimport CandidateList, SparseCandidate, prune_candidates
from .csr cimport CsrRows, dot, scatter
from .matches cimport DocumentHits, MatchLimits, append_best
from .measures cimport score_of_dot
from .query cimport SparseSearch
from .shared_terms cimport TERM_MARKS, mark_terms, marked_dot, searched_dot, sorted_size

cdef enum:
    FEWEST_MARKED = 20  # terms in a query, for marking them to pay
    ENTRIES_PER_SEARCH = 32  # what a binary search for one term costs
    ROWS_AHEAD = 4  # that are prefetched


cdef struct Rescorer:
    DocumentHits found
    TopK topk  # one query's scored candidates, unordered
    BatchedDots dots
    uint8_t marks[TERM_MARKS]  # all zero between queries


cdef inline void prefetch_row(const CsrRows* rows, Py_ssize_t row) noexcept nogil:
    cdef int64_t entry = rows.offsets[row], end = min(entry + 128, rows.offsets[row + 1])
    while entry < end:
        prefetch(rows.terms + entry)
        prefetch(rows.counts + entry)
        entry += 16


cdef inline void score_one_by_one(
    Rescorer* rescorer, const SparseSearch* search, Py_ssize_t row, const CandidateList* candidates,
    double* dense,
) noexcept nogil:
    cdef const CsrRows* documents = search.documents
    cdef const CsrRows* queries = search.queries
    cdef const SparseCandidate* items = candidates.items
    cdef Hit* hits = rescorer.topk.hits
    cdef double square = queries.squares[row], norms, product
    cdef Py_ssize_t i, document, size = queries.offsets[row + 1] - queries.offsets[row]
    cdef bint is_marked = size >= FEWEST_MARKED
    for i in range(min(candidates.count, <Py_ssize_t>ROWS_AHEAD)):
        prefetch_row(documents, items[i].document)
    for i in range(queries.offsets[row], queries.offsets[row + 1]):
        prefetch(dense + queries.terms[i])
    scatter(queries, row, dense, 1)
    if is_marked:
        mark_terms(queries, row, rescorer.marks, 1)
    for i in range(candidates.count):
        if i + ROWS_AHEAD < candidates.count:
            prefetch_row(documents, items[i + ROWS_AHEAD].document)
        document = items[i].document
        norms = sqrt(square * documents.squares[document])
        if items[i].upper <= 0:
            product = 0
        elif sorted_size(&search.long_documents, document) > ENTRIES_PER_SEARCH * size:
            product = searched_dot(queries, row, norms, documents, &search.long_documents, document)
        elif is_marked:
            product = marked_dot(dense, rescorer.marks, norms, documents, document)
        else:
            product = dot(dense, norms, documents, document)
        hits[i].position = document
        hits[i].score = score_of_dot(search.measure, product, square, documents.squares[document])
    if is_marked:
        mark_terms(queries, row, rescorer.marks, 0)
    scatter(queries, row, dense, 0)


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
    cdef Py_ssize_t lane, i
    for lane in range(lanes):
        prefetch(lists[lane].items)
    for lane in range(lanes):
        prune_candidates(lists[lane])
        for i in range(min(lists[lane].count, 16)):
            prefetch(search.documents.offsets + lists[lane].items[i].document)
            prefetch(search.documents.squares + lists[lane].items[i].document)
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
            score_one_by_one(rescorer, search, first + lane, lists[lane], dense)
        sizes[lane] = keep_matches(rescorer, lists[lane].count, &search.limits)
    return 0
