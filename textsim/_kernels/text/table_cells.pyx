"""A table's cells as packed UTF-8: collecting them, tidying them, and writing them as CSV.

A Python string for each cell would cost more time than scoring it, and three times the memory. A quick scan
shows that most cells need no change; only the rest become strings. `textsim._fallback.table_cells` says
what each entry point returns.
"""

cimport cython
from cpython.bytearray cimport PyByteArray_AS_STRING, PyByteArray_GET_SIZE, PyByteArray_Resize
from cpython.bytes cimport PyBytes_AS_STRING, PyBytes_FromStringAndSize, PyBytes_GET_SIZE
from cpython.object cimport PyObject
from libc.stdint cimport int64_t, uint8_t, uint32_t, uint64_t
from libc.string cimport memcpy, memset

from ..common.interrupt cimport WorkCounter, poll_interrupt
from .column cimport Column
from .padded cimport PADDING
from .row_batch cimport BATCH_ROWS, next_text
from .string_view cimport (
    LATIN1, TRAILING_ZEROS, UTF8, Text, copy_as_utf8, is_ascii, make_ready, utf8_capacity, point_at, text_of,
)
from .utf8 cimport decode

from unicodedata import category, is_normalized, normalize

import numpy as np

from textsim._kernels.text.column import from_utf8


cdef extern from "Python.h" nogil:
    # These only read Unicode's tables.
    bint is_alnum "Py_UNICODE_ISALNUM"(Py_UCS4)
    bint is_space "Py_UNICODE_ISSPACE"(Py_UCS4)


cdef enum:
    FIRST_MARK = 0x300  # NFC changes no text whose code points are all below this
    FIRST_MARK_LEAD = 0xCC  # its first byte in UTF-8
    MOST_MARKS = 6  # the characters for which `delimit` quotes a cell
    BMP_SIZE = 0x10000  # Unicode's Basic Multilingual Plane
    STEPS_PER_UNTIDY_CELL = 100  # work for `poll_interrupt`

cdef enum:
    UNKNOWN, STABLE, UNSTABLE

cdef enum:
    STRING, BYTES, NULL_CELL

cdef uint8_t[BMP_SIZE] stability  # by code point, filled as characters are met


@cython.final
cdef class _ByteBuilder:
    cdef bytearray data
    cdef Py_ssize_t size

    def __cinit__(self):
        self.data = bytearray()

    cdef inline uint8_t* ensure_capacity(self, Py_ssize_t more) except NULL:
        if self.size + more >= PyByteArray_GET_SIZE(self.data):
            PyByteArray_Resize(self.data, 2 * self.size + more + 1)
        return <uint8_t*>PyByteArray_AS_STRING(self.data) + self.size

    cdef inline int add_bytes(self, const void* data, Py_ssize_t size) except -1:
        memcpy(self.ensure_capacity(size), data, size)
        self.size += size
        return 0

    cdef inline int add_text(self, Text text) except -1:
        if not text.size:
            return 0
        if text.kind == UTF8 or text.kind == LATIN1 and is_ascii(<const uint8_t*>text.data, text.size):
            self.add_bytes(text.data, text.size)
        else:
            self.size += copy_as_utf8(text, self.ensure_capacity(utf8_capacity(text)))
        return 0

    cdef array(self, dtype):
        """Hand the bytes over. The array's hold on them makes any later growth an error."""
        PyByteArray_Resize(self.data, self.size)
        return np.frombuffer(self.data, dtype)


cdef inline uint32_t next_point(Text text, Py_ssize_t* at) noexcept nogil:
    if text.kind == UTF8:
        return decode(<const uint8_t*>text.data, text.size, at)
    at[0] += 1
    return point_at(text, at[0] - 1)


cdef inline uint32_t first_point(Text text) noexcept nogil:
    cdef Py_ssize_t at = 0
    return next_point(text, &at)


@cython.final
cdef class Packer:
    cdef _ByteBuilder text, offsets, kinds

    def __cinit__(self):
        cdef int64_t start = 0
        self.text, self.offsets, self.kinds = _ByteBuilder(), _ByteBuilder(), _ByteBuilder()
        self.offsets.add_bytes(&start, sizeof(start))

    cdef inline int end_cell(self, uint8_t kind) except -1:
        cdef int64_t offset = self.text.size
        self.offsets.add_bytes(&offset, sizeof(offset))
        return self.kinds.add_bytes(&kind, 1)

    cdef inline int add(self, cell) except -1:
        if isinstance(cell, str):
            make_ready(<PyObject*>cell)
            self.text.add_text(text_of(<PyObject*>cell))
            return self.end_cell(STRING)
        if isinstance(cell, bytes):
            self.text.add_bytes(PyBytes_AS_STRING(cell), PyBytes_GET_SIZE(cell))
            return self.end_cell(BYTES)
        if cell is not None:
            raise TypeError(f"a cell must be a string, not {type(cell).__name__}")
        return self.end_cell(NULL_CELL)

    cdef mask(self, uint8_t kind):
        marked = self.kinds.array(np.uint8) == kind
        return marked if marked.any() else None

    def extend(self, cells):
        for cell in cells:
            self.add(cell)

    def column(self):
        return from_utf8(self.text.array(np.uint8), self.offsets.array(np.int64), self.mask(NULL_CELL))

    def were_bytes(self):
        return self.mask(BYTES)


