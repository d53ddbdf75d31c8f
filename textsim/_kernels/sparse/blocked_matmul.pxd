"""Shortlists the matches of many queries at once, from a blocked product of 16-bit unit vectors.

Common terms multiply a dense block of 64 queries; rare ones go through the posting lists of one tile of
documents, so that everything stays in the cache. Among the documents themselves each pair is summed once
and offered to both. A row that 16 bits cannot settle is left unsure, for the sweep to search again.
"""

from libc.stdint cimport INT16_MAX, int16_t, int32_t, int64_t, uint16_t, uint32_t, uint64_t

from textsim._kernels.common.arena cimport Arena, allocate
from textsim._kernels.common.simd cimport lowest_bit
from textsim._kernels.sparse.candidates cimport Shortlist
from textsim._kernels.sparse.quantize cimport STEPS, Head, Packed, Slot, slack
from textsim._kernels.sparse.query cimport ALL, LATER, OTHERS, Search, offer_cosine


cdef extern from "sparse/blocked_matmul_simd.h" nogil:
    enum:
        BATCH_LANES
        TILE_DOCUMENTS
        ZERO
        MOST_ROWS
        LIST_OVERREAD

    ctypedef struct Segment:
        uint32_t start, size

    ctypedef struct TileLists:
        Segment* segments
        uint16_t* places
        uint16_t* weights

    ctypedef struct TileHeads:
        const Head* heads
        const int64_t* offsets
        const int16_t* bars

    ctypedef struct HitRow:
        int16_t sums[64]
        uint64_t over_lane_bar, over_own_bar
        int64_t document

    void add_tails(int level, uint16_t* sums, const TileLists* lists, const int32_t* terms,
                   const uint16_t* weights, const int64_t* offsets, int lanes)
    int add_heads(int level, uint16_t* sums, const TileHeads* tile, const uint16_t* block,
                  const int16_t* lane_bars, int* start, int stop, HitRow* rows)


cdef enum:
    MOST_TIES = 256  # a shortlist this much longer than its k is given up, to keep memory linear
    GIVEN_UP = 2  # the floor of such a list


cdef struct Product:
    Search search
    Packed queries, documents
    Py_ssize_t column_count
    Shortlist* shortlists  # by query slot
    int16_t* bars  # by query slot: the highest sum that cannot reach its floor
    int16_t* document_bars  # the same array among OTHERS, and otherwise out of reach


cdef inline int32_t steps_short(const Product* product, Py_ssize_t slot) noexcept nogil:
    """A sum that is too low for a query's floor; -1 if even 0 may not be."""
    cdef const Slot* own = product.queries.slots + slot
    cdef uint32_t lightest = own.lightest * product.documents.lightest
    cdef int32_t steps = <int32_t>(product.shortlists[slot].floor * (STEPS - 2))
    return max(steps - slack(steps, own.size, lightest), 0 if lightest >> 16 else -1)


cdef inline void set_bar(const Product* product, Py_ssize_t slot) noexcept nogil:
    product.bars[slot] = <int16_t>(min(max(steps_short(product, slot), 0), <int32_t>STEPS) - ZERO)


cdef inline Shortlist* sure_shortlist(const Product* product, Py_ssize_t row) noexcept nogil:
    """A row's list, or NULL if it was given up or a sum that was rounded down to 0 might belong in it."""
    cdef Py_ssize_t slot = product.queries.slot_of[row]
    if not product.queries.slots[slot].size:
        return product.shortlists + slot
    if product.shortlists[slot].floor == GIVEN_UP or steps_short(product, slot) < 0:
        return NULL
    return product.shortlists + slot


cdef inline int open_shortlists(Product* product, Arena* arena, float floor, Py_ssize_t k) except -1 nogil:
    cdef Py_ssize_t slot, count = product.queries.count
    cdef float* best = <float*>allocate(arena, count * k * sizeof(float))
    product.bars = <int16_t*>allocate(arena, (count + BATCH_LANES) * sizeof(int16_t))
    product.document_bars = product.bars
    product.shortlists = <Shortlist*>allocate(arena, count * sizeof(Shortlist))
    for slot in range(count):
        product.shortlists[slot] = Shortlist(NULL, 0, 0, floor, k, best + slot * k)
        set_bar(product, slot)
    if product.search.among != OTHERS:
        product.document_bars = <int16_t*>allocate(arena, product.documents.count * sizeof(int16_t))
        for slot in range(product.documents.count):
            product.document_bars[slot] = INT16_MAX
    return 0


cdef inline int take_hit(
    const Product* product, Py_ssize_t slot, const Slot* other, int16_t sum
) except -1 nogil:
    cdef Shortlist* shortlist = product.shortlists + slot
    cdef const Slot* own = product.queries.slots + slot
    cdef float floor = shortlist.floor
    cdef int32_t steps = sum + <int>ZERO
    cdef int32_t lacking = slack(steps, min(own.size, other.size), own.lightest * other.lightest)
    cdef float least = steps * <float>(1.0 / STEPS), most = (steps + lacking) * <float>(1.0 / (STEPS - 2))
    offer_cosine(&product.search, shortlist, own.row, other.row, least, most)
    if shortlist.k and shortlist.count > 4 * shortlist.k + MOST_TIES:
        shortlist.floor = GIVEN_UP
    if shortlist.floor != floor:
        set_bar(product, slot)
    return 0


