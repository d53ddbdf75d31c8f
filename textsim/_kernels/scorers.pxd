"""Scores one pair of texts of any length, by the cheapest algorithm that fits."""

from libc.math cimport sqrt
from libc.stdint cimport uint8_t, uint32_t

from textsim._kernels.band cimport band_distance
from textsim._kernels.diagonals cimport diagonal_distance
from textsim._kernels.ends cimport drop_common_ends
from textsim._kernels.measures cimport span
from textsim._kernels.scratch cimport Buffer, Scratch, room
from textsim._kernels.text cimport LATIN1, UCS4, UTF8, Text, code_points, is_ascii, make_text
from textsim._kernels.word cimport WORD_ROWS, word_distance


cdef inline int fix_width(Text* text, Buffer* buffer) except -1 nogil:
    """Give a text a fixed width, decoding it into `buffer` if need be."""
    cdef uint32_t* points
    if text.kind == UTF8:
        if is_ascii(<const uint8_t*>text.data, text.size):
            text.kind = LATIN1
        else:
            points = <uint32_t*>room(buffer, 4 * text.size)
            text[0] = make_text(points, code_points(text[0], points), UCS4)
    return 0


cdef inline Py_ssize_t long_distance(
    Scratch* scratch, int measure, Text a, Text b, Py_ssize_t limit
) except -1 nogil:
    # Following the diagonals for this many edits costs about an eighth of the narrowest band.
    cdef Py_ssize_t few = <Py_ssize_t>(0.6 * sqrt(<double>a.size)), found
    if limit <= 3 * few:
        return diagonal_distance(scratch, measure, a, b, limit)
    if a.size - b.size <= few:
        found = diagonal_distance(scratch, measure, a, b, few)
        if found <= few:
            return found
    return band_distance(scratch, measure, a, b, limit)


cdef inline Py_ssize_t distance(
    Scratch* scratch, int measure, Text a, Text b, Py_ssize_t limit
) except -1 nogil:
    """Return the distance of two texts of fixed width, or limit + 1 if it is larger than that."""
    cdef Py_ssize_t found
    drop_common_ends(&a, &b)
    if a.size < b.size:
        a, b = b, a
    if b.size == 0 or a.size - b.size > limit:
        found = a.size - b.size
    elif a.size <= WORD_ROWS:
        found = word_distance(scratch, measure, a, b)
    elif b.size <= WORD_ROWS:
        found = word_distance(scratch, measure, b, a)
    else:
        found = long_distance(scratch, measure, a, b, min(limit, span(measure, a.size, b.size)))
    return found if found <= limit else limit + 1
