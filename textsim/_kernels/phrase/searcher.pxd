"""Finds queries' matches by phrase score: the candidates' exact scores, from the highest bound down."""

from libc.math cimport INFINITY
from libc.stdint cimport int64_t
from libc.stdlib cimport free

from ..common.interrupt cimport poll_interrupt
from ..common.memory cimport Buffer, reserve
from ..common.simd cimport prefetch
from ..common.topk cimport Hit, TopK, add_hit, beats, set_least_score
from ..sparse.csr cimport scatter
from ..sparse.matches cimport DocumentHits, MatchLimits, append_best, first_allowed, own_document
from ..sparse.measures cimport COSINE, exact_score, round_score
from .bigram_index cimport CommonCoverage, IndexGraph, PhraseRows, common_part, row_of
from .candidates cimport (
    TILE, PhraseCandidate, PhraseFilter, bound_tile, drop_unlisted, raise_floor, start_candidates,
)
from .coverage cimport PhraseMatcher, coverage, free_matcher, set_query
from .query_lists cimport free_lists, open_cursors, prefetch_span
from .sentences cimport MarkedRow

cdef enum:
    BATCH_QUERIES = 64  # at most; they share each tile's trip from memory
    BATCH_ITEMS = 1 << 15  # a batch ends once its queries have this many


cdef struct PhraseSearch:  # starts as zeros, and is freed whether or not it raised
    const PhraseRows* documents
    const PhraseRows* queries
    const IndexGraph* graph
    double phrase_share, word_share
    MatchLimits limits
    PhraseFilter* filters  # shape (filter_count,): one for each query of a batch
    Py_ssize_t filter_count
    float* scores  # work array by document
    Buffer scratch
    PhraseMatcher matcher
    DocumentHits found
    # Of the query that is being scored:
    PhraseFilter* filter
    TopK topk
    double* dense  # shape (term_count,): its weights, and all zero between queries
    double total, square  # the weight of its items, and its squared norm


cdef inline void free_search(PhraseSearch* search) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(search.filter_count):
        free_lists(&search.filters[i].lists)
        free(search.filters[i].candidates)
    free_matcher(&search.matcher)
    free(search.scratch.data)
    free(search.topk.hits)
    free(search.found.hits)


cdef inline int score_candidate(PhraseSearch* search, const PhraseCandidate* candidate) except -1 nogil:
    cdef const PhraseRows* documents = search.documents
    cdef MarkedRow other = row_of(documents, candidate.document)
    cdef double score = 0, covered = -1, total = search.total + documents.totals[candidate.document]
    poll_interrupt(&search.matcher.work, other.size + 1)
    # Whichever part has the looser bound comes first, and may spare the other.
    if not search.filter.sums.skipped_norm and candidate.coverage > 0:
        covered = coverage(&search.matcher, other, total)
        if candidate.score - search.phrase_share * (candidate.coverage - covered) < search.filter.floor:
            return 0
    if candidate.score > 0:
        score = exact_score(COSINE, search.dense, search.square, &documents.words, candidate.document)
        score *= search.word_share
    if covered < 0:
        if score + search.phrase_share * candidate.coverage < search.filter.floor:
            return 0
        covered = coverage(&search.matcher, other, total) if candidate.coverage > 0 else 0
    score += search.phrase_share * covered
    cdef Hit hit = Hit(round_score(score), candidate.document)
    if beats(hit, search.topk.kth_best):
        add_hit(&search.topk, hit)
        raise_floor(search.filter, search.topk.kth_best.score)
    return 0


cdef inline void sift_down(PhraseCandidate* heap, Py_ssize_t count, Py_ssize_t parent) noexcept nogil:
    cdef PhraseCandidate moved = heap[parent]
    cdef Py_ssize_t child = 2 * parent + 1
    while child < count:
        child += child + 1 < count and heap[child + 1].score > heap[child].score
        if heap[child].score <= moved.score:
            break
        heap[parent] = heap[child]
        parent, child = child, 2 * child + 1
    heap[parent] = moved


cdef inline void prefetch_document(const PhraseRows* documents, Py_ssize_t document) noexcept nogil:
    cdef const int64_t* offsets = documents.words.offsets + document
    cdef MarkedRow row = row_of(documents, document)
    prefetch_span(documents.words.terms + offsets[0], 4 * (offsets[1] - offsets[0]))
    prefetch_span(documents.words.counts + offsets[0], 4 * (offsets[1] - offsets[0]))
    prefetch_span(row.items, 4 * row.size)
    prefetch(documents.totals + document)
    prefetch(documents.words.squares + document)


