"""Applies the `ignore=` rules to a column, a character at a time, into UTF-8.

A table says what each code point becomes; Python is asked once for each that it lacks. Some characters
depend on their neighbours, as a combining accent does. A row with one of those is "hard", and goes to Python
whole. `textsim.text.normalize` defines the rules.

Invariant: an entry is 0 or final, so calls that share a table cannot disturb each other.
"""

cimport cython
from libc.stdint cimport int64_t, uint8_t, uint16_t, uint32_t, uint64_t
from libc.stdlib cimport free
from libc.string cimport memcpy, memmove, memset

from ..common.interrupt cimport WorkCounter, poll_interrupt
from ..common.memory cimport Buffer, ensure_capacity, free_buffers, resize, zeroed
from .column cimport Column, utf8_column
from .padded cimport PADDING
from .punctuation cimport resolve_punctuation
from .string_view cimport CODE_POINTS, MISSING, UCS2, UCS4, UTF8, Text
from .token_sort cimport sort_words
from .transcode cimport is_plain
from .utf8 cimport CodeUnit, decode

# A table entry: up to four bytes of UTF-8, then fields that start at these bits. Two neighbours make a row
# hard if the first starts a kind of clash that the second ends.
cdef enum:
    SIZE_AT = 32
    STARTS_CLASH_AT = 40
    ENDS_CLASH_AT = 48
    IS_SPACE_AT = 56
    IS_EASY_AT = 57

cdef enum:
    HARD_ENTRY = 1  # for a character that makes any row hard
    ENTRY_BYTES = 4
    ROWS_AT_ONCE = 32
    HARD_ROWS_AT_ONCE = 512  # to take the GIL back for each would be slow
    FIRST_CAPACITY = 1000  # bytes
    STEPS_PER_ROW = 8  # work for `poll_interrupt`, beside a step for each character
    STEPS_PER_HARD_CHARACTER = 64


