"""Exact searches of a column of strings: the entry points.

`catalog` finds the distinct queries. They take the `plain` route until an index would have repaid its
building: a catalog of the choices and its `shelves`, which `scan` searches. `answers` then hands each
distinct query's matches to all of its copies.
"""

cimport cython
from cpython.buffer cimport PyBUF_WRITABLE, PyBuffer_Release, PyObject_GetBuffer
from cpython.object cimport PyObject
from cpython.pyport cimport PY_SSIZE_T_MAX
from cpython.pythread cimport PyThread_allocate_lock, PyThread_free_lock
from libc.stdint cimport int64_t, uint64_t
from libc.stdlib cimport free

from textsim._kernels.common.memory cimport reserve, resize, zeroed
from textsim._kernels.common.simd cimport simd_level
from textsim._kernels.common.topk cimport Hit, order_by_position, write_in_order
from textsim._kernels.distance.metrics cimport JARO_WINKLER
from textsim._kernels.distance.workspace cimport Workspace, free_workspace, new_workspace
from textsim._kernels.string_index.cost_model cimport (
    building_cost,
    most_plain_choices,
    plain_beats_shelves,
    plain_cost,
    selective_score,
)
from textsim._kernels.string_index.distinct cimport Catalog, build_catalog, first_position, free_catalog
from textsim._kernels.string_index.expand cimport Answer, Answers, count_matches, write_matches
from textsim._kernels.string_index.length_buckets cimport Shelves, fill_tiles, free_shelves, lay_out_shelves
from textsim._kernels.string_index.pass_join_index cimport Segments, build_segments, free_segments
from textsim._kernels.string_index.pass_join_probe cimport plan_segments
from textsim._kernels.string_index.planner cimport search_chunk
from textsim._kernels.string_index.query cimport Query
from textsim._kernels.string_index.verify cimport Goals, Scan, close_scan
from textsim._kernels.text.column cimport Column

import os
from threading import RLock

import numpy as np

cdef enum:
    # A chunk of queries is searched together. It is smaller when each may hold many matches.
    SMALLEST_CHUNK = 64
    LARGEST_CHUNK = 1024
    CHUNK_HITS = 1 << 20
    MOST_BLOCKS = 512
    BLOCK_CHARACTERS = 1 << 18  # of the choices, for one thread to put on the shelves
    SAMPLES = 32
    FEWEST_CHECKED = 1 << 10  # so few matches fit in any memory
    CHECKED_EVERY = 1 << 16

# Pairs of characters that a block of queries may have to compare: about 10 ms if no filter helps.
cdef double BLOCK_CELLS = 2e9

cdef uint64_t SEED = int.from_bytes(os.urandom(8), "little")
cdef object _empty = np.empty, _POSITION = np.dtype(np.int64)


cdef void* _data_of(array) except? NULL:
    """For a new NumPy array, which stays where it is. A memoryview would cost as much as a small search."""
    cdef Py_buffer view
    PyObject_GetBuffer(array, &view, PyBUF_WRITABLE)
    cdef void* data = view.buf
    PyBuffer_Release(&view)
    return data


@cython.final
cdef class _Pace:
    """Workspace memory for the length of one call, in which to count work and notice Ctrl-C."""

    cdef Workspace* workspace

    def __cinit__(self):
        self.workspace = new_workspace()

    def __dealloc__(self):
        free_workspace(self.workspace)


@cython.final
cdef class _Distinct:
    cdef Catalog catalog
    cdef Column column

    def __cinit__(self, Column column not None, _Pace pace not None):
        self.column = column
        with nogil:
            build_catalog(&self.catalog, column, SEED, pace.workspace)

    def __dealloc__(self):
        free_catalog(&self.catalog)


def first_copies(Column column not None):
    cdef _Distinct distinct = _Distinct(column, _Pace())
    cdef int64_t[::1] firsts = _empty(distinct.catalog.count, _POSITION)
    cdef Py_ssize_t item
    for item in range(distinct.catalog.count):
        firsts[item] = first_position(&distinct.catalog, item)
    return firsts.base


