"""Finds the candidates of many queries at once, by a cache-blocked matrix product in 16-bit fixed point.

A batch of 64 queries meets a tile of 1,024 documents. Common terms multiply a dense block of the queries'
weights, and rare ones go through the tile's own posting lists. Among the documents themselves, each pair is
summed once and added to both lists. A query that 16 bits cannot resolve is left to another route.
"""

from libc.stdint cimport INT16_MAX, int16_t, int32_t, int64_t, uint16_t, uint32_t, uint64_t

from ..common.arena cimport Arena, allocate
from ..common.simd cimport lowest_bit
from .candidates cimport CandidateList
from .matches cimport ALL, LATER, OTHERS
from .quantize cimport FIXED_ONE, CommonEntry, QuantizedCsr, QuantizedRow, rounding_loss
from .query cimport SparseSearch, add_by_cosine


cdef extern from "sparse/blocked_matmul_simd.h" nogil:
    enum:
        MATMUL_QUERIES
        MATMUL_DOCUMENTS
        SUM_BIAS
        MOST_MATMUL_ROWS
        LIST_OVERREAD

    ctypedef struct PostingRange:
        uint32_t start, size

    ctypedef struct RarePostings:
        PostingRange* ranges
        uint16_t* places
        uint16_t* weights

    ctypedef struct CommonRows:
        const CommonEntry* common
        const int64_t* offsets
        const int16_t* cutoffs

    ctypedef struct MatmulRow:
        int16_t sums[64]
        uint64_t over_lane_cutoff, over_own_cutoff
        int64_t document

    void add_rare_terms "WIDEST(add_rare_terms)"(
        uint16_t* sums, const RarePostings* lists, const int32_t* terms, const uint16_t* weights,
        const int64_t* offsets, int lanes
    )
    int add_common_terms "WIDEST(add_common_terms)"(
        uint16_t* sums, const CommonRows* tile, const uint16_t* block, const int16_t* lane_cutoffs,
        int* start, int stop, MatmulRow* rows
    )


cdef enum:
    MOST_TIES = 256  # a list this much longer than 4 k is abandoned, to keep memory linear
    ABANDONED_FLOOR = 2  # marks such a list: no closeness reaches it


cdef struct Matmul:
    SparseSearch search
    QuantizedCsr queries, documents
    Py_ssize_t column_count  # of common terms
    CandidateList* lists  # by query slot
    int16_t* cutoffs  # by query slot: the highest sum that cannot reach its floor, less SUM_BIAS
    int16_t* document_cutoffs  # by document slot: `cutoffs` itself among OTHERS, and otherwise INT16_MAX


cdef inline int32_t cutoff_of(const Matmul* matmul, Py_ssize_t slot) noexcept nogil:
    """A sum up to which no pair reaches the query's floor, or -1 if even a sum of 0 may."""
    cdef const QuantizedRow* own = matmul.queries.slots + slot
    cdef uint32_t min_weight = own.min_weight * matmul.documents.min_weight
    cdef int32_t steps = <int32_t>(matmul.lists[slot].floor * (FIXED_ONE - 2))
    return max(steps - rounding_loss(steps, own.size, min_weight), 0 if min_weight >> 16 else -1)


cdef inline void set_cutoff(const Matmul* matmul, Py_ssize_t slot) noexcept nogil:
    matmul.cutoffs[slot] = <int16_t>(min(max(cutoff_of(matmul, slot), 0), <int32_t>FIXED_ONE) - SUM_BIAS)


cdef inline CandidateList* resolved_candidates(const Matmul* matmul, Py_ssize_t row) noexcept nogil:
    """A query's list; NULL if that was abandoned, or may lack a pair whose sum was rounded down to 0."""
    cdef Py_ssize_t slot = matmul.queries.slot_of[row]
    if not matmul.queries.slots[slot].size:
        return matmul.lists + slot
    if matmul.lists[slot].floor == ABANDONED_FLOOR or cutoff_of(matmul, slot) < 0:
        return NULL
    return matmul.lists + slot


