"""The count filter for the ratios: bounds every item's score, and scores those that may reach the cutoff.

For the best k, the items are taken in bands of falling bounds, so that good matches raise the cutoff early.
"""

from libc.math cimport INFINITY
from libc.stdint cimport int32_t, uint8_t
from libc.string cimport memset

from ..common.interrupt cimport poll_interrupt
from ..common.memory cimport ensure_aligned, ensure_capacity
from ..common.topk cimport Hit, beats
from ..distance.ratios cimport (
    LOPSIDED, LOPSIDED_WEIGHT, PARTIAL, PARTIAL_WEIGHT, WEIGHTED_RATIO, WORDS_WEIGHT, RatioScorer, forms_for,
    score_ratio,
)
from ..distance.seaweed cimport WHOLE, PartialBatch, run_batch
from ..distance.words cimport SplitText, split_size, split_text
from ..text.padded cimport PADDING
from .distinct cimport first_position, last_position
from .query cimport COUNT_FILTER, RATIO_BOUNDS, RATIO_QUERY, SearchState, StringQuery, add_match
from .ratio_tables cimport (
    RATIO_CLASSES, RATIO_GROUP, UNCOUNTED, ClassCounts, RatioSummaries, RatioTables, RatioWeights,
    count_classes, count_common, find_ratio_bounds, select_bounds, summarize_split,
)

cdef enum:
    RUN_ITEMS = 4096  # bounded or selected at once, within the cache; a multiple of RATIO_GROUP
    WAITING_ITEMS = 64  # scored before the cutoff is raised
    BAND = 40  # its width, of WHOLE

cdef struct RatioSearch:  # of one query
    PartialBatch batch
    RatioScorer scorer
    SplitText split
    float* bounds  # shape (tables.places,), like the next
    uint8_t* common
    int waiting
    Py_ssize_t items[WAITING_ITEMS]
    double scores[WAITING_ITEMS]


cdef inline void bound_items(RatioSearch* search, const RatioTables* tables) noexcept nogil:
    cdef uint8_t[RATIO_CLASSES] counts
    cdef ClassCounts[RATIO_CLASSES] classes
    cdef RatioSummaries own
    cdef RatioWeights weights = RatioWeights(
        <float>WORDS_WEIGHT / WHOLE, <float>PARTIAL_WEIGHT / WHOLE, <float>LOPSIDED_WEIGHT / WHOLE, LOPSIDED
    )
    cdef Py_ssize_t i, used, size, start = 0
    cdef int code = search.scorer.code
    memset(counts, 0, RATIO_CLASSES)
    count_classes(search.split.text, counts, 1)
    summarize_split(&own, 0, &search.split)
    while start < tables.places:
        size, used = min(tables.places - start, <Py_ssize_t>RUN_ITEMS), 0
        for i in range(RATIO_CLASSES):
            classes[used] = ClassCounts(tables.counts + i * tables.places + start, counts[i])
            used += counts[i] > 0
        if search.split.text.size < UNCOUNTED:
            count_common(classes, used, size, search.common + start)
        else:
            memset(search.common + start, UNCOUNTED, size)
        find_ratio_bounds(
            code != PARTIAL, &weights if code == WEIGHTED_RATIO else NULL, &own,
            tables.summaries + start // RATIO_GROUP, search.common + start, size, search.bounds + start,
        )
        start += size


cdef inline int keep_waiting(SearchState* state, StringQuery* query, RatioSearch* search) except -1 nogil:
    cdef int i
    run_batch(state.workspace, &search.batch)
    for i in range(search.waiting):
        add_match(state, query, search.items[i], search.scores[i], 0)
    search.waiting, search.scorer.cutoff = 0, query.topk.kth_best.score
    return 0


cdef inline int search_band(
    SearchState* state, StringQuery* query, RatioSearch* search, float least, float below
) except -1 nogil:
    cdef int32_t[RUN_ITEMS] selected
    cdef Py_ssize_t i, item, size, count, start = 0
    cdef const SplitText* choice
    while start < state.ratios.places:
        size = min(state.ratios.places - start, <Py_ssize_t>RUN_ITEMS)
        least = max(least, <float>search.scorer.cutoff)
        count = select_bounds(search.bounds + start, size, least, below, selected)
        for i in range(count):
            item = start + selected[i]
            if item >= state.choices.count or search.bounds[item] < search.scorer.cutoff:
                continue
            if query.after >= 0 and last_position(state.choices, item) <= query.after:
                continue
            if not beats(Hit(1, first_position(state.choices, item)), query.topk.kth_best):
                continue
            choice = state.ratios.splits + item
            common = search.common[item]
            search.scorer.common = choice.text.size if common == UNCOUNTED else common
            search.items[search.waiting] = item
            score_ratio(&search.scorer, &search.split, choice, search.scores + search.waiting)
            search.waiting += 1
            if search.waiting == WAITING_ITEMS or not search.batch.count:
                keep_waiting(state, query, search)
        poll_interrupt(&state.workspace.work, size // 8)
        start += size
    return keep_waiting(state, query, search)


cdef inline int search_by_ratio(SearchState* state, StringQuery* query) except -1 nogil:
    cdef Py_ssize_t places = state.ratios.places
    cdef int code = state.params.metric.code
    cdef float least, below = INFINITY
    cdef RatioSearch* search = <RatioSearch*>ensure_aligned(
        &state.buffers[RATIO_BOUNDS], sizeof(RatioSearch) + places * (sizeof(float) + 1)
    )
    search.bounds = <float*>(search + 1)
    search.common = <uint8_t*>(search.bounds + places)
    search.scorer = RatioScorer(state.workspace, code, &search.batch, query.topk.kth_best.score, 0)
    memory = <char*>ensure_capacity(&state.buffers[RATIO_QUERY], PADDING + split_size(query.text)) + PADDING
    split_text(state.workspace, query.text, forms_for(code), &search.split, memory)
    state.routes_taken |= 1 << COUNT_FILTER
    bound_items(search, state.ratios)
    least = 1 if query.topk.k < state.choices.rows else 0
    while below > search.scorer.cutoff:
        search_band(state, query, search, least, below)
        least, below = least - <float>BAND / WHOLE, least
    return 0
