"""Entry points of the tokenizer. `textsim._fallback.tokenizer` says what each returns."""

from cpython.bytearray cimport PyByteArray_FromStringAndSize
from cpython.unicode cimport (
    PyUnicode_4BYTE_KIND, PyUnicode_AsUCS4, PyUnicode_FromKindAndData, PyUnicode_GetLength,
)
from libc.stdint cimport INT32_MAX, int32_t, int64_t, uint8_t, uint16_t, uint32_t, uint64_t
from libc.stdlib cimport free
from libc.string cimport memchr, memcpy

from ..common.interrupt cimport WorkCounter, poll_interrupt
from ..common.memory cimport Buffer, ensure_capacity
from ..text.column cimport Column
from ..text.row_batch cimport BATCH_ROWS, next_text
from ..text.string_view cimport CODE_POINTS, LATIN1, UCS2, UTF8, Text, point_at, utf8_capacity
from ..text.utf8 cimport decode, encode_units
from .batch cimport Batch, close_batch, column_of, end_string, flush, open_batch, start_string
from .fsm cimport TABLE_SIDE, FsmTables, Window, WordScan, next_window, next_word, scan_from
from .interner cimport Interner, Seeds, close_interner, lines_of, open_interner, random_seeds
from .pretokenize cimport encode_text, intern_chunks
from .stop_lists cimport TELLING_BIT, Word, choose_lists
from .substitute cimport NONE, Substitution, room_for_parts, start_substitution, write_parts

import numpy as np

from textsim.errors import UsageError

cdef Seeds SEEDS = random_seeds()

cdef enum:
    SCANNED_TOGETHER = 1 << 13  # bytes; short texts are joined, so that their chunks fill whole batches

# The fields of an entry in a table for `fold_lines`.
cdef enum:
    FOLDED = 0x1FFFFF
    STARTS_SHIFT = 32
    ENDS_SHIFT = 48


def split_chunks(Column column not None):
    cdef Py_ssize_t i, most = 0, size = 0, first = 0
    cdef Buffer joined = Buffer(NULL, 0)
    cdef uint8_t* utf8
    cdef Interner table
    cdef Text text
    cdef Text[BATCH_ROWS] rows
    cdef WorkCounter work = WorkCounter(0, NULL)
    with nogil:
        for i in range(column.count):
            most += (next_text(column, i, rows).size + 1) // 2  # chunks have something between them
    offsets_array, numbers_array = np.zeros(column.count + 1, np.int64), np.empty(most + 1, np.int32)
    cdef int64_t[::1] offsets = offsets_array
    cdef int32_t[::1] numbers = numbers_array
    try:
        with nogil:
            open_interner(&table, SEEDS)
            for i in range(column.count):
                text = next_text(column, i, rows)
                utf8 = <uint8_t*>ensure_capacity(&joined, size + utf8_capacity(text))
                offsets[i + 1] = size + encode_text(text, utf8 + size)
                size = offsets[i + 1] + 1
                if size >= SCANNED_TOGETHER or i + 1 == column.count:
                    intern_chunks(
                        utf8, &offsets[first + 1], i + 1 - first, &table, &numbers[0], offsets[first], &work
                    )
                    first, size = i + 1, 0
        return offsets_array, numbers_array[: offsets[column.count]], lines_of(&table)
    finally:
        free(joined.data)
        close_interner(&table)


