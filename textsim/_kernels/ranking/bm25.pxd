"""BM25 scores, and the search for the best.

A score is summed in whole multiples of a unit that depends only on the query's length. So every order of the
terms gives the same one.
"""

from libc.math cimport frexp, ldexp, log, rint
from libc.stdint cimport int32_t, int64_t, uint32_t
from libc.stdlib cimport free
from libc.string cimport memset

from ..common.interrupt cimport WorkCounter, poll_interrupt
from ..common.memory cimport Buffer, ensure_capacity, free_buffers
from ..common.simd cimport prefetch
from ..common.topk cimport Hit, TopK, add_hit, beats, set_least_score
from ..sparse.candidates cimport CandidateList, SparseCandidate, prune_candidates
from ..sparse.csr cimport CsrRows
from ..sparse.matches cimport DocumentHits, MatchLimits, append_best
from .max_score cimport SegmentSearch, close_searches, open_cursors, search_segment, start_query
from .saturation cimport Bm25, half_count
from .segment cimport RemovedRows, SegmentIndex, local_term

cdef enum:
    SLOTS_PER_ENTRY = 64  # of the hash table, so that a document's other terms seldom find a chain


cdef struct Bm25Index:
    Bm25 bm25
    CsrRows rows  # without weights
    const SegmentIndex** segments  # in order of their rows
    Py_ssize_t segment_count
    RemovedRows removed
    const int64_t* removed_frequencies  # by term, if any row is removed


cdef struct QueryEntry:
    int32_t term, query, following  # the next entry in its slot's chain, or 0
    double weight  # in its query's units


cdef struct QueryTable:  # the terms of some queries; starts as zeros
    Buffer buffers[3]
    int32_t* slots  # by a term's low bits: its chain's first entry, or 0
    uint32_t mask
    QueryEntry* entries  # from 1 on
    double* units  # by query


cdef inline double idf(const Bm25Index* index, int32_t term) noexcept nogil:
    cdef Py_ssize_t i, local
    cdef double count = index.rows.count - index.removed.count
    cdef double frequency = -index.removed_frequencies[term] if index.removed.count else 0
    for i in range(index.segment_count):
        local = local_term(index.segments[i], term)
        frequency += index.segments[i].frequencies[local] if local >= 0 else 0
    return log(1 + (count - frequency + 0.5) / (frequency + 0.5)) if frequency else 0


cdef inline double* weigh_queries(
    Buffer* buffer, const Bm25Index* index, const CsrRows* queries, Py_ssize_t start, Py_ssize_t stop
) except NULL nogil:
    """Each entry's count times its idf."""
    cdef int64_t i, first = queries.offsets[start], size = queries.offsets[stop] - first
    cdef double* weights = <double*>ensure_capacity(buffer, size * sizeof(double))
    for i in range(size):
        weights[i] = queries.counts[first + i] * idf(index, queries.terms[first + i])
    return weights


cdef inline int fill_table(
    QueryTable* table, const double* weights, const CsrRows* queries, Py_ssize_t start, Py_ssize_t stop
) except -1 nogil:
    cdef int64_t first = queries.offsets[start], size = queries.offsets[stop] - first, entry, length
    cdef Py_ssize_t query, slots = 64
    cdef int32_t term, at
    cdef int exponent = 0
    cdef double weight
    while slots < min(size * SLOTS_PER_ENTRY, max(4 * size, <int64_t>1 << 16)):
        slots *= 2
    table.slots = <int32_t*>memset(ensure_capacity(table.buffers, 4 * slots), 0, 4 * slots)
    table.mask = <uint32_t>(slots - 1)
    table.entries = <QueryEntry*>ensure_capacity(table.buffers + 1, (size + 1) * sizeof(QueryEntry))
    table.units = <double*>ensure_capacity(table.buffers + 2, (stop - start) * sizeof(double))
    for query in range(stop - start):
        length = 0
        for entry in range(queries.offsets[start + query], queries.offsets[start + query + 1]):
            length += queries.counts[entry]
        frexp(length, &exponent)
        table.units[query] = ldexp(1, exponent - 57)  # an idf is under 32, so a sum is under 2**62 units
        for entry in range(queries.offsets[start + query], queries.offsets[start + query + 1]):
            term, at = queries.terms[entry], <int32_t>(entry - first)
            if weights[at]:
                weight = weights[at] / table.units[query]
                table.entries[at + 1] = QueryEntry(term, query, table.slots[term & table.mask], weight)
                table.slots[term & table.mask] = at + 1
    return 0


