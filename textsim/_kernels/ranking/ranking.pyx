"""Entry points of the ranking kernels. `textsim._fallback.ranking` specifies the one that has a twin."""

from libc.math cimport sqrt
from libc.stdint cimport INT32_MAX, int32_t, int64_t
from libc.string cimport memset

from ..common.arena cimport Arena, allocate, release
from ..sparse.candidates cimport prune_candidates
from ..sparse.csr cimport CsrRows
from ..sparse.duplicate_rows cimport count_copies
from ..sparse.inverted_index cimport build_inverted_index
from ..sparse.matches cimport HITS_BETWEEN_PAUSES, MatchLimits, as_arrays, read_limits
from ..sparse.measures cimport least_closeness, measure_named
from ..sparse.sparse cimport WeightedCsr
from .bm25 cimport (
    Bm25Index, Bm25Workspace, answer_batch, close_workspace, fill_table, score_all, weigh_queries,
)
from .max_score cimport SegmentSearch, close_searches, open_cursors, search_segment, start_query
from .saturation cimport DROPPED_BITS, LEVELS, Bm25, find_levels
from .segment cimport RemovedRows, SegmentIndex
from .stale_norms cimport idf_slack, note_idf

from functools import cache

import numpy as np

cdef enum:
    QUERIES_PER_TILE = 512  # the largest batch: reading a column from memory costs more than adding it
    CANDIDATES_PER_BATCH = 1 << 25  # even if every document ties
    HITS_PER_BATCH = 1 << 21


@cache
def _saturations_by_level():
    return (np.arange(LEVELS, dtype=np.uint32) << DROPPED_BITS).view(np.float32).astype(np.float64)


cdef CsrRows unweighted(rows) except *:
    """A view of (offsets, terms, counts), which the caller keeps alive."""
    cdef const int64_t[::1] offsets = rows[0]
    cdef const int32_t[::1] terms = rows[1], counts = rows[2]
    cdef Py_ssize_t count = offsets.shape[0] - 1
    cdef CsrRows view
    if not 0 <= count <= INT32_MAX or offsets[count] > min(terms.shape[0], counts.shape[0]):
        raise ValueError("the rows' arrays do not fit together")
    memset(&view, 0, sizeof(CsrRows))
    view.count, view.offsets = count, &offsets[0]
    if offsets[count]:
        view.terms, view.counts = &terms[0], &counts[0]
    return view


cdef RemovedRows removed_rows(const int64_t[::1] rows) noexcept:
    cdef RemovedRows removed = RemovedRows(NULL, rows.shape[0])
    if removed.count:
        removed.rows = &rows[0]
    return removed


cdef class Segment:
    """The rows from `first` on, in local terms. `vocabulary` has those terms' numbers, if they differ."""

    cdef SegmentIndex index
    cdef Arena arena
    cdef list arrays  # keeps alive what `index` points to

    cdef place(self, Py_ssize_t first, const CsrRows* rows, const int32_t[::1] vocabulary):
        self.index.first, self.index.count, self.index.term_count = first, rows.count, rows.term_count
        if vocabulary is not None:
            if vocabulary.shape[0] != rows.term_count:
                raise ValueError("there must be a number for each term")
            self.index.vocabulary = &vocabulary[0] if rows.term_count else NULL
        cdef int32_t[::1] latest = np.full(4 * rows.count + 1, -1, np.int32)
        cdef int32_t[::1] copies = np.empty(rows.count + 1, np.int32)
        with nogil:
            count_copies(rows, latest, copies)
        self.index.copies, self.arrays = &copies[0], [vocabulary, copies]

    def __dealloc__(self):
        release(&self.arena)


