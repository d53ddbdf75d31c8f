"""Hash tables that find the items of a length bucket that may be within a few edits of a query.

Every item is cut at the same places, which segment_cuts.pxd picks.
Of an item's first d + 1 segments, d edits leave some segment i whole with exactly i edits before it, so the
query holds that segment, and near the same place (Pass-Join: Li, Deng, Wang and Feng 2011). If a metric may
swap neighbours, a character is left out between segments, so that no swap can break two.

Invariant: a slot of the table holds every item with its segment, and perhaps others.
"""

from libc.stdint cimport int64_t, uint32_t, uint64_t

from ..common.arena cimport Arena, allocate, release
from ..common.simd cimport prefetch
from ..distance.metrics cimport HAMMING, INDEL, LEVENSHTEIN, Metric
from ..text.string_view cimport Text
from .distinct cimport DistinctStrings
from .length_buckets cimport LengthBucket
from .segment_cuts cimport HASH_BASE, MOST_SEGMENTS, SegmentSpan, cut_segments, hash_of_span, hash_prefixes
from .signature cimport signature_of

cdef enum:
    MOST_PROBES = MOST_SEGMENTS * MOST_SEGMENTS
    LONGEST_SEGMENTED = 1 << 15
    MOST_SEGMENTED_ITEMS = 1 << 28  # so that entries can be numbered in 32 bits

cdef struct SegmentTable:
    int count  # of an item's segments; 0 for a bucket that has no table
    SegmentSpan of[MOST_SEGMENTS]
    int unused_bits  # of a hash
    uint32_t* starts  # slot s has the entries from starts[s] to starts[s + 1]
    uint32_t* places  # each entry's item, counted from the bucket's first
    uint64_t* signatures  # and its signature
    Arena arena  # which the owner releases

cdef struct SegmentProbe:
    int segment, shift  # where the query may hold a segment, against its place in the item


cdef inline uint32_t slot_of(
    const SegmentTable* table, const uint64_t* hashes, SegmentProbe probe
) noexcept nogil:
    cdef uint64_t content = hash_of_span(hashes + probe.shift, &table.of[probe.segment])
    return (content + (<uint64_t>probe.segment << 32)) * HASH_BASE >> table.unused_bits


cdef inline bint can_segment(const LengthBucket* bucket) noexcept nogil:
    return bucket.shortest == bucket.longest <= LONGEST_SEGMENTED and bucket.items <= MOST_SEGMENTED_ITEMS


cdef inline int segment_gap(const Metric* metric) noexcept nogil:
    """Return 1 unless the metric is known to have no swaps."""
    return metric.code not in (LEVENSHTEIN, INDEL, HAMMING)


cdef inline int segment_length(const Metric* metric, int length, int count) noexcept nogil:
    """Return the length of the shortest of `count` segments."""
    return (length + segment_gap(metric)) // count - segment_gap(metric)


cdef inline int usable_edits(const Metric* metric, int edits, int growth) noexcept nogil:
    """Insertions and deletions alone are odd in number just when the change of length is."""
    return edits - ((edits - growth) & 1) if metric.code == INDEL else edits


cdef inline int list_probes(const Metric* metric, int edits, int growth, SegmentProbe* probes) noexcept nogil:
    """List where a query that is `growth` longer than an item may hold its segments; return how many."""
    cdef int segment, shift, after, count = 0
    for segment in range(edits + 1):
        after = edits - segment
        for shift in range(max(-segment, growth - after), min(segment, growth + after) + 1):
            if metric.code != INDEL or not (shift - segment) & 1:
                probes[count] = SegmentProbe(segment, shift)
                count += 1
    return count


cdef inline int build_segments(
    SegmentTable* table, const DistinctStrings* strings, const LengthBucket* bucket, const Metric* metric
) except -1 nogil:
    """Fill a table that is zero but for its `count`, by a counting sort of the entries by slot."""
    cdef int i, count = table.count
    cdef const Text* texts = strings.texts + bucket.first_item
    cdef int64_t place, slot, entries = bucket.items * count, slots = 2
    cdef uint32_t entry
    cdef Arena temporary = Arena(NULL)
    table.unused_bits = 63
    while slots < entries:
        slots *= 2
        table.unused_bits -= 1
    table.starts = <uint32_t*>allocate(&table.arena, (slots + 1) * sizeof(uint32_t))
    table.places = <uint32_t*>allocate(&table.arena, entries * sizeof(uint32_t))
    table.signatures = <uint64_t*>allocate(&table.arena, entries * sizeof(uint64_t))
    try:
        cut_segments(texts, bucket.items, segment_gap(metric), count, table.of, &temporary)
        hashes = <uint64_t*>allocate(&temporary, (bucket.longest + 1) * sizeof(uint64_t))
        slot_at = <uint32_t*>allocate(&temporary, entries * sizeof(uint32_t))
        signature_at = <uint64_t*>allocate(&temporary, bucket.items * sizeof(uint64_t))
        for place in range(bucket.items):
            prefetch(texts[min(place + 8, bucket.items - 1)].data)
            signature_at[place] = signature_of(texts[place])
            hash_prefixes(texts[place], hashes)
            for i in range(count):
                slot = slot_at[place * count + i] = slot_of(table, hashes, SegmentProbe(i, 0))
                table.starts[slot] += 1
        for slot in range(slots):
            table.starts[slot + 1] += table.starts[slot]
        for place in range(bucket.items):
            for i in range(count):
                slot = slot_at[place * count + i]
                entry = table.starts[slot] = table.starts[slot] - 1
                table.places[entry] = place
                table.signatures[entry] = signature_at[place]
    finally:
        release(&temporary)
    return 0
