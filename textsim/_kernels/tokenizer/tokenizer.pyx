"""Entry points of the tokenizer. `textsim._fallback.tokenizer` says what each returns."""

from cpython.bytearray cimport PyByteArray_FromStringAndSize
from cpython.unicode cimport (
    PyUnicode_4BYTE_KIND, PyUnicode_AsUCS4, PyUnicode_DecodeUTF8, PyUnicode_FromKindAndData,
    PyUnicode_GetLength,
)
from libc.stdint cimport INT32_MAX, int32_t, int64_t, uint8_t, uint32_t
from libc.stdlib cimport free
from libc.string cimport memchr, memcpy, memset

from ..common.interrupt cimport WorkCounter, poll_interrupt
from ..common.memory cimport reserve
from ..text.column cimport Column
from ..text.string_view cimport CODE_POINTS, LATIN1, UTF8, Text, copy_as_utf8, utf8_capacity, point_at
from .fsm cimport TABLE_SIDE, FsmTables, WordSpan, next_word
from .interner cimport KEY_BYTES, InternKey, Interner, close_interner, intern_string, open_interner
from .pretokenize cimport intern_chunks

import os

import numpy as np

from textsim.errors import UsageError

cdef InternKey SEEDS = InternKey(int.from_bytes(os.urandom(8)) | 1, int.from_bytes(os.urandom(8)) | 1)


def split_chunks(Column column not None, Py_ssize_t start, Py_ssize_t stop):
    cdef Py_ssize_t i, most = 0, capacity = 0, size
    cdef uint8_t* encoded = NULL
    cdef Interner table
    cdef Text text
    if not 0 <= start <= stop <= column.count:
        raise IndexError("rows out of range")
    for i in range(start, stop):
        most += (column.text(i).size + 1) // 2  # chunks have something between them
    offsets_array, numbers_array = np.zeros(stop - start + 1, np.int64), np.empty(most + 1, np.int32)
    cdef int64_t[::1] offsets = offsets_array
    cdef int32_t[::1] numbers = numbers_array
    try:
        with nogil:
            open_interner(&table, SEEDS, 1)
            for i in range(stop - start):
                text = column.text(start + i)
                offsets[i + 1] = offsets[i]
                if text.size:
                    reserve(&encoded, &capacity, utf8_capacity(text), 1)
                    size = copy_as_utf8(text, encoded)
                    offsets[i + 1] += intern_chunks(encoded, size, &table, &numbers[offsets[i]])
        # What is replaced, a lone surrogate or a stray byte from Arrow, is no part of a word either way.
        chunks = PyUnicode_DecodeUTF8(<char*>table.store, table.starts[table.count], "replace")
    finally:
        free(encoded)
        close_interner(&table)
    return offsets_array, numbers_array[: offsets[stop - start]], chunks


cdef inline str from_codes(const void* codes, Py_ssize_t size):
    return PyUnicode_FromKindAndData(PyUnicode_4BYTE_KIND, codes, size)


