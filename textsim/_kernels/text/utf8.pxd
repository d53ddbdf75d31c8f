"""UTF-8 encoding, and decoding that never reads past the end of its input.

Surrogates decode like any other code point, so every Python string has a UTF-8 form here.
Each byte that starts no well-formed sequence becomes one U+FFFD.
"""

from libc.stdint cimport uint8_t, uint16_t, uint32_t
from libc.string cimport memcpy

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


ctypedef fused CodeUnit:
    uint8_t
    uint16_t
    uint32_t


cdef inline Py_ssize_t encode_units(const CodeUnit* units, Py_ssize_t count, uint8_t* out) noexcept nogil:
    """Encode code points, and return the number of bytes. Runs of 16 small ones take a quicker path."""
    cdef Py_ssize_t i = 0, j, size = 0
    cdef uint32_t code
    cdef uint16_t unit
    cdef uint8_t[16][2] pairs
    cdef uint8_t[16] sizes
    while i < count:
        if i + 16 <= count:
            code = 0
            for j in range(16):
                code |= units[i + j]
            if code < 0x80:
                for j in range(16):
                    out[size + j] = <uint8_t>units[i + j]
                i, size = i + 16, size + 16
                continue
            if code < 0x800:  # letters and spaces alternate unpredictably, so take no branch
                for j in range(16):
                    unit = <uint16_t>units[i + j]
                    pairs[j][0], pairs[j][1] = unit if unit < 0x80 else 0xC0 | unit >> 6, 0x80 | (unit & 0x3F)
                    sizes[j] = 1 if unit < 0x80 else 2
                for j in range(16):
                    memcpy(out + size, pairs[j], 2)
                    size += sizes[j]
                i += 16
                continue
        for j in range(i, min(i + 16, count)):
            code = units[j]
            if code < 0x80:
                out[size] = <uint8_t>code
                size += 1
                continue
            if code < 0x800:
                out[size] = 0xC0 | code >> 6
                size += 2
            elif code < 0x10000:
                out[size], out[size + 1] = 0xE0 | code >> 12, 0x80 | (code >> 6 & 0x3F)
                size += 3
            else:
                out[size], out[size + 1] = 0xF0 | code >> 18, 0x80 | (code >> 12 & 0x3F)
                out[size + 2] = 0x80 | (code >> 6 & 0x3F)
                size += 4
            out[size - 1] = 0x80 | (code & 0x3F)
        i += 16
    return size
