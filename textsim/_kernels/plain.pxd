"""The route for few choices, or a threshold that rules out few: a matrix with the queries in the lanes.

Invariant: the columns left out of the matrix are too short or too long to reach the score.
"""

from textsim._kernels.bounds cimport Goal, find_bounds
from textsim._kernels.costs cimport is_dense, most_plain_choices
from textsim._kernels.measures cimport JARO_WINKLER, similarity, span
from textsim._kernels.query cimport Query, offer
from textsim._kernels.scratch cimport spend
from textsim._kernels.shelves cimport Shelf
from textsim._kernels.simd cimport SIMD_SCALAR
from textsim._kernels.slices cimport LONGEST_SLICED
from textsim._kernels.verify cimport Scan

cdef enum:
    FULL_GROUP = 64  # the lanes of the matrix kernel
    SMALLEST_GROUP = 8
    FEWEST_CELLS = 200
    MOST_CELLS = 1 << 16
    LONGEST_QUERY = 1024
    LONGEST_JARO_QUERY = 256

cdef struct Window:
    Py_ssize_t start, stop


cdef inline int plain_group(const Scan* scan, Query** queries, int count, double score) noexcept nogil:
    """Return how many of the first queries to score in one matrix; 0 if a scan would cost less."""
    cdef int size, measure = scan.goals.measure
    cdef Py_ssize_t length, choices = scan.choices.count, near = queries[0].text.size * 5 // 4 + 1
    cdef Py_ssize_t longest = LONGEST_JARO_QUERY if measure == JARO_WINKLER else LONGEST_QUERY
    if scan.level == SIMD_SCALAR or not choices or scan.choices.texts[choices - 1].size > LONGEST_SLICED:
        return 0
    if scan.goals.max_distance < near // 2:
        score = 1
    if choices > most_plain_choices(measure, score):
        if scan.goals.k < choices or not is_dense(measure, near, score):
            return 0
    for size in range(count):
        length = queries[size].text.size
        if length > longest or (size % FULL_GROUP == 0 and (length > near or size * choices >= MOST_CELLS)):
            break
    else:
        size = count
    # The fuller the index's tiles are, the fuller the lanes must be to beat them.
    cdef int fewest = max(SMALLEST_GROUP, min(choices // 8, FULL_GROUP // 2))
    return size if size >= fewest and size * choices >= FEWEST_CELLS else 0


cdef inline bint in_reach(const Scan* scan, Py_ssize_t m, Py_ssize_t item, double score) noexcept nogil:
    cdef Shelf shelf
    shelf.shortest = shelf.longest = scan.choices.texts[item].size
    return find_bounds(scan.goals.measure, m, &shelf, Goal(score, False), scan.goals.max_distance).reachable


cdef inline Window window_for(const Scan* scan, Query** queries, int count, double score) noexcept nogil:
    """Return the items that queries in order of length might match."""
    cdef Py_ssize_t shortest = queries[0].text.size, longest = queries[count - 1].text.size
    cdef Py_ssize_t start = 0, stop = scan.choices.count
    while start < stop and scan.choices.texts[start].size < shortest:
        if in_reach(scan, shortest, start, score):
            break
        start += 1
    while start < stop and scan.choices.texts[stop - 1].size > longest:
        if in_reach(scan, longest, stop - 1, score):
            break
        stop -= 1
    return Window(start, stop)


cdef inline int offer_scores(Scan* scan, Query* query, const double* scores, Window window) except -1 nogil:
    cdef Py_ssize_t i, n, m = query.text.size, count = window.stop - window.start
    cdef Py_ssize_t edits = scan.goals.max_distance
    cdef int measure = scan.goals.measure
    cdef double least = query.ranking.bar.score
    if query.ranking.k == 1 and edits >= m + LONGEST_SLICED:
        # Finding the best score first saves a mispredicted branch for each better one on the way.
        for i in range(count):
            least = max(scores[i], least)
    for i in range(count):
        if scores[i] >= least:
            n = scan.choices.texts[window.start + i].size
            if edits >= span(measure, m, n) or scores[i] >= similarity(measure, edits, m, n):
                offer(query, scan.choices, window.start + i, scores[i])
                least = max(least, query.ranking.bar.score)
    return spend(scan.scratch, count * (4 + m // 4))