cdef class Bm25Segment(Segment):
    def __cinit__(
        self, Py_ssize_t first, rows, Py_ssize_t term_count, vocabulary,
        double k1, double b, double mean_length,
    ):
        cdef CsrRows view = unweighted(rows)
        cdef Bm25 bm25 = Bm25(k1, b, mean_length)
        cdef int32_t[::1] levels = np.empty(view.offsets[view.count] + 1, np.int32)
        cdef const double[::1] ones = np.ones(max(term_count, view.count) + 1)
        cdef const double[::1] table = _saturations_by_level()
        cdef double* lengths = <double*>allocate(&self.arena, view.count * sizeof(double))
        cdef int32_t* frequencies = <int32_t*>allocate(&self.arena, term_count * sizeof(int32_t))
        with nogil:
            find_levels(&bm25, &view, &levels[0], lengths, frequencies)
        self.index.lengths, self.index.frequencies, self.index.mean_length = lengths, frequencies, mean_length
        view.term_count, view.squares = term_count, lengths  # which tell rows apart as well as norms do
        self.place(first, &view, vocabulary)
        view.counts, view.by_count, view.by_term, view.squares = &levels[0], &table[0], &ones[0], &ones[0]
        with nogil:
            build_inverted_index(&self.index.inverted, &self.arena, &view)


cdef class VectorSegment(Segment):
    """Not safe to search while another thread calls `note_idf`."""

    def __cinit__(self, Py_ssize_t first, WeightedCsr rows not None, vocabulary):
        cdef const CsrRows* view = &rows.rows
        self.place(first, view, vocabulary)
        cdef double[:, ::1] idf = np.tile(<const double[:view.term_count]>view.by_term, (2, 1))
        cdef double[:, ::1] squares = np.tile(rows.squares, (2, 1))
        self.arrays += [idf, squares]
        self.index.built_idf, self.index.least_idf = &idf[0, 0], &idf[1, 0]
        self.index.built_squares, self.index.least_squares = &squares[0, 0], &squares[1, 0]
        self.index.least_share = self.index.most_rise = 1
        with nogil:
            build_inverted_index(&self.index.inverted, &self.arena, view)

    def note_idf(self, const int32_t[::1] terms, const double[::1] idf):
        """Give the idf of every term whose frequency has changed since the last call."""
        cdef Py_ssize_t i
        for i in range(min(terms.shape[0], idf.shape[0])):
            note_idf(&self.index, terms[i], idf[i])


cdef SegmentSearch* open_searches(Arena* arena, Py_ssize_t count, segments, Py_ssize_t k) except NULL:
    cdef Py_ssize_t i, tile_size = 0
    for segment in segments:
        tile_size = max(tile_size, (<Segment?>segment).index.inverted.tile_size)
    cdef SegmentSearch* batch = <SegmentSearch*>allocate(arena, count * sizeof(SegmentSearch))
    cdef float* sums = <float*>allocate(arena, tile_size * sizeof(float))
    cdef float* best = <float*>allocate(arena, count * k * sizeof(float))
    for i in range(count):
        batch[i].sums, batch[i].candidates.k, batch[i].candidates.best = sums, k, best + i * k
    return batch


def vector_candidates(
    segments, const double[::1] growths, double fall, const int64_t[::1] removed, const int32_t[::1] terms,
    const double[::1] weights, const double[::1] idf, str measure, limits,
):
    """The rows that may match one query, which has some `terms` with their `weights` and `idf`.

    Through the number of documents alone, an idf has risen by at most a segment's factor in `growths`, and
    fallen by at most the factor `fall`. The `removed` rows are in ascending order.
    """
    cdef Py_ssize_t i, count = terms.shape[0]
    if not 0 < count == weights.shape[0] == idf.shape[0] or growths.shape[0] != len(segments):
        raise ValueError("the query's arrays do not fit together")
    cdef MatchLimits kept = read_limits(limits, INT32_MAX)
    cdef Arena arena = Arena(NULL)
    cdef SegmentSearch* search = NULL
    cdef const SegmentIndex* index
    cdef int64_t[::1] rows
    cdef double* scaled
    try:
        search = open_searches(&arena, 1, segments, kept.k)
        search.measure, search.slack = measure_named(measure), idf_slack() / fall
        search.removed = removed_rows(removed)
        scaled = <double*>allocate(&arena, count * sizeof(double))
        for i in range(count):
            search.square += weights[i] * weights[i]
        for i in range(count):
            scaled[i] = weights[i] * idf[i] / sqrt(search.square)
        start_query(search, least_closeness(search.measure, kept.least))
        for i in range(growths.shape[0]):
            index = &(<VectorSegment?>segments[i]).index
            search.growth = (growths[i] * index.most_rise) * (growths[i] * index.most_rise)
            with nogil:
                open_cursors(search, index, &terms[0], scaled, count, 1,
                             1 / (sqrt(index.least_share) * search.slack))
                search_segment(search, 1)
        prune_candidates(&search.candidates)
        rows = np.empty(search.candidates.count, np.int64)
        for i in range(search.candidates.count):
            rows[i] = search.candidates.items[i].document
        return rows.base
    finally:
        close_searches(search, search != NULL)
        release(&arena)


