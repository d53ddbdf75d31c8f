"""The suffix automaton of one marked row (Blumer and others, 1985), built online in linear time.

Each substring of the row leads from state 0 to a state. The substrings of one state end at the same
positions. They are the suffixes of its longest one that are longer than those of its suffix link.
"""

from libc.stdint cimport INT32_MIN, int32_t, uint8_t, uint64_t
from libc.stdlib cimport free
from libc.string cimport memset

from ..common.interrupt cimport WorkCounter, poll_interrupt
from ..common.memory cimport reserve
from .sentences cimport LONE, MarkedRow, SentenceSpan, hash_two

cdef enum:
    STEPS_PER_ITEM = 8  # what a few look-ups in an automaton add to a WorkCounter


cdef struct SuffixState:
    int32_t longest, link  # the length of its longest substring, and its suffix link
    int32_t first_end  # the position at which its substrings first end
    int32_t transitions  # the first of a list, linked by `next`
    int32_t bigram_ends  # if one of its substrings is a bigram, the first position where that ends; else -1
    int32_t shared  # the length of its longest substring that the other row has; 0 between comparisons


cdef struct SuffixTransition:
    int32_t source, item, target, next


cdef struct RowPosition:
    int32_t state  # of the whole row up to here
    int32_t next_bigram_end  # where the bigram that ends here next ends, or -1
    SentenceSpan sentence


cdef struct SuffixAutomaton:  # starts as zeros, and reuses its arrays from row to row
    MarkedRow row
    SuffixState* states
    SuffixTransition* transitions  # number 0 stands for none
    RowPosition* positions  # shape (row.size,)
    int32_t* slots  # shape (2**bits,): a hash table of transitions, with linear probing
    uint8_t* bigrams  # shape (8 * 2**bits,): a Bloom filter, which spares most look-ups
    Py_ssize_t state_count, transition_count
    Py_ssize_t state_capacity, transition_capacity, position_capacity, slot_capacity, filter_capacity
    int bits


cdef inline bint may_have_bigram(const SuffixAutomaton* automaton, int32_t a, int32_t b) noexcept nogil:
    return automaton.bigrams[hash_two(a, b, automaton.bits + 3)]


cdef inline int32_t* find_slot(const SuffixAutomaton* automaton, int32_t state, int32_t item) noexcept nogil:
    cdef uint64_t slot = hash_two(state, item, automaton.bits)
    cdef const SuffixTransition* transition
    while automaton.slots[slot]:
        transition = automaton.transitions + automaton.slots[slot]
        if transition.source == state and transition.item == item:
            break
        slot = (slot + 1) & ((<uint64_t>1 << automaton.bits) - 1)
    return automaton.slots + slot


cdef inline int32_t follow(const SuffixAutomaton* automaton, int32_t state, int32_t item) noexcept nogil:
    """The next state, or 0 if there is none."""
    return automaton.transitions[find_slot(automaton, state, item)[0]].target


cdef inline void add_transition(
    SuffixAutomaton* automaton, int32_t state, int32_t item, int32_t target
) noexcept nogil:
    cdef int32_t number = <int32_t>automaton.transition_count
    find_slot(automaton, state, item)[0] = number
    automaton.transitions[number] = SuffixTransition(state, item, target, automaton.states[state].transitions)
    automaton.states[state].transitions = number
    automaton.transition_count += 1


cdef inline int32_t add_state(
    SuffixAutomaton* automaton, int32_t longest, int32_t link, int32_t end
) noexcept nogil:
    automaton.states[automaton.state_count] = SuffixState(longest, link, end, 0, -1, 0)
    automaton.state_count += 1
    return <int32_t>automaton.state_count - 1


cdef inline int32_t extend(
    SuffixAutomaton* automaton, int32_t state, int32_t item, int32_t position
) noexcept nogil:
    """Append an item to the row so far, whose state is `state`, and return the new row's state."""
    cdef SuffixState* states = automaton.states
    cdef SuffixTransition* transitions = automaton.transitions
    cdef int32_t whole = add_state(automaton, position + 1, 0, position), old, clone, transition
    while state >= 0 and not follow(automaton, state, item):
        add_transition(automaton, state, item, whole)
        state = states[state].link
    if state < 0:
        return whole
    old = states[whole].link = follow(automaton, state, item)
    if states[old].longest > states[state].longest + 1:
        clone = add_state(automaton, states[state].longest + 1, states[old].link, states[old].first_end)
        states[old].link = states[whole].link = clone
        transition = states[old].transitions
        while transition:
            add_transition(automaton, clone, transitions[transition].item, transitions[transition].target)
            transition = transitions[transition].next
        while state >= 0 and follow(automaton, state, item) == old:
            transitions[find_slot(automaton, state, item)[0]].target = clone
            state = states[state].link
    return whole


cdef inline int32_t bigram_state(const SuffixAutomaton* automaton, int32_t end) noexcept nogil:
    """The state of the bigram that ends at position `end`."""
    return follow(automaton, follow(automaton, 0, automaton.row.items[end - 1]), automaton.row.items[end])


cdef inline int build_automaton(SuffixAutomaton* automaton, MarkedRow row, WorkCounter* work) except -1 nogil:
    cdef int32_t at, state = 0, end = 0, start = 0, inside
    cdef RowPosition* position
    automaton.row, automaton.bits = row, 4
    while (<Py_ssize_t>1 << automaton.bits) < 4 * row.size:
        automaton.bits += 1
    cdef Py_ssize_t slot_count = <Py_ssize_t>1 << automaton.bits
    reserve(&automaton.states, &automaton.state_capacity, 2 * row.size + 1, sizeof(SuffixState))
    reserve(&automaton.transitions, &automaton.transition_capacity, 3 * row.size + 1,
            sizeof(SuffixTransition))
    reserve(&automaton.positions, &automaton.position_capacity, row.size, sizeof(RowPosition))
    reserve(&automaton.slots, &automaton.slot_capacity, slot_count, sizeof(int32_t))
    reserve(&automaton.bigrams, &automaton.filter_capacity, 8 * slot_count, 1)
    memset(automaton.slots, 0, slot_count * sizeof(int32_t))
    memset(automaton.bigrams, 0, 8 * slot_count)
    automaton.state_count, automaton.transition_count = 0, 1
    automaton.transitions[0] = SuffixTransition(0, 0, 0, 0)
    add_state(automaton, 0, -1, -1)
    for at in range(row.size):
        poll_interrupt(work, STEPS_PER_ITEM)
        # End marks become an item that no row holds, so that no match crosses one.
        state = extend(automaton, state, row.items[at] if row.items[at] >= LONE else INT32_MIN, at)
        position = automaton.positions + at
        position.state, position.next_bigram_end, position.sentence.start = state, -1, start
        if row.items[at] < LONE:
            start = at + 1
    for at in range(row.size - 1, -1, -1):
        poll_interrupt(work, STEPS_PER_ITEM)
        inside = row.items[at] >= LONE
        end = automaton.positions[at].sentence.end = end if inside else at
        if inside and at > automaton.positions[at].sentence.start:
            state = bigram_state(automaton, at)
            automaton.positions[at].next_bigram_end = automaton.states[state].bigram_ends
            automaton.states[state].bigram_ends = at
            automaton.bigrams[hash_two(row.items[at - 1], row.items[at], automaton.bits + 3)] = 1
    return 0


cdef inline void free_automaton(SuffixAutomaton* automaton) noexcept nogil:
    free(automaton.states)
    free(automaton.transitions)
    free(automaton.positions)
    free(automaton.slots)
    free(automaton.bigrams)
