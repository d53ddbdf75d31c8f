"""Average linkage on a sparse graph: two groups merge if the pairs between them are strong on average."""

from libc.stdint cimport int32_t, int64_t

from ..common.interrupt cimport WorkCounter, poll_interrupt

cdef enum:
    MOST_EXPECTED = 10  # a row has few candidates, so it cannot be expected to meet more of a group
    CROWDED = 20  # rows in a group whose candidates are mostly its own
    FREQUENT = 10  # copies
    MOST_MASS = 50

cdef struct Graph:
    const int64_t* offsets  # by row; each pair is listed under both of its rows
    const int32_t* others
    const float* weights
    const int64_t* copies  # by row: how many equal ones it stands for

cdef struct Groups:
    int32_t* group  # by row: its group's head
    int32_t* size  # by head
    int32_t* following  # by row: the next of its group, in a ring


cdef inline int64_t mass_of(const Graph* graph, int32_t a, int32_t b) noexcept nogil:
    """A frequent row is its group's true spelling, so a pair with it counts as many."""
    cdef int64_t copies = max(graph.copies[a], graph.copies[b])
    return min(copies, MOST_MASS) if copies >= FREQUENT else 1


cdef inline int merge_if_close(
    const Graph* graph, Groups* groups, int32_t a, int32_t b, double least, WorkCounter* work
) except -1 nogil:
    cdef int32_t large = groups.group[a], small = groups.group[b], row
    cdef int64_t at, mass, pairs = 0, heaviest = 1
    cdef double support = 0, objections = 0
    if large == small:
        return 0
    if groups.size[large] < groups.size[small]:
        large, small = small, large
    row = small
    for _ in range(groups.size[small]):
        for at in range(graph.offsets[row], graph.offsets[row + 1]):
            if groups.group[graph.others[at]] == large:
                mass = mass_of(graph, row, graph.others[at])
                support += max(graph.weights[at], 0) * <double>mass
                objections += min(graph.weights[at], 0)
                pairs, heaviest = pairs + mass, max(heaviest, mass)
        poll_interrupt(work, graph.offsets[row + 1] - graph.offsets[row])
        row = groups.following[row]
    cdef int64_t expected = min(groups.size[large], MOST_EXPECTED) * <int64_t>groups.size[small]
    if groups.size[large] > CROWDED:
        expected = min(expected, MOST_MASS)
    if support + objections * heaviest > least * max(pairs, expected):
        for _ in range(groups.size[small]):
            groups.group[row] = large
            row = groups.following[row]
        groups.size[large] += groups.size[small]
        groups.following[large], groups.following[small] = groups.following[small], groups.following[large]
    return 0
