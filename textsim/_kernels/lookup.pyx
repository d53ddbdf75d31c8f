"""Exact searches of a column of strings: the entry points.

`catalog` finds the distinct strings of either side, and `shelves` indexes the choices. `scan` searches them,
unless a `plain` matrix of all their scores would cost less. `answers` then hands each distinct query's
matches to all of its copies.
"""

cimport cython
from cpython.buffer cimport PyBUF_WRITABLE, PyBuffer_Release, PyObject_GetBuffer
from cpython.object cimport PyObject
from cpython.pyport cimport PY_SSIZE_T_MAX
from libc.math cimport INFINITY
from libc.stdint cimport int64_t, uint64_t
from libc.stdlib cimport free

from textsim._kernels.answers cimport Answer, Answers, count_matches, write_matches
from textsim._kernels.catalog cimport Catalog, build_catalog, first_position, free_catalog
from textsim._kernels.column cimport Column
from textsim._kernels.costs cimport most_plain_choices, selective_score
from textsim._kernels.measures cimport JARO_WINKLER
from textsim._kernels.memory cimport reserve, resize, zeroed
from textsim._kernels.plain cimport Window, offer_scores, plain_group, window_for
from textsim._kernels.probes cimport plan_segments
from textsim._kernels.query cimport Query
from textsim._kernels.ranking cimport Hit, order_by_position, set_least_score, write_in_order
from textsim._kernels.scan cimport scan_batch
from textsim._kernels.scratch cimport Scratch, free_scratch, new_scratch, spend
from textsim._kernels.segments cimport Segments, free_segments
from textsim._kernels.shelves cimport Shelves, build_shelves, free_shelves
from textsim._kernels.verify cimport Goals, Scan, close_scan, open_scan

import os

import numpy as np

from textsim._kernels.rows import score_matrix

cdef enum:
    # A chunk of queries is searched together. It is smaller when each may hold many matches.
    SMALLEST_CHUNK = 64
    LARGEST_CHUNK = 1024
    CHUNK_HITS = 1 << 20
    PLAIN_COLUMNS = 1024
    MOST_BLOCKS = 512
    HIT_STEPS = 10
    FEWEST_CHECKED = 1 << 16  # so few matches fit in any memory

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


class _Cancelled(Exception):
    pass


@cython.final
cdef class _Pace:
    """Scratch memory for the length of one call, in which to count work and notice Ctrl-C."""

    cdef Scratch* scratch

    def __cinit__(self):
        self.scratch = new_scratch()

    def __dealloc__(self):
        free_scratch(self.scratch)


@cython.final
cdef class _Distinct:
    cdef Catalog catalog
    cdef Column column

    def __cinit__(self, Column column not None, _Pace pace not None):
        self.column = column
        with nogil:
            build_catalog(&self.catalog, column, SEED, pace.scratch)

    def __dealloc__(self):
        free_catalog(&self.catalog)


@cython.final
cdef class Index:
    cdef _Distinct choices
    cdef Shelves shelves

    def __cinit__(self, Column choices not None):
        cdef _Pace pace = _Pace()
        self.choices = _Distinct(choices, pace)
        with nogil:
            build_shelves(&self.shelves, &self.choices.catalog, pace.scratch)

    def __dealloc__(self):
        free_shelves(&self.shelves)

    def first_copies(self):
        cdef const Catalog* choices = &self.choices.catalog
        cdef int64_t[::1] firsts = _empty(choices.count, _POSITION)
        cdef Py_ssize_t item
        for item in range(choices.count):
            firsts[item] = first_position(choices, item)
        return firsts.base


@cython.final
cdef class _Hits:
    """The matches of one block of queries."""

    cdef Hit* hits
    cdef Py_ssize_t count, capacity
    cdef Py_ssize_t counted  # how many of them the search knows of

    def __dealloc__(self):
        free(self.hits)


