"""The Document Index Graph (Hammouda and Kamel, 2004): terms are nodes, and an edge joins neighbours.

A node lists the documents that have its term, and an edge those that have its pair, each with a mass: the
most that the pair can add to that document's earnings. Nothing here depends on the inverse document
frequencies, so a graph stays true of its documents while others are added.
"""

from libc.stdint cimport int32_t, int64_t, uint8_t

from textsim._kernels.common.arena cimport Arena, allocate, allocate_mapped
from textsim._kernels.common.interrupt cimport allow_interrupt
from textsim._kernels.phrase.sentences cimport LONE, Row, fifth_root, mark_weight
from textsim._kernels.sparse.csr cimport Vectors


cdef struct Documents:
    Vectors words
    const int64_t* offsets
    const int32_t* items
    const double* totals  # each row's sum of weights
    const double* roots


cdef struct Listing:
    int32_t document
    float value  # a node's factor for the count, or an edge's mass


cdef struct Occurrence:
    int32_t neighbour
    Listing listing


cdef struct Lists:
    int64_t* starts  # by term or edge
    Listing* listings  # each list rises by document
    int32_t* column_of  # for the lists that are also kept dense
    float* columns


cdef struct Graph:
    Py_ssize_t count, term_count
    int64_t common_size  # a longer list is common, and a search tries to do without it
    int64_t dense_size  # a longer one has a column too
    Lists terms, edges
    int64_t* first_edges  # by node: a term's is its number + 1, since LONE's is 0
    uint8_t* has_common_edge  # by node
    int32_t* targets  # by edge, rising within a node
    float* common_earnings  # by document: see `Common`
    float* common_gains


cdef struct Common:
    double earnings  # of a row whose common edges are all shared, and no other
    double gain  # the most that those add to that as parts of longer phrases


cdef inline Py_ssize_t padded(Py_ssize_t count) noexcept nogil:
    return (count + 7) & -8


cdef inline Row row_of(const Documents* documents, Py_ssize_t row) noexcept nogil:
    return Row(documents.items + documents.offsets[row], documents.offsets[row + 1] - documents.offsets[row])


cdef inline double stretch_earnings(
    const double* roots, int32_t pairs, int32_t size, int32_t mark
) noexcept nogil:
    return mark_weight(mark) * (pairs + 1) * (fifth_root(roots, pairs + 1) / fifth_root(roots, size))


cdef inline double stretch_mass(
    const double* roots, int32_t pairs, int32_t size, int32_t mark
) noexcept nogil:
    """The most that `pairs` pairs in a row can earn in a sentence of `size` terms, whatever else is shared.

    A phrase's earnings per pair first fall and then rise with its length, so they peak either when the
    stretch stands alone or when the whole sentence is shared.
    """
    return max(stretch_earnings(roots, pairs, size, mark), mark_weight(mark) * pairs * size / (size - 1))


cdef inline int64_t find_edge(const Graph* graph, int32_t source, int32_t target) noexcept nogil:
    """The edge's number, or -1."""
    if source >= graph.term_count:
        return -1
    cdef int64_t low = graph.first_edges[source + 1], size = graph.first_edges[source + 2] - low
    if not size:
        return -1
    while size > 1:
        low += size // 2 * (graph.targets[low + size // 2] <= target)
        size -= size // 2
    return low if graph.targets[low] == target else -1


cdef inline bint is_common_pair(const Graph* graph, int32_t source, int32_t target) noexcept nogil:
    if source >= graph.term_count or not graph.has_common_edge[source + 1]:
        return False
    cdef int64_t edge = find_edge(graph, source, target)
    return edge >= 0 and graph.edges.starts[edge + 1] - graph.edges.starts[edge] > graph.common_size


