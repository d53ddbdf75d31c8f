"""Finds the candidates in the length buckets for a batch of queries of one length.

Buckets are visited nearest length first, until none can hold a match. Pass-Join finds a bucket's candidates
if it has a segment table and they are few. Otherwise the count filter adds up the query's count bitmaps, and
drops the items with too few characters in common. The batch shares each run of tiles in the cache.

Invariant: an item is passed over only if `bounds.pxd` shows that it cannot meet the query's cutoff.
"""

from libc.stdint cimport uint64_t

from ..common.interrupt cimport poll_interrupt
from ..common.simd cimport lowest_bit, prefetch
from .bitsliced cimport MOST_COUNTED_MISSES, TILE_ITEMS, TILE_WORDS, ClassRows, TileBits, filter_by_count
from .cost_model cimport STEP_CYCLES, count_filter_cycles
from .length_buckets cimport LengthBucket
from .pass_join_probe cimport probe_segments
from .query cimport (
    COUNT_FILTER, ENCODED_QUERIES, QUERY_BATCH, SearchState, StringQuery, encode_query, padded_bitmap_count,
)
from .verify cimport update_bounds, verify_tile

cdef enum:
    MOST_RUN_TILES = 64  # so that one word has a bit for each
    CACHED_COLUMNS = 384  # a tile's column takes 1 KB


cdef inline uint64_t keep_common(
    SearchState* state, StringQuery* query, const LengthBucket* bucket,
    Py_ssize_t common, Py_ssize_t first, int tiles, TileBits* kept,
) noexcept nogil:
    """Set `kept`, of shape (tiles,), to the items that may have `common` of the query's characters.

    Return a bit for each tile that has any.
    """
    cdef Py_ssize_t word, left, misses = query.text.size - common - query.unmatched
    if bucket.is_sliced and query.is_sliced and misses < min(query.bitmap_count, MOST_COUNTED_MISSES + 1):
        if misses < 0:
            return 0
        state.routes_taken |= 1 << COUNT_FILTER
        bitmaps = padded_bitmap_count(query)
        return filter_by_count(query.count_bitmaps, bitmaps, misses, first, tiles, kept)
    for word in range(tiles * TILE_WORDS):
        left = bucket.items - (first - bucket.first_tile) * TILE_ITEMS - 64 * word
        kept[word // TILE_WORDS].word[word % TILE_WORDS] = ~0ULL if left >= 64 else (1ULL << max(left, 0)) - 1
    return ~0ULL >> (64 - tiles)


cdef inline uint64_t filter_by_initial(
    SearchState* state, StringQuery* query, const LengthBucket* bucket,
    Py_ssize_t first, int tiles, TileBits* kept, uint64_t live,
) noexcept nogil:
    """Items that start with another character get no bonus from Winkler, so they need more in common."""
    cdef TileBits[MOST_RUN_TILES] closer
    cdef Py_ssize_t common = query.bounds.common_without_prefix
    cdef uint64_t has_closer = keep_common(state, query, bucket, common, first, tiles, closer)
    cdef uint64_t left, starts_alike, waiting = live
    cdef const TileBits* column
    cdef ClassRows initial = query.classes[0]
    cdef int tile, word
    while waiting:
        tile = lowest_bit(waiting)
        waiting &= waiting - 1
        column = state.index.tiles[first + tile].columns
        left = 0
        for word in range(TILE_WORDS):
            starts_alike = column[initial.low // sizeof(TileBits)].word[word]
            starts_alike &= column[initial.high // sizeof(TileBits)].word[word]
            kept[tile].word[word] &= starts_alike | (closer[tile].word[word] if has_closer else 0)
            left |= kept[tile].word[word]
        live ^= <uint64_t>(left == 0) << tile
    return live


cdef inline int search_tiles(
    SearchState* state, StringQuery* query, const LengthBucket* bucket, Py_ssize_t first, Py_ssize_t stop
) except -1 nogil:
    cdef TileBits[MOST_RUN_TILES] kept
    while state.index.tiles[first].latest <= query.after:
        first += 1
        if first == stop:
            return 0
    bounds = update_bounds(state, query, bucket, state.index.tiles[first].earliest)
    if not bounds.reachable:
        return 0
    cdef int tile, tiles = stop - first, bitmaps = query.bitmap_count if query.is_sliced else 0
    cdef uint64_t live = keep_common(state, query, bucket, bounds.common, first, tiles, kept)
    if live and bounds.common_without_prefix > bounds.common and bucket.is_sliced and query.is_sliced:
        live = filter_by_initial(state, query, bucket, first, tiles, kept, live)
    while live:
        tile = lowest_bit(live)
        live &= live - 1
        verify_tile(state, query, bucket, first + tile, kept + tile)
    return poll_interrupt(&state.workspace.work, count_filter_cycles(bitmaps, tiles) // STEP_CYCLES)


cdef inline int search_bucket(
    SearchState* state, StringQuery** queries, int count, const LengthBucket* bucket
) except -1 nogil:
    """Return whether any query could have a match this far from its own length."""
    cdef Py_ssize_t first = bucket.first_tile, stop = first + bucket.tiles
    cdef Py_ssize_t step = min(CACHED_COLUMNS // (bucket.longest + 1) + 1, MOST_RUN_TILES)
    cdef StringQuery* waiting[QUERY_BATCH]
    cdef int i, left = 0
    for i in range(count):
        if update_bounds(state, queries[i], bucket, 0).reachable:
            waiting[left] = queries[i]
            left += 1
    cdef bint reachable = left > 0
    if reachable and state.segments != NULL:
        left = probe_segments(state, waiting, left, bucket)
    while left and first < stop:
        for i in range(left):
            search_tiles(state, waiting[i], bucket, first, min(first + step, stop))
        first += step
    return reachable


cdef inline int search_buckets(SearchState* state, StringQuery** queries, int most) except -1 nogil:
    """Search for the first query and some of the same length after it. Return how many."""
    cdef const LengthBucket* buckets = state.index.buckets
    cdef Py_ssize_t below, above = 0, end = state.index.count, m = queries[0].text.size
    cdef int i, count = 0
    while count < min(most, QUERY_BATCH) and queries[count].text.size == m:
        prefetch(queries[count].text.data)
        count += 1
    for i in range(count):
        encode_query(state, queries[i], &state.buffers[ENCODED_QUERIES + i])
    poll_interrupt(&state.workspace.work, count * (end + QUERY_BATCH))
    while above < end and buckets[above].longest < m:
        above += 1
    below = above - 1
    while below >= 0 or above < end:
        if below < 0 or (above < end and buckets[above].shortest - m <= m - buckets[below].longest):
            above = above + 1 if search_bucket(state, queries, count, buckets + above) else end
        else:
            below = below - 1 if search_bucket(state, queries, count, buckets + below) else -1
    return count
