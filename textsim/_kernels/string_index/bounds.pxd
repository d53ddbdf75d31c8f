"""What a score to beat demands of the items on one shelf: how few edits, and how many shared characters.

Let c be the number of characters that two strings of lengths m and n have in common, repeats counted.
An insertion, deletion, replacement or swap gains at most one, so Levenshtein and OSA are at least
max(m, n) - c, and indel at least m + n - 2c. Jaro has at most c matches.

Invariant: limits are found by trying the score's own formula, so rounding cannot lose a match.
"""

from textsim._kernels.distance.metrics cimport (
    INDEL,
    JARO_WINKLER,
    WINKLER_PREFIX,
    similarity,
    span,
    winkler_score,
)
from textsim._kernels.string_index.length_buckets cimport Shelf


cdef struct Goal:
    double score
    bint strict  # whether the score must be beaten, not just reached

cdef struct Bounds:
    bint reachable
    Py_ssize_t edits  # at most
    Py_ssize_t common  # at least
    Py_ssize_t common_without_prefix  # more, where Winkler's bonus is lost


cdef inline bint meets(double score, Goal goal) noexcept nogil:
    return score > goal.score or (score == goal.score and not goal.strict)


cdef inline Py_ssize_t most_edits(
    int measure, Py_ssize_t m, Py_ssize_t n, Goal goal, Py_ssize_t max_distance
) noexcept nogil:
    """Return -1 if even equal strings would not do."""
    cdef Py_ssize_t most = span(measure, m, n)
    cdef Py_ssize_t edits = min(<Py_ssize_t>(most * (1 - goal.score) + 0.5), most, max_distance)
    while edits >= 0 and not meets(similarity(measure, edits, m, n), goal):
        edits -= 1
    return edits


cdef inline Py_ssize_t fewest_matches(
    Py_ssize_t m, const Shelf* shelf, Py_ssize_t prefix, Goal goal
) noexcept nogil:
    """Return one more than there can be if no number would do."""
    cdef Py_ssize_t middle, low = 0, high = min(m, shelf.longest) + 1
    while low < high:
        middle = (low + high) // 2
        if meets(winkler_score(m, max(shelf.shortest, middle), middle, 0, min(prefix, middle)), goal):
            high = middle
        else:
            low = middle + 1
    return low


cdef inline Bounds find_bounds(
    int measure, Py_ssize_t m, const Shelf* shelf, Goal goal, Py_ssize_t max_distance
) noexcept nogil:
    cdef Bounds bounds
    cdef Py_ssize_t edits, n = min(max(m, shelf.shortest), shelf.longest)
    if measure == JARO_WINKLER:
        bounds.edits = 0
        bounds.common = fewest_matches(m, shelf, WINKLER_PREFIX, goal)
        bounds.reachable = bounds.common <= min(m, shelf.longest)
        bounds.common_without_prefix = fewest_matches(m, shelf, 0, goal) if bounds.reachable else 0
        return bounds
    bounds.edits = edits = most_edits(measure, m, n, goal, max_distance)
    bounds.reachable = edits >= max(m - n, n - m)
    if bounds.reachable and shelf.shortest != shelf.longest:
        # Both the edits allowed and the characters needed grow with the length.
        n = shelf.shortest
        bounds.edits = most_edits(measure, m, shelf.longest, goal, max_distance)
        edits = most_edits(measure, m, n, goal, max_distance)
    bounds.common = (m + n - edits + 1) // 2 if measure == INDEL else max(m, n) - edits
    bounds.common_without_prefix = bounds.common
    return bounds
