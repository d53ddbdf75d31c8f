"""The Document Index Graph (Hammouda and Kamel, 2004): terms are nodes, and each bigram is an edge.

A node's posting list has the documents with its term. An edge's has those with its bigram, each with a bound:
the most that the bigram can add to that document's covered weight. Nothing here depends on the inverse
document frequencies, so a graph stays true of its documents while others are added.

A long list is also kept dense: as a byte for each document, rounded up, which vector loops add up faster.
"""

from libc.math cimport ceil, floor
from libc.stdint cimport int32_t, int64_t, uint8_t

from ..common.arena cimport Arena, allocate
from ..common.interrupt cimport WorkCounter, poll_interrupt
from ..common.simd cimport prefetch
from ..sparse.csr cimport CsrRows
from .sentences cimport LONE, MarkedRow, fifth_root, hash_two, mark_weight


cdef extern from "phrase/candidates_simd.h" nogil:
    enum:
        DOCUMENT_GROUP

    ctypedef struct DenseList:
        const uint8_t* bytes
        float step, own

    int64_t byte_place(int64_t document)


cdef struct PhraseRows:
    CsrRows words
    const int64_t* offsets  # shape (words.count + 1,), into `items`
    const int32_t* items  # the marked rows, end to end
    const double* totals  # shape (words.count,): the weight of each row's items


cdef struct GraphPosting:
    int32_t document
    float value  # of a node, by_count[count]; of an edge, its bound


cdef struct BigramOccurrence:
    int32_t source  # its first item
    GraphPosting posting


cdef struct Bigram:
    int32_t source, target  # each 2 more than its item, so that an empty slot is zeros


cdef struct GraphLists:
    int64_t* starts  # by term or edge, and then the end
    GraphPosting* postings  # each list ascends by document
    DenseList* dense  # of the long lists, by start // dense_size, which no two of them share


cdef struct IndexGraph:
    Py_ssize_t count, term_count
    int64_t common_size  # a longer list is common, and a search tries to do without it
    int64_t dense_size  # a list this long is also kept dense
    GraphLists terms, edges
    int64_t* first_edges  # by node: a term's is its number + 1, since LONE's is 0
    Bigram* common_edges  # shape (2**common_bits,): a hash set with linear probing
    int common_bits
    int32_t* targets  # by edge: its second item, ascending within a node
    float* common_covered  # these two hold each document's CommonCoverage
    float* common_gains


cdef struct EdgeSearch:
    int32_t source, target
    int64_t edge, size  # the first of the edges that it may still be, and their number
    double bound


cdef struct CommonCoverage:
    double covered  # a row's covered weight if its common edges are all shared, and no other
    double gain  # the most that those edges add to that as parts of longer phrases


cdef inline Py_ssize_t whole_groups(Py_ssize_t count) noexcept nogil:
    return (count + DOCUMENT_GROUP - 1) // DOCUMENT_GROUP * DOCUMENT_GROUP


cdef inline MarkedRow row_of(const PhraseRows* documents, Py_ssize_t row) noexcept nogil:
    cdef const int64_t* offsets = documents.offsets
    return MarkedRow(documents.items + offsets[row], offsets[row + 1] - offsets[row])


cdef inline double run_covered_weight(int32_t bigrams, int32_t size, int32_t mark) noexcept nogil:
    return mark_weight(mark) * (bigrams + 1) * (fifth_root(bigrams + 1) / fifth_root(size))


cdef inline double run_bound(int32_t bigrams, int32_t size, int32_t mark) noexcept nogil:
    """The most weight that a run of bigrams can cover in a sentence of `size` terms, whatever else is shared.

    A phrase's covered weight per bigram first falls and then rises with its length. So it peaks either when
    the run stands alone or when the whole sentence is shared.
    """
    cdef double in_whole_sentence = mark_weight(mark) * bigrams * size / (size - 1)
    return max(run_covered_weight(bigrams, size, mark), in_whole_sentence)


cdef inline void find_edges(const IndexGraph* graph, EdgeSearch* searches, Py_ssize_t count) noexcept nogil:
    """Set each `edge`, or make it -1. The binary searches take turns, so that their cache misses overlap."""
    cdef EdgeSearch* search
    cdef Py_ssize_t i
    cdef int64_t half, longest = 0
    for i in range(count):
        search = searches + i
        search.edge = search.size = 0
        if search.source < graph.term_count:
            search.edge = graph.first_edges[search.source + 1]
            search.size = graph.first_edges[search.source + 2] - search.edge
        longest = max(longest, search.size)
    while longest > 1:
        for i in range(count):
            search, half = searches + i, searches[i].size >> 1
            search.edge += half * (graph.targets[search.edge + half] <= search.target)
            search.size -= half
        longest -= longest >> 1
    for i in range(count):
        search = searches + i
        prefetch(graph.edges.starts + search.edge)
        search.edge |= -<int64_t>((search.size == 0) | (graph.targets[search.edge] != search.target))


