"""String arrays in the Arrow C data interface, read in place.

Invariant: an array that passed `is_valid` yields only texts inside its own buffers.
Format: https://arrow.apache.org/docs/format/CDataInterface.html
"""

from libc.stdint cimport int8_t, int16_t, int32_t, int64_t, uint8_t, uint16_t, uint32_t

from ..common.simd cimport prefetch
from .string_view cimport MISSING, UTF8, Text, make_text, text_after


# The interface's own three structs.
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

# One row of a string view array. The format's numbers are signed; read as unsigned, a negative one is
# simply out of range.
cdef struct ArrowStringView:
    uint32_t size
    uint32_t prefix  # up to INLINE_BYTES bytes of text start here
    uint32_t buffer  # a longer text lies in this data buffer
    uint32_t start  # at this offset

cdef enum:
    INLINE_BYTES = 12

# Each member is the first letter of an Arrow format string.
cdef struct ArrowLayout:
    char strings  # u: 32-bit offsets, U: 64-bit offsets, v: views
    char keys  # the integer type of a dictionary's keys, or 0


cdef inline bint has_nulls(const ArrowArray* array) noexcept nogil:
    """Also true if the exporter has not counted them."""
    return array.buffers[0] != NULL and array.null_count != 0


cdef inline bint is_null(const ArrowArray* array, int64_t row) noexcept nogil:
    cdef const uint8_t* valid = <const uint8_t*>array.buffers[0]
    row += array.offset
    return has_nulls(array) and not valid[row >> 3] >> (row & 7) & 1


cdef inline int64_t key_at(const ArrowArray* array, char keys, int64_t row) noexcept nogil:
    """A dictionary-encoded row's position in the dictionary."""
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


cdef inline void read_views(
    const ArrowArray* array, int64_t start, int64_t count, Text* texts
) noexcept nogil:
    cdef const ArrowStringView* views = <const ArrowStringView*>array.buffers[1] + array.offset
    cdef const void** buffers = array.buffers + 2
    cdef size_t is_long, buffer, outside, data, before, last_buffer = array.n_buffers - 3
    cdef ArrowStringView view
    cdef int64_t row
    for row in range(start, start + count):
        view = views[row]
        prefetch(<const void*>(<size_t>&views[row] + count * sizeof(ArrowStringView)))  # for the next call
        # Long and short strings alternate at random, so this avoids branching on the size.
        is_long = -<size_t>(view.size > INLINE_BYTES)
        buffer = min(<size_t>view.buffer, last_buffer)  # a short string's or a null's may be anything
        outside = <size_t>buffers[buffer] + view.start
        data = (outside & is_long) | (<size_t>&views[row].prefix & ~is_long)
        before = (view.start & is_long) | (row * sizeof(ArrowStringView) & ~is_long)  # readable bytes
        texts[row - start] = text_after(before, <const void*>data, view.size, UTF8)


cdef inline void read_span(const ArrowArray* array, int64_t start, int64_t stop, Text* text) noexcept nogil:
    text[0] = text_after(start, <const char*>array.buffers[2] + start, stop - start, UTF8)


cdef inline void read_strings(
    const ArrowArray* array, char strings, int64_t start, int64_t count, Text* texts
) noexcept nogil:
    cdef const int32_t* narrow = <const int32_t*>array.buffers[1] + array.offset + start
    cdef const int64_t* wide
    cdef bint any_null = has_nulls(array)
    cdef int64_t i
    if strings == b"v":
        read_views(array, start, count, texts)
    elif array.buffers[2] == NULL:  # allowed when every string is empty
        for i in range(count):
            texts[i] = make_text(array, 0, UTF8)
    elif strings == b"u":
        for i in range(count):
            read_span(array, narrow[i], narrow[i + 1], texts + i)
    else:
        wide = <const int64_t*>array.buffers[1] + array.offset + start
        for i in range(count):
            read_span(array, wide[i], wide[i + 1], texts + i)
    for i in range(count if any_null else 0):
        if is_null(array, start + i):
            texts[i] = make_text(NULL, 0, MISSING)


cdef inline void read_texts(
    const ArrowArray* array, ArrowLayout layout, int64_t start, int64_t count, Text* texts
) noexcept nogil:
    cdef int64_t i, key
    if not layout.keys:
        read_strings(array, layout.strings, start, count, texts)
        return
    for i in range(count):
        if is_null(array, start + i):
            texts[i] = make_text(NULL, 0, MISSING)
        else:
            key = key_at(array, layout.keys, start + i)
            read_strings(array.dictionary, layout.strings, key, 1, texts + i)


cdef inline bint views_are_valid(const ArrowArray* array) noexcept nogil:
    cdef const ArrowStringView* view = <const ArrowStringView*>array.buffers[1] + array.offset
    cdef const int64_t* sizes = <const int64_t*>array.buffers[array.n_buffers - 1]
    cdef int64_t row, buffer_count = array.n_buffers - 3, is_long, buffer
    for row in range(array.length):
        is_long = -<int64_t>(view[row].size > INLINE_BYTES)
        buffer = view[row].buffer & is_long
        if buffer < buffer_count:
            if (<int64_t>view[row].start + view[row].size & is_long) <= sizes[buffer]:
                continue
        if is_long and not is_null(array, row):
            return False
    return True


cdef inline bint strings_are_valid(const ArrowArray* array, char strings) noexcept nogil:
    cdef int64_t row
    cdef const int32_t* narrow
    cdef const int64_t* wide
    if array.length <= 0:
        return array.length == 0
    if array.offset < 0 or array.n_buffers < 3 or array.buffers[1] == NULL:
        return False
    if strings == b"v":
        return views_are_valid(array)
    if strings == b"u":
        narrow = <const int32_t*>array.buffers[1] + array.offset
        for row in range(array.length):
            if narrow[row + 1] < narrow[row]:
                return False
        return narrow[0] >= 0
    wide = <const int64_t*>array.buffers[1] + array.offset
    for row in range(array.length):
        if wide[row + 1] < wide[row]:
            return False
    return wide[0] >= 0


cdef inline bint is_valid(const ArrowArray* array, ArrowLayout layout) noexcept nogil:
    """Check all that the interface lets a reader check: it does not state most buffers' sizes."""
    cdef int64_t row
    if not layout.keys:
        return strings_are_valid(array, layout.strings)
    if array.length < 0 or array.offset < 0 or array.n_buffers < 2 or array.dictionary == NULL:
        return False
    for row in range(array.length):
        if not 0 <= key_at(array, layout.keys, row) < array.dictionary.length:
            if not is_null(array, row):
                return False
    return strings_are_valid(array.dictionary, layout.strings)
