"""Entry points for many pairs of strings: two columns row by row, or every row against every other."""

cimport cython
from cpython.buffer cimport PyBUF_C_CONTIGUOUS, PyBUF_WRITABLE, PyBuffer_Release, PyObject_GetBuffer
from cpython.object cimport PyObject
from libc.stdint cimport int64_t
from libc.stdlib cimport malloc
from libc.string cimport memset

from textsim._kernels.batches cimport Batches, add_pair, free_batches, open_batches, score_rest
from textsim._kernels.column cimport Column
from textsim._kernels.lanes cimport LANES, Job
from textsim._kernels.measures cimport JARO_WINKLER
from textsim._kernels.scratch cimport free_scratch, new_scratch, simd_level
from textsim._kernels.simd cimport SIMD_SCALAR
from textsim._kernels.text cimport Text
from textsim._kernels.tiles cimport TILE, Matrix, Tile, free_tile, score_tile

cdef enum:
    TEXTS_AT_ONCE = 128
    SAMPLES = 128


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
    if column.count == 1:
        texts[0] = column.text(0)
        for i in range(1, count):
            texts[i] = texts[0]
    else:
        column.texts(start, count, texts)


cdef double _mean_size(Column column) noexcept:
    cdef Py_ssize_t i, samples = min(column.count, <Py_ssize_t>SAMPLES)
    cdef double total = 0
    for i in range(samples):
        total += column.text(column.count // samples * i).size
    return total / max(samples, 1)


def pair_cost(Column left not None, Column right not None):
    return 1e-9 * (1 + _mean_size(left) * _mean_size(right) / 100)


def score_pairs(
    int measure, Column left not None, Column right not None, Py_ssize_t start, Py_ssize_t stop, out, check
):
    cdef _Array results = _Array(out, 1, PyBUF_WRITABLE)
    cdef bint similarity = results.kind == "f"
    cdef Py_ssize_t total = results.view.shape[0], count, i
    if results.view.itemsize != (8 if similarity else 4) or results.kind not in "if":
        raise ValueError("the results must be int32 or float64")
    if left.count not in (1, total) or right.count not in (1, total) or not 0 <= start <= stop <= total:
        raise ValueError("the columns and the results differ in length")
    cdef Text lefts[TEXTS_AT_ONCE]
    cdef Text rights[TEXTS_AT_ONCE]
    cdef Batches batches
    open_batches(&batches, _open_job(measure, similarity, check), results.view.buf)
    if stop - start < LANES:
        batches.job.level = SIMD_SCALAR
    try:
        with nogil:
            while start < stop:
                count = min(stop - start, <Py_ssize_t>TEXTS_AT_ONCE)
                _read(left, start, count, lefts)
                _read(right, start, count, rights)
                for i in range(count):
                    add_pair(&batches, lefts[i], rights[i], start + i)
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