cdef inline Bigram* common_slot(const IndexGraph* graph, int32_t source, int32_t target) noexcept nogil:
    """The slot of a common edge, or else an empty one."""
    cdef Py_ssize_t slot = hash_two(source, target, graph.common_bits)
    cdef Bigram* slots = graph.common_edges
    while slots[slot].source and (slots[slot].source != source + 2 or slots[slot].target != target + 2):
        slot = (slot + 1) & ((<Py_ssize_t>1 << graph.common_bits) - 1)
    return slots + slot


cdef inline CommonCoverage common_part(const IndexGraph* graph, MarkedRow row) noexcept nogil:
    cdef int32_t start = 0, end, at, bigrams = 0
    cdef double covered = 0, bound = 0
    for end in range(row.size):
        if row.items[end] >= LONE:
            continue
        for at in range(start + 1, end + 1):
            if at < end and common_slot(graph, row.items[at - 1], row.items[at]).source:
                bigrams += 1
            elif bigrams:
                covered += run_covered_weight(bigrams, end - start, row.items[end])
                bound += run_bound(bigrams, end - start, row.items[end])
                bigrams = 0
        start = end + 1
    return CommonCoverage(covered, bound - covered)


cdef inline void sizes_to_starts(int64_t* sizes, Py_ssize_t count) noexcept nogil:
    cdef int64_t start = 0
    cdef Py_ssize_t i
    for i in range(count):
        sizes[i], start = start, start + sizes[i]


cdef inline void fill_term_lists(IndexGraph* graph, const CsrRows* words) noexcept nogil:
    cdef int64_t* ends = graph.terms.starts + 1
    cdef int64_t entry
    cdef Py_ssize_t row, term
    for entry in range(words.offsets[words.count]):
        ends[words.terms[entry]] += 1
    sizes_to_starts(ends, graph.term_count)
    for row in range(words.count):
        for entry in range(words.offsets[row], words.offsets[row + 1]):
            term = words.terms[entry]
            graph.terms.postings[ends[term]] = GraphPosting(row, words.by_count[words.counts[entry]])
            ends[term] += 1


cdef inline int64_t count_bigrams(
    const PhraseRows* documents, int64_t* by_source, int64_t* by_target
) noexcept nogil:
    cdef const int32_t* items = documents.items
    cdef int64_t at, count = 0
    for at in range(1, documents.offsets[documents.words.count]):
        if items[at - 1] >= LONE and items[at] >= LONE:
            by_source[items[at - 1] + 1] += 1
            by_target[items[at] + 1] += 1
            count += 1
    return count


cdef inline void sort_by_target(
    const PhraseRows* documents, int64_t* cursors, BigramOccurrence* out
) noexcept nogil:
    """The first pass of a radix sort of all bigrams. `cursors` has each node's start, and gets its end."""
    cdef const int32_t* items = documents.items
    cdef int64_t start = 0, end, at
    cdef Py_ssize_t row
    cdef float bound
    for row in range(documents.words.count):
        for end in range(documents.offsets[row], documents.offsets[row + 1]):
            if items[end] >= LONE:
                continue
            bound = <float>run_bound(1, <int32_t>(end - start), items[end])
            for at in range(start + 1, end):
                out[cursors[items[at] + 1]] = BigramOccurrence(items[at - 1], GraphPosting(row, bound))
                cursors[items[at] + 1] += 1
            start = end + 1


cdef inline void sort_by_source(
    IndexGraph* graph, const BigramOccurrence* bigrams, const int64_t* target_ends, int64_t* cursors
) noexcept nogil:
    """The second pass. It leaves an entry in `targets` for each occurrence."""
    cdef int64_t at = 0, place
    cdef Py_ssize_t node
    for node in range(graph.term_count + 1):
        while at < target_ends[node]:
            place = cursors[bigrams[at].source + 1]
            graph.targets[place], graph.edges.postings[place] = node - 1, bigrams[at].posting
            cursors[bigrams[at].source + 1] += 1
            at += 1


cdef inline void merge_edges(IndexGraph* graph, const int64_t* source_ends) noexcept nogil:
    """Leave one target for each edge, and one posting for each of its documents."""
    cdef GraphPosting* lists = graph.edges.postings
    cdef int64_t at = 0, edges = 0, listed = 0
    cdef Py_ssize_t node
    cdef double bound = 0
    cdef bint is_new
    for node in range(graph.term_count + 1):
        while at < source_ends[node]:
            is_new = edges == graph.first_edges[node] or graph.targets[edges - 1] != graph.targets[at]
            if is_new:
                graph.targets[edges], graph.edges.starts[edges] = graph.targets[at], listed
                edges += 1
            if is_new or lists[listed - 1].document != lists[at].document:
                bound, listed = 0, listed + 1
            bound += lists[at].value
            lists[listed - 1] = GraphPosting(lists[at].document, <float>bound)
            at += 1
        graph.first_edges[node + 1] = edges
    graph.edges.starts[edges] = listed


