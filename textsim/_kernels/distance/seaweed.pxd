"""The partial ratio: the best indel score of a needle against a window of a haystack that is no shorter.

A window is as long as the needle, or is a shorter beginning or end of the haystack. Seaweed combing gives the
longest common subsequence of the needle with every window at once, in one pass over the matrix.

A seaweed enters at the left of each row i, labelled -1 - i, and at the top of each column j, labelled j. Two
meet in each cell. They cross, unless the characters match or they have crossed before. Column j then adds one
to the subsequence of a window from s if the label that leaves it at the bottom is below s.
"""

from libc.stdint cimport INT32_MAX, int16_t, int32_t, int64_t, uint8_t, uint16_t, uint32_t
from libc.string cimport memset

from ..common.interrupt cimport poll_interrupt
from ..common.memory cimport ensure_capacity
from ..text.string_view cimport LATIN1, UCS2, Text, are_identical, part_of
from ..text.utf8 cimport CodeUnit
from .alphabet cimport alphabet_size, symbols_of
from .workspace cimport A_SYMBOLS, B_SYMBOLS, FIRST_SPARE, Workspace


cdef extern from "distance/seaweed.h" nogil:
    enum:
        BLOCK_ROWS
        BLOCK_COLUMNS
        SEAWEED_LANES
        LONGEST_LANE_NEEDLE
        LONGEST_LANE_HAYSTACK

    ctypedef struct SeaweedBlock:
        const uint32_t* needle
        const uint32_t* haystack
        int32_t* across
        int32_t* down
        int rows, columns
        int64_t stop

    ctypedef struct SeaweedLanes:
        uint16_t** needles
        uint16_t** haystacks
        int16_t* needle_size
        int16_t* haystack_size
        int16_t* is_cut_before
        int16_t* is_cut_after
        int16_t* common
        int16_t* span

    void comb_narrow_block "WIDEST(comb_narrow_block)"(const SeaweedBlock* block)
    void comb_wide_block "WIDEST(comb_wide_block)"(const SeaweedBlock* block)
    int comb_lanes "WIDEST_VECTOR(comb_lanes)"(SeaweedLanes* lanes, int rows, int columns)

cdef enum:
    WHOLE = 1000  # weights are in thousandths, so that a weighted score is one correctly rounded division
    NARROW_LABELS = 1 << 15  # how many a block of 16-bit labels tells apart
    NARROW_SYMBOLS = (1 << 16) - 2  # the other two are its padding

# Pairs that wait to be combed together. Each raises its score when the batch is run.
cdef struct PartialBatch:
    SeaweedLanes lanes
    double* scores[SEAWEED_LANES]
    int weights[SEAWEED_LANES]
    int count, rows, columns


cdef inline double weighted(Py_ssize_t kept, Py_ssize_t span, int weight) noexcept nogil:
    """The score of `kept` characters in `span`. Two empty texts are equal."""
    return <double>(kept * weight) / (span * WHOLE) if span else <double>weight / WHOLE


cdef inline double best_window(
    const int32_t* labels, Py_ssize_t m, Py_ssize_t n, int32_t* changes, int weight
) noexcept nogil:
    """`labels` has shape (n,), and `changes` is a work array of shape (n + 1,)."""
    cdef Py_ssize_t j, span, common = 0, best = 0, best_span = 1
    memset(changes, 0, (n + 1) * sizeof(int32_t))
    for j in range(n):  # the windows that column j adds to start after its label, and hold the column
        changes[max(labels[j] + 1, j + 1 - m, 0)] += 1
        changes[j + 1] -= 1
    for j in range(m):
        common += labels[j] < 0
        if common * best_span > best * (m + j + 1):
            best, best_span = common, m + j + 1
    common = 0
    for j in range(n):
        common, span = common + changes[j], m + min(m, n - j)
        if common * best_span > best * span:
            best, best_span = common, span
    return weighted(2 * best, best_span, weight)


