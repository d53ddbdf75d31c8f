"""Ukkonen's band (1985): the distance of long strings, over only the diagonals that can still matter.

A cell is live if its value, plus its offset from the diagonal of the last cell, is within the limit. Values
never fall along a diagonal, so a dead diagonal stays dead and the band only narrows. Invariant: live cells
are exact, and every other cell computed is too high if anything. Rows go in strips of 512.
"""

from libc.stdint cimport int32_t, int64_t, uint32_t, uint64_t
from libc.string cimport memset

from ..common.interrupt cimport poll_interrupt
from ..common.memory cimport ensure_aligned, ensure_capacity
from ..text.string_view cimport Text
from .alphabet cimport alphabet_size, symbols_of
from .workspace cimport A_SYMBOLS, B_SYMBOLS, EDGES, STRIP_MASKS, Workspace


cdef extern from "distance/banded.h" nogil:
    enum:
        STRIP_WORDS
        STRIP_ROWS

    ctypedef struct StripCarry:
        int32_t not_hp, hn

    ctypedef struct BandStrip:
        const uint64_t* masks
        const uint32_t* symbols
        StripCarry* edges
        int64_t columns
        int unused_rows

    int word_place(int word)
    void sweep_strip "WIDEST(sweep_strip)"(int measure, const BandStrip* strip)

cdef enum:
    FIRST_SLACK = 256  # a narrower band saves little, as a strip is 512 columns wider than its band

cdef struct UkkonenBand:
    const uint32_t* columns  # symbols, with their margins
    Py_ssize_t column_count
    Py_ssize_t target  # the diagonal of the last cell: columns minus rows
    Py_ssize_t limit
    Py_ssize_t low, high  # the live diagonals
    # The last row swept: known from column `start`, where it is `value`, to column `stop`.
    Py_ssize_t row, start, stop, value
    Py_ssize_t least  # the lowest distance that this row leaves possible, if that is within the limit
    StripCarry* edges


cdef inline int horizontal_delta(const StripCarry* edges, Py_ssize_t column) noexcept nogil:
    """Return the change in the last row swept from `column` to the next."""
    return 1 - <int>edges[column].not_hp - <int>edges[column].hn


cdef inline void narrow_band(UkkonenBand* band) noexcept nogil:
    """Drop the diagonals that died in the last row swept."""
    cdef const StripCarry* edges = band.edges
    cdef Py_ssize_t goal = band.row + band.target, nearest = max(goal, band.start)
    cdef Py_ssize_t j = band.start, value = band.value, stop = band.stop, limit = band.limit
    while j < nearest and value + goal - j > limit:
        value += horizontal_delta(edges, j)
        j += 1
    if j > band.start:
        band.low = j - band.row
        band.start, band.value = j - 1, value - horizontal_delta(edges, j - 1)
    while j < nearest:
        value += horizontal_delta(edges, j)
        j += 1
    band.least = value + nearest - goal
    while j < stop and value + j - goal <= limit:
        value += horizontal_delta(edges, j)
        j += 1
    band.high = min(band.high, j - band.row)


cdef inline int add_strip(
    Workspace* workspace, int measure, UkkonenBand* band, const uint32_t* rows, int count, uint64_t* masks
) except -1 nogil:
    # One column more on each side leaves room for a swap across the strip's border.
    cdef Py_ssize_t stop = min(band.row + count + band.high + 1, band.column_count)
    cdef BandStrip strip
    cdef int i, word, unused = STRIP_ROWS - count
    cdef uint64_t* of_word
    cdef uint64_t bit
    while band.start < band.row + band.low - 1:
        band.value += horizontal_delta(band.edges, band.start)
        band.start += 1
    if band.stop < stop + STRIP_WORDS:
        memset(band.edges + band.stop, 0, sizeof(StripCarry) * (stop + STRIP_WORDS - band.stop))
    strip.masks = masks
    strip.symbols = band.columns + band.start
    strip.edges = band.edges + band.start
    strip.columns = stop - band.start
    strip.unused_rows = unused
    for word in range(unused >> 6, STRIP_WORDS):
        of_word = masks + word_place(word)
        bit = <uint64_t>1 << max(unused - 64 * word, 0)
        for i in range(max(64 * word - unused, 0), 64 * (word + 1) - unused):
            of_word[<size_t>rows[i] * STRIP_WORDS] |= bit
            bit += bit
    sweep_strip(measure, &strip)
    for word in range(unused >> 6, STRIP_WORDS):
        of_word = masks + word_place(word)
        for i in range(max(64 * word - unused, 0), 64 * (word + 1) - unused):
            of_word[<size_t>rows[i] * STRIP_WORDS] = 0
    band.row += count
    band.value += count
    band.stop = stop
    return poll_interrupt(&workspace.work, STRIP_WORDS * strip.columns + count)


cdef inline bint sweep_band(
    Workspace* workspace, int measure, UkkonenBand* band, const uint32_t* rows, Py_ssize_t count
) except -1 nogil:
    """Sweep the first `count` rows, given the band's first four fields. Return whether it is still live."""
    cdef uint64_t* masks = <uint64_t*>ensure_aligned(
        &workspace.buffers[STRIP_MASKS], 8 * STRIP_WORDS * alphabet_size(workspace)
    )
    cdef Py_ssize_t slack = (band.limit - max(band.target, -band.target)) // 2
    band.edges = <StripCarry*>ensure_capacity(
        &workspace.buffers[EDGES], sizeof(StripCarry) * (band.column_count + 2 * STRIP_WORDS)
    ) + <int>STRIP_WORDS
    band.low = min(band.target, 0) - slack
    band.high = max(band.target, 0) + slack
    band.row = band.start = band.stop = band.value = band.least = 0
    while band.row < count:
        # The short strip goes first, where its unused rows can copy the top row.
        add_strip(workspace, measure, band, rows + band.row, (count - band.row - 1) % STRIP_ROWS + 1, masks)
        narrow_band(band)
        if band.least > band.limit:
            return False
    return True


cdef inline Py_ssize_t banded_distance(
    Workspace* workspace, int measure, Text a, Text b, Py_ssize_t limit
) except -1 nogil:
    """Return the distance, or limit + 1. `a` is the longer, by no more than the limit.

    Tries a narrow band first, and widens it until the last cell is live.
    """
    cdef const uint32_t* rows = symbols_of(workspace, a, &workspace.buffers[A_SYMBOLS])
    cdef Py_ssize_t gap = a.size - b.size, slack = FIRST_SLACK if b.size > 2 * STRIP_ROWS else limit
    cdef double foreseen
    cdef UkkonenBand band
    band.columns = symbols_of(workspace, b, &workspace.buffers[B_SYMBOLS])
    band.column_count = b.size
    band.target = -gap
    while True:
        band.limit = min(gap + slack, limit)
        if sweep_band(workspace, measure, &band, rows, a.size):
            return band.least
        if band.limit == limit:
            return limit + 1
        # Expect edits to go on at the rate seen so far, but do not trust a burst of them too far.
        foreseen = 1.125 * (band.least - gap) * a.size / band.row
        slack = 8 * slack if foreseen > 24 * slack else <Py_ssize_t>max(foreseen, 2.0 * slack)
