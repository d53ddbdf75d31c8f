"""Columns over Python strings or Arrow buffers, with no copy of the text.

Invariant: a column holds its own reference to every string or buffer and never changes, so
the caller's list may be changed or dropped while threads read the column.

`textsim._fallback.column` says what each entry point returns.
"""

from cpython.mem cimport PyMem_Free, PyMem_Malloc
from cpython.object cimport PyObject
from cpython.pyport cimport PY_SSIZE_T_MAX
from cpython.ref cimport Py_XDECREF, Py_XINCREF
from cpython.sequence cimport PySequence_Fast_GET_SIZE, PySequence_Fast_ITEMS
from cpython.unicode cimport PyUnicode_DecodeUTF8, PyUnicode_FromKindAndData
from libc.stdint cimport int64_t, uint8_t, uint32_t

from ..common.simd cimport prefetch
from .arrow_array cimport ArrowArray, ArrowLayout
from .arrow_stream cimport (
    ArrowChunks, add_chunk, check_and_count_rows, may_have_nulls, read_rows, release_chunks, take_array,
    take_stream,
)
from .row_batch cimport BATCH_ROWS, next_text
from .string_view cimport (
    MISSING, UCS4, UTF8, Text, code_points, is_unicode, make_ready, make_text, point_at, text_length,
    text_of,
)

import numpy as np

cdef enum:
    # Strings lie anywhere in memory: ask for each this many rows before it is needed.
    PREFETCH_ROWS = 32


cdef class _StringOwner:
    """A reference to each Python string of a column."""

    cdef PyObject** items
    cdef Py_ssize_t count

    def __dealloc__(self):
        cdef Py_ssize_t i
        for i in range(self.count):
            if i + PREFETCH_ROWS < self.count:
                prefetch(self.items[i + PREFETCH_ROWS])
            Py_XDECREF(self.items[i])
        PyMem_Free(self.items)


cdef class _ArrowOwner:
    """The Arrow arrays of a column, which it releases."""

    cdef ArrowChunks chunks
    cdef object borrowed  # the owner of an array that has no release callback
    cdef const void* buffers[3]  # of that array

    def __dealloc__(self):
        release_chunks(&self.chunks)

    cdef Column column(self):
        cdef Column column = Column.__new__(Column)
        column.count = check_and_count_rows(&self.chunks)
        column.owner = self
        column.chunks = &self.chunks
        return column


cdef inline Text _string_text(PyObject* string) noexcept nogil:
    return make_text(NULL, 0, MISSING) if string == NULL else text_of(string)


cdef str _from_utf8(Text text):
    try:
        return PyUnicode_DecodeUTF8(<char*>text.data, text.size, b"surrogatepass")
    except UnicodeDecodeError:
        pass  # Python would replace stray bytes by another rule
    cdef uint32_t* points = <uint32_t*>PyMem_Malloc(4 * text.size)
    if points == NULL:
        raise MemoryError()
    try:
        return PyUnicode_FromKindAndData(UCS4, points, code_points(text, points))
    finally:
        PyMem_Free(points)


cdef object _item(Column column, Py_ssize_t i):
    cdef Text text = column.text(i)
    if text.kind == MISSING:
        return None
    if text.kind == UTF8:
        return _from_utf8(text)
    string = <object>column.strings[i if column.positions == NULL else column.positions[i]]
    if type(string) is str:
        return string
    return PyUnicode_FromKindAndData(text.kind, text.data, text.size)


