"""Walks all rows of a column in order, a batch at a time, which spares a search for each row's chunk."""

from .column cimport Column
from .string_view cimport Text

cdef enum:
    BATCH_ROWS = 256


cdef inline Text next_text(Column column, Py_ssize_t row, Text* batch) noexcept nogil:
    """`batch` is a work array of shape (BATCH_ROWS,), and `row` counts up from 0."""
    cdef Py_ssize_t at = row & (BATCH_ROWS - 1)
    if not at:
        column.texts(row, min(<Py_ssize_t>BATCH_ROWS, column.count - row), batch)
    return batch[at]
