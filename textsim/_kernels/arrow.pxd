"""String arrays in the Arrow C data interface, read in place.

Invariant: an array that passed `is_sound` yields only texts inside its own buffers.
Format: https://arrow.apache.org/docs/format/CDataInterface.html
"""

from libc.stdint cimport int8_t, int16_t, int32_t, int64_t, uint8_t, uint16_t, uint32_t

from textsim._kernels.text cimport MISSING, UTF8, Text, make_text, text_after


cdef struct ArrowSchema:
    const char* format
    const char* name
    const char* metadata
    int64_t flags
    int64_t n_children
    ArrowSchema** children
    ArrowSchema* dictionary
    void (*release)(ArrowSchema*) noexcept nogil
    void* private_data

cdef struct ArrowArray:
    int64_t length
    int64_t null_count
    int64_t offset
    int64_t n_buffers
    int64_t n_children
    const void** buffers
    ArrowArray** children
    ArrowArray* dictionary
    void (*release)(ArrowArray*) noexcept nogil
    void* private_data

cdef struct ArrowArrayStream:
    int (*get_schema)(ArrowArrayStream*, ArrowSchema*) noexcept nogil
    int (*get_next)(ArrowArrayStream*, ArrowArray*) noexcept nogil
    const char* (*get_last_error)(ArrowArrayStream*) noexcept nogil
    void (*release)(ArrowArrayStream*) noexcept nogil
    void* private_data

cdef struct StringView:
    int32_t size
    int32_t prefix  # up to INLINE_BYTES bytes of text start here
    int32_t buffer
    int32_t start

cdef enum:
    INLINE_BYTES = 12

# Each member is the first letter of an Arrow format string.
cdef struct Layout:
    char strings  # u: 32-bit offsets, U: 64-bit offsets, v: views
    char keys  # the integer type of a dictionary's keys, or 0


cdef inline bint is_null(const ArrowArray* array, int64_t row) noexcept nogil:
    cdef const uint8_t* valid = <const uint8_t*>array.buffers[0]
    row += array.offset
    return valid != NULL and array.null_count != 0 and not valid[row >> 3] >> (row & 7) & 1


cdef inline int64_t offset_at(const ArrowArray* array, char strings, int64_t row) noexcept nogil:
    if strings == b"u":
        return (<const int32_t*>array.buffers[1])[array.offset + row]
    return (<const int64_t*>array.buffers[1])[array.offset + row]


cdef inline int64_t key_at(const ArrowArray* array, char keys, int64_t row) noexcept nogil:
    cdef const void* data = array.buffers[1]
    row += array.offset
    if keys == b"c":
        return (<const int8_t*>data)[row]
    if keys == b"C":
        return (<const uint8_t*>data)[row]
    if keys == b"s":
        return (<const int16_t*>data)[row]
    if keys == b"S":
        return (<const uint16_t*>data)[row]
    if keys == b"i":
        return (<const int32_t*>data)[row]
    if keys == b"I":
        return (<const uint32_t*>data)[row]
    return (<const int64_t*>data)[row]


cdef inline Text arrow_text(const ArrowArray* array, Layout layout, int64_t row) noexcept nogil:
    cdef const StringView* view
    cdef int64_t start, size
    if layout.keys:
        if is_null(array, row):
            return make_text(NULL, 0, MISSING)
        row = key_at(array, layout.keys, row)
        array = array.dictionary
    if is_null(array, row):
        return make_text(NULL, 0, MISSING)
    if layout.strings == b"v":
        view = <const StringView*>array.buffers[1] + array.offset + row
        if view.size <= INLINE_BYTES:
            return text_after(row * sizeof(StringView), &view.prefix, view.size, UTF8)
        start = view.start
        return text_after(start, <const char*>array.buffers[2 + view.buffer] + start, view.size, UTF8)
    start = offset_at(array, layout.strings, row)
    size = offset_at(array, layout.strings, row + 1) - start
    if array.buffers[2] == NULL:  # allowed when every string is empty
        return make_text(array, 0, UTF8)
    return text_after(start, <const char*>array.buffers[2] + start, size, UTF8)


cdef inline bint views_are_sound(const ArrowArray* array) noexcept nogil:
    cdef const StringView* view = <const StringView*>array.buffers[1] + array.offset
    cdef const int64_t* buffer_sizes = <const int64_t*>array.buffers[array.n_buffers - 1]
    cdef int64_t row, buffer_count = array.n_buffers - 3
    cdef int64_t first_size = buffer_sizes[0] if buffer_count else 0
    cdef uint32_t buffer
    cdef bint inside
    for row in range(array.length):
        # Long and short strings alternate at random, so this avoids branching on the size.
        buffer = <uint32_t>view[row].buffer & -<uint32_t>(<uint32_t>view[row].size > INLINE_BYTES)
        inside = (
            (buffer < buffer_count) & (view[row].start >= 0) & (view[row].size >= 0)
            & (
                <int64_t>view[row].start + view[row].size
                <= (buffer_sizes[buffer] if buffer < buffer_count else first_size)
            )
        )
        if not (inside | (<uint32_t>view[row].size <= INLINE_BYTES)) and not is_null(array, row):
            return False
    return True


cdef inline bint strings_are_sound(const ArrowArray* array, char strings) noexcept nogil:
    cdef int64_t row
    cdef bint falls = False
    if array.length <= 0:
        return array.length == 0
    if array.offset < 0 or array.n_buffers < 3 or array.buffers[1] == NULL:
        return False
    if strings == b"v":
        return views_are_sound(array)
    for row in range(array.length):
        falls |= offset_at(array, strings, row + 1) < offset_at(array, strings, row)
    return offset_at(array, strings, 0) >= 0 and not falls


cdef inline bint is_sound(const ArrowArray* array, Layout layout) noexcept nogil:
    """Check all that the interface lets a reader check: it does not state most buffers' sizes."""
    cdef int64_t row
    if not layout.keys:
        return strings_are_sound(array, layout.strings)
    if array.length < 0 or array.offset < 0 or array.n_buffers < 2 or array.dictionary == NULL:
        return False
    for row in range(array.length):
        if not 0 <= key_at(array, layout.keys, row) < array.dictionary.length:
            if not is_null(array, row):
                return False
    return strings_are_sound(array.dictionary, layout.strings)