cdef inline int open_candidates(Matmul* matmul, Arena* arena) except -1 nogil:
    cdef Py_ssize_t slot, count = matmul.queries.count, k = matmul.search.limits.k
    cdef float* best = <float*>allocate(arena, count * k * sizeof(float))
    matmul.cutoffs = <int16_t*>allocate(arena, (count + MATMUL_QUERIES) * sizeof(int16_t))
    matmul.document_cutoffs = matmul.cutoffs
    matmul.lists = <CandidateList*>allocate(arena, count * sizeof(CandidateList))
    for slot in range(count):
        matmul.lists[slot] = CandidateList(NULL, 0, 0, matmul.search.floor, k, best + slot * k)
        set_cutoff(matmul, slot)
    if matmul.search.limits.among != OTHERS:
        matmul.document_cutoffs = <int16_t*>allocate(arena, matmul.documents.count * sizeof(int16_t))
        for slot in range(matmul.documents.count):
            matmul.document_cutoffs[slot] = INT16_MAX
    return 0


cdef inline int add_pair(
    const Matmul* matmul, Py_ssize_t slot, const QuantizedRow* other, int16_t sum
) except -1 nogil:
    cdef CandidateList* candidates = matmul.lists + slot
    cdef const QuantizedRow* own = matmul.queries.slots + slot
    cdef float floor = candidates.floor
    cdef int32_t steps = sum + <int>SUM_BIAS
    cdef int32_t loss = rounding_loss(steps, min(own.size, other.size), own.min_weight * other.min_weight)
    cdef float lower = steps * <float>(1.0 / FIXED_ONE)
    cdef float upper = (steps + loss) * <float>(1.0 / (FIXED_ONE - 2))
    add_by_cosine(&matmul.search, candidates, own.row, other.row, lower, upper)
    if candidates.k and candidates.count > 4 * candidates.k + MOST_TIES:
        candidates.floor = ABANDONED_FLOOR
    if candidates.floor != floor:
        set_cutoff(matmul, slot)
    return 0


cdef inline Py_ssize_t add_pairs(
    const Matmul* matmul, const MatmulRow* row, Py_ssize_t batch, Py_ssize_t tile
) except -1 nogil:
    """Add a document's pairs that pass a cutoff to their lists, and count those that pass the query's."""
    cdef Py_ssize_t document = tile + row.document, slot, count = 0
    cdef const QuantizedRow* slots = matmul.documents.slots
    cdef uint64_t earlier = ~(<uint64_t>0), lanes
    cdef int lane
    if matmul.search.limits.among != ALL and document - batch < MATMUL_QUERIES:
        earlier = ((<uint64_t>1) << (document - batch)) - 1
    lanes = row.over_lane_cutoff & earlier
    while lanes:
        lane, lanes, count = lowest_bit(lanes), lanes & (lanes - 1), count + 1
        slot = batch + lane
        if matmul.search.limits.among == LATER and slots[document].row < slots[slot].row:
            add_pair(matmul, document, slots + slot, row.sums[lane])
        else:
            add_pair(matmul, slot, slots + document, row.sums[lane])
    lanes = row.over_own_cutoff & earlier
    while lanes:
        lane, lanes = lowest_bit(lanes), lanes & (lanes - 1)
        add_pair(matmul, document, slots + batch + lane, row.sums[lane])
    return count


cdef inline void invert_tile(
    RarePostings* lists, const QuantizedCsr* matrix, Py_ssize_t tile, int size
) noexcept nogil:
    """Build the posting lists of the rare terms of `size` slots from `tile`. All ranges start empty."""
    cdef int64_t entry
    cdef uint32_t end = 0
    cdef PostingRange* span
    cdef int document
    for entry in range(matrix.rare_offsets[tile], matrix.rare_offsets[tile + size]):
        lists.ranges[matrix.rare_terms[entry]].size += 1
    for document in range(size):
        for entry in range(matrix.rare_offsets[tile + document], matrix.rare_offsets[tile + document + 1]):
            span = lists.ranges + matrix.rare_terms[entry]
            # A list fills from its end. Place 0 stays unused, so that a start of 0 marks a list not yet met.
            end += span.size * (span.start == 0)
            span.start = span.start - 1 if span.start else end
            lists.places[span.start] = document * MATMUL_QUERIES
            lists.weights[span.start] = matrix.rare_weights[entry]


