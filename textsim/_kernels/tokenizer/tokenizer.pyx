"""Entry points of the tokenizer. `textsim._fallback.tokenizer` says what each returns."""

from cpython.bytearray cimport PyByteArray_FromStringAndSize
from cpython.unicode cimport (
    PyUnicode_4BYTE_KIND, PyUnicode_AsUCS4, PyUnicode_DecodeUTF8, PyUnicode_FromKindAndData,
    PyUnicode_GetLength,
)
from libc.stdint cimport INT32_MAX, int32_t, int64_t, uint8_t, uint32_t, uint64_t
from libc.stdlib cimport free
from libc.string cimport memchr, memcpy, memset

from ..common.interrupt cimport WorkCounter, poll_interrupt
from ..common.memory cimport reserve
from ..text.column cimport Column
from ..text.string_view cimport CODE_POINTS, LATIN1, UTF8, Text, copy_as_utf8, utf8_capacity, point_at
from .fsm cimport TABLE_SIDE, FsmTables, Window, WordScan, next_window, next_word, scan_from
from .interner cimport KEY_BYTES, InternKey, Interner, close_interner, intern_string, open_interner
from .pretokenize cimport intern_chunks
from .stop_lists cimport SEVERAL_WORDS, TELLING_BIT, candidate_lists, choose_lists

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
        self,
        uint8_t[::1] classes,
        classify,
        const uint8_t[:, ::1] transitions,
        const int64_t[::1] widths,
        uint8_t alone=0,
    ):
        is_square = transitions.shape[0] == transitions.shape[1] == widths.shape[0] == TABLE_SIDE
        if not is_square or classes.shape[0] != CODE_POINTS:
            raise ValueError("the machine's tables have the wrong shape")
        self.classes, self.classify, self.arrays = classes, classify, (transitions, widths)
        self.tables = FsmTables(&classes[0], &transitions[0, 0], &widths[0], alone)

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
        spans_array = np.empty((2 * size, 2), np.int64)
        cdef int64_t[:, ::1] spans = spans_array
        cdef WordScan word = scan_from(0)
        cdef Window window
        with nogil:
            while next_word(&self.tables, codes, size, &word):
                window = Window(word.start, 0)
                while next_window(&self.tables, codes, &word, &window):
                    spans[count, 0], spans[count, 1] = window.start, window.start + window.width
                    count += 1
        return spans_array[:count]

    def blank_gaps(self, text, uint8_t dropped):
        cdef bytearray buffer = self.read(text)
        cdef uint32_t* codes = <uint32_t*><char*>buffer
        cdef Py_ssize_t i, size = 0, gap
        cdef WordScan word = scan_from(0)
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
        cdef Py_ssize_t size = PyUnicode_GetLength(text)
        cdef WordScan word = scan_from(0)
        cdef Window window
        words = []
        while next_word(&self.tables, codes, size, &word):
            window = Window(word.start, 0)
            while next_window(&self.tables, codes, &word, &window):
                words.append(from_codes(codes + window.start, window.width))
        return words

    def intern_words(self, const uint32_t[::1] codes, const int64_t[::1] line_ends):
        cdef Py_ssize_t lines = line_ends.shape[0], size = codes.shape[0], line, at, count = 0
        offsets_array = np.zeros(lines + 1, np.int64)
        numbers_array = np.empty(2 * size if self.tables.alone else size, np.int32)
        cdef int64_t[::1] offsets = offsets_array
        cdef int32_t[::1] numbers = numbers_array
        cdef uint8_t last[KEY_BYTES]  # stands in for a word too near the end to read a whole key from
        cdef const uint8_t* string
        cdef Interner table
        cdef WordScan word
        cdef Window window
        cdef Py_ssize_t start = 0, stop
        cdef WorkCounter work = WorkCounter(0, NULL)
        memset(last, 0, KEY_BYTES)
        try:
            with nogil:
                open_interner(&table, SEEDS, 0)
                for line in range(lines if size else 0):
                    word, stop = scan_from(start), min(line_ends[line], size)
                    while next_word(&self.tables, &codes[0], stop, &word):
                        window = Window(word.start, 0)
                        while next_window(&self.tables, &codes[0], &word, &window):
                            string = <const uint8_t*>&codes[window.start]
                            if 4 * (size - window.start) < KEY_BYTES:
                                string = <const uint8_t*>memcpy(last, string, 4 * window.width)
                            numbers[count] = intern_string(&table, string, 4 * window.width)
                            count += 1
                            poll_interrupt(&work, 4 * window.width)  # a long text has very many n-grams
                    start = max(start, stop)
                    offsets[line + 1] = count
            words = [
                from_codes(table.store + table.starts[at], (table.starts[at + 1] - table.starts[at]) // 4)
                for at in range(table.count)
            ]
        finally:
            close_interner(&table)
        return offsets_array, numbers_array[:count], words


cdef Py_ssize_t substituted_size(const int32_t[::1] items, const int64_t[::1] part_offsets) noexcept nogil:
    """At least as many as the parts of all the items."""
    cdef Py_ssize_t i, longest = 0, total = 0
    for i in range(part_offsets.shape[0] - 1):
        longest = max(longest, part_offsets[i + 1] - part_offsets[i])
    if longest <= 8:  # a loose bound saves a pass, and pages that are never written cost nothing
        return longest * items.shape[0]
    for i in range(items.shape[0]):
        total += part_offsets[items[i] + 1] - part_offsets[items[i]]
    return total


def substitute(
    const int64_t[::1] offsets,
    const int32_t[::1] items,
    const int64_t[::1] part_offsets,
    const int32_t[::1] parts,
):
    cdef Py_ssize_t rows = offsets.shape[0] - 1, item_count = part_offsets.shape[0] - 1
    cdef Py_ssize_t row, i, j, size, most, count = 0
    cdef int32_t only
    # Most items have one part or none, which the loop below then copies without a branch.
    cdef int32_t[::1] only_parts = np.empty(item_count, np.int32)
    cdef int32_t NONE = -1, SEVERAL = -2
    with nogil:
        for i in range(item_count):
            size = part_offsets[i + 1] - part_offsets[i]
            only_parts[i] = NONE if size == 0 else parts[part_offsets[i]] if size == 1 else SEVERAL
        most = substituted_size(items, part_offsets)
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


def drop_stop_words(
    const int64_t[::1] offsets,
    const int32_t[::1] items,
    const int64_t[::1] part_offsets,
    const int32_t[::1] parts,
    const int64_t[::1] firsts,
    const uint64_t[::1] masks,
):
    cdef Py_ssize_t documents = firsts.shape[0] - 1, item_count = part_offsets.shape[0] - 1
    cdef Py_ssize_t document, row, i, j, start, stop, end, most, count = 0, kept_count = 0
    cdef int32_t item, word, only, NONE = -1, LOOK = -2
    cdef uint64_t chosen, mask
    cdef uint64_t[::1] foreign = np.zeros(item_count, np.uint64)  # the masks of its words that list 0 lacks
    cdef uint8_t[::1] is_telling = np.empty(item_count, np.uint8)
    with nogil:
        for i in range(item_count):
            for j in range(part_offsets[i], part_offsets[i + 1]):
                mask = masks[parts[j]]
                foreign[i] |= 0 if mask & 1 else mask | (SEVERAL_WORDS if foreign[i] and mask else 0)
            is_telling[i] = foreign[i] >> TELLING_BIT
        most = substituted_size(items, part_offsets)
    arrays = np.zeros_like(offsets), np.empty(most + 1, np.int32), np.empty_like(masks, np.int32)
    cdef int64_t[::1] result_offsets = arrays[0]
    cdef int32_t[::1] result = arrays[1], kept = arrays[2], numbers = np.full(masks.shape[0], NONE, np.int32)
    # What an item of one word came to under list 0 alone. The loop copies that without a branch.
    cdef int32_t[::1] known = np.full(item_count, LOOK, np.int32)
    with nogil:
        for document in range(documents):
            start, stop, end = offsets[firsts[document]], offsets[firsts[document + 1]], count
            if stop == start:
                result_offsets[firsts[document] + 1 : firsts[document + 1] + 1] = count
                continue
            chosen = candidate_lists(&items[start], stop - start, &is_telling[0], &foreign[0])
            if chosen != 1:
                for i in range(start, stop):
                    for j in range(part_offsets[items[i]], part_offsets[items[i] + 1]):
                        result[end] = parts[j]
                        end += 1
                chosen = choose_lists(&result[count], end - count, &masks[0], chosen)
            for row in range(firsts[document], firsts[document + 1]):
                for i in range(offsets[row], offsets[row + 1]):
                    item = items[i]
                    only = known[item] if chosen == 1 else LOOK
                    result[count] = only
                    count += only >= 0
                    if only != LOOK:
                        continue
                    for j in range(part_offsets[item], part_offsets[item + 1]):
                        word, only = parts[j], NONE
                        if not masks[word] & chosen:
                            if numbers[word] == NONE:
                                numbers[word], kept[kept_count] = kept_count, word
                                kept_count += 1
                            result[count] = only = numbers[word]
                            count += 1
                    if chosen == 1 and part_offsets[item + 1] - part_offsets[item] == 1:
                        known[item] = only
                result_offsets[row + 1] = count
    return arrays[0], arrays[1][:count], arrays[2][:kept_count]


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
