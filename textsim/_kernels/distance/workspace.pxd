"""One thread's working memory for scoring strings, kept from pair to pair."""

from libc.stdint cimport uint64_t
from libc.stdlib cimport free

from textsim._kernels.common.interrupt cimport WorkCounter
from textsim._kernels.common.memory cimport Buffer, free_buffers, zeroed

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

cdef struct Masks:
    uint64_t of[3][256]

cdef struct Workspace:
    Masks masks[2]  # see myers.pxd; all zero between pairs
    Py_ssize_t pages, wide_symbols  # see alphabet.pxd
    Buffer buffers[USES]
    WorkCounter work


cdef inline Workspace* new_workspace() except NULL nogil:
    return <Workspace*>zeroed(1, sizeof(Workspace))


cdef inline void free_workspace(Workspace* workspace) noexcept nogil:
    if workspace != NULL:
        free_buffers(workspace.buffers, USES)
    free(workspace)