cdef inline void fill_block(
    uint16_t* block, const QuantizedCsr* matrix, Py_ssize_t batch, int lanes, uint16_t mask
) noexcept nogil:
    """Write a batch's weights for the common terms. A mask of 0 clears them again."""
    cdef int64_t entry
    cdef int lane
    for lane in range(lanes):
        for entry in range(matrix.common_offsets[batch + lane], matrix.common_offsets[batch + lane + 1]):
            block[matrix.common[entry].column * MATMUL_QUERIES + lane] = matrix.common[entry].weight & mask


cdef inline void reset_sums(uint16_t* sums, int documents) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(documents * MATMUL_QUERIES // 4):
        (<uint64_t*>sums)[i] = 0x0001000100010001ULL * SUM_BIAS


cdef struct MatmulWorkspace:
    RarePostings lists
    uint16_t* sums  # shape (MATMUL_DOCUMENTS, MATMUL_QUERIES); SUM_BIAS between batches
    uint16_t* block  # shape (column_count, MATMUL_QUERIES); zero between batches
    MatmulRow* rows  # shape (MOST_MATMUL_ROWS,)


cdef inline Py_ssize_t multiply_batch(
    const Matmul* matmul, const MatmulWorkspace* space, Py_ssize_t batch, Py_ssize_t tile, int size
) except -1 nogil:
    cdef const QuantizedCsr* queries = &matmul.queries
    cdef int lanes = <int>min(queries.count - batch, <Py_ssize_t>MATMUL_QUERIES), count, i
    cdef int start = 0 if matmul.search.limits.among == ALL else <int>max(batch - tile, 0)
    cdef Py_ssize_t hits = 0
    cdef CommonRows common = CommonRows(
        matmul.documents.common, matmul.documents.common_offsets + tile, matmul.document_cutoffs + tile
    )
    add_rare_terms(space.sums, &space.lists, queries.rare_terms, queries.rare_weights,
                   queries.rare_offsets + batch, lanes)
    reset_sums(space.sums, start)
    fill_block(space.block, queries, batch, lanes, 0xFFFF)
    while start < size:
        count = add_common_terms(space.sums, &common, space.block,
                                 matmul.cutoffs + batch, &start, size, space.rows)
        for i in range(count):
            hits += add_pairs(matmul, space.rows + i, batch, tile)
    fill_block(space.block, queries, batch, lanes, 0)
    return hits


cdef inline Py_ssize_t multiply(
    const Matmul* matmul, Arena* arena, PostingRange* ranges,
    Py_ssize_t query_start, Py_ssize_t query_stop, Py_ssize_t start, Py_ssize_t stop,
) except -1 nogil:
    """Multiply some slots of queries by some of documents, and count the pairs that pass the cutoff.

    ranges: work array of shape (term_count,), all zero on entry and on return.
    """
    cdef const int64_t* offsets = matmul.documents.rare_offsets
    cdef Py_ssize_t tile = start, batch, hits = 0
    cdef Py_ssize_t capacity = offsets[stop] - offsets[start] + 1 + LIST_OVERREAD
    cdef int64_t entry
    cdef int size
    cdef MatmulWorkspace space
    space.lists.ranges, space.lists.places = ranges, <uint16_t*>allocate(arena, 2 * capacity)
    space.lists.weights = <uint16_t*>allocate(arena, 2 * capacity)
    space.sums = <uint16_t*>allocate(arena, 2 * MATMUL_QUERIES * MATMUL_DOCUMENTS)
    space.block = <uint16_t*>allocate(arena, 2 * MATMUL_QUERIES * matmul.column_count)
    space.rows = <MatmulRow*>allocate(arena, MOST_MATMUL_ROWS * sizeof(MatmulRow))
    reset_sums(space.sums, MATMUL_DOCUMENTS)
    while tile < stop:
        size = <int>min(stop - tile, <Py_ssize_t>MATMUL_DOCUMENTS)
        invert_tile(&space.lists, &matmul.documents, tile, size)
        batch = query_start
        while batch < query_stop and (matmul.search.limits.among == ALL or batch < tile + size):
            hits += multiply_batch(matmul, &space, batch, tile, size)
            batch += MATMUL_QUERIES
        for entry in range(offsets[tile], offsets[tile + size]):
            ranges[matmul.documents.rare_terms[entry]] = PostingRange(0, 0)
        tile += size
    return hits
