"""The part of sparse.pyx that the phrase kernels build on."""

from libc.stdint cimport int32_t

from .csr cimport CsrRows


cdef class WeightedCsr:
    cdef CsrRows rows
    cdef readonly object squares
    cdef object arrays  # keeps alive what `rows` points to
    cdef object copies  # see `copy_counts`
    cdef list spare  # work arrays of shape (term_count,), all zero, that no thread is using

    cdef object borrow_zeros(self)
    cdef const int32_t* copy_counts(self) except NULL
    cdef check_queries(self, WeightedCsr queries, Py_ssize_t start, Py_ssize_t stop)
