"""Scores a column of pairs 64 at a time, by copying each pair into a batch of pairs of its shape.

Invariant: a batch's pairs have the same character width, words of rows and number of columns, so no lane
waits for another. Longer pairs are brought to fewer shapes by a common suffix, which changes no distance.
Texts are copied in whole vectors that end where they do, so a batch fills backwards, over what is still free.
"""

from libc.math cimport NAN
from libc.stdint cimport INT32_MAX, int32_t, uint8_t, uint16_t, uint32_t
from libc.stdlib cimport free
from libc.string cimport memcpy, memset

from textsim._kernels.common.interrupt cimport poll_interrupt
from textsim._kernels.common.memory cimport Buffer, resize, zeroed
from textsim._kernels.distance.affix cimport drop_common_ends
from textsim._kernels.distance.workspace cimport A_POINTS, B_POINTS, WIDENED
from textsim._kernels.pairwise.lanes cimport (
    LANE_ROWS,
    LANES,
    LONGEST_IN_LANES,
    Columns,
    Counts,
    Group,
    Job,
    Lanes,
    compare_pairs,
    find_rows_in_use,
    finish,
    is_short,
    lanes_in,
    lanes_pay,
    score_alone,
    score_lanes,
    score_short,
    words_for,
)
from textsim._kernels.text.padded cimport PADDED_SPAN, PADDING
from textsim._kernels.text.string_view cimport LATIN1, MISSING, UCS2, UTF8, Text, point_at, text_after
from textsim._kernels.text.transcode cimport fix_width, widen

cdef enum:
    SHORT = 32  # dropping the common ends of strings up to this length costs more than it saves
    LONGEST = 256
    MOST_WORDS = 16
    LONGEST_JARO = 128  # a common suffix would change its score, so every length is a shape

cdef struct Batch:
    uint8_t* first_pair  # the last of LANES that follow this struct
    int count, width, words, columns, stride
    Batch* older
    Lanes lengths  # of the rows as copied
    Lanes a_lengths, b_lengths  # as given
    Py_ssize_t places[LANES]  # in the results

cdef struct Batches:
    Job job
    void* results
    Py_ssize_t missing
    Batch* newest
    Buffer work
    uint32_t column_numbers[LONGEST]
    uint16_t own_slots[LONGEST]
    Batch** by_shape[3][MOST_WORDS]  # by width and words; each is NULL or has an entry for each length


cdef inline void open_batches(Batches* batches, Job job, void* results) noexcept nogil:
    cdef int j
    memset(batches, 0, sizeof(Batches))
    batches.job = job
    batches.results = results
    for j in range(LONGEST if job.level else 0):
        batches.column_numbers[j] = batches.own_slots[j] = j


cdef inline void free_batches(Batches* batches) noexcept nogil:
    cdef Batch* batch
    cdef int width, words
    while batches.newest != NULL:
        batch = batches.newest
        batches.newest = batch.older
        free(batch)
    for width in range(3 if batches.job.level else 0):
        for words in range(MOST_WORDS):
            free(batches.by_shape[width][words])
    free(batches.work.data)


cdef inline Batch* new_batch(Batches* batches, int width, int words, int columns) except NULL nogil:
    cdef Batch*** by_length = &batches.by_shape[width >> 1][words - 1]
    cdef int stride = LANE_ROWS * words * width + (columns * width + 15 & -16)
    if by_length[0] == NULL:
        by_length[0] = <Batch**>zeroed(LONGEST + 1, sizeof(Batch*))
    cdef size_t size = sizeof(Batch) + PADDED_SPAN + LANES * stride
    cdef Batch* batch = NULL
    resize(&batch, size)
    memset(batch, 0, sizeof(Batch))
    batch.older, batches.newest = batches.newest, batch
    batch.width, batch.words, batch.columns, batch.stride = width, words, columns, stride
    batch.first_pair = <uint8_t*>batch + size - stride
    by_length[0][columns] = batch
    return batch


cdef inline Batch* known_batch(const Batches* batches, int width, int words, int columns) noexcept nogil:
    cdef Batch** by_length = batches.by_shape[width >> 1][words - 1]
    return NULL if by_length == NULL else by_length[columns]


cdef inline uint8_t* pair_in(Batch* batch, int lane) noexcept nogil:
    return batch.first_pair - lane * batch.stride


