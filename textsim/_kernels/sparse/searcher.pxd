"""Answers a block of queries: takes each one's candidates from the prepared route, and rescores them."""

from libc.stdint cimport int32_t, int64_t, uint32_t
from libc.stdlib cimport free

from ..common.arena cimport Arena, allocate, release
from ..common.interrupt cimport WorkCounter, poll_interrupt
from .batched_dot cimport free_batched_dots
from .blocked_matmul cimport Matmul, resolved_candidates
from .candidates cimport CandidateList
from .csr cimport CsrRows
from .dense_block cimport EXACT_LANES
from .inverted_index cimport InvertedIndex
from .matches cimport HITS_BETWEEN_PAUSES
from .prefix_filter cimport PrefixWorkspace, search_prefixes
from .prefix_index cimport PrefixIndex
from .query cimport SparseQuery, SparseSearch, open_query, scan_documents
from .rescore cimport Rescorer, rescore
from .term_at_a_time cimport QueryCursors, search_term_at_a_time

cdef enum:
    QUERIES_PER_TILE = 128  # the largest batch, whose queries share each tile of the inverted index
    CANDIDATES_PER_BATCH = 1 << 22  # at most, which bounds the memory


cdef struct SparseWorkspace:  # starts as zeros, and is closed whether or not the search raised
    SparseSearch search
    const Matmul* matmul  # these three are NULL unless prepared
    const InvertedIndex* inverted
    const PrefixIndex* prefixes
    double* dense  # work array of shape (term_count,), all zero between uses
    Arena arena
    Py_ssize_t batch_size
    SparseQuery* queries  # shape (batch_size,)
    QueryCursors* cursors  # shape (batch_size,)
    float* sums  # shape (inverted.tile_size,)
    PrefixWorkspace prefix_space
    Rescorer rescorer


cdef inline int open_workspace(SparseWorkspace* self, Py_ssize_t query_count) except -1 nogil:
    cdef Py_ssize_t i, count = self.search.documents.count, k = self.search.limits.k
    cdef Py_ssize_t size = min(query_count, CANDIDATES_PER_BATCH // ((k or count) + 1) + 1)
    size = min(size, <Py_ssize_t>QUERIES_PER_TILE if self.inverted else <Py_ssize_t>EXACT_LANES)
    cdef float* best = <float*>allocate(&self.arena, size * k * sizeof(float))
    self.rescorer.found.sizes = <int64_t*>allocate(&self.arena, query_count * sizeof(int64_t))
    self.queries = <SparseQuery*>allocate(&self.arena, size * sizeof(SparseQuery))
    self.cursors = <QueryCursors*>allocate(&self.arena, size * sizeof(QueryCursors))
    self.batch_size = size
    for i in range(size):
        self.queries[i].candidates.k, self.queries[i].candidates.best = k, best + i * k
        self.cursors[i].query = self.queries + i
    if self.inverted:
        self.sums = <float*>allocate(&self.arena, self.inverted.tile_size * sizeof(float))
    if self.prefixes:
        self.prefix_space.sums = <uint32_t*>allocate(&self.arena, count * sizeof(uint32_t))
        self.prefix_space.hits = <int32_t*>allocate(&self.arena, (count + 1) * sizeof(int32_t))
    return 0


cdef inline void close_workspace(SparseWorkspace* self) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(self.batch_size):
        free(self.cursors[i].terms)
        free(self.queries[i].candidates.items)
    free(self.prefix_space.entries)
    free(self.rescorer.found.hits)
    free(self.rescorer.topk.hits)
    free_batched_dots(&self.rescorer.dots)
    release(&self.arena)


cdef inline int filter_batch(
    SparseWorkspace* self, Py_ssize_t start, Py_ssize_t stop, CandidateList** lists
) except -1 nogil:
    """Point `lists` at each query's candidates: the blocked product's, or else newly found ones."""
    cdef Py_ssize_t row, count = 0
    cdef SparseQuery* query
    for row in range(start, stop):
        lists[row - start] = resolved_candidates(self.matmul, row) if self.matmul else NULL
        if lists[row - start] != NULL:
            continue
        query, count = self.queries + count, count + 1
        lists[row - start] = &query.candidates
        open_query(&self.search, query, row)
        if self.prefixes:
            search_prefixes(&self.search, self.prefixes, &self.prefix_space, query)
        elif not self.inverted:
            scan_documents(&self.search, query, self.dense)
    if self.inverted:
        search_term_at_a_time(&self.search, self.inverted, self.cursors, count, self.sums)
    return 0


cdef inline Py_ssize_t answer_queries(
    SparseWorkspace* self, Py_ssize_t start, Py_ssize_t stop
) except -1 nogil:
    """Answer queries until `stop` or a pause, and return the next one."""
    cdef CandidateList* lists[QUERIES_PER_TILE]
    cdef const CsrRows* documents = self.search.documents
    cdef WorkCounter work = WorkCounter(0, NULL)
    cdef Py_ssize_t first, row = start, last, lanes, i
    cdef Py_ssize_t mean_size = documents.offsets[documents.count] // (documents.count + 1)
    while row < stop and self.rescorer.found.count < HITS_BETWEEN_PAUSES:
        first, last = row, min(row + self.batch_size, stop)
        filter_batch(self, first, last, lists)
        while row < last:
            lanes = min(last - row, <Py_ssize_t>EXACT_LANES)
            rescore(&self.rescorer, &self.search, row, lanes, lists + (row - first), self.dense,
                    self.rescorer.found.sizes + (row - start))
            for i in range(row - first, row - first + lanes):
                poll_interrupt(&work, lists[i].count * (mean_size + 30))
            row += lanes
    return row
