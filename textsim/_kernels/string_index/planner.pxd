"""Searches for some queries, in order of length, by whichever route is expected to cost least.

Invariant: the best k are first looked for at a high score, and then only below it, so none is found twice.
"""

from libc.math cimport INFINITY

from textsim._kernels.common.topk cimport set_least_score
from textsim._kernels.string_index.cost_model cimport plain_beats_shelves
from textsim._kernels.string_index.count_filter cimport scan_batch
from textsim._kernels.string_index.distinct cimport Catalog
from textsim._kernels.string_index.linear_scan cimport search_plainly
from textsim._kernels.string_index.query cimport Query
from textsim._kernels.string_index.verify cimport Goals, Scan
from textsim._kernels.text.column cimport Column


cdef inline int search_from(
    Scan* scan, Column asked, Column column, Query** queries, int count, double score
) except -1 nogil:
    cdef const Goals* goals = scan.goals
    cdef const Catalog* choices = scan.choices
    cdef Py_ssize_t m = queries[count // 2].text.size
    cdef int i, done = 0
    for i in range(count):
        set_least_score(&queries[i].ranking, score)
    if goals.max_distance < m // 2:
        score = 1  # as selective
    if choices == NULL or plain_beats_shelves(
        goals.measure, score, goals.k >= choices.count, count, m, choices.count
    ):
        return search_plainly(scan, asked, column, queries, count)
    while done < count:
        done += scan_batch(scan, queries + done, count - done)
    return 0


cdef inline int search_chunk(
    Scan* scan, Column asked, Column column, Query** queries, int count
) except -1 nogil:
    """Fill the rankings of one or more queries, which are rows of `asked`. The array is left in disorder."""
    cdef const Goals* goals = scan.goals
    cdef int i, left = 0
    for i in range(count):
        queries[i].ceiling = INFINITY
        queries[i].ranking.k, queries[i].ranking.work = goals.k, &scan.workspace.work
    search_from(scan, asked, column, queries, count, goals.first_score)
    if goals.first_score == goals.threshold:
        return 0
    for i in range(count):
        if queries[i].ranking.count < goals.k:
            queries[i].ceiling = goals.first_score
            queries[left] = queries[i]
            left += 1
    return search_from(scan, asked, column, queries, left, goals.threshold) if left else 0