cdef inline Common common_part(const Graph* graph, const double* roots, Row row) noexcept nogil:
    cdef int32_t start = 0, end, at, pairs = 0
    cdef double earnings = 0, mass = 0
    for end in range(row.size):
        if row.items[end] >= LONE:
            continue
        for at in range(start + 1, end + 1):
            if at < end and is_common_pair(graph, row.items[at - 1], row.items[at]):
                pairs += 1
            elif pairs:
                earnings += stretch_earnings(roots, pairs, end - start, row.items[end])
                mass += stretch_mass(roots, pairs, end - start, row.items[end])
                pairs = 0
        start = end + 1
    return Common(earnings, mass - earnings)


cdef inline void sizes_to_starts(int64_t* sizes, Py_ssize_t count) noexcept nogil:
    cdef int64_t start = 0
    cdef Py_ssize_t i
    for i in range(count):
        sizes[i], start = start, start + sizes[i]


cdef inline int list_terms(Graph* graph, const Vectors* words) except -1 nogil:
    cdef int64_t* ends = graph.terms.starts + 1
    cdef int64_t entry
    cdef Py_ssize_t row, term
    for entry in range(words.offsets[words.count]):
        allow_interrupt(entry, 65536)
        ends[words.terms[entry]] += 1
    sizes_to_starts(ends, graph.term_count)
    for row in range(words.count):
        for entry in range(words.offsets[row], words.offsets[row + 1]):
            allow_interrupt(entry, 65536)
            term = words.terms[entry]
            graph.terms.listings[ends[term]] = Listing(row, words.by_count[words.counts[entry]])
            ends[term] += 1
    return 0


cdef inline int64_t count_pairs(
    const Documents* documents, int64_t* by_source, int64_t* by_target
) except -1 nogil:
    cdef const int32_t* items = documents.items
    cdef int64_t at, count = 0
    for at in range(1, documents.offsets[documents.words.count]):
        allow_interrupt(at, 65536)
        if items[at - 1] >= LONE and items[at] >= LONE:
            by_source[items[at - 1] + 1] += 1
            by_target[items[at] + 1] += 1
            count += 1
    return count


cdef inline int sort_by_target(const Documents* documents, int64_t* cursors, Occurrence* out) except -1 nogil:
    cdef const int32_t* items = documents.items
    cdef int64_t start = 0, end, at
    cdef Py_ssize_t row
    cdef float mass
    for row in range(documents.words.count):
        for end in range(documents.offsets[row], documents.offsets[row + 1]):
            allow_interrupt(end, 65536)
            if items[end] >= LONE:
                continue
            mass = <float>stretch_mass(documents.roots, 1, <int32_t>(end - start), items[end])
            for at in range(start + 1, end):
                out[cursors[items[at] + 1]] = Occurrence(items[at - 1], Listing(row, mass))
                cursors[items[at] + 1] += 1
            start = end + 1
    return 0


cdef inline int sort_by_source(
    Graph* graph, const Occurrence* pairs, const int64_t* target_ends, int64_t* cursors
) except -1 nogil:
    """The second pass of a radix sort. It leaves an entry in `targets` for each occurrence."""
    cdef int64_t at = 0, place
    cdef Py_ssize_t node
    for node in range(graph.term_count + 1):
        while at < target_ends[node]:
            allow_interrupt(at, 65536)
            place = cursors[pairs[at].neighbour + 1]
            graph.targets[place], graph.edges.listings[place] = node - 1, pairs[at].listing
            cursors[pairs[at].neighbour + 1] += 1
            at += 1
    return 0