cdef bint find_stable(uint32_t point) except -1:
    character = chr(point)
    joins = category(character).startswith("M") or 0x1160 <= point <= 0x11FF  # marks, Hangul jamo
    return not joins and is_normalized("NFC", character)


cdef inline bint is_stable(uint32_t point) except -1 nogil:
    """Whether NFC leaves this character alone, whatever its neighbours."""
    if point >= BMP_SIZE:
        return False
    if stability[point] == UNKNOWN:
        with gil:
            stability[point] = STABLE if find_stable(point) else UNSTABLE
    return stability[point] == STABLE


cdef inline const uint8_t* window_of(Text text) noexcept nogil:
    """The PADDING bytes that end with a short UTF-8 text, or NULL.

    A loop over those is vector code with no branch on the size. It sees the end of the cells before, too.
    """
    if text.kind != UTF8 or not text.padded or text.size > PADDING:
        return NULL
    return <const uint8_t*>text.data + text.size - PADDING


cdef inline bint is_plainly_tidy(Text text) noexcept nogil:
    cdef const uint8_t* window = window_of(text)
    if window == NULL:
        return False
    cdef uint8_t highest = 0, first = window[PADDING - text.size], last = window[PADDING - 1]
    cdef Py_ssize_t i
    for i in range(PADDING):
        highest = max(highest, window[i])
    # The only spaces from U+0080 to the first mark are C2 85 and C2 A0.
    return highest < FIRST_MARK_LEAD and min(first, last) > 0x20 and first != 0xC2 != window[PADDING - 2]


cdef inline bint is_tidy(Text text) except -1 nogil:
    """True only for a text that is trimmed and in NFC. False may also mean that it is hard to tell."""
    cdef Py_ssize_t at = 0
    if not text.size or is_plainly_tidy(text):
        return True
    if is_space(first_point(text)):
        return False
    at = text.size - 1 if text.kind == UTF8 and is_ascii(<const uint8_t*>text.data, text.size) else 0
    cdef uint32_t point = 0
    while at < text.size:
        point = next_point(text, &at)
        if point >= FIRST_MARK and not is_stable(point):
            return False
    return not is_space(point)


cdef str tidied(Column cells, Py_ssize_t row, Py_ssize_t size, WorkCounter* work):
    poll_interrupt(work, STEPS_PER_UNTIDY_CELL + size)
    return normalize("NFC", cells[row]).strip()


def tidy(Column cells not None):
    cdef WorkCounter work = WorkCounter(0, NULL)
    cdef Text[BATCH_ROWS] batch
    cdef Text text
    cdef Py_ssize_t row, unchanged = 0
    # Most columns need no change, and so no copy.
    with nogil:
        while unchanged < cells.count:
            text = next_text(cells, unchanged, batch)
            if not text.size:
                break
            if not is_tidy(text):
                with gil:
                    if tidied(cells, unchanged, text.size, &work) != cells[unchanged]:
                        break
            unchanged += 1
    if unchanged == cells.count:
        return cells
    cdef Packer packer = Packer()
    for row in range(cells.count):
        text = next_text(cells, row, batch)
        if row < unchanged or is_tidy(text):
            packer.text.add_text(text)
            packer.end_cell(STRING if text.size else NULL_CELL)
        else:
            packer.add(tidied(cells, row, text.size, &work) or None)
    return packer.column()


def factorize(const int64_t[::1] values not None):
    cdef Py_ssize_t row, count = values.shape[0], found = 0
    cdef int bits = (2 * <object>count + 1).bit_length()
    cdef uint64_t slot, mask = (<uint64_t>1 << bits) - 1
    firsts, which = np.empty(count, np.int64), np.empty(count, np.int64)
    cdef int64_t[::1] first_of = firsts, number_of = which
    cdef int64_t[::1] slots = np.zeros(mask + 1, np.int64)  # a value's number plus 1, by linear probing
    with nogil:
        for row in range(count):
            slot = <uint64_t>values[row] * 0x9E3779B97F4A7C15ULL >> (64 - bits)  # Fibonacci hashing
            while slots[slot] and values[first_of[slots[slot] - 1]] != values[row]:
                slot = (slot + 1) & mask
            if not slots[slot]:
                first_of[found] = row
                found += 1
                slots[slot] = found
            number_of[row] = slots[slot] - 1
    return firsts[:found], which


