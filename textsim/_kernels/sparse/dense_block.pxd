"""Declares the loops of dense_block_simd.h, which `batched_dot` and `gram_matrix` share."""

from libc.stdint cimport int64_t


cdef extern from "sparse/dense_block_simd.h" nogil:
    enum:
        GRAM_LANES
        LINE_LANES
        EXACT_LANES

    ctypedef struct BlockEntry:
        int64_t place
        double weight

    void add_block_product "WIDEST_512(add_block_product)"(
        const BlockEntry* entry, const BlockEntry* end, const double* block, const double* sums,
        int64_t stride, double nearly_one, double* out
    )
    void exact_dots "WIDEST(exact_dots)"(
        const BlockEntry* entry, const BlockEntry* end, const double* block, double start, double* out
    )
