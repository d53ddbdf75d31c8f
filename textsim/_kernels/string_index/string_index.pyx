"""The entry points of the string search. `_fallback/string_index.py` documents their arguments."""

from cpython.object cimport PyObject
from cpython.pyport cimport PY_SSIZE_T_MAX
from cpython.pythread cimport PyThread_allocate_lock, PyThread_free_lock
from libc.stdint cimport int64_t, uint64_t
from libc.stdlib cimport free
from libc.string cimport memset

from ..common.arena cimport release
from ..common.memory cimport free_buffers, reserve, resize, zeroed
from ..common.topk cimport Hit, write_in_order
from ..distance.metrics cimport Metric, read_metric
from ..distance.workspace cimport free_workspace, new_workspace
from ..text.column cimport Column
from . cimport cost_model, expand
from .bounds cimport with_usable_traits
from .distinct cimport NO_ITEM, DistinctStrings, find_distinct, first_position
from .length_buckets cimport BucketIndex, fill_tiles, free_index, lay_out_buckets
from .pass_join_index cimport SegmentTable, build_segments
from .planner cimport search_chunk
from .query cimport CHEAPEST, COUNT_FILTER, PASS_JOIN, SEARCH_BUFFERS, SearchParams, SearchState, StringQuery

import os
from threading import RLock

import numpy as np

cdef enum:
    # A chunk of queries is searched together. It is smaller when each may hold many matches.
    SMALLEST_CHUNK = 64
    LARGEST_CHUNK = 1024
    CHUNK_HITS = 1 << 20
    MOST_QUERY_BLOCKS = 512
    BLOCK_CHARACTERS = 1 << 18  # of the choices, for one thread to enter in the tables
    SAMPLED_CHOICES = 32
    HITS_BETWEEN_CHECKS = 1 << 16  # of the result's size

# Pairs of characters that a block of queries may have to compare: about 10 ms if no filter helps.
cdef double BLOCK_CELLS = 2e9
cdef double QUERY_SETUP_CHARACTERS = 1e4  # each query costs as much as if the choices had so many more
cdef uint64_t SEED = int.from_bytes(os.urandom(8), "little")

ROUTES = None, "linear_scan", "matrix", "count_filter", "bit_sliced", "pass_join"


cdef class _DistinctColumn:
    cdef DistinctStrings strings
    cdef Column column

    def __cinit__(self, Column column not None):
        self.column = column
        with nogil:
            find_distinct(&self.strings, column, SEED)

    def __dealloc__(self):
        release(&self.strings.arena)


def first_occurrences(Column column not None):
    cdef _DistinctColumn distinct = _DistinctColumn(column)
    cdef int64_t[::1] firsts = np.empty(column.count, np.int64)
    cdef Py_ssize_t row, item
    for row in range(column.count):
        item = distinct.strings.item_at[row]
        firsts[row] = row if item == NO_ITEM else first_position(&distinct.strings, item)
    return firsts.base


