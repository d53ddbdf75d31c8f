"""Chooses which rows of a matrix are scored together, and in lanes of which width.

Lanes of 1, 16 or 64 bits hold 256, 64 or 16 rows, and all run as long as the longest row. So the narrow ones
are fastest for many rows of one length, and the wide ones for few. The choice never changes an answer.
"""

from libc.stdint cimport int64_t, uint16_t, uint32_t
from libc.string cimport memmove

from ..common.memory cimport Buffer
from ..distance.metrics cimport INDEL, is_edit_distance
from ..distance.myers cimport WORD_ROWS
from ..text.column cimport Column
from ..text.string_view cimport Text, length_up_to
from .lanes cimport (
    BIT_LANES, LANE_ROWS, TRANSPOSED_LANES, U16_LANES, U64_LANES, WORDS_AT_ONCE, lanes_pay, words_for,
)

cdef enum:
    LONGEST_ROW = 20000  # beyond this the band of one pair is as fast
    LONGEST_NARROW_ROW = 1024  # in lanes of 1 or 16 bits
    LONGEST_U16_ROW = 256  # for a metric with no other lanes; beyond this Jaro's queues are as fast
    U16_VECTORS = 4  # hold the 64 lanes

# Costs for one character of a column, where one vector's step with carries to and from other words is 16.
# bench/fit_pairwise.py measures them.
cdef enum:
    U64_WORD_COST = 16  # each word of a vector of 4 rows that take several
    U16_WORD_COST = 17  # the same for a vector of 16 rows
    U64_ONLY_WORD_COST = 15  # if the rows take one word, which needs no carries
    U16_ONLY_WORD_COST = 13
    INDEL_SAVING = 3  # on an only word
    BITS_COST = 36  # 256 rows in bit lanes
    BITS_CHARACTER_COST = 6  # for each character of the longest
    BITS_CACHED_LENGTH = 128  # taller masks outgrow the cache, which adds length² / this

# The layouts of a group, from the widest lanes to the narrowest.
cdef enum:
    PAIR_BY_PAIR
    IN_U64
    IN_U16
    IN_BITS

cdef enum:
    ROW_POINTS
    ROW_MASKS
    ROW_COUNTS
    ROW_BUFFERS

# The next rows to be scored, of which the first `count` are the group.
cdef struct RowWindow:
    int known  # rows in the window
    int count, longest  # of the group
    int last_layout  # the narrowest that is worth trying
    Text texts[BIT_LANES]
    uint16_t lengths[BIT_LANES]  # or anything above LONGEST_ROW
    Buffer buffers[ROW_BUFFERS]
    uint16_t* slot_of  # (CODE_POINTS,); only the pages of the scripts in use are ever touched
    int slots
    const uint32_t* row_slots[BIT_LANES]  # of each row's characters


cdef inline void advance_window(
    RowWindow* rows, Column left, const int64_t* places, Py_ssize_t count
) noexcept nogil:
    """Drop the last group, and look ahead to as many of the `count` rows as the next one may take."""
    cdef int i, kept = rows.known - rows.count
    memmove(rows.texts, rows.texts + rows.count, kept * sizeof(Text))
    memmove(rows.lengths, rows.lengths + rows.count, kept * sizeof(uint16_t))
    rows.known = rows.count = min(count, <Py_ssize_t>BIT_LANES)
    for i in range(kept, rows.known):
        rows.texts[i] = left.text(places[i])
        rows.lengths[i] = length_up_to(rows.texts[i], LONGEST_ROW + 1)


cdef inline void take_rows(RowWindow* rows, int count) noexcept nogil:
    cdef int i
    rows.count, rows.longest = count, 0
    for i in range(count):
        rows.longest = max(rows.longest, rows.lengths[i])


cdef inline int plan_u16_group(RowWindow* rows) noexcept nogil:
    """Take rows until one is so much longer than the first that it would slow the others."""
    cdef int count = 0
    cdef int longest = min(LANE_ROWS * (2 * max(words_for(rows.lengths[0]), 1) + 1), LONGEST_U16_ROW)
    while count < min(rows.known, U16_LANES) and rows.lengths[count] <= longest:
        count += 1
    take_rows(rows, max(count, 1))
    # A few rows take one vector of the four, at about a third of the cost.
    count = max(count, min(3 * count, U16_LANES // 2))
    return IN_U16 if lanes_pay(count, max(words_for(rows.longest), 1)) else PAIR_BY_PAIR


cdef inline int plan_u64_group(RowWindow* rows) noexcept nogil:
    cdef int count = 0, most = min(rows.known, U64_LANES * WORDS_AT_ONCE)
    while count < most and rows.lengths[count] <= WORD_ROWS:
        count += 1
    if count < rows.known:
        count -= count % U64_LANES
    if not count:
        # Idle lanes cost least beside the shortest rows.
        most = (rows.known - 1) % U64_LANES + 1
        while count < most and rows.lengths[count] <= LONGEST_ROW:
            count += 1
    take_rows(rows, max(count, 1))
    return IN_U64 if count else PAIR_BY_PAIR


cdef inline int plan_group(RowWindow* rows, int code) noexcept nogil:
    """Choose the number of rows, and their layout, that cost least relative to 64-bit lanes."""
    if not is_edit_distance(code):
        return plan_u16_group(rows)
    cdef int saving = INDEL_SAVING if code == INDEL else 0
    cdef int i, length, longest = 1, cost, layout = IN_U64, count = 0
    # 64-bit lanes are costed a row at a time, so these are U64_LANES times too high. Only ratios count.
    cdef int64_t u64_cost = 0, best_cost = 1, best_u64_cost = U64_LANES
    for i in range(rows.known if rows.last_layout > IN_U64 and rows.known > TRANSPOSED_LANES else 0):
        length = rows.lengths[i]
        longest = max(longest, length)
        if longest > LONGEST_NARROW_ROW:
            break
        if length <= WORD_ROWS:
            u64_cost += U64_ONLY_WORD_COST - saving
        else:
            u64_cost += U64_WORD_COST * (1 + (length - 1) // WORD_ROWS)
        if i < U16_LANES:
            cost = U16_ONLY_WORD_COST - saving if longest <= LANE_ROWS else U16_WORD_COST * words_for(longest)
            cost *= U16_VECTORS
        elif rows.last_layout == IN_BITS:
            cost = BITS_COST + BITS_CHARACTER_COST * longest + longest * longest // BITS_CACHED_LENGTH
        else:
            break
        if cost * best_u64_cost < best_cost * u64_cost:
            layout = IN_U16 if i < U16_LANES else IN_BITS
            count, best_cost, best_u64_cost = i + 1, cost, u64_cost
    if layout == IN_U64:
        return plan_u64_group(rows)
    take_rows(rows, count)
    return layout
