"""The costs of a weighted Levenshtein distance, and the formulas that turn a count into that distance.

Every alignment pays for the gap: the insertions, or deletions, that make up the difference in length. Its
other insertions and deletions come in pairs, so the rest of its cost is the same in both directions. It is a
multiple of Levenshtein's count past the gap if a replacement costs half a pair, and of the indel count if it
costs a whole one. Only other weights need a matrix of numbers, and count the gap plus the rest in units.
"""

from libc.stdint cimport int64_t


cdef extern from "distance/myers_step.h":
    enum:
        LEVENSHTEIN
        INDEL
        WEIGHTED

cdef extern from "distance/edit_weights.h":
    ctypedef struct EditWeights:
        int64_t insertion, deletion, replacement
        int code
        int64_t unit, saved_by_match, saved_by_replacement


cdef inline EditWeights edit_weights(int64_t insertion, int64_t deletion, int64_t replacement) noexcept nogil:
    cdef int64_t pair = insertion + deletion, unit = pair, rest = replacement
    if replacement >= pair:
        return EditWeights(insertion, deletion, pair, INDEL, pair, 0, 0)
    if 2 * replacement == pair:
        return EditWeights(insertion, deletion, replacement, LEVENSHTEIN, replacement, 0, 0)
    while rest:  # Euclid's algorithm
        unit, rest = rest, unit % rest
    return EditWeights(
        insertion, deletion, replacement, WEIGHTED, unit, pair // unit, (pair - replacement) // unit
    )


cdef inline int64_t gap_cost(const EditWeights* weights, Py_ssize_t m, Py_ssize_t n) noexcept nogil:
    """The least that it costs to turn m characters into n."""
    return max((m - n) * weights.deletion, (n - m) * weights.insertion)


cdef inline int64_t weighted_span(const EditWeights* weights, Py_ssize_t m, Py_ssize_t n) noexcept nogil:
    """The most that it costs."""
    return gap_cost(weights, m, n) + min(m, n) * weights.replacement
