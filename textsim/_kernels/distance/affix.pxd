"""The common prefix and suffix of two texts of fixed width, compared many bytes at a time.

Dropping them changes no edit distance.
"""

from libc.stdint cimport uint8_t, uint64_t
from libc.string cimport memcpy

from ..common.simd cimport HAS_VECTORS, lowest_bit
from ..text.padded cimport BLOCK_BYTES, blocks_are_equal, shared_end, shared_start
from ..text.string_view cimport Text, point_at


cdef inline uint64_t difference(const uint8_t* a, const uint8_t* b) noexcept nogil:
    cdef uint64_t a_word, b_word
    memcpy(&a_word, a, 8)
    memcpy(&b_word, b, 8)
    return a_word ^ b_word


cdef inline Py_ssize_t equal_run(Text a, Text b) noexcept nogil:
    """`common_prefix` for texts that need not be padded, at the least cost when there is none."""
    cdef Py_ssize_t at = 0, most = min(a.size, b.size), last = most * a.kind - 8
    cdef uint64_t different
    if HAS_VECTORS and a.kind == b.kind and last >= 0:
        while True:
            different = difference(<const uint8_t*>a.data + at, <const uint8_t*>b.data + at)
            if different:
                return (at + (lowest_bit(different) >> 3)) >> (a.kind >> 1)
            if at == last:
                return most
            at = min(at + 8, last)
    while at < most and point_at(a, at) == point_at(b, at):
        at += 1
    return at


cdef inline Py_ssize_t common_prefix(const Text* a, const Text* b) noexcept nogil:
    if not (a.padded & b.padded and a.kind == b.kind):
        return equal_run(a[0], b[0])
    cdef const uint8_t* a_data = <const uint8_t*>a.data
    cdef const uint8_t* b_data = <const uint8_t*>b.data
    cdef Py_ssize_t at = 0, size = min(a.size, b.size) * a.kind
    while at + BLOCK_BYTES < size and blocks_are_equal(a_data + at, b_data + at):
        at += BLOCK_BYTES
    return (at + shared_start(a_data + at, b_data + at, size - at)) >> (a.kind >> 1)


cdef inline Py_ssize_t common_suffix(const Text* a, const Text* b, Py_ssize_t most) noexcept nogil:
    cdef Py_ssize_t at = 0, size = most * a.kind
    cdef const uint8_t* a_end = <const uint8_t*>a.data + a.size * a.kind
    cdef const uint8_t* b_end = <const uint8_t*>b.data + b.size * b.kind
    if a.padded & b.padded and a.kind == b.kind:
        while at + BLOCK_BYTES < size and blocks_are_equal(
            a_end - at - BLOCK_BYTES, b_end - at - BLOCK_BYTES
        ):
            at += BLOCK_BYTES
        return (at + shared_end(a_end - at, b_end - at, size - at)) >> (a.kind >> 1)
    while at < most and point_at(a[0], a.size - 1 - at) == point_at(b[0], b.size - 1 - at):
        at += 1
    return at


cdef inline Py_ssize_t remove_common_affix(Text* a, Text* b) noexcept nogil:
    """Return the length of the prefix."""
    cdef Py_ssize_t start = common_prefix(a, b)
    cdef Py_ssize_t dropped = start + common_suffix(a, b, min(a.size, b.size) - start)
    a.data, a.size = <const uint8_t*>a.data + start * a.kind, a.size - dropped
    b.data, b.size = <const uint8_t*>b.data + start * b.kind, b.size - dropped
    return start
