"""One thread's working memory for scoring strings, kept from pair to pair."""

from libc.stdint cimport uint64_t
from libc.stdlib cimport free

from ..common.interrupt cimport WorkCounter
from ..common.memory cimport Buffer, free_buffers, zeroed

# The buffers. A is the first text of a pair, and B the second.
cdef enum:
    A_POINTS  # decoded from UTF-8
    B_POINTS
    WIDENED  # the narrower text, at the other's width
    A_SYMBOLS  # these four are for alphabet.pxd
    B_SYMBOLS
    SYMBOL_PAGES
    PAGE_NUMBERS
    STRIP_MASKS  # for banded.pxd; all zero between strips
    EDGES  # the carries from one strip to the next
    SPLIT_PAIR  # these three are for ratios.pxd and words.pxd
    PIECES_BATCH
    WORD_SCRATCH
    FIRST_SPARE  # these two serve whichever algorithm is running
    SECOND_SPARE
    WORKSPACE_BUFFERS

cdef struct MatchMasks:
    uint64_t of[3][256]  # [byte of the code point][its value]

cdef struct Workspace:
    MatchMasks masks[2]  # see myers.pxd; all zero between pairs
    Py_ssize_t pages, wide_symbols  # see alphabet.pxd
    Buffer buffers[WORKSPACE_BUFFERS]
    WorkCounter work


cdef inline Workspace* new_workspace() except NULL nogil:
    return <Workspace*>zeroed(1, sizeof(Workspace))


cdef inline void free_workspace(Workspace* workspace) noexcept nogil:
    if workspace != NULL:
        free_buffers(workspace.buffers, WORKSPACE_BUFFERS)
    free(workspace)
