"""Entry points for many pairs of strings: two columns row by row, or every row against every other.

Their twins in ``_fallback/pairwise.py`` say what each does.
"""

from cpython.object cimport PyObject
from cpython.pyport cimport PY_SSIZE_T_MIN
from cpython.sequence cimport PySequence_Fast_GET_SIZE, PySequence_Fast_ITEMS
from libc.stdint cimport int8_t, int16_t, int32_t, int64_t, uint8_t, uint16_t, uint32_t, uint64_t

from ..common.memory cimport Buffer, free_buffers, size_of, zeroed
from ..common.simd cimport SIMD_SCALAR, prefetch, simd_level
from ..distance.metrics cimport HAMMING, WEIGHTED, is_edit_distance, is_jaro, read_metric
from ..distance.ratios cimport is_ratio
from ..distance.workspace cimport WORKSPACE_BUFFERS, Workspace, free_workspace, new_workspace
from ..text.column cimport Column
from ..text.string_view cimport MISSING, Text, is_unicode, make_ready, make_text, text_of
from ..text.transcode cimport fix_short_widths
from .cdist cimport CdistState, OutputMatrix, fill_matrix, free_matrix
from .cdist_plan cimport ROW_BUFFERS
from .cdist_ratios cimport fill_ratio_matrix
from .lanes cimport PairwiseJob, weights_fit_lanes
from .paired cimport PairBatches, add_pairs, free_batches, open_batches, score_rest

cdef enum:
    TEXTS_AT_ONCE = 128
    LISTED_AT_ONCE = 8  # so few that the next strings arrive from memory while these are copied
    TEXTS_AHEAD = 16  # strings lie anywhere in memory: ask for each this many rows before it is needed
    LONGEST_LISTED = 256  # characters; longer strings take too long to score while holding the GIL
    FEWEST_IN_BATCHES = 1500  # fewer pairs would leave most batches part empty
    MOST_IDLE = 16  # working memories kept between calls
    MOST_IDLE_BYTES = 1 << 22  # in the buffers of each

cdef enum:
    LEFT_POINTS
    RIGHT_POINTS
    OWN_BUFFERS


ctypedef fused PairedResult:
    int32_t
    double

ctypedef fused MatrixCell:
    int8_t
    int16_t
    int32_t
    int64_t
    uint8_t
    uint16_t
    uint32_t
    uint64_t
    float
    double


cdef class _PairwiseMemory:
    """One call's working memory. It is reused: for a matrix, allocating and clearing it takes 0.1 ms."""

    cdef Workspace* workspace
    cdef CdistState* matrix
    cdef Buffer buffers[OWN_BUFFERS]

    def __cinit__(self):
        self.workspace = new_workspace()

    def __dealloc__(self):
        free_workspace(self.workspace)
        free_matrix(self.matrix)
        free_buffers(self.buffers, OWN_BUFFERS)

    cdef PairwiseJob job(self, row, bint similarity) except *:
        cdef PairwiseJob job
        job.workspace, job.metric, job.similarity = self.workspace, read_metric(row), similarity
        if not (similarity or job.metric.has_distance):
            raise ValueError(f"{row.name} has no distance")
        job.uses_lanes = job.metric.bit_parallel and simd_level() != SIMD_SCALAR
        job.code = job.metric.code
        job.has_short_path = job.metric.bit_parallel and (is_edit_distance(job.code) or is_jaro(job.code))
        if job.code == WEIGHTED:
            job.code = job.metric.weights.code
            job.uses_lanes &= weights_fit_lanes(&job.metric.weights)
        return job

    cdef PairwiseJob paired_job(self, row, bint similarity, Py_ssize_t count) except *:
        cdef PairwiseJob job = self.job(row, similarity)
        if count < FEWEST_IN_BATCHES or job.code == HAMMING:  # which costs less than copying a pair
            job.uses_lanes = False
        return job

    cdef int give_back(self) except -1:
        """Only after success: a failure may leave tables that should be zero half set."""
        cdef Py_ssize_t size = size_of(self.workspace.buffers, WORKSPACE_BUFFERS)
        size += size_of(self.buffers, OWN_BUFFERS)
        if self.matrix != NULL:
            size += size_of(self.matrix.rows.buffers, ROW_BUFFERS) + self.matrix.tile.buffer.size
        if size <= MOST_IDLE_BYTES and len(_idle) < MOST_IDLE:
            _idle.append(self)
        return 0


cdef list _idle = []


cdef _PairwiseMemory _borrow():
    return _idle.pop() if _idle else _PairwiseMemory.__new__(_PairwiseMemory)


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


