"""The rows of a dense score matrix, summed in float64 from the transposed unit vectors.

Each row adds its terms in the order of their numbers, so the matrix is symmetric to the last bit.
"""

from libc.math cimport sqrt
from libc.stdint cimport int32_t, int64_t
from libc.stdlib cimport qsort

from textsim._kernels.arena cimport Arena, allocate
from textsim._kernels.sweep cimport add_scaled
from textsim._kernels.vectors cimport (
    Formula, Vectors, allow_interrupt, closeness, exact_score, score_of, spread, unit_scale, weight
)


cdef fused Cell:
    float
    double


cdef struct Transposed:
    int32_t* column_of  # by term; -1 for a term with a list
    int64_t* starts  # term t's list runs from starts[t] to starts[t + 1]
    int32_t* documents
    double* weights
    double* columns
    double* norms


cdef inline double transpose(
    Transposed* terms, Arena* arena, const Vectors* rows, const int64_t* frequencies
) except -1 nogil:
    """Build the lists and columns, and return an estimate of a row's nanoseconds."""
    cdef Py_ssize_t row, term, column_count = 0
    cdef int64_t entry, at, end = 0
    cdef double scale, cost = 3.0 * rows.count + 100
    terms.starts = <int64_t*>allocate(arena, (rows.term_count + 1) * sizeof(int64_t))
    terms.column_of = <int32_t*>allocate(arena, rows.term_count * sizeof(int32_t))
    for term in range(rows.term_count):
        terms.starts[term + 1], terms.column_of[term] = end, -1  # filling moves it to the list's end
        cost += <double>frequencies[term] * frequencies[term] / max(rows.count, 1)
        if frequencies[term] * 4 > rows.count:
            terms.column_of[term] = column_count
            column_count += 1
        else:
            end += frequencies[term]
    terms.documents = <int32_t*>allocate(arena, end * sizeof(int32_t))
    terms.weights = <double*>allocate(arena, end * sizeof(double))
    terms.columns = <double*>allocate(arena, column_count * rows.count * sizeof(double))
    terms.norms = <double*>allocate(arena, rows.count * sizeof(double))
    for row in range(rows.count):
        allow_interrupt(row)
        scale, terms.norms[row] = unit_scale(rows, row), sqrt(rows.squares[row])
        for entry in range(rows.offsets[row], rows.offsets[row + 1]):
            term = rows.terms[entry]
            if terms.column_of[term] >= 0:
                terms.columns[terms.column_of[term] * rows.count + row] = weight(rows, entry) * scale
            else:
                at = terms.starts[term + 1]
                terms.documents[at], terms.weights[at] = <int32_t>row, weight(rows, entry) * scale
                terms.starts[term + 1] += 1
    return cost


cdef inline int by_number(const void* a, const void* b) noexcept nogil:
    return (<const int32_t*>a)[0] - (<const int32_t*>b)[0]


cdef inline void fill_row(
    int simd,
    const Transposed* terms,
    const Vectors* rows,
    const Formula* formula,
    Py_ssize_t row,
    double* dense,
    int32_t* order,
    double* sums,
    Cell* out,
) noexcept nogil:
    """`dense` and `sums` are zeros before and after; `order` has room for the row's terms."""
    cdef Py_ssize_t size = rows.offsets[row + 1] - rows.offsets[row], count = rows.count, i
    cdef double scale = unit_scale(rows, row), square = rows.squares[row], unit, close
    cdef double ONE = 1 - 2e-13  # equal documents reach this, whatever was rounded
    cdef int64_t at
    spread(rows, row, dense, 1)
    for i in range(size):
        order[i] = rows.terms[rows.offsets[row] + i]
    qsort(order, size, sizeof(int32_t), by_number)
    for i in range(size):
        unit = dense[order[i]] * scale
        if terms.column_of[order[i]] >= 0:
            add_scaled(simd, sums, terms.columns + terms.column_of[order[i]] * count, unit, count)
        for at in range(terms.starts[order[i]], terms.starts[order[i] + 1]):
            sums[terms.documents[at]] += unit * terms.weights[at]
    if formula.geometric:
        for i in range(count):
            out[i], sums[i] = <Cell>(1 if sums[i] > ONE else sums[i]), 0
    else:
        for i in range(count):
            close = closeness(formula, sums[i] * (terms.norms[row] * terms.norms[i]), square, rows.squares[i])
            sums[i] = 0
            if close > 0.999:  # near 1, a square root magnifies rounding
                out[i] = <Cell>exact_score(formula, dense, square, rows, i)
            else:
                out[i] = <Cell>(score_of(formula, close) if square else 0)
    spread(rows, row, dense, 0)
