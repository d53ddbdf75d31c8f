"""The weight of each of two rows that their shared phrases cover, in linear time however they repeat.

A term in a sentence of s terms and weight w is covered by w (l / s)^0.2, where l is the length of the longest
shared phrase around it. One pass of the other row through the query's suffix automaton gives the longest
shared phrase that ends at each of its positions: the matching statistics. The pass marks the states that it
visits, and the marks give the query's own statistics without a second automaton.
"""

from libc.stdint cimport int32_t, uint64_t
from libc.stdlib cimport free
from libc.string cimport memset

from ..common.interrupt cimport WorkCounter, poll_interrupt
from ..common.memory cimport reserve
from ..common.simd cimport lowest_bit
from .sentences cimport MarkedRow, SentenceSpan, fifth_root, mark_weight, sentence_around
from .suffix_automaton cimport (
    STEPS_PER_ITEM, RowPosition, SuffixAutomaton, SuffixState, build_automaton, follow, free_automaton,
    may_have_bigram,
)


cdef struct SharedPhrase:
    int32_t start, end
    int32_t state  # the query's state for it
    SentenceSpan sentence


cdef struct CoveredWeights:
    double query, other


cdef struct PhraseMatcher:  # starts as zeros
    SuffixAutomaton query
    WorkCounter work
    SharedPhrase* phrases  # one side's maximal shared phrases, so that starts and ends both ascend
    int32_t* hopeful  # the positions of the other row at which a shared bigram may end
    int32_t* marked  # the states whose `shared` is set
    uint64_t* ends  # a bit for each position of the query at which a shared bigram ends
    Py_ssize_t phrase_count, marked_count, phrase_capacity, hopeful_capacity, marked_capacity, end_capacity


cdef inline int set_query(PhraseMatcher* matcher, MarkedRow row) except -1 nogil:
    build_automaton(&matcher.query, row, &matcher.work)
    reserve(&matcher.marked, &matcher.marked_capacity, matcher.query.state_count + 1, sizeof(int32_t))
    reserve(&matcher.ends, &matcher.end_capacity, row.size // 64 + 1, sizeof(uint64_t))
    memset(matcher.ends, 0, (row.size // 64 + 1) * sizeof(uint64_t))
    return 0


cdef inline void free_matcher(PhraseMatcher* matcher) noexcept nogil:
    free_automaton(&matcher.query)
    free(matcher.phrases)
    free(matcher.hopeful)
    free(matcher.marked)
    free(matcher.ends)


cdef inline void note_phrase(
    PhraseMatcher* matcher, int32_t end, int32_t length, int32_t state, SentenceSpan sentence
) noexcept nogil:
    cdef SharedPhrase phrase
    phrase.start, phrase.end, phrase.state, phrase.sentence = end - length, end, state, sentence
    if matcher.phrase_count and matcher.phrases[matcher.phrase_count - 1].start == phrase.start:
        matcher.phrase_count -= 1
    matcher.phrases[matcher.phrase_count] = phrase
    matcher.phrase_count += 1


cdef inline void mark(PhraseMatcher* matcher, int32_t state, int32_t length) noexcept nogil:
    matcher.marked[matcher.marked_count] = state
    matcher.marked_count += matcher.query.states[state].shared == 0
    matcher.query.states[state].shared = length


cdef inline void mark_suffixes(PhraseMatcher* matcher, int32_t state, int32_t length) noexcept nogil:
    cdef const SuffixState* states = matcher.query.states
    while length >= 2 and length > states[state].shared:
        mark(matcher, state, length)
        state = states[state].link
        length = states[state].longest


cdef inline int find_other_phrases(PhraseMatcher* matcher, MarkedRow other) except -1 nogil:
    """List the phrases of `other` that the query has, and mark their states."""
    cdef const SuffixAutomaton* query = &matcher.query
    cdef const int32_t* items = other.items
    cdef int32_t at, state = 0, length = 0, matched_to = 0, following
    cdef SentenceSpan sentence = SentenceSpan(0, 0)
    reserve(&matcher.phrases, &matcher.phrase_capacity, max(other.size, query.row.size), sizeof(SharedPhrase))
    matcher.phrase_count = matcher.marked_count = 0
    reserve(&matcher.hopeful, &matcher.hopeful_capacity, other.size, sizeof(int32_t))
    cdef int32_t* hopeful = matcher.hopeful
    cdef Py_ssize_t i, count = 0
    for at in range(1, other.size):  # apart from the next loop, so that it has no branch to mispredict
        hopeful[count] = at
        count += may_have_bigram(query, items[at - 1], items[at])
    for i in range(count):
        at = hopeful[i]
        poll_interrupt(&matcher.work, STEPS_PER_ITEM)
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
    return poll_interrupt(&matcher.work, other.size + query.row.size // 64)


cdef inline void find_query_phrases(PhraseMatcher* matcher) noexcept nogil:
    """List the query's own shared phrases from the marks, and clear those."""
    cdef SuffixState* states = matcher.query.states
    cdef const RowPosition* positions = matcher.query.positions
    cdef Py_ssize_t i
    cdef int32_t at, state, length
    for i in range(matcher.marked_count):
        at = states[matcher.marked[i]].bigram_ends
        while at >= 0:
            matcher.ends[at >> 6] |= <uint64_t>1 << (at & 63)
            at = positions[at].next_bigram_end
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


cdef inline int32_t length_of(const SharedPhrase* phrase) noexcept nogil:
    return phrase.end - phrase.start


cdef inline double covered_weight(PhraseMatcher* matcher, MarkedRow row, double* by_position) noexcept nogil:
    """The weight of `row` that the listed phrases cover, in all and, unless NULL, `by_position`.

    It uses up the list, as the monotonic queue of a sliding-window maximum: from `first` to `last` lie the
    phrases that cover `at` and may yet be the longest, by falling length.
    """
    cdef SharedPhrase* first = matcher.phrases
    cdef SharedPhrase* last = first
    cdef SharedPhrase* waiting = first
    cdef SharedPhrase* end = first + matcher.phrase_count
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
        each = fifth_root(length_of(first))
        each /= fifth_root(first.sentence.end - first.sentence.start)
        each *= mark_weight(row.items[first.sentence.end])
        while at < stop:
            total += each
            if by_position:
                by_position[at] = each
            at += 1
        first += at == first.end
    return total


cdef inline int covered_weights(PhraseMatcher* matcher, MarkedRow other, CoveredWeights* out) except -1 nogil:
    out.query = out.other = 0
    find_other_phrases(matcher, other)
    if matcher.phrase_count:
        out.other = covered_weight(matcher, other, NULL)
        find_query_phrases(matcher)
        out.query = covered_weight(matcher, matcher.query.row, NULL)
    return 0


cdef inline double coverage(PhraseMatcher* matcher, MarkedRow other, double total) except -1 nogil:
    """The covered share of the query and `other` together, whose items weigh `total`."""
    cdef CoveredWeights covered
    covered_weights(matcher, other, &covered)
    return (covered.query + covered.other) / max(total, 1.0)
