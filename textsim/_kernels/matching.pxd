"""Scores a shortlist exactly, and puts its matches in the order of the result."""

from libc.stdint cimport int64_t

from textsim._kernels.candidates cimport Search
from textsim._kernels.memory cimport reserve
from textsim._kernels.ranking cimport Hit, Ranking, set_least_score, write_in_order
from textsim._kernels.shortlist cimport Candidate, Shortlist, drop_outrun
from textsim._kernels.simd cimport prefetch
from textsim._kernels.vectors cimport Vectors, exact_score, spread


cdef struct Results:
    Hit* hits
    Py_ssize_t count, capacity
    Ranking ranking  # one query's, unordered


cdef inline void prefetch_row(const Vectors* rows, Py_ssize_t row) noexcept nogil:
    cdef int64_t entry = rows.offsets[row], end = min(entry + 128, rows.offsets[row + 1])
    prefetch(rows.squares + row)
    while entry < end:
        prefetch(rows.terms + entry)
        prefetch(rows.counts + entry)
        entry += 16


cdef inline Py_ssize_t settle(
    Results* results, const Search* search, Py_ssize_t row, Shortlist* shortlist, double least, double* dense
) except -1 nogil:
    """Append a query's matches to `results`, and return their number. `dense` has a zero a term."""
    cdef const Vectors* documents = search.documents
    cdef double square = search.queries.squares[row]
    cdef Ranking* ranking = &results.ranking
    cdef const Candidate* candidates = shortlist.candidates
    cdef Py_ssize_t i, count = 0
    cdef Hit hit
    drop_outrun(shortlist)
    if not shortlist.count:
        return 0
    reserve(&ranking.hits, &ranking.capacity, shortlist.count, sizeof(Hit))
    reserve(&results.hits, &results.capacity, results.count + shortlist.count, sizeof(Hit))
    for i in range(min(shortlist.count, 2)):
        prefetch_row(documents, candidates[i].document)
    spread(search.queries, row, dense, 1)
    for i in range(shortlist.count):
        if i + 2 < shortlist.count:
            prefetch_row(documents, candidates[i + 2].document)
        hit = Hit(0, candidates[i].document)
        if candidates[i].most > 0:
            hit.score = exact_score(&search.formula, dense, square, documents, hit.position)
        ranking.hits[count] = hit
        count += hit.score >= least
    spread(search.queries, row, dense, 0)
    ranking.count = count
    set_least_score(ranking, least)
    write_in_order(ranking, results.hits + results.count)
    count = min(count, shortlist.k or count)
    results.count += count
    return count
