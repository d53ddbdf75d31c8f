"""Searches for a high threshold by the rare terms alone (after L2AP, Anastasiu and Karypis 2014).

A row's reach at a term is its norm over that term and all commoner ones. A shared term is added only where
the two reaches multiply to `limit` or more, so by Cauchy-Schwarz the rest add less than `limit`. Each list is
ordered by reach, and a query reads just its start. The few documents whose sums get far enough are then tried
by a sketch, which holds the norms of 64 classes of terms: the product of two is at least the cosine.
"""

from libc.math cimport sqrtf
from libc.stdint cimport UINT32_MAX, int32_t, int64_t, uint8_t, uint16_t, uint32_t
from libc.string cimport memset

from textsim._kernels.common.arena cimport Arena, allocate, allocate_mapped
from textsim._kernels.common.interrupt cimport ENTRIES, allow_interrupt
from textsim._kernels.common.memory cimport reserve
from textsim._kernels.common.simd cimport prefetch
from textsim._kernels.sparse.csr cimport Vectors, unit_scale, weight
from textsim._kernels.sparse.query cimport Query, Search, consider


cdef extern from "sparse/prefix_filter_simd.h" nogil:
    enum:
        SKETCH_BYTES

    void multiply_sketches(int level, const uint8_t* query, const uint8_t* sketches,
                           const int32_t* documents, int64_t count, uint16_t* products)


cdef enum:
    RARITIES = 128  # terms fall into this many classes, the commonest first
    REACHES = 256  # steps in a squared reach of 1
    WEIGHT_STEPS = 65000  # in a weight, or a sum, of 1
    SKETCH_STEPS = 240  # in a norm of 1
    SQUARE_STEPS = 1 << 30
    SKETCHES_AT_ONCE = 256


cdef struct RarePosting:  # everything in it is rounded up
    int32_t document
    uint16_t weight, reach


cdef struct Prefixes:
    float limit
    const uint8_t* rarity  # by term
    int64_t* starts  # by term; a list ends at a reach of 0
    RarePosting* lists
    uint8_t* sketches


cdef struct RareEntry:
    int32_t term
    RarePosting posting


cdef struct RareEntries:
    RareEntry* items
    Py_ssize_t count, capacity


