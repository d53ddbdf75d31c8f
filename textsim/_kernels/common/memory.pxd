"""Arrays that grow without the GIL. Their owner frees them, whether or not growing raised."""

from libc.stdlib cimport calloc, free, realloc
from libc.string cimport memset


cdef inline void* zeroed(Py_ssize_t count, Py_ssize_t item_size) except NULL nogil:
    cdef void* block = calloc(max(count, 1), item_size)
    if block == NULL:
        with gil:
            raise MemoryError
    return block


cdef inline int resize(void* array, Py_ssize_t size) except -1 nogil:
    """Reallocate to `size` bytes. `array` is the address of the array's pointer."""
    cdef void* moved = realloc((<void**>array)[0], max(size, 1))
    if moved == NULL:
        with gil:
            raise MemoryError
    (<void**>array)[0] = moved
    return 0


cdef inline int reserve(
    void* array, Py_ssize_t* capacity, Py_ssize_t count, Py_ssize_t item_size
) except -1 nogil:
    """Grow to at least `count` items, doubling so that adding an item at a time stays linear."""
    if count > capacity[0]:
        count = max(count, 2 * capacity[0])
        resize(array, count * item_size)
        capacity[0] = count
    return 0


cdef struct Buffer:
    char* data
    Py_ssize_t size  # bytes allocated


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


cdef inline void* ensure_capacity(Buffer* buffer, Py_ssize_t size) except NULL nogil:
    """Return at least `size` bytes that start with the buffer's old content."""
    if size >= buffer.size:
        reserve(&buffer.data, &buffer.size, size + 1, 1)
    return buffer.data


cdef inline void* ensure_zeroed(Buffer* buffer, Py_ssize_t size) except NULL nogil:
    """Like `ensure_capacity`, with zeros after the old content."""
    cdef Py_ssize_t old_size = buffer.size
    if size >= old_size:
        ensure_capacity(buffer, size)
        memset(buffer.data + old_size, 0, buffer.size - old_size)
    return buffer.data


cdef inline void* ensure_aligned(Buffer* buffer, Py_ssize_t size) except NULL nogil:
    """Return `size` bytes that start a cache line. They are all zero if the buffer's old content is."""
    cdef char* start = <char*>ensure_zeroed(buffer, size + 64)
    return start + (-<size_t>start & 63)
