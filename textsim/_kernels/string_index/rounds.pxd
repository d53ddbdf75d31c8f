"""Plans the rounds of a search for the best k: iterative deepening.

A query's cutoff rises only once it has k matches, and until then the filters rule out little. So it is first
tried at cutoffs so high that they cost a fraction of the next: one edit, two, four and so on, and then a
score that few unrelated strings reach. A query that finds k matches in a round has its best k.
"""

from libc.math cimport ceil

from .cost_model cimport most_scanned_choices, selective_score
from .query cimport CHEAPEST, Round, SearchParams, edit_weight, rank_of_edits

cdef enum:
    MOST_ROUND_EDITS = 32
    MOST_ROUNDS = 8  # six by edits, one at a selective score, and the last
    # A round by edits pays if the first round by score allows so many times as many.
    RATIO_FOR_BEST = 3
    RATIO_FOR_SEVERAL = 8  # which are seldom all so close


cdef inline int list_rounds(
    const SearchParams* params, Py_ssize_t choices, Py_ssize_t longest_query, Round* rounds
) noexcept nogil:
    """Fill `rounds`, of shape (MOST_ROUNDS,), for tables of so many `choices`. Return how many."""
    cdef Round last = Round(
        0, rank_of_edits(params.max_distance) if params.by_edits else params.threshold, 0, True, 0
    )
    cdef double shortest, selective = max(params.threshold, selective_score(&params.metric))
    cdef Py_ssize_t edits = 1
    cdef bint is_for_best = params.k - params.show_ties == 1
    cdef int count = 0, ratio = 1 if params.by_edits else RATIO_FOR_BEST if is_for_best else RATIO_FOR_SEVERAL
    if params.route == CHEAPEST:
        choices //= most_scanned_choices(&params.metric, 1)
    if not params.metric.count_bound or params.k >= choices:
        rounds[0] = last
        return 1
    while edits <= MOST_ROUND_EDITS and edits * ratio < params.max_distance:
        if params.by_edits:
            rounds[count] = Round(0, rank_of_edits(edits), 0, False, last.fewest_edits)
            if is_for_best:
                last.fewest_edits = edits + 1
        else:
            shortest = ceil(ratio * edits * edit_weight(&params.metric) / max(1 - selective, 1e-18))
            if shortest > longest_query:
                break
            rounds[count] = Round(edits, 0, <Py_ssize_t>shortest, False, 0)
        count += 1
        edits *= 2
    if selective > params.threshold and not params.by_edits:
        rounds[count] = Round(0, selective, 0, False, 0)
        count += 1
    rounds[count] = last
    return count + 1
