"""Runs the tokenizer's finite state machine, whose tables `textsim.text.fsm` builds."""

from libc.stdint cimport int64_t, uint8_t, uint32_t

cdef enum:
    STATE = 0x0F
    ENDS = 0x10
    STARTS = 0x20
    TAKES = 0x40
    TABLE_SIDE = 16


cdef struct Tables:
    const uint8_t* classes
    const uint8_t* moves
    const int64_t* widths


cdef struct Word:
    Py_ssize_t start, end
    int64_t width


cdef inline bint next_word(
    const Tables* machine, const uint32_t* codes, Py_ssize_t stop, Word* word
) noexcept nogil:
    """Move `word` on to the next word that is kept, if there is one before `stop`."""
    cdef Py_ssize_t i, start = word.end, end = word.end
    cdef int state = 0, move
    for i in range(word.end, stop):
        move = machine.moves[state * TABLE_SIDE + machine.classes[codes[i]]]
        if move & ENDS and machine.widths[state]:
            break
        if move & STARTS:
            start = i
        if move & TAKES:
            end = i + 1
        state = move & STATE
    word.start, word.end, word.width = start, end, machine.widths[state]
    return word.width > 0
