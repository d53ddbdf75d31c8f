"""Hash tables that find, without a scan, the items of a shelf that may be within a few edits of a query.

Every item is cut at the same places. Of its first d + 1 segments, d edits leave some segment i whole with
exactly i edits before it, so the query holds that segment, and near the same place (Pass-Join: Li, Deng,
Wang and Feng 2011). Under OSA a character is left out between segments, so that no swap can break two.

Invariant: a bucket holds every item with its segment, and perhaps others.
"""

from libc.stdint cimport int64_t, uint32_t, uint64_t
from libc.stdlib cimport free

from textsim._kernels.common.interrupt cimport poll_interrupt
from textsim._kernels.common.memory cimport resize, zeroed
from textsim._kernels.common.simd cimport prefetch
from textsim._kernels.distance.metrics cimport INDEL, OSA
from textsim._kernels.distance.workspace cimport Workspace
from textsim._kernels.string_index.distinct cimport Catalog
from textsim._kernels.string_index.length_buckets cimport Shelf
from textsim._kernels.string_index.signature cimport signature_of
from textsim._kernels.text.string_view cimport Text, point_at

cdef extern from *:
    """
    #define HASH_BASE 0x9E3779B97F4A7C15u
    """
    const uint64_t HASH_BASE

cdef enum:
    MOST_SEGMENTS = 8
    MOST_PROBES = MOST_SEGMENTS * MOST_SEGMENTS
    LONGEST_SEGMENTED = 256
    MOST_SEGMENTED_ITEMS = 1 << 28  # so that entries can be numbered in 32 bits
    ENTRY_STEPS = 30

cdef struct Segment:
    int start, stop
    uint64_t power  # of HASH_BASE, by its length

cdef struct Segments:
    int count  # 0 for a shelf that has no table
    Segment of[MOST_SEGMENTS]
    int unused_bits  # of a hash
    uint32_t* starts  # bucket b has the entries from starts[b] to starts[b + 1]
    uint32_t* places  # on the shelf
    uint64_t* signatures

cdef struct Probe:
    int segment, shift


cdef inline void free_segments(Segments* segments) noexcept nogil:
    free(segments.starts)
    free(segments.places)
    free(segments.signatures)


cdef inline void hash_prefixes(Text text, uint64_t* hashes) noexcept nogil:
    cdef Py_ssize_t i
    cdef uint64_t prefix = 0
    hashes[0] = 0
    for i in range(text.size):
        hashes[i + 1] = prefix = prefix * HASH_BASE + point_at(text, i)


cdef inline uint32_t bucket_of(const Segments* segments, const uint64_t* hashes, Probe probe) noexcept nogil:
    cdef const Segment* segment = &segments.of[probe.segment]
    hashes += probe.shift
    cdef uint64_t content = hashes[segment.stop] - hashes[segment.start] * segment.power
    return (content + (<uint64_t>probe.segment << 32)) * HASH_BASE >> segments.unused_bits


cdef inline int segment_length(int measure, int length, int count) noexcept nogil:
    """Return the length of the shortest of `count` segments."""
    cdef int gap = measure == OSA
    return (length + gap) // count - gap


cdef inline int usable_edits(int measure, int edits, int growth) noexcept nogil:
    """Insertions and deletions alone are odd in number just when the change of length is."""
    return edits - ((edits - growth) & 1) if measure == INDEL else edits


cdef inline int list_probes(int measure, int edits, int growth, Probe* probes) noexcept nogil:
    """List where a query that is `growth` longer than an item may hold its segments; return how many."""
    cdef int segment, shift, after, count = 0
    for segment in range(edits + 1):
        after = edits - segment
        for shift in range(max(-segment, growth - after), min(segment, growth + after) + 1):
            if measure != INDEL or not (shift - segment) & 1:
                probes[count] = Probe(segment, shift)
                count += 1
    return count


cdef inline void cut(Segments* segments, int measure, int length) noexcept nogil:
    cdef int i, _, count = segments.count, gap = measure == OSA
    cdef Segment* segment
    for i in range(count):
        segment = &segments.of[i]
        segment.start = (length + gap) * i // count
        segment.stop = (length + gap) * (i + 1) // count - gap
        segment.power = 1
        for _ in range(segment.stop - segment.start):
            segment.power *= HASH_BASE


cdef inline int build_segments(
    Segments* segments, const Catalog* catalog, const Shelf* shelf, int measure, Workspace* workspace
) except -1 nogil:
    """Fill the segments of a shelf of one length. They start as zeros, but for their `count`."""
    cdef int i, count = segments.count
    cdef uint64_t[LONGEST_SEGMENTED + 1] hashes
    cdef const Text* texts = catalog.texts + shelf.first_item
    cdef int64_t place, bucket, entries = shelf.items * count, buckets = 2
    cdef uint32_t entry
    cdef uint32_t* bucket_at = NULL
    cdef uint64_t* signature_at = NULL
    cut(segments, measure, shelf.longest)
    segments.unused_bits = 63
    while buckets < entries:
        buckets *= 2
        segments.unused_bits -= 1
    segments.starts = <uint32_t*>zeroed(buckets + 1, sizeof(uint32_t))
    resize(&segments.places, entries * sizeof(uint32_t))
    resize(&segments.signatures, entries * sizeof(uint64_t))
    try:
        resize(&bucket_at, entries * sizeof(uint32_t))
        resize(&signature_at, shelf.items * sizeof(uint64_t))
        for place in range(shelf.items):
            prefetch(texts[min(place + 8, shelf.items - 1)].data)
            signature_at[place] = signature_of(texts[place])
            hash_prefixes(texts[place], hashes)
            for i in range(count):
                bucket = bucket_at[place * count + i] = bucket_of(segments, hashes, Probe(i, 0))
                segments.starts[bucket] += 1
            poll_interrupt(&workspace.work, shelf.longest + count * ENTRY_STEPS)
        for bucket in range(buckets):
            segments.starts[bucket + 1] += segments.starts[bucket]
        for place in range(shelf.items):
            for i in range(count):
                bucket = bucket_at[place * count + i]
                entry = segments.starts[bucket] = segments.starts[bucket] - 1
                segments.places[entry] = place
                segments.signatures[entry] = signature_at[place]
            poll_interrupt(&workspace.work, count * ENTRY_STEPS)
    finally:
        free(bucket_at)
        free(signature_at)
    return 0
