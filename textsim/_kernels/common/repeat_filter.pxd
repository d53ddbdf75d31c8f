"""Tells the hashes that were marked once from those marked more often, in about two bytes for each.

It is a pair of blocked Bloom filters in the caller's array of zeroed cells. A hash picks one cell by its high
half, and two bits by its low bits. The cell's low half holds those bits once the hash is seen, and its high
half once it is seen again. So a repeated hash is always called repeated. With `HASHES_PER_CELL` distinct
hashes to a cell, about 3 in 100 lone ones are called repeated too.

Hashes must be well mixed in all 64 bits. `size` counts cells, from 1 to 2**32. Threads may ask at once, but
only one may mark a given cell.
"""

from libc.stdint cimport uint64_t

cdef enum:
    HASHES_PER_CELL = 4


cdef inline Py_ssize_t cell_of(uint64_t hashed, Py_ssize_t size) noexcept nogil:
    """The index of the only cell that a hash touches. Prefetch it some hashes ahead."""
    return (hashed >> 32) * <uint64_t>size >> 32


cdef inline uint64_t bits_of(uint64_t hashed) noexcept nogil:
    return <uint64_t>1 << (hashed & 31) | <uint64_t>1 << (hashed >> 5 & 31)


cdef inline void mark(uint64_t* cells, Py_ssize_t size, uint64_t hashed) noexcept nogil:
    cdef uint64_t* cell = cells + cell_of(hashed, size)
    cdef uint64_t bits = bits_of(hashed), seen = cell[0] & bits == bits
    cell[0] |= bits | (bits << 32 & -seen)


cdef inline bint is_repeated(const uint64_t* cells, Py_ssize_t size, uint64_t hashed) noexcept nogil:
    cdef uint64_t bits = bits_of(hashed)
    return cells[cell_of(hashed, size)] >> 32 & bits == bits
