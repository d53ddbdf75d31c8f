"""Numbers code points densely, so that a table by character stays small in any script.

Latin-1 keeps its own numbers. Other code points are numbered as they are first met, through a page of 256
entries for each block in use. Invariant: a scratch never changes a number that it has given.
"""

from libc.stdint cimport uint16_t, uint32_t
from libc.string cimport memset

from textsim._kernels.scratch cimport PAGE_NUMBERS, SYMBOL_PAGES, Buffer, Scratch, room, spend, zeroed_room
from textsim._kernels.signals cimport ENTRIES
from textsim._kernels.text cimport LATIN1, Text, code_points, part_of

cdef enum:
    MARGIN = 8  # readable symbols before and after a text
    BLOCKS = 0x1100


cdef inline Py_ssize_t alphabet_size(const Scratch* scratch) noexcept nogil:
    return 256 + scratch.wide_symbols


cdef inline uint32_t* symbols_of(Scratch* scratch, Text text, Buffer* buffer) except NULL nogil:
    cdef uint32_t* symbols = <uint32_t*>room(buffer, 4 * (text.size + 2 * MARGIN)) + MARGIN
    cdef Py_ssize_t start = 0, stop
    memset(symbols - MARGIN, 0, 4 * MARGIN)
    memset(symbols + text.size, 0, 4 * MARGIN)
    while start < text.size:
        stop = min(start + ENTRIES, text.size)
        code_points(part_of(text, start, stop), symbols + start)
        if text.kind != LATIN1:
            number_points(scratch, symbols + start, stop - start)
        spend(scratch, stop - start)
        start = stop
    return symbols


cdef inline int number_points(Scratch* scratch, uint32_t* symbols, Py_ssize_t count) except -1 nogil:
    cdef uint32_t* pages = <uint32_t*>scratch.buffers[SYMBOL_PAGES].data
    cdef uint32_t* entry
    cdef uint32_t point
    cdef Py_ssize_t i
    cdef uint16_t* page_of = <uint16_t*>zeroed_room(&scratch.buffers[PAGE_NUMBERS], 2 * BLOCKS)
    if not scratch.pages:
        pages = add_page(scratch, 0)
        for i in range(256):
            pages[i] = i
    for i in range(count):
        point = symbols[i]
        if not page_of[point >> 8]:
            pages = add_page(scratch, point >> 8)
        entry = pages + 256 * (page_of[point >> 8] - 1) + (point & 0xFF)
        if not entry[0] and point:
            entry[0] = alphabet_size(scratch)
            scratch.wide_symbols += 1
        symbols[i] = entry[0]
    return 0


cdef inline uint32_t* add_page(Scratch* scratch, uint32_t block) except NULL nogil:
    cdef void* pages = zeroed_room(&scratch.buffers[SYMBOL_PAGES], 4 * 256 * (scratch.pages + 1))
    scratch.pages += 1
    (<uint16_t*>scratch.buffers[PAGE_NUMBERS].data)[block] = scratch.pages
    return <uint32_t*>pages
