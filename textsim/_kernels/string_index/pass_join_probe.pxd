"""Looks a query up in the segment table of one length bucket: see `pass_join_index.pxd`."""

from libc.stdint cimport int64_t, uint32_t, uint64_t
from libc.string cimport memset

from ..common.interrupt cimport poll_interrupt
from ..common.memory cimport ensure_capacity, ensure_zeroed
from ..common.simd cimport prefetch
from . cimport cost_model, pass_join_index
from .bitsliced cimport TILE_ITEMS, TileBits
from .cost_model cimport ENTRY_CYCLES, PROBE_CYCLES, STEP_CYCLES
from .length_buckets cimport LengthBucket
from .pass_join_index cimport MOST_PROBES, MOST_SEGMENTS, SegmentTable
from .query cimport MARKED_TILES, MARKS, PASS_JOIN, SearchState, StringQuery
from .signature cimport fewest_unshared, signature_of
from .verify cimport verify_tile


cdef struct EntryRange:
    uint32_t start, stop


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
    cdef uint32_t entry, place
    for i in range(count):
        for entry in range(found[i].start, found[i].stop):
            if fewest_unshared(signatures[entry], signature) <= unshared:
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


cdef inline bint probe_segments(
    SearchState* state, StringQuery* query, const LengthBucket* bucket
) except -1 nogil:
    """Search a bucket for which the query's bounds are set. False leaves it to the count filter."""
    cdef const SegmentTable* table = state.segments + (bucket - state.index.buckets)
    cdef pass_join_index.SegmentProbe[MOST_PROBES] probes
    cdef EntryRange[MOST_PROBES] found
    cdef uint32_t slot
    if not table.count or query.bounds.edits > MOST_SEGMENTS or not query.is_sliced:
        return False
    cdef int growth = query.text.size - bucket.longest
    cdef int edits = pass_join_index.usable_edits(&state.params.metric, query.bounds.edits, growth)
    if edits >= table.count:
        return False
    cdef int i, count = pass_join_index.list_probes(&state.params.metric, edits, growth, probes)
    cdef int64_t cycles = count * PROBE_CYCLES
    cdef int64_t budget = cost_model.pass_join_budget(state.params, query.text.size, bucket)
    if cycles > budget:
        return False
    if not query.is_hashed:
        query.signature = signature_of(query.text)
        pass_join_index.hash_prefixes(query.text, query.hashes)
        query.is_hashed = True
    for i in range(count):
        slot = pass_join_index.slot_of(table, query.hashes, probes[i])
        found[i] = EntryRange(table.starts[slot], table.starts[slot + 1])
        prefetch(table.signatures + found[i].start)
        cycles += <int64_t>ENTRY_CYCLES * (found[i].stop - found[i].start)
    if cycles > budget:
        return False
    state.routes_taken |= 1 << PASS_JOIN
    verify_entries(state, query, bucket, table, found, count)
    poll_interrupt(&state.workspace.work, cycles // STEP_CYCLES)
    return True