cdef class Bm25Searcher:
    """Beyond its twin, it takes the `segments` that cover its rows, and can leave rows out."""

    cdef Bm25Index index
    cdef Arena arena
    cdef object rows, removed
    cdef tuple segments

    def __cinit__(self, rows, double k1, double b, double mean_length, segments):
        cdef Py_ssize_t i, covered = 0
        self.rows, self.segments = rows, tuple(segments)
        self.index.bm25, self.index.rows = Bm25(k1, b, mean_length), unweighted(rows)
        self.index.segment_count = len(self.segments)
        self.index.segments = <const SegmentIndex**>allocate(&self.arena, len(self.segments) * sizeof(void*))
        for i in range(self.index.segment_count):
            self.index.segments[i] = &(<Bm25Segment?>self.segments[i]).index
            covered += self.index.segments[i].count if self.index.segments[i].first == covered else INT32_MAX
        if covered != self.index.rows.count:
            raise ValueError("the segments do not cover the rows")

    def __dealloc__(self):
        release(&self.arena)

    def leave_out(self, const int64_t[::1] rows, const int64_t[::1] frequencies):
        """Search as if without `rows`, ascending. `frequencies` counts them for each term of any query."""
        self.removed = rows, frequencies
        self.index.removed, self.index.removed_frequencies = removed_rows(rows), &frequencies[0]

    def search(self, queries, limits, Py_ssize_t start, Py_ssize_t stop):
        cdef CsrRows view = unweighted(queries)
        if not 0 <= start <= stop <= view.count:
            raise IndexError("rows out of range")
        cdef Py_ssize_t query = start, last
        cdef Arena arena = Arena(NULL)
        cdef Bm25Workspace space
        memset(&space, 0, sizeof(Bm25Workspace))
        space.limits = read_limits(limits, self.index.rows.count)
        cdef Py_ssize_t size = min(
            stop - start, <Py_ssize_t>QUERIES_PER_TILE,
            CANDIDATES_PER_BATCH // (self.index.rows.count + 1) + 1,
            HITS_PER_BATCH // ((space.limits.k or self.index.rows.count) + 1) + 1,
        )
        try:
            space.batch = open_searches(&arena, size, self.segments, space.limits.k)
            space.batch_size = size
            with nogil:
                space.found.sizes = <int64_t*>allocate(&arena, (stop - start) * sizeof(int64_t))
                while query < stop and space.found.count < HITS_BETWEEN_PAUSES:
                    last = min(query + size, stop)
                    answer_batch(&space, &self.index, &view, query, last, space.found.sizes + (query - start))
                    query = last
            return as_arrays(&space.found, start, query)
        finally:
            close_workspace(&space)
            release(&arena)

    def all_scores(self, queries):
        cdef CsrRows view = unweighted(queries)
        cdef double[:, ::1] out = np.empty((view.count, self.index.rows.count))
        cdef int64_t[::1] sums = np.zeros(view.count + 1, np.int64)
        cdef Bm25Workspace space
        memset(&space, 0, sizeof(Bm25Workspace))
        try:
            with nogil:
                weights = weigh_queries(&space.weights, &self.index, &view, 0, view.count)
                fill_table(&space.table, weights, &view, 0, view.count)
                score_all(&space.table, &self.index, &sums[0], out)
            return out.base
        finally:
            close_workspace(&space)
