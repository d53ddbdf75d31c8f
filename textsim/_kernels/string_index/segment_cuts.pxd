"""Chooses where to cut the items of a length bucket into the segments of Pass-Join.

Any cuts give the same matches. Even ones are best for random strings, but a segment inside a prefix, suffix
or middle that many items share would make candidates of them all. So if a sample shows that, the cuts are
moved until all segments are about equally rare.
"""

from libc.math cimport sqrt
from libc.stdint cimport int64_t, uint32_t, uint64_t
from libc.string cimport memset

from ..common.arena cimport Arena, allocate
from ..text.string_view cimport Text, point_at

cdef extern from *:
    """
    #define HASH_BASE 0x9E3779B97F4A7C15u
    """
    const uint64_t HASH_BASE

cdef enum:
    MOST_SEGMENTS = 8
    FEW_SHARERS = 16  # so many items with a query's segment cost little more than finding them
    SAMPLE_FACTOR = 3  # times the root of the items, so that the sample has a few pairs for each of them
    MOST_SAMPLED_CHARACTERS = 1 << 21

cdef struct SegmentSpan:
    int start, stop
    uint64_t power  # of HASH_BASE, by its length

cdef struct SeenSegment:
    uint64_t content
    int64_t count

cdef struct CutSample:
    Py_ssize_t size
    int length
    uint64_t* hashes  # shape (size, length + 1)
    SeenSegment* seen  # a hash table of 2 ** slot_bits
    int slot_bits


cdef inline void hash_prefixes(Text text, uint64_t* hashes) noexcept nogil:
    """The polynomial hash of each prefix, from which that of any substring follows (Karp and Rabin)."""
    cdef Py_ssize_t i
    cdef uint64_t prefix = 0
    hashes[0] = 0
    for i in range(text.size):
        hashes[i + 1] = prefix = prefix * HASH_BASE + point_at(text, i)


cdef inline uint64_t hash_of_span(const uint64_t* hashes, const SegmentSpan* span) noexcept nogil:
    return hashes[span.stop] - hashes[span.start] * span.power


cdef inline SegmentSpan make_span(int start, int stop) noexcept nogil:
    cdef uint64_t power = 1, square = HASH_BASE
    cdef int exponent = stop - start
    while exponent:
        power *= square if exponent & 1 else 1
        square *= square
        exponent >>= 1
    return SegmentSpan(start, stop, power)


cdef inline int64_t sharing_pairs(const CutSample* sample, SegmentSpan span) noexcept nogil:
    """Count the pairs of the sample that are equal in this span."""
    cdef int64_t pairs = 0
    cdef Py_ssize_t i
    cdef uint64_t content, at, mask = (1ULL << sample.slot_bits) - 1
    memset(sample.seen, 0, sizeof(SeenSegment) << sample.slot_bits)
    for i in range(sample.size):
        content = hash_of_span(sample.hashes + i * (sample.length + 1), &span)
        at = content * HASH_BASE >> (64 - sample.slot_bits)
        while sample.seen[at].count and sample.seen[at].content != content:
            at = (at + 1) & mask
        pairs += sample.seen[at].count
        sample.seen[at] = SeenSegment(content, sample.seen[at].count + 1)
    return pairs


cdef inline bint cut_greedily(
    const CutSample* sample, int64_t most_pairs, int gap, int count, SegmentSpan* spans
) noexcept nogil:
    """Make each segment but the last just long enough. Return whether each is shared by so few pairs."""
    cdef int i, middle, low, high, last_stop, start = 0
    for i in range(count):
        last_stop = sample.length - (count - 1 - i) * (gap + 1)
        low, high = last_stop if i == count - 1 else start + 1, last_stop + 1
        while low < high:
            middle = (low + high) // 2
            if sharing_pairs(sample, make_span(start, middle)) <= most_pairs:
                high = middle
            else:
                low = middle + 1
        if low > last_stop:
            return False
        spans[i] = make_span(start, low)
        start = low + gap
    return True


cdef inline int cut_segments(
    const Text* texts, Py_ssize_t items, int gap, int count, SegmentSpan* spans, Arena* temporary
) except -1 nogil:
    """Fill `count` spans, with `gap` characters between them, for texts of one length."""
    cdef int i, length = texts[0].size
    cdef CutSample sample
    cdef SegmentSpan[MOST_SEGMENTS] tried
    cdef int64_t most_pairs, worst = 0
    for i in range(count):
        spans[i] = make_span((length + gap) * i // count, (length + gap) * (i + 1) // count - gap)
    sample.size = min(<Py_ssize_t>(SAMPLE_FACTOR * sqrt(items)), items, MOST_SAMPLED_CHARACTERS // length)
    sample.length, sample.slot_bits = length, 1
    while 1 << sample.slot_bits < 2 * sample.size:
        sample.slot_bits += 1
    sample.seen = <SeenSegment*>allocate(temporary, sizeof(SeenSegment) << sample.slot_bits)
    sample.hashes = <uint64_t*>allocate(temporary, sample.size * (length + 1) * sizeof(uint64_t))
    cdef uint32_t place = 0
    for i in range(sample.size):
        # Not at even steps, which numbered items could be in step with.
        place = i * items // sample.size + ((i * HASH_BASE) >> 32) % (items // sample.size)
        hash_prefixes(texts[place], sample.hashes + i * (length + 1))
    for i in range(count):
        worst = max(worst, sharing_pairs(&sample, spans[i]))

    # A binary search, on a logarithmic scale, for the fewest pairs that may share a segment.
    cdef double too_few = max(FEW_SHARERS * 0.5 * sample.size * sample.size / items, 1.0)
    while worst > 1.5 * too_few + 2:
        most_pairs = <int64_t>sqrt(too_few * worst)
        if cut_greedily(&sample, most_pairs, gap, count, tried):
            worst = most_pairs
            for i in range(count):
                spans[i] = tried[i]
        else:
            too_few = most_pairs + 1
    return 0
