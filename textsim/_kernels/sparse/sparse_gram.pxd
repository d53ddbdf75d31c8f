"""The Gram matrix of documents that seldom share a term: only scores above 0 are written, a row at a time.

Each pair is summed twice, both times in the order of the terms' numbers, so the matrix is symmetric to the
last bit.
"""

from libc.math cimport sqrt
from libc.stdint cimport int32_t, int64_t

from ..common.arena cimport Arena, allocate
from ..common.simd cimport prefetch
from .csr cimport CsrRows, scatter, unit_scale, weight
from .gram_matrix cimport GramCell, is_magnified, nearly_one
from .measures cimport COSINE, VectorMeasure, closeness, exact_score, score_of


cdef struct SharedTerm:  # of one row
    int64_t start, stop  # of its posting list
    double weight


cdef struct SparseGramIndex:
    int32_t* documents  # by posting
    double* weights  # by posting, at unit length
    SharedTerm* terms  # a row's start where its entries do
    int32_t* sizes  # by row: its terms that other rows have too


cdef inline int build_sparse_gram(SparseGramIndex* index, Arena* arena, const CsrRows* rows) except -1 nogil:
    cdef int64_t entry, count = rows.offsets[rows.count]
    cdef int64_t* starts = <int64_t*>allocate(arena, (rows.term_count + 1) * sizeof(int64_t))
    cdef Py_ssize_t row, term
    cdef double scale
    index.documents = <int32_t*>allocate(arena, count * sizeof(int32_t))
    index.weights = <double*>allocate(arena, count * sizeof(double))
    index.terms = <SharedTerm*>allocate(arena, count * sizeof(SharedTerm))
    index.sizes = <int32_t*>allocate(arena, rows.count * sizeof(int32_t))
    for entry in range(count):
        starts[rows.terms[entry]] += 1
    for term in range(rows.term_count):
        starts[term + 1] += starts[term]
    for row in range(rows.count):
        scale = unit_scale(rows, row)
        for entry in range(rows.offsets[row], rows.offsets[row + 1]):
            term = rows.terms[entry]
            starts[term] -= 1
            index.documents[starts[term]] = <int32_t>row
            index.weights[starts[term]] = weight(rows, entry) * scale
    for term in range(rows.term_count):
        if starts[term + 1] - starts[term] > 1:
            for entry in range(starts[term], starts[term + 1]):
                row = index.documents[entry]
                index.terms[rows.offsets[row] + index.sizes[row]] = SharedTerm(
                    starts[term], starts[term + 1], index.weights[entry]
                )
                index.sizes[row] += 1
    return 0


cdef inline double score_of_cosine(
    VectorMeasure measure, const CsrRows* rows, Py_ssize_t row, Py_ssize_t document, double cosine,
    const double* dense,
) noexcept nogil:
    """`dense` holds the scattered row, unless the measure is the cosine."""
    if measure == COSINE:
        return 1 if cosine > nearly_one() else cosine
    cdef double a = rows.squares[row], b = rows.squares[document]
    cdef double close = closeness(measure, cosine * sqrt(a * b), a, b)
    return exact_score(measure, dense, a, rows, document) if is_magnified(close) else score_of(measure, close)


cdef inline void write_sparse_row(
    VectorMeasure measure, const SparseGramIndex* index, const CsrRows* rows, Py_ssize_t row, double* sums,
    double* dense, GramCell* out,
) noexcept nogil:
    """Write into one row of zeros.

    sums, dense: work arrays of shape (documents,) and (term_count,), all zero on entry and on return.
    """
    cdef const SharedTerm* terms = index.terms + rows.offsets[row]
    cdef Py_ssize_t i, document
    cdef int64_t at
    for i in range(index.sizes[row]):
        for at in range(terms[i].start, terms[i].stop):
            prefetch(out + index.documents[at])
            sums[index.documents[at]] += terms[i].weight * index.weights[at]
    if measure != COSINE:
        scatter(rows, row, dense, 1)
    for i in range(index.sizes[row]):
        for at in range(terms[i].start, terms[i].stop):
            document = index.documents[at]
            if sums[document]:
                out[document] = <GramCell>score_of_cosine(measure, rows, row, document, sums[document], dense)
                sums[document] = 0
    if measure != COSINE:
        scatter(rows, row, dense, 0)
    out[row] = rows.squares[row] > 0
