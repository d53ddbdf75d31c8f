"""Exact searches of a column of strings: the entry points.

`catalog` finds the distinct strings of either side, `shelves` indexes the choices, `scan` searches them,
and this file hands each distinct query's matches to all of its copies.
"""

cimport cython
from cpython.exc cimport PyErr_CheckSignals
from cpython.object cimport PyObject
from cpython.pyport cimport PY_SSIZE_T_MAX
from libc.math cimport INFINITY
from libc.stdint cimport int64_t, uint8_t, uint64_t
from libc.stdlib cimport free

from textsim._kernels.classes cimport CLASSES, zeroed
from textsim._kernels.catalog cimport (
    NO_ITEM,
    Catalog,
    build_catalog,
    copies_before,
    first_position,
    free_catalog,
)
from textsim._kernels.column cimport Column
from textsim._kernels.measures cimport JARO_WINKLER
from textsim._kernels.memory cimport reserve, resize
from textsim._kernels.query cimport Query, free_query, spell_query
from textsim._kernels.ranking cimport Hit, set_least_score, write_in_order
from textsim._kernels.scan cimport Scan, scan_index
from textsim._kernels.scratch cimport free_scratch, new_scratch, simd_level, spend
from textsim._kernels.shelves cimport Shelves, aligned, build_shelves, free_shelves
from textsim._kernels.simd cimport prefetch
from textsim._kernels.slices cimport LONGEST_SLICED, Lanes

import os

import numpy as np

cdef enum:
    BATCH = 32
    HIT_STEPS = 10
    FEWEST_CHECKED = 1 << 16  # so few matches fit in any memory
    FEWEST_PROBED_TILES = 16
    ROWS_BETWEEN_PAUSES = 1 << 22

# Pairs of characters that a block of queries may have to compare: about 40 ms if no filter helps.
cdef double BLOCK_CELLS = 1e10

cdef uint64_t SEED = int.from_bytes(os.urandom(8), "little")

cdef struct Row:
    const Hit* hits
    Py_ssize_t count


class _Cancelled(Exception):
    pass


@cython.final
cdef class _Distinct:
    cdef Catalog catalog
    cdef Column column

    def __cinit__(self, Column column not None):
        self.column = column
        with nogil:
            build_catalog(&self.catalog, column, SEED)

    def __dealloc__(self):
        free_catalog(&self.catalog)


@cython.final
cdef class Index:
    cdef _Distinct choices
    cdef Shelves shelves

    def __cinit__(self, Column choices not None):
        self.choices = _Distinct(choices)
        with nogil:
            build_shelves(&self.shelves, &self.choices.catalog)

    def __dealloc__(self):
        free_shelves(&self.shelves)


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
    """What one thread needs to search a batch."""

    cdef Scan scan
    cdef Query* queries
    cdef int count
    cdef void* slice_block
    cdef uint8_t[CLASSES] seen

    def __cinit__(self, int count, Py_ssize_t longest_pair):
        self.queries = <Query*>zeroed(count, sizeof(Query))
        self.count = count
        self.scan.scratch = new_scratch()
        resize(&self.slice_block, 3 * (longest_pair + 3) * sizeof(Lanes))
        self.scan.slice_scratch = aligned(self.slice_block)

    def __dealloc__(self):
        cdef int i
        for i in range(self.count):
            free_query(self.queries + i)
        free(self.queries)
        free(self.slice_block)
        free_scratch(self.scan.scratch)


cdef inline Py_ssize_t _longest_sliced(const Catalog* catalog, Py_ssize_t stop) noexcept nogil:
    return min(catalog.texts[stop - 1].size, LONGEST_SLICED) if stop else 0


