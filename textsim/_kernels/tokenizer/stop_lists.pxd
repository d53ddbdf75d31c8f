"""Chooses a document's stop lists by how many of its words each covers. The twin states the rule."""

from libc.stdint cimport int32_t, int64_t, uint8_t, uint64_t
from libc.string cimport memset

from ..common.simd cimport lowest_bit

cdef enum:
    TELLING_BIT = 63  # those below are the lists'
    SEVERAL_WORDS = 1  # in a chunk's foreign mask, which has no use for the bit of list 0
    LEAST_FURTHER_WORDS = 4
    FURTHER_SHARE = 10  # one word in this many


cdef struct Evidence:
    int32_t words[3]  # the first distinct words of a list that list 0 lacks
    int word_count
    int telling_count  # of the distinct ones among those; then of any


cdef inline void add_evidence(Evidence* evidence, int32_t word, bint is_telling) noexcept nogil:
    cdef int i
    for i in range(evidence.word_count):
        if evidence.words[i] == word:
            return
    evidence.telling_count |= is_telling and evidence.word_count == 3
    if evidence.word_count < 3:
        evidence.words[evidence.word_count] = word
        evidence.word_count += 1
        evidence.telling_count += is_telling


cdef inline bint is_convincing(const Evidence* evidence) noexcept nogil:
    return evidence.telling_count >= (1 if evidence.word_count == 3 else 2)


cdef inline uint64_t candidate_lists(
    const int32_t* chunks, Py_ssize_t size, const uint8_t* is_telling, const uint64_t* foreign
) noexcept nogil:
    """List 0 and those that a document may get. An English text seldom has two words of another list.

    A chunk's `foreign` joins the masks of its words that list 0 lacks, and SEVERAL_WORDS if they are several.
    """
    cdef uint64_t mask, told = 0, once = 0, twice = 0
    cdef uint8_t any_telling = 0
    cdef Py_ssize_t i
    for i in range(size):
        any_telling |= is_telling[chunks[i]]
    for i in range(size if any_telling else 0):
        mask = foreign[chunks[i]]
        told |= mask & -(mask >> TELLING_BIT)
        twice |= mask & (once | -(mask & SEVERAL_WORDS))
        once |= mask
    return told & twice & ~(<uint64_t>1 << TELLING_BIT) | 1


cdef inline uint64_t choose_lists(
    const int32_t* words, Py_ssize_t size, const uint64_t* masks, uint64_t candidates
) noexcept nogil:
    """The bits of a document's lists."""
    cdef uint64_t chosen = 0, best
    while True:
        best = best_list(words, size, masks, candidates, chosen)
        if not best:
            return chosen
        chosen |= best


cdef inline uint64_t best_list(
    const int32_t* words, Py_ssize_t size, const uint64_t* masks, uint64_t candidates, uint64_t chosen
) noexcept nogil:
    """The bit of the next list to choose, or 0 for none."""
    cdef uint64_t mask, bits
    cdef uint64_t counting = <uint64_t>1 << TELLING_BIT | 1 if chosen else ~(<uint64_t>0)
    cdef int64_t covered[TELLING_BIT]
    cdef Evidence evidence[TELLING_BIT]
    cdef Py_ssize_t i
    cdef int number, best = 0
    memset(covered, 0, sizeof(covered))
    memset(evidence, 0, sizeof(evidence))
    for i in range(size):
        mask = masks[words[i]]
        bits = mask & candidates & -<uint64_t>((mask & counting != 0) & (mask & chosen == 0))
        covered[0] += bits & 1
        bits &= ~(<uint64_t>1)
        while bits:
            number = lowest_bit(bits)
            covered[number] += 1
            if not mask & 1:
                add_evidence(&evidence[number], words[i], mask >> TELLING_BIT)
            bits &= bits - 1
    for number in range(1, TELLING_BIT):
        if is_convincing(&evidence[number]) and covered[number] > covered[best]:
            best = number
    if chosen and (covered[best] < LEAST_FURTHER_WORDS or covered[best] * FURTHER_SHARE < size):
        return 0
    return <uint64_t>1 << best
