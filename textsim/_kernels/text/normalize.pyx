"""Cleans a column of strings a character at a time, into UTF-8.

A table says what each code point becomes; Python is asked once for each that it lacks. The table also
tells when a character's fate depends on its neighbours, and the characters of such a string go to Python.

Invariant: an entry is 0 or final, so calls that share a table cannot disturb each other.
"""

cimport cython
from libc.stdint cimport int64_t, uint8_t, uint16_t, uint32_t, uint64_t
from libc.stdlib cimport free
from libc.string cimport memcpy, memmove, memset

from textsim._kernels.common.interrupt cimport ENTRIES, allow_interrupt, check_signals
from textsim._kernels.common.memory cimport Buffer, ensure_capacity, free_buffers, resize, zeroed
from textsim._kernels.text.column cimport Column, utf8_column
from textsim._kernels.text.padded cimport PADDING
from textsim._kernels.text.string_view cimport CODE_POINTS, MISSING, UCS2, UCS4, UTF8, Text
from textsim._kernels.text.token_sort cimport sort_words
from textsim._kernels.text.transcode cimport is_plain
from textsim._kernels.text.utf8 cimport decode

# A table entry: up to four bytes of UTF-8, then fields that start at these bits.
cdef enum:
    SIZE_AT = 32
    STARTS_CLASH_AT = 40
    ENDS_CLASH_AT = 48
    IS_SPACE_AT = 56
    IS_EASY_AT = 57

cdef enum:
    HARD_ENTRY = 1
    ENTRY_BYTES = 4
    ROWS_AT_ONCE = 32
    PYTHON_WORK = 64  # what a character costs there, in the kernel's characters
    FIRST_ROOM = 1000
    HARD_ROWS_AT_ONCE = 512  # to take the GIL back for each would be slow

ctypedef fused Unit:
    uint8_t
    uint16_t
    uint32_t


