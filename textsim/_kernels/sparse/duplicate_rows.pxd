"""Finds rows that are the same, so that a search for the best k need not score thousands of tied copies.

Missing a copy costs only time. So the hash table holds one row in each slot, with no probing, and rows count
as the same only if they list their terms in the same order.
"""

from libc.stdint cimport int32_t, int64_t, uint64_t
from libc.string cimport memcmp, memcpy

from .csr cimport CsrRows


cdef inline uint64_t fingerprint(const CsrRows* rows, Py_ssize_t row) noexcept nogil:
    cdef uint64_t mixed = 0
    memcpy(&mixed, rows.squares + row, 8)
    if rows.squares[row]:
        mixed += <uint64_t>rows.terms[rows.offsets[row]] << 32 | rows.terms[rows.offsets[row + 1] - 1]
    return (mixed ^ mixed >> 32) * 0x9E3779B97F4A7C15ULL >> 32


cdef inline bint same_row(const CsrRows* rows, Py_ssize_t a, Py_ssize_t b) noexcept nogil:
    cdef int64_t first = rows.offsets[a], second = rows.offsets[b], size = rows.offsets[a + 1] - first
    return (
        rows.squares[a] == rows.squares[b]
        and 0 < size == rows.offsets[b + 1] - second
        and memcmp(rows.terms + first, rows.terms + second, 4 * size) == 0
        and memcmp(rows.counts + first, rows.counts + second, 4 * size) == 0
    )


cdef inline void count_copies(const CsrRows* rows, int32_t[::1] latest, int32_t[::1] copies) noexcept nogil:
    """Count for each row the earlier ones known to be the same. `latest` is the hash table, all -1."""
    cdef Py_ssize_t row, slot, earlier
    for row in range(rows.count):
        slot = fingerprint(rows, row) % latest.shape[0]
        earlier = latest[slot]
        copies[row] = copies[earlier] + 1 if earlier >= 0 and same_row(rows, row, earlier) else 0
        latest[slot] = <int32_t>row
