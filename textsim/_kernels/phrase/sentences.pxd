"""Finds where sentences end in UTF-8, and reads the marked rows in which the phrase kernels keep them.

A row's items are each sentence's term numbers and then an end mark, which encodes the sentence's weight. A
one-term sentence starts with LONE and has half the weight, so it matches like any phrase of two terms.
"""

from libc.math cimport pow
from libc.stdint cimport int32_t, uint8_t, uint32_t, uint64_t

from ..text.utf8 cimport decode

cdef extern from "Python.h" nogil:
    bint is_space "Py_UNICODE_ISSPACE"(uint32_t)  # a macro, which may evaluate its argument twice

cdef extern from *:
    "static double fifth_roots[256];"
    double fifth_roots[256]  # phrase.pyx fills it at import

cdef enum:
    LONE = -1  # every lower number is an end mark


cdef struct MarkedRow:
    const int32_t* items
    Py_ssize_t size


cdef struct SentenceSpan:
    int32_t start, end  # the end mark is at `end`


cdef inline uint64_t hash_two(int32_t a, int32_t b, int bits) noexcept nogil:
    return (<uint64_t><uint32_t>a << 32 | <uint32_t>b) * 0x9E3779B97F4A7C15ULL >> (64 - bits)


cdef inline double mark_weight(int32_t mark) noexcept nogil:
    return (LONE - mark) / 2.0


cdef inline double fifth_root(Py_ssize_t length) noexcept nogil:
    return fifth_roots[length] if length < 256 else pow(<double>length, 0.2)


cdef inline SentenceSpan sentence_around(MarkedRow row, int32_t position) noexcept nogil:
    cdef SentenceSpan sentence = SentenceSpan(position, position)
    while sentence.start and row.items[sentence.start - 1] >= LONE:
        sentence.start -= 1
    while row.items[sentence.end] >= LONE:
        sentence.end += 1
    return sentence


cdef inline bint is_line_break(uint32_t code) noexcept nogil:
    return code == c"\n" or code == c"\r"


cdef inline bint starts_blank_line(const uint8_t* text, Py_ssize_t size, Py_ssize_t at) noexcept nogil:
    cdef uint32_t code = c" "
    while at < size and is_space(code) and not is_line_break(code):
        code = decode(text, size, &at)
    return is_line_break(code)


cdef inline bint may_end_sentence(uint8_t byte) noexcept nogil:
    """0xE3 and 0xEF start the East Asian full stops and marks in UTF-8."""
    return byte in (c".", c"!", c"?", c"\n", c"\r", 0xE3, 0xEF)


cdef inline Py_ssize_t sentence_end(
    const uint8_t* text, Py_ssize_t size, Py_ssize_t at, const uint8_t* may_end
) noexcept nogil:
    """Where the sentence that starts `at` ends. `may_end` tabulates `may_end_sentence`."""
    cdef uint32_t code
    cdef Py_ssize_t ahead
    while True:
        while at < size and not may_end[text[at]]:
            at += 1
        if at == size:
            return at
        code = decode(text, size, &at)
        ahead = at
        if at == size or code in (0x3002, 0xFF01, 0xFF0E, 0xFF1F, 0xFF61):
            return at
        if code in (c".", c"!", c"?"):
            code = decode(text, size, &ahead)
            if is_space(code):
                return at
        elif code == c"\n" or (code == c"\r" and text[at] != c"\n"):
            if starts_blank_line(text, size, at):
                return at
