"""A floor for each query before any pair is summed, which spares a search for the best k most of its updates.

If k + 1 documents give a term some weight, then k others' cosines are at least that times the query's weight.
"""

from libc.stdint cimport int32_t, int64_t, uint32_t

from .candidates cimport keep_if_among_best
from .quantize cimport WEIGHT_ONE, QuantizedCsr, first_rare

cdef enum:
    LEAST_HEAVY = WEIGHT_ONE // 8  # lighter entries give floors too low to repay ranking them
    MOST_HEAVY = 66  # more than a unit vector has room for
    MOST_RANKED = 32  # weights of a term


cdef struct HeaviestWeights:
    Py_ssize_t count  # for each term: k + 1, or 0 if none are kept
    Py_ssize_t common_count  # of terms; the rare ones are numbered after them here
    int32_t* places  # by term: its row of `weights`, or 0 if too few documents have it
    float* weights  # shape (places + 1, count), with a row's least at [0]


cdef struct HeavyEntry:
    int32_t term, weight


cdef inline Py_ssize_t find_heavy_entries(
    HeavyEntry* found, const QuantizedCsr* rows, Py_ssize_t row, Py_ssize_t common_count
) noexcept nogil:
    cdef int64_t entry, count = 0
    for entry in range(rows.offsets[row], rows.offsets[row] + rows.sizes[row].common):
        found[count] = HeavyEntry(rows.terms[entry], rows.weights[entry])
        count += rows.weights[entry] >= LEAST_HEAVY
    for entry in range(first_rare(rows, row), rows.offsets[row + 1]):
        found[count] = HeavyEntry(rows.terms[entry] + common_count, rows.weights[entry])
        count += rows.weights[entry] >= LEAST_HEAVY
    return count


cdef inline void rank_weights(
    const HeaviestWeights* heaviest, const QuantizedCsr* rows, Py_ssize_t count, uint32_t part, uint32_t parts
) noexcept nogil:
    """Keep the documents' heaviest weights, for one of `parts` shares of the terms."""
    cdef HeavyEntry found[MOST_HEAVY]
    cdef Py_ssize_t row, i, kept
    cdef uint32_t place
    cdef float* own
    for row in range(count if heaviest.count else 0):
        kept = 0
        for i in range(find_heavy_entries(found, rows, row, heaviest.common_count)):
            place = heaviest.places[found[i].term]
            found[kept] = HeavyEntry(place, found[i].weight)
            kept += (place > 0) & (place // 16 % parts == part)  # threads share no cache line
        for i in range(kept):
            own = heaviest.weights + found[i].term * heaviest.count
            if found[i].weight > own[0]:
                keep_if_among_best(own, heaviest.count, found[i].weight)


cdef inline float first_floor(
    const HeaviestWeights* heaviest, const QuantizedCsr* queries, Py_ssize_t row
) noexcept nogil:
    cdef HeavyEntry found[MOST_HEAVY]
    cdef Py_ssize_t i, place
    cdef float floor = 0
    for i in range(find_heavy_entries(found, queries, row, heaviest.common_count) if heaviest.count else 0):
        place = heaviest.places[found[i].term]
        floor = max(floor, found[i].weight * heaviest.weights[place * heaviest.count])
    return floor * <float>(0.9999 / WEIGHT_ONE / WEIGHT_ONE)
