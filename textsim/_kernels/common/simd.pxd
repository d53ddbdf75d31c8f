from libc.stdint cimport uint64_t


cdef extern from "common/simd.h" nogil:
    enum:
        SIMD_SCALAR
        SIMD_256
        SIMD_512

    const bint HAS_VECTORS  # built by GCC or Clang, for a little-endian processor
    int widest_level()
    int simd_level()  # at most SIMD_256: the level of the loops that have no 512-bit copy
    int lowest_bit(uint64_t bits)
    void prefetch "TEXTSIM_PREFETCH"(const void* address)