@cython.final
cdef class _Cleaned:
    """The buffers of a column in the making."""

    cdef Buffer data
    cdef Buffer spares[2]
    cdef int64_t* offsets
    cdef uint8_t* valid
    cdef Py_ssize_t rows, used  # so far
    cdef Py_ssize_t work  # characters since the last look for Ctrl-C
    cdef bint any_missing

    def __dealloc__(self):
        free(self.data.data)
        free_buffers(self.spares, 2)
        free(self.offsets)

    cdef int open(self, Py_ssize_t count) except -1:
        resize(&self.offsets, (count + 1) * sizeof(int64_t) + count // 8 + 1)
        self.valid = <uint8_t*>memset(self.offsets + count + 1, 0xFF, count // 8 + 1)
        memset(ensure_capacity(&self.data, FIRST_ROOM), 0, PADDING)
        self.offsets[0] = self.used = PADDING
        return 0

    cdef inline uint8_t* room_for(self, Py_ssize_t size) except NULL nogil:
        return <uint8_t*>ensure_capacity(&self.data, self.used + size) + self.used

    cdef int insert(self, _Cleaned others, const Py_ssize_t* places) except -1:
        """Move the rows of `others` into these places, which hold empty rows and come in order."""
        cdef uint8_t* data = self.room_for(others.used) - self.used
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
        if self.data.size > FIRST_ROOM + 1:
            resize(&self.data.data, self.used)
        cdef const uint8_t* valid = self.valid if self.any_missing else NULL
        return utf8_column(self, self.rows, valid, self.offsets, <const uint8_t*>self.data.data)


cdef inline int _count_work(_Cleaned cleaned, Py_ssize_t characters) except -1 nogil:
    cleaned.work += characters
    if cleaned.work > ENTRIES:
        cleaned.work = 0
        check_signals()
    return 0


cdef inline bint _translate(
    const Unit* units, Py_ssize_t size, bint is_utf8, const uint64_t* table, _Cleaned cleaned
) except -1 nogil:
    """Add the text's characters, unless one of them is hard or not in the table."""
    cdef uint8_t* start = cleaned.room_for(ENTRY_BYTES * size)
    cdef uint8_t* out = start
    cdef Py_ssize_t at = 0, stop
    cdef uint32_t point, packed
    cdef uint64_t entry, previous = 1ULL << IS_SPACE_AT, common = 1ULL << IS_EASY_AT, clashes = 0
    while True:
        stop = min(size, at + ENTRIES)
        while at < stop:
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
            common &= entry
            previous = entry
        if not common or <uint8_t>clashes:
            return False
        if at == size:
            cleaned.used += out - start
            return True
        check_signals()


cdef inline int _translate_ascii(
    const Text* text, const uint8_t* table, int space, _Cleaned cleaned
) except -1 nogil:
    """The same at a third of the cost, as each of these becomes one byte whatever its neighbours."""
    cdef const uint8_t* data = <const uint8_t*>text.data
    cdef uint8_t* out = cleaned.room_for(text.size)
    cdef Py_ssize_t i, size = text.size, used = 0
    cdef int byte, is_word, was_word = 0
    for i in range(size):
        out[used] = byte = table[data[i]]
        is_word = byte != space
        used += is_word | was_word
        was_word = is_word
    cleaned.used += used
    return 0


@cython.final
cdef class Normalizer:
    cdef uint64_t* table  # only the pages of the scripts in use are ever touched
    cdef uint8_t ascii[128]
    cdef object clean_characters, describe
    cdef bint splits, sorts

    def __cinit__(self, clean_characters, describe, bint splits, bint sorts):
        self.table = <uint64_t*>zeroed(CODE_POINTS, sizeof(uint64_t))
        self.clean_characters, self.describe = clean_characters, describe
        self.splits, self.sorts = splits or sorts, sorts
        for point in range(128):
            cleaned = describe(chr(point))[0]
            self.ascii[point] = ord(" " if self.splits and cleaned.isspace() else cleaned)

    def __dealloc__(self):
        free(self.table)

    def normalize(self, Column column not None):
        cdef _Cleaned cleaned = _Cleaned.__new__(_Cleaned), others
        cdef Py_ssize_t[HARD_ROWS_AT_ONCE] hard
        cdef Py_ssize_t i, count
        cleaned.open(column.count)
        while cleaned.rows < column.count:
            with nogil:
                count = self.add_easy_rows(column, cleaned, hard)
            if count:
                others = _Cleaned.__new__(_Cleaned)
                others.open(count)
                for i in range(count):
                    self.add_hard_row(column, hard[i], others)
                cleaned.insert(others, hard)
                _count_work(cleaned, others.work)
        return cleaned.close()

    cdef Py_ssize_t add_easy_rows(self, Column column, _Cleaned cleaned, Py_ssize_t* hard) except -1 nogil:
        """Go on until many rows were hard. Leave those empty, list them, and return their number."""
        cdef Text[ROWS_AT_ONCE] texts
        cdef Py_ssize_t i, count, hard_count = 0
        while cleaned.rows < column.count and hard_count + ROWS_AT_ONCE <= HARD_ROWS_AT_ONCE:
            count = min(<Py_ssize_t>ROWS_AT_ONCE, column.count - cleaned.rows)
            column.texts(cleaned.rows, count, texts)
            for i in range(count):
                if not self.add_easy_row(texts + i, cleaned):
                    hard[hard_count] = cleaned.rows
                    hard_count += 1
                    self.end_row(cleaned, texts[i].size)
        return hard_count

    cdef inline bint add_easy_row(self, const Text* text, _Cleaned cleaned) except -1 nogil:
        cdef bint is_easy = True
        if text.kind == MISSING:
            cleaned.valid[cleaned.rows >> 3] ^= 1 << (cleaned.rows & 7)
            cleaned.any_missing = True
        elif text.kind == UCS4:
            is_easy = _translate(<const uint32_t*>text.data, text.size, False, self.table, cleaned)
        elif text.kind == UCS2:
            is_easy = _translate(<const uint16_t*>text.data, text.size, False, self.table, cleaned)
        elif text.size <= ENTRIES and is_plain(text):
            _translate_ascii(text, self.ascii, ord(" ") if self.splits else -1, cleaned)
        else:
            is_easy = _translate(<const uint8_t*>text.data, text.size, text.kind == UTF8, self.table, cleaned)
        if is_easy:
            self.end_row(cleaned, text.size)
        return is_easy

    cdef int add_hard_row(self, Column column, Py_ssize_t row, _Cleaned cleaned) except -1:
        cdef Text text = column.text(row)
        cdef str string = column[row]
        if self.learn(string) and self.add_easy_row(&text, cleaned):
            return 0
        for piece in self.clean_characters(string):
            self.add_piece(piece.encode("utf-8", "surrogatepass"), cleaned)
        return self.end_row(cleaned, 0)

    cdef int add_piece(self, bytes piece, _Cleaned cleaned) except -1:
        cdef const uint8_t* data = piece
        cdef Py_ssize_t at = 0, start, size = len(piece), used = cleaned.used
        cdef uint8_t* out = cleaned.room_for(size) - used
        cdef Py_UCS4 point
        while at < size:
            start = at
            point = decode(data, size, &at)
            if not (self.splits and point.isspace()):
                memcpy(out + used, data + start, at - start)
                used += at - start
            elif used > cleaned.offsets[cleaned.rows] and out[used - 1] != b" ":
                out[used] = b" "
                used += 1
        cleaned.used = used
        return _count_work(cleaned, PYTHON_WORK * size)

    cdef inline int end_row(self, _Cleaned cleaned, Py_ssize_t work) except -1 nogil:
        cdef Py_ssize_t start = cleaned.offsets[cleaned.rows]
        cdef uint8_t* data = <uint8_t*>cleaned.data.data
        if self.splits and cleaned.used > start:
            cleaned.used -= data[cleaned.used - 1] == b" "
            if self.sorts:
                sort_words(data + start, cleaned.used - start, cleaned.spares)
        cleaned.rows += 1
        cleaned.offsets[cleaned.rows] = cleaned.used
        return _count_work(cleaned, work + 8)

    cdef bint learn(self, str string) except -1:
        """Put the string's characters in the table, up to the first hard one. Return whether none is."""
        cdef Py_ssize_t i
        cdef Py_UCS4 point
        for i, point in enumerate(string):
            if not self.table[<uint32_t>point]:
                self.table[<uint32_t>point] = self.entry_of(point)
            if self.table[<uint32_t>point] == HARD_ENTRY:
                return False
            allow_interrupt(i, ENTRIES)
        return True

    cdef uint64_t entry_of(self, Py_UCS4 point) except 0:
        cleaned, starts, ends = self.describe(point)
        if cleaned is None:
            return HARD_ENTRY
        cdef bint is_space = self.splits and cleaned.isspace()
        cdef bytes encoded = b" " if is_space else cleaned.encode("utf-8", "surrogatepass")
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
