"""Scores one pair of texts of any length, by the cheapest algorithm that fits."""

from libc.math cimport sqrt

from textsim._kernels.band cimport band_distance
from textsim._kernels.compared cimport LONGEST_PATTERN, are_short, can_compare, compare_pattern, compare_short
from textsim._kernels.diagonals cimport diagonal_distance, has_quick_rounds
from textsim._kernels.ends cimport drop_common_ends
from textsim._kernels.measures cimport LEVENSHTEIN, span
from textsim._kernels.scratch cimport STEPS_BETWEEN_CHECKS, Scratch
from textsim._kernels.text cimport Text
from textsim._kernels.word cimport WORD_ROWS, two_word_distance, word_distance


cdef inline Py_ssize_t matrix_distance(
    Scratch* scratch, int measure, Text a, Text b, Py_ssize_t limit
) except -1 nogil:
    """Fill the edit matrix by columns of bits. `a` is the longer."""
    cdef bint compared = can_compare(a, b)
    if a.size > (LONGEST_PATTERN if compared else 2 * WORD_ROWS):
        if b.size > 2 * WORD_ROWS or a.size > STEPS_BETWEEN_CHECKS:  # only a band stops for Ctrl-C
            return band_distance(scratch, measure, a, b, limit)
        a, b = b, a
    if compared:
        return compare_pattern(measure, a, b)
    if a.size <= WORD_ROWS:
        return word_distance(scratch.masks, measure, a, b)
    return two_word_distance(scratch.masks, measure, a, b)


cdef inline Py_ssize_t long_distance(
    Scratch* scratch, int measure, Text a, Text b, Py_ssize_t limit
) except -1 nogil:
    # Following the diagonals for this many edits costs as much as the narrowest band.
    cdef bint is_quick = measure == LEVENSHTEIN and has_quick_rounds(measure, a, b)
    cdef double pace = 3 if is_quick and a.size > LONGEST_PATTERN else 1.5
    cdef Py_ssize_t few = <Py_ssize_t>(pace * sqrt(<double>a.size)), found
    if limit <= few:
        return diagonal_distance(scratch, measure, a, b, limit, limit)
    if a.size - b.size <= few // 2:
        found = diagonal_distance(scratch, measure, a, b, few, few // 8)
        if found <= few:
            return found
    return matrix_distance(scratch, measure, a, b, limit)


cdef inline Py_ssize_t distance(
    Scratch* scratch, int measure, Text a, Text b, Py_ssize_t limit
) except -1 nogil:
    """Return the distance of two texts of fixed width, or limit + 1 if it is larger than that."""
    cdef Py_ssize_t found
    if are_short(a, b):
        found = compare_short(measure, a, b)
    else:
        drop_common_ends(&a, &b)
        if a.size < b.size:
            a, b = b, a
        if b.size == 0 or a.size - b.size > limit:
            found = a.size - b.size
        elif b.size <= WORD_ROWS:
            found = matrix_distance(scratch, measure, a, b, limit)
        else:
            found = long_distance(scratch, measure, a, b, min(limit, span(measure, a.size, b.size)))
    return found if found <= limit else limit + 1
