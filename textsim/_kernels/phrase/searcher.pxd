"""Finds one query's matches by phrase score: each candidate's cosine, and then, if need be, its coverage."""

from libc.stdint cimport int64_t
from libc.stdlib cimport free
from libc.string cimport memset

from textsim._kernels.common.interrupt cimport allow_interrupt
from textsim._kernels.common.memory cimport reserve
from textsim._kernels.common.topk cimport Hit, TopK, add_hit, beats, set_least_score, write_in_order
from textsim._kernels.phrase.bigram_index cimport Documents, row_of
from textsim._kernels.phrase.candidates cimport Candidate, Sieve, find_candidates, plan_walks, raise_floor
from textsim._kernels.phrase.coverage cimport Matcher, free_matcher, set_query, shared_earnings
from textsim._kernels.phrase.sentences cimport Row
from textsim._kernels.sparse.candidates cimport replace_least
from textsim._kernels.sparse.csr cimport Formula, exact_score, round_score, spread


cdef struct Search:
    const Documents* documents
    double phrase_share, word_share, threshold
    Sieve sieve
    Matcher matcher
    TopK ranking
    Hit* hits  # of all the queries so far
    Py_ssize_t hit_count, hit_room
    double* dense  # the current query's weights by term, and then its sum of weights and squared norm
    double total, square


cdef inline void free_search(Search* search) noexcept nogil:
    free_matcher(&search.matcher)
    free(search.sieve.walks)
    free(search.sieve.candidates)
    free(search.ranking.hits)
    free(search.hits)


cdef inline int score_candidate(Search* search, const Candidate* candidate) except -1 nogil:
    cdef const Documents* documents = search.documents
    cdef Sieve* sieve = &search.sieve
    cdef Formula geometric = Formula(True, False, False, False)
    cdef Row other = row_of(documents, candidate.document)
    cdef double score = 0, earned
    if candidate.score > 0:
        sieve.work += 50 + 4 * other.size
        score = exact_score(&geometric, search.dense, search.square, &documents.words, candidate.document)
        score *= search.word_share
    if score + search.phrase_share * candidate.coverage < sieve.floor:
        return 0
    earned = shared_earnings(&search.matcher, other) if candidate.coverage > 0 else 0
    if earned:
        sieve.work += <int64_t>(20 * earned) + search.matcher.query.row.size // 64
        score += search.phrase_share * (earned / (search.total + documents.totals[candidate.document]))
    cdef Hit hit = Hit(round_score(score), candidate.document)
    if beats(hit, search.ranking.kth_best):
        add_hit(&search.ranking, hit)
        raise_floor(sieve, search.ranking.kth_best.score)
    return 0


cdef inline int score_candidates(Search* search) except -1 nogil:
    """Score the likeliest first, so that the k-th best of them spares most of the rest."""
    cdef Sieve* sieve = &search.sieve
    cdef const Candidate* candidates = sieve.candidates
    cdef float likely = 0
    cdef Py_ssize_t i
    memset(sieve.best, 0, 2 * sieve.k * sizeof(float))
    for i in range(sieve.candidate_count if sieve.k else 0):
        if candidates[i].score > likely:
            replace_least(sieve.best, sieve.k * 3 // 2, candidates[i].score)
            likely = sieve.best[0]
    for i in range(sieve.candidate_count):
        allow_interrupt(i)
        if candidates[i].score >= max(likely, sieve.floor):
            score_candidate(search, candidates + i)
    for i in range(sieve.candidate_count if likely else 0):
        allow_interrupt(i)
        if sieve.floor <= candidates[i].score < likely:
            score_candidate(search, candidates + i)
    return 0


cdef inline Py_ssize_t find_matches(
    Search* search, const Documents* queries, Py_ssize_t query
) except -1 nogil:
    """Append a query's hits in order, and return their number. The sieve must have its range."""
    cdef Sieve* sieve = &search.sieve
    cdef Row row = row_of(queries, query)
    cdef Py_ssize_t document
    search.total, search.square = queries.totals[query], queries.words.squares[query]
    sieve.slack, sieve.floor = (row.size + 64) * 2.4e-7, -1  # the slack is for the rounding of floats
    sieve.sums.total, sieve.candidate_count, search.ranking.count = max(search.total, 1.0), 0, 0
    sieve.work += 200 + 150 * row.size
    raise_floor(sieve, search.threshold)
    set_least_score(&search.ranking, search.threshold)
    set_query(&search.matcher, row)
    if sieve.graph.count:
        plan_walks(sieve, &search.matcher.query, queries.roots, &queries.words, query)
        find_candidates(sieve)
    for document in range(max(sieve.graph.count, sieve.lowest), search.documents.words.count):
        sieve.candidates[sieve.candidate_count] = Candidate(document, 1, 1, 0)
        sieve.candidate_count += document != sieve.itself
    spread(&queries.words, query, search.dense, 1)
    score_candidates(search)
    spread(&queries.words, query, search.dense, 0)
    if search.ranking.count:
        reserve(&search.hits, &search.hit_room, search.hit_count + search.ranking.count, sizeof(Hit))
        write_in_order(&search.ranking, 1.0, search.hits + search.hit_count)
        search.hit_count += search.ranking.count
    return search.ranking.count