@cython.final
cdef class Search:
    cdef Index index
    cdef _Distinct queries
    cdef int measure
    cdef double threshold
    cdef Py_ssize_t max_distance, k
    cdef bint later_only, others_only, cancelled
    cdef object check_size
    cdef Row* rows  # for each distinct query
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
        self.queries = index.choices if queries is None else _Distinct(queries)
        self.measure = measure
        self.threshold = threshold
        self.max_distance = PY_SSIZE_T_MAX if max_distance is None else min(max_distance, PY_SSIZE_T_MAX)
        self.later_only = queries is None and k is None
        self.others_only = queries is None and k is not None
        self.k = choices.rows + 1 if k is None else min(k, choices.rows) + self.others_only
        self.check_size = check_size
        self.count = self.queries.catalog.count
        self.rows = <Row*>zeroed(self.count, sizeof(Row))
        self.blocks = []
        cdef double cells = (choices.characters + 1e5) * (self.queries.catalog.characters + 1)
        self.block = <Py_ssize_t>(self.count * min(BLOCK_CELLS / cells, 1)) + 1

    def __dealloc__(self):
        free(self.rows)

    def cancel(self):
        self.cancelled = True

    def _check_cancelled(self):
        if self.cancelled:
            raise _Cancelled

    def run(self, Py_ssize_t start, Py_ssize_t stop):
        if not 0 <= start <= stop <= self.count:
            raise IndexError("the block is out of range")
        cdef const Catalog* queries = &self.queries.catalog
        cdef const Catalog* choices = &self.index.choices.catalog
        cdef _Hits found = _Hits()
        cdef _Worker worker = _Worker(
            min(stop - start, BATCH), _longest_sliced(queries, stop) + _longest_sliced(choices, choices.count)
        )
        check = self._check_cancelled
        worker.scan.choices = choices
        worker.scan.index = &self.index.shelves
        worker.scan.measure = self.measure
        worker.scan.level = simd_level()
        worker.scan.max_distance = self.max_distance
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

    cdef count_in(self, _Hits found, Py_ssize_t count):
        self.held += count - found.counted
        found.counted = count
        self.check_size(self.held)

    cdef int search_block(
        self, _Worker worker, Py_ssize_t start, Py_ssize_t stop, _Hits found
    ) except -1 nogil:
        cdef const Catalog* queries = &self.queries.catalog
        cdef Py_ssize_t count, length, item = start, offset = 0
        while item < stop:
            count = 1
            length = queries.texts[item].size
            while count < min(BATCH, stop - item) and queries.texts[item + count].size == length:
                count += 1
            self.search_batch(worker, item, count)
            self.keep_batch(worker, item, count, found)
            item += count
        resize(&found.hits, found.count * sizeof(Hit))
        for item in range(start, stop):
            self.rows[item].hits = found.hits + offset
            offset += self.rows[item].count
        return 0

    cdef int search_batch(self, _Worker worker, Py_ssize_t first, int count) except -1 nogil:
        cdef const Catalog* catalog = &self.queries.catalog
        cdef Query* waiting[BATCH]
        cdef Query* query
        cdef int i, left = 0
        # A high score is quick to search for, so the best k are first looked for there.
        cdef double probe = 0.92 if self.measure == JARO_WINKLER else 0.8
        if (
            self.k >= self.index.choices.catalog.rows
            or self.threshold >= probe
            or self.index.shelves.tile_count < FEWEST_PROBED_TILES
        ):
            probe = self.threshold
        for i in range(count):
            prefetch(catalog.texts[first + i].data)
        for i in range(count):
            query = waiting[i] = worker.queries + i
            query.text = catalog.texts[first + i]
            query.after = first_position(catalog, first + i) if self.later_only else -1
            query.ceiling = INFINITY
            query.bounded_shelf = NULL
            query.ranking.count = 0
            query.ranking.k = self.k
            set_least_score(&query.ranking, probe)
            spell_query(query, &self.index.shelves, worker.seen)
        scan_index(&worker.scan, waiting, count)
        if probe == self.threshold:
            return 0
        for i in range(count):
            query = worker.queries + i
            if query.ranking.count < self.k:
                query.ceiling = probe
                set_least_score(&query.ranking, self.threshold)
                waiting[left] = query
                left += 1
        return scan_index(&worker.scan, waiting, left) if left else 0

    cdef int keep_batch(self, _Worker worker, Py_ssize_t first, int count, _Hits found) except -1 nogil:
        cdef Py_ssize_t i, size
        for i in range(count):
            size = worker.queries[i].ranking.count
            if size:
                if found.count + size - found.counted > FEWEST_CHECKED:
                    with gil:
                        self.count_in(found, found.count + size)
                reserve(&found.hits, &found.capacity, found.count + size, sizeof(Hit))
                write_in_order(&worker.queries[i].ranking, found.hits + found.count)
                found.count += size
                self.rows[first + i].count = size
                spend(worker.scan.scratch, size * HIT_STEPS)
        return 0

    cdef Py_ssize_t count_matches(self) noexcept nogil:
        cdef const Catalog* queries = &self.queries.catalog
        cdef Py_ssize_t item, i, copies, total = 0
        cdef Row row
        for item in range(self.count):
            row = self.rows[item]
            copies = queries.starts[item + 1] - queries.starts[item]
            if self.later_only and copies > 1:
                for i in range(row.count):
                    total += copies_before(queries, item, row.hits[i].position)
            else:
                total += copies * max(row.count - self.others_only, 0)
        return total

    def matches(self):
        if self.cancelled:
            raise ValueError("the search was cancelled")
        cdef Py_ssize_t total = self.count_matches()
        self.check_size(total)
        arrays = np.empty(total, np.int64), np.empty(total, np.int64), np.empty(total, np.float64)
        cdef int64_t[::1] left = arrays[0], right = arrays[1]
        cdef double[::1] score = arrays[2]
        cdef const Catalog* queries = &self.queries.catalog
        cdef Py_ssize_t position, i, end, used = 0, next_pause = ROWS_BETWEEN_PAUSES
        cdef int64_t other
        cdef Row row
        with nogil:
            for position in range(queries.rows):
                if queries.item_at[position] == NO_ITEM:
                    continue
                row = self.rows[queries.item_at[position]]
                end = min(used + row.count - self.others_only, total)
                for i in range(row.count):
                    other = row.hits[i].position
                    if used >= end:
                        break
                    if other > position if self.later_only else other != position or not self.others_only:
                        left[used], right[used], score[used] = position, other, row.hits[i].score
                        used += 1
                if used > next_pause:
                    next_pause = used + ROWS_BETWEEN_PAUSES
                    with gil:
                        PyErr_CheckSignals()
        return arrays
