"""Levenshtein's distance with a weight for each kind of edit. See edit_weights.pxd first.

Where no bit-parallel count gives it, the plain distance bounds it from both sides. That leaves a band of the
matrix, whose cells hold what an alignment saves against deleting one string and inserting the other.
"""

from libc.stdint cimport int64_t, uint32_t

from ..common.interrupt cimport poll_interrupt
from ..common.memory cimport ensure_capacity
from ..text.string_view cimport Text, code_points, point_at
from .affix cimport remove_common_affix
from .edit_distance cimport distance
from .edit_weights cimport EditWeights, gap_cost
from .metrics cimport INDEL, LEVENSHTEIN, WEIGHTED
from .workspace cimport FIRST_SPARE, Workspace

cdef enum:
    FEW_CELLS = 256  # filling so few costs less than bounding them


cdef inline int64_t rest_by_matrix(
    Workspace* workspace, const EditWeights* weights, Text a, Text b, Py_ssize_t pairs
) except -1 nogil:
    """The least cost past the gap of an alignment with at most `pairs` deletions. `a` is the shorter."""
    cdef int64_t* row = <int64_t*>ensure_capacity(&workspace.buffers[FIRST_SPARE], 12 * b.size)
    cdef uint32_t* points = <uint32_t*>(row + b.size)
    cdef int64_t gains[2]
    cdef int64_t saved = 0, diagonal, up
    cdef Py_ssize_t i, j, start, stop
    cdef uint32_t point
    gains[0], gains[1] = weights.saved_by_replacement, weights.saved_by_match
    code_points(b, points)
    for j in range(b.size):
        row[j] = 0
    # A cell outside the band keeps an older value, which some alignment does save.
    for i in range(a.size):
        point, start, stop = point_at(a, i), max(i - pairs, 0), min(i + b.size - a.size + pairs + 1, b.size)
        saved = diagonal = row[start - 1] if start else 0
        for j in range(start, stop):
            up = row[j]
            row[j] = saved = max(saved, max(up, diagonal + gains[points[j] == point]))
            diagonal = up
        poll_interrupt(&workspace.work, stop - start)
    return (a.size * weights.saved_by_match - saved) * weights.unit


cdef inline int64_t weighted_distance(
    Workspace* workspace, const EditWeights* weights, Text a, Text b, int64_t limit
) except -1 nogil:
    """Return the distance, or anything above the limit."""
    cdef int64_t gap = gap_cost(weights, a.size, b.size), pair = weights.insertion + weights.deletion
    if gap > limit or not weights.replacement:
        return gap
    if a.size > b.size:
        a, b = b, a
    if weights.code == WEIGHTED:
        remove_common_affix(&a, &b)
        if b.size <= FEW_CELLS and a.size * b.size <= FEW_CELLS:
            return gap + rest_by_matrix(workspace, weights, a, b, a.size) if a.size else gap
    # An edit past the gap costs at least half of `cheaper`, and at most half of `dearer`.
    cdef int64_t cheaper = min(2 * weights.replacement, pair), dearer = max(2 * weights.replacement, pair)
    cdef Py_ssize_t growth = b.size - a.size, most = 2 * a.size
    if limit - gap < a.size * cheaper:
        most = 2 * (limit - gap) // cheaper
    cdef int counted = INDEL if weights.code == INDEL else LEVENSHTEIN
    cdef Py_ssize_t edits = distance(workspace, counted, a, b, growth + most) - growth
    if edits > most:
        return limit + 1
    if weights.code != WEIGHTED or not edits:
        return gap + (edits >> (counted == INDEL)) * weights.unit
    cdef int64_t rest = min(edits * dearer // 2, a.size * weights.replacement, limit - gap)
    return gap + rest_by_matrix(workspace, weights, a, b, rest // pair)
