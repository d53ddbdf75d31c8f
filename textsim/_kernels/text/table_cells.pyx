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
    BMP_SIZE = 0x10000  # Unicode's Basic Multilingual Plane
    ROWS_AT_ONCE = 256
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


cdef inline bint is_tidy(Text text) except -1 nogil:
    """True only for a text that is trimmed and in NFC. False may also mean that it is hard to tell."""
    cdef Py_ssize_t at = 0
    if not text.size:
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


cdef Py_ssize_t count_tidy(Column cells) except -1 nogil:
    """How many cells in a row, from the first, are tidy and not empty."""
    cdef Text[ROWS_AT_ONCE] texts
    cdef Py_ssize_t row, at
    for row in range(cells.count):
        at = row % ROWS_AT_ONCE
        if not at:
            cells.texts(row, min(ROWS_AT_ONCE, cells.count - row), texts)
        if not (texts[at].size and is_tidy(texts[at])):
            return row
    return cells.count


def tidy(Column cells not None):
    cdef Py_ssize_t row, at, known
    with nogil:
        known = count_tidy(cells)
    if known == cells.count:
        return cells
    cdef Packer packer = Packer()
    cdef WorkCounter work = WorkCounter(0, NULL)
    cdef Text[ROWS_AT_ONCE] texts
    for row in range(cells.count):
        at = row % ROWS_AT_ONCE
        if not at:
            cells.texts(row, min(ROWS_AT_ONCE, cells.count - row), texts)
        if row < known or is_tidy(texts[at]):
            packer.text.add_text(texts[at])
            packer.end_cell(STRING if texts[at].size else NULL_CELL)
        else:
            packer.add(normalize("NFC", cells[row]).strip() or None)
            poll_interrupt(&work, STEPS_PER_UNTIDY_CELL + texts[at].size)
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
    cdef uint8_t between = ord(separator), line_feed = b"\n"
    cdef bint has_guard = guard is not None
    cdef Column cells
    cdef str guarded
    cdef list kept_alive = []
    cdef uint8_t[::1] views = np.empty((width * height + 1) * sizeof(Text), np.uint8)
    cdef Text* texts = <Text*>&views[0]  # shape (width, height)
    cdef Text* text
    memset(is_mark, 0, sizeof(is_mark))
    for at in marks.encode("ascii"):
        is_mark[at] = 1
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
                end = write_field(end, texts[at * height + row], is_mark)
                end[0] = between if at < width - 1 else line_feed
                end += 1
    return PyBytes_FromStringAndSize(<char*>&lines[0], end - &lines[0])
