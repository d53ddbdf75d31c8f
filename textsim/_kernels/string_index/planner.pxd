"""Searches for a chunk of queries, in order of length, by the route that is expected to cost least.

The length buckets or a linear scan is chosen once for the chunk. A linear scan then chooses once for each
block of choices whether to leave it to a matrix, by a trial of the bounds on a sample of its pairs.
"""

from ..common.simd cimport SIMD_SCALAR, simd_level
from ..common.topk cimport set_least_score
from ..distance.dispatch cimport PairScore, score_pair
from ..text.column cimport Column
from ..text.string_view cimport MISSING
from .cost_model cimport matrix_break_even, prefers_buckets, signatures_pay
from .count_filter cimport search_buckets
from .linear_scan cimport ChoiceBlock, find_candidates, read_block, scan_block
from .matrix cimport search_by_matrix
from .query cimport CHEAPEST, LINEAR_SCAN, MATRIX, SearchState, StringQuery, least_score, round_cutoff
from .ratio_search cimport search_by_ratio

cdef enum:
    # A block has about BLOCK_PAIRS pairs, within these limits on its choices.
    BLOCK_PAIRS = 1 << 16
    FEWEST_BLOCK_CHOICES = 1024
    MOST_BLOCK_CHOICES = 4096
    MATRIX_PAIRS = 1 << 17  # repay a call of `score_block`; more would leave the cache
    MATRIX_ROW_STEP = 256  # a matrix has a multiple of so many rows, which fill its lanes
    TRIAL_QUERIES = 8
    TRIAL_CHOICES = 1024
    # A matrix has no limit on the edits, and no lanes for longer strings.
    LONGEST_MATRIX_CHOICE = 4096
    LONGEST_MATRIX_QUERY = 1024
    LONGEST_JARO_QUERY = 256


cdef inline Py_ssize_t pairs_to_score(
    SearchState* state, StringQuery* query, ChoiceBlock* block, Py_ssize_t stop
) except -1 nogil:
    """Estimate how many of the block's first `stop` choices a scan would score for this query."""
    cdef Py_ssize_t i, left = 0, count = find_candidates(state, query, block, stop)
    cdef PairScore best
    if query.topk.k > 1 or count <= 1 or block.texts[block.candidates[0]].kind == MISSING:
        return count
    # The first candidate may be a near copy, whose score rules out the others.
    text = block.texts[block.candidates[0]]
    score_pair(state.workspace, &state.params.metric, query.text, text, query.text.size + text.size, &best)
    for i in block.candidates[:count]:
        left += block.upper_bounds[i] >= best.similarity
    return left


cdef inline int count_matrix_rows(
    SearchState* state, StringQuery** queries, int count, ChoiceBlock* block
) except -1 nogil:
    """Return how many of the first queries to leave to a matrix: none, or all that are short enough."""
    metric = &state.params.metric
    if state.params.route != CHEAPEST:
        return count if state.params.route == MATRIX else 0
    if not metric.bit_parallel or simd_level() == SIMD_SCALAR or block.longest > LONGEST_MATRIX_CHOICE:
        return 0
    cdef int longest = LONGEST_MATRIX_QUERY if metric.has_distance else LONGEST_JARO_QUERY
    while count and queries[count - 1].text.size > longest:
        count -= 1
    if count < 2:  # one row fills too few lanes
        return 0
    cdef double share = matrix_break_even(
        state.params, count, queries[count // 2].text.size, block.count, block.mean_length
    )
    if share >= 1:
        return 0
    cdef Py_ssize_t i, scored = 0
    cdef Py_ssize_t trials = min(count, TRIAL_QUERIES), sample = min(block.count, TRIAL_CHOICES)
    for i in range(trials):
        scored += pairs_to_score(state, queries[(2 * i + 1) * count // (2 * trials)], block, sample)
    return count if scored > share * trials * sample else 0


cdef inline bint are_settled(const SearchState* state, StringQuery** queries, int count) noexcept nogil:
    """Tell whether each query has k perfect matches, to which later positions would lose the tie."""
    cdef int i
    for i in range(count):
        if queries[i].topk.count < queries[i].topk.k or queries[i].topk.kth_best.score < 1:
            return False
    return state.choices == NULL


cdef inline int search_linearly(
    SearchState* state, Column asked, Column choices, StringQuery** queries, int count
) except -1 nogil:
    cdef ChoiceBlock block
    cdef int done, rows, step, size = min(max(BLOCK_PAIRS // count, FEWEST_BLOCK_CHOICES), MOST_BLOCK_CHOICES)
    block.start = block.count = 0
    while not are_settled(state, queries, count) and read_block(state, &block, choices, size):
        block.is_signed = signatures_pay(state.params, count, block.mean_length)
        done, rows = 0, count_matrix_rows(state, queries, count, &block)
        while done < rows:
            step = min(max(MATRIX_PAIRS // block.count // MATRIX_ROW_STEP, 1) * MATRIX_ROW_STEP, rows - done)
            search_by_matrix(state, asked, choices, queries + done, step, &block)
            done += step
        for done in range(rows, count):
            state.routes_taken |= 1 << LINEAR_SCAN
            scan_block(state, queries[done], &block)
    return 0


cdef inline int search_chunk(
    SearchState* state, Column asked, Column choices, StringQuery** queries, int count
) except -1 nogil:
    """Fill the empty `topk` of one or more queries, which are rows of `asked`, down to the round's cutoff."""
    params = state.params
    cdef Py_ssize_t m = queries[count // 2].text.size
    cdef double cutoff = least_score(params, round_cutoff(params, m))
    cdef int i, done = 0
    for i in range(count):
        queries[i].topk.k, queries[i].topk.work = params.k, &state.workspace.work
        set_least_score(&queries[i].topk, round_cutoff(params, queries[i].text.size))
    if state.ratios != NULL and params.route not in (LINEAR_SCAN, MATRIX):
        for i in range(count):
            search_by_ratio(state, queries[i])
        return 0
    if state.choices == NULL or not prefers_buckets(params, cutoff, count, m, state.choices.count):
        return search_linearly(state, asked, choices, queries, count)
    while done < count:
        done += search_buckets(state, queries + done, count - done)
    return 0
