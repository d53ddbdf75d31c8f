"""What each route is expected to cost, and so which to take unless one is forced.

Every route gives the same matches, so a poor estimate loses only time.
"""

from libc.math cimport pow, sqrt
from libc.stdint cimport int64_t

from ..distance.metrics cimport Metric
from . cimport pass_join_index
from .bitsliced cimport LONGEST_SLICED
from .bounds cimport Cutoff
from .length_buckets cimport LengthBucket
from .pass_join_index cimport LONGEST_SEGMENTED, MOST_PROBES
from .query cimport (
    BIT_SLICED, CHEAPEST, COUNT_FILTER, MOST_QUERY_BITMAPS, PASS_JOIN, SearchParams, bounds_at, round_cutoff,
)
from .segment_cuts cimport MOST_SEGMENTS

# Processor cycles with AVX2. bench/fit_string_costs.py fits the constants of this group.
cdef enum:
    PAIR_CYCLES = 150  # to score one pair, plus
    EDIT_CHARACTER_CYCLES = 5  # for each character of either string,
    JARO_CHARACTER_CYCLES = 8
    LONG_COLUMN_CYCLES = 36  # or, if both are over 64 long, for each character of the longer,
    LONG_STRIP_CYCLES = 24  # and that again for each 512 of the shorter
    SLICED_CELL_CYCLES = 4  # for a tile: one cell of the bit-sliced edit matrix
    SLICED_COLUMN_CYCLES = 12
    FILTER_TILE_CYCLES = 12  # to run the count filter on one tile, plus
    FILTER_BITMAP_CYCLES = 2
    PROBE_CYCLES = 60  # to look up one segment, plus
    ENTRY_CYCLES = 5  # for each item that has it
    READ_CHOICE_CYCLES = 60  # to read and sign a choice in a linear scan, plus
    READ_CHARACTER_CYCLES = 2
    UPPER_BOUND_CYCLES = 3  # for one pair
    BUILD_CYCLES = 30_000  # to build the tables, plus
    BUILD_CHOICE_CYCLES = 150
    BUILD_CHARACTER_CYCLES = 26
    MATRIX_CALL_CYCLES = 80_000
    # A pair in a matrix, as a share of a pair scored alone.
    MATRIX_PAIR_PERCENT = 4
    MATRIX_THIN_PERCENT = 55  # more, divided by the strings of the smaller side
    MATRIX_WIDE_PERCENT = 400  # and by those of the larger

cdef enum:
    STEP_CYCLES = 4  # of a step that `poll_interrupt` counts
    QUERY_LENGTHS = LONGEST_SEGMENTED + MOST_SEGMENTS  # no longer query can use a segment table
    MOST_SIGNED_UNSHARED = 24  # the signatures of unrelated strings seldom differ in more bits
    EARLY_EXIT_LENGTH = 800  # characters, at which stopping at a limit saves as much as a matrix does
    LONGEST_NAME = 30  # characters; a score of 0.9 allows two edits at most
    MOST_SPARE_COLUMN_CHARACTERS = 1 << 24  # of choices whose columns are made though they may not be read
    NAME_ALPHABET = 7  # in names, two characters that follow equal ones are equal one time in this many

# Break-even points between the buckets and a linear scan, whose matrix has fuller lanes on few choices.
cdef enum:
    ALWAYS_SCANNED = 32  # choices
    SCANNED_IF_SELECTIVE = 112
    SCANNED_IF_LOOSE = 512
    CHOICES_PER_MATRIX_ROW = 24  # the fuller the tiles, the more queries a matrix needs to beat them,
    ENOUGH_MATRIX_ROWS = 32  # up to this many
    LONGEST_SCANNED_IF_DENSE = 128  # characters


cdef inline double selective_score(const Metric* metric) noexcept nogil:
    """Return a cutoff so high that the count filter rules out most items."""
    return 0.8 if metric.has_distance else 0.92


cdef inline double loose_score(const Metric* metric) noexcept nogil:
    """Return the cutoff below which the count filter keeps many items."""
    return 0.7 if metric.has_distance else 0.9


cdef inline double chance_score(const Metric* metric) noexcept nogil:
    """Return a score that many unrelated names reach."""
    return 0.65 if not metric.has_distance else 0.3 if metric.span_is_sum else 0.15


