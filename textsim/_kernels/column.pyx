"""Columns over Python strings or Arrow buffers, with no copy of the text.

Invariant: a column holds its own reference to every string or buffer and never changes, so
the caller's list may be changed or dropped while threads read the column.
"""

cimport cython
from cpython.mem cimport PyMem_Free, PyMem_Malloc, PyMem_Realloc
from cpython.object cimport PyObject
from cpython.pycapsule cimport PyCapsule_GetPointer
from cpython.pyport cimport PY_SSIZE_T_MAX
from cpython.ref cimport Py_XDECREF, Py_XINCREF
from cpython.sequence cimport PySequence_Fast_GET_SIZE, PySequence_Fast_ITEMS
from cpython.unicode cimport PyUnicode_DecodeASCII, PyUnicode_FromKindAndData
from libc.stdint cimport int64_t, uint8_t, uint32_t
from libc.string cimport memset, strchr, strcmp

from textsim._kernels.arrow cimport ArrowArray, ArrowArrayStream, ArrowSchema, Layout, is_sound, read_texts
from textsim._kernels.simd cimport prefetch
from textsim._kernels.text cimport (
    MISSING,
    UCS4,
    UTF8,
    Text,
    code_points,
    compact_text,
    follows_header,
    is_ascii,
    is_unicode,
    make_ready,
    make_text,
    text_length,
    text_of,
)

import numpy as np

cdef enum:
    # Strings lie anywhere in memory: ask for each this many rows before it is needed.
    AHEAD = 32


@cython.final
cdef class _References:
    cdef PyObject** items
    cdef Py_ssize_t count

    def __dealloc__(self):
        cdef Py_ssize_t i
        for i in range(self.count):
            if i + AHEAD < self.count:
                prefetch(self.items[i + AHEAD])
            Py_XDECREF(self.items[i])
        PyMem_Free(self.items)


@cython.final
cdef class _Chunks:
    cdef Chunk* items
    cdef Py_ssize_t count, room
    cdef object borrowed  # the owner of arrays that have no release callback
    cdef const void* buffers[3]

    def __dealloc__(self):
        cdef Py_ssize_t i
        for i in range(self.count):
            if self.items[i].array.release != NULL:
                self.items[i].array.release(&self.items[i].array)
        PyMem_Free(self.items)

    cdef ArrowArray* append(self) except NULL:
        """Return an empty array, which is ours to release once it is filled."""
        cdef void* larger
        if self.count == self.room:
            larger = PyMem_Realloc(self.items, (2 * self.room + 1) * sizeof(Chunk))
            if larger == NULL:
                raise MemoryError()
            self.items = <Chunk*>larger
            self.room = 2 * self.room + 1
        memset(&self.items[self.count], 0, sizeof(Chunk))
        self.count += 1
        return &self.items[self.count - 1].array

    cdef Column column(self, Layout layout):
        cdef Column column = Column.__new__(Column)
        cdef Py_ssize_t i
        for i in range(self.count):
            if not is_sound(&self.items[i].array, layout):
                raise ValueError("the Arrow array is malformed: it points outside its own data")
            self.items[i].start = column.count
            column.count += self.items[i].array.length
        column.owner = self
        column.chunks = self.items
        column.chunk_count = self.count
        column.layout = layout
        return column


cdef inline const Chunk* _chunk_of(Column column, Py_ssize_t row) noexcept nogil:
    """Return the last chunk that starts at or before `row`, which skips empty ones."""
    cdef Py_ssize_t low = 0, high = column.chunk_count, middle
    while high - low > 1:
        middle = (low + high) >> 1
        if column.chunks[middle].start <= row:
            low = middle
        else:
            high = middle
    return &column.chunks[low]


cdef inline Text _string_text(PyObject* string) noexcept nogil:
    return make_text(NULL, 0, MISSING) if string == NULL else text_of(string)


cdef str _from_utf8(Text text):
    if is_ascii(<const uint8_t*>text.data, text.size):
        return PyUnicode_DecodeASCII(<char*>text.data, text.size, NULL)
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
        i += self.first
        cdef const Chunk* chunk = _chunk_of(self, i)
        cdef Text text
        read_texts(&chunk.array, self.layout, i - chunk.start, 1, &text)
        return text

    cdef void texts(self, Py_ssize_t start, Py_ssize_t count, Text* out) noexcept nogil:
        cdef Py_ssize_t i, row, stop = start + count, chunk_stop
        cdef const Chunk* chunk
        cdef Layout layout = self.layout
        if self.positions != NULL:
            for i in range(count):
                out[i] = self.text(start + i)
        elif self.strings != NULL:
            for row in range(start, stop):
                if row + AHEAD < self.count:
                    prefetch(self.strings[row + AHEAD])
                    prefetch(<char*>self.strings[row + AHEAD] + 64)
                if self.strings[row] != NULL and follows_header(self.strings[row]):
                    out[row - start] = compact_text(self.strings[row])
                else:
                    out[row - start] = _string_text(self.strings[row])
        else:
            start += self.first
            stop += self.first
            row = start
            while row < stop:
                chunk = _chunk_of(self, row)
                chunk_stop = min(stop, chunk.start + chunk.array.length)
                read_texts(&chunk.array, layout, row - chunk.start, chunk_stop - row, out + (row - start))
                row = chunk_stop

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
        if self.strings != NULL and self.positions == NULL:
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
        with nogil:
            for i in range(self.count):
                out[i] = text_length(self.text(i))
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
        cdef Column column = _sharing(self, view.shape[0])
        if column.count:
            column.taken = taken
            column.positions = &view[0]
        return column

    def part(self, Py_ssize_t start, Py_ssize_t stop):
        if not 0 <= start <= stop <= self.count:
            raise IndexError("column position out of range")
        if self.positions != NULL:
            return self.take(np.arange(start, stop))
        cdef Column column = _sharing(self, stop - start)
        if self.strings != NULL:
            column.strings += start
        else:
            column.first += start
        return column


