"""The part of sparse.pyx that the phrase kernels build on."""

from libc.stdint cimport int32_t

from .csr cimport CsrRows
from .shared_terms cimport SortedRows


cdef class WeightedCsr:
    cdef CsrRows rows
    cdef readonly object squares
    cdef readonly tuple arrays  # those that it was made of, which `rows` points to
    cdef object copies  # see `copy_counts`
    cdef tuple long_rows  # see `sorted_long_rows`
    cdef list spare  # work arrays of shape (term_count,), all zero, that no thread is using

    cdef object borrow_zeros(self)
    cdef const int32_t* copy_counts(self) except NULL
    cdef SortedRows sorted_long_rows(self) except *
    cdef check_queries(self, WeightedCsr queries, Py_ssize_t start, Py_ssize_t stop)
