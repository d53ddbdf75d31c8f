"""The seeds of a row of terms."""

from libc.stdint cimport int64_t, uint64_t

from .stems cimport mixed

cdef enum:
    SEEDS_AT_ONCE = 96  # their cells of the filter are fetched together


cdef inline int64_t first_term(int64_t place) noexcept nogil:
    return place >> 2


cdef inline int64_t last_term(int64_t place) noexcept nogil:
    return (place >> 2) + 2 + (place & 3 != 0)


cdef inline Py_ssize_t next_seeds(
    const uint64_t* terms, int64_t* at, int64_t stop, int place_bits, uint64_t* keys
) noexcept nogil:
    """Write the keys of some seeds from `at` on, and move that: a hash in the high bits, then the place."""
    cdef Py_ssize_t count = 0
    cdef int64_t i = at[0]
    cdef uint64_t high = ~(<uint64_t>0) << place_bits
    while i + 2 < stop and count < SEEDS_AT_ONCE:
        keys[count] = mixed(terms[i] + terms[i + 1] + terms[i + 2]) & high | 4 * i
        count += 1
        if i + 3 < stop:
            keys[count] = mixed(terms[i] + terms[i + 1] + terms[i + 3]) & high | 4 * i + 1
            keys[count + 1] = mixed(terms[i] + terms[i + 2] + terms[i + 3]) & high | 4 * i + 2
            count += 2
        i += 1
    at[0] = i
    return count
