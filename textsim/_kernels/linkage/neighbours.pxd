"""A row's nearest rows by cosine, approximately, at a cost that does not grow with the table.

A row walks the posting lists of its rarest features until its budget is spent, and the rows that it met most
are rescored exactly. Rows are sorted by their text. So of a long list it reads only a window around its own
number, which holds the rows that share the feature and also start alike.
"""

from libc.math cimport sqrt
from libc.stdint cimport UINT16_MAX, int32_t, int64_t, uint8_t, uint16_t, uint32_t

from ..common.arena cimport Arena, allocate
from ..common.simd cimport prefetch
from ..common.topk cimport Hit, TopK, add_hit, beats, set_least_score, sift_down, write_in_order

cdef enum:
    WEIGHT_BITS = 8  # an entry of a vector is its feature, shifted by this, and then its weight
    MOST_WEIGHT = 255
    MOST_GAIN = 509  # that one shared feature adds to a row's sum
    ENTRIES_IN_LINE = 16  # of the cache

cdef struct RowVectors:
    Py_ssize_t count, feature_count, sides
    Py_ssize_t listed  # the features from this number on are too common to have lists
    int64_t* offsets  # shape (count + 1,)
    uint32_t* entries  # features are numbered from the rarest
    double* scales  # by row: 1 / its norm
    const uint8_t* side  # by row: 1 in the right table
    int64_t* list_starts  # by feature * sides + side
    int32_t* postings  # rows, ascending in each list

cdef struct Limits:
    Py_ssize_t budget, window, rescored, k
    double least_share

cdef struct Scratch:
    uint8_t* query  # by feature; all zero between rows
    uint16_t* sums  # by row; all zero between rows
    int64_t walked  # the sum that a copy of the row would reach
    int32_t* met  # shape (budget + window + 1,)
    Hit* heap  # as long as the longest row
    Hit* sorted  # shape (k,)
    TopK promising, best


cdef inline void scatter(const RowVectors* rows, Py_ssize_t row, uint8_t* query) noexcept nogil:
    cdef uint32_t entry
    for entry in rows.entries[rows.offsets[row]:rows.offsets[row + 1]]:
        query[entry >> WEIGHT_BITS] = entry & MOST_WEIGHT


cdef inline void clear(const RowVectors* rows, Py_ssize_t row, uint8_t* query) noexcept nogil:
    cdef uint32_t entry
    for entry in rows.entries[rows.offsets[row]:rows.offsets[row + 1]]:
        query[entry >> WEIGHT_BITS] = 0


cdef inline int64_t dot(const RowVectors* rows, Py_ssize_t row, const uint8_t* query) noexcept nogil:
    cdef int64_t total = 0
    cdef uint32_t entry
    for entry in rows.entries[rows.offsets[row]:rows.offsets[row + 1]]:
        total += query[entry >> WEIGHT_BITS] * (entry & MOST_WEIGHT)
    return total


cdef inline void close_row(RowVectors* rows, Py_ssize_t row, Py_ssize_t count, uint8_t* query) noexcept nogil:
    """Finish a row of `count` features, whose weights are in `query`, and count its postings."""
    cdef uint32_t* entries = rows.entries + rows.offsets[row]
    cdef Py_ssize_t at, feature
    cdef int64_t square = 0
    for at in range(count):
        feature = entries[at]
        entries[at] = <uint32_t>feature << WEIGHT_BITS | query[feature]
        square += query[feature] * <int>query[feature]
        query[feature] = 0
        if feature < rows.listed:
            rows.list_starts[feature * rows.sides + rows.side[row]] += 1
    rows.offsets[row + 1] = rows.offsets[row] + count
    rows.scales[row] = 1 / sqrt(<double>max(square, 1))


cdef inline int fill_lists(RowVectors* rows, Arena* arena) except -1 nogil:
    """`list_starts` holds each list's length, and comes to hold its start."""
    cdef Py_ssize_t row, at, lists = rows.listed * rows.sides
    cdef uint32_t entry
    for at in range(lists):
        rows.list_starts[at + 1] += rows.list_starts[at]
    rows.postings = <int32_t*>allocate(arena, rows.list_starts[lists] * sizeof(int32_t))
    for row in reversed(range(rows.count)):
        for entry in rows.entries[rows.offsets[row]:rows.offsets[row + 1]]:
            if entry >> WEIGHT_BITS < rows.listed:
                at = (entry >> WEIGHT_BITS) * rows.sides + rows.side[row]
                rows.list_starts[at] -= 1
                rows.postings[rows.list_starts[at]] = <int32_t>row
    return 0


