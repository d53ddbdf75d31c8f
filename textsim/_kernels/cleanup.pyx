"""Cleans a column of strings a character at a time, into UTF-8.

A table says what each code point becomes; Python is asked once for each that it lacks. The table also
tells when a character's fate depends on its neighbours, and the characters of such a string go to Python.

Invariant: an entry is 0 or final, so calls that share a table cannot disturb each other.
"""

cimport cython
from cpython.object cimport PyObject
from cpython.pyport cimport PY_SSIZE_T_MAX
from libc.stdint cimport int64_t, uint8_t, uint16_t, uint32_t, uint64_t
from libc.stdlib cimport free
from libc.string cimport memcpy, memset

from textsim._kernels.column cimport Column, utf8_column
from textsim._kernels.memory cimport resize, zeroed
from textsim._kernels.padded cimport PADDING
from textsim._kernels.scratch cimport STRETCH, Buffer, allow_stop, check_for_stop, free_buffers, room
from textsim._kernels.text cimport CODE_POINTS, MISSING, UCS2, UCS4, UTF8, Text
from textsim._kernels.utf8 cimport decode
from textsim._kernels.widths cimport is_plain
from textsim._kernels.word_order cimport sort_words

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
    FIRST_ROOM = 1000
    HELD_STRETCH = 1 << 13  # bytes of easy rows after a hard one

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
    cdef Py_ssize_t next_check
    cdef PyObject* check
    cdef bint any_missing

    def __dealloc__(self):
        free(self.data.data)
        free_buffers(self.spares, 2)
        free(self.offsets)

    cdef int open(self, Py_ssize_t count) except -1:
        resize(&self.offsets, (count + 1) * sizeof(int64_t) + count // 8 + 1)
        self.valid = <uint8_t*>memset(self.offsets + count + 1, 0xFF, count // 8 + 1)
        memset(room(&self.data, FIRST_ROOM), 0, PADDING)
        self.offsets[0] = self.used = PADDING
        self.next_check = STRETCH
        return 0

    cdef inline uint8_t* room_for(self, Py_ssize_t size) except NULL nogil:
        return <uint8_t*>room(&self.data, self.used + size) + self.used

    cdef inline Py_ssize_t progress(self) noexcept nogil:
        return self.rows + self.used

    cdef Column close(self):
        free_buffers(self.spares, 2)
        if self.data.size > FIRST_ROOM + 1:
            resize(&self.data.data, self.used)
        cdef const uint8_t* valid = self.valid if self.any_missing else NULL
        return utf8_column(self, self.rows, valid, self.offsets, <const uint8_t*>self.data.data)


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
        stop = min(size, at + STRETCH)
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
        check_for_stop(cleaned.check)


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
cdef class Cleaner:
    cdef uint64_t* table  # only the pages of the scripts in use are ever touched
    cdef uint8_t ascii[128]
    cdef object clean_characters, describe
    cdef bint splits, sorts

    def __cinit__(self, clean_characters, describe, bint split_words, bint sort_words):
        self.table = <uint64_t*>zeroed(CODE_POINTS, sizeof(uint64_t))
        self.clean_characters, self.describe = clean_characters, describe
        self.splits, self.sorts = split_words or sort_words, sort_words
        for point in range(128):
            cleaned = describe(chr(point))[0]
            self.ascii[point] = ord(" " if self.splits and cleaned.isspace() else cleaned)

    def __dealloc__(self):
        free(self.table)

    def clean(self, Column column not None, check=None):
        cdef _Cleaned cleaned = _Cleaned.__new__(_Cleaned)
        cdef Py_ssize_t enough
        cleaned.open(column.count)
        cleaned.check = NULL if check is None else <PyObject*>check
        while cleaned.rows < column.count:
            with nogil:
                self.add_easy_rows(column, cleaned, PY_SSIZE_T_MAX)
            # Hard rows tend to come together, and to take the GIL back for each would be slow.
            enough = PY_SSIZE_T_MAX
            while cleaned.rows < column.count and cleaned.progress() < enough:
                self.add_hard_row(column, cleaned)
                enough = cleaned.progress() + HELD_STRETCH
                self.add_easy_rows(column, cleaned, enough)
        return cleaned.close()

    cdef int add_easy_rows(self, Column column, _Cleaned cleaned, Py_ssize_t enough) except -1 nogil:
        cdef Text[ROWS_AT_ONCE] texts
        cdef Py_ssize_t i, count
        while cleaned.rows < column.count:
            count = min(<Py_ssize_t>ROWS_AT_ONCE, column.count - cleaned.rows)
            column.texts(cleaned.rows, count, texts)
            for i in range(count):
                if cleaned.progress() >= enough or not self.add_easy_row(texts + i, cleaned):
                    return 0
        return 0

    cdef inline bint add_easy_row(self, const Text* text, _Cleaned cleaned) except -1 nogil:
        cdef bint is_easy = True
        if text.kind == MISSING:
            cleaned.valid[cleaned.rows >> 3] ^= 1 << (cleaned.rows & 7)
            cleaned.any_missing = True
        elif text.kind == UCS4:
            is_easy = _translate(<const uint32_t*>text.data, text.size, False, self.table, cleaned)
        elif text.kind == UCS2:
            is_easy = _translate(<const uint16_t*>text.data, text.size, False, self.table, cleaned)
        elif text.size <= STRETCH and is_plain(text):
            _translate_ascii(text, self.ascii, ord(" ") if self.splits else -1, cleaned)
        else:
            is_easy = _translate(<const uint8_t*>text.data, text.size, text.kind == UTF8, self.table, cleaned)
        if is_easy:
            self.end_row(cleaned)
        return is_easy

    cdef int add_hard_row(self, Column column, _Cleaned cleaned) except -1:
        cdef Text text = column.text(cleaned.rows)
        cdef str string = column[cleaned.rows]
        if self.learn(string, cleaned.check) and self.add_easy_row(&text, cleaned):
            return 0
        for piece in self.clean_characters(string):
            self.add_piece(piece.encode("utf-8", "surrogatepass"), cleaned)
            check_for_stop(cleaned.check)
        return self.end_row(cleaned)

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
        return 0

    cdef inline int end_row(self, _Cleaned cleaned) except -1 nogil:
        cdef Py_ssize_t start = cleaned.offsets[cleaned.rows]
        cdef uint8_t* data = <uint8_t*>cleaned.data.data
        if self.splits and cleaned.used > start:
            cleaned.used -= data[cleaned.used - 1] == b" "
            if self.sorts:
                sort_words(data + start, cleaned.used - start, cleaned.spares, cleaned.check)
        cleaned.rows += 1
        cleaned.offsets[cleaned.rows] = cleaned.used
        if cleaned.progress() > cleaned.next_check:
            cleaned.next_check = cleaned.progress() + STRETCH
            check_for_stop(cleaned.check)
        return 0

    cdef bint learn(self, str string, PyObject* check) except -1:
        """Put the string's characters in the table, up to the first hard one. Return whether none is."""
        cdef Py_ssize_t i
        cdef Py_UCS4 point
        for i, point in enumerate(string):
            if not self.table[<uint32_t>point]:
                self.table[<uint32_t>point] = self.entry_of(point)
            if self.table[<uint32_t>point] == HARD_ENTRY:
                return False
            allow_stop(check, i)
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
