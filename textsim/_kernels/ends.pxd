"""Runs of equal characters in two texts of fixed width, compared eight bytes at a time.

No edit distance changes when the start and the end that two strings share are dropped.
"""

from libc.stdint cimport uint8_t, uint64_t
from libc.string cimport memcpy

from textsim._kernels.text cimport Text, part_of, point_at


cdef extern from "simd.h" nogil:
    """
    #ifdef TEXTSIM_VECTORS
    #define COMPARES_WORDS 1
    #define first_set_byte(word) (__builtin_ctzll(word) >> 3)
    #define last_set_byte(word) (__builtin_clzll(word) >> 3)
    #else
    #define COMPARES_WORDS 0
    #define first_set_byte(word) 0
    #define last_set_byte(word) 0
    #endif
    """
    bint COMPARES_WORDS
    int first_set_byte(uint64_t word)
    int last_set_byte(uint64_t word)  # counted from the end


cdef inline uint64_t difference(const uint8_t* a, const uint8_t* b) noexcept nogil:
    cdef uint64_t a_word, b_word
    memcpy(&a_word, a, 8)
    memcpy(&b_word, b, 8)
    return a_word ^ b_word


cdef inline Py_ssize_t common_start(Text a, Text b) noexcept nogil:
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


cdef inline Py_ssize_t common_end(Text a, Text b) noexcept nogil:
    cdef Py_ssize_t at = 0, most = min(a.size, b.size), last = most * a.kind - 8
    cdef uint64_t different
    if COMPARES_WORDS and a.kind == b.kind and last >= 0:
        while True:
            different = difference(
                <const uint8_t*>a.data + (a.size * a.kind - 8 - at),
                <const uint8_t*>b.data + (b.size * a.kind - 8 - at),
            )
            if different:
                return (at + last_set_byte(different)) >> (a.kind >> 1)
            if at == last:
                return most
            at = min(at + 8, last)
    while at < most and point_at(a, a.size - 1 - at) == point_at(b, b.size - 1 - at):
        at += 1
    return at


cdef inline Py_ssize_t drop_common_ends(Text* a, Text* b) noexcept nogil:
    """Return the number of characters dropped from the start."""
    cdef Py_ssize_t start = common_start(a[0], b[0])
    cdef Py_ssize_t end = min(common_end(a[0], b[0]), min(a.size, b.size) - start)
    a[0] = part_of(a[0], start, a.size - end)
    b[0] = part_of(b[0], start, b.size - end)
    return start