cdef class Column:
    """Strings and missing values. Made by `from_objects`, `from_arrow` or `from_utf8`."""

    cdef Text text(self, Py_ssize_t i) noexcept nogil:
        if self.positions != NULL:
            i = self.positions[i]
        if self.strings != NULL:
            return _string_text(self.strings[i])
        cdef Text text
        read_rows(self.chunks, self.first + i, 1, &text)
        return text

    cdef void texts(self, Py_ssize_t start, Py_ssize_t count, Text* out) noexcept nogil:
        cdef Py_ssize_t i, row
        if self.positions != NULL:
            for i in range(count):
                out[i] = self.text(start + i)
        elif self.strings != NULL:
            for row in range(start, start + count):
                if row + PREFETCH_ROWS < self.count:
                    prefetch(self.strings[row + PREFETCH_ROWS])
                    prefetch(<char*>self.strings[row + PREFETCH_ROWS] + 64)
                out[row - start] = _string_text(self.strings[row])
        else:
            read_rows(self.chunks, self.first + start, count, out)

    def __len__(self):
        return self.count

    def __getitem__(self, Py_ssize_t position):
        if not -self.count <= position < self.count:
            raise IndexError("column position out of range")
        return _item(self, position + self.count if position < 0 else position)

    def __reduce__(self):
        return from_objects, (self.to_list(), None)

    def to_list(self):
        cdef Py_ssize_t i
        return [_item(self, i) for i in range(self.count)]

    def missing(self):
        result = np.empty(self.count, dtype=np.bool_)
        cdef uint8_t[::1] out = result.view(np.uint8)
        cdef Py_ssize_t i
        with nogil:
            for i in range(self.count):
                out[i] = self.text(i).kind == MISSING
        return result

    def has_missing(self):
        cdef Py_ssize_t i
        if self.chunks != NULL:
            if not may_have_nulls(self.chunks):
                return False
        elif self.positions == NULL:
            for i in range(self.count):
                if self.strings[i] == NULL:
                    return True
            return False
        for i in range(self.count):
            if self.text(i).kind == MISSING:
                return True
        return False

    def sizes(self):
        result = np.empty(self.count, dtype=np.int64)
        cdef int64_t[::1] out = result
        cdef Py_ssize_t i
        with nogil:
            for i in range(self.count):
                out[i] = self.text(i).size
        return result

    def lengths(self):
        result = np.empty(self.count, dtype=np.int64)
        cdef int64_t[::1] out = result
        cdef Py_ssize_t i
        cdef Text[BATCH_ROWS] batch
        with nogil:
            for i in range(self.count):
                out[i] = text_length(next_text(self, i, batch))
        return result

    def initials(self):
        result = np.zeros(self.count, dtype=np.uint8)
        cdef uint8_t[::1] out = result
        cdef Py_ssize_t i
        cdef Text text
        cdef uint32_t first
        cdef Text[BATCH_ROWS] batch
        with nogil:
            for i in range(self.count):
                text = next_text(self, i, batch)
                if text.size:
                    first = (<const uint8_t*>text.data)[0] if text.kind == UTF8 else point_at(text, 0)
                    out[i] = min(first, 128)
        return result

    def take(self, positions):
        taken = np.array(positions, dtype=np.int64)
        cdef const int64_t[::1] view = taken
        cdef Py_ssize_t i
        for i in range(view.shape[0]):
            if not 0 <= view[i] < self.count:
                raise IndexError("column position out of range")
        if self.taken is not None:
            view = taken = self.taken[taken]
        cdef Column column = _sharing_storage(self, view.shape[0])
        if column.count:
            column.taken = taken
            column.positions = &view[0]
        return column

    def part(self, Py_ssize_t start, Py_ssize_t stop):
        if not 0 <= start <= stop <= self.count:
            raise IndexError("column position out of range")
        if self.positions != NULL:
            return self.take(np.arange(start, stop))
        cdef Column column = _sharing_storage(self, stop - start)
        if self.strings != NULL:
            column.strings += start
        else:
            column.first += start
        return column


cdef Column _sharing_storage(Column other, Py_ssize_t count):
    cdef Column column = Column.__new__(Column)
    column.count = count
    column.owner = other.owner
    column.strings = other.strings
    column.chunks = other.chunks
    column.first = other.first
    return column


