"""Answers a block of queries: takes each one's shortlist from whichever route is prepared, and settles it."""

from libc.stdint cimport int32_t, int64_t, uint32_t
from libc.stdlib cimport free

from textsim._kernels.common.arena cimport Arena, allocate, release
from textsim._kernels.sparse.batched_dot cimport free_shared_dots
from textsim._kernels.sparse.blocked_matmul cimport Product, sure_shortlist
from textsim._kernels.sparse.candidates cimport Shortlist
from textsim._kernels.sparse.csr cimport Vectors
from textsim._kernels.sparse.dense_block cimport EXACT_LANES
from textsim._kernels.sparse.inverted_index cimport Postings
from textsim._kernels.sparse.prefix_filter cimport Prefixes, Walk, walk_prefixes
from textsim._kernels.sparse.query cimport Query, Search, open_query, scan
from textsim._kernels.sparse.rescore cimport Results, settle
from textsim._kernels.sparse.term_at_a_time cimport Sweep, sweep_batch

cdef enum:
    BATCH = 128  # queries that are swept together
    ENOUGH_WORK = 1 << 23  # in entries that are scored exactly
    MOST_CANDIDATES = 1 << 22  # that a batch may hold


cdef struct Searcher:  # starts as zeros, and is closed whether or not it raised
    Search search
    const Product* product  # these three are NULL unless prepared
    const Postings* postings
    const Prefixes* prefixes
    double* dense  # a zero a term
    Arena arena
    Py_ssize_t batch_size
    Query* queries
    Sweep* sweeps
    float* sums
    Walk walk
    Results results
    int64_t* found  # how many of the results each query has


cdef inline int open_searcher(Searcher* self, Py_ssize_t query_count, Py_ssize_t k) except -1 nogil:
    cdef Py_ssize_t i, count = self.search.documents.count
    cdef Py_ssize_t size = min(query_count, <Py_ssize_t>BATCH, MOST_CANDIDATES // ((k or count) + 1) + 1)
    size = size if self.postings else min(size, <Py_ssize_t>EXACT_LANES)
    cdef float* best = <float*>allocate(&self.arena, size * k * sizeof(float))
    self.found = <int64_t*>allocate(&self.arena, query_count * sizeof(int64_t))
    self.queries = <Query*>allocate(&self.arena, size * sizeof(Query))
    self.sweeps = <Sweep*>allocate(&self.arena, size * sizeof(Sweep))
    self.batch_size = size
    for i in range(size):
        self.queries[i].shortlist.k, self.queries[i].shortlist.best = k, best + i * k
        self.sweeps[i].query = self.queries + i
    if self.postings:
        self.sums = <float*>allocate(&self.arena, self.postings.tile * sizeof(float))
    if self.prefixes:
        self.walk.sums = <uint32_t*>allocate(&self.arena, count * sizeof(uint32_t))
        self.walk.hits = <int32_t*>allocate(&self.arena, (count + 1) * sizeof(int32_t))
    return 0


cdef inline void close_searcher(Searcher* self) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(self.batch_size):
        free(self.sweeps[i].terms)
        free(self.queries[i].shortlist.candidates)
    free(self.walk.entries.items)
    free(self.results.hits)
    free(self.results.ranking.hits)
    free_shared_dots(&self.results.dots)
    release(&self.arena)


cdef inline int shortlist_batch(
    Searcher* self, Py_ssize_t start, Py_ssize_t stop, float floor, Shortlist** shortlists
) except -1 nogil:
    cdef Py_ssize_t row, count = 0
    cdef Query* query
    for row in range(start, stop):
        shortlists[row - start] = sure_shortlist(self.product, row) if self.product else NULL
        if shortlists[row - start] != NULL:
            continue
        query, count = self.queries + count, count + 1
        shortlists[row - start] = &query.shortlist
        open_query(&self.search, query, row, floor)
        if self.prefixes:
            walk_prefixes(&self.search, self.prefixes, &self.walk, query)
        elif not self.postings:
            scan(&self.search, query, self.dense)
    if self.postings:
        sweep_batch(&self.search, self.postings, self.sweeps, count, self.sums)
    return 0


cdef inline Py_ssize_t answer(
    Searcher* self, Py_ssize_t start, Py_ssize_t stop, double threshold, float floor
) except -1 nogil:
    """Answer queries until there has been enough work for one step, and return the next one."""
    cdef Shortlist* shortlists[BATCH]
    cdef const Vectors* documents = self.search.documents
    cdef Py_ssize_t first = start, row = start, last, lanes, i, work = 0
    cdef Py_ssize_t work_each = documents.offsets[documents.count] // (documents.count + 1) + 30
    while first < stop and work < ENOUGH_WORK:
        last = min(first + self.batch_size, stop)
        shortlist_batch(self, first, last, floor, shortlists)
        while row < last and work < 4 * ENOUGH_WORK:  # which wastes the rest of the batch, so it waits longer
            lanes = min(last - row, <Py_ssize_t>EXACT_LANES)
            settle(&self.results, &self.search, row, lanes, shortlists + (row - first), threshold, self.dense,
                   self.found + (row - start))
            for i in range(row - first, row - first + lanes):
                work += shortlists[i].count * work_each
            row += lanes
        first = row
    return first