cdef inline int add_prefix(
    RareEntries* entries, uint8_t* sketch, const Prefixes* index, const Vectors* rows, Py_ssize_t row
) except -1 nogil:
    """Append a row's entries that reach the limit, and write its sketch."""
    cdef int64_t reaches[RARITIES]
    cdef float squares[SKETCH_BYTES]
    cdef double scale = unit_scale(rows, row), unit
    cdef int64_t entry, total = 0, first = rows.offsets[row], size = rows.offsets[row + 1] - first
    cdef int least = <int>(index.limit * index.limit * REACHES), i
    cdef float margin = SKETCH_STEPS * (1 + <float>1.2e-7 * (size + 4))
    cdef Py_ssize_t kept = entries.count
    reserve(&entries.items, &entries.capacity, kept + size, sizeof(RareEntry))
    cdef RareEntry* items = entries.items + kept
    memset(reaches, 0, sizeof(reaches))
    memset(squares, 0, sizeof(squares))
    for entry in range(size):
        unit = weight(rows, first + entry) * scale
        items[entry] = RareEntry(
            rows.terms[first + entry], RarePosting(<int32_t>row, <uint16_t>(unit * WEIGHT_STEPS + 1.001), 0)
        )
        reaches[index.rarity[items[entry].term]] += <int64_t>(unit * unit * SQUARE_STEPS) + 1
        squares[items[entry].term & (SKETCH_BYTES - 1)] += <float>(unit * unit)
    for i in range(RARITIES):
        total += reaches[i]
        reaches[i] = total
    for entry in range(size):
        total = min(reaches[index.rarity[items[entry].term]] // (SQUARE_STEPS // REACHES), REACHES - 1) + 1
        entries.items[kept] = items[entry]
        entries.items[kept].posting.reach = <uint16_t>total
        kept += total >= least
    entries.count = kept
    for i in range(SKETCH_BYTES):
        sketch[i] = <uint8_t>(sqrtf(squares[i]) * margin) + (squares[i] > 0)
    return 0


cdef inline double list_prefixes(
    Prefixes* index, Arena* arena, Arena* temporary, RareEntries* entries, const Vectors* rows
) except -1 nogil:
    """Build the index, whose `rarity` and `limit` are set. Returns an estimate of a query's nanoseconds."""
    cdef int64_t reach_starts[REACHES + 2]
    cdef int64_t end = 0, size
    cdef Py_ssize_t i
    cdef double pairs = 0
    index.sketches = <uint8_t*>allocate(arena, rows.count * SKETCH_BYTES)
    index.starts = <int64_t*>allocate(arena, rows.term_count * sizeof(int64_t))
    for i in range(rows.count):
        allow_interrupt(i)
        add_prefix(entries, index.sketches + i * SKETCH_BYTES, index, rows, i)

    cdef RareEntry* by_reach = <RareEntry*>allocate_mapped(temporary, entries.count * sizeof(RareEntry))
    memset(reach_starts, 0, sizeof(reach_starts))
    for i in range(entries.count):
        allow_interrupt(i, ENTRIES)
        reach_starts[entries.items[i].posting.reach + 1] += 1
        index.starts[entries.items[i].term] += 1
    for i in range(REACHES):
        reach_starts[i + 1] += reach_starts[i]
    for i in range(entries.count):
        allow_interrupt(i, ENTRIES)
        by_reach[reach_starts[entries.items[i].posting.reach]] = entries.items[i]
        reach_starts[entries.items[i].posting.reach] += 1

    for i in range(rows.term_count):
        size = index.starts[i]
        if size:  # empty lists share the first end mark
            end += size + 1
            index.starts[i], pairs = end, pairs + <double>size * size
    index.lists = <RarePosting*>allocate_mapped(arena, (end + 1) * sizeof(RarePosting))
    for i in range(entries.count):
        allow_interrupt(i, ENTRIES)
        index.starts[by_reach[i].term] -= 1
        index.lists[index.starts[by_reach[i].term]] = by_reach[i].posting
    return 1000 + (20 * entries.count + 0.7 * pairs) / max(rows.count, 1)


cdef struct Walk:
    uint32_t* sums  # by document; those up to `base` count as 0, so that none needs clearing
    uint32_t base
    int32_t* hits  # has room for each document, and one more
    RareEntries entries


cdef inline Py_ssize_t add_rare_terms(const Prefixes* index, Walk* walk, uint32_t enough) noexcept nogil:
    """Walk the lists of `walk.entries`, and return how many documents' sums came to `enough`."""
    cdef const RareEntry* entries = walk.entries.items
    cdef const RarePosting* posting
    cdef uint32_t* sums = walk.sums
    cdef int32_t* hits = walk.hits
    cdef uint32_t base = walk.base, bar = base + enough, before, after, scale
    cdef Py_ssize_t i, count = 0
    cdef float product = index.limit * index.limit * REACHES * REACHES
    cdef int least
    for i in range(walk.entries.count):
        prefetch(index.lists + index.starts[entries[i].term])
    for i in range(walk.entries.count):
        posting, scale = index.lists + index.starts[entries[i].term], entries[i].posting.weight
        least = max(<int>(product / entries[i].posting.reach), 1)
        while posting.reach >= least:
            before = max(sums[posting.document], base)
            after = before + (scale * posting.weight >> 16) + 1
            sums[posting.document], hits[count] = after, posting.document
            count += (before < bar) & (after >= bar)
            posting += 1
    return count


cdef inline int walk_prefixes(
    const Search* search, const Prefixes* index, Walk* walk, Query* query
) except -1 nogil:
    cdef uint8_t sketch[SKETCH_BYTES]
    cdef uint16_t products[SKETCHES_AT_ONCE]
    cdef float one = <float>WEIGHT_STEPS * WEIGHT_STEPS / 65536, sum, most
    cdef Py_ssize_t i, start = 0, size, hit_count, count = 0
    walk.entries.count = 0
    add_prefix(&walk.entries, sketch, index, search.queries, query.row)
    # Each product is too high by under three steps.
    cdef int64_t excess = 3 * walk.entries.count, span = 65536 + excess
    if walk.base + span > UINT32_MAX:
        memset(walk.sums, 0, search.documents.count * sizeof(uint32_t))
        walk.base = 0
    hit_count = add_rare_terms(index, walk, max(<uint32_t>((query.shortlist.floor - index.limit) * one), 1))
    for i in range(hit_count):
        walk.hits[count] = walk.hits[i]
        count += walk.hits[i] >= query.lowest
    while start < count:
        size = min(count - start, <Py_ssize_t>SKETCHES_AT_ONCE)
        multiply_sketches(search.simd, sketch, index.sketches, walk.hits + start, size, products)
        for i in range(size):
            most = (products[i] + 1) * <float>(1.0 / SKETCH_STEPS / SKETCH_STEPS)
            if most >= query.shortlist.floor:
                sum = walk.sums[walk.hits[start + i]] - walk.base
                most = min(most, sum / one + index.limit)
                consider(search, query, walk.hits[start + i], (sum - excess) / one, most)
        start += size
    walk.base += <uint32_t>span
    return 0
