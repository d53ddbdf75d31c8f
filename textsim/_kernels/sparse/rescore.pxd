"""Scores shortlists exactly, and puts their matches in the order of the result."""

from libc.stdint cimport int64_t

from textsim._kernels.common.memory cimport reserve
from textsim._kernels.common.simd cimport prefetch
from textsim._kernels.common.topk cimport Hit, TopK, set_least_score, write_in_order
from textsim._kernels.sparse.batched_dot cimport SharedDots, gather_documents, multiply_documents, shared_dot
from textsim._kernels.sparse.candidates cimport Candidate, Shortlist, drop_outrun
from textsim._kernels.sparse.csr cimport Vectors, exact_score, score_of_dot, spread
from textsim._kernels.sparse.query cimport Search


cdef struct Results:
    Hit* hits
    Py_ssize_t count, capacity
    TopK ranking  # one query's, unordered
    SharedDots dots


cdef inline void prefetch_row(const Vectors* rows, Py_ssize_t row) noexcept nogil:
    cdef int64_t entry = rows.offsets[row], end = min(entry + 128, rows.offsets[row + 1])
    prefetch(rows.squares + row)
    while entry < end:
        prefetch(rows.terms + entry)
        prefetch(rows.counts + entry)
        entry += 16


cdef inline void score_alone(
    Hit* hits, const Search* search, Py_ssize_t row, const Shortlist* shortlist, double* dense
) noexcept nogil:
    cdef const Vectors* documents = search.documents
    cdef const Candidate* candidates = shortlist.candidates
    cdef double square = search.queries.squares[row]
    cdef Py_ssize_t i
    for i in range(min(shortlist.count, 2)):
        prefetch_row(documents, candidates[i].document)
    spread(search.queries, row, dense, 1)
    for i in range(shortlist.count):
        if i + 2 < shortlist.count:
            prefetch_row(documents, candidates[i + 2].document)
        hits[i] = Hit(0, candidates[i].document)
        if candidates[i].most > 0:
            hits[i].score = exact_score(&search.formula, dense, square, documents, hits[i].position)
    spread(search.queries, row, dense, 0)


cdef inline void score_from_lane(
    Hit* hits, const Search* search, Py_ssize_t row, const Shortlist* shortlist, const SharedDots* dots,
    Py_ssize_t lane,
) noexcept nogil:
    cdef Py_ssize_t i, document
    cdef double square = search.queries.squares[row], product
    for i in range(shortlist.count):
        document = shortlist.candidates[i].document
        product = shared_dot(dots, document, lane) if shortlist.candidates[i].most > 0 else 0
        hits[i].position = document
        hits[i].score = score_of_dot(&search.formula, product, square, search.documents.squares[document])


cdef inline Py_ssize_t keep_matches(
    Results* results, const Shortlist* shortlist, double least
) except -1 nogil:
    """Append those of the scored shortlist that match to the results, and return their number."""
    cdef TopK* ranking = &results.ranking
    cdef Py_ssize_t i, count = 0
    for i in range(shortlist.count):
        ranking.hits[count] = ranking.hits[i]
        count += ranking.hits[i].score >= least
    ranking.count = count
    reserve(&results.hits, &results.capacity, results.count + shortlist.count, sizeof(Hit))
    set_least_score(ranking, least)
    write_in_order(ranking, 1.0, results.hits + results.count)
    count = min(count, shortlist.k or count)
    results.count += count
    return count


cdef inline int settle(
    Results* results, const Search* search, Py_ssize_t first, Py_ssize_t lanes, Shortlist** shortlists,
    double least, double* dense, int64_t* found,
) except -1 nogil:
    """Append up to EXACT_LANES queries' matches, and count each one's. `dense` has a zero a term."""
    cdef TopK* ranking = &results.ranking
    cdef Py_ssize_t lane
    for lane in range(lanes):
        drop_outrun(shortlists[lane])
    cdef bint shared = gather_documents(&results.dots, search, shortlists, lanes)
    if shared:
        multiply_documents(&results.dots, search, first, lanes, <int64_t*>dense)
    for lane in range(lanes):
        if not shortlists[lane].count:
            continue
        reserve(&ranking.hits, &ranking.capacity, shortlists[lane].count, sizeof(Hit))
        if shared:
            score_from_lane(ranking.hits, search, first + lane, shortlists[lane], &results.dots, lane)
        else:
            score_alone(ranking.hits, search, first + lane, shortlists[lane], dense)
        found[lane] = keep_matches(results, shortlists[lane], least)
    return 0