cdef inline const int32_t* first_from(const int32_t* first, const int32_t* end, int64_t row) noexcept nogil:
    """Binary search for the first posting that is at least `row`."""
    cdef Py_ssize_t size = end - first, half
    while size > 1:
        half = size >> 1
        first += half * (first[half - 1] < row)
        size -= half
    return first + (size > 0 and first[0] < row)


cdef inline Py_ssize_t walk_lists(
    const RowVectors* rows, Limits limits, Scratch* scratch, Py_ssize_t row, int64_t start, int64_t stop
) noexcept nogil:
    """Add up the features shared with the rows from `start` to `stop`. Return how many rows were met."""
    cdef Py_ssize_t size = 0, at, met = 0, spent = 0
    cdef Py_ssize_t other_side = rows.sides - 1 - rows.side[row], feature
    cdef const int32_t* first
    cdef const int32_t* end
    cdef uint16_t* sums = scratch.sums
    cdef int32_t gain, other
    cdef Hit* heap = scratch.heap
    scratch.walked = 0
    for at in range(rows.offsets[row], rows.offsets[row + 1]):
        feature = rows.entries[at] >> WEIGHT_BITS
        if feature < rows.listed:
            prefetch(rows.list_starts + feature * rows.sides + other_side)
            heap[size] = Hit(feature, 0)
            size += 1
    for at in reversed(range(size // 2)):
        sift_down(heap, size, at, heap[at])
    while size and spent < limits.budget and scratch.walked <= UINT16_MAX - MOST_GAIN:
        feature = <Py_ssize_t>heap[0].score
        size -= 1
        sift_down(heap, size, 0, heap[size])
        gain = (scratch.query[feature] * <int32_t>scratch.query[feature] >> 7) + 1
        first = rows.postings + rows.list_starts[feature * rows.sides + other_side]
        end = rows.postings + rows.list_starts[feature * rows.sides + other_side + 1]
        if stop - start < rows.count:
            first = first_from(first, end, start)
            end = first_from(first, end, stop)
        if end - first > limits.window:
            at = first_from(first, end, row) - first - limits.window // 2
            first += max(0, min(at, end - first - limits.window))
            end = first + limits.window
        spent += end - first
        scratch.walked += gain
        for other in first[:end - first]:
            scratch.met[met] = other
            met += sums[other] == 0
            sums[other] += gain
    return met


cdef inline Py_ssize_t find_neighbours(
    const RowVectors* rows, Limits limits, Scratch* scratch, Py_ssize_t row, int64_t start, int64_t stop
) except -1 nogil:
    """Write the best rows and their cosines to `scratch.sorted`, and return their number."""
    cdef TopK* promising = &scratch.promising
    cdef TopK* best = &scratch.best
    cdef Py_ssize_t at, other
    cdef Hit hit
    scatter(rows, row, scratch.query)
    promising.count = best.count = 0
    set_least_score(promising, 0)
    set_least_score(best, 0)
    cdef Py_ssize_t met = walk_lists(rows, limits, scratch, row, start, stop)
    cdef int32_t total, least = <int32_t>(limits.least_share * scratch.walked)
    for other in scratch.met[:met]:
        total, scratch.sums[other] = scratch.sums[other], 0
        if total >= least and beats(Hit(total, other), promising.kth_best) and other != row:
            prefetch(rows.offsets + other)
            add_hit(promising, Hit(total, other))
    for hit in promising.hits[:promising.count]:
        prefetch(rows.scales + hit.position)
        at = rows.offsets[hit.position]
        while at < rows.offsets[hit.position + 1]:
            prefetch(rows.entries + at)
            at += ENTRIES_IN_LINE
    for at in range(promising.count):
        other = promising.hits[at].position
        hit = Hit(dot(rows, other, scratch.query) * (rows.scales[row] * rows.scales[other]), other)
        if beats(hit, best.kth_best):
            add_hit(best, hit)
    clear(rows, row, scratch.query)
    write_in_order(best, 1, scratch.sorted)
    return best.count
