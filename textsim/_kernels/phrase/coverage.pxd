"""What the phrases that two rows share earn, in time linear in the rows however they repeat themselves.

One pass of the other row through the query's automaton gives the longest shared run that ends at each of
its positions (matching statistics), and marks the states it visits. The marks give the query's own.
"""

from libc.stdint cimport int32_t, uint64_t
from libc.stdlib cimport free
from libc.string cimport memset

from textsim._kernels.common.interrupt cimport allow_interrupt
from textsim._kernels.common.memory cimport reserve
from textsim._kernels.common.simd cimport lowest_bit
from textsim._kernels.phrase.sentences cimport Row, Sentence, fifth_root, mark_weight, sentence_around
from textsim._kernels.phrase.suffix_automaton cimport (
    Automaton,
    Position,
    State,
    build_automaton,
    follow,
    free_automaton,
    may_have_pair,
)


cdef struct Phrase:
    int32_t start, end
    int32_t state  # the query's state for it
    Sentence sentence


cdef struct Matcher:
    Automaton query
    const double* roots
    Phrase* phrases  # those of one side that lie within no other, so that starts and ends both rise
    int32_t* marked  # the states whose `shared` is set
    uint64_t* ends  # a bit for each position of the query at which a shared pair ends
    Py_ssize_t phrase_count, marked_count, phrase_room, marked_room, end_room


cdef inline int set_query(Matcher* matcher, Row row) except -1 nogil:
    build_automaton(&matcher.query, row)
    reserve(&matcher.marked, &matcher.marked_room, matcher.query.state_count + 1, sizeof(int32_t))
    reserve(&matcher.ends, &matcher.end_room, row.size // 64 + 1, sizeof(uint64_t))
    memset(matcher.ends, 0, (row.size // 64 + 1) * sizeof(uint64_t))
    return 0


cdef inline void free_matcher(Matcher* matcher) noexcept nogil:
    free_automaton(&matcher.query)
    free(matcher.phrases)
    free(matcher.marked)
    free(matcher.ends)


cdef inline void note_phrase(
    Matcher* matcher, int32_t end, int32_t length, int32_t state, Sentence sentence
) noexcept nogil:
    cdef Phrase phrase
    phrase.start, phrase.end, phrase.state, phrase.sentence = end - length, end, state, sentence
    if matcher.phrase_count and matcher.phrases[matcher.phrase_count - 1].start == phrase.start:
        matcher.phrase_count -= 1
    matcher.phrases[matcher.phrase_count] = phrase
    matcher.phrase_count += 1


cdef inline void mark(Matcher* matcher, int32_t state, int32_t length) noexcept nogil:
    matcher.marked[matcher.marked_count] = state
    matcher.marked_count += matcher.query.states[state].shared == 0
    matcher.query.states[state].shared = length


cdef inline void mark_suffixes(Matcher* matcher, int32_t state, int32_t length) noexcept nogil:
    cdef const State* states = matcher.query.states
    while length >= 2 and length > states[state].shared:
        mark(matcher, state, length)
        state = states[state].link
        length = states[state].longest


cdef inline int find_other_phrases(Matcher* matcher, Row other) except -1 nogil:
    """List the phrases of `other` that the query has, and mark their states."""
    cdef const Automaton* query = &matcher.query
    cdef const int32_t* items = other.items
    cdef int32_t at, state = 0, length = 0, matched_to = 0, following
    cdef Sentence sentence = Sentence(0, 0)
    reserve(&matcher.phrases, &matcher.phrase_room, max(other.size, query.row.size), sizeof(Phrase))
    matcher.phrase_count = matcher.marked_count = 0
    for at in range(1, other.size):
        if not may_have_pair(query, items[at - 1], items[at]):
            continue
        allow_interrupt(at, 65536)
        if matched_to != at:
            state, length = follow(query, 0, items[at - 1]), 1
        following = 0
        while state:
            following = follow(query, state, items[at])
            if following:
                break
            state = query.states[state].link
            length = query.states[state].longest
        if following:
            state, length, matched_to = following, length + 1, at + 1
            if at > sentence.end:
                sentence = sentence_around(other, at)
            note_phrase(matcher, at + 1, length, state, sentence)
            mark_suffixes(matcher, state, length)
    return 0


cdef inline void find_query_phrases(Matcher* matcher) noexcept nogil:
    """List the query's own shared phrases from the marks, and clear those."""
    cdef State* states = matcher.query.states
    cdef const Position* positions = matcher.query.positions
    cdef Py_ssize_t i
    cdef int32_t at, state, length
    for i in range(matcher.marked_count):
        at = states[matcher.marked[i]].pair_ends
        while at >= 0:
            matcher.ends[at >> 6] |= <uint64_t>1 << (at & 63)
            at = positions[at].next_pair_end
    matcher.phrase_count = 0
    for i in range(matcher.query.row.size // 64 + 1):
        while matcher.ends[i]:
            at = <int32_t>(64 * i + lowest_bit(matcher.ends[i]))
            matcher.ends[i] &= matcher.ends[i] - 1
            state = positions[at].state
            while not states[state].shared:
                state = states[state].link
            length, state = states[state].shared, positions[at].state
            while not states[state].shared:  # so that no link is climbed twice
                mark(matcher, state, length)
                state = states[state].link
            note_phrase(matcher, at + 1, length, 0, positions[at].sentence)
    for i in range(matcher.marked_count):
        states[matcher.marked[i]].shared = 0


cdef inline int32_t length_of(const Phrase* phrase) noexcept nogil:
    return phrase.end - phrase.start


cdef inline double earnings(Matcher* matcher, Row row, double* by_position) noexcept nogil:
    """What the listed phrases of `row` earn, which uses up the list. `by_position` may be NULL."""
    # From `first` to `last` lie the phrases that cover `at` and may yet be the longest, by falling length.
    cdef Phrase* first = matcher.phrases
    cdef Phrase* last = first
    cdef Phrase* waiting = first
    cdef Phrase* end = first + matcher.phrase_count
    cdef int32_t at = 0, stop
    cdef double total = 0, each
    while waiting < end or first < last:
        if first == last:
            at = waiting.start
        if waiting < end and waiting.start == at:
            while first < last and length_of(last - 1) <= length_of(waiting):
                last -= 1
            last[0] = waiting[0]
            last, waiting = last + 1, waiting + 1
        stop = min(first.end, waiting.start) if waiting < end else first.end
        each = fifth_root(matcher.roots, length_of(first))
        each /= fifth_root(matcher.roots, first.sentence.end - first.sentence.start)
        each *= mark_weight(row.items[first.sentence.end])
        while at < stop:
            total += each
            if by_position:
                by_position[at] = each
            at += 1
        first += at == first.end
    return total


cdef inline double shared_earnings(Matcher* matcher, Row other) except -1 nogil:
    """The earnings of the query and of `other` together."""
    find_other_phrases(matcher, other)
    if not matcher.phrase_count:
        return 0
    cdef double others = earnings(matcher, other, NULL)
    find_query_phrases(matcher)
    return earnings(matcher, matcher.query.row, NULL) + others
