from libc.stdint cimport uint64_t


cdef extern from "common/simd.h" nogil:
    enum:
        SIMD_SCALAR
        SIMD_128
        SIMD_256

    int detect_simd()
    int simd_level()
    int count_bits(uint64_t bits)
    int lowest_bit(uint64_t bits)
    void prefetch "TEXTSIM_PREFETCH"(const void* address)