cdef inline void add_document(
    const QueryTable* table, const Bm25Index* index, Py_ssize_t row, int64_t* sums
) noexcept nogil:
    """Add a document's terms to the sum of each query that has them."""
    cdef const SegmentIndex** segment = index.segments
    cdef const int32_t* terms = index.rows.terms
    cdef const int32_t* slots = table.slots
    cdef const QueryEntry* found
    cdef uint32_t mask = table.mask
    cdef int64_t entry
    cdef int32_t at
    cdef double count
    while row >= segment[0].first + segment[0].count:
        segment += 1
    cdef double half = half_count(&index.bm25, segment[0].lengths[row - segment[0].first])
    for entry in range(index.rows.offsets[row], index.rows.offsets[row + 1]):
        at = slots[terms[entry] & mask]
        while at:
            found = table.entries + at
            if found.term == terms[entry]:
                count = index.rows.counts[entry]
                sums[found.query] += <int64_t>(found.weight * (count / (count + half)))
            at = found.following


cdef inline double score_of_sum(int64_t sum, double unit) noexcept nogil:
    """To 12 decimals."""
    return rint(sum * unit * 1e12) / 1e12 if sum else 0


cdef inline int score_all(
    const QueryTable* table, const Bm25Index* index, int64_t* sums, double[:, ::1] out
) except -1 nogil:
    """Write each query's score with each document. `sums` has a zero for each query."""
    cdef WorkCounter work = WorkCounter(0, NULL)
    cdef Py_ssize_t row, query
    for row in range(index.rows.count):
        add_document(table, index, row, sums)
        for query in range(out.shape[0]):
            out[query, row], sums[query] = score_of_sum(sums[query], table.units[query]), 0
        poll_interrupt(&work, (index.rows.offsets[row + 1] - index.rows.offsets[row] + 1) * out.shape[0])
    return 0


cdef struct Bm25Workspace:  # starts as zeros, and is closed whether or not the search raised
    MatchLimits limits
    Buffer weights
    QueryTable table
    SegmentSearch* batch
    Py_ssize_t batch_size
    TopK topk
    DocumentHits found
    WorkCounter work


cdef inline void close_workspace(Bm25Workspace* self) noexcept nogil:
    free_buffers(self.table.buffers, 3)
    free(self.weights.data)
    close_searches(self.batch, self.batch_size)
    free(self.found.hits)
    free(self.topk.hits)


cdef inline void prefetch_terms(const CsrRows* rows, Py_ssize_t row) noexcept nogil:
    cdef int64_t entry
    for entry in range(rows.offsets[row], min(rows.offsets[row] + 128, rows.offsets[row + 1]), 16):
        prefetch(rows.terms + entry)
        prefetch(rows.counts + entry)


cdef inline Py_ssize_t rescore(
    Bm25Workspace* self, const Bm25Index* index, CandidateList* candidates
) except -1 nogil:
    """Append the matches of the one query in the table, and return their number."""
    prune_candidates(candidates)
    cdef const SparseCandidate* items = candidates.items
    cdef Py_ssize_t i, count = candidates.count
    cdef int64_t sum
    cdef Hit hit
    self.topk.count, self.topk.k, self.limits.highest = 0, self.limits.k or count, 0
    set_least_score(&self.topk, self.limits.least)
    for i in range(max(count - 8, 0), count):
        prefetch_terms(&index.rows, items[i].document)
    for i in reversed(range(count)):  # the earliest tile came last, and wins the ties
        if i >= 8:
            prefetch_terms(&index.rows, items[i - 8].document)
        sum = 0
        add_document(&self.table, index, items[i].document, &sum)
        hit = Hit(score_of_sum(sum, self.table.units[0]), items[i].document)
        if beats(hit, self.topk.kth_best):
            add_hit(&self.topk, hit)
            self.limits.highest = max(self.limits.highest, hit.score)
    poll_interrupt(&self.work, 64 * count)
    return append_best(&self.found, &self.topk, &self.limits)


cdef inline int answer_batch(
    Bm25Workspace* self, const Bm25Index* index, const CsrRows* queries, Py_ssize_t start, Py_ssize_t stop,
    int64_t* sizes,
) except -1 nogil:
    """Append the matches of some queries, and write their numbers to `sizes`."""
    cdef const double* weights = weigh_queries(&self.weights, index, queries, start, stop)
    cdef const int64_t* offsets = queries.offsets + start
    cdef Py_ssize_t i, number, count = stop - start
    cdef const SegmentIndex* segment
    cdef double drift
    for i in range(count):
        self.batch[i].removed = index.removed
        start_query(self.batch + i, (self.limits.least - 1e-12) * (1 - 1e-6))
    for number in range(index.segment_count if offsets[count] else 0):
        segment = index.segments[number]
        # A saturation changes by less than the mean length does, and in the same direction.
        drift = index.bm25.mean_length / segment.mean_length
        for i in range(count):
            open_cursors(self.batch + i, segment, queries.terms + offsets[i],
                         weights + (offsets[i] - offsets[0]), offsets[i + 1] - offsets[i],
                         min(drift, 1.0), max(drift, 1.0))
        search_segment(self.batch, count)
    for i in range(count):
        fill_table(&self.table, weights + (offsets[i] - offsets[0]), queries, start + i, start + i + 1)
        sizes[i] = rescore(self, index, &self.batch[i].candidates)
    return 0