def score_pairs(metric, Column left not None, Column right not None, PairedResult[::1] out not None):
    cdef Py_ssize_t total = out.shape[0], start = 0, count
    if left.count not in (1, total) or right.count not in (1, total):
        raise ValueError("the columns and the results differ in length")
    cdef Text lefts[TEXTS_AT_ONCE]
    cdef Text rights[TEXTS_AT_ONCE]
    cdef PairBatches batches
    cdef _PairwiseMemory memory = _borrow()
    cdef PairwiseJob job = memory.paired_job(metric, PairedResult is double, total)
    open_batches(&batches, job, &out[0] if total else NULL)
    try:
        with nogil:
            while start < total:
                count = min(total - start, <Py_ssize_t>TEXTS_AT_ONCE)
                _read(left, start, count, lefts, &memory.buffers[LEFT_POINTS])
                _read(right, start, count, rights, &memory.buffers[RIGHT_POINTS])
                add_pairs(&batches, lefts, rights, start, start + count)
                start += count
            score_rest(&batches)
    finally:
        free_batches(&batches)
    memory.give_back()
    return batches.missing


cdef inline bint _read_listed(items, Py_ssize_t start, Py_ssize_t count, Text* texts) except -1:
    """View items of a list or tuple, unless one is neither None nor a short string."""
    cdef Py_ssize_t i, left = PySequence_Fast_GET_SIZE(items) - start
    if left < count:
        return False
    cdef PyObject** strings = PySequence_Fast_ITEMS(items) + start
    for i in range(count):
        if i + TEXTS_AHEAD < left:
            prefetch(strings[i + TEXTS_AHEAD])
            prefetch(<char*>strings[i + TEXTS_AHEAD] + 64)
        if is_unicode(strings[i]):
            make_ready(strings[i])
            texts[i] = text_of(strings[i])
            if texts[i].size > LONGEST_LISTED:
                return False
        elif strings[i] == <PyObject*>None:
            texts[i] = make_text(NULL, 0, MISSING)
        else:
            return False
    return True


def score_listed_pairs(metric, left, right, Py_ssize_t first, PairedResult[::1] out not None):
    cdef Py_ssize_t total = out.shape[0], start = 0, count
    if not (isinstance(left, (list, tuple)) and isinstance(right, (list, tuple))) or first < 0:
        raise TypeError("expected two lists or tuples, and a position in them")
    cdef Text lefts[LISTED_AT_ONCE]
    cdef Text rights[LISTED_AT_ONCE]
    cdef PairBatches batches
    cdef _PairwiseMemory memory = _borrow()
    cdef PairwiseJob job = memory.paired_job(metric, PairedResult is double, total)
    open_batches(&batches, job, &out[0] if total else NULL)
    try:
        # The texts own no reference, so no Python code may run while they are in use: not even a poll.
        memory.workspace.work.steps = PY_SSIZE_T_MIN
        while start < total and job.metric.bit_parallel and job.code != WEIGHTED:
            count = min(total - start, <Py_ssize_t>LISTED_AT_ONCE)
            if not _read_listed(left, first + start, count, lefts):
                break
            if not _read_listed(right, first + start, count, rights):
                break
            add_pairs(&batches, lefts, rights, start, start + count)
            start += count
        memory.workspace.work.steps = 0
        score_rest(&batches)
    finally:
        free_batches(&batches)
    memory.give_back()
    return start, batches.missing


def score_matrix(
    metric,
    bint similarity,
    Column left not None,
    const int64_t[::1] rows not None,
    Column right not None,
    Py_ssize_t start,
    Py_ssize_t stop,
    MatrixCell[:, :] out not None,
):
    cdef Py_ssize_t i, size = sizeof(MatrixCell)
    cdef bint floats = MatrixCell is float or MatrixCell is double
    if similarity and not floats:
        raise ValueError("similarities cannot be integers")
    if out.shape[0] != left.count or out.shape[1] != right.count or not 0 <= start <= stop <= right.count:
        raise ValueError("the columns and the results differ in length")
    if not (rows.shape[0] and left.count and right.count):
        return 0
    for i in range(rows.shape[0]):
        if not 0 <= rows[i] < left.count:
            raise IndexError("row out of range")
    cdef _PairwiseMemory memory = _borrow()
    if memory.matrix == NULL:
        memory.matrix = <CdistState*>zeroed(1, sizeof(CdistState))
    cdef CdistState* matrix = memory.matrix
    matrix.job = memory.job(metric, similarity)
    matrix.results = OutputMatrix(<char*>&out[0, 0], out.strides[0], out.strides[1], size, floats, 0)
    with nogil:
        if is_ratio(matrix.job.metric.code):
            fill_ratio_matrix(&matrix.job, &matrix.results, left, &rows[0], rows.shape[0], right, start, stop)
        else:
            fill_matrix(matrix, left, &rows[0], rows.shape[0], right, start, stop)
    memory.give_back()
    return matrix.results.largest