cdef inline int comb(
    Workspace* workspace, Text needle, Text haystack, int32_t* across, int32_t* down
) except -1 nogil:
    """Find the labels that leave each row and column. One too low to tell windows apart may be raised."""
    cdef Py_ssize_t i, top, left = 0, m = needle.size, n = haystack.size
    cdef const uint32_t* rows = symbols_of(workspace, needle, &workspace.buffers[A_SYMBOLS])
    cdef const uint32_t* columns = symbols_of(workspace, haystack, &workspace.buffers[B_SYMBOLS])
    # Only labels within a window's length of a block matter, unless the texts are also to change places.
    cdef Py_ssize_t labels = m + (n if m == n else <Py_ssize_t>BLOCK_COLUMNS)
    cdef bint is_narrow = labels < NARROW_LABELS and alphabet_size(workspace) <= NARROW_SYMBOLS
    cdef SeaweedBlock block
    for i in range(m):
        across[i] = -1 - i
    for i in range(n):
        down[i] = i
    while left < n:
        block.haystack, block.down = columns + left, down + left
        block.columns = min(n - left, <Py_ssize_t>BLOCK_COLUMNS)
        block.stop = left = left + block.columns
        top = 0
        while top < m:
            block.needle, block.across = rows + top, across + top
            block.rows = min(m - top, <Py_ssize_t>BLOCK_ROWS)
            top += block.rows
            if is_narrow:
                comb_narrow_block(&block)
            else:
                comb_wide_block(&block)
            poll_interrupt(&workspace.work, block.columns * (block.rows // 8 + 1))
    return 0


cdef inline double partial_ratio(
    Workspace* workspace, Text needle, Text haystack, int weight
) except -1 nogil:
    """Score one pair in linear memory. The needle is not empty."""
    cdef Py_ssize_t i, m = needle.size, n = haystack.size
    if are_identical(needle, haystack):
        return weighted(1, 1, weight)
    if n > INT32_MAX:
        with gil:
            raise OverflowError("the partial ratio takes texts of at most 2,147,483,647 characters")
    cdef Py_ssize_t size = (m + 2 * n + 1) * sizeof(int32_t)
    cdef int32_t* down = <int32_t*>ensure_capacity(&workspace.buffers[FIRST_SPARE], size)
    cdef int32_t* across = down + n
    cdef int32_t* changes = across + m
    comb(workspace, needle, haystack, across, down)
    cdef double score = best_window(down, m, n, changes, weight)
    if m < n:
        return score
    # Either text may be the needle. The labels that leave at the right tell of the other way round.
    for i in range(m):
        down[i] = -1 - across[i]
    return max(score, best_window(down, m, n, changes, weight))


cdef inline int run_batch(Workspace* workspace, PartialBatch* batch) except -1 nogil:
    """Score the waiting pairs, if there are any."""
    cdef int lane, count = batch.count, cells = batch.rows * batch.columns
    cdef double score
    if not count:
        return 0
    comb_lanes(&batch.lanes, batch.rows, batch.columns)
    batch.count = batch.rows = batch.columns = 0
    for lane in range(count):
        score = weighted(2 * batch.lanes.common[lane], batch.lanes.span[lane], batch.weights[lane])
        batch.scores[lane][0] = max(batch.scores[lane][0], score)
    return poll_interrupt(&workspace.work, cells // 2)


cdef inline void copy_units(const CodeUnit* units, Py_ssize_t size, uint16_t* lane) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(size):
        lane[i * SEAWEED_LANES] = <uint16_t>units[i]


cdef inline void copy_to_lane(Text text, uint16_t* lane) noexcept nogil:
    if text.kind == LATIN1:
        copy_units(<const uint8_t*>text.data, text.size, lane)
    elif text.kind == UCS2:
        copy_units(<const uint16_t*>text.data, text.size, lane)
    else:
        copy_units(<const uint32_t*>text.data, text.size, lane)


cdef inline int add_to_batch(
    Workspace* workspace, PartialBatch* batch, Text needle, Text haystack, Py_ssize_t pieces, int weight,
    double* score,
) except -1 nogil:
    """Add a pair whose needle and characters fit the lanes. Only this way round is scored.

    The haystack takes about `pieces` lanes, or more if it is long. Each window lies whole in one of them.
    """
    cdef Py_ssize_t start = 0, stop = 0, size = haystack.size, overlap = needle.size - 1
    cdef int lane
    if pieces > 1:
        size = (size - needle.size) // pieces + needle.size
    size = min(size, <Py_ssize_t>LONGEST_LANE_HAYSTACK)
    while stop < haystack.size and score[0] * WHOLE < weight:
        lane, stop = batch.count, min(start + size, haystack.size)
        copy_to_lane(needle, &batch.lanes.needles[0][lane])
        copy_to_lane(part_of(haystack, start, stop), &batch.lanes.haystacks[0][lane])
        batch.lanes.needle_size[lane], batch.lanes.haystack_size[lane] = needle.size, stop - start
        batch.lanes.is_cut_before[lane] = -1 if start else 0
        batch.lanes.is_cut_after[lane] = -1 if stop < haystack.size else 0
        batch.rows, batch.columns = max(batch.rows, needle.size), max(batch.columns, stop - start)
        batch.scores[lane], batch.weights[lane] = score, weight
        batch.count += 1
        if batch.count == SEAWEED_LANES:
            run_batch(workspace, batch)
        start = stop - overlap
    return 0