def fold_lines(const uint8_t[::1] lines, uint64_t[::1] table, describe):
    if table.shape[0] != CODE_POINTS:
        raise ValueError("the table has the wrong shape")
    cdef Py_ssize_t size = lines.shape[0], at = 0, line = 0, count = 0, line_start = 0, first_code = 0
    cdef Py_ssize_t left_count = 0, left_size = 0
    cdef uint32_t[::1] codes = np.empty(size, np.uint32)
    cdef int64_t[::1] ends = np.empty(size, np.int64), left = np.empty(size, np.int64)
    cdef uint8_t[::1] left_lines = np.empty(size, np.uint8)
    cdef uint32_t code
    cdef uint64_t entry, clashes = 0, started = describe(ord("\n")) >> STARTS_SHIFT
    cdef WorkCounter work = WorkCounter(0, NULL)
    with nogil:
        while at < size:
            code = decode(&lines[0], size, &at)
            entry = table[code]
            if not entry:
                with gil:
                    entry = table[code] = describe(code)
            clashes |= started & entry >> ENDS_SHIFT
            started, codes[count] = entry >> STARTS_SHIFT, entry & FOLDED
            count += 1
            if code != c"\n":
                continue
            if clashes:
                memcpy(&left_lines[left_size], &lines[line_start], at - line_start)
                left[left_count], count, clashes = line, first_code, 0
                left_count, left_size = left_count + 1, left_size + at - line_start
            poll_interrupt(&work, at - line_start)
            ends[line] = first_code = count
            line, line_start = line + 1, at
    # What is replaced, a lone surrogate or a stray byte from Arrow, is no part of a word either way.
    left_text = str(left_lines.base[:left_size], "utf-8", "replace")
    return codes.base[:count], ends.base[:line], left.base[:left_count], left_text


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

    def intern_words(
        self, const uint32_t[::1] codes, const int64_t[::1] line_ends, const int64_t[::1] starts=None
    ):
        cdef Py_ssize_t lines = line_ends.shape[0], size = codes.shape[0], line, count = 0
        offsets_array = np.zeros(lines + 1, np.int64)
        numbers_array = np.empty((2 * size if self.tables.alone else size) + 1, np.int32)
        cdef int64_t[::1] offsets = offsets_array
        cdef int32_t[::1] numbers = numbers_array
        cdef uint8_t* string
        cdef Interner table
        cdef Batch batch
        cdef WordScan word
        cdef Window window
        cdef Py_ssize_t start = 0, stop
        cdef bint has_starts = starts is not None
        cdef WorkCounter work = WorkCounter(0, NULL)
        open_batch(&batch, &table, &numbers[0], True)
        try:
            with nogil:
                open_interner(&table, SEEDS)
                for line in range(lines if size else 0):
                    start = starts[line] if has_starts else start
                    word, stop = scan_from(start), min(line_ends[line], size)
                    while next_word(&self.tables, &codes[0], stop, &word):
                        window = Window(word.start, 0)
                        while next_window(&self.tables, &codes[0], &word, &window):
                            string = start_string(&batch, 4 * window.width)
                            end_string(&batch, encode_units(&codes[window.start], window.width, string))
                            count += 1
                            poll_interrupt(&work, 4 * window.width)  # a long text has very many n-grams
                    start = max(start, stop)
                    offsets[line + 1] = count
                flush(&batch)
            return offsets_array, numbers_array[:count], column_of(&table)
        finally:
            close_batch(&batch)
            close_interner(&table)


def substitute(const int64_t[::1] offsets, items, part_offsets, parts):
    cdef Substitution table
    _owner = start_substitution(&table, items, part_offsets, parts)
    cdef int64_t[::1] ends = np.zeros(offsets.shape[0], np.int64)
    cdef int32_t[::1] result = room_for_parts(items, part_offsets)
    cdef Py_ssize_t row, count = 0
    with nogil:
        for row in range(offsets.shape[0] - 1):
            ends[row + 1] = count = write_parts(table, offsets[row], offsets[row + 1], &result[0], count)
    return ends.base, result.base[:count]


cdef inline int check_term_count(Py_ssize_t count) except -1 nogil:
    if count > INT32_MAX:
        raise UsageError(f"a text has more than {INT32_MAX:,} terms; split it")
    return 0


# The words that some document has kept, in order.
cdef struct KeptWords:
    int32_t* words
    int32_t count


cdef inline Py_ssize_t write_kept(
    Word* words, const int32_t* found, Py_ssize_t size, uint64_t chosen, KeptWords* kept, int32_t* out,
    int32_t* counts,
) noexcept nogil:
    """Write the new numbers of the words that no chosen list holds, and unless NULL their counts."""
    cdef Py_ssize_t i, count = 0
    cdef int32_t* kept_words = kept.words
    cdef int32_t stays, is_new, number, kept_count = kept.count
    cdef Word* word
    for i in range(size):  # with no branch, since a tenth of the words of short texts are new
        word, kept_words[kept_count] = words + found[i], found[i]
        stays = word.mask & chosen == 0
        is_new = stays & (word.number < 0)
        out[count] = number = word.number + (kept_count + 1 & -is_new)
        if counts != NULL:
            counts[count] = word.times
        word.number, word.times = number, 0
        count += stays
        kept_count += is_new
    kept.count = kept_count
    return count


