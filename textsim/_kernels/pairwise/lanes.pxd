"""What a column of pairs and a matrix share: the lanes of lanes.h, and the way round them for one pair."""

from cpython.pyport cimport PY_SSIZE_T_MAX
from libc.stdint cimport INT32_MAX, int32_t, uint8_t, uint16_t, uint32_t, uint64_t

from textsim._kernels.common.interrupt cimport poll_interrupt
from textsim._kernels.common.memory cimport Buffer, ensure_aligned
from textsim._kernels.distance.dispatch cimport PairScore, score_pair
from textsim._kernels.distance.jaro_winkler cimport short_jaro_winkler
from textsim._kernels.distance.metrics cimport Metric, normalized_similarity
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
    Metric metric
    int level  # SIMD_SCALAR if the lanes are not to be used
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
        finish_similarities(job.level, job.metric.code, counts, <double*>results)
    else:
        finish_distances(job.level, counts, <int32_t*>results)


cdef inline int too_far_apart() except -1 with gil:
    raise ValueError("a distance does not fit in 32 bits")


cdef inline void write_distance(
    const Job* job, Py_ssize_t found, Py_ssize_t a_length, Py_ssize_t b_length, void* results, Py_ssize_t at
) noexcept nogil:
    if job.similarity:
        (<double*>results)[at] = normalized_similarity(&job.metric, found, a_length, b_length)
    else:
        (<int32_t*>results)[at] = found


cdef inline void score_short(
    const Job* job, const Text* a, const Text* b, void* results, Py_ssize_t at
) noexcept nogil:
    """Score a pair that `is_short`."""
    if not job.metric.has_distance:
        (<double*>results)[at] = short_jaro_winkler(a[0], b[0])
    else:
        write_distance(job, compare_short(job.metric.code, a[0], b[0]), a.size, b.size, results, at)


cdef inline bint is_short(const Job* job, const Text* a, const Text* b) noexcept nogil:
    return job.metric.bit_parallel and not (a.kind | b.kind) & UTF8 and are_short(a[0], b[0])


cdef inline int score_alone(
    const Job* job, const Text* left, const Text* right, Py_ssize_t dropped, void* results, Py_ssize_t at
) except -1 nogil:
    """Score one pair, of which each text has lost `dropped` characters that the two shared."""
    cdef PairScore score
    cdef Text a = left[0], b = right[0]
    if (a.kind | b.kind) & UTF8:
        fix_width(&a, &job.workspace.buffers[A_POINTS])
        fix_width(&b, &job.workspace.buffers[B_POINTS])
    score_pair(job.workspace, &job.metric, a, b, PY_SSIZE_T_MAX - 1, &score)
    if job.similarity and not dropped:
        (<double*>results)[at] = score.similarity
    elif job.similarity or score.distance < INT32_MAX:
        write_distance(job, score.distance, a.size + dropped, b.size + dropped, results, at)
    else:
        too_far_apart()
    return poll_interrupt(&job.workspace.work, 8 + a.size + b.size)
