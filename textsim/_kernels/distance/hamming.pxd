"""Hamming's distance (1950), with the shorter text padded by a character that equals no other."""

from libc.stdint cimport uint8_t, uint16_t, uint32_t

from ..text.string_view cimport LATIN1, UCS2, Text, point_at

cdef enum:
    HAMMING_BLOCK = 32  # compilers make vector code of a loop of fixed length

ctypedef fused CodeUnit:
    uint8_t
    uint16_t
    uint32_t


cdef inline Py_ssize_t count_equal(const CodeUnit* a, const CodeUnit* b, Py_ssize_t size) noexcept nogil:
    cdef Py_ssize_t i, equal = 0
    cdef CodeUnit in_block
    while size >= HAMMING_BLOCK:
        in_block = 0
        for i in range(HAMMING_BLOCK):
            in_block += a[i] == b[i]
        equal += in_block
        a, b, size = a + <int>HAMMING_BLOCK, b + <int>HAMMING_BLOCK, size - HAMMING_BLOCK
    for i in range(size):
        equal += a[i] == b[i]
    return equal


cdef inline Py_ssize_t hamming_distance(Text a, Text b) noexcept nogil:
    cdef Py_ssize_t i, equal = 0, size = min(a.size, b.size)
    if a.kind != b.kind:
        for i in range(size):
            equal += point_at(a, i) == point_at(b, i)
    elif a.kind == LATIN1:
        equal = count_equal(<const uint8_t*>a.data, <const uint8_t*>b.data, size)
    elif a.kind == UCS2:
        equal = count_equal(<const uint16_t*>a.data, <const uint16_t*>b.data, size)
    else:
        equal = count_equal(<const uint32_t*>a.data, <const uint32_t*>b.data, size)
    return max(a.size, b.size) - equal