@cython.final
cdef class _ColumnBuilder:
    """The buffers of an Arrow large string array in the making."""

    cdef Buffer data  # starts with PADDING zeros, so that every row is padded
    cdef Buffer spares[2]  # for sorting words
    cdef int64_t* offsets  # shape (count + 1,)
    cdef uint8_t* valid  # a bit for each row, in the same allocation as `offsets`
    cdef Py_ssize_t rows, used  # rows and bytes so far
    cdef WorkCounter work
    cdef bint any_missing

    def __dealloc__(self):
        free(self.data.data)
        free_buffers(self.spares, 2)
        free(self.offsets)

    cdef int open(self, Py_ssize_t count) except -1:
        resize(&self.offsets, (count + 1) * sizeof(int64_t) + count // 8 + 1)
        self.valid = <uint8_t*>memset(self.offsets + count + 1, 0xFF, count // 8 + 1)
        memset(ensure_capacity(&self.data, FIRST_CAPACITY), 0, PADDING)
        self.offsets[0] = self.used = PADDING
        return 0

    cdef inline uint8_t* reserve_bytes(self, Py_ssize_t size) except NULL nogil:
        return <uint8_t*>ensure_capacity(&self.data, self.used + size) + self.used

    cdef int insert(self, _ColumnBuilder others, const Py_ssize_t* places) except -1:
        """Move the rows of `others` into these places, which hold empty rows and come in order."""
        cdef uint8_t* data = self.reserve_bytes(others.used) - self.used
        cdef Py_ssize_t i, row, start, size, shift = others.used - PADDING, stop = self.used, last = self.rows
        self.used += shift
        for i in range(others.rows - 1, -1, -1):
            start = self.offsets[places[i]]
            memmove(data + start + shift, data + start, stop - start)
            for row in range(places[i] + 1, last + 1):
                self.offsets[row] += shift
            stop, last, shift = start, places[i], others.offsets[i] - PADDING
            size = others.offsets[i + 1] - others.offsets[i]
            memcpy(data + start + shift, others.data.data + others.offsets[i], size)
        return 0

    cdef Column close(self):
        free_buffers(self.spares, 2)
        if self.data.size > FIRST_CAPACITY + 1:
            resize(&self.data.data, self.used)
        cdef const uint8_t* valid = self.valid if self.any_missing else NULL
        return utf8_column(self, self.rows, valid, self.offsets, <const uint8_t*>self.data.data)


cdef inline bint _translate(
    const CodeUnit* units, Py_ssize_t size, bint is_utf8, const uint64_t* table, _ColumnBuilder builder
) except -1 nogil:
    """Add the text's characters and return True, unless it is hard or one of them is not in the table."""
    cdef uint8_t* start = builder.reserve_bytes(ENTRY_BYTES * size)
    cdef uint8_t* out = start
    cdef Py_ssize_t at = 0
    cdef uint32_t point, packed
    cdef uint64_t entry, previous = 1ULL << IS_SPACE_AT, all_easy = 1ULL << IS_EASY_AT, clashes = 0
    while at < size:
        point = units[at]
        if is_utf8 and point >= 0x80:
            point = decode(<const uint8_t*>units, size, &at)
        else:
            at += 1
        entry = table[point]
        packed = <uint32_t>entry
        memcpy(out, &packed, ENTRY_BYTES)
        # A space after a space is written over.
        out += <uint8_t>(entry >> SIZE_AT) - ((entry & previous) >> IS_SPACE_AT & 1)
        clashes |= previous >> STARTS_CLASH_AT & entry >> ENDS_CLASH_AT
        all_easy &= entry
        previous = entry
    if not all_easy or <uint8_t>clashes:
        return False
    builder.used += out - start
    return True


cdef inline int _translate_ascii(
    const Text* text, const uint8_t* table, int space, _ColumnBuilder builder
) except -1 nogil:
    """`_translate` at a third of the cost: an ASCII character becomes one byte, whatever its neighbours."""
    cdef const uint8_t* data = <const uint8_t*>text.data
    cdef uint8_t* out = builder.reserve_bytes(text.size)
    cdef Py_ssize_t i, size = text.size, used = 0
    cdef int byte, is_word, was_word = 0
    for i in range(size):
        out[used] = byte = table[data[i]]
        is_word = byte != space
        used += is_word | was_word
        was_word = is_word
    builder.used += used
    return 0


@cython.final
cdef class Normalizer:
    cdef uint64_t* table  # shape (CODE_POINTS,); only the pages of the scripts in use are ever touched
    cdef uint8_t ascii[128]
    cdef object normalize_characters, describe
    cdef bint resolves_marks, splits, sorts

    def __cinit__(self, normalize_characters, describe, bint resolves_marks, bint splits, bint sorts):
        self.table = <uint64_t*>zeroed(CODE_POINTS, sizeof(uint64_t))
        self.normalize_characters, self.describe = normalize_characters, describe
        self.resolves_marks, self.splits, self.sorts = resolves_marks, splits or sorts, sorts
        for point in range(128):
            result = describe(chr(point))[0]
            self.ascii[point] = ord(" " if self.splits and result.isspace() else result)

    def __dealloc__(self):
        free(self.table)

    def normalize(self, Column column not None):
        cdef _ColumnBuilder builder = _ColumnBuilder.__new__(_ColumnBuilder), others
        cdef Py_ssize_t[HARD_ROWS_AT_ONCE] hard
        cdef Py_ssize_t i, count
        builder.open(column.count)
        while builder.rows < column.count:
            with nogil:
                count = self.add_easy_rows(column, builder, hard)
            if count:
                others = _ColumnBuilder.__new__(_ColumnBuilder)
                others.open(count)
                for i in range(count):
                    self.add_hard_row(column, hard[i], others)
                builder.insert(others, hard)
                poll_interrupt(&builder.work, others.work.steps)
        return builder.close()

    cdef Py_ssize_t add_easy_rows(
        self, Column column, _ColumnBuilder builder, Py_ssize_t* hard
    ) except -1 nogil:
        """Add rows until `hard` is nearly full. List hard rows there, leave them empty, and count them."""
        cdef Text[ROWS_AT_ONCE] texts
        cdef Py_ssize_t i, count, hard_count = 0
        while builder.rows < column.count and hard_count + ROWS_AT_ONCE <= HARD_ROWS_AT_ONCE:
            count = min(<Py_ssize_t>ROWS_AT_ONCE, column.count - builder.rows)
            column.texts(builder.rows, count, texts)
            for i in range(count):
                if not self.add_easy_row(texts + i, builder):
                    hard[hard_count] = builder.rows
                    hard_count += 1
                    self.end_row(builder, texts[i].size)
        return hard_count

    cdef inline bint add_easy_row(self, const Text* text, _ColumnBuilder builder) except -1 nogil:
        cdef bint is_easy = True
        if text.kind == MISSING:
            builder.valid[builder.rows >> 3] ^= 1 << (builder.rows & 7)
            builder.any_missing = True
        elif text.kind == UCS4:
            is_easy = _translate(<const uint32_t*>text.data, text.size, False, self.table, builder)
        elif text.kind == UCS2:
            is_easy = _translate(<const uint16_t*>text.data, text.size, False, self.table, builder)
        elif is_plain(text):
            _translate_ascii(text, self.ascii, ord(" ") if self.splits else -1, builder)
        else:
            is_easy = _translate(<const uint8_t*>text.data, text.size, text.kind == UTF8, self.table, builder)
        if is_easy:
            self.end_row(builder, text.size)
        return is_easy

    cdef int add_hard_row(self, Column column, Py_ssize_t row, _ColumnBuilder builder) except -1:
        cdef Text text = column.text(row)
        cdef str string = column[row]
        if self.learn(string) and self.add_easy_row(&text, builder):
            return 0
        self.add_normalized(self.normalize_characters(string).encode("utf-8", "surrogatepass"), builder)
        return self.end_row(builder, STEPS_PER_HARD_CHARACTER * text.size)

    cdef int add_normalized(self, bytes encoded, _ColumnBuilder builder) except -1:
        """Add what Python made of a hard row, with each run of spaces as one if words are split."""
        cdef const uint8_t* data = encoded
        cdef Py_ssize_t at = 0, start, size = len(encoded), used = builder.used
        cdef uint8_t* out = builder.reserve_bytes(size) - used
        cdef Py_UCS4 point
        while at < size:
            start = at
            point = decode(data, size, &at)
            if not (self.splits and point.isspace()):
                memcpy(out + used, data + start, at - start)
                used += at - start
            elif used > builder.offsets[builder.rows] and out[used - 1] != b" ":
                out[used] = b" "
                used += 1
        builder.used = used
        return 0

    cdef inline int end_row(self, _ColumnBuilder builder, Py_ssize_t steps) except -1 nogil:
        cdef Py_ssize_t start = builder.offsets[builder.rows]
        cdef uint8_t* data = <uint8_t*>builder.data.data
        if self.resolves_marks:
            builder.used = start + resolve_punctuation(data + start, builder.used - start, self.splits)
        if self.splits and builder.used > start:
            builder.used -= data[builder.used - 1] == b" "
            if self.sorts:
                sort_words(data + start, builder.used - start, builder.spares, &builder.work)
        builder.rows += 1
        builder.offsets[builder.rows] = builder.used
        return poll_interrupt(&builder.work, STEPS_PER_ROW + steps)

    cdef bint learn(self, str string) except -1:
        """Put the string's characters in the table, up to the first hard one. Return whether none is."""
        cdef Py_UCS4 point
        for point in string:
            if not self.table[<uint32_t>point]:
                self.table[<uint32_t>point] = self.entry_of(point)
            if self.table[<uint32_t>point] == HARD_ENTRY:
                return False
        return True

    cdef uint64_t entry_of(self, Py_UCS4 point) except 0:
        result, starts, ends = self.describe(point)
        if result is None:
            return HARD_ENTRY
        cdef bint is_space = self.splits and result.isspace()
        cdef bytes encoded = b" " if is_space else result.encode("utf-8", "surrogatepass")
        if len(encoded) > ENTRY_BYTES:
            return HARD_ENTRY
        cdef uint32_t packed = 0
        memcpy(&packed, <const char*>encoded, len(encoded))
        return (
            packed
            | <uint64_t>len(encoded) << SIZE_AT
            | <uint64_t>starts << STARTS_CLASH_AT
            | <uint64_t>ends << ENDS_CLASH_AT
            | <uint64_t>is_space << IS_SPACE_AT
            | 1ULL << IS_EASY_AT
        )
