"""Finds rows that are the same, so that a search for the best k need not score thousands of tied copies.

Missing a copy costs only time, so the table holds one row a slot and rows must list their terms alike.
"""

from libc.stdint cimport int32_t, int64_t, uint64_t
from libc.string cimport memcmp, memcpy

from textsim._kernels.common.interrupt cimport allow_interrupt
from textsim._kernels.sparse.csr cimport Vectors


cdef inline uint64_t fingerprint(const Vectors* rows, Py_ssize_t row) noexcept nogil:
    cdef uint64_t mixed = 0
    memcpy(&mixed, rows.squares + row, 8)
    if rows.squares[row]:
        mixed += <uint64_t>rows.terms[rows.offsets[row]] << 32 | rows.terms[rows.offsets[row + 1] - 1]
    return (mixed ^ mixed >> 32) * 0x9E3779B97F4A7C15ULL >> 32


cdef inline bint same_row(const Vectors* rows, Py_ssize_t a, Py_ssize_t b) noexcept nogil:
    cdef int64_t first = rows.offsets[a], second = rows.offsets[b], size = rows.offsets[a + 1] - first
    return (
        rows.squares[a] == rows.squares[b]
        and 0 < size == rows.offsets[b + 1] - second
        and memcmp(rows.terms + first, rows.terms + second, 4 * size) == 0
        and memcmp(rows.counts + first, rows.counts + second, 4 * size) == 0
    )


cdef inline int count_copies(const Vectors* rows, int32_t[::1] latest, int32_t[::1] copies) except -1 nogil:
    """Count for each row the earlier ones known to be the same. `latest` is a table of -1s."""
    cdef Py_ssize_t row, slot, earlier
    for row in range(rows.count):
        allow_interrupt(row)
        slot = fingerprint(rows, row) % latest.shape[0]
        earlier = latest[slot]
        copies[row] = copies[earlier] + 1 if earlier >= 0 and same_row(rows, row, earlier) else 0
        latest[slot] = <int32_t>row
    return 0
