"""Chooses which rows of a matrix are scored together, and in lanes of which width.

Lanes of 1, 16 or 64 bits hold 256, 64 or 16 rows, and all run as long as the longest row. So the narrow ones
are fastest for many rows of one length, and the wide ones for few. The choice never changes an answer.
"""

from libc.stdint cimport int64_t, uint16_t, uint32_t
from libc.string cimport memmove

from textsim._kernels.common.memory cimport Buffer
from textsim._kernels.distance.metrics cimport INDEL, Metric
from textsim._kernels.distance.myers cimport WORD_ROWS
from textsim._kernels.pairwise.lanes cimport (
    BIT_LANES,
    LANE_ROWS,
    LANES,
    LANES_TURNED,
    WORD_LANES,
    WORDS_AT_ONCE,
    lanes_pay,
    words_for,
)
from textsim._kernels.text.column cimport Column
from textsim._kernels.text.string_view cimport Text, length_up_to

cdef enum:
    LONGEST_ROW = 20000  # beyond this the band of one pair is as fast
    LONGEST_NARROW_ROW = 1024  # in lanes of 1 or 16 bits
    LONGEST_JARO_ROW = 256  # and so is linear-time matching

# Where a group's rows go.
cdef enum:
    ALONE
    IN_WORDS
    IN_SHORTS
    IN_BITS

cdef enum:
    ROW_POINTS
    MASKS
    COUNTED
    ROW_BUFFERS

# The next rows to be scored, of which the first `count` are the group.
cdef struct Rows:
    int known, count, longest
    int last_way  # that is worth trying
    Text texts[BIT_LANES]
    uint16_t lengths[BIT_LANES]  # or anything above LONGEST_ROW
    Buffer buffers[ROW_BUFFERS]
    uint16_t* slot_of  # by code point; only the pages of the scripts in use are ever touched
    int slots
    const uint32_t* row_slots[BIT_LANES]  # of each row's characters


cdef inline void read_on(Rows* rows, Column left, const int64_t* places, Py_ssize_t count) noexcept nogil:
    """Drop the last group, and look ahead to as many of the `count` rows as the next one may take."""
    cdef int i, kept = rows.known - rows.count
    memmove(rows.texts, rows.texts + rows.count, kept * sizeof(Text))
    memmove(rows.lengths, rows.lengths + rows.count, kept * sizeof(uint16_t))
    rows.known = rows.count = min(count, <Py_ssize_t>BIT_LANES)
    for i in range(kept, rows.known):
        rows.texts[i] = left.text(places[i])
        rows.lengths[i] = length_up_to(rows.texts[i], LONGEST_ROW + 1)


cdef inline void take_rows(Rows* rows, int count) noexcept nogil:
    cdef int i
    rows.count, rows.longest = count, 0
    for i in range(count):
        rows.longest = max(rows.longest, rows.lengths[i])


cdef inline int plan_jaro_group(Rows* rows) noexcept nogil:
    """Take rows until one is so much longer than the first that it would slow the others."""
    cdef int count = 0
    cdef int longest = min(LANE_ROWS * (2 * max(words_for(rows.lengths[0]), 1) + 1), LONGEST_JARO_ROW)
    while count < min(rows.known, LANES) and rows.lengths[count] <= longest:
        count += 1
    take_rows(rows, max(count, 1))
    # A few rows take one vector of the four, at about a third of the cost.
    count = max(count, min(3 * count, LANES // 2))
    return IN_SHORTS if lanes_pay(count, max(words_for(rows.longest), 1)) else ALONE


cdef inline int plan_word_group(Rows* rows) noexcept nogil:
    cdef int count = 0, most = min(rows.known, WORD_LANES * WORDS_AT_ONCE)
    while count < most and rows.lengths[count] <= WORD_ROWS:
        count += 1
    if count < rows.known:
        count -= count % WORD_LANES
    if not count:
        # Idle lanes cost least beside the shortest rows.
        most = (rows.known - 1) % WORD_LANES + 1
        while count < most and rows.lengths[count] <= LONGEST_ROW:
            count += 1
    take_rows(rows, max(count, 1))
    return IN_WORDS if count else ALONE


cdef inline int plan_group(Rows* rows, const Metric* metric) noexcept nogil:
    """Choose the number of rows, and their lanes, that save most against 64-bit lanes."""
    if not metric.has_distance:
        return plan_jaro_group(rows)
    # Costs are for one character of a column. A vector's step with carries to and from other words is 16.
    cdef int lone_step = 8 if metric.code == INDEL else 11, length, longest = 1, in_words = 0, cost
    cdef int i, way = IN_WORDS, count = 0, best_cost = 1, best_in_words = 1
    for i in range(rows.known if rows.last_way > IN_WORDS and rows.known > LANES_TURNED else 0):
        length = rows.lengths[i]
        longest = max(longest, length)
        if longest > LONGEST_NARROW_ROW:
            break
        in_words += lone_step + 4 if length <= WORD_ROWS else 16 * (1 + (length - 1) // WORD_ROWS)  # by four
        if i < LANES:
            cost = 4 * (lone_step + 2 if longest <= LANE_ROWS else 17 * words_for(longest))
        elif rows.last_way == IN_BITS:
            cost = 6 * (longest + 6) + longest * longest // 128  # tall masks outgrow the cache
        else:
            break
        if 4 * cost * <int64_t>best_in_words < best_cost * <int64_t>in_words:
            way = IN_SHORTS if i < LANES else IN_BITS
            count, best_cost, best_in_words = i + 1, 4 * cost, in_words
    if way == IN_WORDS:
        return plan_word_group(rows)
    take_rows(rows, count)
    return way
