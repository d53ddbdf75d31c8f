"""One query's candidates in one segment: term at a time, with MaxScore (Turtle and Flood, 1995) for columns.

No stored weight is above 1, so a term adds at most its weight in the query. The lightest columns, which
together cannot lift a document far towards the floor, are not added to every sum: they are looked up for the
few documents whose other terms have brought them near it.
"""

from libc.math cimport sqrt
from libc.stdint cimport int32_t, uint32_t
from libc.stdlib cimport free

from ..common.memory cimport reserve
from ..common.simd cimport prefetch
from ..sparse.candidates cimport CandidateList, add_candidate
from ..sparse.inverted_index cimport InvertedIndex, Posting
from ..sparse.measures cimport VectorMeasure, closeness
from ..sparse.term_at_a_time cimport (
    COLUMNS_AT_ONCE, MOST_DRAINED, PREFETCHED_BYTES, Accumulator, QueryCursors, TermCursor, add_columns,
    add_lists, column_weight, drain_sums,
)
from .segment cimport RemovedRows, SegmentIndex, is_removed, local_term, tile_of_column

cdef enum:
    LOOKED_UP_PERCENT = 45  # of the floor: the most that the columns which are looked up may add
    LOOKED_UP_COLUMNS = 16  # at most
    COLUMNS_IN_DRAIN = 8  # at most; no fewer than COLUMNS_AT_ONCE
    SUMS_PER_POSTING = 24  # with more, reading back by postings beats reading every sum


cdef struct SegmentSearch:  # of one query; starts as zeros
    const SegmentIndex* segment
    RemovedRows removed
    QueryCursors cursors  # the columns come heaviest first
    CandidateList candidates  # of all segments, by their rows in the corpus
    float* sums  # work array of a tile's size, all zero between uses
    float low, high  # a sum times these bounds the score, or the cosine
    # Only for the vector measures:
    VectorMeasure measure
    double square, growth  # the query's squared norm; the most that a document's has grown by, as a factor
    double slack  # no idf is under this share of its `least_idf`
    # Of the current tile:
    Py_ssize_t first, added  # its first row; the cursors from `added` on are looked up
    float rest  # the most that those can add


cdef inline int open_cursors(
    SegmentSearch* search, const SegmentIndex* segment, const int32_t* terms, const double* weights,
    Py_ssize_t count, double low, double high,
) except -1 nogil:
    """Start a query of `count` terms on a segment. A sum times `low` and `high` bounds the fresh one."""
    cdef QueryCursors* cursors = &search.cursors
    cdef Py_ssize_t i, term, at, lowest, lists = 0, columns = 0
    cdef TermCursor cursor
    reserve(&cursors.terms, &cursors.capacity, 2 * count, sizeof(TermCursor))
    for i in range(count):
        term = local_term(segment, terms[i])
        if term < 0:
            continue
        cursor.next = cursor.tile_start = segment.inverted.lists + segment.inverted.starts[term]
        cursor.column = segment.inverted.column_of[term]
        cursor.weight = <float>(weights[i] / (segment.built_idf[term] if segment.built_idf else 1))
        if cursor.column < 0:
            prefetch(cursor.next)
            cursors.terms[lists] = cursor
            lists += 1
            continue
        at, columns = count + columns, columns + 1
        lowest = max(count, at - LOOKED_UP_COLUMNS)  # only the lightest few need be in order
        while at > lowest and cursors.terms[at - 1].weight < cursor.weight:
            cursors.terms[at] = cursors.terms[at - 1]
            at -= 1
        cursors.terms[at] = cursor
    for i in range(columns):
        cursors.terms[lists + i] = cursors.terms[count + i]
    cursors.list_count, cursors.size = lists, lists + columns
    # A stored weight is rounded up: by 1/512 as a level, and by 1/128 in a column.
    cdef double error = (count + 16) * 1.2e-7
    search.low = <float>(low * (1 - error - (1.0 / 512) - (1.0 / 128 if columns else 0)))
    search.high = <float>(high * (1 + error))
    search.segment, search.added, search.rest = segment, cursors.size, 0
    return 0


cdef inline float least_sum(const SegmentSearch* search) noexcept nogil:
    """A sum under this cannot reach the floor."""
    return max(search.candidates.floor / search.high * <float>0.99999, <float>1e-30)


