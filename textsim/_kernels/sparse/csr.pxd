"""Sparse document vectors, their exact dot products, and the formula that makes a score of one.

Sums carry their rounding error along (Ogita, Rump and Oishi 2005). No weight is below 1, so the carried
error is itself exact and the sum is correctly rounded: every order of the terms gives the same one.
"""

from libc.math cimport sqrt
from libc.stdint cimport int32_t, int64_t


cdef struct Vectors:
    Py_ssize_t count, term_count
    const int64_t* offsets
    const int32_t* terms
    const int32_t* counts
    const double* by_count  # a weight is by_count[count] * by_term[term]
    const double* by_term
    const double* squares  # each row's squared norm


cdef struct Formula:
    bint geometric, larger, jaccard, root


cdef struct Sum:
    double rounded, error


cdef inline void add(Sum* sum, double value) noexcept nogil:
    cdef double total = sum.rounded + value
    cdef double taken = total - sum.rounded
    sum.error += (sum.rounded - (total - taken)) + (value - taken)
    sum.rounded = total


cdef inline double weight(const Vectors* rows, int64_t entry) noexcept nogil:
    return rows.by_count[rows.counts[entry]] * rows.by_term[rows.terms[entry]]


cdef inline double square(const Vectors* rows, Py_ssize_t row) noexcept nogil:
    cdef Sum sum = Sum(0, 0)
    cdef int64_t entry
    for entry in range(rows.offsets[row], rows.offsets[row + 1]):
        add(&sum, weight(rows, entry) * weight(rows, entry))
    return sum.rounded + sum.error


cdef inline double unit_scale(const Vectors* rows, Py_ssize_t row) noexcept nogil:
    return 1 / sqrt(max(rows.squares[row], 1.0))


cdef inline void spread(const Vectors* rows, Py_ssize_t row, double* dense, double scale) noexcept nogil:
    """Write a row's weights into an array by term. Scale 0 clears them again."""
    cdef int64_t entry
    for entry in range(rows.offsets[row], rows.offsets[row + 1]):
        dense[rows.terms[entry]] = scale * weight(rows, entry)


cdef inline double dot(const double* dense, double norms, const Vectors* rows, Py_ssize_t row) noexcept nogil:
    """`norms` is the product of the two norms.

    The total starts above any sum, so that each addition's error takes two more steps and not five.
    """
    cdef double start = 2 * norms + 1, total = start, error = 0, value, before
    cdef int64_t entry
    for entry in range(rows.offsets[row], rows.offsets[row + 1]):
        value, before = dense[rows.terms[entry]] * weight(rows, entry), total
        total += value
        error += value - (total - before)
    return (total - start) + error


cdef inline double closeness(const Formula* formula, double product, double a, double b) noexcept nogil:
    """What a score rises with, from a dot product and two squared norms. It never exceeds the cosine."""
    if formula.geometric:
        return product / sqrt(a * b)
    return product / (max(a, b) if formula.larger else (a + b) / 2)


cdef inline float share_of_cosine(const Formula* formula, double a, double b) noexcept nogil:
    """The closeness of two vectors with these squared norms, over their cosine."""
    return <float>closeness(formula, sqrt(a * b), max(a, 1.0), b)


cdef inline double score_of(const Formula* formula, double close) noexcept nogil:
    close = min(close, 1.0)
    if formula.jaccard:
        return close / (2 - close)
    return 1 - sqrt(1 - close) if formula.root else close


cdef inline double round_score(double score) noexcept nogil:
    """To 12 decimals."""
    cdef double WHOLE = 4503599627370496.0  # adding 2**52 rounds to a whole number, half to even
    return (score * 1e12 + WHOLE - WHOLE) / 1e12


cdef inline double score_of_dot(const Formula* formula, double product, double a, double b) noexcept nogil:
    """The reported score, from a dot product and two squared norms."""
    return round_score(score_of(formula, closeness(formula, product, a, b))) if product else 0


cdef inline double exact_score(
    const Formula* formula, const double* dense, double dense_square, const Vectors* rows, Py_ssize_t row
) noexcept nogil:
    """The reported score of a row that has been spread against one of `rows`."""
    cdef double product = dot(dense, sqrt(dense_square * rows.squares[row]), rows, row)
    return score_of_dot(formula, product, dense_square, rows.squares[row])
