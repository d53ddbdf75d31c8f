"""Scores a column of pairs 64 at a time, by copying each pair into a batch of pairs of its shape.

Invariant: a batch's pairs have the same character width, words of rows and number of columns, so no lane
waits for another. Longer pairs are padded to fewer shapes with a common suffix, which changes no distance.
Texts are copied in whole vectors that end where they do, so a batch fills backwards, over what is still free.
"""

from libc.math cimport NAN
from libc.stdint cimport INT32_MAX, int32_t, uint8_t, uint16_t, uint32_t
from libc.stdlib cimport free
from libc.string cimport memcpy, memset

from ..common.interrupt cimport poll_interrupt
from ..common.memory cimport Buffer, resize, zeroed
from ..distance.affix cimport remove_common_affix
from ..distance.metrics cimport WEIGHTED
from ..distance.workspace cimport A_POINTS, B_POINTS, WIDENED
from ..text.padded cimport PADDED_SPAN, PADDING
from ..text.string_view cimport LATIN1, MISSING, UCS2, UTF8, Text, point_at, text_after
from ..text.transcode cimport fix_width, widen
from .lanes cimport (
    LANE_ROWS, LONGEST_IN_LANES, U16_LANES, ColumnText, LaneCounts, PairwiseJob, U16Group, U16Lanes,
    compare_pairs, find_rows_in_use, finish, is_short, lanes_in, lanes_pay, score_lanes, score_short,
    score_single, words_for,
)

cdef enum:
    SHORT_LENGTH = 32  # dropping the common affixes of strings up to this length costs more than it saves
    LONGEST_BATCHED = 256
    MOST_WORDS = 16
    LONGEST_BATCHED_JARO = 128  # a common suffix would change its score, so every length is a shape

cdef struct PairBatch:
    uint8_t* first_pair  # the last of U16_LANES that follow this struct
    int count, words, columns
    int width, stride  # the bytes of a character, and of a pair
    PairBatch* older
    U16Lanes lengths  # of the rows as copied
    U16Lanes a_lengths, b_lengths  # as given
    Py_ssize_t places[U16_LANES]  # in the results

cdef struct PairBatches:
    PairwiseJob job
    void* results
    Py_ssize_t missing  # rows that lack a value
    PairBatch* newest
    Buffer work
    uint32_t column_numbers[LONGEST_BATCHED]  # both count from 0: column j of a batch has slot j
    uint16_t own_slots[LONGEST_BATCHED]
    PairBatch** by_shape[3][MOST_WORDS]  # by width and words; each is NULL or has an entry for each length


cdef inline void open_batches(PairBatches* batches, PairwiseJob job, void* results) noexcept nogil:
    cdef int j
    memset(batches, 0, sizeof(PairBatches))
    batches.job = job
    batches.results = results
    for j in range(LONGEST_BATCHED if job.uses_lanes else 0):
        batches.column_numbers[j] = batches.own_slots[j] = j


cdef inline void free_batches(PairBatches* batches) noexcept nogil:
    cdef PairBatch* batch
    cdef int width, words
    while batches.newest != NULL:
        batch = batches.newest
        batches.newest = batch.older
        free(batch)
    for width in range(3 if batches.job.uses_lanes else 0):
        for words in range(MOST_WORDS):
            free(batches.by_shape[width][words])
    free(batches.work.data)


cdef inline PairBatch* new_batch(PairBatches* batches, int width, int words, int columns) except NULL nogil:
    cdef PairBatch*** by_length = &batches.by_shape[width >> 1][words - 1]
    cdef int stride = LANE_ROWS * words * width + (columns * width + 15 & -16)
    if by_length[0] == NULL:
        by_length[0] = <PairBatch**>zeroed(LONGEST_BATCHED + 1, sizeof(PairBatch*))
    cdef size_t size = sizeof(PairBatch) + PADDED_SPAN + U16_LANES * stride
    cdef PairBatch* batch = NULL
    resize(&batch, size)
    memset(batch, 0, sizeof(PairBatch))
    batch.older, batches.newest = batches.newest, batch
    batch.width, batch.words, batch.columns, batch.stride = width, words, columns, stride
    batch.first_pair = <uint8_t*>batch + size - stride
    by_length[0][columns] = batch
    return batch