cdef inline int merge_edges(Graph* graph, const int64_t* source_ends) except -1 nogil:
    """Leave one target for each edge, and one listing for each of its documents."""
    cdef Listing* lists = graph.edges.listings
    cdef int64_t at = 0, edges = 0, listed = 0
    cdef Py_ssize_t node
    cdef double mass = 0
    cdef bint is_new
    for node in range(graph.term_count + 1):
        while at < source_ends[node]:
            allow_interrupt(at, 65536)
            is_new = edges == graph.first_edges[node] or graph.targets[edges - 1] != graph.targets[at]
            if is_new:
                graph.targets[edges], graph.edges.starts[edges] = graph.targets[at], listed
                edges += 1
            if is_new or lists[listed - 1].document != lists[at].document:
                mass, listed = 0, listed + 1
            mass += lists[at].value
            lists[listed - 1] = Listing(lists[at].document, <float>mass)
            graph.has_common_edge[node] |= listed - graph.edges.starts[edges - 1] > graph.common_size
            at += 1
        graph.first_edges[node + 1] = edges
    graph.edges.starts[edges] = listed
    return 0


cdef inline int add_columns(const Graph* graph, Lists* lists, int64_t count, Arena* arena) except -1 nogil:
    cdef int64_t number, at, size = padded(graph.count)
    cdef int32_t columns = 0
    lists.column_of = <int32_t*>allocate(arena, count * sizeof(int32_t))
    for number in range(count):
        if lists.starts[number + 1] - lists.starts[number] > graph.dense_size:
            lists.column_of[number], columns = columns, columns + 1
    lists.columns = <float*>allocate(arena, columns * size * sizeof(float))
    cdef float* column = lists.columns
    for number in range(count):
        if lists.starts[number + 1] - lists.starts[number] > graph.dense_size:
            for at in range(lists.starts[number], lists.starts[number + 1]):
                allow_interrupt(at, 65536)
                column[lists.listings[at].document] = lists.listings[at].value
            column += size
    return 0


cdef inline int build_graph(
    Graph* graph, const Documents* documents, int64_t common_size, Arena* arena, Arena* spare
) except -1 nogil:
    cdef Py_ssize_t count = documents.words.count, nodes = documents.words.term_count + 1, row
    cdef int64_t* by_source = <int64_t*>allocate(spare, nodes * sizeof(int64_t))
    cdef int64_t* by_target = <int64_t*>allocate(spare, nodes * sizeof(int64_t))
    cdef int64_t pairs = count_pairs(documents, by_source, by_target)
    cdef Occurrence* occurrences = <Occurrence*>allocate_mapped(spare, pairs * sizeof(Occurrence))
    cdef Common common
    graph.count, graph.term_count = count, nodes - 1
    graph.common_size, graph.dense_size = common_size, count // 6
    graph.terms.starts = <int64_t*>allocate(arena, nodes * sizeof(int64_t))
    graph.terms.listings = <Listing*>allocate_mapped(arena, documents.words.offsets[count] * sizeof(Listing))
    graph.edges.starts = <int64_t*>allocate(arena, (pairs + 1) * sizeof(int64_t))
    graph.edges.listings = <Listing*>allocate_mapped(arena, pairs * sizeof(Listing))
    graph.first_edges = <int64_t*>allocate(arena, (nodes + 1) * sizeof(int64_t))
    graph.has_common_edge = <uint8_t*>allocate(arena, nodes)
    graph.targets = <int32_t*>allocate_mapped(arena, pairs * sizeof(int32_t))
    graph.common_earnings = <float*>allocate(arena, padded(count) * sizeof(float))
    graph.common_gains = <float*>allocate(arena, padded(count) * sizeof(float))
    list_terms(graph, &documents.words)
    sizes_to_starts(by_source, nodes)
    sizes_to_starts(by_target, nodes)
    sort_by_target(documents, by_target, occurrences)
    sort_by_source(graph, occurrences, by_target, by_source)
    merge_edges(graph, by_source)
    add_columns(graph, &graph.terms, graph.term_count, arena)
    add_columns(graph, &graph.edges, graph.first_edges[nodes], arena)
    for row in range(count):
        allow_interrupt(row)
        common = common_part(graph, documents.roots, row_of(documents, row))
        graph.common_earnings[row], graph.common_gains[row] = common.earnings, common.gain
    return 0
