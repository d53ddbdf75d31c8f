"""Plans segments for the shelves on which a search's queries will repay them, and looks a query up there.

Invariant: a look-up that would read more than a sift does nothing, and says so.
"""

from libc.stdint cimport int64_t, uint32_t, uint64_t
from libc.string cimport memset

from textsim._kernels.common.interrupt cimport poll_interrupt
from textsim._kernels.common.memory cimport ensure_capacity, ensure_zeroed
from textsim._kernels.common.simd cimport prefetch
from textsim._kernels.string_index.bitsliced cimport TILE, Lanes
from textsim._kernels.string_index.bounds cimport Goal
from textsim._kernels.string_index.cost_model cimport (
    ENTRY_COST,
    PROBE_COST,
    QUERY_LENGTHS,
    STEP_COST,
    best_segment_count,
    sift_cost,
)
from textsim._kernels.string_index.expand cimport Answers
from textsim._kernels.string_index.length_buckets cimport Shelf, Shelves
from textsim._kernels.string_index.pass_join_index cimport (
    MOST_PROBES,
    MOST_SEGMENTS,
    Probe,
    Segments,
    bucket_of,
    hash_prefixes,
    list_probes,
    usable_edits,
)
from textsim._kernels.string_index.query cimport Query
from textsim._kernels.string_index.signature cimport fewest_unshared, signature_of
from textsim._kernels.string_index.verify cimport Goals, Scan, score_tile


cdef struct Entries:
    uint32_t start, stop


cdef inline bint plan_segments(
    Segments* segments, const Shelves* index, const Goals* goals, const Answers* answers
) noexcept nogil:
    """Set the `count` of each shelf's segments, and tell whether any has some."""
    cdef double[QUERY_LENGTHS] of_length
    cdef Py_ssize_t i, length
    cdef bint any_planned = False
    cdef Goal goal = Goal(goals.first_score, False)
    memset(of_length, 0, sizeof(of_length))
    for i in range(answers.queries.count):
        length = answers.queries.texts[i].size
        if length < QUERY_LENGTHS:
            of_length[length] += 0.5 if answers.later_only else 1
    for i in range(index.count):
        segments[i].count = best_segment_count(
            goals.measure, index.shelves + i, goal, goals.max_distance, of_length
        )
        any_planned |= segments[i].count > 0
    return any_planned


cdef inline int score_entries(
    Scan* scan, Query* query, const Shelf* shelf, const Segments* segments, const Entries* buckets, int count
) except -1 nogil:
    """Marking the entries in their tiles first means that an item with several is scored once."""
    cdef Lanes* marks = <Lanes*>ensure_zeroed(&scan.marks, shelf.tiles * sizeof(Lanes))
    cdef uint32_t* tiles = <uint32_t*>ensure_capacity(&scan.marked_tiles, (shelf.tiles + 1) * sizeof(uint32_t))
    cdef Py_ssize_t i, marked = 0, unshared = query.text.size + shelf.longest - 2 * query.bounds.common
    cdef const uint64_t* signatures = segments.signatures
    cdef uint64_t signature = query.signature
    cdef uint64_t* words
    cdef uint32_t entry, place
    for i in range(count):
        for entry in range(buckets[i].start, buckets[i].stop):
            if fewest_unshared(signatures[entry], signature) <= unshared:
                place = segments.places[entry]
                if scan.index.tiles[shelf.first_tile + place // TILE].latest > query.after:
                    words = marks[place // TILE].word
                    tiles[marked] = place // TILE
                    marked += not (words[0] | words[1] | words[2] | words[3])
                    words[place % TILE // 64] |= 1ULL << place % 64
                    prefetch(scan.choices.texts + shelf.first_item + place)
    for i in range(marked):
        score_tile(scan, query, shelf, shelf.first_tile + tiles[i], marks + tiles[i])
        memset(marks + tiles[i], 0, sizeof(Lanes))
    return 0


cdef inline bint probe_segments(Scan* scan, Query* query, const Shelf* shelf) except -1 nogil:
    """Search a shelf for which the query's bounds are set. Return False if that is left to a sift."""
    cdef const Segments* segments = scan.segments + (shelf - scan.index.shelves)
    cdef Probe[MOST_PROBES] probes
    cdef Entries[MOST_PROBES] buckets
    cdef uint32_t bucket
    if not segments.count or query.bounds.edits > MOST_SEGMENTS or not query.is_sliced:
        return False
    cdef int growth = query.text.size - shelf.longest
    cdef int edits = usable_edits(scan.goals.measure, query.bounds.edits, growth)
    if edits >= segments.count:
        return False
    cdef int i, count = list_probes(scan.goals.measure, edits, growth, probes)
    cdef int64_t cost = count * PROBE_COST, budget = sift_cost(query.text.size, shelf.tiles)
    if cost > budget:
        return False
    if not query.is_hashed:
        query.signature = signature_of(query.text)
        hash_prefixes(query.text, query.hashes)
        query.is_hashed = True
    for i in range(count):
        bucket = bucket_of(segments, query.hashes, probes[i])
        buckets[i] = Entries(segments.starts[bucket], segments.starts[bucket + 1])
        prefetch(segments.signatures + buckets[i].start)
        cost += <int64_t>ENTRY_COST * (buckets[i].stop - buckets[i].start)
    if cost > budget:
        return False
    score_entries(scan, query, shelf, segments, buckets, count)
    poll_interrupt(&scan.workspace.work, cost // STEP_COST)
    return True
