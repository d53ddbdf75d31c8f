"""Sums one query's cosines with a tile of documents, in float32, and shortlists those that may match.

A sum is at most SHRINK too high through the columns' rounding, and off by the query's `slack` through its
own. Tiles are swept from the last to the first, so that a search of later documents alone can just stop.
"""

from libc.math cimport sqrt
from libc.stdint cimport int32_t, int64_t, uint32_t

from textsim._kernels.memory cimport reserve
from textsim._kernels.postings cimport RARITIES, Entry, Posting, Postings, squares_by_rarity, unit_scale
from textsim._kernels.shortlist cimport Shortlist, offer
from textsim._kernels.simd cimport prefetch
from textsim._kernels.vectors cimport Formula, Vectors, closeness, weight


cdef extern from "sweep_loops.h" nogil:
    """
    #define SHRINK (1 - 1.0f / 128)
    """
    const float SHRINK
    enum:
        COLUMNS_AT_ONCE
        MOST_HITS

    ctypedef struct Hit:
        int32_t lane
        float sum

    void add_columns(int level, float* sums, int start, int stop, const uint32_t** columns, const float* scales)
    int take_hits(int level, float* sums, int* start, int stop, float floor, Hit* hits)
    void add_scaled(int level, double* sums, const double* column, double scale, int64_t count)


cdef struct Term:
    const Posting* next  # where its list goes on
    const Posting* tile_start
    int32_t column
    float weight


cdef struct Query:
    Term* terms  # those with lists from the front, those with columns from the back
    Py_ssize_t list_count, first_column, size, capacity
    Py_ssize_t lowest, itself  # documents below `lowest`, and `itself`, are no matches
    double square
    float slack
    float below[RARITIES]  # the norm of its terms under each rarity
    Shortlist shortlist


cdef struct Sweep:
    int simd
    const Postings* index
    const Vectors* documents
    Formula formula
    float* sums  # a tile of zeros between uses


cdef inline int look_up_terms(Query* query, const Postings* index, const Vectors* rows, Py_ssize_t row) except -1 nogil:
    cdef double squares[RARITIES]
    cdef double scale = unit_scale(rows, row), total = 0
    cdef int64_t entry
    cdef int rarity
    cdef Term term
    reserve(&query.terms, &query.capacity, query.size, sizeof(Term))
    query.list_count, query.first_column = 0, query.size
    for entry in range(rows.offsets[row], rows.offsets[row + 1]):
        term.next = term.tile_start = index.lists + index.starts[rows.terms[entry]]
        term.column, term.weight = index.column_of[rows.terms[entry]], <float>(weight(rows, entry) * scale)
        if term.column < 0:
            prefetch(term.next)
            query.terms[query.list_count] = term
            query.list_count += 1
        else:
            query.first_column -= 1
            query.terms[query.first_column] = term
    if index.limit > 0:
        squares_by_rarity(rows, row, index.rarity, squares)
        for rarity in range(RARITIES):
            query.below[rarity] = <float>(sqrt(total) * scale)
            total += squares[rarity]
    return 0


cdef inline int consider(const Sweep* sweep, Query* query, Py_ssize_t document, float sum) except -1 nogil:
    if document < query.lowest or document == query.itself or document >= sweep.documents.count:
        return 0
    cdef const Entry* entry = sweep.index.entries + document
    cdef float most = (sum + entry.left_out * query.below[entry.cut]) * (1 + query.slack), shape
    cdef double square
    if most < query.shortlist.floor or 0 < query.shortlist.k < entry.copies:  # the earlier copies win the tie
        return 0
    if not sweep.formula.geometric and sum > 0:
        square = sweep.documents.squares[document]
        shape = <float>closeness(&sweep.formula, sqrt(query.square * square), query.square, square)
        sum, most = sum * shape, most * shape
    return offer(&query.shortlist, <int32_t>document, sum * (SHRINK - query.slack) - <float>1e-11, most)


cdef inline float least_sum(const Sweep* sweep, const Query* query) noexcept nogil:
    """A sum under this cannot reach the floor, whatever the document left out."""
    cdef float least = query.shortlist.floor * (1 - 2 * query.slack) - <float>sweep.index.limit
    return max(least, <float>1e-30) if query.shortlist.floor > 0 else 0


cdef inline Py_ssize_t add_lists(Query* query, float* sums, Py_ssize_t first, Py_ssize_t lowest) noexcept nogil:
    cdef Py_ssize_t i, added = 0
    cdef const Posting* posting
    cdef float scale
    for i in range(query.list_count):
        prefetch(query.terms[min(i + 2, query.list_count - 1)].next)
        posting, scale = query.terms[i].next, query.terms[i].weight
        query.terms[i].tile_start = posting
        while posting.document >= lowest:
            sums[posting.document - first] += scale * posting.weight
            posting += 1
        added += posting - query.terms[i].next
        query.terms[i].next = posting
    return added


cdef inline int sweep_tile(const Sweep* sweep, Query* query, Py_ssize_t first) except -1 nogil:
    cdef const Postings* index = sweep.index
    cdef const uint32_t* columns[COLUMNS_AT_ONCE]
    cdef float scales[COLUMNS_AT_ONCE]
    cdef Hit hits[MOST_HITS]
    cdef Py_ssize_t lowest = max(first, query.lowest), i, j
    cdef int start = (lowest - first) // 64 * 64, stop = min(index.tile, (sweep.documents.count - first + 63) // 64 * 64)
    cdef Py_ssize_t added = add_lists(query, sweep.sums, first, lowest)
    cdef const Posting* posting
    cdef const Term* term
    cdef float sum, least = least_sum(sweep, query)

    if query.first_column == query.size and least > 0 and added * 12 < stop - start:
        for i in range(query.list_count):  # so few sums are set that the postings find them sooner
            posting = query.terms[i].tile_start
            while posting < query.terms[i].next:
                sum, sweep.sums[posting.document - first] = sweep.sums[posting.document - first], 0
                if sum >= least:
                    consider(sweep, query, posting.document, sum)
                    least = least_sum(sweep, query)
                posting += 1
        return 0

    i = query.first_column
    while i < query.size:
        for j in range(COLUMNS_AT_ONCE):
            term = query.terms + min(i + j, query.size - 1)
            columns[j] = index.columns + (first * index.column_count + term.column * index.tile) // 2
            scales[j] = term.weight if i + j < query.size else 0
        add_columns(sweep.simd, sweep.sums, start, stop, columns, scales)
        i += COLUMNS_AT_ONCE
    while start < stop:
        for i in range(take_hits(sweep.simd, sweep.sums, &start, stop, least_sum(sweep, query), hits)):
            consider(sweep, query, first + hits[i].lane, hits[i].sum)
    return 0
