"""BM25's factor for a term's count in a document.

The inverted index of `sparse` weighs an entry by a table of its count alone, and a saturation depends on the
document's length too. So a segment is built from levels in place of counts: a level is the top bits of the
saturation as a float32, rounded up, and the table turns it back.
"""

from libc.stdint cimport int32_t, int64_t, uint32_t
from libc.string cimport memcpy

from ..sparse.csr cimport CsrRows

cdef enum:
    DROPPED_BITS = 14  # so a level is at most 1/512 too high
    LEVELS = (0x3F800000 >> DROPPED_BITS) + 1  # from 0 to 1


cdef struct Bm25:
    double k1, b, mean_length


cdef inline double half_count(const Bm25* bm25, double length) noexcept nogil:
    """The count whose saturation is a half, in a document of this length."""
    return bm25.k1 * (1 - bm25.b + bm25.b * length / bm25.mean_length)


cdef inline void find_levels(
    const Bm25* bm25, const CsrRows* rows, int32_t* levels, double* lengths, int32_t* frequencies
) noexcept nogil:
    """Write each entry's level and each row's length, and count each term's rows."""
    cdef Py_ssize_t row
    cdef int64_t entry, length
    cdef float half, saturation
    cdef uint32_t bits = 0
    for row in range(rows.count):
        length = 0
        for entry in range(rows.offsets[row], rows.offsets[row + 1]):
            length += rows.counts[entry]
        lengths[row], half = length, <float>half_count(bm25, length)
        for entry in range(rows.offsets[row], rows.offsets[row + 1]):
            saturation = <float>rows.counts[entry] / (<float>rows.counts[entry] + half)
            memcpy(&bits, &saturation, 4)
            levels[entry] = (bits + (1 << DROPPED_BITS) - 1) >> DROPPED_BITS
            frequencies[rows.terms[entry]] += 1
