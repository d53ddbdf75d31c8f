"""One query of a document search, and the rules by which a document becomes its candidate."""

from libc.math cimport sqrt
from libc.stdint cimport int32_t

from .candidates cimport CandidateList, add_candidate
from .csr cimport CsrRows, dot, scatter
from .matches cimport MatchLimits, first_allowed, own_document
from .measures cimport COSINE, VectorMeasure, share_of_cosine
from .shared_terms cimport SortedRows


cdef struct SparseSearch:  # what all the queries of a search share
    VectorMeasure measure
    MatchLimits limits
    float floor  # the closeness that the threshold demands
    const CsrRows* queries
    const CsrRows* documents
    const int32_t* copies  # by document: how many earlier ones are the same; NULL if not counted
    SortedRows long_documents


cdef struct SparseQuery:
    Py_ssize_t row
    Py_ssize_t lowest, itself  # documents below `lowest`, and `itself`, are no matches
    CandidateList candidates


cdef inline void open_query(const SparseSearch* search, SparseQuery* query, Py_ssize_t row) noexcept nogil:
    cdef Py_ssize_t i
    query.row = row
    query.lowest, query.itself = first_allowed(&search.limits, row), own_document(&search.limits, row)
    query.candidates.count, query.candidates.floor = 0, search.floor
    for i in range(query.candidates.k):
        query.candidates.best[i] = 0


cdef inline int add_by_cosine(
    const SparseSearch* search, CandidateList* candidates, Py_ssize_t row, Py_ssize_t document,
    float lower, float upper,
) except -1 nogil:
    """Add a document to the candidates of the query in `row`, given two bounds on their cosine."""
    cdef float share = 1
    if search.copies != NULL and candidates.k < search.copies[document]:  # the earlier copies win the tie
        return 0
    if search.measure != COSINE and upper > 0:
        share = share_of_cosine(
            search.measure, search.queries.squares[row], search.documents.squares[document]
        )
    # The margins cover float32's rounding, and ties that rounding the score makes.
    lower, upper = lower * share * <float>0.999999 - <float>1e-11, upper * share * <float>1.000001
    return add_candidate(candidates, <int32_t>document, lower, upper)


cdef inline int consider(
    const SparseSearch* search, SparseQuery* query, Py_ssize_t document, float lower, float upper
) except -1 nogil:
    if not query.lowest <= document < search.documents.count or document == query.itself:
        return 0
    return add_by_cosine(search, &query.candidates, query.row, document, lower, upper)


cdef inline int scan_documents(const SparseSearch* search, SparseQuery* query, double* dense) except -1 nogil:
    """The route with no index: take each document's dot product with the query.

    dense: work array of shape (term_count,), all zero on entry and on return.
    """
    cdef Py_ssize_t document
    cdef double cosine, norms
    scatter(search.queries, query.row, dense, 1)
    for document in range(query.lowest, search.documents.count):
        norms = sqrt(search.queries.squares[query.row] * search.documents.squares[document])
        cosine = dot(dense, norms, search.documents, document) / max(norms, 1.0)
        consider(search, query, document, <float>cosine, <float>cosine)
    scatter(search.queries, query.row, dense, 0)
    return 0
