"""A column of strings that any thread may read without the GIL."""

from cpython.object cimport PyObject
from libc.stdint cimport int64_t, uint8_t

from .arrow_stream cimport ArrowChunks
from .string_view cimport Text


cdef class Column:
    cdef Py_ssize_t count
    cdef object owner  # keeps alive all that the pointers below reach
    # Exactly one of these two holds the rows, and the other is NULL.
    cdef PyObject** strings  # an entry is NULL for a missing value
    cdef const ArrowChunks* chunks
    cdef Py_ssize_t first  # the row of the chunks at which the column starts
    cdef object taken  # the array that `positions` points into
    cdef const int64_t* positions  # shape (count,): the stored row of each row; NULL for all rows in order

    cdef Text text(self, Py_ssize_t i) noexcept nogil
    # The same for `count` rows from `start`, at less cost a row.
    cdef void texts(self, Py_ssize_t start, Py_ssize_t count, Text* out) noexcept nogil


# A column over the three buffers of an Arrow large string array, which `owner` keeps. `valid` may be NULL.
cdef Column utf8_column(
    owner, Py_ssize_t count, const uint8_t* valid, const int64_t* offsets, const uint8_t* data
)
