from libc.stdint cimport uint8_t, uint32_t


cdef extern from "text/padded.h" nogil:
    enum:
        PADDING
        PADDED_SPAN
        BLOCK_BYTES

    Py_ssize_t shared_start "ALWAYS_128(shared_start)"(const uint8_t* a, const uint8_t* b, Py_ssize_t size)
    Py_ssize_t shared_end "ALWAYS_128(shared_end)"(
        const uint8_t* a_end, const uint8_t* b_end, Py_ssize_t size
    )
    bint blocks_are_equal "ALWAYS_128(blocks_are_equal)"(const uint8_t* a, const uint8_t* b)
    bint last_are_ascii "ALWAYS_128(last_are_ascii)"(const uint8_t* end, Py_ssize_t size)
    void widen_bytes_padded "ALWAYS_128(widen_bytes_padded)"(
        uint32_t* target, const uint8_t* source, Py_ssize_t size
    )
    void widen_padded "ALWAYS_128(widen_padded)"(
        uint8_t* target, const void* source, Py_ssize_t size, int width
    )
