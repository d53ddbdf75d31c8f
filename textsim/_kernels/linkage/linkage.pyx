"""Entry points of the linkage kernels. `textsim._fallback.linkage` specifies them."""

from libc.stdint cimport int32_t, int64_t, uint8_t, uint16_t, uint32_t
from libc.stdlib cimport free
from libc.string cimport memset

from ..common.arena cimport Arena, allocate, release
from ..common.interrupt cimport WorkCounter, poll_interrupt
from ..common.topk cimport Hit
from ..distance.workspace cimport Workspace, free_workspace, new_workspace
from .alignment cimport Word
from .average_link cimport Graph, Groups, merge_if_close
from .comparison cimport Agreement, Records, Row, Value, compare_cells, load_row
from .neighbours cimport MOST_WEIGHT, Limits, RowVectors, Scratch, close_row, fill_lists, find_neighbours

import numpy as np


cdef class NeighbourIndex:
    cdef Arena arena
    cdef RowVectors rows
    cdef Py_ssize_t longest
    cdef object side
    cdef list spare  # pairs of work arrays, all zero

    def __cinit__(
        self,
        const int64_t[::1] row_offsets,
        const int32_t[::1] row_words,
        const float[::1] scales,
        const int64_t[::1] word_offsets,
        const int32_t[::1] word_features,
        const float[::1] weights,
        const uint8_t[::1] side,
        Py_ssize_t listed,
    ):
        cdef RowVectors* rows = &self.rows
        cdef Py_ssize_t row, at, place, feature, size = 0
        cdef uint32_t* entries
        cdef int weight
        cdef WorkCounter work = WorkCounter(0, NULL)
        cdef uint8_t[::1] query = np.zeros(weights.shape[0], np.uint8)
        self.side, self.spare = side, []
        rows.count, rows.feature_count, rows.side = side.shape[0], weights.shape[0], &side[0]
        rows.sides, rows.listed = 1 + np.any(side), listed
        with nogil:
            for at in range(row_words.shape[0]):
                size += word_offsets[row_words[at] + 1] - word_offsets[row_words[at]]
            rows.offsets = <int64_t*>allocate(&self.arena, (rows.count + 1) * sizeof(int64_t))
            rows.entries = <uint32_t*>allocate(&self.arena, size * sizeof(uint32_t))
            rows.scales = <double*>allocate(&self.arena, rows.count * sizeof(double))
            rows.list_starts = <int64_t*>allocate(&self.arena, (listed * rows.sides + 1) * sizeof(int64_t))
            for row in range(rows.count):
                size, entries = 0, rows.entries + rows.offsets[row]
                for at in range(row_offsets[row], row_offsets[row + 1]):
                    for place in range(word_offsets[row_words[at]], word_offsets[row_words[at] + 1]):
                        feature = entries[size] = word_features[place]
                        size += query[feature] == 0
                        weight = query[feature] + <int>(scales[at] * weights[feature]) + 1
                        query[feature] = min(weight, MOST_WEIGHT)
                close_row(rows, row, size, &query[0])
                self.longest = max(self.longest, size)
                poll_interrupt(&work, size)
            fill_lists(rows, &self.arena)

    def __dealloc__(self):
        release(&self.arena)

    def search(
        self,
        Py_ssize_t first,
        const int64_t[:, ::1] blocks,
        limits,
        int32_t[:, ::1] neighbours,
        float[:, ::1] cosines,
    ):
        cdef Py_ssize_t row, at, start, stop, count = blocks.shape[0]
        cdef Limits own = Limits(
            limits.budget, limits.window, limits.rescored, neighbours.shape[1], limits.least_share
        )
        cdef Arena arena = Arena(NULL)
        cdef Scratch scratch
        cdef uint8_t[::1] query
        cdef uint16_t[::1] sums
        if not 0 <= first <= self.rows.count - count:
            raise IndexError("rows out of range")
        try:
            query, sums = self.spare.pop()
        except IndexError:
            query, sums = np.zeros(self.rows.feature_count, np.uint8), np.zeros(self.rows.count, np.uint16)
        memset(&scratch, 0, sizeof(scratch))
        scratch.query, scratch.sums = &query[0], &sums[0]
        scratch.promising.k, scratch.best.k = own.rescored, own.k
        try:
            with nogil:
                scratch.met = <int32_t*>allocate(&arena, (own.budget + own.window + 1) * sizeof(int32_t))
                scratch.heap = <Hit*>allocate(&arena, self.longest * sizeof(Hit))
                scratch.sorted = <Hit*>allocate(&arena, own.k * sizeof(Hit))
                for row in range(count):
                    start, stop = blocks[row, 0], blocks[row, 1]
                    for at in range(find_neighbours(&self.rows, own, &scratch, first + row, start, stop)):
                        neighbours[row, at] = <int32_t>scratch.sorted[at].position
                        cosines[row, at] = <float>scratch.sorted[at].score
        finally:
            release(&arena)
            free(scratch.promising.hits)
            free(scratch.best.hits)
        self.spare.append((query, sums))