@cython.final
cdef class _Worker:
    """What one thread needs to search a chunk."""

    cdef Scan scan
    cdef Query* queries
    cdef Query** waiting
    cdef Py_ssize_t count
    cdef Search search

    def __cinit__(self, Search search not None, Py_ssize_t count):
        self.search = search
        resize(&self.waiting, count * sizeof(Query*))
        self.queries = <Query*>zeroed(count, sizeof(Query))
        self.count = count

    def __dealloc__(self):
        cdef Py_ssize_t i
        for i in range(self.count):
            free(self.queries[i].ranking.hits)
        free(self.queries)
        free(self.waiting)
        close_scan(&self.scan)

    def check(self):
        """Called now and then: stop if the search has failed, or has outgrown memory within one chunk."""
        cdef Py_ssize_t i, matches = self.search.held
        if self.search.cancelled:
            raise _Cancelled
        for i in range(self.count):
            matches += self.queries[i].ranking.count
        self.search.check_size(matches)


@cython.final
cdef class Search:
    cdef Index index
    cdef _Distinct queries
    cdef _Pace pace
    cdef Goals goals
    cdef Segments* segments  # for each shelf; NULL if none has any
    cdef Py_ssize_t segment_count
    cdef Answers answers
    cdef bint cancelled
    cdef object check_size, first_copies
    cdef list blocks
    cdef Py_ssize_t held  # matches in all blocks
    cdef readonly Py_ssize_t count, block

    def __cinit__(
        self, Index index not None, Column queries, int measure, double threshold, max_distance, k, check_size
    ):
        if not (0 <= measure <= JARO_WINKLER and 0 <= threshold <= 1 and (k is None or k > 0)):
            raise ValueError("the measure, threshold or k is out of range")
        cdef const Catalog* choices = &index.choices.catalog
        self.index = index
        self.pace = _Pace()
        self.queries = index.choices if queries is None else _Distinct(queries, self.pace)
        self.count = self.queries.catalog.count
        self.check_size = check_size
        self.blocks = []
        self.answers.queries = &self.queries.catalog
        self.answers.later_only = queries is None and k is None
        self.answers.others_only = queries is None and k is not None
        self.answers.of = <Answer*>zeroed(self.count, sizeof(Answer))

        cdef Goals* goals = &self.goals
        goals.measure = measure
        goals.max_distance = PY_SSIZE_T_MAX if max_distance is None else min(max_distance, PY_SSIZE_T_MAX)
        goals.k = choices.rows + 1 if k is None else min(k, choices.rows) + self.answers.others_only
        goals.first_score = goals.threshold = threshold
        if goals.k < choices.rows // most_plain_choices(measure, 1):
            goals.first_score = max(threshold, selective_score(measure))

        cdef double cells = (choices.characters + 1e4) * (self.queries.catalog.characters + 1)
        self.block = <Py_ssize_t>(self.count * min(max(BLOCK_CELLS / cells, 1.0 / MOST_BLOCKS), 1)) + 1
        if self.count > LARGEST_CHUNK and measure != JARO_WINKLER:
            self.segments = <Segments*>zeroed(index.shelves.count, sizeof(Segments))
            self.segment_count = index.shelves.count
            with nogil:
                plan_segments(
                    self.segments, choices, &index.shelves, goals, &self.answers, self.pace.scratch
                )

    def __dealloc__(self):
        cdef Py_ssize_t i
        for i in range(self.segment_count):
            free_segments(self.segments + i)
        free(self.segments)
        free(self.answers.of)

    def cancel(self):
        self.cancelled = True

    def run(self, Py_ssize_t start, Py_ssize_t stop):
        if not 0 <= start <= stop <= self.count:
            raise IndexError("the block is out of range")
        cdef _Hits found = _Hits()
        cdef Py_ssize_t chunk = max(CHUNK_HITS // max(self.goals.k, 1), SMALLEST_CHUNK)
        cdef _Worker worker = _Worker(self, min(stop - start, chunk, LARGEST_CHUNK))
        open_scan(&worker.scan, &self.index.choices.catalog, &self.index.shelves, self.segments, &self.goals)
        check = worker.check
        worker.scan.scratch.check = <PyObject*>check
        try:
            with nogil:
                self.search_block(worker, start, stop, found)
            self.count_in(found, found.count)
        except _Cancelled:
            pass
        except BaseException:
            self.cancelled = True
            raise
        self.blocks.append(found)

    def matches(self):
        if self.cancelled:
            raise ValueError("the search was cancelled")
        cdef Py_ssize_t total = count_matches(&self.answers, self.pace.scratch)
        self.check_size(total)
        arrays = _empty(total, _POSITION), _empty(total, _POSITION), _empty(total)
        cdef int64_t* left = <int64_t*>_data_of(arrays[0])
        cdef int64_t* right = <int64_t*>_data_of(arrays[1])
        cdef double* score = <double*>_data_of(arrays[2])
        with nogil:
            write_matches(&self.answers, total, left, right, score, self.pace.scratch)
        return arrays

    cdef count_in(self, _Hits found, Py_ssize_t count):
        self.held += count - found.counted
        found.counted = count
        if self.held > FEWEST_CHECKED:
            self.check_size(self.held)

    cdef int search_block(
        self, _Worker worker, Py_ssize_t start, Py_ssize_t stop, _Hits found
    ) except -1 nogil:
        cdef Py_ssize_t count, item = start, offset = 0
        while item < stop:
            count = min(worker.count, stop - item)
            self.search_chunk(worker, item, count)
            self.keep_chunk(worker, count, found)
            item += count
        resize(&found.hits, found.count * sizeof(Hit))
        for item in range(start, stop):
            self.answers.of[item].hits = found.hits + offset
            offset += self.answers.of[item].count
        return 0

    cdef int search_chunk(self, _Worker worker, Py_ssize_t first, int count) except -1 nogil:
        cdef const Catalog* catalog = &self.queries.catalog
        cdef const Goals* goals = &self.goals
        cdef Query* query
        cdef int i, left = 0
        for i in range(count):
            query = worker.waiting[i] = worker.queries + i
            query.item = first + i
            query.text = catalog.texts[first + i]
            query.after = first_position(catalog, first + i) if self.answers.later_only else -1
            query.ceiling = INFINITY
            query.ranking.k = goals.k
            set_least_score(&query.ranking, goals.first_score)
        self.search_waiting(worker, count, goals.first_score)
        if goals.first_score == goals.threshold:
            return 0
        for i in range(count):
            query = worker.queries + i
            if query.ranking.count < goals.k:
                query.ceiling = goals.first_score
                set_least_score(&query.ranking, goals.threshold)
                worker.waiting[left] = query
                left += 1
        return self.search_waiting(worker, left, goals.threshold)

    cdef int search_waiting(self, _Worker worker, int count, double score) except -1 nogil:
        cdef int size, done = 0
        while done < count:
            size = plain_group(&worker.scan, worker.waiting + done, count - done, score)
            if size:
                with gil:
                    self.score_plainly(worker, worker.waiting + done, size, score)
            else:
                size = scan_batch(&worker.scan, worker.waiting + done, count - done)
            done += size
        return 0

    cdef score_plainly(self, _Worker worker, Query** queries, int count, double score):
        cdef Window part, window = window_for(&worker.scan, queries, count, score)
        cdef const double* scores
        cdef Py_ssize_t i
        rows = _empty(count, _POSITION)
        cdef int64_t* positions = <int64_t*>_data_of(rows)
        for i in range(count):
            positions[i] = first_position(&self.queries.catalog, queries[i].item)
        left, rows = self.queries.column.take(rows), np.arange(count, dtype=_POSITION)
        if self.first_copies is None:
            self.first_copies = self.index.first_copies()
        while window.start < window.stop:
            part = Window(window.start, min(window.start + PLAIN_COLUMNS, window.stop))
            right = self.index.choices.column.take(self.first_copies[part.start:part.stop])
            matrix = _empty((count, len(right)))
            score_matrix(self.goals.measure, True, left, rows, right, 0, len(right), matrix, worker.check)
            scores = <const double*>_data_of(matrix)
            with nogil:
                for i in range(count):
                    offer_scores(&worker.scan, queries[i], scores + i * (part.stop - part.start), part)
            window.start = part.stop

    cdef int keep_chunk(self, _Worker worker, int count, _Hits found) except -1 nogil:
        cdef Py_ssize_t i, size
        cdef Query* query
        for i in range(count):
            query = worker.queries + i
            size = query.ranking.count
            if size:
                if found.count + size - found.counted > FEWEST_CHECKED:
                    with gil:
                        self.count_in(found, found.count + size)
                reserve(&found.hits, &found.capacity, found.count + size, sizeof(Hit))
                order_by_position(&query.ranking, worker.scan.choices.rows, found.hits + found.count)
                write_in_order(&query.ranking, found.hits + found.count)
                found.count += size
                self.answers.of[query.item].count = size
                query.ranking.count = 0
                spend(worker.scan.scratch, size * HIT_STEPS)
        return 0