cdef inline int consider(SegmentSearch* search, Py_ssize_t lane, float sum) except -1 nogil:
    cdef const SegmentIndex* segment = search.segment
    cdef Py_ssize_t i, row = search.first + lane
    cdef const TermCursor* term
    cdef const uint32_t* words
    cdef double lower, upper, norms, square
    cdef float rest = search.rest, least = least_sum(search)
    for i in range(search.added, search.cursors.size):
        term = search.cursors.terms + i
        words = tile_of_column(&segment.inverted, term.column, search.first)
        sum, rest = sum + term.weight * column_weight(words, lane), rest - term.weight
        if sum + rest < least:
            return 0
    if 0 < search.candidates.k <= segment.copies[row] - search.removed.count:  # earlier copies win the tie
        return 0
    if is_removed(&search.removed, segment.first + row):
        return 0
    lower, upper = sum * search.low, sum * search.high
    if segment.built_squares:
        square = segment.built_squares[row]
        norms = sqrt(search.square * square)
        lower = closeness(search.measure, lower * norms, search.square, square * search.growth)
        upper *= norms * sqrt(segment.least_share) * search.slack
        square = segment.least_squares[row] * search.slack * search.slack
        upper = closeness(search.measure, upper, search.square, square)
    lower -= 1e-11  # for ties that rounding the score makes
    return add_candidate(&search.candidates, <int32_t>(segment.first + row), <float>lower, <float>upper)


cdef inline int drain_by_postings(SegmentSearch* search) except -1 nogil:
    cdef const Posting* posting
    cdef const Posting* end
    cdef Py_ssize_t i, first = search.first
    cdef float* sums = search.sums
    cdef float sum, least = least_sum(search) - search.rest
    for i in range(search.cursors.list_count):
        posting, end = search.cursors.terms[i].tile_start, search.cursors.terms[i].next
        while posting < end:
            sum, sums[posting.document - first] = sums[posting.document - first], 0
            if sum >= least:
                consider(search, posting.document - first, sum)
                least = least_sum(search) - search.rest
            posting += 1
    return 0


cdef inline int search_tile(SegmentSearch* search) except -1 nogil:
    cdef const InvertedIndex* index = &search.segment.inverted
    cdef const TermCursor* terms = search.cursors.terms
    cdef const uint32_t* columns[COLUMNS_IN_DRAIN]
    cdef float scales[COLUMNS_IN_DRAIN]
    cdef Accumulator drained[MOST_DRAINED]
    cdef Py_ssize_t i = search.cursors.list_count, j, count, line
    cdef float least
    cdef int start = 0, stop = min(index.tile_size, (search.segment.count - search.first + 63) // 64 * 64)
    cdef float allowed = least_sum(search) * <float>(LOOKED_UP_PERCENT / 100.0)
    while search.added > max(i, search.cursors.size - LOOKED_UP_COLUMNS):
        if search.rest + terms[search.added - 1].weight > allowed:
            break
        search.added -= 1
        search.rest += terms[search.added].weight
    for j in range(i, search.added):
        for line in range(PREFETCHED_BYTES // 64):
            prefetch(tile_of_column(index, terms[j].column, search.first) + 16 * line)
    cdef Py_ssize_t postings = add_lists(&search.cursors, search.sums, search.first, search.first)
    if i == search.added and postings * SUMS_PER_POSTING < stop:
        return drain_by_postings(search)
    while True:
        count = min(search.added - i, <Py_ssize_t>COLUMNS_IN_DRAIN)
        for j in range(count):
            columns[j] = tile_of_column(index, terms[i + j].column, search.first)
            scales[j] = terms[i + j].weight
        if i + count == search.added:
            break
        add_columns(search.sums, start, stop, columns, scales)
        i += COLUMNS_AT_ONCE
    while start < stop:
        least = least_sum(search) - search.rest
        for i in range(drain_sums(search.sums, &start, stop, least, drained, columns, scales, count)):
            consider(search, drained[i].lane, drained[i].sum)
    return 0


cdef inline void close_searches(SegmentSearch* batch, Py_ssize_t count) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(count):
        free(batch[i].cursors.terms)
        free(batch[i].candidates.items)


cdef inline void start_query(SegmentSearch* search, double floor) noexcept nogil:
    cdef Py_ssize_t i
    search.candidates.count, search.candidates.floor = 0, <float>floor
    for i in range(search.candidates.k):
        search.candidates.best[i] = 0


cdef inline int search_segment(SegmentSearch* batch, Py_ssize_t count) except -1 nogil:
    """Add the candidates of some queries, whose cursors are open. They share each tile while it is cached."""
    cdef Py_ssize_t i, j, size = batch.segment.inverted.tile_size
    cdef Py_ssize_t first = (batch.segment.count + size - 1) // size * size
    while first:
        first -= size
        for i in range(count):
            for j in range(batch[i + 1].cursors.list_count if i + 1 < count else 0):
                prefetch(batch[i + 1].cursors.terms[j].next)
                prefetch(batch[i + 1].cursors.terms[j].next + 8)
            if batch[i].cursors.size:
                batch[i].first = first
                search_tile(batch + i)
    return 0
