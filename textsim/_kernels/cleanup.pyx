"""Cleans a column of strings a character at a time, into UTF-8.

A table says what each code point becomes; Python is asked once for each that it lacks. The table also
tells when a character's fate depends on its neighbours, and such a string goes to Python whole.

Invariant: an entry is 0 or final, so calls that share a table cannot disturb each other.
"""

from cpython.bytearray cimport PyByteArray_AS_STRING, PyByteArray_GET_SIZE, PyByteArray_Resize
from cpython.exc cimport PyErr_CheckSignals
from cpython.unicode cimport PyUnicode_FromOrdinal
from libc.stdint cimport int64_t, uint8_t, uint16_t, uint32_t, uint64_t
from libc.string cimport memcpy

from textsim._kernels.column cimport Column
from textsim._kernels.text cimport MISSING, UCS2, UCS4, UTF8, Text
from textsim._kernels.utf8 cimport decode

import numpy as np

from textsim._kernels.column import from_utf8

# A table entry: up to four bytes of UTF-8, then fields that start at these bits.
cdef enum:
    SIZE_AT = 32
    STARTS_CLASH_AT = 40
    ENDS_CLASH_AT = 48
    IS_SPACE_AT = 56
    IS_HARD_AT = 57

cdef enum:
    CODE_POINTS = 0x110000
    ENTRY_BYTES = 4
    MOST_SORTED_WORDS = 128  # insertion sort is quadratic
    ROWS_AT_ONCE = 256
    BYTES_BETWEEN_PAUSES = 1 << 21
    HARD = -1

ctypedef fused Unit:
    uint8_t
    uint16_t
    uint32_t

cdef struct Word:
    const uint8_t* data
    Py_ssize_t size


cdef uint64_t _learn(uint32_t point, describe, bint split_words) except 0:
    cleaned, starts, ends = describe(PyUnicode_FromOrdinal(point))
    if cleaned is None:
        return 1ULL << IS_HARD_AT
    cdef bint is_space = split_words and cleaned.isspace()
    cdef bytes encoded = b" " if is_space else cleaned.encode("utf-8", "surrogatepass")
    if len(encoded) > ENTRY_BYTES:
        return 1ULL << IS_HARD_AT
    cdef uint32_t packed = 0
    memcpy(&packed, <const char*>encoded, len(encoded))
    return (
        packed
        | <uint64_t>len(encoded) << SIZE_AT
        | <uint64_t>starts << STARTS_CLASH_AT
        | <uint64_t>ends << ENDS_CLASH_AT
        | <uint64_t>is_space << IS_SPACE_AT
    )


cdef inline Py_ssize_t _translate(
    const Unit* units,
    Py_ssize_t size,
    bint is_utf8,
    uint64_t* table,
    describe,
    bint split_words,
    uint8_t* out,
) except -2:
    """Write the cleaned text and return its size in bytes, or HARD."""
    cdef Py_ssize_t at = 0, used = 0
    cdef uint32_t point, packed
    cdef uint64_t entry, previous = 1ULL << IS_SPACE_AT, seen = 0, clashes = 0
    while at < size:
        point = units[at]
        if is_utf8 and point >= 0x80:
            point = decode(<const uint8_t*>units, size, &at)
        else:
            at += 1
        entry = table[point]
        if entry == 0:
            entry = table[point] = _learn(point, describe, split_words)
        packed = <uint32_t>entry
        memcpy(out + used, &packed, ENTRY_BYTES)
        # A space after a space is written over.
        used += <uint8_t>(entry >> SIZE_AT) - ((entry & previous) >> IS_SPACE_AT & 1)
        clashes |= previous >> STARTS_CLASH_AT & entry >> ENDS_CLASH_AT
        seen |= entry
        previous = entry
    if seen >> IS_HARD_AT or <uint8_t>clashes:
        return HARD
    return used - (previous >> IS_SPACE_AT) if used else 0


