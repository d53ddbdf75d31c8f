"""One query's posting lists, and the sums by document that they add up to.

The lists of its terms add up to each document's cosine, and those of its edges to a bound on the covered
weight.
"""

from libc.math cimport sqrt
from libc.stdint cimport int32_t, int64_t
from libc.stdlib cimport free
from libc.string cimport memset

from ..common.memory cimport Buffer, ensure_capacity, reserve
from ..common.simd cimport prefetch
from ..sparse.csr cimport CsrRows, unit_scale, weight
from .bigram_index cimport (
    DenseList, EdgeSearch, GraphLists, GraphPosting, IndexGraph, find_edges, run_bound,
)
from .sentences cimport LONE, MarkedRow, hash_two

# The sums that a list may add to.
cdef enum:
    DOTS
    RARE_BOUNDS
    COMMON_BOUNDS
    SUM_KINDS


cdef struct GraphCursor:  # the posting list of one of the query's terms or edges
    const GraphPosting* start
    const GraphPosting* end
    const DenseList* dense  # NULL for a short list
    float factor  # the query's own weight for a term, or bound for an edge
    short kind  # of sum
    short is_common


cdef struct QueryLists:  # starts as zeros, and reuses its arrays from query to query
    const IndexGraph* graph
    bint all_terms_common
    bint is_listed  # the query is one of the graph's documents, and no match of its own
    GraphCursor* cursors
    DenseList* dense  # by kind of sum
    Py_ssize_t count, capacity, dense_capacity
    Py_ssize_t[SUM_KINDS + 1] dense_starts
    double common_norm  # of the query's common terms, at unit length


cdef inline void free_lists(QueryLists* lists) noexcept nogil:
    free(lists.cursors)
    free(lists.dense)


cdef inline bint open_cursor(
    QueryLists* lists, const GraphLists* source, int64_t number, double factor, bint is_edge
) noexcept nogil:
    """Append a cursor for a term or an edge, and tell whether that is common."""
    cdef GraphCursor* cursor = lists.cursors + lists.count
    cdef int64_t start = source.starts[number], size = source.starts[number + 1] - start
    cursor.start, cursor.end = source.postings + start, source.postings + start + size
    cursor.factor, cursor.dense = <float>factor, NULL
    cursor.is_common = size > lists.graph.common_size or (lists.all_terms_common and not is_edge)
    cursor.kind = DOTS if not is_edge else COMMON_BOUNDS if cursor.is_common else RARE_BOUNDS
    if size >= lists.graph.dense_size:
        cursor.dense = source.dense + start // lists.graph.dense_size
    lists.count += size > lists.is_listed
    return cursor.is_common


cdef inline Py_ssize_t list_bigrams(MarkedRow row, Buffer* scratch) except -1 nogil:
    """Start `scratch` with an EdgeSearch for each distinct bigram, and count those."""
    cdef int bits = 4
    while (<Py_ssize_t>1 << bits) < 4 * row.size:
        bits += 1
    cdef Py_ssize_t slot, slot_count = <Py_ssize_t>1 << bits
    cdef EdgeSearch* bigrams = <EdgeSearch*>ensure_capacity(
        scratch, row.size * sizeof(EdgeSearch) + slot_count * sizeof(int32_t)
    )
    cdef int32_t* slots = <int32_t*>memset(bigrams + row.size, -1, slot_count * sizeof(int32_t))
    cdef int32_t at, end, source, target, start = 0, count = 0
    cdef double bound
    for end in range(row.size):
        if row.items[end] >= LONE:
            continue
        bound = run_bound(1, end - start, row.items[end])
        for at in range(start + 1, end):
            source, target = row.items[at - 1], row.items[at]
            slot = hash_two(source, target, bits)
            while slots[slot] >= 0 and (
                bigrams[slots[slot]].source != source or bigrams[slots[slot]].target != target
            ):
                slot = (slot + 1) & (slot_count - 1)
            if slots[slot] < 0:
                bigrams[count] = EdgeSearch(source, target, 0, 0, 0)
                slots[slot], count = count, count + 1
            bigrams[slots[slot]].bound += bound
        start = end + 1
    return count