def drop_stop_words(
    const int64_t[::1] offsets,
    const int32_t[::1] items,
    part_offsets,
    parts,
    const int64_t[::1] firsts,
    const uint64_t[::1] masks,
    bint counted=False,
):
    cdef Substitution table
    _owner = start_substitution(&table, items, part_offsets, parts)
    cdef Py_ssize_t document, row, i, start, end, distinct, count = 0, size = masks.shape[0] + 1
    cdef int64_t[::1] ends = np.zeros(firsts.shape[0] if counted else offsets.shape[0], np.int64)
    cdef int32_t[::1] result = room_for_parts(items, part_offsets)
    cdef int32_t[::1] counts = np.empty(result.shape[0] if counted else 1, np.int32)
    cdef int32_t[::1] old_numbers = np.empty(size, np.int32), found = np.empty(size, np.int32)
    cdef uint64_t[:, ::1] room = np.empty((2, size * sizeof(Word) // 8), np.uint64)
    cdef Word* words = <Word*>&room[0, 0]
    cdef int32_t* out = &result[0]
    cdef KeptWords kept = KeptWords(&old_numbers[0], 0)
    cdef int32_t word, times
    cdef uint64_t chosen, any_mask
    cdef WorkCounter work = WorkCounter(0, NULL)
    with nogil:
        for i in range(masks.shape[0]):
            words[i] = Word(masks[i], 0, NONE)
        for document in range(firsts.shape[0] - 1):
            start = end = count
            for row in range(firsts[document], firsts[document + 1]):
                end = write_parts(table, offsets[row], offsets[row + 1], out, end)
                if not counted:
                    ends[row + 1] = end
            check_term_count(end - start)
            poll_interrupt(&work, end - start)
            distinct = any_mask = 0
            for i in range(start, end):
                word = out[i]
                found[distinct], times = word, words[word].times
                words[word].times = times + 1
                distinct += times == 0
                any_mask |= words[word].mask
            chosen = 1
            if any_mask >> TELLING_BIT:
                chosen = choose_lists(words, &found[0], distinct, end - start, <Word*>&room[1, 0])
            if counted:
                count += write_kept(words, &found[0], distinct, chosen, &kept, out + count, &counts[count])
                ends[document + 1] = count
                continue
            for row in range(firsts[document], firsts[document + 1]):
                end = ends[row + 1]
                count += write_kept(words, out + start, end - start, chosen, &kept, out + count, NULL)
                start, ends[row + 1] = end, count
    return ends.base, result.base[:count], counts.base[: count * counted], old_numbers.base[: kept.count]


def renumber_counts(
    const int64_t[::1] offsets, const int32_t[::1] items, const int32_t[::1] counts,
    const int32_t[::1] numbers,
):
    cdef Py_ssize_t rows = offsets.shape[0] - 1, most = offsets[rows] - offsets[0] + 1
    cdef Py_ssize_t row, i, count = 0
    cdef int32_t number, times
    cdef int64_t[::1] ends = np.zeros(rows + 1, np.int64)
    cdef int32_t[::1] distinct = np.empty(most, np.int32), sums = np.empty(most, np.int32)
    cdef int32_t[::1] tallies = np.zeros(np.max(numbers, initial=-1) + 2, np.int32)
    cdef int32_t* tally = &tallies[0] + 1  # so that -1 has one too
    with nogil:
        for row in range(rows):
            for i in range(offsets[row], offsets[row + 1]):
                distinct[count] = number = numbers[items[i]]
                times = tally[number]
                tally[number] = times + counts[i]
                count += (times == 0) & (number >= 0)
            for i in range(ends[row], count):
                sums[i], tally[distinct[i]] = tally[distinct[i]], 0
            ends[row + 1], tallies[0] = count, 0
    return ends.base, distinct.base[:count], sums.base[:count]


def tally_items(const int32_t[::1] items, Py_ssize_t item_count):
    cdef int64_t[::1] tally = np.zeros(item_count, np.int64)
    cdef Py_ssize_t i
    with nogil:
        for i in range(items.shape[0]):
            if not 0 <= items[i] < item_count:
                raise IndexError("item out of range")
            tally[items[i]] += 1
    return tally.base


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
            check_term_count(end - start)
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


cdef bint has_unit(const uint16_t* units, Py_ssize_t size, uint16_t unit) noexcept nogil:
    cdef uint16_t[64] part  # compilers make vector code of a loop over a local array of fixed size
    cdef uint16_t found = 0
    cdef Py_ssize_t i, at = 0
    while at + 64 <= size:
        memcpy(part, units + at, sizeof(part))
        for i in range(64):
            found |= part[i] == unit
        at += 64
    for i in range(at, size):
        found |= units[i] == unit
    return found


cdef bint has_markup(Text text) noexcept nogil:
    """Whether the text holds </, <!, <? or what may be <html."""
    cdef const char* data = <const char*>text.data
    cdef const char* found
    cdef Py_ssize_t at = 0
    if text.kind == UTF8:  # its ASCII bytes stand for themselves
        text.kind = LATIN1
    if text.kind == UCS2 and not has_unit(<const uint16_t*>data, text.size, c"<"):
        return False  # a search for the byte would stop at every Cyrillic м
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
    cdef Text[BATCH_ROWS] rows
    return [i for i in range(column.count) if has_markup(next_text(column, i, rows))]
