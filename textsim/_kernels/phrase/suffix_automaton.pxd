"""The suffix automaton of one row of sentences (Blumer and others, 1985), built in linear time.

Each run of the row's items leads from state 0 to a state. The runs of one state end at the same positions,
and are the suffixes of its longest down to, but without, the longest of the state that it links to.
"""

from libc.stdint cimport INT32_MIN, int32_t, uint8_t, uint32_t, uint64_t
from libc.stdlib cimport free
from libc.string cimport memset

from textsim._kernels.common.interrupt cimport allow_interrupt
from textsim._kernels.common.memory cimport reserve
from textsim._kernels.phrase.sentences cimport LONE, Row, Sentence


cdef struct State:
    int32_t longest, link
    int32_t first_end  # the position at which its runs first end
    int32_t moves  # the head of a list
    int32_t pair_ends  # if one of its runs has two items: the head of a list of where that ends; else -1
    int32_t shared  # the length of its longest run that the other row has; 0 between comparisons


cdef struct Move:
    int32_t source, item, target, next


cdef struct Position:
    int32_t state  # of the whole row up to here
    int32_t next_pair_end
    Sentence sentence


cdef struct Automaton:
    Row row
    State* states
    Move* moves  # number 0 stands for none
    Position* positions
    int32_t* slots  # a hash table of moves
    uint8_t* pairs  # a Bloom filter of neighbouring items, which spares most look-ups
    Py_ssize_t state_count, move_count
    Py_ssize_t state_room, move_room, position_room, slot_room, pair_room
    int bits  # there are 2**bits slots, and 8 times as many bytes in the filter


cdef inline uint64_t hash_two(int32_t a, int32_t b, int bits) noexcept nogil:
    return (<uint64_t><uint32_t>a << 32 | <uint32_t>b) * 0x9E3779B97F4A7C15ULL >> (64 - bits)


cdef inline bint may_have_pair(const Automaton* automaton, int32_t a, int32_t b) noexcept nogil:
    return automaton.pairs[hash_two(a, b, automaton.bits + 3)]


cdef inline int32_t* find_slot(const Automaton* automaton, int32_t state, int32_t item) noexcept nogil:
    cdef uint64_t slot = hash_two(state, item, automaton.bits)
    cdef const Move* move
    while automaton.slots[slot]:
        move = automaton.moves + automaton.slots[slot]
        if move.source == state and move.item == item:
            break
        slot = (slot + 1) & ((<uint64_t>1 << automaton.bits) - 1)
    return automaton.slots + slot


cdef inline int32_t follow(const Automaton* automaton, int32_t state, int32_t item) noexcept nogil:
    """The next state, or 0 if there is none."""
    return automaton.moves[find_slot(automaton, state, item)[0]].target


cdef inline void add_move(Automaton* automaton, int32_t state, int32_t item, int32_t target) noexcept nogil:
    cdef int32_t number = <int32_t>automaton.move_count
    find_slot(automaton, state, item)[0] = number
    automaton.moves[number] = Move(state, item, target, automaton.states[state].moves)
    automaton.states[state].moves = number
    automaton.move_count += 1


cdef inline int32_t add_state(
    Automaton* automaton, int32_t longest, int32_t link, int32_t end
) noexcept nogil:
    automaton.states[automaton.state_count] = State(longest, link, end, 0, -1, 0)
    automaton.state_count += 1
    return <int32_t>automaton.state_count - 1


cdef inline int32_t extend(
    Automaton* automaton, int32_t state, int32_t item, int32_t position
) noexcept nogil:
    """Append an item to the row so far, whose state is `state`, and return the new row's state."""
    cdef State* states = automaton.states
    cdef int32_t whole = add_state(automaton, position + 1, 0, position), old, clone, move
    while state >= 0 and not follow(automaton, state, item):
        add_move(automaton, state, item, whole)
        state = states[state].link
    if state < 0:
        return whole
    old = states[whole].link = follow(automaton, state, item)
    if states[old].longest > states[state].longest + 1:
        clone = add_state(automaton, states[state].longest + 1, states[old].link, states[old].first_end)
        states[old].link = states[whole].link = clone
        move = states[old].moves
        while move:
            add_move(automaton, clone, automaton.moves[move].item, automaton.moves[move].target)
            move = automaton.moves[move].next
        while state >= 0 and follow(automaton, state, item) == old:
            automaton.moves[find_slot(automaton, state, item)[0]].target = clone
            state = states[state].link
    return whole


cdef inline int32_t pair_state(const Automaton* automaton, int32_t end) noexcept nogil:
    """The state of the two items of one sentence that end at position `end`."""
    return follow(automaton, follow(automaton, 0, automaton.row.items[end - 1]), automaton.row.items[end])


cdef inline int build_automaton(Automaton* automaton, Row row) except -1 nogil:
    cdef int32_t at, state = 0, end = 0, start = 0, inside
    cdef Position* position
    automaton.row, automaton.bits = row, 4
    while (<Py_ssize_t>1 << automaton.bits) < 4 * row.size:
        automaton.bits += 1
    cdef Py_ssize_t slot_count = <Py_ssize_t>1 << automaton.bits
    reserve(&automaton.states, &automaton.state_room, 2 * row.size + 1, sizeof(State))
    reserve(&automaton.moves, &automaton.move_room, 3 * row.size + 1, sizeof(Move))
    reserve(&automaton.positions, &automaton.position_room, row.size, sizeof(Position))
    reserve(&automaton.slots, &automaton.slot_room, slot_count, sizeof(int32_t))
    reserve(&automaton.pairs, &automaton.pair_room, 8 * slot_count, 1)
    memset(automaton.slots, 0, slot_count * sizeof(int32_t))
    memset(automaton.pairs, 0, 8 * slot_count)
    automaton.state_count, automaton.move_count, automaton.moves[0] = 0, 1, Move(0, 0, 0, 0)
    add_state(automaton, 0, -1, -1)
    for at in range(row.size):
        allow_interrupt(at, 65536)
        # End marks become an item that no row holds, so that no match crosses one.
        state = extend(automaton, state, row.items[at] if row.items[at] >= LONE else INT32_MIN, at)
        position = automaton.positions + at
        position.state, position.next_pair_end, position.sentence.start = state, -1, start
        if row.items[at] < LONE:
            start = at + 1
    for at in range(row.size - 1, -1, -1):
        allow_interrupt(at, 65536)
        inside = row.items[at] >= LONE
        end = automaton.positions[at].sentence.end = end if inside else at
        if inside and at > automaton.positions[at].sentence.start:
            state = pair_state(automaton, at)
            automaton.positions[at].next_pair_end = automaton.states[state].pair_ends
            automaton.states[state].pair_ends = at
            automaton.pairs[hash_two(row.items[at - 1], row.items[at], automaton.bits + 3)] = 1
    return 0


cdef inline void free_automaton(Automaton* automaton) noexcept nogil:
    free(automaton.states)
    free(automaton.moves)
    free(automaton.positions)
    free(automaton.slots)
    free(automaton.pairs)
