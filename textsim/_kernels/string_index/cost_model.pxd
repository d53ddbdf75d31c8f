"""What each route of a search is expected to cost, in processor cycles as measured with AVX2.

Invariant: every route gives the same matches, so a poor estimate loses only time.
"""

from libc.math cimport pow, sqrt
from libc.stdint cimport int64_t

from textsim._kernels.distance.metrics cimport INDEL, JARO_WINKLER
from textsim._kernels.string_index.bitsliced cimport LONGEST_SLICED
from textsim._kernels.string_index.bounds cimport Bounds, Goal, find_bounds
from textsim._kernels.string_index.length_buckets cimport Shelf
from textsim._kernels.string_index.pass_join_index cimport (
    LONGEST_SEGMENTED,
    MOST_PROBES,
    MOST_SEGMENTED_ITEMS,
    MOST_SEGMENTS,
    Probe,
    list_probes,
    segment_length,
    usable_edits,
)

cdef enum:
    STEP_COST = 4  # of a step that `spend` counts
    CELL_COST = 4
    COLUMN_COST = 12
    PAIR_COST = 150
    PROBE_COST = 60
    ENTRY_COST = 5
    CEILING_COST = 3
    MOST_SIGNED_UNSHARED = 24  # the signatures of unrelated strings seldom differ in more bits
    QUERY_LENGTHS = LONGEST_SEGMENTED + MOST_SEGMENTS

# The most choices for which the plain route beats the shelves, whose tiles are then mostly empty.
cdef enum:
    ALWAYS_PLAIN = 32
    PLAIN_IF_SELECTIVE = 112
    PLAIN_IF_LOOSE = 512
    LONGEST_PLAIN_IF_DENSE = 128


cdef inline int64_t pair_cost(int measure, Py_ssize_t m, Py_ssize_t n) noexcept nogil:
    if measure == JARO_WINKLER or min(m, n) <= 64:
        return PAIR_COST + <int64_t>(8 if measure == JARO_WINKLER else 5) * (m + n)
    return PAIR_COST + <int64_t>max(m, n) * (36 + 24 * (min(m, n) // 512))


cdef inline int64_t slice_cost(
    int measure, Py_ssize_t m, const Shelf* shelf, Py_ssize_t edits
) noexcept nogil:
    cdef int64_t band = m if measure == JARO_WINKLER else min(m, edits + shelf.longest - shelf.shortest + 1)
    return shelf.longest * (band * CELL_COST + COLUMN_COST)


cdef inline int64_t sift_cost(Py_ssize_t m, Py_ssize_t tiles) noexcept nogil:
    return <int64_t>tiles * (2 * m + COLUMN_COST)


cdef inline double selective_score(int measure) noexcept nogil:
    """Return a score so high that the tallies rule out most items."""
    return 0.92 if measure == JARO_WINKLER else 0.8


cdef inline Py_ssize_t most_plain_choices(int measure, double score) noexcept nogil:
    if measure == JARO_WINKLER:
        return PLAIN_IF_LOOSE if score >= 0.9 else 2 * PLAIN_IF_LOOSE
    return (PLAIN_IF_SELECTIVE if score >= 0.7 else PLAIN_IF_LOOSE) * (2 if measure == INDEL else 1)


cdef inline bint is_dense(int measure, Py_ssize_t m, double score) noexcept nogil:
    """Tell whether so many strings reach a score by chance that a matrix beats even full tiles."""
    cdef double by_chance = 0.65 if measure == JARO_WINKLER else 0.3 if measure == INDEL else 0.15
    return score < by_chance and m <= LONGEST_PLAIN_IF_DENSE


cdef inline bint plain_beats_shelves(
    int measure, double score, bint keeps_all, Py_ssize_t queries, Py_ssize_t m, Py_ssize_t choices
) noexcept nogil:
    if choices <= ALWAYS_PLAIN:
        return True
    # The fuller the tiles are, the fuller the matrix's lanes must be to beat them.
    if queries < min(choices // 24, 32):
        return False
    return choices <= most_plain_choices(measure, score) or (keeps_all and is_dense(measure, m, score))


cdef inline bint signatures_filter(double score, Py_ssize_t n) noexcept nogil:
    return 2 * n * (1 - score) < MOST_SIGNED_UNSHARED


cdef inline bint signatures_pay(double score, Py_ssize_t k, Py_ssize_t queries, Py_ssize_t n) noexcept nogil:
    """They also point to a near copy, which is all that a search for the best may have to score."""
    return queries > 2 or k <= 2 or signatures_filter(score, n)


cdef inline double matrix_share(
    double score, Py_ssize_t queries, Py_ssize_t choices, Py_ssize_t length
) noexcept nogil:
    """Return what share of a matrix's pairs could be scored one by one in the time that it takes."""
    cdef double early_stops = length / 800.0 if score >= 0.7 or queries == 1 else 0
    return 0.04 + 0.55 / max(min(queries, choices), 1) + 4.0 / max(queries, choices, 1) + early_stops


cdef inline double plain_cost(
    int measure, double score, Py_ssize_t k,
    Py_ssize_t queries, Py_ssize_t m, Py_ssize_t choices, Py_ssize_t n,
) noexcept nogil:
    """For so many queries of mean length `m`, and choices of mean length `n`."""
    cdef double near_in_length = 1.05 - score
    cdef double scored = min(matrix_share(score, queries, choices, n), 0.1 * sqrt(k), near_in_length, 0.6)
    if signatures_filter(score, n):
        scored = min(scored, 0.01 if score >= selective_score(measure) else 0.25)
    return choices * (60 + 2.0 * n + queries * (CEILING_COST + scored * pair_cost(measure, m, n) * 0.75))


cdef inline double building_cost(Py_ssize_t choices, Py_ssize_t n) noexcept nogil:
    return 30_000 + choices * (150 + 26.0 * min(n, <Py_ssize_t>LONGEST_SLICED))


cdef inline int best_segment_count(
    int measure, const Shelf* shelf, Goal goal, Py_ssize_t max_distance, const double* queries_of_length
) noexcept nogil:
    """Return into how many segments it pays most to cut a shelf's items; 0 if a table would not pay."""
    cdef Probe[MOST_PROBES] probes
    cdef Bounds bounds
    cdef int m, count, edits, length, best = 0, n = shelf.longest
    cdef double probe_cost, cost, gain, best_gain = 0
    if shelf.shortest < shelf.longest or shelf.longest > LONGEST_SEGMENTED:
        return 0
    for count in range(1, MOST_SEGMENTS + 1):
        length = segment_length(measure, n, count)
        if length < 1 or shelf.items > MOST_SEGMENTED_ITEMS:
            break
        # In names, two characters that follow equal ones are equal about one time in seven.
        probe_cost = PROBE_COST + ENTRY_COST * shelf.items * pow(1.0 / 7, length)
        gain = -<double>shelf.items * (PAIR_COST + STEP_COST * n + PROBE_COST * count)
        for m in range(max(n - count + 1, 0), n + count):
            bounds = find_bounds(measure, m, shelf, goal, max_distance)
            if bounds.reachable and bounds.edits <= MOST_SEGMENTS:
                edits = usable_edits(measure, bounds.edits, m - n)
                if edits < count:
                    cost = probe_cost * list_probes(measure, edits, m - n, probes)
                    gain += queries_of_length[m] * max(sift_cost(m, shelf.tiles) - cost, 0)
        if gain > best_gain:
            best, best_gain = count, gain
    return best
