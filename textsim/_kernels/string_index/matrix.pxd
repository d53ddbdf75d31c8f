"""The route for a block in which the bounds rule out too few pairs: it keeps the best of all their scores.

The caller of the search supplies `score_block(queries, choices)`, which gives the similarities of two
columns, with NaN for a missing choice.
"""

from libc.stdint cimport int64_t

from ..common.interrupt cimport poll_interrupt
from ..common.simd cimport prefetch
from ..distance.metrics cimport largest_distance, normalized_similarity
from ..text.column cimport Column
from .distinct cimport first_position
from .linear_scan cimport ChoiceBlock
from .query cimport MATRIX, SearchState, StringQuery, add_match, least_score


cdef inline double highest(const double* scores, Py_ssize_t count, double least) noexcept nogil:
    """The maximum, NaN aside. Two chains of comparisons run side by side, one from each end."""
    cdef double other = least
    cdef Py_ssize_t i
    for i in range((count + 1) // 2):
        least, other = max(least, scores[i]), max(other, scores[count - 1 - i])
    return max(least, other)


cdef inline int add_row(
    SearchState* state, StringQuery* query, const ChoiceBlock* block, const double* scores
) except -1 nogil:
    cdef Py_ssize_t i, n, span, m = query.text.size, count = block.count, edits = state.params.max_distance
    cdef double score, least = least_score(state.params, query.topk.kth_best.score)
    metric = &state.params.metric
    if query.topk.k == 1 and edits >= m + block.longest and not state.params.by_edits:
        # Finding the best score first saves a mispredicted branch for each better one on the way.
        least = highest(scores, count, least)
    for i in range(count):
        if scores[i] >= least:
            score, n = scores[i], block.texts[i].size
            span = largest_distance(metric, m, n)
            if edits >= span or score >= normalized_similarity(metric, edits, m, n):
                add_match(state, query, block.start + i, score, <Py_ssize_t>((1 - score) * span + 0.5))
                least = max(least, least_score(state.params, query.topk.kth_best.score))
    return poll_interrupt(&state.workspace.work, count * (4 + m // 4))


cdef inline int search_by_matrix(
    SearchState* state, Column asked, Column choices, StringQuery** queries, int count, ChoiceBlock* block
) except -1 with gil:
    import numpy as np

    cdef int64_t[::1] positions = np.empty(max(count, block.count), np.int64)
    cdef Py_ssize_t i
    state.routes_taken |= 1 << MATRIX
    for i in range(count):
        positions[i] = queries[i].position
        prefetch(queries[i].text.data)  # sorted by length, they lie all over memory
    rows = asked.take(positions.base[:count])
    if state.choices == NULL:
        columns = choices.part(block.start, block.start + block.count)
    else:
        for i in range(block.count):
            positions[i] = first_position(state.choices, block.start + i)
        columns = choices.take(positions.base[:block.count])
    cdef const double[:, ::1] scores = (<object>state.params.score_block)(rows, columns)
    with nogil:
        for i in range(count):
            add_row(state, queries[i], block, &scores[i, 0])
    return 0
