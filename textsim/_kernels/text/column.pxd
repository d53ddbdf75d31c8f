"""A column of strings that any thread may read without the GIL."""

from cpython.object cimport PyObject
from libc.stdint cimport int64_t, uint8_t

from textsim._kernels.text.arrow_stream cimport Chunks
from textsim._kernels.text.string_view cimport Text


cdef class Column:
    cdef Py_ssize_t count
    cdef object owner  # keeps alive all that the pointers below reach
    cdef PyObject** strings  # NULL for a missing value; itself NULL when the rows are in chunks
    cdef const Chunks* chunks
    cdef Py_ssize_t first  # the row of the chunks at which the column starts
    cdef object taken
    cdef const int64_t* positions  # the data of `taken`; NULL for all rows in order

    cdef Text text(self, Py_ssize_t i) noexcept nogil
    # The same for `count` rows from `start`, at less cost a row.
    cdef void texts(self, Py_ssize_t start, Py_ssize_t count, Text* out) noexcept nogil


# A column over the three buffers of an Arrow large string array, which `owner` keeps. `valid` may be NULL.
cdef Column utf8_column(
    owner, Py_ssize_t count, const uint8_t* valid, const int64_t* offsets, const uint8_t* data
)
