"""The string measures' codes and score formulas, equal to the last bit to those of the fallback."""

cdef extern from "distance/myers_step.h":
    enum:
        LEVENSHTEIN
        OSA
        INDEL
        JARO_WINKLER

cdef enum:
    WINKLER_PREFIX = 4  # the most leading characters that earn Winkler's bonus


cdef inline Py_ssize_t span(int measure, Py_ssize_t a_length, Py_ssize_t b_length) noexcept nogil:
    """Return the largest distance that strings of these lengths can have."""
    return a_length + b_length if measure == INDEL else max(a_length, b_length)


cdef inline double similarity(
    int measure, Py_ssize_t distance, Py_ssize_t a_length, Py_ssize_t b_length
) noexcept nogil:
    cdef Py_ssize_t most = span(measure, a_length, b_length)
    return <double>(most - distance) / most if most else 1.0


cdef inline double winkler_score(
    Py_ssize_t a_length, Py_ssize_t b_length, Py_ssize_t matches, Py_ssize_t swaps, Py_ssize_t prefix
) noexcept nogil:
    """`swaps` is half the matches that are out of order, rounded down; `prefix` is the common start."""
    if not matches:
        return 0.0 if a_length or b_length else 1.0
    cdef double common = matches
    cdef double jaro = (common / a_length + common / b_length + (common - swaps) / common) / 3
    return jaro + min(prefix, <Py_ssize_t>WINKLER_PREFIX) * (jaro > 0.7) * 0.1 * (1 - jaro)
