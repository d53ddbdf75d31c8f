"""Chooses a document's stop lists by how many of its words each covers. The twin states the rule."""

from libc.stdint cimport int32_t, int64_t, uint64_t
from libc.string cimport memset

from ..common.simd cimport lowest_bit

cdef enum:
    TELLING_BIT = 63  # those below are the lists'
    LEAST_FURTHER_WORDS = 4
    FURTHER_SHARE = 10  # one word in this many


cdef inline uint64_t choose_lists(
    const int32_t* words, Py_ssize_t start, Py_ssize_t stop, const uint64_t* masks
) noexcept nogil:
    """The bits of the lists for words[start:stop]."""
    cdef Py_ssize_t i
    cdef uint64_t seen = 0, chosen = 0, best
    for i in range(start, stop):
        seen |= masks[words[i]]
    if not seen >> TELLING_BIT:
        return 1
    while True:
        best = best_list(words, start, stop, masks, chosen)
        if not best:
            return chosen
        chosen |= best


cdef inline uint64_t best_list(
    const int32_t* words, Py_ssize_t start, Py_ssize_t stop, const uint64_t* masks, uint64_t chosen
) noexcept nogil:
    """The bit of the next list to choose, or 0 for none."""
    cdef uint64_t mask, bits, told = 0, once = 0, twice = 0, lists = (<uint64_t>1 << TELLING_BIT) - 1
    cdef int64_t covered[TELLING_BIT]
    cdef int32_t first_words[TELLING_BIT]
    cdef Py_ssize_t i
    cdef int number, best = 0
    memset(covered, 0, sizeof(covered))
    for i in range(start, stop):
        mask = masks[words[i]]
        bits = 0 if mask & chosen or (chosen and not (mask & 1 or mask >> TELLING_BIT)) else mask & lists
        told |= bits if mask >> TELLING_BIT and not mask & 1 else 0
        while bits:
            number = lowest_bit(bits)
            covered[number] += 1
            if not mask & 1:
                if not once >> number & 1:
                    once, first_words[number] = once | <uint64_t>1 << number, words[i]
                twice |= <uint64_t>(first_words[number] != words[i]) << number
            bits &= bits - 1
    for number in range(1, TELLING_BIT):
        if (told & twice) >> number & 1 and covered[number] > covered[best]:
            best = number
    if chosen and (covered[best] < LEAST_FURTHER_WORDS or covered[best] * FURTHER_SHARE < stop - start):
        return 0
    return <uint64_t>1 << best
