"""Runs the tokenizer's finite state machine, whose tables `textsim.text.fsm` builds."""

from libc.stdint cimport int64_t, uint8_t, uint32_t

# The fields of a transition.
cdef enum:
    STATE = 0x0F  # the next state
    ENDS = 0x10  # the word so far ends before this character
    STARTS = 0x20  # a word starts at this character
    TAKES = 0x40  # the word now reaches past this character

cdef enum:
    TABLE_SIDE = 16  # the most states, and the most character classes


cdef struct FsmTables:
    const uint8_t* classes  # shape (CODE_POINTS,)
    const uint8_t* transitions  # shape (TABLE_SIDE, TABLE_SIDE), by state and class
    const int64_t* widths  # shape (TABLE_SIDE,), by a word's last state: its windows' width, or 0 to drop it


cdef struct WordSpan:
    Py_ssize_t start, end
    int64_t width  # of its windows


cdef inline bint next_word(
    const FsmTables* machine, const uint32_t* codes, Py_ssize_t stop, WordSpan* word
) noexcept nogil:
    """Move `word` on to the next word that is kept, if there is one before `stop`."""
    cdef Py_ssize_t i, start = word.end, end = word.end
    cdef int state = 0, transition
    for i in range(word.end, stop):
        transition = machine.transitions[state * TABLE_SIDE + machine.classes[codes[i]]]
        if transition & ENDS and machine.widths[state]:
            break
        if transition & STARTS:
            start = i
        if transition & TAKES:
            end = i + 1
        state = transition & STATE
    word.start, word.end, word.width = start, end, machine.widths[state]
    return word.width > 0
