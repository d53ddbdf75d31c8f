"""Gives texts a fixed width, and two texts the same one. Invariant: a padded text stays padded."""

from libc.stdint cimport uint8_t, uint32_t
from libc.string cimport memmove

from textsim._kernels.padded cimport PADDED_SPAN, PADDING, last_are_ascii, widen_bytes_padded, widen_padded
from textsim._kernels.scratch cimport Buffer, room, simd_level
from textsim._kernels.simd cimport SIMD_256
from textsim._kernels.text cimport LATIN1, UCS2, UCS4, UTF8, Text, code_points, is_ascii, text_after


cdef extern from "padded_utf8.h" nogil:
    enum:
        DECODING_MARGIN

    Py_ssize_t decode_padded(const uint8_t* text, Py_ssize_t size, uint8_t* out, int* width)

cdef enum:
    POINTS_MARGIN = 32


cdef inline bint is_plain(const Text* text) noexcept nogil:
    cdef const uint8_t* data = <const uint8_t*>text.data
    cdef Py_ssize_t head = min(text.size, <Py_ssize_t>PADDING)
    if text.padded and text.size <= PADDED_SPAN:
        return last_are_ascii(data + head, head) & last_are_ascii(data + text.size, head)
    return is_ascii(data, text.size)


cdef inline int decode_into(Text* text, Buffer* buffer) except -1 nogil:
    cdef uint8_t* points = <uint8_t*>room(buffer, PADDING + 4 * (text.size + DECODING_MARGIN)) + PADDING
    cdef Py_ssize_t length = -1
    cdef int width
    if text.padded and simd_level() == SIMD_256:
        length = decode_padded(<const uint8_t*>text.data, text.size, points, &width)
    if length >= 0:
        text.data, text.size, text.kind = points, length, width
    else:
        text[0] = text_after(PADDING, points, code_points(text[0], <uint32_t*>points), UCS4)
    return 0


cdef inline int fix_widths(Text* a, Text* b, Buffer* buffers) except -1 nogil:
    """Decode what is UTF-8, into two buffers if need be."""
    if a.kind == UTF8 and b.kind == UTF8:
        if is_plain(a) and is_plain(b):
            a.kind = b.kind = LATIN1
            return 0
        decode_into(a, buffers)
        return decode_into(b, buffers + 1)
    if b.kind == UTF8:
        a = b
    if a.kind == UTF8:
        if not is_plain(a):
            return decode_into(a, buffers)
        a.kind = LATIN1
    return 0


cdef inline Py_ssize_t points_before(const Text* text, uint32_t* end) noexcept nogil:
    """Write the code points so that they stop at `end`, and return their number.

    Needs room for ``text.size + POINTS_MARGIN``, which lets it copy whole vectors whatever the length.
    """
    cdef Py_ssize_t size = text.size, length
    cdef uint32_t* start = end - size
    if text.padded and (text.kind == LATIN1 or text.kind == UCS2 or text.kind == UTF8 and is_plain(text)):
        if text.kind == UCS2:
            widen_padded(<uint8_t*>start, text.data, 2 * size, UCS2)
        else:
            widen_bytes_padded(start, <const uint8_t*>text.data, size)
        return size
    length = code_points(text[0], start)
    if length < size:
        memmove(end - length, start, 4 * length)
    return length


cdef inline int widen(Text* text, int width, Buffer* buffer) except -1 nogil:
    """Copy a padded text to a larger width, one doubling after another."""
    cdef uint8_t* target = <uint8_t*>room(buffer, 2 * PADDED_SPAN + 6 * text.size + 2)
    while text.kind < width:
        target += PADDED_SPAN
        widen_padded(target, text.data, text.size * text.kind, text.kind)
        text.data, text.kind = target, 2 * text.kind
        target += text.size * text.kind + (text.size * text.kind & 2)
    return 0