cdef inline int score_batch(Batches* batches, Batch* batch) except -1 nogil:
    cdef const Job* job = &batches.job
    cdef Lanes counted[2]
    cdef double finished[LANES]
    cdef Group group
    cdef int lane, count = batch.count
    group.lengths, group.count, group.words, group.slots = batch.lengths, count, batch.words, batch.columns
    group.masks = lanes_in(&batches.work, (batch.words + 3) * (batch.columns + 2) + batch.stride // 4)
    group.in_use = group.masks + batch.words * batch.columns
    group.spare = group.in_use + batch.words
    cdef Columns columns = Columns(&batches.column_numbers[0], &batches.own_slots[0], batch.columns)
    cdef Counts counts = Counts(
        &counted[0].of[0], &counted[1].of[0], &batch.a_lengths.of[0], &batch.b_lengths.of[0], 1, count
    )
    find_rows_in_use(job.level, &group)
    compare_pairs(job.level, &group, pair_in(batch, 0), batch.stride, batch.width, group.spare)
    score_lanes(job.level, job.metric.code, &group, &columns, counted)
    finish(job, &counts, finished)
    if job.similarity:
        for lane in range(count):
            (<double*>batches.results)[batch.places[lane]] = finished[lane]
    else:
        for lane in range(count):
            memcpy(<int32_t*>batches.results + batch.places[lane], <int32_t*>finished + lane, 4)
    batch.count = 0
    return poll_interrupt(&job.workspace.work, 4 * LANES + 4 * batch.words * batch.columns)


cdef inline int score_rest(Batches* batches) except -1 nogil:
    cdef Batch* batch = batches.newest
    cdef Text a, b
    cdef int lane
    while batch != NULL:
        if lanes_pay(batch.count // 3, batch.words):
            score_batch(batches, batch)
        for lane in range(batch.count):
            a = text_after(PADDING, pair_in(batch, lane), batch.lengths.of[lane], batch.width)
            b = text_after(PADDING, <char*>a.data + LANE_ROWS * batch.words * a.kind, batch.columns, a.kind)
            score_alone(
                &batches.job, &a, &b, batch.a_lengths.of[lane] - a.size, batches.results, batch.places[lane]
            )
        batch = batch.older
    return 0


cdef inline bint fill_lane(
    Batch* batch, Py_ssize_t place, int rows, int a_length, int b_length
) noexcept nogil:
    """Return whether the batch is now full."""
    cdef int lane = batch.count
    batch.places[lane] = place
    batch.lengths.of[lane] = rows
    batch.a_lengths.of[lane] = a_length
    batch.b_lengths.of[lane] = b_length
    batch.count = lane + 1
    return lane + 1 == LANES


cdef inline void copy_last(uint8_t* target, const void* source, Py_ssize_t size) noexcept nogil:
    memcpy(target + size - PADDING, <const uint8_t*>source + size - PADDING, PADDING)


cdef inline void copy_short(uint8_t* target, const void* source, Py_ssize_t length, int width) noexcept nogil:
    """`copy_text` for up to SHORT characters of one byte or two, with no branch on their number."""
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


cdef inline bint shares_an_end(const Text* a, const Text* b) noexcept nogil:
    if not (a.size and b.size):
        return True
    cdef bint starts = point_at(a[0], 0) == point_at(b[0], 0)
    return starts | (point_at(a[0], a.size - 1) == point_at(b[0], b.size - 1))


cdef inline int add_any_pair(Batches* batches, Text* a, Text* b, Py_ssize_t place) except -1 nogil:
    cdef const Job* job = &batches.job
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
    cdef bint may_shrink = max(a.size, b.size) > SHORT and job.metric.has_distance and shares_an_end(a, b)
    # Such a pair gains more from dropping its common ends than it would from the lanes.
    if (may_shrink or not job.level) and is_short(job, a, b):
        score_short(job, a, b, batches.results, place)
        return 0
    if not (job.level and a.padded & b.padded) or max(a.size, b.size) > LONGEST_IN_LANES:
        return score_alone(job, a, b, 0, batches.results, place)
    if a.kind != b.kind:
        widen(a if a.kind < b.kind else b, max(a.kind, b.kind), &job.workspace.buffers[WIDENED])
    cdef int dropped = 0, suffix = 0, longest = LONGEST_JARO
    if max(a.size, b.size) > SHORT:
        if may_shrink:
            dropped = a.size
            drop_common_ends(a, b)
            dropped -= a.size
        if job.metric.has_distance:
            suffix = -min(a.size, b.size) & 7 * (min(a.size, b.size) > SHORT)
            longest = LONGEST
        if max(a.size, b.size) + suffix > longest or (may_shrink and is_short(job, a, b)):
            return score_alone(job, a, b, dropped, batches.results, place)
        a, b = (b if a.size < b.size else a), (a if a.size < b.size else b)
    cdef int words = max(words_for(a.size + suffix), 1), columns = b.size + suffix
    cdef Batch* batch = known_batch(batches, a.kind, words, columns)
    if batch == NULL:
        batch = new_batch(batches, a.kind, words, columns)
    copy_text(pair_in(batch, batch.count) + LANE_ROWS * words * a.kind, b, suffix)
    copy_text(pair_in(batch, batch.count), a, suffix)
    if fill_lane(batch, place, a.size + suffix, a.size + dropped, b.size + dropped):
        score_batch(batches, batch)
    return 0


cdef inline bint add_short_pair(
    Batches* batches, int width, const Text* a, const Text* b, Py_ssize_t place
) except -1 nogil:
    """Add padded texts of one width and 1 to SHORT characters, unless their shape has no batch yet."""
    cdef Py_ssize_t rows = a.size, columns = b.size
    cdef Batch* batch = known_batch(batches, width, words_for(rows), columns)
    if batch == NULL:
        return False
    cdef uint8_t* target = pair_in(batch, batch.count)
    copy_short(target + LANE_ROWS * words_for(rows) * width, b.data, columns, width)
    copy_short(target, a.data, rows, width)
    if fill_lane(batch, place, rows, rows, columns):
        score_batch(batches, batch)
    return True


cdef inline int add_pairs(
    Batches* batches, Text* a, Text* b, Py_ssize_t start, Py_ssize_t stop
) except -1 nogil:
    """Score the pairs of these places, now or later. The texts may be changed."""
    cdef Py_ssize_t place
    cdef bint is_added
    for place in range(start, stop):
        is_added = False
        if <size_t>((a.size - 1) | (b.size - 1)) < SHORT and a.padded & b.padded:
            if a.kind | b.kind == LATIN1:
                is_added = add_short_pair(batches, LATIN1, a, b, place)
            elif a.kind | b.kind == UCS2:
                is_added = add_short_pair(batches, UCS2, a, b, place)
        if not is_added:
            add_any_pair(batches, a, b, place)
        a += 1
        b += 1
    return poll_interrupt(&batches.job.workspace.work, 16 * (stop - start))
