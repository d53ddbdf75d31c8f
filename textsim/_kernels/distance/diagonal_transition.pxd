"""Diagonal transition: the distance d of long strings that differ little, in O(n + d²) expected time.

Invariant: after round e, each diagonal holds the furthest row that e edits reach on it.
Ukkonen (1985); Landau and Vishkin (1989).
"""

from libc.stdint cimport uint8_t, uint64_t

from ..common.interrupt cimport poll_interrupt
from ..common.memory cimport ensure_capacity
from ..common.simd cimport HAS_VECTORS, lowest_bit
from ..text.string_view cimport LATIN1, Text, part_of, point_at
from .affix cimport difference, equal_run
from .metrics cimport INDEL, OSA
from .workspace cimport FIRST_SPARE, Workspace


cdef inline bint swapped_at(Text a, Text b, Py_ssize_t i, Py_ssize_t j) noexcept nogil:
    return (
        0 <= i < a.size - 1 and j < b.size - 1
        and point_at(a, i) == point_at(b, j + 1) and point_at(a, i + 1) == point_at(b, j)
    )


cdef inline Py_ssize_t slide(
    Workspace* workspace, const Text* a, const Text* b, Py_ssize_t row, Py_ssize_t diagonal
) except -1 nogil:
    """Return how far the texts match along a diagonal, from `row` on."""
    cdef Py_ssize_t run = equal_run(part_of(a[0], row, a.size), part_of(b[0], row + diagonal, b.size))
    if run > 64:
        poll_interrupt(&workspace.work, run >> 2)
    return run


cdef inline Py_ssize_t any_round(
    Workspace* workspace, int measure, Text a, Text b, Py_ssize_t* furthest, Py_ssize_t low, Py_ssize_t high
) except -1 nogil:
    """Allow one more edit on each diagonal, and return the furthest row that any reaches."""
    cdef Py_ssize_t left = furthest[low - 1], reached = 0, diagonal, here, row
    for diagonal in range(low, high + 1):
        here = furthest[diagonal]
        row = here + (measure != INDEL) + (measure == OSA and swapped_at(a, b, here, here + diagonal))
        row = min(max(row, left, furthest[diagonal + 1] + 1), a.size, b.size - diagonal)
        row += slide(workspace, &a, &b, row, diagonal)
        furthest[diagonal], reached, left = row, max(reached, row), here
    return reached


cdef inline bint has_quick_rounds(int measure, Text a, Text b) noexcept nogil:
    return HAS_VECTORS and measure != OSA and a.kind == b.kind


cdef inline Py_ssize_t next_long_run(
    const uint8_t* a, const uint8_t* b, int width, bint replaces, Py_ssize_t* furthest, Py_ssize_t diagonal,
    Py_ssize_t high, Py_ssize_t* left_row
) noexcept nogil:
    """Advance diagonals until one starts with eight equal bytes, and return that one, or high + 1."""
    cdef Py_ssize_t left = left_row[0], here = furthest[diagonal], right, row
    cdef uint64_t different
    while diagonal <= high:
        right = furthest[diagonal + 1]
        row = max(here + replaces, left, right + 1)
        different = difference(a + row * width, b + (row + diagonal) * width)
        if not different:
            furthest[diagonal], left_row[0] = row, here
            break
        furthest[diagonal] = row + (<size_t>lowest_bit(different) >> 3 >> (width >> 1))
        left, here = here, right
        diagonal += 1
    return diagonal


cdef inline Py_ssize_t quick_round(
    Workspace* workspace, int measure, Text a, Text b, Py_ssize_t* furthest, Py_ssize_t low, Py_ssize_t high
) except -1 nogil:
    """`any_round` for diagonals eight characters short of the ends. Only long runs count for its result."""
    cdef Py_ssize_t left = furthest[low - 1], reached = 0
    cdef const uint8_t* a_data = <const uint8_t*>a.data
    cdef const uint8_t* b_data = <const uint8_t*>b.data
    while True:
        if a.kind == LATIN1:  # gets a loop of its own
            low = next_long_run(a_data, b_data, LATIN1, measure != INDEL, furthest, low, high, &left)
        else:
            low = next_long_run(a_data, b_data, a.kind, measure != INDEL, furthest, low, high, &left)
        if low > high:
            return reached
        furthest[low] += slide(workspace, &a, &b, furthest[low], low)
        reached = max(reached, furthest[low])
        low += 1


cdef inline Py_ssize_t diagonal_transition(
    Workspace* workspace, int measure, Text a, Text b, Py_ssize_t limit, Py_ssize_t patience
) except -1 nogil:
    """Return the distance, or limit + 1. The texts start differently.

    After `patience` edits it also returns limit + 1 once edits at the rate seen so far would pass the limit.
    """
    cdef Py_ssize_t* furthest = <Py_ssize_t*>ensure_capacity(
        &workspace.buffers[FIRST_SPARE], sizeof(Py_ssize_t) * (2 * limit + 3)
    ) + limit + 1
    cdef Py_ssize_t target = b.size - a.size, edits, diagonal, low, high, row
    cdef Py_ssize_t reached = 0, bound = 0  # about the furthest row so far, and no less than it
    cdef bint quick = has_quick_rounds(measure, a, b)
    for diagonal in range(-limit - 1, limit + 2):
        furthest[diagonal] = -2
    furthest[0] = 0
    for edits in range(1, limit + 1):
        # Other diagonals are outside the matrix, or too far from the target for the edits that remain.
        low = max(-edits, -a.size, target - (limit - edits))
        high = min(edits, b.size, target + (limit - edits))
        if quick and bound + max(high, 0) + 8 < min(a.size, b.size):
            row = quick_round(workspace, measure, a, b, furthest, low, high)
            reached, bound = max(reached + 1, row), max(bound + 8, row)
        else:
            reached = max(reached, any_round(workspace, measure, a, b, furthest, low, high))
            bound = max(bound, reached)
        if furthest[target] == a.size:
            return edits
        if edits > patience and edits * a.size > limit * reached:
            break
        poll_interrupt(&workspace.work, 2 * (high - low + 1))
    return limit + 1
