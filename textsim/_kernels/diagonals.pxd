"""The distance of long strings that differ little, in O(n + d²) expected time.

Invariant: after round e, each diagonal holds the furthest row that e edits reach on it.
Ukkonen (1985); Landau and Vishkin (1989).
"""

from textsim._kernels.ends cimport common_start
from textsim._kernels.measures cimport INDEL, OSA
from textsim._kernels.scratch cimport FIRST_SPARE, Scratch, room, spend
from textsim._kernels.text cimport Text, part_of, point_at


cdef inline bint swapped_at(Text a, Text b, Py_ssize_t i, Py_ssize_t j) noexcept nogil:
    return (
        0 <= i < a.size - 1 and j < b.size - 1
        and point_at(a, i) == point_at(b, j + 1) and point_at(a, i + 1) == point_at(b, j)
    )


cdef inline Py_ssize_t diagonal_distance(
    Scratch* scratch, int measure, Text a, Text b, Py_ssize_t limit
) except -1 nogil:
    """Return the distance, or limit + 1. The texts start differently."""
    cdef Py_ssize_t* furthest = <Py_ssize_t*>room(
        &scratch.buffers[FIRST_SPARE], sizeof(Py_ssize_t) * (2 * limit + 3)
    ) + limit + 1
    cdef Py_ssize_t target = b.size - a.size, edits, diagonal, low, high, row, left, here, run, steps
    cdef bint replaces = measure != INDEL
    for diagonal in range(-limit - 1, limit + 2):
        furthest[diagonal] = -2
    furthest[0] = 0
    for edits in range(1, limit + 1):
        # Other diagonals are outside the matrix, or too far from the target for the edits that remain.
        low = max(-edits, -a.size, target - (limit - edits))
        high = min(edits, b.size, target + (limit - edits))
        left = furthest[low - 1]
        steps = 0
        for diagonal in range(low, high + 1):
            here = furthest[diagonal]
            row = here + replaces + (measure == OSA and swapped_at(a, b, here, here + diagonal))
            row = min(max(row, left, furthest[diagonal + 1] + 1), a.size, b.size - diagonal)
            run = common_start(part_of(a, row, a.size), part_of(b, row + diagonal, b.size))
            furthest[diagonal] = row + run
            left = here
            steps += 1 + (run >> 2)
        if furthest[target] == a.size:
            return edits
        spend(scratch, steps)
    return limit + 1
