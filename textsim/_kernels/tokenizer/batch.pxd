"""Gathers strings from anywhere into batches for the interner, and gives its strings back as a column."""

from libc.stdint cimport int32_t, int64_t, uint8_t
from libc.stdlib cimport free

from ..common.memory cimport Buffer, ensure_capacity
from ..text.column cimport Column, utf8_column
from .interner cimport INTERN_BATCH, KEY_BYTES, Interner, copy_strings, intern_batch

cdef enum:
    MOST_BATCH_BYTES = 1 << 16


cdef struct Batch:
    Interner* table
    bint adds
    int32_t* numbers  # where the first waiting string's goes
    Buffer text
    Py_ssize_t size, count  # of the waiting strings
    Py_ssize_t edges[2 * INTERN_BATCH]


cdef inline void open_batch(Batch* batch, Interner* table, int32_t* numbers, bint adds) noexcept nogil:
    batch.table, batch.numbers, batch.adds = table, numbers, adds
    batch.text, batch.size, batch.count = Buffer(NULL, 0), 0, 0


cdef inline uint8_t* start_string(Batch* batch, Py_ssize_t most) except NULL nogil:
    """Where to write the next string, of at most `most` bytes."""
    return <uint8_t*>ensure_capacity(&batch.text, batch.size + most + KEY_BYTES) + batch.size


cdef inline int end_string(Batch* batch, Py_ssize_t size) except -1 nogil:
    batch.edges[2 * batch.count], batch.edges[2 * batch.count + 1] = batch.size, batch.size + size
    batch.size += size
    batch.count += 1
    return flush(batch) if batch.count == INTERN_BATCH or batch.size > MOST_BATCH_BYTES else 0


cdef inline int flush(Batch* batch) except -1 nogil:
    intern_batch(batch.table, <uint8_t*>batch.text.data, batch.edges, batch.count, batch.numbers, batch.adds)
    batch.numbers += batch.count
    batch.size = batch.count = 0
    return 0


cdef inline void close_batch(Batch* batch) noexcept nogil:
    free(batch.text.data)


cdef inline Column column_of(const Interner* table):
    import numpy as np
    cdef uint8_t[::1] data = np.empty(table.total_size + KEY_BYTES, np.uint8)
    cdef int64_t[::1] offsets = np.zeros(table.count + 1, np.int64)
    with nogil:
        copy_strings(table, &data[0], &offsets[0] + 1)
    return utf8_column((data, offsets), table.count, NULL, &offsets[0], &data[0])
