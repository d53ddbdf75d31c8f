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
    uint8_t alone  # the class whose characters are also windows by themselves, or 0


cdef struct WordScan:
    Py_ssize_t start, end  # of the word that was found last
    int64_t width  # of its windows
    Py_ssize_t at, next_start, next_end  # the next character to read, and the word that is under way
    int state


cdef struct Window:
    Py_ssize_t start, width


cdef inline WordScan scan_from(Py_ssize_t at) noexcept nogil:
    return WordScan(at, at, 0, at, at, at, 0)


cdef inline bint next_word(
    const FsmTables* machine, const uint32_t* codes, Py_ssize_t stop, WordScan* word
) noexcept nogil:
    """Move `word` on to the next word that is kept, if there is one before `stop`."""
    cdef Py_ssize_t i = word.at, start = word.next_start, end = word.next_end
    cdef int state = word.state, transition = 0
    while i < stop:
        transition = machine.transitions[state * TABLE_SIDE + machine.classes[codes[i]]]
        if transition & ENDS and machine.widths[state]:
            break
        if transition & STARTS:
            start = i
        if transition & TAKES:
            end = i + 1
        state = transition & STATE
        i += 1
    word.start, word.end, word.width = start, end, machine.widths[state]
    # The character that ended the word may start the next.
    word.at, word.next_start, word.next_end = i + 1, i, i + 1
    word.state = transition & STATE if i < stop else 0
    return word.width > 0


cdef inline bint next_window(
    const FsmTables* machine, const uint32_t* codes, const WordScan* word, Window* window
) noexcept nogil:
    """Move `window` on to the word's next, if it has one. Start from Window(word.start, 0)."""
    cdef Py_ssize_t width = min(word.width, word.end - word.start)
    if window.width == width:
        window.start, window.width = window.start + 1, 0
    if width > 1 and not window.width and machine.classes[codes[window.start]] == machine.alone:
        window.width = 1
    else:
        window.width = width
    return window.start + window.width <= word.end