cdef inline Py_ssize_t _translate_text(
    Text text, uint64_t* table, describe, bint split_words, uint8_t* out
) except -2:
    if text.kind == UCS4:
        return _translate(<const uint32_t*>text.data, text.size, False, table, describe, split_words, out)
    if text.kind == UCS2:
        return _translate(<const uint16_t*>text.data, text.size, False, table, describe, split_words, out)
    if text.kind == UTF8:
        return _translate(<const uint8_t*>text.data, text.size, True, table, describe, split_words, out)
    return _translate(<const uint8_t*>text.data, text.size, False, table, describe, split_words, out)


cdef inline bint _sorts_before(Word a, Word b) noexcept:
    cdef Py_ssize_t i
    for i in range(min(a.size, b.size)):
        if a.data[i] != b.data[i]:
            return a.data[i] < b.data[i]
    return a.size < b.size


cdef Py_ssize_t _sort_words(uint8_t* text, Py_ssize_t size) noexcept:
    """Sort single-spaced words in place, using as much room again after them. Return `size` or HARD."""
    cdef Word[MOST_SORTED_WORDS] words
    cdef Word word
    cdef Py_ssize_t count = 0, at = 0, place
    cdef uint8_t* copy = <uint8_t*>memcpy(text + size + 1, text, size)
    copy[size] = b" "
    while at < size:
        if count == MOST_SORTED_WORDS:
            return HARD
        word = Word(copy + at, 0)
        while word.data[word.size] != b" ":
            word.size += 1
        at += word.size + 1
        place = count
        while place and _sorts_before(word, words[place - 1]):
            words[place] = words[place - 1]
            place -= 1
        words[place] = word
        count += 1
    if count > 1:
        for place in range(count):
            memcpy(text, words[place].data, words[place].size + 1)
            text += words[place].size + 1
    return size


cdef inline uint8_t* _room(bytearray data, Py_ssize_t used, Py_ssize_t more) except NULL:
    if used + more > PyByteArray_GET_SIZE(data):
        PyByteArray_Resize(data, 2 * used + more)
    return <uint8_t*>PyByteArray_AS_STRING(data) + used


def clean(
    Column column not None,
    clean_text,
    uint64_t[::1] table not None,
    describe,
    bint split_words,
    bint sort_words,
):
    if table.shape[0] != CODE_POINTS:
        raise ValueError("the table must have an entry for each code point")
    offsets = np.empty(column.count + 1, np.int64)
    cdef int64_t[::1] ends = offsets
    cdef bytearray data = bytearray(16)
    cdef bytes encoded
    cdef Text[ROWS_AT_ONCE] texts
    cdef Text text
    cdef uint8_t* out
    cdef Py_ssize_t row, size, used = 0, next_pause = BYTES_BETWEEN_PAUSES
    cdef bint any_missing = False
    ends[0] = 0
    for row in range(column.count):
        if row % ROWS_AT_ONCE == 0:
            column.texts(row, min(ROWS_AT_ONCE, column.count - row), texts)
        text = texts[row % ROWS_AT_ONCE]
        out = _room(data, used, (1 + sort_words) * (ENTRY_BYTES * text.size + 1))
        any_missing |= text.kind == MISSING
        size = _translate_text(text, &table[0], describe, split_words, out)
        if sort_words and size > 0:
            size = _sort_words(out, size)
        if size == HARD:
            encoded = clean_text(column[row]).encode("utf-8", "surrogatepass")
            size = len(encoded)
            memcpy(_room(data, used, size), <const char*>encoded, size)
        used += size
        ends[row + 1] = used
        if used > next_pause:
            next_pause = used + BYTES_BETWEEN_PAUSES
            with nogil:  # other threads get a turn
                pass
            PyErr_CheckSignals()
    PyByteArray_Resize(data, used)
    return from_utf8(np.frombuffer(data, np.uint8), offsets, column.missing() if any_missing else None)