cdef class StateMachine:
    cdef FsmTables tables
    cdef uint8_t[::1] classes
    cdef object arrays, classify

    def __cinit__(
        self, uint8_t[::1] classes, classify, const uint8_t[:, ::1] transitions, const int64_t[::1] widths
    ):
        is_square = transitions.shape[0] == transitions.shape[1] == widths.shape[0] == TABLE_SIDE
        if not is_square or classes.shape[0] != CODE_POINTS:
            raise ValueError("the machine's tables have the wrong shape")
        self.classes, self.classify, self.arrays = classes, classify, (transitions, widths)
        self.tables = FsmTables(&classes[0], &transitions[0, 0], &widths[0])

    cdef bytearray read(self, text):
        """Return the text's code points, and classify those that are met for the first time."""
        cdef Py_ssize_t i, size = PyUnicode_GetLength(text)
        cdef bytearray buffer = PyByteArray_FromStringAndSize(NULL, 4 * size + 4)
        cdef uint32_t* codes = <uint32_t*>PyUnicode_AsUCS4(text, <Py_UCS4*><char*>buffer, size, False)
        cdef uint8_t* classes = &self.classes[0]
        for i in range(size):
            if not classes[codes[i]]:
                classes[codes[i]] = self.classify(codes[i])
        return buffer

    def code_points(self, text):
        return np.frombuffer(self.read(text), np.uint32, len(text))

    def find_words(self, text):
        cdef bytearray buffer = self.read(text)
        cdef const uint32_t* codes = <uint32_t*><char*>buffer
        cdef Py_ssize_t count = 0, size = PyUnicode_GetLength(text)
        spans_array = np.empty((size, 2), np.int64)
        cdef int64_t[:, ::1] spans = spans_array
        cdef WordSpan word = WordSpan(0, 0, 0)
        with nogil:
            while next_word(&self.tables, codes, size, &word):
                spans[count, 0], spans[count, 1] = word.start, word.end
                count += 1
        return spans_array[:count]

    def blank_gaps(self, text, uint8_t dropped):
        cdef bytearray buffer = self.read(text)
        cdef uint32_t* codes = <uint32_t*><char*>buffer
        cdef Py_ssize_t i, size = 0, gap
        cdef WordSpan word = WordSpan(0, 0, 0)
        cdef bint found = True
        for i in range(PyUnicode_GetLength(text)):
            codes[size] = codes[i]
            size += self.tables.classes[codes[i]] != dropped
        while found:
            gap = word.end
            found = next_word(&self.tables, codes, size, &word)
            for i in range(gap, word.start if found else size):
                codes[i] = c"\n" if codes[i] == c"\n" else c" "
        return from_codes(codes, size)

    def words(self, text):
        cdef bytearray buffer = self.read(text)
        cdef const uint32_t* codes = <uint32_t*><char*>buffer
        cdef Py_ssize_t at, width, size = PyUnicode_GetLength(text)
        cdef WordSpan word = WordSpan(0, 0, 0)
        words = []
        while next_word(&self.tables, codes, size, &word):
            width = min(word.width, word.end - word.start)
            for at in range(word.start, word.end - width + 1):
                words.append(from_codes(codes + at, width))
        return words

    def intern_words(self, const uint32_t[::1] codes, const int64_t[::1] line_ends):
        cdef Py_ssize_t lines = line_ends.shape[0], size = codes.shape[0], line, at, width, count = 0
        offsets_array, numbers_array = np.zeros(lines + 1, np.int64), np.empty(size, np.int32)
        cdef int64_t[::1] offsets = offsets_array
        cdef int32_t[::1] numbers = numbers_array
        cdef uint8_t last[KEY_BYTES]  # stands in for a word too near the end to read a whole key from
        cdef const uint8_t* string
        cdef Interner table
        cdef WordSpan word = WordSpan(0, 0, 0)
        cdef WorkCounter work = WorkCounter(0, NULL)
        memset(last, 0, KEY_BYTES)
        try:
            with nogil:
                open_interner(&table, SEEDS, 0)
                for line in range(lines if size else 0):
                    while next_word(&self.tables, &codes[0], min(line_ends[line], size), &word):
                        width = min(word.width, word.end - word.start)
                        for at in range(word.start, word.end - width + 1):
                            string = <const uint8_t*>&codes[at]
                            if 4 * (size - at) < KEY_BYTES:
                                string = <const uint8_t*>memcpy(last, string, 4 * width)
                            numbers[count] = intern_string(&table, string, 4 * width)
                            count += 1
                            poll_interrupt(&work, 4 * width)  # a long text has very many n-grams
                    word.end = max(word.end, line_ends[line])
                    offsets[line + 1] = count
            words = [
                from_codes(table.store + table.starts[at], (table.starts[at + 1] - table.starts[at]) // 4)
                for at in range(table.count)
            ]
        finally:
            close_interner(&table)
        return offsets_array, numbers_array[:count], words


def substitute(
    const int64_t[::1] offsets,
    const int32_t[::1] items,
    const int64_t[::1] part_offsets,
    const int32_t[::1] parts,
):
    cdef Py_ssize_t rows = offsets.shape[0] - 1, item_count = part_offsets.shape[0] - 1
    cdef Py_ssize_t row, i, j, size, most = 0, count = 0
    cdef int32_t only
    # Most items have one part or none, which the loop below then copies without a branch.
    cdef int32_t[::1] only_parts = np.empty(item_count, np.int32)
    cdef int32_t NONE = -1, SEVERAL = -2
    with nogil:
        for i in range(item_count):
            size = part_offsets[i + 1] - part_offsets[i]
            only_parts[i] = NONE if size == 0 else parts[part_offsets[i]] if size == 1 else SEVERAL
            most = max(most, size)
        if most > 4:  # then the longest row of parts gives too loose a bound on the result's size
            most = items.shape[0]
            for i in range(items.shape[0]):
                if only_parts[items[i]] == SEVERAL:
                    most += part_offsets[items[i] + 1] - part_offsets[items[i]]
        else:
            most *= items.shape[0]
    offsets_array, result_array = np.zeros(rows + 1, np.int64), np.empty(most + 1, np.int32)
    cdef int64_t[::1] result_offsets = offsets_array
    cdef int32_t[::1] result = result_array
    with nogil:
        for row in range(rows):
            for i in range(offsets[row], offsets[row + 1]):
                only = only_parts[items[i]]
                result[count] = only
                count += only >= 0
                if only == SEVERAL:
                    for j in range(part_offsets[items[i]], part_offsets[items[i] + 1]):
                        result[count] = parts[j]
                        count += parts[j] >= 0
            result_offsets[row + 1] = count
    return offsets_array, result_array[:count]


def count_items(const int64_t[::1] offsets, const int32_t[::1] items, Py_ssize_t item_count):
    cdef Py_ssize_t rows = offsets.shape[0] - 1, most = offsets[rows] - offsets[0] + 1
    cdef Py_ssize_t row, start, end, i, count = 0
    cdef int32_t item, times
    arrays = np.zeros(rows + 1, np.int64), np.empty(most, np.int32), np.empty(most, np.int32)
    cdef int64_t[::1] result_offsets = arrays[0]
    cdef int32_t[::1] distinct = arrays[1], counts = arrays[2], tally = np.zeros(item_count, np.int32)
    with nogil:
        for row in range(rows):
            start, end = offsets[row], offsets[row + 1]
            if end - start > INT32_MAX:
                raise UsageError(f"a text has more than {INT32_MAX:,} terms; split it")
            for i in range(start, end):
                tally[items[i]] += 1
            for i in range(start, end):  # an item's first occurrence takes its count, and leaves a zero
                item = items[i]
                times, tally[item] = tally[item], 0
                distinct[count], counts[count] = item, times
                count += times > 0
            result_offsets[row + 1] = count
    return arrays[0], arrays[1][:count], arrays[2][:count]


def take_rows(const int64_t[::1] offsets, const int32_t[::1] items, const int64_t[::1] rows):
    cdef Py_ssize_t i, count = rows.shape[0]
    offsets_array = np.zeros(count + 1, np.int64)
    cdef int64_t[::1] starts = offsets_array
    for i in range(count):
        if not 0 <= rows[i] < offsets.shape[0] - 1:
            raise IndexError("row out of range")
        starts[i + 1] = starts[i] + offsets[rows[i] + 1] - offsets[rows[i]]
    taken_array = np.empty(starts[count], np.int32)
    cdef int32_t[::1] taken = taken_array
    with nogil:
        for i in range(count):
            if starts[i + 1] > starts[i]:
                memcpy(&taken[starts[i]], &items[offsets[rows[i]]], 4 * (starts[i + 1] - starts[i]))
    return offsets_array, taken_array


cdef bint has_markup(Text text) noexcept nogil:
    """Whether the text holds </, <!, <? or what may be <html."""
    cdef const char* data = <const char*>text.data
    cdef const char* found
    cdef Py_ssize_t at = 0
    if text.kind == UTF8:  # its ASCII bytes stand for themselves
        text.kind = LATIN1
    while at < text.size - 1:
        found = <const char*>memchr(data + at * text.kind, c"<", (text.size - 1 - at) * text.kind)
        if found == NULL:
            break
        at = (found - data) // text.kind + 1
        if point_at(text, at - 1) != c"<":
            continue
        if point_at(text, at) in (c"/", c"!", c"?"):
            return True
        if at + 2 < text.size and point_at(text, at) | 32 == c"h" and point_at(text, at + 2) | 32 == c"m":
            return True
    return False


def find_markup(Column column not None):
    cdef Py_ssize_t i
    return [i for i in range(column.count) if has_markup(column.text(i))]