cdef inline int hash_common_edges(IndexGraph* graph, Arena* arena) except -1 nogil:
    cdef const int64_t* starts = graph.edges.starts
    cdef int64_t edge, count = 0
    cdef int32_t node, target
    for edge in range(graph.first_edges[graph.term_count + 1]):
        count += starts[edge + 1] - starts[edge] > graph.common_size
    graph.common_bits = 10  # nearly empty, so that most look-ups end at once
    while (<int64_t>1 << graph.common_bits) < 8 * count:
        graph.common_bits += 1
    graph.common_edges = <Bigram*>allocate(arena, sizeof(Bigram) << graph.common_bits)
    for node in range(graph.term_count + 1):
        for edge in range(graph.first_edges[node], graph.first_edges[node + 1]):
            if starts[edge + 1] - starts[edge] > graph.common_size:
                target = graph.targets[edge]
                common_slot(graph, node - 1, target)[0] = Bigram(node + 1, target + 2)
    return 0


cdef inline int make_dense(
    const IndexGraph* graph, GraphLists* lists, int64_t count, Arena* arena, WorkCounter* work
) except -1 nogil:
    cdef int64_t number, at, start, end
    cdef double highest, scale
    cdef Py_ssize_t long_lists = 0, places = lists.starts[count] // graph.dense_size + 1
    cdef Py_ssize_t size = whole_groups(graph.count) | DOCUMENT_GROUP  # odd, to spread over the cache's sets
    for number in range(count):
        long_lists += lists.starts[number + 1] - lists.starts[number] >= graph.dense_size
    cdef uint8_t* bytes = <uint8_t*>allocate(arena, long_lists * size)
    lists.dense = <DenseList*>allocate(arena, places * sizeof(DenseList))
    for number in range(count):
        start, end = lists.starts[number], lists.starts[number + 1]
        if end - start < graph.dense_size:
            continue
        highest = 0
        for at in range(start, end):
            highest = max(highest, lists.postings[at].value)
        # A whole number of steps in 1 keeps the usual value, that of a term used once, exact.
        scale = floor(254 / highest) if highest < 254 else 254 / highest
        for at in range(start, end):
            bytes[byte_place(lists.postings[at].document)] = <uint8_t>ceil(lists.postings[at].value * scale)
        lists.dense[start // graph.dense_size] = DenseList(bytes, <float>(1 / scale), 0)
        bytes += size
        poll_interrupt(work, end - start)
    return 0


cdef inline int build_graph(
    IndexGraph* graph, const PhraseRows* documents, Arena* arena, Arena* spare
) except -1 nogil:
    """Fill a graph whose `common_size` and `dense_size` are set."""
    cdef Py_ssize_t count = documents.words.count, nodes = documents.words.term_count + 1, row
    cdef int64_t* by_source = <int64_t*>allocate(spare, nodes * sizeof(int64_t))
    cdef int64_t* by_target = <int64_t*>allocate(spare, nodes * sizeof(int64_t))
    cdef int64_t bigrams = count_bigrams(documents, by_source, by_target)
    cdef int64_t entries = documents.words.offsets[count]
    cdef BigramOccurrence* by_second = <BigramOccurrence*>allocate(spare, bigrams * sizeof(BigramOccurrence))
    cdef CommonCoverage common
    cdef WorkCounter work = WorkCounter(0, NULL)
    graph.count, graph.term_count = count, nodes - 1
    graph.terms.starts = <int64_t*>allocate(arena, nodes * sizeof(int64_t))
    graph.terms.postings = <GraphPosting*>allocate(arena, entries * sizeof(GraphPosting))
    graph.edges.starts = <int64_t*>allocate(arena, (bigrams + 1) * sizeof(int64_t))
    graph.edges.postings = <GraphPosting*>allocate(arena, bigrams * sizeof(GraphPosting))
    graph.first_edges = <int64_t*>allocate(arena, (nodes + 1) * sizeof(int64_t))
    graph.targets = <int32_t*>allocate(arena, (bigrams + 1) * sizeof(int32_t))
    graph.common_covered = <float*>allocate(arena, whole_groups(count) * sizeof(float))
    graph.common_gains = <float*>allocate(arena, whole_groups(count) * sizeof(float))
    fill_term_lists(graph, &documents.words)
    sizes_to_starts(by_source, nodes)
    sizes_to_starts(by_target, nodes)
    poll_interrupt(&work, bigrams)
    sort_by_target(documents, by_target, by_second)
    poll_interrupt(&work, bigrams)
    sort_by_source(graph, by_second, by_target, by_source)
    poll_interrupt(&work, bigrams)
    merge_edges(graph, by_source)
    hash_common_edges(graph, arena)
    make_dense(graph, &graph.terms, graph.term_count, arena, &work)
    make_dense(graph, &graph.edges, graph.first_edges[nodes], arena, &work)
    for row in range(count):
        poll_interrupt(&work, documents.offsets[row + 1] - documents.offsets[row])
        common = common_part(graph, row_of(documents, row))
        graph.common_covered[row], graph.common_gains[row] = common.covered, common.gain
    return 0
