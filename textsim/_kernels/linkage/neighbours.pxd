"""A row's nearest rows by cosine, approximately, at a cost that does not grow with the table.

A row walks the posting lists of its rarest features until its budget is spent, and the rows that it met most
are rescored exactly. Rows are sorted by their text. So of a long list it reads only a window around its own
number, which holds the rows that share the feature and also start alike.
"""

from libc.math cimport sqrt
from libc.stdint cimport int32_t, int64_t, uint8_t, uint32_t

from ..common.simd cimport prefetch
from ..common.topk cimport Hit, TopK, add_hit, beats, set_least_score, sift_down, write_in_order

cdef enum:
    WEIGHT_BITS = 8  # an entry of a vector is its feature, shifted by this, and then its weight
    MOST_WEIGHT = 255

cdef struct RowVectors:
    Py_ssize_t count, feature_count, sides
    int64_t* offsets  # shape (count + 1,)
    uint32_t* entries  # features are numbered from the rarest, and may recur in a row
    double* scales  # by row: 1 / its norm
    const uint8_t* side  # by row: 1 in the right table
    int64_t* list_starts  # by feature * sides + side
    int32_t* postings  # rows, ascending in each list

cdef struct Limits:
    Py_ssize_t budget, window, rescored, k

cdef struct Scratch:
    int32_t* query  # by feature; all zero between rows
    int32_t* sums  # by row; all zero between rows
    int32_t* met  # shape (budget + window + 1,)
    Hit* heap  # as long as the longest row
    Hit* sorted  # shape (k,)
    TopK promising, best


cdef inline void scatter(const RowVectors* rows, Py_ssize_t row, int32_t* query) noexcept nogil:
    cdef int64_t at
    for at in range(rows.offsets[row], rows.offsets[row + 1]):
        query[rows.entries[at] >> WEIGHT_BITS] += rows.entries[at] & MOST_WEIGHT


cdef inline void clear(const RowVectors* rows, Py_ssize_t row, int32_t* query) noexcept nogil:
    cdef int64_t at
    for at in range(rows.offsets[row], rows.offsets[row + 1]):
        query[rows.entries[at] >> WEIGHT_BITS] = 0


cdef inline int64_t dot(const RowVectors* rows, Py_ssize_t row, const int32_t* query) noexcept nogil:
    cdef int64_t at, total = 0
    for at in range(rows.offsets[row], rows.offsets[row + 1]):
        total += <int64_t>query[rows.entries[at] >> WEIGHT_BITS] * (rows.entries[at] & MOST_WEIGHT)
    return total


cdef inline void index_rows(RowVectors* rows, int32_t* query) noexcept nogil:
    """Fill the scales and the posting lists. A feature that recurs in a row is posted once."""
    cdef Py_ssize_t row, at, feature, lists = rows.feature_count * rows.sides
    cdef int64_t square
    for row in range(rows.count):
        scatter(rows, row, query)
        square = 0
        for at in range(rows.offsets[row], rows.offsets[row + 1]):
            feature = rows.entries[at] >> WEIGHT_BITS
            square += <int64_t>query[feature] * query[feature]
            rows.list_starts[feature * rows.sides + rows.side[row]] += query[feature] > 0
            query[feature] = 0
        rows.scales[row] = 1 / sqrt(<double>max(square, 1))
    for at in range(lists):
        rows.list_starts[at + 1] += rows.list_starts[at]
    for row in reversed(range(rows.count)):
        for at in range(rows.offsets[row], rows.offsets[row + 1]):
            feature = rows.entries[at] >> WEIGHT_BITS
            if query[feature] != row + 1:
                query[feature] = <int32_t>row + 1
                feature = feature * rows.sides + rows.side[row]
                rows.list_starts[feature] -= 1
                rows.postings[rows.list_starts[feature]] = <int32_t>row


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
    cdef Py_ssize_t size = rows.offsets[row + 1] - rows.offsets[row], at, met = 0, spent = 0
    cdef Py_ssize_t other_side = rows.sides - 1 - rows.side[row], feature, previous = -1
    cdef const int32_t* first
    cdef const int32_t* end
    cdef int32_t* sums = scratch.sums
    cdef int32_t gain, other
    cdef Hit* heap = scratch.heap
    for at in range(size):
        heap[at] = Hit(rows.entries[rows.offsets[row] + at] >> WEIGHT_BITS, 0)
    for at in reversed(range(size // 2)):
        sift_down(heap, size, at, heap[at])
    while size and spent < limits.budget:
        feature = <Py_ssize_t>heap[0].score
        size -= 1
        sift_down(heap, size, 0, heap[size])
        if feature == previous:
            continue
        previous, gain = feature, min(scratch.query[feature], MOST_WEIGHT)
        gain *= gain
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
    for at in range(walk_lists(rows, limits, scratch, row, start, stop)):
        other = scratch.met[at]
        hit = Hit(scratch.sums[other] * rows.scales[other], other)
        scratch.sums[other] = 0
        if beats(hit, promising.kth_best) and other != row:
            add_hit(promising, hit)
    for at in range(promising.count):
        prefetch(rows.entries + rows.offsets[promising.hits[at].position])
    for at in range(promising.count):
        other = promising.hits[at].position
        hit = Hit(dot(rows, other, scratch.query) * (rows.scales[row] * rows.scales[other]), other)
        if beats(hit, best.kth_best):
            add_hit(best, hit)
    clear(rows, row, scratch.query)
    write_in_order(best, 1, scratch.sorted)
    return best.count
