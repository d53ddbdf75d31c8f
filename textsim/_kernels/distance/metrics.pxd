"""A metric as the kernels see it, and the score formulas, equal to the last bit to those of the fallback."""

from libc.stdint cimport int64_t

from .edit_weights cimport EditWeights, edit_weights, weighted_span


cdef extern from "distance/myers_step.h":
    enum:
        LEVENSHTEIN
        OSA
        INDEL
        JARO_WINKLER
        DAMERAU
        HAMMING
        JARO
        WEIGHTED

cdef enum:
    WINKLER_PREFIX = 4  # the most leading characters that earn Winkler's bonus

# A row of the table in strings/metrics.py, which says what each trait promises.
cdef struct Metric:
    int code
    bint has_distance, span_is_sum
    bint bit_parallel, length_bound, count_bound, pass_join
    int bonus_prefix  # WINKLER_PREFIX for Jaro-Winkler, else 0
    EditWeights weights  # for WEIGHTED


cdef inline bint is_edit_distance(int code) noexcept nogil:
    """Tell whether Myers' step computes this metric."""
    return code in (LEVENSHTEIN, OSA, INDEL, DAMERAU)


cdef inline bint is_jaro(int code) noexcept nogil:
    return code in (JARO_WINKLER, JARO)


cdef inline Metric read_metric(row) except *:
    cdef Metric metric
    metric.code, metric.has_distance, metric.span_is_sum = row.code, row.has_distance, row.span == "sum"
    metric.bit_parallel, metric.length_bound = row.bit_parallel, row.length_bound
    metric.count_bound, metric.pass_join = row.count_bound, row.pass_join
    metric.bonus_prefix = WINKLER_PREFIX if metric.code == JARO_WINKLER else 0
    metric.weights = edit_weights(row.weights[0], row.weights[1], row.weights[2])
    if metric.bit_parallel and not LEVENSHTEIN <= metric.code <= WEIGHTED:
        raise ValueError(f"{row.name} has no bit-parallel loops")
    return metric


cdef inline int64_t largest_distance(const Metric* metric, Py_ssize_t m, Py_ssize_t n) noexcept nogil:
    """Return the span of strings of lengths m and n."""
    if metric.code == WEIGHTED:
        return weighted_span(&metric.weights, m, n)
    return m + n if metric.span_is_sum else max(m, n)


cdef inline double normalized_similarity(
    const Metric* metric, int64_t distance, Py_ssize_t m, Py_ssize_t n
) noexcept nogil:
    """Turn the distance of strings of lengths m and n into their score."""
    cdef int64_t most = largest_distance(metric, m, n)
    return <double>(most - distance) / most if most else 1.0


cdef inline double winkler_score(
    Py_ssize_t a_length, Py_ssize_t b_length, Py_ssize_t matches, Py_ssize_t swaps, Py_ssize_t prefix
) noexcept nogil:
    """`swaps` is half the matches that are out of order, rounded down; `prefix` is the common prefix."""
    if not matches:
        return 0.0 if a_length or b_length else 1.0
    cdef double common = matches
    cdef double jaro = (common / a_length + common / b_length + (common - swaps) / common) / 3
    return jaro + min(prefix, <Py_ssize_t>WINKLER_PREFIX) * (jaro > 0.7) * 0.1 * (1 - jaro)
