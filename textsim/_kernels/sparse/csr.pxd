"""Document vectors as compressed sparse rows (CSR), and their exact dot products.

Sums are compensated: they carry their rounding error along (Sum2 of Ogita, Rump and Oishi, 2005). No weight
is below 1, so the carried error is itself exact. The sum is then correctly rounded, and every order of the
terms gives the same one.
"""

from libc.math cimport sqrt
from libc.stdint cimport int32_t, int64_t


cdef struct CsrRows:
    Py_ssize_t count, term_count
    const int64_t* offsets  # shape (count + 1,): row i has the entries from offsets[i] to offsets[i + 1]
    const int32_t* terms  # by entry; distinct within a row, in no order
    const int32_t* counts  # by entry
    const double* by_count  # an entry weighs by_count[count] * by_term[term]
    const double* by_term  # shape (term_count,)
    const double* squares  # shape (count,): each row's squared norm


cdef inline double weight(const CsrRows* rows, int64_t entry) noexcept nogil:
    return rows.by_count[rows.counts[entry]] * rows.by_term[rows.terms[entry]]


cdef inline double squared_norm(const CsrRows* rows, Py_ssize_t row) noexcept nogil:
    cdef double total = 0, error = 0, value, before, taken
    cdef int64_t entry
    for entry in range(rows.offsets[row], rows.offsets[row + 1]):
        value, before = weight(rows, entry) * weight(rows, entry), total
        total += value
        taken = total - before
        error += (before - (total - taken)) + (value - taken)  # TwoSum
    return total + error


cdef inline double unit_scale(const CsrRows* rows, Py_ssize_t row) noexcept nogil:
    return 1 / sqrt(max(rows.squares[row], 1.0))


cdef inline void scatter(const CsrRows* rows, Py_ssize_t row, double* dense, double scale) noexcept nogil:
    """Write a row's weights into `dense`, of shape (term_count,). Scale 0 clears them again."""
    cdef int64_t entry
    for entry in range(rows.offsets[row], rows.offsets[row + 1]):
        dense[rows.terms[entry]] = scale * weight(rows, entry)


cdef struct CompensatedSum:
    double start, total, error


cdef inline CompensatedSum open_sum(double norms) noexcept nogil:
    """For the dot product of two rows whose norms multiply to `norms`.

    The total starts above any sum, so Dekker's FastTwoSum applies: 3 operations to TwoSum's 6.
    """
    return CompensatedSum(2 * norms + 1, 2 * norms + 1, 0)


cdef inline void add_to_sum(CompensatedSum* sum, double value) noexcept nogil:
    cdef double before = sum.total
    sum.total += value
    sum.error += value - (sum.total - before)


cdef inline double close_sum(CompensatedSum sum) noexcept nogil:
    return (sum.total - sum.start) + sum.error


cdef inline double dot(const double* dense, double norms, const CsrRows* rows, Py_ssize_t row) noexcept nogil:
    """The dot product of a scattered row with one of `rows`. `norms` is the product of their norms."""
    cdef CompensatedSum sum = open_sum(norms)
    cdef int64_t entry
    for entry in range(rows.offsets[row], rows.offsets[row + 1]):
        add_to_sum(&sum, dense[rows.terms[entry]] * weight(rows, entry))
    return close_sum(sum)
