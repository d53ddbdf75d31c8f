"""Finds the candidates on the shelves for a batch of queries of one length.

Shelves are visited nearest length first, until none can hold a match. A shelf's segments name the candidates
if it has any and they name few. Otherwise the tallies sift out the items with too few characters in common,
and the batch shares each run of tiles while it is in the cache.

Invariant: an item is passed over only if `bounds.pxd` shows that it cannot beat the query's bar.
"""

from libc.stdint cimport uint64_t

from textsim._kernels.common.interrupt cimport poll_interrupt
from textsim._kernels.common.simd cimport lowest_bit, prefetch
from textsim._kernels.string_index.bitsliced cimport MOST_SIFTED_MISSES, TILE, TILE_WORDS, Lanes, Letter, sift
from textsim._kernels.string_index.bounds cimport Bounds
from textsim._kernels.string_index.cost_model cimport STEP_COST, sift_cost
from textsim._kernels.string_index.length_buckets cimport Shelf
from textsim._kernels.string_index.pass_join_probe cimport probe_segments
from textsim._kernels.string_index.query cimport Query, padded_tallies, spell_query
from textsim._kernels.string_index.verify cimport BATCH, Scan, bounds_from, score_tile

cdef enum:
    MOST_TILES_AT_ONCE = 64
    CACHED_COLUMNS = 384  # a column takes 1 KB


cdef inline uint64_t keep_common(
    Scan* scan, Query* query, const Shelf* shelf, Py_ssize_t common, Py_ssize_t first, int tiles, Lanes* kept
) noexcept nogil:
    """Set `kept` to the items that may have `common` of the query's characters, and return a bit for each
    tile that has any."""
    cdef Py_ssize_t word, left, misses = query.text.size - common - query.unmatched
    if shelf.is_sliced and query.is_sliced and misses < min(query.tally_count, MOST_SIFTED_MISSES + 1):
        if misses < 0:
            return 0
        return sift(scan.level, query.tallies, padded_tallies(query), misses, first, tiles, kept)
    for word in range(tiles * TILE_WORDS):
        left = shelf.items - (first - shelf.first_tile) * TILE - 64 * word
        kept[word // TILE_WORDS].word[word % TILE_WORDS] = ~0ULL if left >= 64 else (1ULL << max(left, 0)) - 1
    return ~0ULL >> (64 - tiles)


cdef inline uint64_t demand_prefix(
    Scan* scan, Query* query, const Shelf* shelf, Py_ssize_t first, int tiles, Lanes* kept, uint64_t live
) noexcept nogil:
    """Items that start with another character get no bonus from Winkler, so they need more in common."""
    cdef Lanes[MOST_TILES_AT_ONCE] closer
    cdef uint64_t has_closer = keep_common(
        scan, query, shelf, query.bounds.common_without_prefix, first, tiles, closer
    )
    cdef uint64_t left, starts_alike, waiting = live
    cdef const Lanes* column
    cdef Letter letter = query.letters[0]
    cdef int tile, word
    while waiting:
        tile = lowest_bit(waiting)
        waiting &= waiting - 1
        column = scan.index.tiles[first + tile].columns
        left = 0
        for word in range(TILE_WORDS):
            starts_alike = column[letter.low // sizeof(Lanes)].word[word]
            starts_alike &= column[letter.high // sizeof(Lanes)].word[word]
            kept[tile].word[word] &= starts_alike | (closer[tile].word[word] if has_closer else 0)
            left |= kept[tile].word[word]
        live ^= <uint64_t>(left == 0) << tile
    return live


cdef inline int scan_tiles(
    Scan* scan, Query* query, const Shelf* shelf, Py_ssize_t first, Py_ssize_t stop
) except -1 nogil:
    cdef Lanes[MOST_TILES_AT_ONCE] kept
    while scan.index.tiles[first].latest <= query.after:
        first += 1
        if first == stop:
            return 0
    cdef const Bounds* bounds = bounds_from(scan, query, shelf, scan.index.tiles[first].earliest)
    if not bounds.reachable:
        return 0
    cdef int tile, tiles = stop - first
    cdef uint64_t live = keep_common(scan, query, shelf, bounds.common, first, tiles, kept)
    if live and bounds.common_without_prefix > bounds.common and shelf.is_sliced and query.is_sliced:
        live = demand_prefix(scan, query, shelf, first, tiles, kept, live)
    while live:
        tile = lowest_bit(live)
        live &= live - 1
        score_tile(scan, query, shelf, first + tile, kept + tile)
    return poll_interrupt(&scan.workspace.work, sift_cost(query.tally_count if query.is_sliced else 0, tiles) // STEP_COST)


cdef inline int scan_shelf(Scan* scan, Query** queries, int count, const Shelf* shelf) except -1 nogil:
    """Return whether any query could have a match this far from its own length."""
    cdef Py_ssize_t first = shelf.first_tile, stop = first + shelf.tiles
    cdef Py_ssize_t step = min(CACHED_COLUMNS // (shelf.longest + 1) + 1, MOST_TILES_AT_ONCE)
    cdef Query* sifted[BATCH]
    cdef int i, left = 0
    cdef bint reachable = False
    for i in range(count):
        if bounds_from(scan, queries[i], shelf, 0).reachable:
            reachable = True
            sifted[left] = queries[i]
            left += scan.segments == NULL or not probe_segments(scan, queries[i], shelf)
    while left and first < stop:
        for i in range(left):
            scan_tiles(scan, sifted[i], shelf, first, min(first + step, stop))
        first += step
    return reachable


cdef inline int scan_batch(Scan* scan, Query** queries, int most) except -1 nogil:
    """Search for the first query and some of the same length after it. Return how many."""
    cdef const Shelf* shelves = scan.index.shelves
    cdef Py_ssize_t below, above = 0, end = scan.index.count, m = queries[0].text.size
    cdef int i, count = 0
    while count < min(most, BATCH) and queries[count].text.size == m:
        prefetch(queries[count].text.data)
        count += 1
    for i in range(count):
        spell_query(queries[i], scan.index, scan.seen, &scan.spellings[i])
    poll_interrupt(&scan.workspace.work, count * (end + BATCH))
    while above < end and shelves[above].longest < m:
        above += 1
    below = above - 1
    while below >= 0 or above < end:
        if below < 0 or (above < end and shelves[above].shortest - m <= m - shelves[below].longest):
            above = above + 1 if scan_shelf(scan, queries, count, shelves + above) else end
        else:
            below = below - 1 if scan_shelf(scan, queries, count, shelves + below) else -1
    return count
