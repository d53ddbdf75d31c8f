"""Arrays that grow without the GIL. Their owner frees them, whether or not growing raised."""

from libc.stdlib cimport calloc, realloc


cdef inline void* zeroed(Py_ssize_t count, Py_ssize_t item_size) except NULL nogil:
    cdef void* block = calloc(max(count, 1), item_size)
    if block == NULL:
        with gil:
            raise MemoryError
    return block


cdef inline int resize(void* array, Py_ssize_t size) except -1 nogil:
    """Give the array whose pointer is at `array` room for `size` bytes."""
    cdef void* moved = realloc((<void**>array)[0], max(size, 1))
    if moved == NULL:
        with gil:
            raise MemoryError
    (<void**>array)[0] = moved
    return 0


cdef inline int reserve(
    void* array, Py_ssize_t* capacity, Py_ssize_t count, Py_ssize_t item_size
) except -1 nogil:
    """Make room for at least `count` items, doubling so that growing an item at a time stays linear."""
    if count > capacity[0]:
        count = max(count, 2 * capacity[0])
        resize(array, count * item_size)
        capacity[0] = count
    return 0