def from_objects(items, check_missing, Py_ssize_t start=0, Py_ssize_t stop=PY_SSIZE_T_MAX):
    if type(items) is Column:
        return items if start == 0 and stop >= (<Column>items).count else items.part(start, stop)
    if not isinstance(items, (list, tuple)):
        raise TypeError("items must be a list or a tuple")
    cdef _StringOwner held = _StringOwner.__new__(_StringOwner)
    cdef Column column = Column.__new__(Column)
    # From here to the end of the copy nothing may run Python code, which could change the list.
    stop = max(min(stop, PySequence_Fast_GET_SIZE(items)), 0)
    start = max(min(start, stop), 0)
    cdef Py_ssize_t i, count = stop - start, first_other = count
    cdef PyObject** source = PySequence_Fast_ITEMS(items) + start if count else NULL
    cdef PyObject* item
    held.items = <PyObject**>PyMem_Malloc(count * sizeof(PyObject*))
    if held.items == NULL:
        raise MemoryError()
    for i in range(count):
        if i + PREFETCH_ROWS < count:
            prefetch(source[i + PREFETCH_ROWS])
        item = source[i]
        if is_unicode(item):
            make_ready(item)
        elif item == <PyObject*>None:
            item = NULL
        else:
            first_other = min(first_other, i)
        Py_XINCREF(item)
        held.items[i] = item
        held.count = i + 1

    # Items that are no strings are checked only now, since the check runs Python code.
    cdef object known_missing = None
    for i in range(first_other, count):
        item = held.items[i]
        if item != NULL and not is_unicode(item):
            if item != <PyObject*>known_missing:
                check_missing(start + i, <object>item)
                known_missing = <object>item
            held.items[i] = NULL
            Py_XDECREF(item)
    column.owner = held
    column.strings = held.items
    column.count = count
    return column


cdef inline Py_ssize_t _unpadded_length(const uint32_t* row, Py_ssize_t width) noexcept nogil:
    """Reads forwards, as the processor prefetches, and in blocks that the compiler can vectorise."""
    cdef Py_ssize_t i, block, whole = width // 16 * 16, size = 0
    cdef uint32_t bits
    for block in range(0, whole, 16):
        bits = 0
        for i in range(16):
            bits |= row[block + i]
        size = block + 16 if bits else size
    for i in range(whole, width):
        size = i + 1 if row[i] else size
    while size and not row[size - 1]:
        size -= 1
    return size


def unpadded_strings(const uint32_t[:, ::1] rows not None):
    cdef Py_ssize_t i
    return [
        PyUnicode_FromKindAndData(UCS4, &rows[i, 0], _unpadded_length(&rows[i, 0], rows.shape[1]))
        for i in range(rows.shape[0])
    ]


def from_arrow(source):
    cdef _ArrowOwner arrays = _ArrowOwner.__new__(_ArrowOwner)
    if (export := getattr(source, "__arrow_c_stream__", None)) is not None:
        return arrays.column() if take_stream(&arrays.chunks, export()) else None
    if (export := getattr(source, "__arrow_c_array__", None)) is not None:
        schema, array = export()
        return arrays.column() if take_array(&arrays.chunks, schema, array) else None
    return None


cdef Column utf8_column(
    owner, Py_ssize_t count, const uint8_t* valid, const int64_t* offsets, const uint8_t* data
):
    cdef _ArrowOwner arrays = _ArrowOwner.__new__(_ArrowOwner)
    cdef ArrowArray* array = add_chunk(&arrays.chunks)
    arrays.borrowed = owner
    arrays.buffers[0], arrays.buffers[1], arrays.buffers[2] = valid, offsets, data
    arrays.chunks.layout = ArrowLayout(strings=b"U", keys=0)
    array.length, array.null_count, array.n_buffers, array.buffers = count, -1, 3, arrays.buffers
    return arrays.column()


def from_utf8(
    const uint8_t[::1] data not None, const int64_t[::1] offsets not None, const uint8_t[::1] missing=None
):
    cdef Py_ssize_t count = offsets.shape[0] - 1
    if count < 0 or offsets[count] > data.shape[0]:
        raise ValueError("the offsets do not fit the data")
    cdef const uint8_t[::1] valid = None
    cdef const uint8_t* valid_bits = NULL
    if missing is not None and count:
        if missing.shape[0] != count:
            raise ValueError("missing must have one entry for each string")
        valid = np.packbits(np.logical_not(missing), bitorder="little")
        valid_bits = &valid[0]
    cdef const uint8_t* text = &data[0] if data.shape[0] else NULL
    return utf8_column((data, offsets, valid), count, valid_bits, &offsets[0], text)
