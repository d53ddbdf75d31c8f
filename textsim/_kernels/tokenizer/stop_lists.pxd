"""Chooses a document's stop lists by how many of its words each covers. The twin states the rule."""

from libc.stdint cimport int32_t, int64_t, uint64_t

cdef enum:
    TELLING_BIT = 63  # those below are the lists'
    LEAST_FURTHER_WORDS = 4
    FURTHER_SHARE = 10  # one word in this many


cdef struct Word:
    uint64_t mask
    int32_t times  # in the document at hand
    int32_t number  # among the words that are kept, or -1 so far


cdef inline uint64_t choose_lists(
    const Word* words, const int32_t* found, Py_ssize_t count, Py_ssize_t size, Word* listed
) noexcept nogil:
    """The bits of the lists for a document of `size` words, of which `found` has the `count` distinct ones.

    listed: work array of shape (count,)
    """
    cdef uint64_t mask, best, chosen = 0, told = 0, once = 0, twice = 0
    cdef Py_ssize_t i, distinct = 0
    for i in range(count):
        listed[distinct] = words[found[i]]
        distinct += words[found[i]].mask != 0
    # A list needs a telling word and another that list 0 lacks, which an English text seldom has.
    for i in range(distinct):
        mask = listed[i].mask & (listed[i].mask & 1) - 1
        told |= mask & -(mask >> TELLING_BIT)
        twice |= mask & once
        once |= mask
    cdef uint64_t candidates = told & twice & ~(<uint64_t>1 << TELLING_BIT)
    if not candidates:
        return 1
    best = best_list(listed, distinct, candidates, 0)
    while best:
        chosen, count, distinct = chosen | best, distinct, 0
        for i in range(count):
            mask, listed[distinct] = listed[i].mask, listed[i]
            distinct += (mask & chosen == 0) & (mask & (<uint64_t>1 << TELLING_BIT | 1) != 0)
        count = max(<Py_ssize_t>LEAST_FURTHER_WORDS, (size + FURTHER_SHARE - 1) // FURTHER_SHARE)
        best = best_list(listed, distinct, candidates & ~chosen, count)
    return chosen


cdef inline uint64_t best_list(
    const Word* listed, Py_ssize_t count, uint64_t candidates, int64_t least
) noexcept nogil:
    """The bit of the list that covers most words, or 0 if those are fewer than `least`."""
    cdef uint64_t bit, best = 0
    cdef int64_t covered
    cdef Py_ssize_t i
    candidates |= 1
    while candidates:
        bit, candidates, covered = candidates & -candidates, candidates & (candidates - 1), 0
        for i in range(count):
            covered += listed[i].times & -<int64_t>(listed[i].mask & bit != 0)
        if covered >= least and (bit == 1 or is_convincing(listed, count, bit)):
            best, least = bit, covered + 1
    return best


cdef inline bint is_convincing(const Word* listed, Py_ssize_t count, uint64_t bit) noexcept nogil:
    cdef Py_ssize_t i, own = 0, telling = 0
    for i in range(count):
        if listed[i].mask & (bit | 1) == bit:
            own += 1
            telling += listed[i].mask >> TELLING_BIT
            if telling >= (1 if own > 2 else 2):
                return True
    return False