cdef inline int open_cursors(
    QueryLists* lists, MarkedRow items, const CsrRows* words, Py_ssize_t row, Buffer* scratch
) except -1 nogil:
    """Open a cursor for each distinct term and edge of the query."""
    cdef const IndexGraph* graph = lists.graph
    cdef int64_t entry, most = words.offsets[row + 1] - words.offsets[row] + items.size
    cdef int32_t term
    cdef double unit, common_square = 0, scale = unit_scale(words, row)
    cdef Py_ssize_t i, count = list_bigrams(items, scratch)
    cdef EdgeSearch* bigrams = <EdgeSearch*>scratch.data
    reserve(&lists.cursors, &lists.capacity, most, sizeof(GraphCursor))
    lists.count = 0
    find_edges(graph, bigrams, count)
    for entry in range(words.offsets[row], words.offsets[row + 1]):
        term, unit = words.terms[entry], weight(words, entry) * scale
        if term < graph.term_count:
            if open_cursor(lists, &graph.terms, term, unit * words.by_term[term], False):
                common_square += unit * unit
    for i in range(count):
        if bigrams[i].edge >= 0:
            open_cursor(lists, &graph.edges, bigrams[i].edge, bigrams[i].bound, True)
    lists.common_norm = sqrt(common_square)
    return 0


cdef inline int64_t cut_lists(QueryLists* lists, bint skips_common, Py_ssize_t lowest) noexcept nogil:
    """Keep only the postings that the query needs, and count those."""
    cdef GraphCursor cursor
    cdef Py_ssize_t i, size, kept = 0
    cdef int64_t total = 0
    for i in range(lists.count):
        cursor = lists.cursors[i]
        if cursor.is_common and skips_common:
            continue
        size = cursor.end - cursor.start
        while lowest and size:
            if cursor.start[size // 2].document < lowest:
                cursor.start, size = cursor.start + size // 2 + 1, (size - 1) // 2
            else:
                size //= 2
        lists.cursors[kept] = cursor
        kept, total = kept + 1, total + (cursor.end - cursor.start)
    lists.count = kept
    return total


cdef inline int take_dense_lists(QueryLists* lists) except -1 nogil:
    """Replace the cursors of long lists by their dense forms."""
    cdef GraphCursor* cursor
    cdef Py_ssize_t i, taken = 0, kept = 0
    cdef int kind
    reserve(&lists.dense, &lists.dense_capacity, lists.count + 1, sizeof(DenseList))
    for kind in range(SUM_KINDS):
        for i in range(lists.count):
            cursor = lists.cursors + i
            if cursor.dense != NULL and cursor.kind == kind:
                lists.dense[taken] = cursor.dense[0]
                if kind == DOTS:
                    lists.dense[taken].step *= cursor.factor
                else:
                    lists.dense[taken].own = cursor.factor
                taken += 1
        lists.dense_starts[kind + 1] = taken
    for i in range(lists.count):
        lists.cursors[kept] = lists.cursors[i]
        kept += lists.cursors[i].dense == NULL
    lists.count = kept
    return 0


cdef inline const GraphPosting* accumulate(
    const GraphCursor* cursor, Py_ssize_t stop, float* sums
) noexcept nogil:
    """Add the postings of the documents before `stop`, and return the next."""
    cdef const GraphPosting* at = cursor.start
    cdef const GraphPosting* end = cursor.end
    cdef float factor = cursor.factor if cursor.kind == DOTS else 1
    cdef float own = 0 if cursor.kind == DOTS else cursor.factor
    while at < end and at.document < stop:
        sums[at.document] += factor * at.value + own
        at += 1
    return at


cdef inline void prefetch_span(const void* start, Py_ssize_t size) noexcept nogil:
    """Fetch the first few cache lines. The processor's own prefetcher sees to the rest."""
    cdef Py_ssize_t at
    for at in range(0, min(size, 1024), 64):
        prefetch(<const char*>start + at)
