"""Numbers code points densely, so that a table by character stays small in any script.

Latin-1 keeps its own numbers. Other code points are numbered as they are first met, through a page of 256
entries for each block in use. Invariant: a workspace never changes a number that it has given.
"""

from libc.stdint cimport uint16_t, uint32_t
from libc.string cimport memset

from ..common.memory cimport Buffer, ensure_capacity, ensure_zeroed
from ..text.string_view cimport LATIN1, Text, code_points
from .workspace cimport PAGE_NUMBERS, SYMBOL_PAGES, Workspace

cdef enum:
    SYMBOL_MARGIN = 8  # readable symbols before and after a text
    UNICODE_PAGES = 0x1100


cdef inline Py_ssize_t alphabet_size(const Workspace* workspace) noexcept nogil:
    return 256 + workspace.wide_symbols


cdef inline uint32_t* symbols_of(Workspace* workspace, Text text, Buffer* buffer) except NULL nogil:
    cdef uint32_t* symbols = <uint32_t*>ensure_capacity(buffer, 4 * (text.size + 2 * SYMBOL_MARGIN))
    symbols += SYMBOL_MARGIN
    memset(symbols - SYMBOL_MARGIN, 0, 4 * SYMBOL_MARGIN)
    memset(symbols + text.size, 0, 4 * SYMBOL_MARGIN)
    code_points(text, symbols)
    if text.kind != LATIN1:
        number_points(workspace, symbols, text.size)
    return symbols


cdef inline int number_points(Workspace* workspace, uint32_t* symbols, Py_ssize_t count) except -1 nogil:
    cdef uint32_t* pages = <uint32_t*>workspace.buffers[SYMBOL_PAGES].data
    cdef uint32_t* entry
    cdef uint32_t point
    cdef Py_ssize_t i
    cdef uint16_t* page_of = <uint16_t*>ensure_zeroed(&workspace.buffers[PAGE_NUMBERS], 2 * UNICODE_PAGES)
    if not workspace.pages:
        pages = add_page(workspace, 0)
        for i in range(256):
            pages[i] = i
    for i in range(count):
        point = symbols[i]
        if not page_of[point >> 8]:
            pages = add_page(workspace, point >> 8)
        entry = pages + 256 * (page_of[point >> 8] - 1) + (point & 0xFF)
        if not entry[0] and point:
            entry[0] = alphabet_size(workspace)
            workspace.wide_symbols += 1
        symbols[i] = entry[0]
    return 0


cdef inline uint32_t* add_page(Workspace* workspace, uint32_t block) except NULL nogil:
    cdef void* pages = ensure_zeroed(&workspace.buffers[SYMBOL_PAGES], 4 * 256 * (workspace.pages + 1))
    workspace.pages += 1
    (<uint16_t*>workspace.buffers[PAGE_NUMBERS].data)[block] = workspace.pages
    return <uint32_t*>pages
