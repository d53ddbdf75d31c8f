"""Sets aside the texts with too many lone shingles. The filter's errors only let a few more survive."""

from libc.math cimport ceil
from libc.stdint cimport uint8_t, uint64_t

from ..common.repeat_filter cimport cell_of, is_repeated, mark
from ..common.simd cimport prefetch

cdef extern from *:
    const double ROUNDED_DOWN "(1 - 1e-12)"  # a factor that outweighs the rounding errors of a bound

cdef enum:
    MARKED_AT_ONCE = 2048
    AHEAD = 40  # cells that are on their way from memory while one is used


cdef inline Py_ssize_t least_shared(Py_ssize_t size, double threshold) noexcept nogil:
    """A set of this size shares at least so many with any that it matches."""
    return <Py_ssize_t>ceil(threshold * size * ROUNDED_DOWN)


cdef inline uint64_t least_high_half(Py_ssize_t cell, Py_ssize_t size) noexcept nogil:
    """Of the hashes that `cell_of` sends to this cell or a later one."""
    return ((<uint64_t>cell << 32) + size - 1) // <uint64_t>size


cdef inline void mark_run(
    uint64_t* cells, Py_ssize_t size, Py_ssize_t first, Py_ssize_t stop, const uint64_t* run, Py_ssize_t count
) noexcept nogil:
    """Mark the shingles whose cells lie from `first` to `stop`. Other threads mark the rest."""
    cdef uint64_t own[MARKED_AT_ONCE]
    cdef Py_ssize_t i, batch, taken
    cdef uint64_t lowest = least_high_half(first, size), span = least_high_half(stop, size) - lowest
    while count:
        batch, taken = min(count, <Py_ssize_t>MARKED_AT_ONCE), 0
        for i in range(batch):
            own[taken] = run[i]
            taken += (run[i] >> 32) - lowest < span
        for i in range(taken + AHEAD):
            if i < taken:
                prefetch(cells + cell_of(own[i], size))
            if i >= AHEAD:
                mark(cells, size, own[i - AHEAD])
        run, count = run + batch, count - batch


cdef inline Py_ssize_t count_lone(
    const uint64_t* cells,
    Py_ssize_t size,
    const uint64_t* shingles,
    Py_ssize_t at,
    Py_ssize_t stop,
    Py_ssize_t most,
    uint8_t* lone_bits,
) noexcept nogil:
    """Count the lone shingles from `at` to `stop` and set their bits. Give up once they exceed `most`."""
    cdef Py_ssize_t i, count = 0
    cdef bint is_lone
    for i in range(at, min(at + AHEAD, stop)):
        prefetch(cells + cell_of(shingles[i], size))
    while at < stop and count <= most:
        if at + AHEAD < stop:
            prefetch(cells + cell_of(shingles[at + AHEAD], size))
        is_lone = not is_repeated(cells, size, shingles[at])
        lone_bits[at >> 3] |= is_lone << (at & 7)
        count += is_lone
        at += 1
    return count
