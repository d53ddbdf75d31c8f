"""Entry points for many pairs of strings: two columns row by row, or every row against every other."""

cimport cython
from cpython.buffer cimport (
    PyBUF_C_CONTIGUOUS,
    PyBUF_STRIDES,
    PyBUF_WRITABLE,
    PyBuffer_Release,
    PyObject_GetBuffer,
)
from libc.stdint cimport int64_t, uint16_t
from libc.stdlib cimport free
from libc.string cimport memset

from textsim._kernels.common.memory cimport Buffer, ensure_capacity, free_buffers, size_of, zeroed
from textsim._kernels.common.simd cimport SIMD_SCALAR, simd_level
from textsim._kernels.distance.metrics cimport JARO_WINKLER
from textsim._kernels.distance.workspace cimport USES, Workspace, free_workspace, new_workspace
from textsim._kernels.pairwise.cdist cimport Matrix, Results, fill_matrix, free_matrix
from textsim._kernels.pairwise.cdist_plan cimport LONGEST_ROW, ROW_BUFFERS
from textsim._kernels.pairwise.lanes cimport Job
from textsim._kernels.pairwise.paired cimport Batches, add_pairs, free_batches, open_batches, score_rest
from textsim._kernels.text.column cimport Column
from textsim._kernels.text.string_view cimport MISSING, Text, length_up_to
from textsim._kernels.text.transcode cimport fix_short_widths

import numpy as np

cdef enum:
    TEXTS_AT_ONCE = 128
    SAMPLES = 32
    FEWEST_IN_BATCHES = 1500  # fewer pairs would leave most batches part empty
    FINE_LENGTHS = 1024  # longer rows are sorted only roughly
    SORTED_RUN = 2048  # the fewest rows that are sorted together
    MOST_IDLE = 16
    MOST_IDLE_BYTES = 1 << 22

cdef enum:
    LEFT_POINTS
    RIGHT_POINTS
    SORTING
    OWN_BUFFERS


@cython.final
cdef class _Array:
    """A NumPy array of any type."""

    cdef Py_buffer view

    def __dealloc__(self):
        PyBuffer_Release(&self.view)


cdef _Array _array(array, int dimensions, int flags):
    cdef _Array made = _Array.__new__(_Array)
    PyObject_GetBuffer(array, &made.view, flags)
    if made.view.ndim != dimensions:
        raise ValueError(f"expected an array of {dimensions} dimensions")
    return made


@cython.final
cdef class _Workspace:
    """One call's working memory. To allocate and clear it takes longer than a small job, so it is reused."""

    cdef Workspace* workspace
    cdef Matrix* matrix
    cdef Buffer buffers[OWN_BUFFERS]

    def __cinit__(self):
        self.workspace = new_workspace()

    def __dealloc__(self):
        free_workspace(self.workspace)
        free_matrix(self.matrix)
        free_buffers(self.buffers, OWN_BUFFERS)

    cdef Job job(self, int measure, bint similarity) except *:
        if not 0 <= measure <= JARO_WINKLER or measure == JARO_WINKLER and not similarity:
            raise ValueError("no such measure")
        return Job(self.workspace, simd_level(), measure, similarity)

    cdef int give_back(self) except -1:
        """Only after success: a failure may leave tables that should be zero half set."""
        cdef Py_ssize_t size = size_of(self.workspace.buffers, USES) + size_of(self.buffers, OWN_BUFFERS)
        if self.matrix != NULL:
            size += size_of(self.matrix.rows.buffers, ROW_BUFFERS) + self.matrix.tile.buffer.size
        if size <= MOST_IDLE_BYTES and len(_idle) < MOST_IDLE:
            _idle.append(self)
        return 0


cdef list _idle = []


cdef _Workspace _borrow():
    return _idle.pop() if _idle else _Workspace.__new__(_Workspace)


cdef inline int _read(
    Column column, Py_ssize_t start, Py_ssize_t count, Text* texts, Buffer* buffer
) except -1 nogil:
    """A column of one row stands for every row."""
    cdef Py_ssize_t i, distinct = 1 if column.count == 1 else count
    column.texts(0 if column.count == 1 else start, distinct, texts)
    if column.strings == NULL:
        fix_short_widths(texts, distinct, buffer)
    for i in range(distinct, count):
        texts[i] = texts[0]
    return 0


