"""Lists the documents whose bound on the phrase score with one query reaches the floor.

The lists of the query's terms add up to each document's cosine, and those of its edges to a bound on the
earnings. A row's reach is the most that its common terms and edges can give it. Two rows that share
nothing else score at most the greater of their reaches, so a query whose reach is under the floor skips
the common lists, and boilerplate costs it nothing.
"""

from libc.math cimport sqrt
from libc.stdint cimport int32_t, int64_t
from libc.string cimport memset

from textsim._kernels.common.interrupt cimport allow_interrupt
from textsim._kernels.common.memory cimport reserve
from textsim._kernels.common.simd cimport prefetch
from textsim._kernels.phrase.bigram_index cimport (
    Common,
    Graph,
    Listing,
    Lists,
    common_part,
    find_edge,
    padded,
    stretch_mass,
)
from textsim._kernels.phrase.sentences cimport Sentence
from textsim._kernels.phrase.suffix_automaton cimport Automaton
from textsim._kernels.sparse.candidates cimport replace_least
from textsim._kernels.sparse.csr cimport Vectors, unit_scale, weight


cdef extern from "phrase/candidates_simd.h" nogil:
    ctypedef struct Candidate "PhraseCandidate":
        int32_t document
        float score, coverage, cosine

    ctypedef struct Sums "PhraseSums":
        float* dots
        float* masses
        float* common_masses
        const float* totals
        const float* scales
        const float* common_norms
        const float* common_earnings
        const float* common_gains
        float total, own_earnings, own_gain, skipped_norm, skipped_mass, phrase_share, word_share, floor

    void add_column(
        int level, float* sums, const float* column, float factor, int is_edge, int64_t start, int64_t stop
    )
    int64_t bound_scores(int level, const Sums* sums, int64_t start, int64_t stop, Candidate* out)
    int64_t bound_scores_scalar(const Sums* sums, int64_t start, int64_t stop, Candidate* out)


cdef enum:
    STRIDE = 512  # the documents that are bounded before the floor is raised again


cdef struct Reaches:
    const Listing* falling  # every document with its reach, which holds against norms up to `highest_norm`
    double highest_norm  # of any document's common terms, at unit length
    double highest_earnings  # of any document's common edges
    bint all_terms_common


cdef struct Walk:
    const Listing* start
    const Listing* end
    const float* column  # the same as the list, or NULL
    float factor
    bint is_edge, is_common


cdef struct Sieve:
    int simd
    const Graph* graph
    Reaches reaches
    Sums sums
    Walk* walks
    Candidate* candidates
    Py_ssize_t walk_count, walk_room, candidate_count
    Py_ssize_t k  # 0 for no limit
    float* best  # room for 2 k
    int64_t work  # roughly in nanoseconds
    # Of the current query:
    Py_ssize_t lowest, itself  # no earlier document is a match, and nor is the latter
    double floor, slack, common_norm


cdef inline double reach(const Sums* sums, double earned, double total, double norms) noexcept nogil:
    return sums.phrase_share * earned / max(total, 1.0) + sums.word_share * norms


cdef inline void raise_floor(Sieve* sieve, double score) noexcept nogil:
    """Keep the floor under every bound whose score may be rounded to `score` or more."""
    sieve.floor = max(sieve.floor, (score - 0.7e-12) / (1 + sieve.slack))
    sieve.sums.floor = <float>sieve.floor


cdef inline bint plan_walk(
    Sieve* sieve, const Lists* lists, int64_t number, double factor, bint is_edge
) noexcept nogil:
    cdef Walk* walk = sieve.walks + sieve.walk_count
    walk.start, walk.end = lists.listings + lists.starts[number], lists.listings + lists.starts[number + 1]
    walk.factor, walk.is_edge, walk.column = <float>factor, is_edge, NULL
    walk.is_common = walk.end - walk.start > sieve.graph.common_size
    walk.is_common |= sieve.reaches.all_terms_common and not is_edge
    if walk.end - walk.start > sieve.graph.dense_size:
        walk.column = lists.columns + lists.column_of[number] * padded(sieve.graph.count)
    prefetch(walk.end - (walk.end > walk.start))
    sieve.walk_count += 1
    return walk.is_common


cdef inline int plan_walks(
    Sieve* sieve, const Automaton* query, const double* roots, const Vectors* words, Py_ssize_t row
) except -1 nogil:
    """List each distinct term and edge of the query once, and measure its common part."""
    cdef const Graph* graph = sieve.graph
    cdef const int32_t* items = query.row.items
    cdef int64_t entry, edge, most = words.offsets[row + 1] - words.offsets[row] + query.row.size
    cdef int32_t term, at
    cdef double unit, mass, common_square = 0, scale = unit_scale(words, row)
    cdef Py_ssize_t state
    cdef Sentence sentence
    reserve(&sieve.walks, &sieve.walk_room, most, sizeof(Walk))
    sieve.walk_count = 0
    for entry in range(words.offsets[row], words.offsets[row + 1]):
        term, unit = words.terms[entry], weight(words, entry) * scale
        if term < graph.term_count:
            if plan_walk(sieve, &graph.terms, term, unit * words.by_term[term], False):
                common_square += unit * unit
    for state in range(query.state_count):
        allow_interrupt(state, 65536)
        at = query.states[state].pair_ends
        edge = find_edge(graph, items[at - 1], items[at]) if at >= 0 else -1
        if edge >= 0:
            mass = 0
            while at >= 0:
                sentence = query.positions[at].sentence
                mass += stretch_mass(roots, 1, sentence.end - sentence.start, items[sentence.end])
                at = query.positions[at].next_pair_end
            plan_walk(sieve, &graph.edges, edge, mass, True)
    cdef Common common = common_part(graph, roots, query.row)
    sieve.sums.own_earnings, sieve.sums.own_gain = common.earnings, common.gain
    sieve.common_norm = sqrt(common_square)
    return 0


