"""Entry points for sets of terms. `textsim._fallback.vocabulary` says what each returns."""

from libc.stdint cimport int32_t, int64_t, uint8_t, uint64_t
from libc.string cimport memcpy

from ..common.interrupt cimport WorkCounter, poll_interrupt
from ..text.column cimport Column
from ..text.row_batch cimport BATCH_ROWS, next_text
from ..text.string_view cimport UTF8, Text, copy_as_utf8, utf8_capacity
from .batch cimport Batch, close_batch, column_of, end_string, flush, open_batch, start_string
from .interner cimport (
    KEY_BYTES, Interner, Seeds, close_interner, copy_string, copy_strings, make_room, open_interner,
    random_seeds,
)
from .string_sort cimport SortItem, sort_strings

import numpy as np

cdef Seeds SEEDS = random_seeds()


cdef class Vocabulary:
    cdef Interner table

    def __cinit__(self, Column strings=None):
        open_interner(&self.table, SEEDS)
        if strings is not None:
            self.add(strings)

    def __dealloc__(self):
        close_interner(&self.table)

    def __len__(self):
        return self.table.count

    def __reduce__(self):
        return Vocabulary, (self.strings(),)

    def add(self, Column strings not None):
        return self.numbers(strings, True)

    def find(self, Column strings not None):
        return self.numbers(strings, False)

    def strings(self):
        return column_of(&self.table)

    cdef object numbers(self, Column strings, bint adds):
        cdef int32_t[::1] numbers = np.empty(strings.count + 1, np.int32)
        cdef Py_ssize_t i
        cdef uint8_t* string
        cdef Text text
        cdef Text[BATCH_ROWS] rows
        cdef Batch batch
        cdef WorkCounter work = WorkCounter(0, NULL)
        open_batch(&batch, &self.table, &numbers[0], adds)
        try:
            with nogil:
                if adds:  # most are new to a small table, and known to a large one
                    make_room(&self.table, strings.count - self.table.count)
                for i in range(strings.count):
                    text = next_text(strings, i, rows)
                    string = start_string(&batch, utf8_capacity(text))
                    if text.size and text.kind == UTF8:
                        memcpy(string, text.data, text.size)
                    elif text.size:
                        text.size = copy_as_utf8(text, string)
                    end_string(&batch, text.size)
                    poll_interrupt(&work, 16 + text.size)
                flush(&batch)
        finally:
            close_batch(&batch)
        return numbers.base[: strings.count]

    cdef tuple spellings(self):
        """The strings' bytes, with KEY_BYTES to spare, and their offsets."""
        cdef uint8_t[::1] data = np.zeros(self.table.total_size + KEY_BYTES, np.uint8)
        cdef int64_t[::1] offsets = np.zeros(self.table.count + 1, np.int64)
        with nogil:
            copy_strings(&self.table, &data[0], &offsets[0] + 1)
        return data, offsets

    def order(self):
        cdef const uint8_t[::1] data
        cdef const int64_t[::1] offsets
        data, offsets = self.spellings()
        cdef Py_ssize_t i, count = self.table.count
        cdef int64_t[::1] order = np.empty(count, np.int64)
        cdef uint64_t[::1] room = np.empty((2 * count + 1) * sizeof(SortItem) // 8, np.uint64)
        cdef SortItem* items = <SortItem*>&room[0]
        with nogil:
            sort_strings(&data[0], &offsets[0], count, items)
            for i in range(count):
                order[i] = items[i].number
        return order.base

    def word_ngrams(
        self, const int64_t[::1] offsets, const int32_t[::1] words, Py_ssize_t least, Py_ssize_t most
    ):
        cdef const uint8_t[::1] data
        cdef const int64_t[::1] starts
        data, starts = self.spellings()
        cdef Py_ssize_t row, width, first, i, size, length, count = 0
        cdef int64_t[::1] ends = np.zeros(offsets.shape[0], np.int64)
        cdef int32_t[::1] numbers = np.empty(words.shape[0] * (most - least + 1) + 1, np.int32)
        cdef uint8_t* string
        cdef Interner table
        cdef Batch batch
        cdef WorkCounter work = WorkCounter(0, NULL)
        open_batch(&batch, &table, &numbers[0], True)
        try:
            with nogil:
                open_interner(&table, SEEDS)
                for row in range(offsets.shape[0] - 1):
                    for width in range(least, most + 1):
                        for first in range(offsets[row], offsets[row + 1] - width + 1):
                            size = 0
                            for i in range(first, first + width):
                                length = starts[words[i] + 1] - starts[words[i]]
                                string = start_string(&batch, size + length + 1)
                                copy_string(string + size, &data[starts[words[i]]], length)
                                string[size + length] = c" "
                                size += length + 1
                            end_string(&batch, size - 1)
                            count += 1
                            poll_interrupt(&work, 16 + size)
                    ends[row + 1] = count
                flush(&batch)
            return ends.base, numbers.base[:count], column_of(&table)
        finally:
            close_batch(&batch)
            close_interner(&table)
