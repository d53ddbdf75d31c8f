"""A table's cells as packed UTF-8: collecting them, tidying them, and writing them as CSV.

A Python string for each cell would cost more time than scoring it, and three times the memory. A quick scan
shows that most cells need no change; only the rest become strings. `textsim._fallback.table_cells` says
what each entry point returns.
"""

cimport cython
from cpython.bytearray cimport PyByteArray_AS_STRING, PyByteArray_GET_SIZE, PyByteArray_Resize
from cpython.bytes cimport PyBytes_AS_STRING, PyBytes_FromStringAndSize, PyBytes_GET_SIZE
from cpython.object cimport PyObject
from cpython.unicode cimport Py_UNICODE_ISALNUM, Py_UNICODE_ISSPACE
from libc.stdint cimport int64_t, uint8_t, uint32_t
from libc.string cimport memcpy, memset

from ..common.interrupt cimport WorkCounter, poll_interrupt
from .column cimport Column
from .string_view cimport (
    LATIN1, UTF8, Text, copy_as_utf8, is_ascii, make_ready, utf8_capacity, point_at, text_of,
)
from .utf8 cimport decode

from unicodedata import category, is_normalized, normalize

import numpy as np

from textsim._kernels.text.column import from_utf8

cdef enum:
    FIRST_MARK = 0x300  # NFC changes no text whose code points are all below this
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


cdef inline uint32_t next_point(Text text, Py_ssize_t* at) noexcept:
    if text.kind == UTF8:
        return decode(<const uint8_t*>text.data, text.size, at)
    at[0] += 1
    return point_at(text, at[0] - 1)


cdef inline uint32_t first_point(Text text) noexcept:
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


cdef inline bint is_stable(uint32_t point) except -1:
    """Whether NFC leaves this character alone, whatever its neighbours."""
    if point >= BMP_SIZE:
        return False
    if stability[point] == UNKNOWN:
        character = chr(point)
        joins = category(character).startswith("M") or 0x1160 <= point <= 0x11FF  # marks, Hangul jamo
        stability[point] = STABLE if not joins and is_normalized("NFC", character) else UNSTABLE
    return stability[point] == STABLE


cdef inline bint is_tidy(Text text) except -1:
    """True only for a text that is trimmed and in NFC. False may also mean that it is hard to tell."""
    cdef Py_ssize_t at = 0
    if not text.size:
        return True
    if Py_UNICODE_ISSPACE(first_point(text)):
        return False
    at = text.size - 1 if text.kind == UTF8 and is_ascii(<const uint8_t*>text.data, text.size) else 0
    cdef uint32_t point = 0
    while at < text.size:
        point = next_point(text, &at)
        if point >= FIRST_MARK and not is_stable(point):
            return False
    return not Py_UNICODE_ISSPACE(point)


def tidy(Column cells not None):
    cdef Packer packer = Packer()
    cdef WorkCounter work = WorkCounter(0, NULL)
    cdef Py_ssize_t row
    cdef Text text
    for row in range(cells.count):
        text = cells.text(row)
        if is_tidy(text):
            packer.text.add_text(text)
            packer.end_cell(STRING if text.size else NULL_CELL)
        else:
            packer.add(normalize("NFC", cells[row]).strip() or None)
            poll_interrupt(&work, STEPS_PER_UNTIDY_CELL + text.size)
    return packer.column()


cdef inline int add_field(_ByteBuilder out, Text text, const uint8_t* is_mark) except -1:
    """Add a CSV field. If it holds a mark, quote it in place, doubling its own quotes (RFC 4180)."""
    cdef Py_ssize_t start = out.size, i, quotes = 0
    out.add_text(text)
    cdef Py_ssize_t size = out.size - start
    cdef uint8_t* field = out.ensure_capacity(size + 2) - size
    cdef uint8_t marked = 0
    for i in range(size):
        marked |= is_mark[field[i]]
    if marked:
        for i in range(size):
            quotes += field[i] == b'"'
        out.size += quotes + 2
        field[size + quotes + 1] = b'"'
        for i in range(size - 1, -1, -1):
            field[i + quotes + 1] = field[i]
            if field[i] == b'"':
                quotes -= 1
                field[i + quotes + 1] = b'"'
        field[0] = b'"'
    return 0


def delimit(columns, str separator not None, str marks not None, guard):
    cdef tuple listed = tuple(columns)
    cdef Py_ssize_t row, at, width = len(listed), height = len(listed[0]) if width else 0
    cdef uint8_t[256] is_mark
    cdef uint8_t between = ord(separator), line_feed = b"\n"
    cdef _ByteBuilder out = _ByteBuilder()
    cdef Column cells
    cdef Text text
    cdef str guarded
    for cells in listed:
        if len(cells) != height:
            raise ValueError("the columns differ in length")
    memset(is_mark, 0, sizeof(is_mark))
    for at in marks.encode("ascii"):
        is_mark[at] = 1
    for row in range(height):
        for at in range(width):
            cells = <Column>listed[at]
            text = cells.text(row)
            if guard is not None and text.size and not Py_UNICODE_ISALNUM(first_point(text)):
                guarded = guard(cells[row]) or ""
                make_ready(<PyObject*>guarded)
                text = text_of(<PyObject*>guarded)
            add_field(out, text, is_mark)
            out.add_bytes(&between if at < width - 1 else &line_feed, 1)
    return PyBytes_FromStringAndSize(PyByteArray_AS_STRING(out.data), out.size)