cdef inline int64_t pair_cycles(const Metric* metric, int64_t m, int64_t n) noexcept nogil:
    if not metric.has_distance:
        return PAIR_CYCLES + JARO_CHARACTER_CYCLES * (m + n)
    if min(m, n) <= 64:
        return PAIR_CYCLES + EDIT_CHARACTER_CYCLES * (m + n)
    return PAIR_CYCLES + max(m, n) * (LONG_COLUMN_CYCLES + LONG_STRIP_CYCLES * (min(m, n) // 512))


cdef inline int64_t sliced_cycles(
    const Metric* metric, Py_ssize_t m, const LengthBucket* bucket, Py_ssize_t edits
) noexcept nogil:
    cdef int64_t band = min(m, edits + bucket.longest - bucket.shortest + 1) if metric.has_distance else m
    return bucket.longest * (band * SLICED_CELL_CYCLES + SLICED_COLUMN_CYCLES)


cdef inline int64_t count_filter_cycles(Py_ssize_t m, int64_t tiles) noexcept nogil:
    return tiles * (FILTER_BITMAP_CYCLES * m + FILTER_TILE_CYCLES)


cdef inline bint prefers_bit_slices(
    const SearchParams* params, int64_t cycles, int64_t candidates, Py_ssize_t m, Py_ssize_t n
) noexcept nogil:
    """Tell whether scoring a whole tile in `cycles` beats scoring its candidates one by one."""
    if params.route == BIT_SLICED or params.route == COUNT_FILTER:
        return params.route == BIT_SLICED
    return cycles < candidates * pair_cycles(&params.metric, m, n)


cdef inline Py_ssize_t most_scanned_choices(const Metric* metric, double cutoff) noexcept nogil:
    cdef bint is_selective = cutoff >= loose_score(metric)
    if not metric.has_distance:
        return SCANNED_IF_LOOSE if is_selective else 2 * SCANNED_IF_LOOSE
    return (SCANNED_IF_SELECTIVE if is_selective else SCANNED_IF_LOOSE) * (2 if metric.span_is_sum else 1)


cdef inline bint prefers_buckets(
    const SearchParams* params, double cutoff, Py_ssize_t queries, Py_ssize_t m, Py_ssize_t choices
) noexcept nogil:
    """Tell whether the length buckets beat a linear scan, for so many queries of about length `m`."""
    if not params.metric.length_bound:
        return False
    if params.route != CHEAPEST:
        return params.route >= COUNT_FILTER
    if m > MOST_QUERY_BITMAPS and not params.metric.pass_join and signatures_filter(cutoff, m):
        return queries == 1  # the count filter sees only the start, which many may share
    if params.max_distance < m // 2:
        cutoff = 1  # as selective
    if choices <= ALWAYS_SCANNED:
        return False
    if queries < min(choices // CHOICES_PER_MATRIX_ROW, ENOUGH_MATRIX_ROWS):
        return True
    if params.k >= choices and cutoff < chance_score(&params.metric) and m <= LONGEST_SCANNED_IF_DENSE:
        return False  # so many pairs match that a matrix beats even full tiles
    return choices > most_scanned_choices(&params.metric, cutoff)


cdef inline bint signatures_filter(double cutoff, double n) noexcept nogil:
    return 2 * n * (1 - cutoff) < MOST_SIGNED_UNSHARED


cdef inline bint signatures_pay(const SearchParams* params, Py_ssize_t queries, Py_ssize_t n) noexcept nogil:
    """For a query or two they must rule out most choices of length `n`, or point to the best one."""
    cdef bint are_useful = queries > 2 or params.k <= 2 or signatures_filter(params.threshold, n)
    return params.metric.count_bound and are_useful


cdef inline double matrix_share(double cutoff, double queries, double choices, double n) noexcept nogil:
    """Return what share of a matrix's pairs could be scored one by one in the time that it takes."""
    cdef double thin = max(min(queries, choices), 1), wide = max(queries, choices, 1)
    cdef double share = (MATRIX_PAIR_PERCENT + MATRIX_THIN_PERCENT / thin + MATRIX_WIDE_PERCENT / wide) / 100
    return share + (n / EARLY_EXIT_LENGTH if cutoff >= 0.7 else 0)


cdef inline double matrix_break_even(
    const SearchParams* params, Py_ssize_t queries, Py_ssize_t m, Py_ssize_t choices, Py_ssize_t n
) noexcept nogil:
    """Return the share of a block's pairs above which scoring them one by one loses to a matrix."""
    # A near copy may yet raise the cutoff of a search for the best, and so may a limit on the edits.
    cdef double cutoff = 1 if params.k <= 2 or params.max_distance < n else params.threshold
    cdef double all_pairs = <double>queries * choices * pair_cycles(&params.metric, m, n)
    return matrix_share(cutoff, queries, choices, n) + MATRIX_CALL_CYCLES / all_pairs


cdef inline double cycles_saved_by_tables(
    const SearchParams* params, Py_ssize_t queries, Py_ssize_t m, Py_ssize_t choices, Py_ssize_t n
) noexcept nogil:
    """For so many queries of mean length `m`, and choices of mean length `n`: about a whole linear scan."""
    cdef const Metric* metric = &params.metric
    cdef double cycles, scored = 1, cutoff = params.threshold
    if metric.length_bound:
        # A rough share of the pairs to score. A matrix caps it, as do a rising cutoff and the length filter.
        scored = min(matrix_share(cutoff, queries, choices, n), 0.1 * sqrt(params.k), 1.05 - cutoff, 0.6)
    if metric.count_bound and signatures_filter(cutoff, n):
        scored = min(scored, 0.01 if cutoff >= selective_score(metric) else 0.25)
    cycles = queries * (UPPER_BOUND_CYCLES + scored * pair_cycles(metric, m, n) * 0.75)  # most exit early
    cycles = choices * (READ_CHOICE_CYCLES + READ_CHARACTER_CYCLES * n + cycles)
    # A scan that goes on with tables is spared only the repeated choices, which are usually few.
    return cycles if prefers_buckets(params, cutoff, queries, m, choices) else cycles / 8


cdef inline double building_cycles(double choices, Py_ssize_t n) noexcept nogil:
    return BUILD_CYCLES + choices * (BUILD_CHOICE_CYCLES + BUILD_CHARACTER_CYCLES * min(n, LONGEST_SLICED))


cdef inline bint needs_columns(const SearchParams* params, double choices, Py_ssize_t n) noexcept nogil:
    """The tiles' columns are the largest table. A large search for very close names hardly reads them."""
    if not params.metric.pass_join:
        return True
    if params.route != CHEAPEST:
        return params.route != COUNT_FILTER
    return params.threshold < 0.9 or n >= LONGEST_NAME or choices * n <= MOST_SPARE_COLUMN_CHARACTERS


cdef inline int64_t pass_join_budget(
    const SearchParams* params, Py_ssize_t m, const LengthBucket* bucket
) noexcept nogil:
    """Return the cycles that a look-up may take: those of the count filter, which it replaces."""
    return 1LL << 40 if params.route == PASS_JOIN else count_filter_cycles(m, bucket.tiles)


cdef inline int best_segment_count(
    const SearchParams* params, const LengthBucket* bucket, const double* queries_of_length
) noexcept nogil:
    """Return into how many segments it pays most to cut a bucket's items; 0 if a table would not pay.

    queries_of_length: shape (QUERY_LENGTHS,).
    """
    cdef const Metric* metric = &params.metric
    cdef pass_join_index.SegmentProbe[MOST_PROBES] probes
    cdef int m, count, edits, length, best = 0, n = bucket.longest
    cdef double probe_cycles, cycles, gain, best_gain = 0
    if not pass_join_index.can_segment(bucket):
        return 0
    for count in range(1, MOST_SEGMENTS + 1):
        length = pass_join_index.segment_length(metric, n, count)
        if length < 1:
            break
        probe_cycles = PROBE_CYCLES + ENTRY_CYCLES * bucket.items * pow(1.0 / NAME_ALPHABET, length)
        gain = -<double>bucket.items * (PAIR_CYCLES + STEP_CYCLES * n + PROBE_CYCLES * count)  # to build it
        for m in range(max(n - count + 1, 0), n + count):
            bounds = bounds_at(params, m, bucket, Cutoff(round_cutoff(params, m), False))
            if bounds.reachable and bounds.edits <= MOST_SEGMENTS:
                edits = pass_join_index.usable_edits(metric, bounds.edits, m - n)
                if edits < count:
                    cycles = probe_cycles * pass_join_index.list_probes(metric, edits, m - n, probes)
                    gain += queries_of_length[m] * max(pass_join_budget(params, m, bucket) - cycles, 0)
        if gain > best_gain:
            best, best_gain = count, gain
    return best