def compare_rows(
    const int32_t[:, ::1] cells,
    const Value[::1] values,
    const Word[::1] words,
    const int32_t[::1] letters,
    const int32_t[::1] left,
    const int32_t[::1] right,
    uint8_t[:, :, :] out,
):
    cdef Records records = Records(cells.shape[1], &cells[0, 0], &values[0], &words[0], &letters[0])
    cdef Workspace* workspace = new_workspace()
    cdef Row[2] rows
    cdef Agreement found
    cdef Py_ssize_t pair
    cdef int field
    memset(rows, 0, sizeof(rows))
    try:
        with nogil:
            for pair in range(left.shape[0]):
                if pair == 0 or left[pair] != left[pair - 1]:
                    load_row(&records, rows, &left[pair], 1)
                load_row(&records, rows + 1, &right[pair], left.shape[0] - pair)
                for field in range(records.fields):
                    compare_cells(&records, workspace, rows, rows + 1, field, &found)
                    out[0, field, pair], out[1, field, pair] = found.level, found.left
                    out[2, field, pair], out[3, field, pair] = found.right, found.shared
                    out[4, field, pair] = found.flags
                poll_interrupt(&workspace.work, 100 * records.fields)
    finally:
        free_workspace(workspace)


def average_link(
    const int64_t[::1] copies,
    const int32_t[::1] left,
    const int32_t[::1] right,
    const float[::1] weights,
    const int64_t[::1] order,
    double least,
):
    cdef Py_ssize_t pair, row, count = copies.shape[0], pairs = left.shape[0]
    cdef int64_t[::1] offsets = np.zeros(count + 1, np.int64)
    cdef int32_t[::1] others = np.empty(2 * pairs + 1, np.int32)
    cdef float[::1] listed = np.empty(2 * pairs + 1, np.float32)
    cdef int32_t[::1] group = np.arange(count + 1, dtype=np.int32), following = group.copy()
    cdef int32_t[::1] size = np.ones(count + 1, np.int32)
    cdef Graph graph = Graph(&offsets[0], &others[0], &listed[0], &copies[0])
    cdef Groups groups = Groups(&group[0], &size[0], &following[0])
    cdef WorkCounter work = WorkCounter(0, NULL)
    with nogil:
        for pair in range(pairs):
            offsets[left[pair]] += 1
            offsets[right[pair]] += 1
        for row in range(count):
            offsets[row + 1] += offsets[row]
        for pair in reversed(range(pairs)):
            offsets[left[pair]] -= 1
            offsets[right[pair]] -= 1
            others[offsets[left[pair]]], listed[offsets[left[pair]]] = right[pair], weights[pair]
            others[offsets[right[pair]]], listed[offsets[right[pair]]] = left[pair], weights[pair]
        for pair in range(order.shape[0]):
            merge_if_close(&graph, &groups, left[order[pair]], right[order[pair]], least, &work)
    return group.base[:count]