@cython.final
cdef class _Tables:
    cdef _Distinct choices
    cdef Shelves shelves

    def __cinit__(self, _Distinct choices not None, _Pace pace not None, spread):
        self.choices = choices
        self.shelves.lock = PyThread_allocate_lock()
        if self.shelves.lock == NULL:
            raise MemoryError
        with nogil:
            lay_out_shelves(&self.shelves, &choices.catalog, pace.workspace)
        cdef Py_ssize_t tiles = self.shelves.tile_count
        spread(self.fill, tiles, tiles // (choices.catalog.characters // BLOCK_CHARACTERS + 1) + 1)

    def __dealloc__(self):
        free_shelves(&self.shelves)
        if self.shelves.lock != NULL:
            PyThread_free_lock(self.shelves.lock)

    def fill(self, Py_ssize_t start, Py_ssize_t stop):
        cdef _Pace pace = _Pace()
        with nogil:
            fill_tiles(&self.shelves, &self.choices.catalog, start, stop, pace.workspace)


@cython.final
cdef class Index:
    cdef Column column
    cdef Py_ssize_t mean_size
    cdef double spent  # on searches without tables
    cdef readonly _Tables tables
    cdef dict locks  # one for each process, since a fork may copy one that is held

    def __cinit__(self, Column choices not None):
        cdef Py_ssize_t i, samples = min(choices.count, <Py_ssize_t>SAMPLES)
        self.column = choices
        for i in range(samples):
            self.mean_size += choices.text(choices.count // samples * i).size
        self.mean_size //= max(samples, 1)

    cdef build(self, _Distinct known, _Pace pace, spread):
        if self.locks is None:
            self.locks = {}
        with self.locks.setdefault(os.getpid(), RLock()):
            if self.tables is None:
                self.tables = _Tables(known or _Distinct(self.column, pace), pace, spread)

    cdef bint is_worth_building(self, const Goals* goals, const Catalog* queries) noexcept:
        """Count in a search, and tell whether all so far have cost as much as building does."""
        cdef Py_ssize_t rows = self.column.count, m = queries.characters // max(queries.count, 1)
        cdef double cost = plain_cost(
            goals.measure, goals.threshold, goals.k, queries.count, m, rows, self.mean_size
        )
        if plain_beats_shelves(goals.measure, goals.threshold, False, queries.count, m, rows):
            cost /= 8  # tables would only spare it the copies, which are usually few
        self.spent += cost
        return self.spent > building_cost(rows, self.mean_size)

    def find(self, Column queries, int measure, double threshold, max_distance, k, check_size, spread, label):
        if not (0 <= measure <= JARO_WINKLER and 0 <= threshold <= 1 and (k is None or k > 0)):
            raise ValueError("the measure, threshold or k is out of range")
        cdef _Search search = _Search.__new__(_Search)
        cdef Goals* goals = &search.goals
        cdef Py_ssize_t rows = self.column.count
        search.column, search.check_size = self.column, check_size
        if queries is None and self.tables is not None:
            search.queries = self.tables.choices
        else:
            search.queries = _Distinct(self.column if queries is None else queries, search.pace)
        search.answers.later_only = queries is None and k is None
        search.answers.others_only = queries is None and k is not None
        goals.measure = measure
        goals.max_distance = PY_SSIZE_T_MAX if max_distance is None else min(max_distance, PY_SSIZE_T_MAX)
        goals.k = rows + 1 if k is None else min(k, rows) + search.answers.others_only
        goals.first_score = goals.threshold = threshold
        if self.tables is None and self.is_worth_building(goals, &search.queries.catalog):
            self.build(search.queries if queries is None else None, search.pace, spread)
        search.tables = self.tables
        search.run_all(<double>rows * self.mean_size, spread, label)
        return search.matches()


@cython.final
cdef class _Search:
    cdef Column column
    cdef _Tables tables  # None for a search without them
    cdef _Distinct queries
    cdef _Pace pace
    cdef Goals goals
    cdef Segments* segments  # for each shelf; NULL if none has any
    cdef Py_ssize_t segment_count
    cdef Answers answers
    cdef object check_size
    cdef list blocks
    cdef Py_ssize_t held  # matches in all blocks

    def __cinit__(self):
        self.pace = _Pace.__new__(_Pace)
        self.blocks = []

    def __dealloc__(self):
        cdef Py_ssize_t i
        for i in range(self.segment_count):
            free_segments(self.segments + i)
        free(self.segments)
        free(self.answers.of)

    cdef run_all(self, double characters, spread, label):
        cdef const Catalog* queries = &self.queries.catalog
        cdef Goals* goals = &self.goals
        self.answers.queries = queries
        self.answers.of = <Answer*>zeroed(queries.count, sizeof(Answer))
        if self.tables is not None:
            characters = self.tables.choices.catalog.characters
            if goals.k < self.tables.choices.catalog.count // most_plain_choices(goals.measure, 1):
                goals.first_score = max(goals.threshold, selective_score(goals.measure))
            if queries.count > LARGEST_CHUNK and goals.measure != JARO_WINKLER:
                self.segments = <Segments*>zeroed(self.tables.shelves.count, sizeof(Segments))
                self.segment_count = self.tables.shelves.count
                if plan_segments(self.segments, &self.tables.shelves, goals, &self.answers):
                    spread(self.segment, self.segment_count, 1)
        cdef double share = BLOCK_CELLS / ((characters + 1e4) * (queries.characters + 1))
        # Without tables, each block would read a long column again.
        if share >= 1 or (self.tables is None and self.column.count > LARGEST_CHUNK):
            self.run(0, queries.count, self.pace)
        else:
            block = <Py_ssize_t>(queries.count * max(share, 1.0 / MOST_BLOCKS)) + 1
            spread(self.run, queries.count, block, label)

    def segment(self, Py_ssize_t start, Py_ssize_t stop):
        cdef _Pace pace = _Pace()
        cdef const Catalog* choices = &self.tables.choices.catalog
        cdef const Shelves* index = &self.tables.shelves
        cdef int measure = self.goals.measure
        cdef Py_ssize_t i
        with nogil:
            for i in range(start, stop):
                if self.segments[i].count:
                    build_segments(self.segments + i, choices, index.shelves + i, measure, pace.workspace)

    cpdef run(self, Py_ssize_t start, Py_ssize_t stop, _Pace pace=None):
        cdef Py_ssize_t chunk = max(CHUNK_HITS // max(self.goals.k, 1), SMALLEST_CHUNK)
        cdef _Worker worker = _Worker.__new__(_Worker, self, min(stop - start, chunk, LARGEST_CHUNK))
        pace, check = pace or _Pace(), worker.check
        pace.workspace.work.check, worker.scan.workspace = <PyObject*>check, pace.workspace
        try:
            with nogil:
                worker.search_block(start, stop)
        finally:
            pace.workspace.work.check = NULL
        worker.count_in()
        self.blocks.append(worker.found)

    cdef matches(self):
        cdef Py_ssize_t total = count_matches(&self.answers, self.pace.workspace)
        if total > FEWEST_CHECKED:
            self.check_size(total)
        arrays = _empty(total, _POSITION), _empty(total, _POSITION), _empty(total)
        cdef int64_t* left = <int64_t*>_data_of(arrays[0])
        cdef int64_t* right = <int64_t*>_data_of(arrays[1])
        cdef double* score = <double*>_data_of(arrays[2])
        with nogil:
            write_matches(&self.answers, total, left, right, score, self.pace.workspace)
        return arrays


@cython.final
cdef class _Hits:
    """The matches of one block of queries."""

    cdef Hit* hits
    cdef Py_ssize_t count, capacity

    def __dealloc__(self):
        free(self.hits)


@cython.final
cdef class _Worker:
    """Searches for one block of queries, a chunk at a time."""

    cdef Scan scan
    cdef Query* queries
    cdef Query** waiting
    cdef Py_ssize_t count
    cdef _Search search
    cdef _Hits found
    cdef Py_ssize_t counted  # how many of those the search knows of

    def __cinit__(self, _Search search not None, Py_ssize_t count):
        self.search, self.found = search, _Hits.__new__(_Hits)
        resize(&self.waiting, count * sizeof(Query*))
        self.queries = <Query*>zeroed(count, sizeof(Query))
        self.count = count
        self.scan.goals, self.scan.segments, self.scan.level = &search.goals, search.segments, simd_level()
        if search.tables is not None:
            self.scan.choices, self.scan.index = &search.tables.choices.catalog, &search.tables.shelves

    def __dealloc__(self):
        cdef Py_ssize_t i
        for i in range(self.count):
            free(self.queries[i].ranking.hits)
        free(self.queries)
        free(self.waiting)
        close_scan(&self.scan)

    def check(self):
        """Called now and then: stop if the search has outgrown memory within one chunk."""
        cdef Py_ssize_t i, matches = self.search.held
        for i in range(self.count):
            matches += self.queries[i].ranking.count
        self.search.check_size(matches)

    cdef count_in(self):
        self.search.held += self.found.count - self.counted
        self.counted = self.found.count
        if self.search.held > FEWEST_CHECKED:
            self.search.check_size(self.search.held)

    cdef int search_block(self, Py_ssize_t start, Py_ssize_t stop) except -1 nogil:
        cdef const Catalog* catalog = self.search.answers.queries
        cdef Query* query
        cdef Answer* answers = self.search.answers.of
        cdef Py_ssize_t i, count, item = start, offset = 0
        while item < stop:
            count = min(self.count, stop - item)
            for i in range(count):
                query = self.waiting[i] = self.queries + i
                query.text, query.position = catalog.texts[item + i], first_position(catalog, item + i)
                query.after = query.position if self.search.answers.later_only else -1
            search_chunk(&self.scan, self.search.queries.column, self.search.column, self.waiting, count)
            for i in range(count):
                answers[item + i].count = self.keep(self.queries + i)
            item += count
        resize(&self.found.hits, self.found.count * sizeof(Hit))
        for item in range(start, stop):
            answers[item].hits = self.found.hits + offset
            offset += answers[item].count
        return 0

    cdef Py_ssize_t keep(self, Query* query) except -1 nogil:
        """Move a query's hits, in order, to those of the block. Return how many."""
        cdef Py_ssize_t size = query.ranking.count
        if size:
            reserve(&self.found.hits, &self.found.capacity, self.found.count + size, sizeof(Hit))
            order_by_position(&query.ranking, self.search.column.count, self.found.hits + self.found.count)
            write_in_order(&query.ranking, 1.0, self.found.hits + self.found.count)
            self.found.count += size
            query.ranking.count = 0
            if self.found.count - self.counted > CHECKED_EVERY:
                with gil:
                    self.count_in()
        return size