cdef inline bint copy_plain_field(uint8_t* field, Text text, const uint8_t* marks) noexcept nogil:
    """Copy a short text that surely holds no mark, followed by up to PADDING bytes of no meaning."""
    cdef const uint8_t* window = window_of(text)
    if window == NULL:
        return False
    cdef uint8_t[2 * PADDING] copy
    cdef uint8_t marked = 0, byte
    cdef Py_ssize_t i
    memcpy(copy, window, PADDING)
    memset(copy + PADDING, 0, PADDING)
    for i in range(PADDING):
        byte = copy[i]  # compilers make no vector code of an inner loop
        marked |= (
            (byte == marks[0]) | (byte == marks[1]) | (byte == marks[2])
            | (byte == marks[3]) | (byte == marks[4]) | (byte == marks[5])
        )
    memcpy(field, copy + <Py_ssize_t>PADDING - text.size, PADDING)
    return not marked


cdef inline uint8_t* write_field(uint8_t* field, Text text, const uint8_t* is_mark) noexcept nogil:
    """Write a CSV field and return its end. If it holds a mark, quote it in place (RFC 4180)."""
    cdef Py_ssize_t i, size = text.size, quotes = 0
    cdef const uint8_t* source = <const uint8_t*>text.data
    cdef uint8_t marked = 0, byte
    if size and text.kind != UTF8:
        size, source = copy_as_utf8(text, field), field
    for i in range(size):
        byte = source[i]
        field[i] = byte
        marked |= is_mark[byte]
    if not marked:
        return field + size
    for i in range(size):
        quotes += field[i] == b'"'
    cdef uint8_t* end = field + size + quotes + 2
    field[size + quotes + 1] = b'"'
    for i in range(size - 1, -1, -1):
        field[i + quotes + 1] = field[i]
        if field[i] == b'"':
            quotes -= 1
            field[i + quotes + 1] = b'"'
    field[0] = b'"'
    return end


cdef inline bint starts_with_alnum(Text text) noexcept nogil:
    cdef uint32_t point = first_point(text)
    return c"a" <= point | 0x20 <= c"z" or c"0" <= point <= c"9" or is_alnum(point)


def delimit(columns, str separator not None, str marks not None, guard):
    cdef tuple listed = tuple(columns)
    cdef Py_ssize_t row, at, width = len(listed), height = len(listed[0]) if width else 0
    cdef Py_ssize_t capacity = TRAILING_ZEROS
    cdef uint8_t[256] is_mark
    cdef uint8_t[MOST_MARKS] mark_list
    cdef uint8_t between = ord(separator), line_feed = b"\n"
    cdef bint has_guard = guard is not None
    cdef Column cells
    cdef str guarded
    cdef list kept_alive = []
    cdef uint8_t[::1] views = np.empty((width * height + 1) * sizeof(Text), np.uint8)
    cdef Text* texts = <Text*>&views[0]  # shape (width, height)
    cdef Text* text
    memset(is_mark, 0, sizeof(is_mark))
    if not 0 < len(marks) <= MOST_MARKS:
        raise ValueError("too many marks, or none")
    for at in range(MOST_MARKS):
        mark_list[at] = marks.encode("ascii")[at % len(marks)]
        is_mark[mark_list[at]] = 1
    for at in range(width):
        cells = <Column?>listed[at]
        if len(cells) != height:
            raise ValueError("the columns differ in length")
        with nogil:
            cells.texts(0, height, texts + at * height)
            for row in range(height):
                text = texts + at * height + row
                if has_guard and text.size and not starts_with_alnum(text[0]):
                    with gil:
                        guarded = guard(cells[row]) or ""
                        make_ready(<PyObject*>guarded)
                        kept_alive.append(guarded)
                        text[0] = text_of(<PyObject*>guarded)
                # Every byte may be doubled, and two quotes and a separator added.
                capacity += 2 * (utf8_capacity(text[0]) - TRAILING_ZEROS) + 3
    cdef uint8_t[::1] lines = np.empty(capacity, np.uint8)
    cdef uint8_t* end = &lines[0]
    with nogil:
        for row in range(height):
            for at in range(width):
                text = texts + at * height + row
                if copy_plain_field(end, text[0], mark_list):
                    end += text.size
                else:
                    end = write_field(end, text[0], is_mark)
                end[0] = between if at < width - 1 else line_feed
                end += 1
    return PyBytes_FromStringAndSize(<char*>&lines[0], end - &lines[0])
