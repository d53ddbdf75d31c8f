"""One query of a document search, and the rules by which a document becomes its candidate."""

from libc.math cimport sqrt
from libc.stdint cimport int32_t

from textsim._kernels.sparse.candidates cimport Shortlist, offer
from textsim._kernels.sparse.csr cimport Formula, Vectors, dot, share_of_cosine, spread


cdef enum Among:
    ALL
    OTHERS  # the queries are the documents, and none matches itself
    LATER  # nor an earlier one


cdef struct Search:
    int simd
    Among among
    Formula formula
    const Vectors* queries
    const Vectors* documents
    const int32_t* copies  # by document, how many earlier ones are the same; NULL if not counted


cdef struct Query:
    Py_ssize_t row
    Py_ssize_t lowest, itself  # documents below `lowest`, and `itself`, are no matches
    Shortlist shortlist


cdef inline void open_query(const Search* search, Query* query, Py_ssize_t row, float floor) noexcept nogil:
    cdef Py_ssize_t i
    query.row = row
    query.lowest, query.itself = row + 1 if search.among == LATER else 0, -1 if search.among == ALL else row
    query.shortlist.count, query.shortlist.floor = 0, floor
    for i in range(query.shortlist.k):
        query.shortlist.best[i] = 0


cdef inline int offer_cosine(
    const Search* search, Shortlist* shortlist, Py_ssize_t row, Py_ssize_t document, float least, float most
) except -1 nogil:
    """Offer a document whose cosine with the query in `row` lies between two bounds."""
    cdef float share = 1
    if search.copies != NULL and shortlist.k < search.copies[document]:  # the earlier copies win the tie
        return 0
    if not search.formula.geometric and most > 0:
        share = share_of_cosine(
            &search.formula, search.queries.squares[row], search.documents.squares[document]
        )
    # The margins cover float32's rounding, and ties that rounding the score makes.
    least, most = least * share * <float>0.999999 - <float>1e-11, most * share * <float>1.000001
    return offer(shortlist, <int32_t>document, least, most)


cdef inline int consider(
    const Search* search, Query* query, Py_ssize_t document, float least, float most
) except -1 nogil:
    if not query.lowest <= document < search.documents.count or document == query.itself:
        return 0
    return offer_cosine(search, &query.shortlist, query.row, document, least, most)


cdef inline int scan(const Search* search, Query* query, double* dense) except -1 nogil:
    """With no index, take each document's product with the query. `dense` has a zero a term."""
    cdef Py_ssize_t document
    cdef double cosine, norms
    spread(search.queries, query.row, dense, 1)
    for document in range(query.lowest, search.documents.count):
        norms = sqrt(search.queries.squares[query.row] * search.documents.squares[document])
        cosine = dot(dense, norms, search.documents, document) / max(norms, 1.0)
        consider(search, query, document, <float>cosine, <float>cosine)
    spread(search.queries, query.row, dense, 0)
    return 0
