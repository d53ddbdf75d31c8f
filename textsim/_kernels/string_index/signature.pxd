"""Sums up a string's characters in one word: the counts of 32 kinds, modulo 4 and in Gray code.

Invariant: two signatures differ in at most one bit for each character that the strings do not share.
"""

from libc.stdint cimport uint8_t, uint16_t, uint32_t, uint64_t

from ..distance.myers cimport bits_in_both
from ..text.string_view cimport LATIN1, UCS2, Text
from ..text.utf8 cimport CodeUnit


cdef inline uint64_t sign(const CodeUnit* units, Py_ssize_t length) noexcept nogil:
    cdef Py_ssize_t i
    cdef uint32_t kind, ones = 0, twos = 0
    for i in range(length):
        kind = 1U << (units[i] & 31)
        twos ^= ones & kind
        ones ^= kind
    return <uint64_t>twos << 32 | (ones ^ twos)


cdef inline uint64_t signature_of(Text text) noexcept nogil:
    if text.kind == LATIN1:
        return sign(<const uint8_t*>text.data, text.size)
    if text.kind == UCS2:
        return sign(<const uint16_t*>text.data, text.size)
    return sign(<const uint32_t*>text.data, text.size)


cdef inline Py_ssize_t fewest_unshared(uint64_t a, uint64_t b) noexcept nogil:
    return bits_in_both(a ^ b, 0)
