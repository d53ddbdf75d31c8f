"""A UTF-8 decoder that never reads past the end of its input.

Surrogates decode like any other code point, so every Python string has a UTF-8 form here.
Each byte that starts no well-formed sequence becomes one U+FFFD.
"""

from libc.stdint cimport uint8_t, uint32_t

cdef enum:
    REPLACEMENT = 0xFFFD


cdef inline bint is_continuation(uint8_t byte) noexcept nogil:
    return (byte & 0xC0) == 0x80


cdef inline uint32_t decode(const uint8_t* data, Py_ssize_t size, Py_ssize_t* at) noexcept nogil:
    """Return the code point at ``at[0]``, which must be below `size`, and step over it."""
    cdef const uint8_t* p = data + at[0]
    cdef Py_ssize_t left = size - at[0]
    cdef uint32_t lead = p[0], point
    if lead < 0x80:
        at[0] += 1
        return lead
    if lead < 0xE0:
        if lead >= 0xC2 and left >= 2 and is_continuation(p[1]):
            at[0] += 2
            return (lead & 0x1F) << 6 | p[1] & 0x3F
    elif lead < 0xF0:
        if left >= 3 and is_continuation(p[1]) and is_continuation(p[2]):
            point = (lead & 0x0F) << 12 | (p[1] & 0x3F) << 6 | p[2] & 0x3F
            if point >= 0x800:
                at[0] += 3
                return point
    elif lead < 0xF5 and left >= 4:
        if is_continuation(p[1]) and is_continuation(p[2]) and is_continuation(p[3]):
            point = (lead & 0x07) << 18 | (p[1] & 0x3F) << 12 | (p[2] & 0x3F) << 6 | p[3] & 0x3F
            if 0x10000 <= point <= 0x10FFFF:
                at[0] += 4
                return point
    at[0] += 1
    return REPLACEMENT
