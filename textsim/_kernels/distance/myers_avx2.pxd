from textsim._kernels.common.simd cimport SIMD_256, simd_level
from textsim._kernels.text.string_view cimport Text


cdef extern from "distance/myers_avx2.h" nogil:
    enum:
        LONGEST_PATTERN
        LONGEST_TABLED_INDEL
        FEWEST_TABLED_COLUMNS

    Py_ssize_t compare_short(int measure, Text a, Text b)
    Py_ssize_t compare_pattern(int measure, Text pattern, Text text)
    Py_ssize_t tabled_distance(int measure, const void* a, Py_ssize_t m, const void* b, Py_ssize_t n)
    Py_ssize_t match_short(Text a, Text b)


cdef inline bint can_compare(Text a, Text b) noexcept nogil:
    return a.padded & b.padded and simd_level() == SIMD_256


cdef inline bint are_short(Text a, Text b) noexcept nogil:
    """Tell whether `compare_short` and `match_short` take two texts of fixed width."""
    return max(a.size, b.size) <= 64 and can_compare(a, b)
