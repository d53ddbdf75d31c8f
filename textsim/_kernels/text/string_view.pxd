"""A string as the kernels see it: a view of storage that someone else keeps alive and unchanged."""

from cpython.object cimport PyObject
from libc.stdint cimport uint8_t, uint16_t, uint32_t, uint64_t
from libc.string cimport memcmp, memcpy, memset

from ..common.simd cimport HAS_VECTORS
from .padded cimport PADDING
from .utf8 cimport decode, encode_units


cdef extern from "Python.h" nogil:
    # These only read the header of an immutable object, so they need no GIL.
    void* unicode_data "PyUnicode_DATA"(PyObject*)
    int unicode_kind "PyUnicode_KIND"(PyObject*)
    Py_ssize_t unicode_length "PyUnicode_GET_LENGTH"(PyObject*)
    const size_t UNICODE_SIZE "(size_t)PyUnicode_Type.tp_basicsize"

cdef extern from "Python.h":
    """
    /* Before Python 3.12, a string made by a legacy API has no fixed width until it is asked for one. */
    #if PY_VERSION_HEX < 0x030C0000
    #define TEXTSIM_MAKE_READY(string) PyUnicode_READY(string)
    #else
    #define TEXTSIM_MAKE_READY(string) 0
    #endif
    """
    bint is_unicode "PyUnicode_Check"(PyObject*)
    int make_ready "TEXTSIM_MAKE_READY"(PyObject*) except -1

# A fixed-width kind is the number of bytes in a code point, as in CPython.
cdef enum:
    MISSING = 0
    LATIN1 = 1
    UCS2 = 2
    UCS4 = 4
    UTF8 = 8

cdef enum:
    CODE_POINTS = 0x110000
    TRAILING_ZEROS = 192  # after a UTF-8 copy, for readers that take 64 bytes at a time and look ahead

cdef struct Text:
    const void* data
    Py_ssize_t size  # in code units; 0 when missing
    int kind
    bint padded  # the PADDING bytes before `data` may be read: see padded.h


cdef inline Text make_text(const void* data, Py_ssize_t size, int kind) noexcept nogil:
    return Text(data, size, kind, False)


cdef inline Text text_after(size_t readable, const void* data, Py_ssize_t size, int kind) noexcept nogil:
    """Like `make_text`, for a text that follows `readable` bytes of its own buffer."""
    return Text(data, size, kind, HAS_VECTORS and readable >= <size_t>PADDING)


cdef inline Text text_of(PyObject* string) noexcept nogil:
    """View a str that has been through `make_ready`."""
    cdef const char* data = <const char*>unicode_data(string)
    # Characters that start inside the object itself follow its header, as all but a subclass's do.
    cdef size_t header = <size_t>data - <size_t>string
    return text_after(header * (header < UNICODE_SIZE), data, unicode_length(string), unicode_kind(string))


cdef inline uint32_t point_at(Text text, Py_ssize_t i) noexcept nogil:
    """Return a code point of a text of fixed width."""
    if text.kind == LATIN1:
        return (<const uint8_t*>text.data)[i]
    if text.kind == UCS2:
        return (<const uint16_t*>text.data)[i]
    return (<const uint32_t*>text.data)[i]


cdef inline Text part_of(Text text, Py_ssize_t start, Py_ssize_t stop) noexcept nogil:
    """Slice a text of fixed width."""
    text.data = <const uint8_t*>text.data + start * text.kind
    text.size = stop - start
    return text


cdef inline Py_ssize_t stored_bytes(Text text) noexcept nogil:
    return text.size if text.kind == UTF8 else text.size * text.kind


cdef inline bint are_identical(Text a, Text b) noexcept nogil:
    """Compare the storage, so equal texts of different kinds are not identical."""
    if a.size != b.size or a.kind != b.kind:
        return False
    return not a.size or not memcmp(a.data, b.data, stored_bytes(a))


cdef inline bint is_ascii(const uint8_t* data, Py_ssize_t size) noexcept nogil:
    cdef uint64_t seen = 0, word
    cdef Py_ssize_t i
    if size < 8:
        for i in range(size):
            seen |= data[i]
    else:
        memcpy(&seen, data + size - 8, 8)
        for i in range(size >> 3):
            memcpy(&word, data + 8 * i, 8)
            seen |= word
    return not seen & 0x8080808080808080ULL


cdef inline Py_ssize_t text_length(Text text) noexcept nogil:
    """Count the code points."""
    cdef Py_ssize_t at = 0, length = 0
    if text.kind != UTF8 or is_ascii(<const uint8_t*>text.data, text.size):
        return text.size
    while at < text.size:
        decode(<const uint8_t*>text.data, text.size, &at)
        length += 1
    return length


cdef inline Py_ssize_t length_up_to(Text text, Py_ssize_t most) noexcept nogil:
    return most if text.size >= 4 * most else min(text_length(text), most)


cdef inline Py_ssize_t code_points(Text text, uint32_t* out) noexcept nogil:
    """Write the code points, of which there are at most ``text.size``, and return their number."""
    cdef Py_ssize_t i, at = 0, length = 0
    cdef uint8_t[16] narrow
    if text.kind == UTF8:
        while at < text.size:
            out[length] = decode(<const uint8_t*>text.data, text.size, &at)
            length += 1
        return length
    # Compilers make vector code of a loop over a local array of fixed size.
    if text.kind == LATIN1:
        while at + 16 <= text.size:
            memcpy(narrow, <const uint8_t*>text.data + at, 16)
            for i in range(16):
                out[at + i] = narrow[i]
            at += 16
        for i in range(at, text.size):
            out[i] = (<const uint8_t*>text.data)[i]
    elif text.kind == UCS2:
        for i in range(text.size):
            out[i] = (<const uint16_t*>text.data)[i]
    elif text.kind == UCS4:
        memcpy(out, text.data, 4 * text.size)
    return text.size


cdef inline Py_ssize_t utf8_capacity(Text text) noexcept nogil:
    """The most bytes that `copy_as_utf8` writes."""
    return text.size * (1 if text.kind == UTF8 else min(text.kind + 1, 4)) + TRAILING_ZEROS


cdef inline Py_ssize_t copy_as_utf8(Text text, uint8_t* out) noexcept nogil:
    """Write `text` as UTF-8 and then TRAILING_ZEROS zeros. Return the size without those."""
    cdef Py_ssize_t size = text.size
    if text.kind == UTF8 or (text.kind == LATIN1 and is_ascii(<const uint8_t*>text.data, size)):
        memcpy(out, text.data, size)
    elif text.kind == LATIN1:
        size = encode_units(<const uint8_t*>text.data, size, out)
    elif text.kind == UCS2:
        size = encode_units(<const uint16_t*>text.data, size, out)
    else:
        size = encode_units(<const uint32_t*>text.data, size, out)
    memset(out + size, 0, TRAILING_ZEROS)
    return size
