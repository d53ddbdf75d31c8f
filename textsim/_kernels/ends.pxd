"""Runs of equal characters in two texts of fixed width, compared many bytes at a time.

No edit distance changes when the start and the end that two strings share are dropped.
"""

from libc.stdint cimport uint8_t, uint64_t
from libc.string cimport memcpy

from textsim._kernels.padded cimport MOST_SHARED, shared_end, shared_start
from textsim._kernels.text cimport Text, part_of, point_at


cdef extern from "simd.h" nogil:
    """
    #ifdef TEXTSIM_VECTORS
    #define COMPARES_WORDS 1
    #define first_set_byte(word) (__builtin_ctzll(word) >> 3)
    #else
    #define COMPARES_WORDS 0
    #define first_set_byte(word) 0
    #endif
    """
    bint COMPARES_WORDS
    int first_set_byte(uint64_t word)


cdef inline uint64_t difference(const uint8_t* a, const uint8_t* b) noexcept nogil:
    cdef uint64_t a_word, b_word
    memcpy(&a_word, a, 8)
    memcpy(&b_word, b, 8)
    return a_word ^ b_word


cdef inline Py_ssize_t equal_run(Text a, Text b) noexcept nogil:
    """Return the common start, at the least cost when there is none."""
    cdef Py_ssize_t at = 0, most = min(a.size, b.size), last = most * a.kind - 8
    cdef uint64_t different
    if COMPARES_WORDS and a.kind == b.kind and last >= 0:
        while True:
            different = difference(<const uint8_t*>a.data + at, <const uint8_t*>b.data + at)
            if different:
                return (at + first_set_byte(different)) >> (a.kind >> 1)
            if at == last:
                return most
            at = min(at + 8, last)
    while at < most and point_at(a, at) == point_at(b, at):
        at += 1
    return at


cdef inline Py_ssize_t common_start(Text a, Text b) noexcept nogil:
    cdef Py_ssize_t at = 0, size = min(a.size, b.size) * a.kind, run
    if not (a.padded & b.padded and a.kind == b.kind):
        return equal_run(a, b)
    while True:
        run = shared_start(<const uint8_t*>a.data + at, <const uint8_t*>b.data + at, size - at)
        if run < MOST_SHARED:
            return (at + run) >> (a.kind >> 1)
        at += MOST_SHARED


cdef inline Py_ssize_t common_end(Text a, Text b) noexcept nogil:
    cdef Py_ssize_t at = 0, most = min(a.size, b.size), run
    cdef const uint8_t* a_end = <const uint8_t*>a.data + a.size * a.kind
    cdef const uint8_t* b_end = <const uint8_t*>b.data + b.size * b.kind
    if a.padded & b.padded and a.kind == b.kind:
        while True:
            run = shared_end(a_end - at, b_end - at, most * a.kind - at)
            if run < MOST_SHARED:
                return (at + run) >> (a.kind >> 1)
            at += MOST_SHARED
    while at < most and point_at(a, a.size - 1 - at) == point_at(b, b.size - 1 - at):
        at += 1
    return at


cdef inline Py_ssize_t drop_common_ends(Text* a, Text* b) noexcept nogil:
    """Return the number of characters dropped from the start."""
    cdef Py_ssize_t start = common_start(a[0], b[0])
    cdef Text a_rest = part_of(a[0], start, a.size), b_rest = part_of(b[0], start, b.size)
    cdef Py_ssize_t end = common_end(a_rest, b_rest)
    a.data, a.size = a_rest.data, a_rest.size - end
    b.data, b.size = b_rest.data, b_rest.size - end
    return start