cdef inline PairBatch* known_batch(
    const PairBatches* batches, int width, int words, int columns
) noexcept nogil:
    cdef PairBatch** by_length = batches.by_shape[width >> 1][words - 1]
    return NULL if by_length == NULL else by_length[columns]


cdef inline uint8_t* pair_in(PairBatch* batch, int lane) noexcept nogil:
    return batch.first_pair - lane * batch.stride


cdef inline int score_batch(PairBatches* batches, PairBatch* batch) except -1 nogil:
    cdef const PairwiseJob* job = &batches.job
    cdef U16Lanes counted[2]
    cdef double finished[U16_LANES]
    cdef U16Group group
    cdef int lane, count = batch.count
    group.lengths, group.count, group.words, group.slots = batch.lengths, count, batch.words, batch.columns
    group.masks = lanes_in(&batches.work, (batch.words + 3) * (batch.columns + 2) + batch.stride // 4)
    group.in_use = group.masks + batch.words * batch.columns
    group.spare, group.weights = group.in_use + batch.words, &job.metric.weights
    cdef ColumnText columns = ColumnText(&batches.column_numbers[0], &batches.own_slots[0], batch.columns)
    cdef LaneCounts counts = LaneCounts(
        &counted[0].of[0], &counted[1].of[0], &batch.a_lengths.of[0], &batch.b_lengths.of[0], 1, count
    )
    find_rows_in_use(&group)
    compare_pairs(&group, pair_in(batch, 0), batch.stride, batch.width, group.spare)
    score_lanes(job.code, &group, &columns, counted)
    finish(job, &counts, finished)
    if job.similarity:
        for lane in range(count):
            (<double*>batches.results)[batch.places[lane]] = finished[lane]
    else:
        for lane in range(count):
            memcpy(<int32_t*>batches.results + batch.places[lane], <int32_t*>finished + lane, 4)
    batch.count = 0
    return poll_interrupt(&job.workspace.work, 4 * U16_LANES + 4 * batch.words * batch.columns)


cdef inline int score_rest(PairBatches* batches) except -1 nogil:
    """Score the batches that never filled."""
    cdef PairBatch* batch = batches.newest
    cdef Text a, b
    cdef int lane
    while batch != NULL:
        if lanes_pay(batch.count // 3, batch.words):
            score_batch(batches, batch)
        for lane in range(batch.count):
            a = text_after(PADDING, pair_in(batch, lane), batch.lengths.of[lane], batch.width)
            b = text_after(PADDING, <char*>a.data + LANE_ROWS * batch.words * a.kind, batch.columns, a.kind)
            score_single(
                &batches.job, &a, &b, batch.a_lengths.of[lane] - a.size, batches.results, batch.places[lane]
            )
        batch = batch.older
    return 0


cdef inline bint fill_lane(
    PairBatch* batch, Py_ssize_t place, int rows, int a_length, int b_length
) noexcept nogil:
    """Return whether the batch is now full."""
    cdef int lane = batch.count
    batch.places[lane] = place
    batch.lengths.of[lane] = rows
    batch.a_lengths.of[lane] = a_length
    batch.b_lengths.of[lane] = b_length
    batch.count = lane + 1
    return lane + 1 == U16_LANES


cdef inline void copy_last(uint8_t* target, const void* source, Py_ssize_t size) noexcept nogil:
    memcpy(target + size - PADDING, <const uint8_t*>source + size - PADDING, PADDING)


cdef inline void copy_short(uint8_t* target, const void* source, Py_ssize_t length, int width) noexcept nogil:
    """`copy_text` for up to SHORT_LENGTH characters of one byte or two, with no branch on their number."""
    copy_last(target, source, length * width)
    if width == UCS2:
        copy_last(target, source, min(length * width, <Py_ssize_t>PADDING))


cdef inline void copy_text(uint8_t* target, const Text* text, Py_ssize_t suffix) noexcept nogil:
    cdef Py_ssize_t size = text.size * text.kind
    if suffix:
        memset(target + size + suffix * text.kind - PADDING, 0, PADDING)
    while size > 0:
        copy_last(target, text.data, size)
        size -= PADDING


cdef inline bint shares_an_affix(const Text* a, const Text* b) noexcept nogil:
    if not (a.size and b.size):
        return True
    cdef bint starts = point_at(a[0], 0) == point_at(b[0], 0)
    return starts | (point_at(a[0], a.size - 1) == point_at(b[0], b.size - 1))


cdef inline int add_any_pair(PairBatches* batches, Text* a, Text* b, Py_ssize_t place) except -1 nogil:
    cdef const PairwiseJob* job = &batches.job
    if a.kind == MISSING or b.kind == MISSING:
        batches.missing += 1
        if job.similarity:
            (<double*>batches.results)[place] = NAN
        else:
            (<int32_t*>batches.results)[place] = INT32_MAX
        return 0
    if (a.kind | b.kind) & UTF8:
        fix_width(a, &job.workspace.buffers[A_POINTS])
        fix_width(b, &job.workspace.buffers[B_POINTS])
    cdef bint is_long = max(a.size, b.size) > SHORT_LENGTH
    cdef bint may_shrink = is_long and job.metric.has_distance and shares_an_affix(a, b)
    # Such a pair gains more from dropping its common affixes than it would from the lanes.
    if (may_shrink or not job.uses_lanes) and is_short(job, a, b):
        score_short(job, a, b, batches.results, place)
        return 0
    if not (job.uses_lanes and a.padded & b.padded) or max(a.size, b.size) > LONGEST_IN_LANES:
        return score_single(job, a, b, 0, batches.results, place)
    if a.kind != b.kind:
        widen(a if a.kind < b.kind else b, max(a.kind, b.kind), &job.workspace.buffers[WIDENED])
    cdef int dropped = 0, suffix = 0, longest = LONGEST_BATCHED_JARO
    if is_long:
        if may_shrink:
            dropped = a.size
            remove_common_affix(a, b)
            dropped -= a.size
        if job.metric.has_distance:
            # Round the columns up to a multiple of 8.
            suffix = -min(a.size, b.size) & 7 * (min(a.size, b.size) > SHORT_LENGTH)
            longest = LONGEST_BATCHED
        if max(a.size, b.size) + suffix > longest or (may_shrink and is_short(job, a, b)):
            return score_single(job, a, b, dropped, batches.results, place)
        if job.metric.code != WEIGHTED:  # whose two directions differ
            a, b = (b if a.size < b.size else a), (a if a.size < b.size else b)
    cdef int words = max(words_for(a.size + suffix), 1), columns = b.size + suffix
    cdef PairBatch* batch = known_batch(batches, a.kind, words, columns)
    if batch == NULL:
        batch = new_batch(batches, a.kind, words, columns)
    copy_text(pair_in(batch, batch.count) + LANE_ROWS * words * a.kind, b, suffix)
    copy_text(pair_in(batch, batch.count), a, suffix)
    if fill_lane(batch, place, a.size + suffix, a.size + dropped, b.size + dropped):
        score_batch(batches, batch)
    return 0


cdef inline bint add_short_pair(
    PairBatches* batches, int width, const Text* a, const Text* b, Py_ssize_t place
) except -1 nogil:
    """Add padded texts of one width and 1 to SHORT_LENGTH characters, unless their shape has no batch yet."""
    cdef Py_ssize_t rows = a.size, columns = b.size
    cdef PairBatch* batch = known_batch(batches, width, words_for(rows), columns)
    if batch == NULL:
        return False
    cdef uint8_t* target = pair_in(batch, batch.count)
    copy_short(target + LANE_ROWS * words_for(rows) * width, b.data, columns, width)
    copy_short(target, a.data, rows, width)
    if fill_lane(batch, place, rows, rows, columns):
        score_batch(batches, batch)
    return True


cdef inline int add_pairs(
    PairBatches* batches, Text* a, Text* b, Py_ssize_t start, Py_ssize_t stop
) except -1 nogil:
    """Score the pairs of these places, now or later. The texts may be changed."""
    cdef Py_ssize_t place
    cdef bint is_added
    for place in range(start, stop):
        is_added = False
        if <size_t>((a.size - 1) | (b.size - 1)) < SHORT_LENGTH and a.padded & b.padded:
            if a.kind | b.kind == LATIN1:
                is_added = add_short_pair(batches, LATIN1, a, b, place)
            elif a.kind | b.kind == UCS2:
                is_added = add_short_pair(batches, UCS2, a, b, place)
        if not is_added:
            add_any_pair(batches, a, b, place)
        a += 1
        b += 1
    return poll_interrupt(&batches.job.workspace.work, 16 * (stop - start))
