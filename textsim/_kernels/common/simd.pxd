from libc.stdint cimport uint64_t


cdef extern from "common/simd.h" nogil:
    enum:
        SIMD_SCALAR
        SIMD_256

    const bint HAS_VECTORS  # built by GCC or Clang, for a little-endian processor
    int simd_level()
    int lowest_bit(uint64_t bits)
    void prefetch "TEXTSIM_PREFETCH"(const void* address)
