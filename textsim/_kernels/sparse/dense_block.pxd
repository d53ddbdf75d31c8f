from libc.stdint cimport int64_t


cdef extern from "sparse/dense_block_simd.h" nogil:
    enum:
        MATRIX_LANES
        LINE_LANES
        EXACT_LANES

    ctypedef struct Factor:
        int64_t place
        double weight

    void add_factors(int level, const Factor* factor, const Factor* end, const double* block,
                     const double* sums, int64_t stride, double nearly_one, double* out)
    void exact_dots(int level, const Factor* factor, const Factor* end, const double* block, double start,
                    double* out)
