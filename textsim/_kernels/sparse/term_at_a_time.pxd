"""Term-at-a-time search (Turtle and Flood, 1995): each term of a query adds to an accumulator per document.

The accumulators are float32, for one tile of documents at a time. A sum is at most 1/128 too high through
the columns' bfloat16, and off by the query's relative `error` through float32. Tiles run from the last to
the first, so that a search of later documents alone can just stop.
"""

from libc.stdint cimport int32_t, int64_t, uint32_t

from ..common.memory cimport reserve
from ..common.simd cimport prefetch
from .csr cimport CsrRows, unit_scale, weight
from .inverted_index cimport InvertedIndex, Posting
from .query cimport SparseQuery, SparseSearch, consider


cdef extern from "sparse/term_at_a_time_simd.h" nogil:
    enum:
        COLUMNS_AT_ONCE
        MOST_DRAINED
        PREFETCHED_BYTES

    ctypedef struct Accumulator:
        int32_t lane
        float sum

    void add_columns "WIDEST(add_columns)"(
        float* sums, int start, int stop, const uint32_t** columns, float* scales
    )
    int drain_sums "WIDEST(drain_sums)"(
        float* sums, int* start, int stop, float floor, Accumulator* drained,
        const uint32_t** columns, const float* scales, int column_count,
    )
    float column_weight(const uint32_t* column, size_t lane)


cdef struct TermCursor:
    const Posting* next  # the first posting that has not been added
    const Posting* tile_start  # the first of the current tile
    int32_t column  # or -1
    float weight


cdef struct QueryCursors:
    SparseQuery* query
    TermCursor* terms  # shape (size,): `list_count` terms with lists, then those with columns
    Py_ssize_t list_count, size, capacity
    float error


cdef inline int open_cursors(
    QueryCursors* cursors, const InvertedIndex* index, const CsrRows* rows
) except -1 nogil:
    cdef Py_ssize_t row = cursors.query.row, size = rows.offsets[row + 1] - rows.offsets[row]
    cdef double scale = unit_scale(rows, row)
    cdef int64_t entry
    cdef TermCursor term
    reserve(&cursors.terms, &cursors.capacity, size, sizeof(TermCursor))
    cursors.list_count, cursors.size, cursors.error = 0, size, (size + 16) * 1.2e-7
    for entry in range(rows.offsets[row], rows.offsets[row + 1]):
        term.next = term.tile_start = index.lists + index.starts[rows.terms[entry]]
        term.column, term.weight = index.column_of[rows.terms[entry]], <float>(weight(rows, entry) * scale)
        if term.column < 0:
            prefetch(term.next)
            cursors.terms[cursors.list_count] = term
            cursors.list_count += 1
        else:
            size -= 1
            cursors.terms[size] = term
    return 0


cdef inline int consider_sum(
    const SparseSearch* search, QueryCursors* cursors, Py_ssize_t document, float sum
) except -1 nogil:
    cdef float lower = sum * (<float>(127.0 / 128) - cursors.error)
    return consider(search, cursors.query, document, lower, sum * (1 + cursors.error))


cdef inline float least_sum(const QueryCursors* cursors) noexcept nogil:
    """A sum under this cannot reach the floor."""
    cdef float floor = cursors.query.candidates.floor
    return max(floor * (1 - 2 * cursors.error), <float>1e-30) if floor > 0 else 0


cdef inline Py_ssize_t add_lists(
    QueryCursors* cursors, float* sums, Py_ssize_t first, Py_ssize_t lowest
) noexcept nogil:
    """Add the postings of the tile that starts at `first`, down to document `lowest`, and count them."""
    cdef Py_ssize_t i, added = 0
    cdef const Posting* posting
    cdef float scale
    for i in range(cursors.list_count):
        prefetch(cursors.terms[min(i + 2, cursors.list_count - 1)].next)
        posting, scale = cursors.terms[i].next, cursors.terms[i].weight
        cursors.terms[i].tile_start = posting
        while posting.document >= lowest:
            sums[posting.document - first] += scale * posting.weight
            posting += 1
        added += posting - cursors.terms[i].next
        cursors.terms[i].next = posting
    return added


cdef inline int drain_by_postings(
    const SparseSearch* search, QueryCursors* cursors, float* sums, Py_ssize_t first
) except -1 nogil:
    """Read and clear only the sums that postings touched, which is quicker if they are few."""
    cdef const Posting* posting
    cdef Py_ssize_t i
    cdef float sum, least = least_sum(cursors)
    for i in range(cursors.list_count):
        posting = cursors.terms[i].tile_start
        while posting < cursors.terms[i].next:
            sum, sums[posting.document - first] = sums[posting.document - first], 0
            if sum >= least:
                consider_sum(search, cursors, posting.document, sum)
                least = least_sum(cursors)
            posting += 1
    return 0


cdef inline int accumulate_tile(
    const SparseSearch* search, const InvertedIndex* index, QueryCursors* cursors, float* sums,
    Py_ssize_t first,
) except -1 nogil:
    cdef const uint32_t* columns[COLUMNS_AT_ONCE]
    cdef float scales[COLUMNS_AT_ONCE]
    cdef Accumulator drained[MOST_DRAINED]
    cdef Py_ssize_t lowest = max(first, cursors.query.lowest), i = cursors.list_count, j
    cdef int start = (lowest - first) // 64 * 64
    cdef int stop = min(index.tile_size, (search.documents.count - first + 63) // 64 * 64)
    cdef Py_ssize_t added = add_lists(cursors, sums, first, lowest)
    cdef const TermCursor* term
    if cursors.list_count == cursors.size and least_sum(cursors) > 0 and added * 12 < stop - start:
        return drain_by_postings(search, cursors, sums, first)
    while i < cursors.size:
        for j in range(COLUMNS_AT_ONCE):
            term = cursors.terms + min(i + j, cursors.size - 1)
            columns[j] = index.columns + (first * index.column_count + term.column * index.tile_size) // 2
            scales[j] = term.weight if i + j < cursors.size else 0
        add_columns(sums, start, stop, columns, scales)
        i += COLUMNS_AT_ONCE
    while start < stop:
        for i in range(drain_sums(sums, &start, stop, least_sum(cursors), drained, NULL, NULL, 0)):
            consider_sum(search, cursors, first + drained[i].lane, drained[i].sum)
    return 0


cdef inline int search_term_at_a_time(
    const SparseSearch* search, const InvertedIndex* index, QueryCursors* batch, Py_ssize_t count, float* sums
) except -1 nogil:
    """Find the candidates of a batch of queries, which share each tile while it is in the cache.

    sums: work array of shape (tile_size,), all zero on entry and on return.
    """
    cdef Py_ssize_t i, size = index.tile_size, first = (search.documents.count + size - 1) // size * size
    for i in range(count):
        open_cursors(batch + i, index, search.queries)
    while count and first > batch[0].query.lowest:
        first -= size
        for i in range(count):
            if batch[i].query.lowest < first + size:
                accumulate_tile(search, index, batch + i, sums, first)
    return 0
