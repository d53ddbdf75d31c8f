"""A column of strings that any thread may read without the GIL."""

from cpython.object cimport PyObject
from libc.stdint cimport int64_t

from textsim._kernels.arrow cimport ArrowArray, Layout
from textsim._kernels.text cimport LATIN1, MISSING, UCS2, UCS4, UTF8, Text


cdef struct Chunk:
    ArrowArray array
    Py_ssize_t start  # the column's position of its first row


cdef class Column:
    cdef Py_ssize_t count
    cdef object owner  # keeps alive all that the pointers below reach
    cdef PyObject** strings  # NULL for a missing value; itself NULL when the rows are in chunks
    cdef const Chunk* chunks
    cdef Py_ssize_t chunk_count
    cdef Py_ssize_t first  # the row of the chunks at which the column starts
    cdef Layout layout
    cdef object taken
    cdef const int64_t* positions  # the data of `taken`; NULL for all rows in order

    cdef Text text(self, Py_ssize_t i) noexcept nogil
    # The same for `count` rows from `start`, at less cost a row.
    cdef void texts(self, Py_ssize_t start, Py_ssize_t count, Text* out) noexcept nogil
