"""Sums one query's cosines with a tile of documents, in float32, and shortlists those that may match.

A sum is at most 1/128 too high through the columns' rounding, and off by the query's `slack` through its
own. Tiles are swept from the last to the first, so that a search of later documents alone can just stop.
"""

from libc.stdint cimport int32_t, int64_t, uint32_t

from textsim._kernels.common.memory cimport reserve
from textsim._kernels.common.simd cimport prefetch
from textsim._kernels.sparse.csr cimport Vectors, unit_scale, weight
from textsim._kernels.sparse.inverted_index cimport Posting, Postings
from textsim._kernels.sparse.query cimport Query, Search, consider


cdef extern from "sparse/term_at_a_time_simd.h" nogil:
    enum:
        COLUMNS_AT_ONCE
        MOST_HITS

    ctypedef struct Hit:
        int32_t lane
        float sum

    void add_columns(int level, float* sums, int start, int stop, const uint32_t** columns, float* scales)
    int take_hits(int level, float* sums, int* start, int stop, float floor, Hit* hits)


cdef struct Term:
    const Posting* next  # where its list goes on
    const Posting* tile_start
    int32_t column
    float weight


cdef struct Sweep:  # of one query
    Query* query
    Term* terms  # those with lists, then those with columns
    Py_ssize_t list_count, size, capacity
    float slack


cdef inline int look_up_terms(Sweep* sweep, const Postings* index, const Vectors* rows) except -1 nogil:
    cdef Py_ssize_t row = sweep.query.row, size = rows.offsets[row + 1] - rows.offsets[row]
    cdef double scale = unit_scale(rows, row)
    cdef int64_t entry
    cdef Term term
    reserve(&sweep.terms, &sweep.capacity, size, sizeof(Term))
    sweep.list_count, sweep.size, sweep.slack = 0, size, (size + 16) * 1.2e-7
    for entry in range(rows.offsets[row], rows.offsets[row + 1]):
        term.next = term.tile_start = index.lists + index.starts[rows.terms[entry]]
        term.column, term.weight = index.column_of[rows.terms[entry]], <float>(weight(rows, entry) * scale)
        if term.column < 0:
            prefetch(term.next)
            sweep.terms[sweep.list_count] = term
            sweep.list_count += 1
        else:
            size -= 1
            sweep.terms[size] = term
    return 0


cdef inline int take_sum(const Search* search, Sweep* sweep, Py_ssize_t document, float sum) except -1 nogil:
    cdef float least = sum * (<float>(127.0 / 128) - sweep.slack)
    return consider(search, sweep.query, document, least, sum * (1 + sweep.slack))


cdef inline float least_sum(const Sweep* sweep) noexcept nogil:
    """A sum under this cannot reach the floor."""
    cdef float floor = sweep.query.shortlist.floor
    return max(floor * (1 - 2 * sweep.slack), <float>1e-30) if floor > 0 else 0


cdef inline Py_ssize_t add_lists(
    Sweep* sweep, float* sums, Py_ssize_t first, Py_ssize_t lowest
) noexcept nogil:
    cdef Py_ssize_t i, added = 0
    cdef const Posting* posting
    cdef float scale
    for i in range(sweep.list_count):
        prefetch(sweep.terms[min(i + 2, sweep.list_count - 1)].next)
        posting, scale = sweep.terms[i].next, sweep.terms[i].weight
        sweep.terms[i].tile_start = posting
        while posting.document >= lowest:
            sums[posting.document - first] += scale * posting.weight
            posting += 1
        added += posting - sweep.terms[i].next
        sweep.terms[i].next = posting
    return added


cdef inline int take_listed_sums(
    const Search* search, Sweep* sweep, float* sums, Py_ssize_t first
) except -1 nogil:
    cdef const Posting* posting
    cdef Py_ssize_t i
    cdef float sum, least = least_sum(sweep)
    for i in range(sweep.list_count):
        posting = sweep.terms[i].tile_start
        while posting < sweep.terms[i].next:
            sum, sums[posting.document - first] = sums[posting.document - first], 0
            if sum >= least:
                take_sum(search, sweep, posting.document, sum)
                least = least_sum(sweep)
            posting += 1
    return 0


cdef inline int sweep_tile(
    const Search* search, const Postings* index, Sweep* sweep, float* sums, Py_ssize_t first
) except -1 nogil:
    cdef const uint32_t* columns[COLUMNS_AT_ONCE]
    cdef float scales[COLUMNS_AT_ONCE]
    cdef Hit hits[MOST_HITS]
    cdef Py_ssize_t lowest = max(first, sweep.query.lowest), i = sweep.list_count, j
    cdef int start = (lowest - first) // 64 * 64
    cdef int stop = min(index.tile, (search.documents.count - first + 63) // 64 * 64)
    cdef Py_ssize_t added = add_lists(sweep, sums, first, lowest)
    cdef const Term* term
    if sweep.list_count == sweep.size and least_sum(sweep) > 0 and added * 12 < stop - start:
        return take_listed_sums(search, sweep, sums, first)  # so few are set that postings find them sooner
    while i < sweep.size:
        for j in range(COLUMNS_AT_ONCE):
            term = sweep.terms + min(i + j, sweep.size - 1)
            columns[j] = index.columns + (first * index.column_count + term.column * index.tile) // 2
            scales[j] = term.weight if i + j < sweep.size else 0
        add_columns(search.simd, sums, start, stop, columns, scales)
        i += COLUMNS_AT_ONCE
    while start < stop:
        for i in range(take_hits(search.simd, sums, &start, stop, least_sum(sweep), hits)):
            take_sum(search, sweep, first + hits[i].lane, hits[i].sum)
    return 0


cdef inline int sweep_batch(
    const Search* search, const Postings* index, Sweep* sweeps, Py_ssize_t count, float* sums
) except -1 nogil:
    """Shortlist some queries, which share each tile while it is in the cache. `sums` is a tile of zeros."""
    cdef Py_ssize_t i, first = (search.documents.count + index.tile - 1) // index.tile * index.tile
    for i in range(count):
        look_up_terms(sweeps + i, index, search.queries)
    while count and first > sweeps[0].query.lowest:
        first -= index.tile
        for i in range(count):
            if sweeps[i].query.lowest < first + index.tile:
                sweep_tile(search, index, sweeps + i, sums, first)
    return 0
