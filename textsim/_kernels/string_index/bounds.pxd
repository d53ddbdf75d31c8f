"""Length and count filters: for a score cutoff, the most edits and the fewest common characters in a bucket.

Let c be the number of characters that two strings of lengths m and n have in common, repeats counted.
An insertion, deletion, replacement or swap gains at most one, so a distance is at least max(m, n) - c, or
m + n - 2c if its span is the sum. Jaro has at most c matches.

Invariant: limits are found by trying the score's own formula, so rounding cannot lose a match.
"""

from ..distance.metrics cimport Metric, largest_distance, normalized_similarity, winkler_score
from .length_buckets cimport LengthBucket


cdef struct Cutoff:
    double score
    bint strict  # whether the score must be beaten, not just reached

cdef struct FilterBounds:
    bint reachable  # whether any item of the bucket can meet the cutoff
    Py_ssize_t edits  # at most
    Py_ssize_t common  # at least
    Py_ssize_t common_without_prefix  # at least, for an item that loses Winkler's bonus; else 0


cdef inline Metric with_usable_traits(Metric metric) noexcept nogil:
    """Clear the traits that the filters cannot use. With no distance, they know only Jaro's formula."""
    metric.length_bound &= metric.has_distance or metric.bit_parallel
    metric.count_bound &= metric.length_bound
    metric.pass_join &= metric.length_bound and metric.has_distance
    return metric


cdef inline bint meets(double score, Cutoff cutoff) noexcept nogil:
    return score > cutoff.score or (score == cutoff.score and not cutoff.strict)


cdef inline Py_ssize_t most_edits(
    const Metric* metric, Py_ssize_t m, Py_ssize_t n, Cutoff cutoff, Py_ssize_t max_distance
) noexcept nogil:
    """Return -1 if even equal strings would not do."""
    cdef Py_ssize_t span = largest_distance(metric, m, n)
    cdef Py_ssize_t edits = min(<Py_ssize_t>(span * (1 - cutoff.score) + 0.5), span, max_distance)
    while edits >= 0 and not meets(normalized_similarity(metric, edits, m, n), cutoff):
        edits -= 1
    return edits


cdef inline Py_ssize_t fewest_jaro_matches(
    Py_ssize_t m, const LengthBucket* bucket, Py_ssize_t prefix, Cutoff cutoff
) noexcept nogil:
    """A binary search. Return one more than there can be if no number would do."""
    cdef Py_ssize_t middle, low = 0, high = min(m, bucket.longest) + 1
    while low < high:
        middle = (low + high) // 2
        if meets(winkler_score(m, max(bucket.shortest, middle), middle, 0, min(prefix, middle)), cutoff):
            high = middle
        else:
            low = middle + 1
    return low


cdef inline FilterBounds find_bounds(
    const Metric* metric, Py_ssize_t m, const LengthBucket* bucket, Cutoff cutoff, Py_ssize_t max_distance
) noexcept nogil:
    """For a metric with a `length_bound`."""
    cdef FilterBounds bounds = FilterBounds(False, 0, 0, 0)
    cdef Py_ssize_t edits, n = min(max(m, bucket.shortest), bucket.longest)
    if metric.has_distance:
        bounds.edits = edits = most_edits(metric, m, n, cutoff, max_distance)
        bounds.reachable = edits >= max(m - n, n - m)
        if bounds.reachable and bucket.shortest != bucket.longest:
            # Both the edits allowed and the characters needed grow with the length.
            n = bucket.shortest
            bounds.edits = most_edits(metric, m, bucket.longest, cutoff, max_distance)
            edits = most_edits(metric, m, n, cutoff, max_distance)
        bounds.common = (m + n - edits + 1) // 2 if metric.span_is_sum else max(m, n) - edits
    else:
        bounds.common = fewest_jaro_matches(m, bucket, metric.bonus_prefix, cutoff)
        bounds.reachable = bounds.common <= min(m, bucket.longest)
        if bounds.reachable:
            bounds.common_without_prefix = fewest_jaro_matches(m, bucket, 0, cutoff)
    if not metric.count_bound:
        bounds.common = bounds.common_without_prefix = 0
    return bounds
