"""Lists the documents whose upper bound on the phrase score with one query reaches the floor.

The posting lists of the query's terms add up to each document's cosine, and those of its edges to a bound on
the covered weight. A row's common score is the most that its common terms and edges can give it. Two rows
that share nothing else score at most the greater of their common scores. So a query whose common score is
under the floor skips the common lists, as in MaxScore (Turtle and Flood, 1995): boilerplate costs it nothing.
"""

from libc.math cimport sqrt
from libc.stdint cimport int32_t, int64_t
from libc.string cimport memset

from ..common.interrupt cimport WorkCounter, poll_interrupt
from ..common.memory cimport reserve
from ..common.simd cimport prefetch
from ..sparse.candidates cimport keep_if_among_best
from ..sparse.csr cimport CsrRows, unit_scale, weight
from .bigram_index cimport (
    CommonCoverage, GraphLists, GraphPosting, IndexGraph, common_part, find_edge, round_up_to_8, run_bound,
)
from .sentences cimport SentenceSpan
from .suffix_automaton cimport SuffixAutomaton


cdef extern from "phrase/candidates_simd.h" nogil:
    ctypedef struct PhraseCandidate:
        int32_t document
        float score, coverage, cosine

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

    int64_t bound_scores "WIDEST(bound_scores)"(
        const PhraseSums* sums, int64_t start, int64_t stop, PhraseCandidate* out
    )
    int64_t bound_scores_scalar(const PhraseSums* sums, int64_t start, int64_t stop, PhraseCandidate* out)


cdef enum:
    BOUNDED_AT_ONCE = 512  # the documents that are bounded before the floor is raised again


cdef struct CommonBounds:
    const GraphPosting* falling  # every document by falling common score, against a norm of `highest_norm`
    double highest_norm  # of any document's common terms, at unit length
    double highest_covered  # by any document's common edges
    bint all_terms_common


cdef struct GraphCursor:  # the posting list of one of the query's terms or edges
    const GraphPosting* start
    const GraphPosting* end
    float factor  # the query's own weight for a term, or bound for an edge
    bint is_edge, is_common


cdef struct PhraseFilter:
    const IndexGraph* graph
    CommonBounds common
    PhraseSums sums
    GraphCursor* cursors
    PhraseCandidate* candidates  # shape (documents + 8,)
    Py_ssize_t cursor_count, cursor_capacity, candidate_count
    Py_ssize_t k  # 0 for no limit
    float* best  # shape (2 k,), for `keep_if_among_best`
    # Of the current query:
    Py_ssize_t lowest, itself  # documents below `lowest`, and `itself`, are no matches
    double floor  # a candidate's bound must reach this
    double error  # the most by which float32 sums are off, relative to their size
    double common_norm  # of its common terms, at unit length


cdef inline double common_score(
    const PhraseSums* sums, double covered, double total, double norms
) noexcept nogil:
    return sums.phrase_share * covered / max(total, 1.0) + sums.word_share * norms


cdef inline void raise_floor(PhraseFilter* filter, double score) noexcept nogil:
    """Keep the floor under every bound whose score may be rounded to `score` or more."""
    filter.floor = max(filter.floor, (score - 0.7e-12) / (1 + filter.error))
    filter.sums.floor = <float>filter.floor


cdef inline bint open_cursor(
    PhraseFilter* filter, const GraphLists* lists, int64_t number, double factor, bint is_edge
) noexcept nogil:
    """Append a cursor for a term or an edge, and tell whether that is common."""
    cdef GraphCursor* cursor = filter.cursors + filter.cursor_count
    cursor.start = lists.postings + lists.starts[number]
    cursor.end = lists.postings + lists.starts[number + 1]
    cursor.factor, cursor.is_edge = <float>factor, is_edge
    cursor.is_common = cursor.end - cursor.start > filter.graph.common_size
    cursor.is_common |= filter.common.all_terms_common and not is_edge
    prefetch(cursor.end - (cursor.end > cursor.start))
    filter.cursor_count += 1
    return cursor.is_common


cdef inline int open_cursors(
    PhraseFilter* filter, const SuffixAutomaton* query, const CsrRows* words, Py_ssize_t row
) except -1 nogil:
    """Open a cursor for each distinct term and edge of the query, and measure its common part."""
    cdef const IndexGraph* graph = filter.graph
    cdef const int32_t* items = query.row.items
    cdef int64_t entry, edge, most = words.offsets[row + 1] - words.offsets[row] + query.row.size
    cdef int32_t term, at
    cdef double unit, bound, common_square = 0, scale = unit_scale(words, row)
    cdef Py_ssize_t state
    cdef SentenceSpan sentence
    reserve(&filter.cursors, &filter.cursor_capacity, most, sizeof(GraphCursor))
    filter.cursor_count = 0
    for entry in range(words.offsets[row], words.offsets[row + 1]):
        term, unit = words.terms[entry], weight(words, entry) * scale
        if term < graph.term_count:
            if open_cursor(filter, &graph.terms, term, unit * words.by_term[term], False):
                common_square += unit * unit
    for state in range(query.state_count):
        at = query.states[state].bigram_ends
        edge = find_edge(graph, items[at - 1], items[at]) if at >= 0 else -1
        if edge >= 0:
            bound = 0
            while at >= 0:
                sentence = query.positions[at].sentence
                bound += run_bound(1, sentence.end - sentence.start, items[sentence.end])
                at = query.positions[at].next_bigram_end
            open_cursor(filter, &graph.edges, edge, bound, True)
    cdef CommonCoverage common = common_part(graph, query.row)
    filter.sums.own_covered, filter.sums.own_gain = common.covered, common.gain
    filter.common_norm = sqrt(common_square)
    return 0


