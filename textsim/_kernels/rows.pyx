"""Entry points for many pairs of strings: two columns row by row, or every row against every other."""

cimport cython
from cpython.buffer cimport PyBUF_C_CONTIGUOUS, PyBUF_WRITABLE, PyBuffer_Release, PyObject_GetBuffer
from cpython.object cimport PyObject
from libc.stdint cimport int64_t, uint16_t
from libc.stdlib cimport free, malloc
from libc.string cimport memset

from textsim._kernels.batches cimport Batches, add_pairs, free_batches, open_batches, score_rest
from textsim._kernels.column cimport Column
from textsim._kernels.lanes cimport Job
from textsim._kernels.measures cimport JARO_WINKLER
from textsim._kernels.scratch cimport free_scratch, new_scratch, simd_level
from textsim._kernels.simd cimport SIMD_SCALAR
from textsim._kernels.text cimport MISSING, Text, text_length
from textsim._kernels.tiles cimport TILE, Matrix, Tile, free_tile, score_tile

import numpy as np

cdef enum:
    TEXTS_AT_ONCE = 128
    SAMPLES = 32
    FEWEST_IN_BATCHES = 1500  # fewer pairs would leave most batches part empty
    SORTED_LENGTHS = 1025

cdef object _empty = np.empty, _INT64 = np.dtype(np.int64)


@cython.final
cdef class _Array:
    """A C-ordered NumPy array of any type."""

    cdef Py_buffer view
    cdef Py_UCS4 kind

    def __cinit__(self, array, int dimensions, int flags):
        PyObject_GetBuffer(array, &self.view, PyBUF_C_CONTIGUOUS | flags)
        self.kind = array.dtype.kind
        if self.view.ndim != dimensions:
            raise ValueError(f"expected an array of {dimensions} dimensions")

    def __dealloc__(self):
        PyBuffer_Release(&self.view)


cdef Job _open_job(int measure, bint similarity, check) except *:
    if not 0 <= measure <= JARO_WINKLER or measure == JARO_WINKLER and not similarity:
        raise ValueError("no such measure")
    cdef Job job = Job(new_scratch(), simd_level(), measure, similarity)
    job.scratch.check = <PyObject*>check
    return job


cdef inline void _read(Column column, Py_ssize_t start, Py_ssize_t count, Text* texts) noexcept nogil:
    cdef Py_ssize_t i
    cdef Text only
    if column.count == 1:
        only = column.text(0)
        for i in range(count):
            texts[i] = only
    else:
        column.texts(start, count, texts)


cdef double _mean_size(Column column) noexcept:
    cdef Py_ssize_t i, samples = min(column.count, <Py_ssize_t>SAMPLES)
    cdef double total = 0
    for i in range(samples):
        total += column.text(column.count // samples * i).size
    return total / max(samples, 1)


def pair_cost(Column left not None, Column right not None):
    return 1e-9 * (1 + _mean_size(left) * _mean_size(right) / 150)


cdef Py_ssize_t _sort_by_length(
    Column column, Py_ssize_t start, Py_ssize_t count, uint16_t* keys, int64_t* out
) noexcept nogil:
    cdef Py_ssize_t[SORTED_LENGTHS + 2] firsts
    cdef Py_ssize_t i, most = 0
    cdef Text text
    for i in range(count):
        text = column.text(start + i)
        keys[i] = 0 if text.kind == MISSING else 1 + min(text_length(text), SORTED_LENGTHS - 1)
        most = max(most, keys[i])
    memset(firsts, 0, sizeof(Py_ssize_t) * (most + 2))
    for i in range(count):
        firsts[keys[i] + 1] += keys[i] > 0
    for i in range(most):
        firsts[i + 1] += firsts[i]
    for i in range(count):
        if keys[i]:
            out[firsts[keys[i]]] = start + i
            firsts[keys[i]] += 1
    return firsts[most]


def rows_by_length(Column column not None, Py_ssize_t run):
    cdef Py_ssize_t start = 0, found = 0
    rows = _empty(column.count, _INT64)
    cdef _Array results = _Array(rows, 1, PyBUF_WRITABLE)
    run = max(min(run, column.count), 1)
    cdef uint16_t* keys = <uint16_t*>malloc(2 * run)
    if keys == NULL:
        raise MemoryError
    with nogil:
        while start < column.count:
            run = min(run, column.count - start)
            found += _sort_by_length(column, start, run, keys, <int64_t*>results.view.buf + found)
            start += run
    free(keys)
    return rows if found == column.count else rows[:found]


def score_pairs(int measure, Column left not None, Column right not None, out, check):
    cdef _Array results = _Array(out, 1, PyBUF_WRITABLE)
    cdef bint similarity = results.kind == "f"
    cdef Py_ssize_t total = results.view.shape[0], start = 0, count
    if results.view.itemsize != (8 if similarity else 4) or results.kind not in "if":
        raise ValueError("the results must be int32 or float64")
    if left.count not in (1, total) or right.count not in (1, total):
        raise ValueError("the columns and the results differ in length")
    cdef Text lefts[TEXTS_AT_ONCE]
    cdef Text rights[TEXTS_AT_ONCE]
    cdef Batches batches
    cdef Job job = _open_job(measure, similarity, check)
    if total < FEWEST_IN_BATCHES:
        job.level = SIMD_SCALAR
    open_batches(&batches, job, results.view.buf)
    try:
        with nogil:
            while start < total:
                count = min(total - start, <Py_ssize_t>TEXTS_AT_ONCE)
                _read(left, start, count, lefts)
                _read(right, start, count, rights)
                add_pairs(&batches, lefts, rights, start, start + count)
                start += count
            score_rest(&batches)
        return batches.missing
    finally:
        free_batches(&batches)
        free_scratch(batches.job.scratch)


def score_matrix(
    int measure,
    bint similarity,
    Column left not None,
    rows,
    Column right not None,
    Py_ssize_t start,
    Py_ssize_t stop,
    out,
    check,
):
    cdef _Array results = _Array(out, 2, PyBUF_WRITABLE), positions = _Array(rows, 1, 0)
    cdef const int64_t* row = <const int64_t*>positions.view.buf
    cdef Py_ssize_t i, row_count = positions.view.shape[0], size = results.view.itemsize
    if not (size in (4, 8) if results.kind == "f" else results.kind in "iu" and not similarity):
        raise ValueError("the results cannot be of that type")
    if results.view.shape[0] != left.count or results.view.shape[1] != right.count:
        raise ValueError("the columns and the results differ in length")
    if positions.kind != "i" or positions.view.itemsize != 8 or not 0 <= start <= stop <= right.count:
        raise ValueError("expected int64 rows and a range of columns")
    for i in range(row_count):
        if not 0 <= row[i] < left.count:
            raise IndexError("row out of range")
    cdef Job job = _open_job(measure, similarity, check)
    cdef Tile* tile = <Tile*>malloc(sizeof(Tile))
    if tile == NULL:
        free_scratch(job.scratch)
        raise MemoryError
    memset(tile.buffers, 0, sizeof(tile.buffers))
    tile.job = job
    tile.matrix = Matrix(<char*>results.view.buf, right.count, size, results.kind == "f", 0)
    try:
        with nogil:
            while start < stop:
                tile.start, tile.count = start, min(stop - start, <Py_ssize_t>TILE)
                right.texts(start, tile.count, tile.texts)
                score_tile(tile, left, row, row_count)
                start += tile.count
        return tile.matrix.largest
    finally:
        free_tile(tile)
        free_scratch(job.scratch)
