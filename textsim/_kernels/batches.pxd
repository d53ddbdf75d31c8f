"""Scores a column of pairs 64 at a time, by copying each pair into a batch of pairs of its shape.

Invariant: a batch's pairs have the same character width, words of rows and number of columns, so no lane
waits for another. Longer pairs are brought to fewer shapes by a common suffix, which changes no distance.
"""

from libc.math cimport NAN
from libc.stdint cimport INT32_MAX, int32_t, uint8_t, uint16_t, uint32_t, uint64_t
from libc.stdlib cimport calloc, free
from libc.string cimport memcpy, memset

from textsim._kernels.ends cimport drop_common_ends
from textsim._kernels.lanes cimport (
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
    lanes_in,
    lanes_pay,
    score_alone,
    score_lanes,
    words_for,
)
from textsim._kernels.measures cimport JARO_WINKLER
from textsim._kernels.scratch cimport A_POINTS, B_POINTS, Buffer, out_of_memory, spend
from textsim._kernels.text cimport LATIN1, MISSING, UCS2, UTF8, Text, make_text, point_at
from textsim._kernels.scorers cimport fix_width

cdef enum:
    SHORT = 32  # dropping the common ends of strings up to this length costs more than it saves
    LONGEST = 256
    MOST_WORDS = 16
    LONGEST_JARO = 128  # a common suffix would change its score, so every length is a shape

cdef struct Batch:
    Batch* older
    int count, width, words, columns, stride
    Lanes lengths  # of the rows as copied
    Lanes a_lengths, b_lengths  # as given
    Py_ssize_t places[LANES]  # in the results
    # LANES * stride bytes of pairs follow.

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
    for j in range(LONGEST):
        batches.column_numbers[j] = batches.own_slots[j] = j


cdef inline void free_batches(Batches* batches) noexcept nogil:
    cdef Batch* batch
    cdef int width, words
    while batches.newest != NULL:
        batch = batches.newest
        batches.newest = batch.older
        free(batch)
    for width in range(3):
        for words in range(MOST_WORDS):
            free(batches.by_shape[width][words])
    free(batches.work.data)


cdef inline Batch* new_batch(Batches* batches, int width, int words, int columns) except NULL nogil:
    cdef Batch*** by_length = &batches.by_shape[width >> 1][words - 1]
    cdef int stride = LANE_ROWS * words * width + (columns * width + 15 & -16)
    if by_length[0] == NULL:
        by_length[0] = <Batch**>calloc(LONGEST + 1, sizeof(Batch*))
    cdef Batch* batch = NULL if by_length[0] == NULL else <Batch*>calloc(1, sizeof(Batch) + LANES * stride)
    if batch == NULL:
        out_of_memory()
    batch.older, batches.newest = batches.newest, batch
    batch.width, batch.words, batch.columns, batch.stride = width, words, columns, stride
    by_length[0][columns] = batch
    return batch


cdef inline Batch* batch_for(Batches* batches, int width, int words, int columns) except NULL nogil:
    cdef Batch** by_length = batches.by_shape[width >> 1][words - 1]
    if by_length != NULL and by_length[columns] != NULL:
        return by_length[columns]
    return new_batch(batches, width, words, columns)


cdef inline uint8_t* pair_in(Batch* batch, int lane) noexcept nogil:
    return <uint8_t*>(batch + 1) + lane * batch.stride


