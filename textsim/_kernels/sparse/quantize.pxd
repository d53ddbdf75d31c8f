"""Unit vectors as the blocked product reads them: in 16-bit fractions, with common terms set apart.

Weights and their products are rounded down. So a sum never exceeds the cosine, and over m shared terms it
falls short by under m + 2 sqrt(m) steps: one for each product, and the two sides' 1-norms. The sum itself
limits m, since each shared term adds at least the product of the two rows' lightest weights.
"""

from libc.stdint cimport int32_t, int64_t, uint16_t, uint32_t

from textsim._kernels.common.arena cimport Arena, allocate
from textsim._kernels.common.interrupt cimport allow_interrupt
from textsim._kernels.sparse.csr cimport Vectors, unit_scale, weight


cdef extern from "sparse/blocked_matmul_simd.h":
    ctypedef struct Head:
        uint16_t column, weight


cdef enum:
    STEPS = 65535  # in a weight of 1


cdef struct Slot:
    int32_t row
    int32_t size
    uint32_t lightest  # of its weights


cdef struct Packed:
    # Rows take their slots by their number of common terms, which makes the loop over those predictable.
    Py_ssize_t count
    uint32_t lightest
    Slot* slots
    int32_t* slot_of  # by row
    int64_t* head_offsets
    Head* heads
    int64_t* tail_offsets
    int32_t* tail_terms
    uint16_t* tail_weights


cdef inline int32_t slack(int32_t sum, int32_t size, uint32_t lightest_product) noexcept nogil:
    """The most steps that a sum can lack, where a row has `size` terms."""
    cdef int32_t least_added = lightest_product >> 16
    cdef int32_t shared = min(size, sum // least_added) if least_added else size
    return shared + shared // 4 + 7


cdef inline int place_rows(
    Packed* side, Arena* arena, const Vectors* rows, const int32_t* column_of, Py_ssize_t column_count
) except -1 nogil:
    cdef int32_t* head_sizes = <int32_t*>allocate(arena, rows.count * sizeof(int32_t))
    cdef int32_t* next_slot = <int32_t*>allocate(arena, (column_count + 2) * sizeof(int32_t))
    cdef Py_ssize_t row, slot, size
    cdef int64_t entry
    for row in range(rows.count):
        allow_interrupt(row)
        size = 0
        for entry in range(rows.offsets[row], rows.offsets[row + 1]):
            size += column_of[rows.terms[entry]] >= 0
        head_sizes[row] = <int32_t>size
        next_slot[size + 1] += 1
    for size in range(column_count):
        next_slot[size + 1] += next_slot[size]
    for row in range(rows.count):
        side.slot_of[row] = next_slot[head_sizes[row]]
        side.slots[side.slot_of[row]].row = <int32_t>row
        next_slot[head_sizes[row]] += 1
    for slot in range(rows.count):
        row = side.slots[slot].row
        size = rows.offsets[row + 1] - rows.offsets[row]
        side.slots[slot].size = <int32_t>min(size, <Py_ssize_t>STEPS)
        side.head_offsets[slot + 1] = side.head_offsets[slot] + head_sizes[row]
        side.tail_offsets[slot + 1] = side.tail_offsets[slot] + size - head_sizes[row]
    return 0


cdef inline int pack(
    Packed* side, Arena* arena, const Vectors* rows, const int32_t* column_of, Py_ssize_t column_count
) except -1 nogil:
    """`column_of` numbers the common terms, and has -1 for the rest."""
    cdef Py_ssize_t row, slot
    cdef int64_t entry, head, tail
    cdef int32_t term, column
    cdef uint16_t steps, lightest
    cdef double scale
    side.count, side.lightest = rows.count, STEPS
    side.slots = <Slot*>allocate(arena, rows.count * sizeof(Slot))
    side.slot_of = <int32_t*>allocate(arena, rows.count * sizeof(int32_t))
    side.head_offsets = <int64_t*>allocate(arena, (rows.count + 1) * sizeof(int64_t))
    side.tail_offsets = <int64_t*>allocate(arena, (rows.count + 1) * sizeof(int64_t))
    place_rows(side, arena, rows, column_of, column_count)
    side.heads = <Head*>allocate(arena, (side.head_offsets[rows.count] + 1) * sizeof(Head))
    side.tail_terms = <int32_t*>allocate(arena, (side.tail_offsets[rows.count] + 1) * sizeof(int32_t))
    side.tail_weights = <uint16_t*>allocate(arena, (side.tail_offsets[rows.count] + 1) * sizeof(uint16_t))
    head = tail = 0
    for slot in range(rows.count):
        allow_interrupt(slot)
        row = side.slots[slot].row
        scale, lightest = unit_scale(rows, row) * STEPS, STEPS
        for entry in range(rows.offsets[row], rows.offsets[row + 1]):
            term, steps = rows.terms[entry], <uint16_t>(weight(rows, entry) * scale)
            column, lightest = column_of[term], min(lightest, steps)
            # Written to both, and kept by one: a branch here would be mispredicted half the time.
            side.heads[head] = Head(<uint16_t>column, steps)
            side.tail_terms[tail], side.tail_weights[tail] = term, steps
            head, tail = head + (column >= 0), tail + (column < 0)
        side.slots[slot].lightest, side.lightest = lightest, min(side.lightest, lightest)
    return 0
