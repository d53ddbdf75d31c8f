"""Gives texts a fixed width, and two texts the same one. Invariant: a padded text stays padded."""

from libc.stdint cimport uint8_t, uint32_t
from libc.string cimport memcpy, memmove

from ..common.memory cimport Buffer, ensure_capacity
from ..common.simd cimport HAS_VECTORS, SIMD_256, prefetch, simd_level
from .padded cimport PADDED_SPAN, PADDING, last_are_ascii, widen_bytes_padded, widen_padded
from .string_view cimport LATIN1, UCS2, UCS4, UTF8, Text, code_points, is_ascii, text_after


cdef extern from "text/utf8_avx2.h" nogil:
    enum:
        DECODING_MARGIN

    Py_ssize_t decode_padded(const uint8_t* text, Py_ssize_t size, uint8_t* out, int* width)

cdef enum:
    POINTS_MARGIN = 32  # code points that `points_before` may overwrite before a text
    PREFETCHED_BYTES = 4096  # later rows of an Arrow array tend to lie this far on


cdef inline bint is_plain(const Text* text) noexcept nogil:
    """Whether a LATIN1 or UTF8 text is all ASCII."""
    cdef const uint8_t* data = <const uint8_t*>text.data
    cdef Py_ssize_t head = min(text.size, <Py_ssize_t>PADDING)
    if text.padded and text.size <= PADDED_SPAN:
        return last_are_ascii(data + head, head) & last_are_ascii(data + text.size, head)
    return is_ascii(data, text.size)


cdef inline void decode_to(Text* text, uint8_t* points) noexcept nogil:
    """Decode into `points`: ``text.size + DECODING_MARGIN`` code points that follow PADDING bytes."""
    cdef Py_ssize_t length = -1
    cdef int width
    if text.padded and simd_level() == SIMD_256:
        length = decode_padded(<const uint8_t*>text.data, text.size, points, &width)
    if length < 0:
        length, width = code_points(text[0], <uint32_t*>points), UCS4
    text.data, text.size, text.kind, text.padded = points, length, width, HAS_VECTORS


cdef inline int fix_width(Text* text, Buffer* buffer) except -1 nogil:
    """Decode the text, if it is UTF-8, into `buffer`."""
    if text.kind != UTF8:
        return 0
    if is_plain(text):
        text.kind = LATIN1
        return 0
    cdef Py_ssize_t size = PADDING + 4 * (text.size + DECODING_MARGIN)
    decode_to(text, <uint8_t*>ensure_capacity(buffer, size) + PADDING)
    return 0


cdef inline int fix_short_widths(Text* texts, Py_ssize_t count, Buffer* buffer) except -1 nogil:
    """Give all short UTF-8 texts a fixed width. In one loop, the processor overlaps their decoding."""
    cdef Py_ssize_t i, size, most = count * PADDED_SPAN + DECODING_MARGIN
    cdef uint8_t* out = <uint8_t*>ensure_capacity(buffer, PADDING + 5 * most) + PADDING
    cdef Text* text
    for i in range(count):
        text, size = texts + i, texts[i].size
        if text.kind != UTF8 or size > PADDED_SPAN:
            continue
        if not text.padded:
            text[0] = text_after(PADDING, memcpy(out, text.data, size), size, UTF8)
            out += PADDED_SPAN
        prefetch(<const void*>(<size_t>text.data + PREFETCHED_BYTES))
        if is_plain(text):
            text.kind = LATIN1
        else:
            decode_to(text, out)
            out += text.size * text.kind + 3 & -4  # keeps the next one aligned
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
    cdef uint8_t* target = <uint8_t*>ensure_capacity(buffer, 2 * PADDED_SPAN + 6 * text.size + 2)
    while text.kind < width:
        target += PADDED_SPAN
        widen_padded(target, text.data, text.size * text.kind, text.kind)
        text.data, text.kind = target, 2 * text.kind
        target += text.size * text.kind + (text.size * text.kind & 2)
    return 0
