"""Turns the matches of each distinct query into rows for every position at which it stands.

Invariant: in a self-join, a query's hits are those of its first copy, so they include every later copy's.
"""

from libc.stdint cimport int64_t

from textsim._kernels.common.interrupt cimport poll_interrupt
from textsim._kernels.common.topk cimport Hit
from textsim._kernels.distance.workspace cimport Workspace
from textsim._kernels.string_index.distinct cimport NO_ITEM, ROW_STEPS, Catalog, copies_before


cdef struct Answer:
    const Hit* hits
    Py_ssize_t count

cdef struct Answers:
    const Catalog* queries
    Answer* of  # each distinct query
    bint later_only  # a self-join that lists each pair once
    bint others_only  # a self-join for the best k, which holds one hit more to make up for the item itself


cdef inline Py_ssize_t count_matches(const Answers* answers, Workspace* workspace) except -1 nogil:
    cdef const Catalog* queries = answers.queries
    cdef Py_ssize_t item, i, copies, total = 0
    cdef Answer answer
    for item in range(queries.count):
        answer = answers.of[item]
        copies = queries.starts[item + 1] - queries.starts[item]
        if answers.later_only and copies > 1:
            for i in range(answer.count):
                total += copies_before(queries, item, answer.hits[i].position)
                poll_interrupt(&workspace.work, ROW_STEPS)
        else:
            total += copies * max(answer.count - answers.others_only, 0)
    return total


cdef inline int write_matches(
    const Answers* answers, Py_ssize_t total, int64_t* left, int64_t* right, double* score, Workspace* workspace
) except -1 nogil:
    cdef const Catalog* queries = answers.queries
    cdef Py_ssize_t position, i, end, used = 0
    cdef int64_t other
    cdef Answer answer
    for position in range(queries.rows):
        if queries.item_at[position] == NO_ITEM:
            continue
        answer = answers.of[queries.item_at[position]]
        end = min(used + answer.count - answers.others_only, total)
        for i in range(answer.count):
            other = answer.hits[i].position
            if used >= end:
                break
            if other > position if answers.later_only else other != position or not answers.others_only:
                left[used], right[used], score[used] = position, other, answer.hits[i].score
                used += 1
            poll_interrupt(&workspace.work, 2)
        poll_interrupt(&workspace.work, ROW_STEPS)
    return 0
