"""Unit vectors as the blocked product reads them: in 16-bit fixed point, with the common terms set apart."""

from libc.stdint cimport int32_t, int64_t, uint16_t

from ..common.arena cimport Arena, allocate
from .csr cimport CsrRows, unit_scale, weight

cdef enum:
    WEIGHT_ONE = 64256  # the steps in a weight of 1; weights are rounded down
    SUM_ONE = 63001  # WEIGHT_ONE**2 >> 16: the steps in a sum of 1, which leaves room for rounding up


cdef struct TermCounts:
    int32_t common, rare


cdef struct QuantizedCsr:
    # A row keeps its span of entries: common terms from the front, and rare ones from the back.
    const int64_t* offsets
    TermCounts* sizes  # by row
    int32_t* terms  # numbered among the common terms, or among the rare ones
    uint16_t* weights


cdef inline int open_quantized(QuantizedCsr* matrix, Arena* arena, const CsrRows* rows) except -1 nogil:
    matrix.offsets = rows.offsets
    matrix.sizes = <TermCounts*>allocate(arena, rows.count * sizeof(TermCounts))
    matrix.terms = <int32_t*>allocate(arena, rows.offsets[rows.count] * sizeof(int32_t))
    matrix.weights = <uint16_t*>allocate(arena, rows.offsets[rows.count] * sizeof(uint16_t))
    return 0


cdef inline int64_t first_rare(const QuantizedCsr* matrix, Py_ssize_t row) noexcept nogil:
    return matrix.offsets[row + 1] - matrix.sizes[row].rare


cdef inline void quantize_row(
    const QuantizedCsr* matrix, const CsrRows* rows, const int32_t* numbers, Py_ssize_t row
) noexcept nogil:
    """`numbers` has ~n for the common term n, n from 1 on for the rare term n, and 0 for a term to drop."""
    cdef int64_t entry, common = rows.offsets[row], rare = rows.offsets[row + 1] - 1
    cdef int32_t* terms = matrix.terms
    cdef uint16_t* weights = matrix.weights
    cdef double scale = unit_scale(rows, row) * WEIGHT_ONE
    cdef int32_t number
    cdef uint16_t steps
    for entry in range(rows.offsets[row], rows.offsets[row + 1]):
        number, steps = numbers[rows.terms[entry]], <uint16_t><int32_t>(weight(rows, entry) * scale)
        # Written to both ends, and kept by one at most: a branch here would be mispredicted half the time.
        terms[common] = terms[rare] = number ^ (number >> 31)
        weights[common] = weights[rare] = steps
        common, rare = common + (number < 0), rare - (number > 0)
    matrix.sizes[row].common = <int32_t>(common - rows.offsets[row])
    matrix.sizes[row].rare = <int32_t>(rows.offsets[row + 1] - 1 - rare)
