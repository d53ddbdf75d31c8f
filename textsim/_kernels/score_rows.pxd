"""The rows of a dense score matrix, summed in float64 from the transposed unit vectors.

Every row adds its terms in the same order, so the matrix is symmetric to the last bit, and a row copies
its start from the rows that are finished.
"""

from libc.math cimport sqrt
from libc.stdint cimport int32_t, int64_t

from textsim._kernels.arena cimport Arena, allocate
from textsim._kernels.signals cimport allow_interrupt
from textsim._kernels.simd cimport prefetch
from textsim._kernels.sweep cimport add_scaled
from textsim._kernels.vectors cimport (
    Formula, Vectors, closeness, exact_score, score_of, spread, unit_scale, weight
)

cdef enum:
    MIRRORED_AT_ONCE = 64  # rows


cdef fused Cell:
    float
    double


cdef struct Share:  # of a row in a term's list
    int64_t start
    double weight


cdef struct Transposed:
    Py_ssize_t column_count
    double* columns  # of the terms that many rows have
    int32_t* documents  # the other terms' lists, each from the last row to the first, and ending in -1
    double* weights
    Share* shares  # row r's run from offsets[r] to share_ends[r], in the order of the terms
    int64_t* share_ends
    double* norms


cdef inline double transpose(
    Transposed* terms, Arena* arena, const Vectors* rows, const int64_t* frequencies
) except -1 nogil:
    """Build the lists and columns, and return an estimate of a row's nanoseconds."""
    # By term: where its list starts, or the complement of its column.
    cdef int64_t* starts = <int64_t*>allocate(arena, rows.term_count * sizeof(int64_t))
    cdef Py_ssize_t row, term
    cdef int64_t entry, at, end = 0
    cdef double scale, cost = 3.0 * rows.count + 100
    for term in range(rows.term_count):
        cost += <double>frequencies[term] * frequencies[term] / max(rows.count, 1)
        if frequencies[term] * 4 > rows.count:
            starts[term] = ~terms.column_count
            terms.column_count += 1
        else:
            starts[term] = end + frequencies[term]
            end = starts[term] + 1
    terms.documents = <int32_t*>allocate(arena, end * sizeof(int32_t))
    terms.weights = <double*>allocate(arena, end * sizeof(double))
    terms.columns = <double*>allocate(arena, terms.column_count * rows.count * sizeof(double))
    terms.shares = <Share*>allocate(arena, rows.offsets[rows.count] * sizeof(Share))
    terms.share_ends = <int64_t*>allocate(arena, rows.count * sizeof(int64_t))
    terms.norms = <double*>allocate(arena, rows.count * sizeof(double))
    for term in range(rows.term_count):
        if starts[term] >= 0:
            terms.documents[starts[term]] = -1
    for row in range(rows.count):
        allow_interrupt(row)
        scale, terms.norms[row] = unit_scale(rows, row), sqrt(rows.squares[row])
        terms.share_ends[row] = rows.offsets[row]
        for entry in range(rows.offsets[row], rows.offsets[row + 1]):
            at = starts[rows.terms[entry]]
            if at < 0:
                terms.columns[~at * rows.count + row] = weight(rows, entry) * scale
            else:
                starts[rows.terms[entry]] = at = at - 1
                terms.documents[at], terms.weights[at] = <int32_t>row, weight(rows, entry) * scale
    entry = 0
    for at in range(end):
        row = terms.documents[at]
        if row < 0:
            entry = at + 1
        else:
            terms.shares[terms.share_ends[row]] = Share(entry, terms.weights[at])
            terms.share_ends[row] += 1
    return cost


cdef inline void sum_row(
    int simd, const Transposed* terms, const Vectors* rows, Py_ssize_t row, Py_ssize_t first, double* sums
) noexcept nogil:
    """Add a row's cosines with the rows from `first` on."""
    cdef const double* column = terms.columns
    cdef const int32_t* documents = terms.documents
    cdef const double* weights = terms.weights
    cdef int64_t _, i, at, last = terms.share_ends[row] - 1
    cdef double unit
    for _ in range(terms.column_count):
        if column[row]:
            add_scaled(simd, sums + first, column + first, column[row], rows.count - first)
        column += rows.count
    for i in range(rows.offsets[row], last + 1):
        at = terms.shares[min(i + 2, last)].start
        prefetch(documents + at)
        prefetch(weights + at)
        at, unit = terms.shares[i].start, terms.shares[i].weight
        while documents[at] >= first:
            sums[documents[at]] += unit * weights[at]
            at += 1


cdef inline void write_row(
    const Transposed* terms,
    const Vectors* rows,
    const Formula* formula,
    Py_ssize_t row,
    Py_ssize_t first,
    double* sums,
    double* dense,
    Cell* out,
) noexcept nogil:
    """Make scores of the sums from `first` on. `sums` is zeros afterwards, and `dense` throughout."""
    cdef double ONE = 1 - 2e-13  # equal documents reach this, whatever was rounded
    cdef double square = rows.squares[row], close
    cdef Py_ssize_t i
    if formula.geometric:
        for i in range(first, rows.count):
            out[i], sums[i] = <Cell>(1 if sums[i] > ONE else sums[i]), 0
        return
    spread(rows, row, dense, 1)
    for i in range(first, rows.count):
        close = closeness(formula, sums[i] * (terms.norms[row] * terms.norms[i]), square, rows.squares[i])
        sums[i] = 0
        if close > 0.999:  # near 1, a square root magnifies rounding
            out[i] = <Cell>exact_score(formula, dense, square, rows, i)
        else:
            out[i] = <Cell>(score_of(formula, close) if square else 0)
    spread(rows, row, dense, 0)


cdef inline void mirror(
    Cell* out, Py_ssize_t size, Py_ssize_t start, Py_ssize_t stop, Py_ssize_t finished
) noexcept nogil:
    """Fill the first `finished` columns of a few rows from the finished rows."""
    cdef Py_ssize_t column = 0, row, i, width
    cdef const Cell* source
    while column < finished:
        width = min(finished - column, 8)
        for row in range(start, stop):
            source = out + column * size + row
            if column + 24 <= finished:  # in eight steps this fetches a line of each of eight later rows
                prefetch(source + (16 + row % 8) * size)
            for i in range(width):
                out[row * size + column + i] = source[i * size]
        column += width
