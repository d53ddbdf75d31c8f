"""Sorts the words of a UTF-8 text, whose bytes are in the same order as its code points.

A bottom-up merge sort, over short runs that are sorted by insertion.
"""

from libc.stdint cimport uint8_t, uint64_t
from libc.string cimport memcmp, memcpy

from ..common.interrupt cimport WorkCounter, poll_interrupt
from ..common.memory cimport Buffer, ensure_capacity

cdef enum:
    INSERTION_RUN = 16

cdef struct KeyedWord:
    uint64_t key  # its first eight bytes as a big-endian number, which decides most comparisons
    const uint8_t* data
    Py_ssize_t size


cdef inline bint sorts_before(const KeyedWord* a, const KeyedWord* b) noexcept nogil:
    if a.key != b.key:
        return a.key < b.key
    cdef int order = memcmp(a.data, b.data, min(a.size, b.size))
    return order < 0 if order else a.size < b.size


cdef inline KeyedWord word_at(const uint8_t* data) noexcept nogil:
    cdef KeyedWord word = KeyedWord(0, data, 0)
    while data[word.size] != b" ":
        if word.size < 8:
            word.key |= <uint64_t>data[word.size] << 56 - 8 * word.size
        word.size += 1
    return word


cdef inline void merge_runs(
    const KeyedWord* words, Py_ssize_t count, Py_ssize_t run, KeyedWord* merged
) noexcept nogil:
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


cdef inline int sort_words(uint8_t* text, Py_ssize_t size, Buffer* spares, WorkCounter* work) except -1 nogil:
    """Sort single-spaced words in place. Uses the byte after them, and two spare buffers."""
    cdef uint8_t* copy = <uint8_t*>memcpy(ensure_capacity(spares, size + 1), text, size)
    cdef KeyedWord* words = NULL
    cdef KeyedWord word
    cdef Py_ssize_t count = 0, at = 0, place, run = INSERTION_RUN
    copy[size] = b" "
    while at < size:
        words = <KeyedWord*>ensure_capacity(spares + 1, 2 * (count + 1) * sizeof(KeyedWord))
        word = word_at(copy + at)
        place = count
        while place % INSERTION_RUN and sorts_before(&word, words + place - 1):
            words[place] = words[place - 1]
            place -= 1
        words[place] = word
        at += word.size + 1
        count += 1
    cdef KeyedWord* merged = words + count
    while run < count:
        merge_runs(words, count, run, merged)
        words, merged, run = merged, words, 2 * run
        poll_interrupt(work, count)
    for place in range(count if count > 1 else 0):
        memcpy(text, words[place].data, words[place].size + 1)
        text += words[place].size + 1
    return 0