cdef Column _sharing(Column other, Py_ssize_t count):
    cdef Column column = Column.__new__(Column)
    column.count = count
    column.owner = other.owner
    column.strings = other.strings
    column.chunks = other.chunks
    column.chunk_count = other.chunk_count
    column.first = other.first
    column.layout = other.layout
    return column


def from_objects(items, check_missing, Py_ssize_t start=0, Py_ssize_t stop=PY_SSIZE_T_MAX):
    if not isinstance(items, (list, tuple)):
        raise TypeError("items must be a list or a tuple")
    cdef _References held = _References.__new__(_References)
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
        if i + AHEAD < count:
            prefetch(source[i + AHEAD])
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


cdef Layout _layout_of(const ArrowSchema* schema) noexcept:
    """Return how the schema stores strings; `strings` is 0 if it holds something else."""
    cdef Layout layout = Layout(strings=0, keys=0)
    if schema.dictionary != NULL:
        if not schema.format[0] or schema.format[1] or not strchr(b"cCsSiIlL", schema.format[0]):
            return layout
        layout.keys = schema.format[0]
        schema = schema.dictionary
    if not (strcmp(schema.format, b"u") and strcmp(schema.format, b"U")):
        layout.strings = schema.format[0]
    elif not strcmp(schema.format, b"vu"):
        layout.strings = b"v"
    return layout


cdef int _check_stream(ArrowArrayStream* stream, int status) except -1:
    cdef const char* cause
    if status:
        cause = stream.get_last_error(stream)
        reason = f"error {status}" if cause == NULL else cause.decode("utf-8", "replace")
        raise ValueError(f"the Arrow stream could not be read: {reason}")
    return 0


cdef Column _read_stream(capsule):
    cdef ArrowArrayStream* stream = <ArrowArrayStream*>PyCapsule_GetPointer(
        capsule, b"arrow_array_stream"
    )
    cdef _Chunks chunks = _Chunks.__new__(_Chunks)
    cdef ArrowSchema schema
    cdef ArrowArray* array
    if stream.release == NULL:
        raise ValueError("the Arrow stream has been read already")
    _check_stream(stream, stream.get_schema(stream, &schema))
    cdef Layout layout = _layout_of(&schema)
    schema.release(&schema)
    if not layout.strings:
        return None
    while True:
        array = chunks.append()
        _check_stream(stream, stream.get_next(stream, array))
        if array.release == NULL:
            chunks.count -= 1
            return chunks.column(layout)


cdef Column _read_array(schema_capsule, capsule):
    cdef ArrowSchema* schema = <ArrowSchema*>PyCapsule_GetPointer(schema_capsule, b"arrow_schema")
    cdef ArrowArray* array = <ArrowArray*>PyCapsule_GetPointer(capsule, b"arrow_array")
    if schema.release == NULL or array.release == NULL:
        raise ValueError("the Arrow array has been read already")
    cdef Layout layout = _layout_of(schema)
    if not layout.strings:
        return None
    cdef _Chunks chunks = _Chunks.__new__(_Chunks)
    chunks.append()[0] = array[0]
    array.release = NULL  # moved
    return chunks.column(layout)


def from_arrow(source):
    if hasattr(source, "__arrow_c_stream__"):
        return _read_stream(source.__arrow_c_stream__())
    schema, array = source.__arrow_c_array__()
    return _read_array(schema, array)


def from_utf8(
    const uint8_t[::1] data not None, const int64_t[::1] offsets not None, missing=None
):
    cdef Py_ssize_t count = offsets.shape[0] - 1
    if count < 0 or offsets[count] > data.shape[0]:
        raise ValueError("the offsets do not fit the data")
    cdef _Chunks chunks = _Chunks.__new__(_Chunks)
    cdef const uint8_t[::1] valid = None
    if missing is not None and count:
        if len(missing) != count:
            raise ValueError("missing must have one entry for each string")
        valid = np.packbits(np.logical_not(missing), bitorder="little")
        chunks.buffers[0] = &valid[0]
    chunks.buffers[1] = &offsets[0]
    if data.shape[0]:
        chunks.buffers[2] = &data[0]
    chunks.borrowed = (data, offsets, valid)
    cdef ArrowArray* array = chunks.append()
    array.length = count
    array.null_count = -1
    array.n_buffers = 3
    array.buffers = chunks.buffers
    return chunks.column(Layout(strings=b"U", keys=0))
