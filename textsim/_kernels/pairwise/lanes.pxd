"""What a column of pairs and a matrix share: the loops of lanes.h, and the path for a single pair."""

from cpython.pyport cimport PY_SSIZE_T_MAX
from libc.stdint cimport INT32_MAX, int32_t, int64_t, uint8_t, uint16_t, uint32_t, uint64_t

from ..common.interrupt cimport poll_interrupt
from ..common.memory cimport Buffer, ensure_aligned
from ..distance.dispatch cimport PairScore, score_pair
from ..distance.edit_weights cimport EditWeights
from ..distance.jaro_winkler cimport short_jaro_winkler
from ..distance.metrics cimport WEIGHTED, Metric, normalized_similarity
from ..distance.myers_avx2 cimport are_short, myers_short_avx2
from ..distance.workspace cimport A_POINTS, B_POINTS, Workspace
from ..text.string_view cimport UTF8, Text
from ..text.transcode cimport fix_width


cdef extern from "pairwise/lanes.h" nogil:
    enum:
        U16_LANES
        LANE_ROWS
        TRANSPOSED_LANES
        FINISH_MARGIN
        BIT_LANES
        EDGE_PLANES
        U64_LANES
        WORDS_AT_ONCE
        TILE_COLUMNS
        ROW_STRIDE

    ctypedef struct U16Lanes:
        uint16_t of[U16_LANES]

    ctypedef struct U16Group:
        U16Lanes lengths
        int count, words, slots
        U16Lanes* masks
        U16Lanes* in_use
        U16Lanes* spare
        const EditWeights* weights

    ctypedef struct BitLanes:
        uint16_t* of

    ctypedef struct BitGroup:
        int rows, shortest
        const BitLanes* lengths
        const BitLanes* masks
        const BitLanes* in_use
        BitLanes* edge

    ctypedef struct U64Lanes:
        uint64_t* of

    ctypedef struct U64Group:
        bint stacked
        int vectors, slots
        const uint16_t* lengths
        const U64Lanes* masks
        const U64Lanes* in_use
        U64Lanes* edge

    ctypedef struct ColumnText:
        const uint32_t* points
        const uint16_t* slot_of
        int length

    ctypedef struct LaneCounts:
        const uint16_t* first
        const uint16_t* second
        const uint16_t* a_lengths
        const uint16_t* b_lengths
        int a_step, count

    void find_rows_in_use "WIDEST_VECTOR(find_rows_in_use)"(U16Group* group)
    void score_lanes "WIDEST_VECTOR(score_lanes)"(
        int measure, U16Group* group, ColumnText* columns, U16Lanes* counts
    )
    void score_bits "WIDEST_VECTOR(score_bits)"(
        int measure, BitGroup* group, ColumnText* columns, BitLanes* out, size_t step
    )
    void score_words "WIDEST_VECTOR(score_words)"(
        int measure, U64Group* group, ColumnText* two, uint16_t** distances
    )
    void compare_pairs "WIDEST_VECTOR(compare_pairs)"(
        U16Group* group, const uint8_t* pairs, int stride, int width, void* spare
    )
    void transpose_lanes "WIDEST_VECTOR(transpose_lanes)"(
        const uint16_t* counts, int step, int columns, uint16_t* rows
    )
    void finish_distances "WIDEST_VECTOR(finish_distances)"(const LaneCounts* counts, int32_t* distances)
    void finish_similarities "WIDEST_VECTOR(finish_similarities)"(
        bint has_distance, bint span_is_sum, const LaneCounts*, double*
    )
    void finish_weighted "WIDEST_VECTOR(finish_weighted)"(
        const EditWeights* weights, bint similarity, const LaneCounts* counts, void* results
    )

cdef enum:
    LONGEST_IN_LANES = 30000  # so that lengths and distances fit in 15 bits
    HEAVIEST_IN_LANES = 32767  # so that weighted distances fit in 31 bits
    MOST_SAVED_IN_LANES = 127  # by a match, so that the savings of 256 rows fit in 15 bits
    # Costs for one character of a column, in the unit of cdist_plan.pxd.
    SINGLE_PAIR_COST = 18
    SINGLE_PAIR_WORD_COST = 4  # for each 16 rows
    ALL_LANES_WORD_COST = 80
    COSTED_WORDS = 32  # more do not change which is cheaper

cdef struct PairwiseJob:
    Workspace* workspace
    Metric metric
    int code  # of what the lanes count: the metric's own, or a plain distance that gives a weighted one
    bint has_short_path  # see `is_short`
    bint uses_lanes  # or else scores every pair by itself
    bint similarity  # results are doubles if so, else 32-bit distances


cdef inline bint weights_fit_lanes(const EditWeights* weights) noexcept nogil:
    cdef bint are_light = max(weights.insertion, weights.deletion) <= HEAVIEST_IN_LANES
    return are_light and weights.saved_by_match <= MOST_SAVED_IN_LANES


cdef inline int words_for(Py_ssize_t length) noexcept nogil:
    return <size_t>(length + LANE_ROWS - 1) // LANE_ROWS


cdef inline bint lanes_pay(int count, int words) noexcept nogil:
    """Tell whether running all 64 lanes costs less than scoring `count` pairs one at a time."""
    words = min(words, COSTED_WORDS)
    return count * (SINGLE_PAIR_COST + SINGLE_PAIR_WORD_COST * words) >= ALL_LANES_WORD_COST * words


cdef inline U16Lanes* lanes_in(Buffer* buffer, Py_ssize_t count) except NULL nogil:
    return <U16Lanes*>ensure_aligned(buffer, sizeof(U16Lanes) * count)


cdef inline void finish(const PairwiseJob* job, const LaneCounts* counts, void* results) noexcept nogil:
    cdef const Metric* metric = &job.metric
    if metric.code == WEIGHTED:
        finish_weighted(&metric.weights, job.similarity, counts, results)
    elif job.similarity:
        finish_similarities(metric.has_distance, metric.span_is_sum, counts, <double*>results)
    else:
        finish_distances(counts, <int32_t*>results)


cdef inline int too_far_apart() except -1 with gil:
    from textsim.errors import UsageError
    raise UsageError("a distance does not fit in 32 bits")


cdef inline void write_distance(
    const PairwiseJob* job, int64_t found, Py_ssize_t m, Py_ssize_t n, void* results, Py_ssize_t at
) noexcept nogil:
    if job.similarity:
        (<double*>results)[at] = normalized_similarity(&job.metric, found, m, n)
    else:
        (<int32_t*>results)[at] = found


cdef inline void score_short(
    const PairwiseJob* job, const Text* a, const Text* b, void* results, Py_ssize_t at
) noexcept nogil:
    """Score a pair that `is_short`."""
    if not job.metric.has_distance:
        (<double*>results)[at] = short_jaro_winkler(a[0], b[0], job.metric.bonus_prefix)
    else:
        write_distance(job, myers_short_avx2(job.metric.code, a[0], b[0]), a.size, b.size, results, at)


cdef inline bint is_short(const PairwiseJob* job, const Text* a, const Text* b) noexcept nogil:
    return job.has_short_path and not (a.kind | b.kind) & UTF8 and are_short(a[0], b[0])


cdef inline int score_single(
    const PairwiseJob* job, const Text* left, const Text* right, Py_ssize_t dropped, void* results,
    Py_ssize_t at
) except -1 nogil:
    """Score one pair, of which each text has lost a common affix of `dropped` characters."""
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
