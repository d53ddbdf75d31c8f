"""Looks a batch of queries up in the segment table of one length bucket: see `pass_join_index.pxd`.

A large table is not in the cache. So the whole batch takes each step, and prefetches for the next.
"""

from libc.stdint cimport int64_t, uint32_t, uint64_t
from libc.string cimport memset

from ..common.interrupt cimport poll_interrupt
from ..common.memory cimport ensure_capacity, ensure_zeroed
from ..common.simd cimport prefetch
from . cimport cost_model, pass_join_index
from .bitsliced cimport TILE_ITEMS, TileBits
from .cost_model cimport ENTRY_CYCLES, PROBE_CYCLES, STEP_CYCLES
from .length_buckets cimport LengthBucket
from .pass_join_index cimport MOST_PROBES, SegmentTable
from .query cimport MARKED_TILES, MARKS, PASS_JOIN, QUERY_BATCH, SearchState, StringQuery
from .segment_cuts cimport MOST_SEGMENTS, hash_prefixes
from .signature cimport fewest_unshared, signature_of
from .verify cimport verify_tile


cdef extern from "string_index/signature_scan.h" nogil:
    enum:
        SIGNATURE_GROUP

    uint32_t skip_distant "WIDEST(skip_distant)"(
        const uint64_t* signatures, uint32_t start, uint32_t stop, uint64_t own, int most_bits
    )

cdef struct EntryRange:
    uint32_t start, stop  # `start` is at first the slot

cdef struct QueryProbes:
    int count  # 0 leaves the query to the count filter
    EntryRange found[MOST_PROBES]


cdef inline int verify_entries(
    SearchState* state, StringQuery* query, const LengthBucket* bucket,
    const SegmentTable* table, const EntryRange* found, int count,
) except -1 nogil:
    """Mark the entries' items in their tiles first, so that an item with several is scored once."""
    marks = <TileBits*>ensure_zeroed(&state.buffers[MARKS], bucket.tiles * sizeof(TileBits))
    tiles = <uint32_t*>ensure_capacity(&state.buffers[MARKED_TILES], (bucket.tiles + 1) * sizeof(uint32_t))
    cdef Py_ssize_t i, marked = 0, unshared = query.text.size + bucket.longest - 2 * query.bounds.common
    cdef const uint64_t* signatures = table.signatures
    cdef uint64_t signature = query.signature
    cdef uint64_t* words
    cdef uint32_t entry, place, start, stop
    for i in range(count):
        stop = found[i].start
        while stop < found[i].stop:
            start = stop
            if found[i].stop - start >= SIGNATURE_GROUP:
                start = skip_distant(signatures, start, found[i].stop, signature, unshared)
            stop = min(start + SIGNATURE_GROUP, found[i].stop)
            for entry in range(start, stop):
                if fewest_unshared(signatures[entry], signature) > unshared:
                    continue
                place = table.places[entry]
                if state.index.tiles[bucket.first_tile + place // TILE_ITEMS].latest > query.after:
                    words = marks[place // TILE_ITEMS].word
                    tiles[marked] = place // TILE_ITEMS
                    marked += not (words[0] | words[1] | words[2] | words[3])
                    words[place % TILE_ITEMS // 64] |= 1ULL << place % 64
                    prefetch(state.choices.texts + bucket.first_item + place)
    for i in range(marked):
        verify_tile(state, query, bucket, bucket.first_tile + tiles[i], marks + tiles[i])
        memset(marks + tiles[i], 0, sizeof(TileBits))
    return 0


cdef inline void find_slots(
    SearchState* state, StringQuery* query, const LengthBucket* bucket,
    const SegmentTable* table, QueryProbes* own,
) noexcept nogil:
    cdef pass_join_index.SegmentProbe[MOST_PROBES] probes
    own.count = 0
    if query.bounds.edits > MOST_SEGMENTS:
        return
    cdef int growth = query.text.size - bucket.longest
    cdef int edits = pass_join_index.usable_edits(&state.params.metric, query.bounds.edits, growth)
    if edits >= table.count:
        return
    cdef int i, count = pass_join_index.list_probes(&state.params.metric, edits, growth, probes)
    if count * PROBE_CYCLES > cost_model.pass_join_budget(state.params, query.text.size, bucket):
        return
    if not query.is_hashed:
        query.signature = signature_of(query.text)
        hash_prefixes(query.text, query.hashes)
        query.is_hashed = True
    for i in range(count):
        own.found[i].start = pass_join_index.slot_of(table, query.hashes, probes[i])
        prefetch(table.starts + own.found[i].start)
    own.count = count


cdef inline int64_t find_entries(const SegmentTable* table, QueryProbes* own) noexcept nogil:
    """Return the cycles that the look-up takes, with reading them."""
    cdef int64_t cycles = own.count * PROBE_CYCLES
    cdef EntryRange* found
    cdef int i
    for i in range(own.count):
        found = own.found + i
        found[0] = EntryRange(table.starts[found.start], table.starts[found.start + 1])
        if found.stop > found.start:
            prefetch(table.signatures + found.start)
            prefetch(table.signatures + min(found.start + 8, found.stop - 1))
        cycles += <int64_t>ENTRY_CYCLES * (found.stop - found.start)
    return cycles


cdef inline int probe_segments(
    SearchState* state, StringQuery** queries, int count, const LengthBucket* bucket
) except -1 nogil:
    """Search a bucket for which the queries' bounds are set.

    Those that are left to the count filter move to the front. Return how many.
    """
    cdef const SegmentTable* table = state.segments + (bucket - state.index.buckets)
    cdef QueryProbes[QUERY_BATCH] probes
    cdef int64_t[QUERY_BATCH] cycles
    cdef int i, left = 0
    if not table.count:
        return count
    for i in range(count):
        find_slots(state, queries[i], bucket, table, probes + i)
    for i in range(count):
        cycles[i] = find_entries(table, probes + i)
    cdef int64_t budget = cost_model.pass_join_budget(state.params, queries[0].text.size, bucket)
    for i in range(count):
        if probes[i].count and cycles[i] <= budget:
            state.routes_taken |= 1 << PASS_JOIN
            verify_entries(state, queries[i], bucket, table, probes[i].found, probes[i].count)
            poll_interrupt(&state.workspace.work, cycles[i] // STEP_CYCLES)
        else:
            queries[left] = queries[i]
            left += 1
    return left
