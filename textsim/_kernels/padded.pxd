from libc.stdint cimport uint8_t


cdef extern from "padded.h" nogil:
    enum:
        PADDING
        PADDED_SPAN
        MOST_SHARED
        USES_PADDING

    Py_ssize_t shared_start(const uint8_t* a, const uint8_t* b, Py_ssize_t size)
    Py_ssize_t shared_end(const uint8_t* a_end, const uint8_t* b_end, Py_ssize_t size)
    bint last_are_ascii(const uint8_t* end, Py_ssize_t size)
    void widen_padded(uint8_t* target, const void* source, Py_ssize_t size, int width)
