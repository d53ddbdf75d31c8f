"""Myers' distance for a pattern of 1 to 128 characters, whose column of the edit matrix is one word or two.

A character's match mask is the AND of one mask for each of its three bytes, which is exact for any script and
needs no hashing. Invariant: the masks are all zero between pairs; undoing them is cheaper than clearing them.
"""

from libc.stdint cimport uint8_t, uint16_t, uint32_t, uint64_t

from ..text.string_view cimport LATIN1, UCS2, UCS4, Text, part_of, point_at
from .metrics cimport DAMERAU, INDEL, LEVENSHTEIN, OSA
from .workspace cimport MatchMasks


cdef extern from "distance/myers_step.h" nogil:
    ctypedef struct ColumnBits "word_ColumnBits":
        uint64_t vp, vn

    ctypedef struct Carry "word_Carry":
        uint64_t not_hp, hn, swap

    void myers_start "word_start"(ColumnBits* rows, uint64_t in_use)
    void myers_step "word_step"(int measure, ColumnBits* rows, uint64_t pm, Carry* carry)
    void step_both(int measure, ColumnBits* upper, ColumnBits* lower, uint64_t upper_pm, uint64_t lower_pm)

cdef enum:
    WORD_ROWS = 64


cdef inline uint64_t first_rows(Py_ssize_t count) noexcept nogil:
    """Return a word with its `count` lowest bits set, from 1 to 64."""
    return ~<uint64_t>0 >> (WORD_ROWS - count)


cdef inline void set_masks(MatchMasks* masks, Text pattern) noexcept nogil:
    cdef Py_ssize_t i
    cdef uint64_t row = 1
    cdef uint32_t point
    if pattern.kind == LATIN1:
        for i in range(pattern.size):
            masks.of[0][(<const uint8_t*>pattern.data)[i]] |= row
            row += row
        masks.of[1][0] = masks.of[2][0] = ~<uint64_t>0
        return
    masks.of[2][0] = 0 if pattern.kind == UCS4 else ~<uint64_t>0
    for i in range(pattern.size):
        point = point_at(pattern, i)
        masks.of[0][point & 0xFF] |= row
        masks.of[1][point >> 8 & 0xFF] |= row
        if pattern.kind == UCS4:
            masks.of[2][point >> 16] |= row
        row += row


cdef inline void clear_masks(MatchMasks* masks, Text pattern) noexcept nogil:
    cdef Py_ssize_t i
    cdef uint32_t point
    if pattern.kind == LATIN1:
        for i in range(pattern.size):
            masks.of[0][(<const uint8_t*>pattern.data)[i]] = 0
    else:
        for i in range(pattern.size):
            point = point_at(pattern, i)
            masks.of[0][point & 0xFF] = 0
            masks.of[1][point >> 8 & 0xFF] = 0
            masks.of[2][point >> 16] = 0
    masks.of[1][0] = masks.of[2][0] = 0


cdef inline uint64_t match_mask(const MatchMasks* masks, Text text, Py_ssize_t j) noexcept nogil:
    cdef uint32_t point
    if text.kind == LATIN1:
        return masks.of[0][(<const uint8_t*>text.data)[j]] & (masks.of[1][0] & masks.of[2][0])
    point = (<const uint16_t*>text.data)[j] if text.kind == UCS2 else (<const uint32_t*>text.data)[j]
    return masks.of[0][point & 0xFF] & masks.of[1][point >> 8 & 0xFF] & masks.of[2][point >> 16]


cdef inline void step_from_top(int measure, ColumnBits* rows, uint64_t pm) noexcept nogil:
    cdef Carry top = Carry(0, 0, 0)
    myers_step(measure, rows, pm, &top)


cdef inline Py_ssize_t bits_in_both(uint64_t a, uint64_t b) noexcept nogil:
    """Count the set bits of two words: baseline x86-64 has no instruction for it."""
    a -= a >> 1 & 0x5555555555555555ULL
    b -= b >> 1 & 0x5555555555555555ULL
    a = (a & 0x3333333333333333ULL) + (a >> 2 & 0x3333333333333333ULL)
    a += (b & 0x3333333333333333ULL) + (b >> 2 & 0x3333333333333333ULL)
    a = (a & 0x0F0F0F0F0F0F0F0FULL) + (a >> 4 & 0x0F0F0F0F0F0F0F0FULL)
    return a * 0x0101010101010101ULL >> 56


cdef inline Py_ssize_t myers_one_word(MatchMasks* masks, int measure, Text pattern, Text text) noexcept nogil:
    cdef Py_ssize_t j
    cdef uint64_t in_use = first_rows(pattern.size)
    cdef ColumnBits rows
    set_masks(masks, pattern)
    myers_start(&rows, ~<uint64_t>0)
    if measure == LEVENSHTEIN:
        for j in range(text.size):
            step_from_top(LEVENSHTEIN, &rows, match_mask(masks, text, j))
    elif measure == OSA:
        for j in range(text.size):
            step_from_top(OSA, &rows, match_mask(masks, text, j))
    elif measure == DAMERAU:
        for j in range(text.size):
            step_from_top(DAMERAU, &rows, match_mask(masks, text, j))
    else:
        for j in range(text.size):
            step_from_top(INDEL, &rows, match_mask(masks, text, j))
    clear_masks(masks, pattern)
    # The last column starts at the text's length, and each row adds its VP and subtracts its VN.
    return text.size - pattern.size + bits_in_both(rows.vp & in_use, ~rows.vn & in_use)


cdef inline Py_ssize_t myers_two_words(
    MatchMasks* masks, int measure, Text pattern, Text text
) noexcept nogil:
    cdef Text first = part_of(pattern, 0, WORD_ROWS), second = part_of(pattern, WORD_ROWS, pattern.size)
    cdef Py_ssize_t j
    cdef uint64_t in_use = first_rows(second.size)
    cdef ColumnBits upper, lower
    set_masks(masks, first)
    set_masks(masks + 1, second)
    myers_start(&upper, ~<uint64_t>0)
    myers_start(&lower, ~<uint64_t>0)
    # A loop for each measure: testing it in each step is a fifth slower.
    if measure == LEVENSHTEIN:
        for j in range(text.size):
            step_both(LEVENSHTEIN, &upper, &lower, match_mask(masks, text, j), match_mask(masks + 1, text, j))
    elif measure == OSA:
        for j in range(text.size):
            step_both(OSA, &upper, &lower, match_mask(masks, text, j), match_mask(masks + 1, text, j))
    elif measure == DAMERAU:
        for j in range(text.size):
            step_both(DAMERAU, &upper, &lower, match_mask(masks, text, j), match_mask(masks + 1, text, j))
    else:
        for j in range(text.size):
            step_both(INDEL, &upper, &lower, match_mask(masks, text, j), match_mask(masks + 1, text, j))
    clear_masks(masks, first)
    clear_masks(masks + 1, second)
    return (
        text.size - pattern.size + bits_in_both(upper.vp, ~upper.vn)
        + bits_in_both(lower.vp & in_use, ~lower.vn & in_use)
    )
