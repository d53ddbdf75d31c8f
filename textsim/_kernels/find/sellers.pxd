"""Walks along the text with a column of the edit matrix, and stops where its last cell is within a limit.

The pattern's rows fill whole words, but for the low bits of the first. Only the words down to the last that
can hold a cell within the limit are computed (Ukkonen's cutoff, as in section 4 of Myers 1999).
"""

from libc.stdint cimport uint32_t, uint64_t

from ..common.interrupt cimport WorkCounter, poll_interrupt
from ..distance.metrics cimport LEVENSHTEIN
from ..distance.myers cimport WORD_ROWS, Carry, ColumnBits, match_mask, myers_start, myers_step, set_masks
from ..distance.workspace cimport MatchMasks
from ..text.string_view cimport UCS4, Text, make_text, part_of
from .characters cimport folded_at

cdef enum:
    NO_MORE = -1
    COLUMNS_AT_ONCE = 1 << 16  # between checks for Ctrl-C

cdef struct ColumnWord:
    ColumnBits rows
    Py_ssize_t distance  # in its last row

cdef struct Walk:
    Text text
    const uint32_t* entries  # see characters.pxd
    Py_ssize_t word_count
    int unused_rows
    ColumnWord* words  # shape (word_count,)
    WorkCounter work
    # Set by `start_walk`:
    const MatchMasks* masks  # shape (word_count,)
    Py_ssize_t at, stop, step, limit, last_word
    uint64_t is_free  # 1 if a substring may start anywhere, and 0 if only where the walk does


cdef inline void set_word_masks(const Walk* walk, MatchMasks* masks, Text pattern) noexcept nogil:
    cdef Py_ssize_t word, end
    for word in range(walk.word_count):
        end = WORD_ROWS * (word + 1) - walk.unused_rows
        set_masks(masks + word, part_of(pattern, max(end - WORD_ROWS, 0), end))


cdef inline void start_walk(
    Walk* walk, const MatchMasks* masks, Py_ssize_t start, Py_ssize_t stop, Py_ssize_t limit, bint is_free
) noexcept nogil:
    """Start between two characters. Going backwards needs the masks of the reversed pattern."""
    walk.masks, walk.at, walk.stop, walk.limit, walk.is_free = masks, start, stop, limit, is_free
    walk.step = 1 if start <= stop else -1
    walk.last_word = 0
    myers_start(&walk.words[0].rows, ~<uint64_t>0 << walk.unused_rows)
    walk.words[0].distance = WORD_ROWS - walk.unused_rows


cdef inline uint64_t mask_of(const MatchMasks* masks, uint32_t point) noexcept nogil:
    return match_mask(masks, make_text(&point, 1, UCS4), 0)


cdef inline void step_word(ColumnWord* word, uint64_t pm, Carry* carry) noexcept nogil:
    myers_step(LEVENSHTEIN, &word.rows, pm, carry)
    word.distance += 1 - <Py_ssize_t>(carry.not_hp + carry.hn)


cdef inline Carry step_first_word(const Walk* walk, ColumnWord* word, uint32_t point) noexcept nogil:
    """Unused rows copy the top row. To stay at 0 with it, they match every character."""
    cdef Carry carry = Carry(walk.is_free, 0, 0)
    cdef uint64_t wild = (walk.is_free << walk.unused_rows) - walk.is_free
    step_word(word, mask_of(walk.masks, point) << walk.unused_rows | wild, &carry)
    return carry


cdef inline Py_ssize_t next_in_one_word(Walk* walk) except -2 nogil:
    # Local copies stay in registers.
    cdef Walk own = walk[0]
    cdef ColumnWord word = own.words[0]
    cdef Py_ssize_t pause, at = own.at, behind = own.step < 0
    while at != own.stop:
        pause = at + own.step * min((own.stop - at) * own.step, <Py_ssize_t>COLUMNS_AT_ONCE)
        while at != pause:
            step_first_word(&own, &word, folded_at(own.entries, own.text, at - behind))
            at += own.step
            if word.distance <= own.limit:
                walk.work.steps += (at - walk.at) * own.step
                walk.at, own.words[0] = at, word
                return word.distance
        poll_interrupt(&walk.work, (at - walk.at) * own.step)
        walk.at = at
    return NO_MORE


cdef inline Py_ssize_t next_distance(Walk* walk) except -2 nogil:
    """Move `walk.at` to the next end of a substring within the limit. Return its distance, or NO_MORE."""
    if walk.word_count == 1:
        return next_in_one_word(walk)
    cdef ColumnWord* words = walk.words
    cdef Py_ssize_t word, last = walk.last_word
    cdef uint32_t point
    cdef Carry carry
    while walk.at != walk.stop:
        while last and words[last].distance > walk.limit + WORD_ROWS:
            last -= 1
        while last + 1 < walk.word_count and words[last].distance <= walk.limit:
            last += 1
            myers_start(&words[last].rows, ~<uint64_t>0)
            words[last].distance = words[last - 1].distance + WORD_ROWS
        point = folded_at(walk.entries, walk.text, walk.at - (walk.step < 0))
        walk.at += walk.step
        carry = step_first_word(walk, words, point)
        for word in range(1, last + 1):
            step_word(words + word, mask_of(walk.masks + word, point), &carry)
        poll_interrupt(&walk.work, last + 1)
        if last + 1 == walk.word_count and words[last].distance <= walk.limit:
            walk.last_word = last
            return words[last].distance
    return NO_MORE