cdef inline int score_batch(Batches* batches, Batch* batch) except -1 nogil:
    cdef const Job* job = &batches.job
    cdef Lanes counted[2]
    cdef double finished[LANES]
    cdef Group group
    cdef int lane, count = batch.count
    group.lengths, group.words, group.slots = batch.lengths, batch.words, batch.columns
    group.masks = lanes_in(&batches.work, (batch.words + 3) * (batch.columns + 2) + batch.stride // 4)
    group.in_use = group.masks + batch.words * batch.columns
    group.spare = group.in_use + batch.words
    cdef Columns columns = Columns(&batches.column_numbers[0], &batches.own_slots[0], batch.columns)
    cdef Counts counts = Counts(
        &counted[0].of[0], &counted[1].of[0], &batch.a_lengths.of[0], &batch.b_lengths.of[0], 1, count
    )
    find_rows_in_use(job.level, &group)
    compare_pairs(job.level, &group, pair_in(batch, 0), batch.stride, batch.width, group.spare)
    score_lanes(job.level, job.measure, &group, &columns, counted)
    finish(job, &counts, finished)
    if job.similarity:
        for lane in range(count):
            (<double*>batches.results)[batch.places[lane]] = finished[lane]
    else:
        for lane in range(count):
            memcpy(<int32_t*>batches.results + batch.places[lane], <int32_t*>finished + lane, 4)
    batch.count = 0
    return spend(job.scratch, 4 * LANES + 4 * batch.words * batch.columns)


cdef inline int score_rest(Batches* batches) except -1 nogil:
    cdef Batch* batch = batches.newest
    cdef Text a, b
    cdef int lane
    while batch != NULL:
        if lanes_pay(batch.count // 2, batch.words):
            score_batch(batches, batch)
        for lane in range(batch.count):
            a = make_text(pair_in(batch, lane), batch.lengths.of[lane], batch.width)
            b = make_text(pair_in(batch, lane) + LANE_ROWS * batch.words * a.kind, batch.columns, a.kind)
            score_alone(
                &batches.job, a, b, batch.a_lengths.of[lane] - a.size, batches.results, batch.places[lane]
            )
        batch = batch.older
    return 0


cdef inline int fill_lane(
    Batches* batches, Batch* batch, Py_ssize_t place, int rows, int a_length, int b_length
) except -1 nogil:
    cdef int lane = batch.count
    batch.places[lane] = place
    batch.lengths.of[lane] = rows
    batch.a_lengths.of[lane] = a_length
    batch.b_lengths.of[lane] = b_length
    batch.count = lane + 1
    if lane + 1 == LANES:
        score_batch(batches, batch)
    return 0


cdef inline uint64_t move(uint8_t* target, const uint8_t* source, size_t at, size_t size) noexcept nogil:
    cdef uint64_t part = 0
    memcpy(&part, source + at, size)
    memcpy(target + at, &part, size)
    return part


cdef inline uint64_t copy_short(uint8_t* target, const uint8_t* source, size_t size) noexcept nogil:
    """Copy 1 to 32 bytes and return their OR. Moves that overlap spare most branches on the size."""
    cdef size_t inner = size >> 3 << 2
    if size > 16:
        return (
            move(target, source, 0, 8) | move(target, source, 8, 8)
            | move(target, source, size - 16, 8) | move(target, source, size - 8, 8)
        )
    if size >= 4:
        return (
            move(target, source, 0, 4) | move(target, source, inner, 4)
            | move(target, source, size - 4 - inner, 4) | move(target, source, size - 4, 4)
        )
    return move(target, source, 0, 1) | move(target, source, size >> 1, 1) | move(target, source, size - 1, 1)


cdef inline void copy_text(uint8_t* target, int width, Text text, int suffix) noexcept nogil:
    cdef Py_ssize_t i
    if text.kind == width:
        memcpy(target, text.data, text.size * width)
    elif width == UCS2:
        for i in range(text.size):
            (<uint16_t*>target)[i] = point_at(text, i)
    else:
        for i in range(text.size):
            (<uint32_t*>target)[i] = point_at(text, i)
    if suffix:
        memset(target + text.size * width, 0, suffix * width)


cdef inline int add_any_pair(Batches* batches, Text a, Text b, Py_ssize_t place) except -1 nogil:
    cdef const Job* job = &batches.job
    if a.kind == MISSING or b.kind == MISSING:
        batches.missing += 1
        if job.similarity:
            (<double*>batches.results)[place] = NAN
        else:
            (<int32_t*>batches.results)[place] = INT32_MAX
        return 0
    if not job.level or max(a.size, b.size) > LONGEST_IN_LANES:
        return score_alone(job, a, b, 0, batches.results, place)
    fix_width(&a, &job.scratch.buffers[A_POINTS])
    fix_width(&b, &job.scratch.buffers[B_POINTS])
    cdef int dropped = 0, suffix = 0, longest = LONGEST_JARO, width = max(a.kind, b.kind)
    if max(a.size, b.size) > SHORT:
        if a.size < b.size:
            a, b = b, a
        if job.measure != JARO_WINKLER:
            dropped = a.size
            drop_common_ends(&a, &b)
            dropped -= a.size
            suffix = -b.size & 7 if b.size > SHORT else 0
            longest = LONGEST
    if a.size == 0 or b.size == 0 or a.size + suffix > longest:
        return score_alone(job, a, b, dropped, batches.results, place)
    cdef Batch* batch = batch_for(batches, width, words_for(a.size + suffix), b.size + suffix)
    copy_text(pair_in(batch, batch.count), width, a, suffix)
    copy_text(pair_in(batch, batch.count) + LANE_ROWS * batch.words * width, width, b, suffix)
    return fill_lane(batches, batch, place, a.size + suffix, a.size + dropped, b.size + dropped)


cdef inline int add_pair(Batches* batches, Text a, Text b, Py_ssize_t place) except -1 nogil:
    """Score a pair now or later. Short UTF-8 is copied in the hope that it is ASCII."""
    cdef Batch* batch
    cdef uint8_t* target
    cdef uint64_t a_bits, b_bits
    if <size_t>((a.size - 1) | (b.size - 1)) < SHORT and not (a.kind | b.kind) & ~(LATIN1 | UTF8):
        if batches.job.level:
            batch = batch_for(batches, LATIN1, words_for(a.size), b.size)
            target = pair_in(batch, batch.count)
            a_bits = copy_short(target, <const uint8_t*>a.data, a.size)
            b_bits = copy_short(target + LANE_ROWS * words_for(a.size), <const uint8_t*>b.data, b.size)
            if not ((a.kind | b.kind) & UTF8 and (a_bits | b_bits) & 0x8080808080808080ULL):
                return fill_lane(batches, batch, place, a.size, a.size, b.size)
    return add_any_pair(batches, a, b, place)