cdef inline int score_candidates(PhraseSearch* search) except -1 nogil:
    """With a k, the highest bounds come first, since their scores raise the floor past most of the rest."""
    cdef PhraseFilter* filter = search.filter
    cdef PhraseCandidate* heap = filter.candidates
    cdef PhraseCandidate candidate
    cdef Py_ssize_t i, count = filter.candidate_count
    if not search.limits.k:
        for i in range(count):
            score_candidate(search, heap + i)
        return 0
    for i in range(count):
        prefetch(search.documents.offsets + heap[i].document)
        prefetch(search.documents.words.offsets + heap[i].document)
    for i in range(count // 2 - 1, -1, -1):
        sift_down(heap, count, i)
    while count and heap.score >= filter.floor:
        candidate, count = heap[0], count - 1
        heap[0] = heap[count]
        sift_down(heap, count, 0)
        prefetch_document(search.documents, heap.document)
        score_candidate(search, &candidate)
    return 0


cdef inline bint open_filter(PhraseSearch* search, PhraseFilter* filter, Py_ssize_t query) except -1 nogil:
    """Start a query whose floor and k are set. Return whether it needs a dense pass."""
    cdef MarkedRow row = row_of(search.queries, query)
    filter.lowest, filter.itself = first_allowed(&search.limits, query), own_document(&search.limits, query)
    filter.candidate_count, filter.listed_from = 0, -1
    if not search.graph.count:
        return False
    cdef CommonCoverage common = common_part(search.graph, row)
    filter.sums.own_covered, filter.sums.own_gain = common.covered, common.gain
    filter.sums.total = max(search.queries.totals[query], 1.0)
    filter.lists.is_listed = 0 <= filter.itself < search.graph.count
    open_cursors(&filter.lists, row, &search.queries.words, query, &search.scratch)
    return start_candidates(filter, &search.matcher.work)


cdef inline int find_candidates(
    PhraseSearch* search, PhraseFilter* filters, Py_ssize_t first, Py_ssize_t count
) except -1 nogil:
    cdef bint[BATCH_QUERIES] is_dense
    cdef Py_ssize_t i, tile
    for i in range(count):
        is_dense[i] = open_filter(search, filters + i, first + i)
    for tile in range((search.graph.count + TILE - 1) // TILE):
        for i in range(count):
            if is_dense[i]:
                bound_tile(filters + i, tile * TILE, search.scores, &search.matcher.work)
    for i in range(count):
        if filters[i].listed_from < INFINITY:
            drop_unlisted(filters + i)
    return 0


cdef inline int score_afresh(PhraseSearch* search) except -1 nogil:
    """Fill `topk` from the candidates, and from the documents that are newer than the graph."""
    cdef PhraseFilter* filter = search.filter
    cdef Py_ssize_t document, count = search.documents.words.count
    cdef Py_ssize_t most = filter.candidate_count + count - search.graph.count
    reserve(&filter.candidates, &filter.candidate_capacity, most, sizeof(PhraseCandidate))
    for document in range(max(search.graph.count, filter.lowest), count):
        filter.candidates[filter.candidate_count] = PhraseCandidate(document, INFINITY, 1)
        filter.candidate_count += document != filter.itself
    search.topk.count = 0
    set_least_score(&search.topk, search.limits.least)
    return score_candidates(search)


cdef inline Py_ssize_t find_matches(
    PhraseSearch* search, PhraseFilter* filter, Py_ssize_t query
) except -1 nogil:
    """Append a query's hits in order, and return their number."""
    cdef const PhraseRows* queries = search.queries
    search.filter, search.total, search.square = filter, queries.totals[query], queries.words.squares[query]
    set_query(&search.matcher, row_of(queries, query))
    scatter(&queries.words, query, search.dense, 1)
    score_afresh(search)
    if filter.sums.floor < filter.listed_from:
        filter.k = 0
        find_candidates(search, filter, query, 1)
        score_afresh(search)
    scatter(&queries.words, query, search.dense, 0)
    return append_best(&search.found, &search.topk, &search.limits)


cdef inline Py_ssize_t search_batch(
    PhraseSearch* search, Py_ssize_t first, Py_ssize_t stop, int64_t* sizes
) except -1 nogil:
    """Search some queries from `first`, write each one's number of hits, and return how many."""
    cdef const int64_t* offsets = search.queries.offsets + first
    cdef PhraseFilter* filter
    cdef Py_ssize_t i, count = 0
    while count < min(search.filter_count, stop - first) and offsets[count] - offsets[0] < BATCH_ITEMS:
        filter = search.filters + count
        filter.k, filter.floor = search.limits.k, -1
        filter.error = (offsets[count + 1] - offsets[count] + 64) * 2.4e-7
        raise_floor(filter, search.limits.least)
        filter.first_floor = filter.floor
        count += 1
    find_candidates(search, search.filters, first, count)
    for i in range(count):
        sizes[i] = find_matches(search, search.filters + i, first + i)
    return count
