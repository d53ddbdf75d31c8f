"""The formulas that make a score of a dot product and two squared norms.

Every measure has two steps. The closeness is the dot product over a mean of the squared norms, and never
exceeds the cosine. The score rises with the closeness. So one bound on the cosine prunes for all of them.
"""

from libc.math cimport sqrt

from .csr cimport CsrRows, dot


cdef enum VectorMeasure:
    COSINE
    MODIFIED_COSINE
    JACCARD
    DICE
    EUCLIDEAN


cdef inline VectorMeasure measure_named(str name) except *:
    return <VectorMeasure><int>("cosine", "modified_cosine", "jaccard", "dice", "euclidean").index(name)


cdef inline double closeness(VectorMeasure measure, double product, double a, double b) noexcept nogil:
    if measure == COSINE:
        return product / sqrt(a * b)
    return product / (max(a, b) if measure == MODIFIED_COSINE else (a + b) / 2)


cdef inline double score_of(VectorMeasure measure, double close) noexcept nogil:
    close = min(close, 1.0)
    if measure == JACCARD:
        return close / (2 - close)
    return 1 - sqrt(1 - close) if measure == EUCLIDEAN else close


cdef inline float share_of_cosine(VectorMeasure measure, double a, double b) noexcept nogil:
    """The closeness of two vectors with these squared norms, over their cosine."""
    return <float>closeness(measure, sqrt(a * b), max(a, 1.0), b)


cdef inline double round_score(double score) noexcept nogil:
    """To 12 decimals."""
    cdef double WHOLE = 4503599627370496.0  # adding 2**52 rounds to a whole number, half to even
    return (score * 1e12 + WHOLE - WHOLE) / 1e12


cdef inline double least_closeness(VectorMeasure measure, double threshold) noexcept nogil:
    """A closeness below that of every score which rounds to `threshold` or more.

    It inverts `score_of` by bisection, so that a measure need not state its inverse.
    """
    cdef double low = 0, step = 0.5
    while step > 1e-15:
        if score_of(measure, low + step) < threshold - 0.6e-12:
            low += step
        step /= 2
    return low * (1 - 1e-6)  # a margin for float32


cdef inline double score_of_dot(VectorMeasure measure, double product, double a, double b) noexcept nogil:
    return round_score(score_of(measure, closeness(measure, product, a, b))) if product else 0


cdef inline double exact_score(
    VectorMeasure measure, const double* dense, double dense_square, const CsrRows* rows, Py_ssize_t row
) noexcept nogil:
    """The reported score of a scattered row, whose squared norm is `dense_square`, with one of `rows`."""
    cdef double product = dot(dense, sqrt(dense_square * rows.squares[row]), rows, row)
    return score_of_dot(measure, product, dense_square, rows.squares[row])
