"""A metric as the kernels see it, and the score formulas, equal to the last bit to those of the fallback."""

cdef extern from "distance/myers_step.h":
    enum:
        LEVENSHTEIN
        OSA
        INDEL
        JARO_WINKLER

cdef enum:
    WINKLER_PREFIX = 4  # the most leading characters that earn Winkler's bonus

# A row of the table in strings/metrics.py, which says what each trait promises.
cdef struct Metric:
    int code
    bint has_distance, span_is_sum
    bint bit_parallel, length_bound, count_bound, pass_join


cdef inline bint is_edit_distance(int code) noexcept nogil:
    """Tell whether Myers' step computes this metric."""
    return code in (LEVENSHTEIN, OSA, INDEL)


cdef inline Metric read_metric(row) except *:
    cdef Metric metric = Metric(
        row.code, row.has_distance, row.span == "sum",
        row.bit_parallel, row.length_bound, row.count_bound, row.pass_join,
    )
    if metric.bit_parallel and not (is_edit_distance(metric.code) or metric.code == JARO_WINKLER):
        raise ValueError(f"{row.name} has no bit-parallel loops")
    return metric


cdef inline Py_ssize_t largest_distance(const Metric* metric, Py_ssize_t m, Py_ssize_t n) noexcept nogil:
    """Return the span of strings of lengths m and n."""
    return m + n if metric.span_is_sum else max(m, n)


cdef inline double normalized_similarity(
    const Metric* metric, Py_ssize_t distance, Py_ssize_t m, Py_ssize_t n
) noexcept nogil:
    """Turn the distance of strings of lengths m and n into their score."""
    cdef Py_ssize_t most = largest_distance(metric, m, n)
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