cdef double _mean_size(Column column) noexcept:
    cdef Text texts[SAMPLES]
    cdef Py_ssize_t i, samples = min(column.count, <Py_ssize_t>SAMPLES), total = 0
    if samples == column.count:
        column.texts(0, samples, texts)
    else:
        for i in range(samples):
            texts[i] = column.text(column.count // SAMPLES * i)
    for i in range(samples):
        total += texts[i].size
    return <double>total / max(samples, 1)


def pair_cost(Column left not None, Column right not None):
    return 1e-9 * (1 + _mean_size(left) * _mean_size(right) / 150)


cdef Py_ssize_t _sort_by_length(
    Column column, Py_ssize_t start, Py_ssize_t count, uint16_t* keys, int64_t* out
) noexcept nogil:
    cdef Py_ssize_t[2 * FINE_LENGTHS] firsts  # covers LONGEST_ROW
    cdef Py_ssize_t i, length, most = 0
    cdef Text text
    for i in range(count):
        text = column.text(start + i)
        length = length_up_to(text, LONGEST_ROW + 32)
        keys[i] = 0 if text.kind == MISSING else 1 + min(length, FINE_LENGTHS + length // 32)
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


cdef Py_ssize_t _sort_rows(Column column, Py_ssize_t run, uint16_t* keys, int64_t* out) noexcept nogil:
    cdef Py_ssize_t start = 0, found = 0
    while start < column.count:
        found += _sort_by_length(column, start, min(run, column.count - start), keys, out + found)
        start += run
    return found


def rows_by_length(Column column not None, Py_ssize_t run):
    rows = np.empty(column.count, np.int64)
    cdef _Array results = _array(rows, 1, PyBUF_C_CONTIGUOUS | PyBUF_WRITABLE)
    run = max(min(run, column.count), 1)
    cdef uint16_t* keys = <uint16_t*>zeroed(run, 2)
    cdef Py_ssize_t found
    with nogil:
        found = _sort_rows(column, run, keys, <int64_t*>results.view.buf)
    free(keys)
    return rows if found == column.count else rows[:found]


def score_pairs(int measure, Column left not None, Column right not None, out):
    cdef _Array results = _array(out, 1, PyBUF_C_CONTIGUOUS | PyBUF_WRITABLE)
    cdef bint similarity = results.view.itemsize == 8
    cdef Py_ssize_t total = results.view.shape[0], start = 0, count
    if results.view.itemsize not in (4, 8):
        raise ValueError("the results must be int32 or float64")
    if left.count not in (1, total) or right.count not in (1, total):
        raise ValueError("the columns and the results differ in length")
    cdef Text lefts[TEXTS_AT_ONCE]
    cdef Text rights[TEXTS_AT_ONCE]
    cdef Batches batches
    cdef _Workspace space = _borrow()
    cdef Job job = space.job(measure, similarity)
    if total < FEWEST_IN_BATCHES:
        job.level = SIMD_SCALAR
    open_batches(&batches, job, results.view.buf)
    try:
        with nogil:
            while start < total:
                count = min(total - start, <Py_ssize_t>TEXTS_AT_ONCE)
                _read(left, start, count, lefts, &space.buffers[LEFT_POINTS])
                _read(right, start, count, rights, &space.buffers[RIGHT_POINTS])
                add_pairs(&batches, lefts, rights, start, start + count)
                start += count
            score_rest(&batches)
    finally:
        free_batches(&batches)
    space.give_back()
    return batches.missing


def score_matrix(
    int measure,
    bint similarity,
    Column left not None,
    rows,
    Column right not None,
    Py_ssize_t start,
    Py_ssize_t stop,
    out,
):
    cdef _Array array = _array(out, 2, PyBUF_STRIDES | PyBUF_WRITABLE), positions
    cdef Py_buffer* view = &array.view
    cdef Py_UCS4 kind = out.dtype.kind
    if not (view.itemsize in (4, 8) if kind == "f" else kind in "iu" and not similarity):
        raise ValueError("the results cannot be of that type")
    if view.shape[0] != left.count or view.shape[1] != right.count or not 0 <= start <= stop <= right.count:
        raise ValueError("the columns and the results differ in length")
    cdef _Workspace space = _borrow()
    cdef int64_t* places
    cdef Py_ssize_t count
    if rows is None:
        places = <int64_t*>ensure_capacity(&space.buffers[SORTING], left.count * (sizeof(int64_t) + sizeof(uint16_t)))
        count = _sort_rows(left, SORTED_RUN, <uint16_t*>(places + left.count), places)
    else:
        positions = _checked_rows(rows, left.count)
        places, count = <int64_t*>positions.view.buf, positions.view.shape[0]
    if space.matrix == NULL:
        space.matrix = <Matrix*>zeroed(1, sizeof(Matrix))
    cdef Matrix* matrix = space.matrix
    matrix.job = space.job(measure, similarity)
    matrix.results = Results(
        <char*>view.buf, view.strides[0], view.strides[1], view.itemsize, kind == "f", 0
    )
    with nogil:
        fill_matrix(matrix, left, places, count, right, start, stop)
    space.give_back()
    return matrix.results.largest


cdef _Array _checked_rows(rows, Py_ssize_t count):
    cdef _Array positions = _array(rows, 1, PyBUF_C_CONTIGUOUS)
    cdef Py_ssize_t i
    if positions.view.itemsize != 8:
        raise ValueError("expected int64 rows")
    for i in range(positions.view.shape[0]):
        if not 0 <= (<const int64_t*>positions.view.buf)[i] < count:
            raise IndexError("row out of range")
    return positions
