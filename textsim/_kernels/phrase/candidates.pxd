"""Lists the documents whose upper bound on the phrase score with one query reaches the floor.

A row's common score is the most that its common terms and edges can give it. Two rows that share nothing else
score at most the greater of their common scores. So a query whose common score is under the floor skips the
common lists, as in MaxScore (Turtle and Flood, 1995): boilerplate costs it nothing.

If the lists touch many documents, a dense pass bounds them all, a tile at a time.

A search for the best k has no floor yet, so it lists only the bounds near the highest. Should the exact
scores then leave the floor below what was listed, the query is searched again with that floor.
"""

from libc.math cimport INFINITY
from libc.stdint cimport int32_t, int64_t
from libc.string cimport memset

from ..common.interrupt cimport WorkCounter, poll_interrupt
from ..common.memory cimport reserve
from ..common.simd cimport prefetch
from ..sparse.candidates cimport keep_if_among_best
from .bigram_index cimport DOCUMENT_GROUP, DenseList, GraphPosting, whole_groups
from .query_lists cimport (
    DOTS, RARE_BOUNDS, SUM_KINDS, GraphCursor, QueryLists, accumulate, cut_lists, prefetch_span,
    take_dense_lists,
)


cdef extern from "phrase/candidates_simd.h" nogil:
    ctypedef struct PhraseCandidate:
        int32_t document
        float score, coverage

    ctypedef struct PhraseSums:
        float* dots
        float* rare_bounds
        float* common_bounds
        const float* totals
        const float* scales
        const float* common_norms
        const float* common_covered
        const float* common_gains
        float total, own_covered, own_gain, skipped_norm, skipped_bound, phrase_share, word_share, floor

    PhraseCandidate bound_score(const PhraseSums* sums, int64_t document)
    void add_dense "WIDEST_512(add_dense)"(
        const DenseList* lists, int64_t count, bint has_own, int64_t start, int64_t stop, float* sums
    )
    void bound_scores "WIDEST_512(bound_scores)"(
        const PhraseSums* sums, int64_t start, int64_t stop, float* scores
    )
    int64_t list_at_least "WIDEST_512(list_at_least)"(
        const float* scores, int64_t start, int64_t stop, float least, int32_t* out
    )


cdef enum:
    TILE = 2048  # documents, whose dense lists stay in the cache for a batch of queries
    DENSE_FOR_ONE = 12  # a dense pass bounds this many documents in the time of one alone
    LISTS_AHEAD = 4  # how early a list is prefetched
    NEAR_PERCENT = 85  # of the least of the highest bounds: the k-th exact score is seldom lower
    MOST_NEAR = 2048  # candidates beyond the highest, so that ties cannot fill memory


cdef struct CommonBounds:
    const GraphPosting* falling  # every document by falling common score, against a norm of `highest_norm`
    double highest_norm  # of any document's common terms, at unit length
    double highest_covered  # by any document's common edges
    bint all_terms_common


cdef struct PhraseFilter:  # of one query
    QueryLists lists
    const CommonBounds* common
    PhraseSums sums  # its arrays are shared, and the sums are zero between uses
    PhraseCandidate* candidates
    Py_ssize_t candidate_count, candidate_capacity
    Py_ssize_t k  # 0 to list all that reach the floor
    float* best  # shape (highest_count(k),), for `keep_if_among_best`
    Py_ssize_t lowest, itself  # documents below `lowest`, and `itself`, are no matches
    double floor  # a candidate's bound must reach this
    double first_floor  # the threshold's. Against a later one, skipping lists would leave bounds too loose
    double error  # the most by which float32 sums are off, relative to their size
    float listed_from  # a bound below this may be missing from the candidates


cdef inline double common_score(
    const PhraseSums* sums, double covered, double total, double norms
) noexcept nogil:
    return sums.phrase_share * covered / max(total, 1.0) + sums.word_share * norms


cdef inline void raise_floor(PhraseFilter* filter, double score) noexcept nogil:
    """Keep the floor under every bound whose score may be rounded to `score` or more."""
    filter.floor = max(filter.floor, (score - 0.7e-12) / (1 + filter.error))
    filter.sums.floor = <float>filter.floor


cdef inline float* sums_of(const PhraseSums* sums, int kind) noexcept nogil:
    return sums.dots if kind == DOTS else sums.rare_bounds if kind == RARE_BOUNDS else sums.common_bounds


cdef inline Py_ssize_t highest_count(Py_ssize_t k) noexcept nogil:
    """How many of the highest bounds are tracked."""
    return k * 3 // 2


cdef inline void drop_unlisted(PhraseFilter* filter) noexcept nogil:
    """Drop the candidates that `listed_from` has passed."""
    cdef Py_ssize_t i, kept = 0
    for i in range(filter.candidate_count):
        filter.candidates[kept] = filter.candidates[i]
        kept += filter.candidates[i].score >= filter.listed_from
    filter.candidate_count = kept


cdef inline void make_room(PhraseFilter* filter) noexcept nogil:
    cdef Py_ssize_t highest = highest_count(filter.k)
    drop_unlisted(filter)
    if filter.candidate_count > highest + MOST_NEAR:
        filter.listed_from = filter.best[0]
        drop_unlisted(filter)
    if filter.candidate_count > highest + MOST_NEAR:  # any of these ties will do for a first floor
        filter.candidate_count, filter.listed_from = highest, INFINITY