cdef inline int64_t accumulate_lists(
    PhraseFilter* filter, bint skips_common, WorkCounter* work
) except -1 nogil:
    """Add up the lists that the query needs, cut each cursor to the postings added, and count those."""
    cdef GraphCursor* cursor
    cdef const GraphPosting* at
    cdef const GraphPosting* start
    cdef float* sums
    cdef float factor
    cdef Py_ssize_t i, lowest = filter.lowest
    cdef int64_t added = 0
    for i in range(filter.cursor_count):
        cursor = filter.cursors + i
        at, factor = cursor.end, cursor.factor
        start = at if cursor.is_common and skips_common else cursor.start
        if cursor.is_edge:
            sums = filter.sums.common_bounds if cursor.is_common else filter.sums.rare_bounds
            while at > start and (at - 1).document >= lowest:
                at -= 1
                sums[at.document] += factor + at.value
        else:
            sums = filter.sums.dots
            while at > start and (at - 1).document >= lowest:
                at -= 1
                sums[at.document] += factor * at.value
        cursor.start = at
        added += cursor.end - at
        poll_interrupt(work, cursor.end - at)
    return added


cdef inline void admit(PhraseFilter* filter, int64_t count) noexcept nogil:
    """Keep those of the `count` newly bounded documents that are allowed. Their cosines raise the floor."""
    cdef PhraseCandidate* new = filter.candidates + filter.candidate_count
    cdef Py_ssize_t i
    for i in range(count):
        if filter.lowest <= new[i].document < filter.graph.count and new[i].document != filter.itself:
            if filter.k and new[i].cosine > filter.best[0]:
                keep_if_among_best(filter.best, filter.k, new[i].cosine)
                raise_floor(filter, filter.sums.word_share * filter.best[0] * (1 - filter.error) - 1e-12)
            filter.candidates[filter.candidate_count] = new[i]
            filter.candidate_count += 1


cdef inline void bound_one(PhraseFilter* filter, Py_ssize_t document) noexcept nogil:
    cdef PhraseCandidate* out = filter.candidates + filter.candidate_count
    admit(filter, bound_scores_scalar(&filter.sums, document, document + 1, out))


cdef inline bint is_touched(const PhraseFilter* filter, Py_ssize_t document) noexcept nogil:
    return filter.sums.dots[document] + filter.sums.rare_bounds[document] > 0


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


cdef inline int find_candidates(PhraseFilter* filter, WorkCounter* work) except -1 nogil:
    """Bound every document in one dense pass or, if the lists touched few, only those that can match."""
    cdef PhraseSums* sums = &filter.sums
    cdef const GraphPosting* at
    cdef PhraseCandidate* out
    cdef Py_ssize_t i, untouched = 0, start = filter.lowest & -8, stop = round_up_to_8(filter.graph.count)
    cdef double highest = filter.common.highest_norm, norms = filter.common_norm * highest, extra
    cdef double own_score = common_score(sums, sums.own_covered, sums.total, norms)
    cdef bint skips = own_score < filter.floor
    cdef int64_t added = accumulate_lists(filter, skips, work)
    sums.skipped_norm = filter.common_norm if skips else 0
    sums.skipped_bound = 1e30 if skips and sums.own_covered else 0
    memset(filter.best, 0, filter.k * sizeof(float))
    # Untouched documents may still match through common lists alone. But no document has more weight covered
    # than `highest_covered`, which rules that out for a long query.
    cdef double most = filter.common.highest_covered if sums.own_covered else 0
    if skips and common_score(sums, sums.own_covered + most, sums.total + most, norms) >= filter.floor:
        extra = sums.word_share * highest * max(filter.common_norm - highest, 0)
        untouched = count_at_least(&filter.common, filter.graph.count, filter.floor - extra)
    if not skips or 8 * (added + untouched) > stop - start:
        while start < stop:
            i = min(start + BOUNDED_AT_ONCE, stop)
            out = filter.candidates + filter.candidate_count
            admit(filter, bound_scores(sums, start, i, out))
            start = i
        return poll_interrupt(work, filter.graph.count)
    for i in range(untouched):
        if not is_touched(filter, filter.common.falling[i].document):
            bound_one(filter, filter.common.falling[i].document)
    for i in range(filter.cursor_count):
        at = filter.cursors[i].start
        while at < filter.cursors[i].end:
            if is_touched(filter, at.document):
                bound_one(filter, at.document)
            at += 1
    return 0