cdef inline Py_ssize_t take_row(
    const Product* product, const HitRow* row, Py_ssize_t batch, Py_ssize_t tile
) except -1 nogil:
    """Offer a document's hits to their shortlists, and return their number."""
    cdef Py_ssize_t document = tile + row.document, slot, count = 0
    cdef const Slot* slots = product.documents.slots
    cdef uint64_t earlier = ~(<uint64_t>0), lanes
    cdef int lane
    if product.search.among != ALL and document - batch < BATCH_LANES:
        earlier = ((<uint64_t>1) << (document - batch)) - 1
    lanes = row.over_lane_bar & earlier
    while lanes:
        lane, lanes, count = lowest_bit(lanes), lanes & (lanes - 1), count + 1
        slot = batch + lane
        if product.search.among == LATER and slots[document].row < slots[slot].row:
            take_hit(product, document, slots + slot, row.sums[lane])
        else:
            take_hit(product, slot, slots + document, row.sums[lane])
    lanes = row.over_own_bar & earlier
    while lanes:
        lane, lanes = lowest_bit(lanes), lanes & (lanes - 1)
        take_hit(product, document, slots + batch + lane, row.sums[lane])
    return count


cdef inline void invert_tile(TileLists* lists, const Packed* side, Py_ssize_t tile, int size) noexcept nogil:
    """Fill the lists, whose segments are all empty, with the rare terms of `size` slots from `tile`."""
    cdef int64_t entry
    cdef uint32_t end = 0
    cdef Segment* segment
    cdef int document
    for entry in range(side.tail_offsets[tile], side.tail_offsets[tile + size]):
        lists.segments[side.tail_terms[entry]].size += 1
    for document in range(size):
        for entry in range(side.tail_offsets[tile + document], side.tail_offsets[tile + document + 1]):
            segment = lists.segments + side.tail_terms[entry]
            # A list fills from its end. Place 0 stays unused, so that a start of 0 marks a list not yet met.
            end += segment.size * (segment.start == 0)
            segment.start = segment.start - 1 if segment.start else end
            lists.places[segment.start] = document * BATCH_LANES
            lists.weights[segment.start] = side.tail_weights[entry]


cdef inline void fill_block(
    uint16_t* block, const Packed* side, Py_ssize_t batch, int lanes, uint16_t mask
) noexcept nogil:
    """Write a batch's weights for the common terms. A mask of 0 clears them again."""
    cdef int64_t entry
    cdef int lane
    for lane in range(lanes):
        for entry in range(side.head_offsets[batch + lane], side.head_offsets[batch + lane + 1]):
            block[side.heads[entry].column * BATCH_LANES + lane] = side.heads[entry].weight & mask


cdef inline void reset_sums(uint16_t* sums, int documents) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(documents * BATCH_LANES // 4):
        (<uint64_t*>sums)[i] = 0x0001000100010001ULL * ZERO


cdef struct Workspace:
    TileLists lists
    uint16_t* sums
    uint16_t* block
    HitRow* rows


cdef inline Py_ssize_t multiply_batch(
    const Product* product, const Workspace* space, Py_ssize_t batch, Py_ssize_t tile, int size
) except -1 nogil:
    cdef const Packed* queries = &product.queries
    cdef int lanes = <int>min(queries.count - batch, <Py_ssize_t>BATCH_LANES), count, i
    cdef int start = 0 if product.search.among == ALL else <int>max(batch - tile, 0)
    cdef Py_ssize_t hits = 0
    cdef TileHeads heads = TileHeads(
        product.documents.heads, product.documents.head_offsets + tile, product.document_bars + tile
    )
    add_tails(product.search.simd, space.sums, &space.lists, queries.tail_terms, queries.tail_weights,
              queries.tail_offsets + batch, lanes)
    reset_sums(space.sums, start)
    fill_block(space.block, queries, batch, lanes, 0xFFFF)
    while start < size:
        count = add_heads(product.search.simd, space.sums, &heads, space.block, product.bars + batch,
                          &start, size, space.rows)
        for i in range(count):
            hits += take_row(product, space.rows + i, batch, tile)
    fill_block(space.block, queries, batch, lanes, 0)
    return hits


cdef inline Py_ssize_t multiply(
    const Product* product,
    Arena* arena,
    Segment* segments,
    Py_ssize_t query_start,
    Py_ssize_t query_stop,
    Py_ssize_t start,
    Py_ssize_t stop,
) except -1 nogil:
    """Multiply two ranges of slots, and count the hits. `segments` has a zero a term, before and after."""
    cdef const int64_t* offsets = product.documents.tail_offsets
    cdef Py_ssize_t tile = start, batch, hits = 0, room = offsets[stop] - offsets[start] + 1 + LIST_OVERREAD
    cdef int64_t entry
    cdef int size
    cdef Workspace space
    space.lists.segments, space.lists.places = segments, <uint16_t*>allocate(arena, 2 * room)
    space.lists.weights = <uint16_t*>allocate(arena, 2 * room)
    space.sums = <uint16_t*>allocate(arena, 2 * BATCH_LANES * TILE_DOCUMENTS)
    space.block = <uint16_t*>allocate(arena, 2 * BATCH_LANES * product.column_count)
    space.rows = <HitRow*>allocate(arena, MOST_ROWS * sizeof(HitRow))
    reset_sums(space.sums, TILE_DOCUMENTS)
    while tile < stop:
        size = <int>min(stop - tile, <Py_ssize_t>TILE_DOCUMENTS)
        invert_tile(&space.lists, &product.documents, tile, size)
        batch = query_start
        while batch < query_stop and (product.search.among == ALL or batch < tile + size):
            hits += multiply_batch(product, &space, batch, tile, size)
            batch += BATCH_LANES
        for entry in range(offsets[tile], offsets[tile + size]):
            segments[product.documents.tail_terms[entry]] = Segment(0, 0)
        tile += size
    return hits
