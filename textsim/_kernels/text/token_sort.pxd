"""Sorts the words of a UTF-8 text, whose bytes are in the same order as its code points.

A merge sort over short runs sorted by insertion, which Ctrl-C can stop at any length.
"""

from libc.stdint cimport uint8_t, uint64_t
from libc.string cimport memcmp, memcpy

from textsim._kernels.common.interrupt cimport allow_interrupt
from textsim._kernels.common.memory cimport Buffer, ensure_capacity

cdef enum:
    RUN = 16
    WORDS_BETWEEN_CHECKS = 1 << 18

cdef struct Word:
    uint64_t key  # its first eight bytes, the first on top
    const uint8_t* data
    Py_ssize_t size


cdef inline bint sorts_before(const Word* a, const Word* b) noexcept nogil:
    if a.key != b.key:
        return a.key < b.key
    cdef int order = memcmp(a.data, b.data, min(a.size, b.size))
    return order < 0 if order else a.size < b.size


cdef inline Word word_at(const uint8_t* data) noexcept nogil:
    cdef Word word = Word(0, data, 0)
    while data[word.size] != b" ":
        if word.size < 8:
            word.key |= <uint64_t>data[word.size] << 56 - 8 * word.size
        word.size += 1
    return word


cdef inline int merge_runs(const Word* words, Py_ssize_t count, Py_ssize_t run, Word* merged) except -1 nogil:
    cdef Py_ssize_t place, left = 0, middle = 0, right = 0, stop = 0
    for place in range(count):
        if place == stop:
            left, middle, stop = place, min(place + run, count), min(place + 2 * run, count)
            right = middle
        if left == middle or right < stop and sorts_before(words + right, words + left):
            merged[place] = words[right]
            right += 1
        else:
            merged[place] = words[left]
            left += 1
        allow_interrupt(place, WORDS_BETWEEN_CHECKS)
    return 0


cdef inline int sort_words(uint8_t* text, Py_ssize_t size, Buffer* spares) except -1 nogil:
    """Sort single-spaced words in place. Uses the byte after them, and two spare buffers."""
    cdef uint8_t* copy = <uint8_t*>memcpy(ensure_capacity(spares, size + 1), text, size)
    cdef Word* words = NULL
    cdef Word word
    cdef Py_ssize_t count = 0, at = 0, place, run = RUN
    copy[size] = b" "
    while at < size:
        words = <Word*>ensure_capacity(spares + 1, 2 * (count + 1) * sizeof(Word))
        word = word_at(copy + at)
        place = count
        while place % RUN and sorts_before(&word, words + place - 1):
            words[place] = words[place - 1]
            place -= 1
        words[place] = word
        allow_interrupt(count, WORDS_BETWEEN_CHECKS)
        at += word.size + 1
        count += 1
    cdef Word* merged = words + count
    while run < count:
        merge_runs(words, count, run, merged)
        words, merged, run = merged, words, 2 * run
    for place in range(count if count > 1 else 0):
        memcpy(text, words[place].data, words[place].size + 1)
        text += words[place].size + 1
        allow_interrupt(place, WORDS_BETWEEN_CHECKS)
    return 0