cdef class _SearchTables:
    """The distinct choices, and their length buckets if the metric can use them."""

    cdef _DistinctColumn choices
    cdef BucketIndex index

    def __cinit__(self, _DistinctColumn choices not None, bint has_buckets, parallel_for):
        self.choices = choices
        if not has_buckets:
            return
        self.index.lock = PyThread_allocate_lock()
        if self.index.lock == NULL:
            raise MemoryError
        with nogil:
            lay_out_buckets(&self.index, &choices.strings)
        cdef Py_ssize_t tiles = self.index.tile_count
        parallel_for(self.fill, tiles, tiles // (choices.strings.characters // BLOCK_CHARACTERS + 1) + 1)

    def __dealloc__(self):
        free_index(&self.index)
        if self.index.lock != NULL:
            PyThread_free_lock(self.index.lock)

    def fill(self, Py_ssize_t start, Py_ssize_t stop):
        with nogil:
            fill_tiles(&self.index, &self.choices.strings, start, stop)


cdef class StringSearcher:
    cdef Column column
    cdef Metric metric
    cdef object score_block, parallel_for, check_size
    cdef Py_ssize_t mean_length
    cdef double cycles_lost  # by searches without tables
    cdef _SearchTables tables  # None until they pay
    cdef dict locks  # one for each process, since a fork may copy one that is held

    def __cinit__(self, Column choices not None, metric, score_block, parallel_for, check_size):
        cdef Py_ssize_t i, samples = min(choices.count, <Py_ssize_t>SAMPLED_CHOICES)
        self.column, self.metric, self.locks = choices, with_usable_traits(read_metric(metric)), {}
        self.score_block, self.parallel_for, self.check_size = score_block, parallel_for, check_size
        for i in range(samples):
            self.mean_length += choices.text(choices.count // samples * i).size
        self.mean_length //= max(samples, 1)

    cdef bint tables_pay(self, const SearchParams* params, const DistinctStrings* queries) noexcept:
        """The ski-rental rule: build once the searches, with this one, have lost what building costs."""
        if params.route != CHEAPEST:
            return params.route >= COUNT_FILTER
        cdef Py_ssize_t rows = self.column.count, n = self.mean_length
        cdef Py_ssize_t m = queries.characters // max(queries.count, 1)
        self.cycles_lost += cost_model.cycles_saved_by_tables(params, queries.count, m, rows, n)
        return self.cycles_lost > cost_model.building_cycles(rows, n)

    def find(self, Column queries, double threshold, max_distance, k, bint show_ties, label, route):
        if not (0 <= threshold <= 1 and (k is None or k > 0)):
            raise ValueError("the threshold or k is out of range")
        cdef _StringSearch job = _StringSearch(self)
        cdef SearchParams* params = &job.params
        cdef Py_ssize_t rows = self.column.count
        if queries is not None:
            job.mode, job.queries = expand.EVERY_MATCH, _DistinctColumn(queries)
        else:
            job.mode = expand.LATER_ONLY if k is None else expand.OTHERS_ONLY
            job.queries = _DistinctColumn(self.column) if self.tables is None else self.tables.choices
        params.metric, params.score_block = self.metric, <PyObject*>self.score_block
        params.max_distance = PY_SSIZE_T_MAX if max_distance is None else min(max_distance, PY_SSIZE_T_MAX)
        params.k = rows + 1 if k is None else min(k, rows) + (job.mode == expand.OTHERS_ONLY)
        params.show_ties = show_ties and k is not None and queries is not None and rows > 0
        params.k += params.show_ties
        params.first_cutoff = params.threshold = threshold
        params.route = ROUTES.index(route)
        if self.tables is None and self.tables_pay(params, &job.queries.strings):
            with self.locks.setdefault(os.getpid(), RLock()):
                if self.tables is None:
                    choices = job.queries if queries is None else _DistinctColumn(self.column)
                    self.tables = _SearchTables(choices, self.metric.length_bound, self.parallel_for)
        job.tables = self.tables
        job.run(label)
        return job.matches(), [ROUTES[i] for i in range(len(ROUTES)) if job.routes_taken >> i & 1]


cdef class _StringSearch:
    """One call of `find`."""

    cdef StringSearcher searcher
    cdef _SearchTables tables  # None for a search without them, even if another thread builds them meanwhile
    cdef _DistinctColumn queries
    cdef SearchParams params
    cdef expand.ReportMode mode
    cdef SegmentTable* segments  # one for each length bucket, or NULL
    cdef Py_ssize_t segment_tables
    cdef expand.QueryHits* found  # for each distinct query
    cdef list hit_buffers  # which `found` points into
    cdef Py_ssize_t held  # hits in all of those
    cdef int routes_taken

    def __cinit__(self, StringSearcher searcher not None):
        self.searcher, self.hit_buffers = searcher, []

    def __dealloc__(self):
        cdef Py_ssize_t i
        for i in range(self.segment_tables):
            release(&self.segments[i].arena)
        free(self.segments)
        free(self.found)

    cdef run(self, label):
        cdef const DistinctStrings* queries = &self.queries.strings
        cdef SearchParams* params = &self.params
        cdef Py_ssize_t rows = self.searcher.column.count
        cdef double characters = <double>rows * self.searcher.mean_length
        self.found = <expand.QueryHits*>zeroed(queries.count, sizeof(expand.QueryHits))
        if self.tables is not None:
            characters = self.tables.choices.strings.characters
            params.first_cutoff = cost_model.first_cutoff(params, self.tables.choices.strings.count)
            is_large = params.route == CHEAPEST and queries.count > LARGEST_CHUNK
            if params.metric.pass_join and (is_large or params.route == PASS_JOIN):
                self.plan_segments()
        cdef double share = BLOCK_CELLS / ((characters + QUERY_SETUP_CHARACTERS) * (queries.characters + 1))
        # Without tables, each block would read a long column again, which only scoring every pair repays.
        if share >= 1 or (self.tables is None and rows > LARGEST_CHUNK and params.metric.length_bound):
            self.search_block(0, queries.count)
        else:
            block = <Py_ssize_t>(queries.count * max(share, 1.0 / MOST_QUERY_BLOCKS)) + 1
            self.searcher.parallel_for(self.search_block, queries.count, block, label=label)

    cdef plan_segments(self):
        """Build a segment table for each length bucket on which these queries will repay it."""
        cdef const BucketIndex* index = &self.tables.index
        cdef double[cost_model.QUERY_LENGTHS] of_length
        cdef Py_ssize_t i, length, planned = 0
        memset(of_length, 0, sizeof(of_length))
        for i in range(self.queries.strings.count):
            length = self.queries.strings.texts[i].size
            if length < cost_model.QUERY_LENGTHS:
                of_length[length] += 0.5 if self.mode == expand.LATER_ONLY else 1
        self.segments = <SegmentTable*>zeroed(index.count, sizeof(SegmentTable))
        self.segment_tables = index.count
        for i in range(index.count):
            self.segments[i].count = cost_model.best_segment_count(&self.params, index.buckets + i, of_length)
            planned += self.segments[i].count
        if planned:
            self.searcher.parallel_for(self.fill_segments, index.count, 1)

    def fill_segments(self, Py_ssize_t start, Py_ssize_t stop):
        cdef const DistinctStrings* choices = &self.tables.choices.strings
        cdef Py_ssize_t i
        buckets = self.tables.index.buckets
        with nogil:
            for i in range(start, stop):
                if self.segments[i].count:
                    build_segments(self.segments + i, choices, buckets + i, &self.params.metric)

    cpdef search_block(self, Py_ssize_t start, Py_ssize_t stop):
        cdef Py_ssize_t chunk = max(CHUNK_HITS // max(self.params.k, 1), SMALLEST_CHUNK)
        cdef _BlockWorker block = _BlockWorker(self, min(stop - start, chunk, LARGEST_CHUNK))
        check = block.check_size
        block.state.workspace.work.check = <PyObject*>check
        with nogil:
            block.run(start, stop)
        block.check_size()
        self.hit_buffers.append(block.kept)
        self.routes_taken |= block.state.routes_taken

    cdef matches(self):
        cdef Py_ssize_t total = expand.count_matches(&self.queries.strings, self.found, self.mode)
        self.searcher.check_size(total)
        arrays = np.empty(total, np.int64), np.empty(total, np.int64), np.empty(total)
        cdef int64_t[::1] left = arrays[0], right = arrays[1]
        cdef double[::1] score = arrays[2]
        with nogil:
            expand.write_matches(&self.queries.strings, self.found, self.mode, left, right, score)
        return arrays


cdef class _HitBuffer:
    """The hits of one block of queries."""

    cdef Hit* hits
    cdef Py_ssize_t count, capacity

    def __dealloc__(self):
        free(self.hits)


cdef class _BlockWorker:
    """Searches for one block of queries on one thread, a chunk at a time."""

    cdef _StringSearch job
    cdef SearchState state
    cdef Py_ssize_t chunk
    cdef StringQuery* queries  # shape (chunk,)
    cdef StringQuery** waiting  # shape (chunk,)
    cdef _HitBuffer kept
    cdef Py_ssize_t counted  # how many of those are in the job's `held`

    def __cinit__(self, _StringSearch job not None, Py_ssize_t chunk):
        self.job, self.kept = job, _HitBuffer()
        resize(&self.waiting, chunk * sizeof(StringQuery*))
        self.queries = <StringQuery*>zeroed(chunk, sizeof(StringQuery))
        self.chunk = chunk
        self.state.workspace = new_workspace()
        self.state.params, self.state.segments = &job.params, job.segments
        if job.tables is not None:
            self.state.choices, self.state.index = &job.tables.choices.strings, &job.tables.index

    def __dealloc__(self):
        cdef Py_ssize_t i
        for i in range(self.chunk):
            free(self.queries[i].topk.hits)
        free(self.queries)
        free(self.waiting)
        free_buffers(self.state.buffers, SEARCH_BUFFERS)
        free_workspace(self.state.workspace)

    cpdef check_size(self):
        """Stop if the search has outgrown memory. Also called at each check for Ctrl-C, within a chunk."""
        cdef Py_ssize_t i, pending = 0
        for i in range(self.chunk):
            pending += self.queries[i].topk.count
        self.job.held += self.kept.count - self.counted
        self.counted = self.kept.count
        self.job.searcher.check_size(self.job.held + pending)

    cdef int run(self, Py_ssize_t start, Py_ssize_t stop) except -1 nogil:
        cdef const DistinctStrings* distinct = &self.job.queries.strings
        cdef expand.QueryHits* found = self.job.found
        cdef StringQuery* query
        cdef Py_ssize_t i, count, item = start, offset = 0
        while item < stop:
            count = min(self.chunk, stop - item)
            for i in range(count):
                query = self.waiting[i] = self.queries + i
                query.text, query.position = distinct.texts[item + i], first_position(distinct, item + i)
                query.after = query.position if self.job.mode == expand.LATER_ONLY else -1
            search_chunk(&self.state, self.job.queries.column, self.job.searcher.column, self.waiting, count)
            for i in range(count):
                found[item + i].count = self.keep_hits(self.queries + i)
            item += count
        resize(&self.kept.hits, self.kept.count * sizeof(Hit))
        for item in range(start, stop):
            found[item].hits = self.kept.hits + offset
            offset += found[item].count
        return 0

    cdef Py_ssize_t keep_hits(self, StringQuery* query) except -1 nogil:
        """Move a query's hits, sorted, to those of the block. Return how many."""
        cdef Py_ssize_t size = query.topk.count
        if size:
            reserve(&self.kept.hits, &self.kept.capacity, self.kept.count + size, sizeof(Hit))
            write_in_order(&query.topk, 1.0, self.kept.hits + self.kept.count)
            if query.show_ties and size == query.topk.k:
                last_two = self.kept.hits + self.kept.count + size - 2
                size -= last_two[1].score < last_two[0].score
            self.kept.count += size
            query.topk.count = 0
            if self.kept.count - self.counted > HITS_BETWEEN_CHECKS:
                with gil:
                    self.check_size()
        return size
