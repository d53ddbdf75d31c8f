"""Declares myers_avx2.h, and tells which texts it takes."""

from ..common.simd cimport SIMD_256, simd_level
from ..text.string_view cimport Text


cdef extern from "distance/myers_avx2.h" nogil:
    enum:
        LONGEST_PATTERN
        LONGEST_TABLED_INDEL
        FEWEST_TABLED_COLUMNS

    Py_ssize_t myers_short_avx2(int measure, Text a, Text b)
    Py_ssize_t myers_avx2(int measure, Text pattern, Text text)
    Py_ssize_t myers_table_avx2(int measure, const void* a, Py_ssize_t m, const void* b, Py_ssize_t n)
    Py_ssize_t jaro_short_avx2(Text a, Text b)


cdef inline bint can_use_avx2(Text a, Text b) noexcept nogil:
    return a.padded & b.padded and simd_level() == SIMD_256


cdef inline bint are_short(Text a, Text b) noexcept nogil:
    """Tell whether `myers_short_avx2` and `jaro_short_avx2` take two texts of fixed width."""
    return max(a.size, b.size) <= 64 and can_use_avx2(a, b)
