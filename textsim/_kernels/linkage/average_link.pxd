"""Average linkage on a sparse graph: two groups merge if the pairs between them are strong on average."""

from libc.stdint cimport int32_t, int64_t

from ..common.interrupt cimport WorkCounter, poll_interrupt

cdef enum:
    MOST_EXPECTED = 10  # a row has few candidates, so it cannot be expected to meet more of a large group

cdef struct Graph:
    const int64_t* offsets  # by row; each pair is listed under both of its rows
    const int32_t* others
    const float* weights

cdef struct Groups:
    int32_t* group  # by row: its group's head
    int32_t* size  # by head
    int32_t* following  # by row: the next of its group, in a ring


cdef inline int merge_if_close(
    const Graph* graph, Groups* groups, int32_t a, int32_t b, double least, WorkCounter* work
) except -1 nogil:
    cdef int32_t large = groups.group[a], small = groups.group[b], row
    cdef int64_t at, pairs = 0
    cdef double total = 0
    if large == small:
        return 0
    if groups.size[large] < groups.size[small]:
        large, small = small, large
    row = small
    for _ in range(groups.size[small]):
        for at in range(graph.offsets[row], graph.offsets[row + 1]):
            if groups.group[graph.others[at]] == large:
                total += graph.weights[at]
                pairs += 1
        poll_interrupt(work, graph.offsets[row + 1] - graph.offsets[row])
        row = groups.following[row]
    if total > least * max(pairs, <int64_t>min(groups.size[large], MOST_EXPECTED) * groups.size[small]):
        for _ in range(groups.size[small]):
            groups.group[row] = large
            row = groups.following[row]
        groups.size[large] += groups.size[small]
        groups.following[large], groups.following[small] = groups.following[small], groups.following[large]
    return 0