cdef inline int admit(PhraseFilter* filter, Py_ssize_t document) except -1 nogil:
    cdef PhraseCandidate candidate = bound_score(&filter.sums, document)
    cdef Py_ssize_t count = filter.candidate_count, highest = highest_count(filter.k)
    if candidate.score < max(filter.listed_from, filter.sums.floor):
        return 0
    if not filter.lowest <= document < filter.lists.graph.count or document == filter.itself:
        return 0
    reserve(&filter.candidates, &filter.candidate_capacity, count + 1, sizeof(PhraseCandidate))
    filter.candidates[count], filter.candidate_count = candidate, count + 1
    if highest and candidate.score > filter.best[0]:
        keep_if_among_best(filter.best, highest, candidate.score)
        filter.listed_from = max(filter.listed_from, filter.best[0] * (NEAR_PERCENT / <float>100))
    if highest and count > 2 * (highest + MOST_NEAR):
        make_room(filter)
    return 0


cdef inline int bound_tile(
    PhraseFilter* filter, Py_ssize_t start, float* scores, WorkCounter* work
) except -1 nogil:
    """Take one step of a dense pass. `scores` is a work array by document."""
    cdef QueryLists* lists = &filter.lists
    cdef Py_ssize_t i, count, stop = min(start + TILE, whole_groups(lists.graph.count))
    cdef int32_t[TILE] listed
    cdef GraphCursor* cursor
    cdef int kind
    start = max(start, filter.lowest // DOCUMENT_GROUP * DOCUMENT_GROUP)
    if start >= stop or filter.listed_from == INFINITY:
        return 0
    for i in range(lists.count):
        prefetch(lists.cursors[i].start)
    for kind in range(SUM_KINDS):
        i, count = lists.dense_starts[kind], lists.dense_starts[kind + 1] - lists.dense_starts[kind]
        if count:
            add_dense(lists.dense + i, count, kind != DOTS, start, stop, sums_of(&filter.sums, kind))
    for i in range(lists.count):
        cursor = lists.cursors + i
        cursor.start = accumulate(cursor, stop, sums_of(&filter.sums, cursor.kind))
    bound_scores(&filter.sums, start, stop, scores)
    for i in range(list_at_least(scores, start, stop, max(filter.listed_from, filter.sums.floor), listed)):
        if scores[listed[i]] >= filter.listed_from:
            admit(filter, listed[i])
    for kind in range(SUM_KINDS - (not filter.sums.own_covered)):
        memset(sums_of(&filter.sums, kind) + start, 0, (stop - start) * sizeof(float))
    return poll_interrupt(work, TILE + 16 * (lists.count + lists.dense_starts[<int>SUM_KINDS]))


cdef inline bint is_touched(const PhraseFilter* filter, Py_ssize_t document) noexcept nogil:
    return filter.sums.dots[document] + filter.sums.rare_bounds[document] > 0


cdef inline int bound_touched(PhraseFilter* filter, Py_ssize_t untouched, WorkCounter* work) except -1 nogil:
    """Bound the documents in the lists, and the first so many by common score."""
    cdef const GraphCursor* cursors = filter.lists.cursors
    cdef const GraphCursor* ahead
    cdef const GraphPosting* at
    cdef Py_ssize_t i, document, count = filter.lists.count
    for i in range(count):
        ahead = cursors + min(i + LISTS_AHEAD, count - 1)
        prefetch_span(ahead.start, (ahead.end - ahead.start) * sizeof(GraphPosting))
        accumulate(cursors + i, filter.lists.graph.count, sums_of(&filter.sums, cursors[i].kind))
        poll_interrupt(work, cursors[i].end - cursors[i].start)
    for i in range(untouched):
        if not is_touched(filter, filter.common.falling[i].document):
            admit(filter, filter.common.falling[i].document)
    for i in range(count):
        at = cursors[i].start
        while at < cursors[i].end:
            document, at = at.document, at + 1
            if is_touched(filter, document):
                admit(filter, document)
                filter.sums.dots[document] = filter.sums.rare_bounds[document] = 0
    return 0


cdef inline Py_ssize_t count_at_least(
    const CommonBounds* common, Py_ssize_t count, double least
) noexcept nogil:
    """How many documents have a common score of `least` or more."""
    cdef Py_ssize_t low = 0, high = count, middle
    while low < high:
        middle = (low + high) // 2
        if common.falling[middle].value >= least:
            low = middle + 1
        else:
            high = middle
    return low


cdef inline bint start_candidates(PhraseFilter* filter, WorkCounter* work) except -1 nogil:
    """List the candidates if the lists touch few documents. Otherwise return True, for a dense pass."""
    cdef PhraseSums* sums = &filter.sums
    cdef Py_ssize_t untouched = 0, count = filter.lists.graph.count
    cdef double own_norm = filter.lists.common_norm, highest = filter.common.highest_norm
    cdef double extra, norms = own_norm * highest
    cdef bint skips = common_score(sums, sums.own_covered, sums.total, norms) < filter.first_floor
    cdef int64_t added = cut_lists(&filter.lists, skips, filter.lowest)
    sums.skipped_norm = own_norm if skips else 0
    sums.skipped_bound = 1e30 if skips and sums.own_covered else 0
    # Untouched documents may still match through common lists alone. But no document has more weight covered
    # than `highest_covered`, which rules that out for a long query.
    cdef double most = filter.common.highest_covered if sums.own_covered else 0
    if skips and common_score(sums, sums.own_covered + most, sums.total + most, norms) >= filter.floor:
        extra = sums.word_share * highest * max(own_norm - highest, 0)
        untouched = count_at_least(filter.common, count, filter.floor - extra)
    memset(filter.best, 0, highest_count(filter.k) * sizeof(float))
    if skips and DENSE_FOR_ONE * (added + untouched) <= count - filter.lowest:
        bound_touched(filter, untouched, work)
        return False
    take_dense_lists(&filter.lists)
    return True
