"""Finds one query's matches by phrase score: each candidate's cosine and then, if need be, its coverage."""

from libc.math cimport INFINITY
from libc.stdlib cimport free
from libc.string cimport memset

from ..common.interrupt cimport poll_interrupt
from ..common.topk cimport Hit, TopK, add_hit, beats, set_least_score
from ..sparse.candidates cimport keep_if_among_best
from ..sparse.csr cimport scatter
from ..sparse.matches cimport DocumentHits, MatchLimits, append_best, first_allowed, own_document
from ..sparse.measures cimport COSINE, exact_score, round_score
from .bigram_index cimport PhraseRows, row_of
from .candidates cimport PhraseCandidate, PhraseFilter, find_candidates, open_cursors, raise_floor
from .coverage cimport PhraseMatcher, coverage, free_matcher, set_query
from .sentences cimport MarkedRow


cdef struct PhraseSearch:  # starts as zeros, and is freed whether or not it raised
    const PhraseRows* documents
    double phrase_share, word_share
    MatchLimits limits
    PhraseFilter filter
    PhraseMatcher matcher
    DocumentHits found
    # Of the current query:
    TopK topk
    double* dense  # shape (term_count,): its weights, and all zero between queries
    double total, square  # the weight of its items, and its squared norm


cdef inline void free_search(PhraseSearch* search) noexcept nogil:
    free_matcher(&search.matcher)
    free(search.filter.cursors)
    free(search.filter.candidates)
    free(search.topk.hits)
    free(search.found.hits)


cdef inline int score_candidate(PhraseSearch* search, const PhraseCandidate* candidate) except -1 nogil:
    cdef const PhraseRows* documents = search.documents
    cdef MarkedRow other = row_of(documents, candidate.document)
    cdef double score = 0, total = search.total + documents.totals[candidate.document]
    poll_interrupt(&search.matcher.work, other.size + 1)
    if candidate.score > 0:
        score = exact_score(COSINE, search.dense, search.square, &documents.words, candidate.document)
        score *= search.word_share
    if score + search.phrase_share * candidate.coverage < search.filter.floor:
        return 0
    if candidate.coverage > 0:
        score += search.phrase_share * coverage(&search.matcher, other, total)
    cdef Hit hit = Hit(round_score(score), candidate.document)
    if beats(hit, search.topk.kth_best):
        add_hit(&search.topk, hit)
        raise_floor(&search.filter, search.topk.kth_best.score)
    return 0


cdef inline int score_candidates(PhraseSearch* search) except -1 nogil:
    """Score the 1.5 k highest bounds first, so that the k-th best of those spares most of the rest."""
    cdef PhraseFilter* filter = &search.filter
    cdef const PhraseCandidate* candidates = filter.candidates
    cdef float likely = 0
    cdef Py_ssize_t i
    memset(filter.best, 0, 2 * filter.k * sizeof(float))
    for i in range(filter.candidate_count if filter.k else 0):
        if candidates[i].score > likely:
            keep_if_among_best(filter.best, filter.k * 3 // 2, candidates[i].score)
            likely = filter.best[0]
    for i in range(filter.candidate_count):
        if candidates[i].score >= max(likely, filter.floor):
            score_candidate(search, candidates + i)
    for i in range(filter.candidate_count if likely else 0):
        if filter.floor <= candidates[i].score < likely:
            score_candidate(search, candidates + i)
    return 0


cdef inline Py_ssize_t find_matches(
    PhraseSearch* search, const PhraseRows* queries, Py_ssize_t query
) except -1 nogil:
    """Append a query's hits in order, and return their number."""
    cdef PhraseFilter* filter = &search.filter
    cdef MarkedRow row = row_of(queries, query)
    cdef Py_ssize_t document
    search.total, search.square = queries.totals[query], queries.words.squares[query]
    filter.lowest, filter.itself = first_allowed(&search.limits, query), own_document(&search.limits, query)
    filter.error, filter.floor = (row.size + 64) * 2.4e-7, -1
    filter.sums.total, filter.candidate_count, search.topk.count = max(search.total, 1.0), 0, 0
    raise_floor(filter, search.limits.least)
    set_least_score(&search.topk, search.limits.least)
    set_query(&search.matcher, row)
    if filter.graph.count:
        open_cursors(filter, &search.matcher.query, &queries.words, query)
        find_candidates(filter, &search.matcher.work)
    # The documents that are newer than the graph are all candidates.
    for document in range(max(filter.graph.count, filter.lowest), search.documents.words.count):
        filter.candidates[filter.candidate_count] = PhraseCandidate(document, INFINITY, 1, 0)
        filter.candidate_count += document != filter.itself
    scatter(&queries.words, query, search.dense, 1)
    score_candidates(search)
    scatter(&queries.words, query, search.dense, 0)
    return append_best(&search.found, &search.topk, &search.limits)