cdef inline int64_t walk_lists(Sieve* sieve, bint skips_common) except -1 nogil:
    """Add up the lists that the query needs, cut each to the documents in range, and return their length."""
    cdef Walk* walk
    cdef const Listing* at
    cdef const Listing* start
    cdef float* sums
    cdef float factor
    cdef Py_ssize_t i, lowest = sieve.lowest, stop = padded(sieve.graph.count)
    cdef int64_t walked = 0
    for i in range(sieve.walk_count):
        allow_interrupt(i)
        walk = sieve.walks + i
        at, factor = walk.end, walk.factor
        start = at if walk.is_common and skips_common else walk.start
        sums = sieve.sums.dots
        if walk.is_edge:
            sums = sieve.sums.common_masses if walk.is_common else sieve.sums.masses
        if walk.column and not skips_common:
            add_column(sieve.simd, sums, walk.column, factor, walk.is_edge, lowest & -8, stop)
            walked += stop // 8
        elif walk.is_edge:
            while at > start and (at - 1).document >= lowest:
                at -= 1
                sums[at.document] += factor + at.value
        else:
            while at > start and (at - 1).document >= lowest:
                at -= 1
                sums[at.document] += factor * at.value
        walk.start = at
        walked += walk.end - at
    return walked


cdef inline void admit(Sieve* sieve, int64_t count) noexcept nogil:
    """Keep those of the `count` newly bounded documents that are in range. Each one's cosine is assured."""
    cdef Candidate* new = sieve.candidates + sieve.candidate_count
    cdef Py_ssize_t i
    for i in range(count):
        if sieve.lowest <= new[i].document < sieve.graph.count and new[i].document != sieve.itself:
            if sieve.k and new[i].cosine > sieve.best[0]:
                replace_least(sieve.best, sieve.k, new[i].cosine)
                raise_floor(sieve, sieve.sums.word_share * sieve.best[0] * (1 - sieve.slack) - 1e-12)
            sieve.candidates[sieve.candidate_count] = new[i]
            sieve.candidate_count += 1


cdef inline void bound_one(Sieve* sieve, Py_ssize_t document) noexcept nogil:
    cdef Candidate* out = sieve.candidates + sieve.candidate_count
    admit(sieve, bound_scores_scalar(&sieve.sums, document, document + 1, out))


cdef inline bint is_touched(const Sieve* sieve, Py_ssize_t document) noexcept nogil:
    return sieve.sums.dots[document] + sieve.sums.masses[document] > 0


cdef inline Py_ssize_t count_reaching(const Reaches* reaches, Py_ssize_t count, double least) noexcept nogil:
    cdef Py_ssize_t low = 0, high = count, middle
    while low < high:
        middle = (low + high) // 2
        if reaches.falling[middle].value >= least:
            low = middle + 1
        else:
            high = middle
    return low


cdef inline int find_candidates(Sieve* sieve) except -1 nogil:
    cdef Sums* sums = &sieve.sums
    cdef const Listing* at
    cdef Py_ssize_t i, far = 0, start = sieve.lowest & -8, stop = padded(sieve.graph.count)
    cdef double highest = sieve.reaches.highest_norm, norms = sieve.common_norm * highest, extra_reach
    cdef double own_reach = reach(sums, sums.own_earnings, sums.total, norms)
    cdef bint skips = own_reach < sieve.floor
    cdef int64_t walked = walk_lists(sieve, skips)
    sums.skipped_norm = sieve.common_norm if skips else 0
    sums.skipped_mass = 1e30 if skips and sums.own_earnings else 0
    memset(sieve.best, 0, sieve.k * sizeof(float))
    # No document earns more than it weighs, so a long query is out of even a short document's reach.
    cdef double most = sieve.reaches.highest_earnings if sums.own_earnings else 0
    if skips and reach(sums, sums.own_earnings + most, sums.total + most, norms) >= sieve.floor:
        extra_reach = sums.word_share * highest * max(sieve.common_norm - highest, 0)
        far = count_reaching(&sieve.reaches, sieve.graph.count, sieve.floor - extra_reach)
    if not skips or 8 * (walked + far) > stop - start:
        sieve.work += walked + max(stop - start, 0)
        while start < stop:
            i = min(start + STRIDE, stop)
            admit(sieve, bound_scores(sieve.simd, sums, start, i, sieve.candidates + sieve.candidate_count))
            start = i
        return 0
    sieve.work += 8 * (walked + far)
    for i in range(far):
        if not is_touched(sieve, sieve.reaches.falling[i].document):
            bound_one(sieve, sieve.reaches.falling[i].document)
    for i in range(sieve.walk_count):
        at = sieve.walks[i].start
        while at < sieve.walks[i].end:
            if is_touched(sieve, at.document):
                bound_one(sieve, at.document)
            at += 1
    return 0
