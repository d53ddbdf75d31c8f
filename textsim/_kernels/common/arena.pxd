"""Zeroed, aligned arrays that are all freed together. A zeroed `Arena` is an empty one."""

from libc.stdlib cimport free

from .memory cimport zeroed


cdef extern from * nogil:
    """
    #ifdef __linux__
    #include <sys/mman.h>
    #endif
    /* As NumPy does for its arrays: faulting in small pages takes longer than filling them. */
    static inline void prefer_huge_pages(char *start, size_t size) {
    #ifdef MADV_HUGEPAGE
        size_t skipped = -(size_t)start % 4096;
        if (size >= 4 << 20) madvise(start + skipped, size - skipped, MADV_HUGEPAGE);
    #endif
    }
    """
    void prefer_huge_pages(char* start, size_t size)


cdef enum:
    ALIGNMENT = 64


cdef struct Arena:
    void* newest  # a linked list: each block starts with the address of the one before


cdef inline void* allocate(Arena* arena, Py_ssize_t size) except NULL nogil:
    """Return `size` bytes of zeros that start a cache line."""
    cdef char* start = <char*>zeroed(size + 2 * ALIGNMENT, 1)
    prefer_huge_pages(start, size)
    (<void**>start)[0] = arena.newest
    arena.newest = start
    return start + ALIGNMENT - <size_t>start % ALIGNMENT


cdef inline void release(Arena* arena) noexcept nogil:
    cdef void* older
    while arena.newest != NULL:
        older = (<void**>arena.newest)[0]
        free(arena.newest)
        arena.newest = older
