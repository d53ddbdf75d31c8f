"""What a column of pairs and a matrix share: the lanes of lanes.h, and the way round them for one pair."""

from libc.stdint cimport INT32_MAX, int32_t, uint8_t, uint16_t, uint32_t, uint64_t

from textsim._kernels.common.interrupt cimport poll_interrupt
from textsim._kernels.common.memory cimport Buffer, ensure_aligned
from textsim._kernels.distance.dispatch cimport distance
from textsim._kernels.distance.jaro_winkler cimport jaro_winkler, short_jaro_winkler
from textsim._kernels.distance.metrics cimport JARO_WINKLER, similarity
from textsim._kernels.distance.myers_avx2 cimport are_short, compare_short
from textsim._kernels.distance.workspace cimport A_POINTS, B_POINTS, Workspace
from textsim._kernels.text.string_view cimport UTF8, Text
from textsim._kernels.text.transcode cimport fix_width


cdef extern from "pairwise/lanes.h" nogil:
    enum:
        LANES
        LANE_ROWS
        LANES_TURNED
        FINISH_MARGIN
        BIT_LANES
        WORD_LANES
        WORDS_AT_ONCE

    ctypedef struct Lanes:
        uint16_t of[LANES]

    ctypedef struct Group:
        Lanes lengths
        int count, words, slots
        Lanes* masks
        Lanes* in_use
        Lanes* spare

    ctypedef struct Bits:
        uint16_t* of

    ctypedef struct BitGroup:
        int rows
        const Bits* lengths
        const Bits* masks
        const Bits* in_use
        Bits* edge

    ctypedef struct Words:
        uint64_t* of

    ctypedef struct WordGroup:
        bint stacked
        int vectors, slots
        const uint16_t* lengths
        const Words* masks
        const Words* in_use
        Words* edge

    ctypedef struct Columns:
        const uint32_t* points
        const uint16_t* slot_of
        int length

    ctypedef struct Counts:
        const uint16_t* first
        const uint16_t* second
        const uint16_t* a_lengths
        const uint16_t* b_lengths
        int a_step, count

    void find_rows_in_use(int level, Group* group)
    void score_lanes(int level, int measure, const Group* group, const Columns* columns, Lanes* counts)
    void score_bits(int level, int measure, BitGroup* group, Columns* columns, Bits* distances, size_t step)
    void score_words(int level, int measure, WordGroup* group, Columns* two, uint16_t** distances)
    void compare_pairs(int level, Group* group, const uint8_t* pairs, int stride, int width, void* spare)
    void turn_lanes(int level, const uint16_t* counts, int step, int columns, uint16_t* rows, int stride)
    void finish_distances(int level, const Counts* counts, int32_t* distances)
    void finish_similarities(int level, int measure, const Counts* counts, double* scores)

cdef enum:
    LONGEST_IN_LANES = 30000  # so that lengths and distances fit in 15 bits

cdef struct Job:
    Workspace* workspace
    int level, measure
    bint similarity  # results are doubles if so, else 32-bit distances


cdef inline int words_for(Py_ssize_t length) noexcept nogil:
    return <size_t>(length + LANE_ROWS - 1) // LANE_ROWS


cdef inline bint lanes_pay(int count, int words) noexcept nogil:
    """Tell whether a column of all 64 lanes costs less than one of `count` pairs scored one at a time."""
    return count * (18 + 4 * min(words, 32)) >= 80 * min(words, 32)


cdef inline Lanes* lanes_in(Buffer* buffer, Py_ssize_t count) except NULL nogil:
    return <Lanes*>ensure_aligned(buffer, sizeof(Lanes) * count)


cdef inline void finish(const Job* job, const Counts* counts, void* results) noexcept nogil:
    if job.similarity:
        finish_similarities(job.level, job.measure, counts, <double*>results)
    else:
        finish_distances(job.level, counts, <int32_t*>results)


cdef inline int too_far_apart() except -1 with gil:
    raise ValueError("a distance does not fit in 32 bits")


cdef inline void write_distance(
    const Job* job, Py_ssize_t found, Py_ssize_t a_length, Py_ssize_t b_length, void* results, Py_ssize_t at
) noexcept nogil:
    if job.similarity:
        (<double*>results)[at] = similarity(job.measure, found, a_length, b_length)
    else:
        (<int32_t*>results)[at] = found


cdef inline void score_short(
    const Job* job, const Text* a, const Text* b, void* results, Py_ssize_t at
) noexcept nogil:
    """Score a pair that `is_short`."""
    if job.measure == JARO_WINKLER:
        (<double*>results)[at] = short_jaro_winkler(a[0], b[0])
    else:
        write_distance(job, compare_short(job.measure, a[0], b[0]), a.size, b.size, results, at)


cdef inline bint is_short(const Text* a, const Text* b) noexcept nogil:
    return not (a.kind | b.kind) & UTF8 and are_short(a[0], b[0])


cdef inline int score_alone(
    const Job* job, const Text* left, const Text* right, Py_ssize_t dropped, void* results, Py_ssize_t at
) except -1 nogil:
    """Score one pair, of which each text has lost `dropped` characters that the two shared."""
    cdef Py_ssize_t found
    cdef Text a = left[0], b = right[0]
    if (a.kind | b.kind) & UTF8:
        fix_width(&a, &job.workspace.buffers[A_POINTS])
        fix_width(&b, &job.workspace.buffers[B_POINTS])
    if job.measure == JARO_WINKLER:
        (<double*>results)[at] = jaro_winkler(job.workspace, a, b)
    else:
        if are_short(a, b):
            found = compare_short(job.measure, a, b)
        else:
            found = distance(job.workspace, job.measure, a, b, a.size + b.size)
        if found >= INT32_MAX and not job.similarity:
            too_far_apart()
        write_distance(job, found, a.size + dropped, b.size + dropped, results, at)
    return poll_interrupt(&job.workspace.work, 8 + a.size + b.size)
