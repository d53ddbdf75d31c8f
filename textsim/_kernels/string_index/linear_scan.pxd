"""The route that needs no tables: for few choices, few queries, or a metric that has no filter.

The choices are read a block at a time. Lengths and signatures give each pair an upper bound, and only the
pairs whose bound reaches the query's cutoff are scored, the most promising first.
"""

from libc.stdint cimport uint16_t, uint32_t, uint64_t
from libc.string cimport memset

from ..common.interrupt cimport poll_interrupt
from ..common.memory cimport ensure_capacity
from ..distance.metrics cimport largest_distance
from ..text.column cimport Column
from ..text.string_view cimport MISSING, Text, point_at
from .distinct cimport decode_text, decoded_length
from .query cimport CHOICE_BLOCK, DECODED_CHOICES, SearchState, StringQuery, edit_limit, least_score
from .signature cimport signature_of
from .verify cimport verify_text


cdef extern from "string_index/upper_bounds.h" nogil:
    enum:
        SUMMARY_LANES

    ctypedef struct StringSummaries:
        uint32_t* low
        uint32_t* high
        uint32_t* initial
        float* length

    void find_upper_bounds "WIDEST(find_upper_bounds)"(
        bint has_distance, bint span_is_sum, float most_edits, StringSummaries* query,
        StringSummaries* choices, int count, float* out
    )

cdef struct ChoiceBlock:
    Py_ssize_t start, count  # under 65,536 of the items, or of the positions if there are no tables
    Py_ssize_t longest, mean_length
    bint is_signed  # whether the summaries have signatures
    Text* texts  # shape (count,), of fixed width
    StringSummaries* summaries
    Py_ssize_t summarized  # how many of the texts are in those
    float* upper_bounds  # shape (count,); these two are for one query at a time
    uint16_t* candidates


cdef inline void summarize(StringSummaries* summaries, size_t i, Text text, bint is_signed) noexcept nogil:
    cdef uint64_t signature = signature_of(text) if is_signed else 0  # equal ones leave only the length bound
    summaries += i // SUMMARY_LANES
    i %= SUMMARY_LANES
    summaries.low[i], summaries.high[i] = <uint32_t>signature, signature >> 32
    summaries.initial[i] = point_at(text, 0) if text.size else 0
    summaries.length[i] = text.size


cdef inline int read_rows(SearchState* state, ChoiceBlock* block, Column choices) except -1 nogil:
    cdef Py_ssize_t i, points = 0
    choices.texts(block.start, block.count, block.texts)
    for i in range(block.count):
        points += decoded_length(block.texts + i)
    if points:
        decoded = <uint32_t*>ensure_capacity(&state.buffers[DECODED_CHOICES], points * sizeof(uint32_t))
        for i in range(block.count):
            decoded = decode_text(block.texts + i, decoded)
    return 0


cdef inline bint read_block(
    SearchState* state, ChoiceBlock* block, Column choices, Py_ssize_t size
) except -1 nogil:
    """Read up to `size` more choices. Return False at the end."""
    cdef Py_ssize_t i, characters = 0, start = block.start + block.count
    cdef Py_ssize_t total = choices.count if state.choices == NULL else state.choices.count
    cdef Py_ssize_t count = min(total - start, size)
    if not count:
        return False
    cdef Py_ssize_t groups = (count + SUMMARY_LANES - 1) // SUMMARY_LANES, places = groups * SUMMARY_LANES
    size = groups * sizeof(StringSummaries) + places * (sizeof(Text) + sizeof(float) + sizeof(uint16_t))
    block.start, block.count, block.longest, block.summarized = start, count, 0, 0
    block.texts = <Text*>ensure_capacity(&state.buffers[CHOICE_BLOCK], size)
    block.summaries = <StringSummaries*>(block.texts + places)
    block.upper_bounds = <float*>(block.summaries + groups)
    block.candidates = <uint16_t*>(block.upper_bounds + places)
    if state.choices == NULL:
        read_rows(state, block, choices)
    else:
        block.texts = state.choices.texts + start
    memset(block.summaries + groups - 1, 0, sizeof(StringSummaries))
    for i in range(count):
        block.longest = max(block.longest, block.texts[i].size)
        characters += block.texts[i].size
    block.mean_length = characters // count
    return True


cdef inline Py_ssize_t find_candidates(
    SearchState* state, StringQuery* query, ChoiceBlock* block, Py_ssize_t stop
) except -1 nogil:
    """Fill `upper_bounds` and `candidates` for the block's first `stop` choices. Return how many are left."""
    cdef StringSummaries own
    cdef float* bounds = block.upper_bounds
    cdef uint16_t* candidates = block.candidates
    cdef float top = -1, least = least_score(state.params, query.topk.kth_best.score)
    cdef Py_ssize_t i, best = 0, count = 0
    metric = &state.params.metric
    if metric.length_bound:
        for i in range(block.summarized, stop):
            summarize(block.summaries, i, block.texts[i], block.is_signed)
        block.summarized = max(block.summarized, stop)
        summarize(&own, 0, query.text, block.is_signed)
        find_upper_bounds(
            metric.has_distance, metric.span_is_sum, edit_limit(state.params, query.topk.kth_best.score),
            &own, block.summaries, stop, bounds,
        )
    else:
        for i in range(stop):
            bounds[i] = 1
    poll_interrupt(&state.workspace.work, stop + query.text.size)
    for i in range(max(query.after + 1 - block.start, 0) if state.choices == NULL else 0, stop):
        candidates[count] = i
        count += bounds[i] >= least
    if count > query.topk.k:
        # The most promising goes first, since a good match raises the cutoff for all the others.
        for i in range(count):
            if bounds[candidates[i]] > top:
                best, top = i, bounds[candidates[i]]
        candidates[0], candidates[best] = candidates[best], candidates[0]
    return count


cdef inline int scan_block(SearchState* state, StringQuery* query, ChoiceBlock* block) except -1 nogil:
    cdef Py_ssize_t i, span, edits, count = find_candidates(state, query, block, block.count)
    cdef const float* bounds = block.upper_bounds
    params = state.params
    cdef double cutoff = least_score(params, query.topk.kth_best.score)
    for i in block.candidates[:count]:
        if bounds[i] >= cutoff and block.texts[i].kind != MISSING:
            span = largest_distance(&params.metric, query.text.size, block.texts[i].size)
            edits = min(<Py_ssize_t>(span * (1 - cutoff)) + 1, edit_limit(params, query.topk.kth_best.score))
            verify_text(state, query, block.start + i, block.texts[i], edits)
            cutoff = least_score(params, query.topk.kth_best.score)
    return 0
