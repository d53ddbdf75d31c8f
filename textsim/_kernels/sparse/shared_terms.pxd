"""The exact dot product of a query with a document, from only the terms that they may share.

A document's other terms would each cost two cache misses. The sums are those of `dot`, to the last bit.
"""

from libc.stdint cimport int32_t, int64_t, uint8_t

from .csr cimport CompensatedSum, CsrRows, add_to_sum, close_sum, open_sum, weight

cdef enum:
    TERM_MARKS = 1 << 13  # terms are hashed to this many bytes, which stay in the first-level cache
    ENTRIES_AT_ONCE = 256


cdef struct SortedRows:  # the rows that are far longer than most, sorted by term
    const int64_t* offsets  # shape (rows + 1,); NULL if there are none. Any other row has no entries here.
    const int64_t* entries  # term << 32 | count


cdef inline void mark_terms(const CsrRows* rows, Py_ssize_t row, uint8_t* marks, uint8_t mark) noexcept nogil:
    cdef const int32_t* terms = rows.terms
    cdef int64_t entry
    for entry in range(rows.offsets[row], rows.offsets[row + 1]):
        marks[terms[entry] & (TERM_MARKS - 1)] = mark


cdef inline double marked_dot(
    const double* dense, const uint8_t* marks, double norms, const CsrRows* rows, Py_ssize_t row
) noexcept nogil:
    """`dot`, for a scattered row whose terms are marked with 1."""
    cdef int64_t shared[ENTRIES_AT_ONCE]
    cdef const int32_t* terms = rows.terms
    cdef CompensatedSum sum = open_sum(norms)
    cdef int64_t entry, i, count, start = rows.offsets[row], stop = rows.offsets[row + 1]
    while start < stop:
        count = 0
        for entry in range(start, min(start + ENTRIES_AT_ONCE, stop)):
            shared[count] = entry
            count += marks[terms[entry] & (TERM_MARKS - 1)]
        for i in range(count):
            add_to_sum(&sum, dense[terms[shared[i]]] * weight(rows, shared[i]))
        start += ENTRIES_AT_ONCE
    return close_sum(sum)


cdef inline int64_t sorted_size(const SortedRows* rows, Py_ssize_t row) noexcept nogil:
    return rows.offsets[row + 1] - rows.offsets[row] if rows.offsets else 0


cdef inline double searched_dot(
    const CsrRows* queries, Py_ssize_t query, double norms, const CsrRows* rows,
    const SortedRows* sorted_rows, Py_ssize_t row,
) noexcept nogil:
    """`dot`, by a binary search of a sorted row for each of the query's terms."""
    cdef CompensatedSum sum = open_sum(norms)
    cdef const int64_t* found
    cdef int64_t entry, size, term
    for entry in range(queries.offsets[query], queries.offsets[query + 1]):
        found, size = sorted_rows.entries + sorted_rows.offsets[row], sorted_size(sorted_rows, row)
        term = queries.terms[entry]
        while size > 1:
            found += size // 2 * (found[size // 2] >> 32 <= term)
            size -= size // 2
        if found[0] >> 32 == term:
            add_to_sum(&sum, weight(queries, entry) * (rows.by_count[<int32_t>found[0]] * rows.by_term[term]))
    return close_sum(sum)
