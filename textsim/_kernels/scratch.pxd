"""One thread's working memory for scoring strings, kept from pair to pair."""

from cpython.object cimport PyObject
from libc.stdint cimport uint64_t
from libc.stdlib cimport free
from libc.string cimport memset

from textsim._kernels.memory cimport reserve, zeroed
from textsim._kernels.signals cimport check_signals


cdef extern from "simd.h" nogil:
    """
    static inline int simd_level(void) {
        static int known = -1; /* threads that race here store the same value */
        return known < 0 ? known = detect_simd() : known;
    }
    """
    int simd_level()

cdef enum:
    # Work is counted in steps of a few nanoseconds; this many take well under 0.1 s at any vector level.
    STEPS_BETWEEN_CHECKS = 1 << 23

# What each buffer is for.
cdef enum:
    A_POINTS
    B_POINTS
    WIDENED
    A_SYMBOLS
    B_SYMBOLS
    SYMBOL_PAGES
    PAGE_NUMBERS
    STRIP_MASKS  # all zero between strips
    EDGES
    # These two serve whichever algorithm is running.
    FIRST_SPARE
    SECOND_SPARE
    USES

cdef struct Buffer:
    char* data
    Py_ssize_t size

cdef struct Masks:
    uint64_t of[3][256]

cdef struct Scratch:
    Masks masks[2]  # see word.pxd; all zero between pairs
    Py_ssize_t pages, wide_symbols  # see alphabet.pxd
    Buffer buffers[USES]
    Py_ssize_t steps
    PyObject* check  # optional and borrowed: called now and then, and may raise to stop the work


cdef inline Scratch* new_scratch() except NULL nogil:
    return <Scratch*>zeroed(1, sizeof(Scratch))


cdef inline void free_scratch(Scratch* scratch) noexcept nogil:
    if scratch != NULL:
        free_buffers(scratch.buffers, USES)
    free(scratch)


cdef inline void free_buffers(Buffer* buffers, int count) noexcept nogil:
    cdef int i
    for i in range(count):
        free(buffers[i].data)
        buffers[i] = Buffer(NULL, 0)


cdef inline Py_ssize_t size_of(const Buffer* buffers, int count) noexcept nogil:
    cdef Py_ssize_t i, size = 0
    for i in range(count):
        size += buffers[i].size
    return size


cdef inline void* room(Buffer* buffer, Py_ssize_t size) except NULL nogil:
    """Return at least `size` bytes that start with the buffer's old content."""
    if size >= buffer.size:
        reserve(&buffer.data, &buffer.size, size + 1, 1)
    return buffer.data


cdef inline void* zeroed_room(Buffer* buffer, Py_ssize_t size) except NULL nogil:
    """The same, with zeros after the old content."""
    cdef Py_ssize_t old_size = buffer.size
    if size >= old_size:
        room(buffer, size)
        memset(buffer.data + old_size, 0, buffer.size - old_size)
    return buffer.data


cdef inline void* aligned_room(Buffer* buffer, Py_ssize_t size) except NULL nogil:
    """Return room that starts a cache line. It is all zero if the buffer's old content is."""
    cdef char* start = <char*>zeroed_room(buffer, size + 64)
    return start + (-<size_t>start & 63)


cdef inline int check_for_stop(Scratch* scratch) except -1 with gil:
    scratch.steps = 0
    check_signals()
    if scratch.check != NULL:
        (<object>scratch.check)()
    return 0


cdef inline int spend(Scratch* scratch, Py_ssize_t steps) except -1 nogil:
    """Count work done, and raise if Ctrl-C has been pressed meanwhile."""
    scratch.steps += steps
    if scratch.steps > STEPS_BETWEEN_CHECKS:
        check_for_stop(scratch)
    return 0
