"""Unit vectors as the blocked product reads them: in 16-bit fixed point, with the common terms set apart.

Weights and their products are rounded down. So a sum never exceeds the cosine, and over m shared terms it
falls short by under m + 2 sqrt(m) steps: one for each product, and the two rows' 1-norms. The sum itself
limits m, since each shared term adds at least the product of the two rows' smallest weights.
"""

from libc.stdint cimport int32_t, int64_t, uint16_t, uint32_t

from ..common.arena cimport Arena, allocate
from .csr cimport CsrRows, unit_scale, weight


cdef extern from "sparse/blocked_matmul_simd.h":
    ctypedef struct CommonEntry:
        uint16_t column, weight


cdef enum:
    FIXED_ONE = 65535  # the steps in a weight of 1


cdef struct QuantizedRow:
    int32_t row
    int32_t size  # its terms, up to FIXED_ONE
    uint32_t min_weight


cdef struct QuantizedCsr:
    # Rows are sorted by their number of common terms, which makes the loop over those predictable.
    # A row's place in that order is its slot.
    Py_ssize_t count
    uint32_t min_weight
    QuantizedRow* slots  # shape (count,)
    int32_t* slot_of  # by row
    int64_t* common_offsets  # shape (count + 1,), by slot
    CommonEntry* common
    int64_t* rare_offsets  # shape (count + 1,), by slot
    int32_t* rare_terms
    uint16_t* rare_weights


cdef inline int32_t rounding_loss(int32_t sum, int32_t size, uint32_t min_product) noexcept nogil:
    """The most steps by which a sum falls short of the cosine, if a row has `size` terms."""
    cdef int32_t least_added = min_product >> 16
    cdef int32_t shared = min(size, sum // least_added) if least_added else size
    return shared + shared // 4 + 7  # at least m + 2 sqrt(m)


cdef inline int assign_slots(
    QuantizedCsr* matrix, Arena* arena, const CsrRows* rows, const int32_t* column_of, Py_ssize_t column_count
) except -1 nogil:
    """Counting sort of the rows by their number of common terms."""
    cdef int32_t* common_sizes = <int32_t*>allocate(arena, rows.count * sizeof(int32_t))
    cdef int32_t* next_slot = <int32_t*>allocate(arena, (column_count + 2) * sizeof(int32_t))
    cdef Py_ssize_t row, slot, size
    cdef int64_t entry
    for row in range(rows.count):
        size = 0
        for entry in range(rows.offsets[row], rows.offsets[row + 1]):
            size += column_of[rows.terms[entry]] >= 0
        common_sizes[row] = <int32_t>size
        next_slot[size + 1] += 1
    for size in range(column_count):
        next_slot[size + 1] += next_slot[size]
    for row in range(rows.count):
        matrix.slot_of[row] = next_slot[common_sizes[row]]
        matrix.slots[matrix.slot_of[row]].row = <int32_t>row
        next_slot[common_sizes[row]] += 1
    for slot in range(rows.count):
        row = matrix.slots[slot].row
        size = rows.offsets[row + 1] - rows.offsets[row]
        matrix.slots[slot].size = <int32_t>min(size, <Py_ssize_t>FIXED_ONE)
        matrix.common_offsets[slot + 1] = matrix.common_offsets[slot] + common_sizes[row]
        matrix.rare_offsets[slot + 1] = matrix.rare_offsets[slot] + size - common_sizes[row]
    return 0


cdef inline int quantize(
    QuantizedCsr* matrix, Arena* arena, const CsrRows* rows, const int32_t* column_of, Py_ssize_t column_count
) except -1 nogil:
    """`column_of` numbers the common terms, and has -1 for the rest."""
    cdef Py_ssize_t row, slot
    cdef int64_t entry, common, rare
    cdef int32_t term, column
    cdef uint16_t steps, min_weight
    cdef double scale
    matrix.count, matrix.min_weight = rows.count, FIXED_ONE
    matrix.slots = <QuantizedRow*>allocate(arena, rows.count * sizeof(QuantizedRow))
    matrix.slot_of = <int32_t*>allocate(arena, rows.count * sizeof(int32_t))
    matrix.common_offsets = <int64_t*>allocate(arena, (rows.count + 1) * sizeof(int64_t))
    matrix.rare_offsets = <int64_t*>allocate(arena, (rows.count + 1) * sizeof(int64_t))
    assign_slots(matrix, arena, rows, column_of, column_count)
    common, rare = matrix.common_offsets[rows.count] + 1, matrix.rare_offsets[rows.count] + 1
    matrix.common = <CommonEntry*>allocate(arena, common * sizeof(CommonEntry))
    matrix.rare_terms = <int32_t*>allocate(arena, rare * sizeof(int32_t))
    matrix.rare_weights = <uint16_t*>allocate(arena, rare * sizeof(uint16_t))
    common = rare = 0
    for slot in range(rows.count):
        row = matrix.slots[slot].row
        scale, min_weight = unit_scale(rows, row) * FIXED_ONE, FIXED_ONE
        for entry in range(rows.offsets[row], rows.offsets[row + 1]):
            term, steps = rows.terms[entry], <uint16_t>(weight(rows, entry) * scale)
            column, min_weight = column_of[term], min(min_weight, steps)
            # Written to both, and kept by one: a branch here would be mispredicted half the time.
            matrix.common[common] = CommonEntry(<uint16_t>column, steps)
            matrix.rare_terms[rare], matrix.rare_weights[rare] = term, steps
            common, rare = common + (column >= 0), rare + (column < 0)
        matrix.slots[slot].min_weight, matrix.min_weight = min_weight, min(matrix.min_weight, min_weight)
    return 0
