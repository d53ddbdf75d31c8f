"""Searches the shelves for a batch of queries of one length.

Shelves are visited nearest length first, until none can hold a match. On each, the tallies sift out the
items with too few characters in common. What is left of a tile is then scored in whichever way is
estimated to cost less: one item at a time, or all 256 at once. The batch shares each run of tiles while
it is in the cache.

Invariant: an item is passed over only if `bounds.pxd` shows that it cannot beat the query's bar.
"""

from libc.stdint cimport int64_t, uint64_t

from textsim._kernels.bounds cimport Bounds, Goal, find_bounds
from textsim._kernels.catalog cimport Catalog, last_position
from textsim._kernels.jaro cimport jaro_winkler
from textsim._kernels.measures cimport JARO_WINKLER, WINKLER_PREFIX, similarity, winkler_score
from textsim._kernels.query cimport Query, offer, padded_tallies
from textsim._kernels.scorers cimport distance
from textsim._kernels.scratch cimport Scratch, spend
from textsim._kernels.shelves cimport Shelf, Shelves
from textsim._kernels.simd cimport count_bits, lowest_bit
from textsim._kernels.slices cimport (
    MOST_SIFTED_MISSES,
    TILE,
    TILE_WORDS,
    Comparison,
    Counter,
    JaroCounts,
    Lanes,
    Letter,
    read_counter,
    read_distance,
    sift,
    slice_distances,
    slice_jaro,
)
from textsim._kernels.text cimport Text

cdef enum:
    MOST_TILES_AT_ONCE = 64
    CACHED_COLUMNS = 384  # a column takes 1 KB

# Rough costs in processor cycles.
cdef enum:
    CELL_COST = 3
    COLUMN_COST = 12
    PAIR_COST = 150
    WORD_COST = 7
    STEP_COST = 4  # of a step that `spend` counts

cdef struct Scan:
    const Catalog* choices
    const Shelves* index
    int measure, level
    Py_ssize_t max_distance
    Scratch* scratch
    Lanes* slice_scratch


cdef inline const Bounds* bounds_from(
    const Scan* scan, Query* query, const Shelf* shelf, int64_t earliest
) noexcept nogil:
    """The bounds for a shelf's items, none of which comes before the position `earliest`."""
    cdef Goal goal
    goal.score = query.ranking.bar.score
    goal.strict = earliest > query.ranking.bar.position
    if (
        shelf != query.bounded_shelf
        or goal.score != query.bounded_goal.score
        or goal.strict != query.bounded_goal.strict
    ):
        query.bounds = find_bounds(scan.measure, query.text.size, shelf, goal, scan.max_distance)
        query.bounded_shelf = shelf
        query.bounded_goal = goal
    return &query.bounds


cdef inline int64_t pair_cost(Py_ssize_t m, Py_ssize_t n) noexcept nogil:
    return PAIR_COST + <int64_t>WORD_COST * max(m, n) * (min(m, n) // 64 + 1)


cdef inline int score_item(Scan* scan, Query* query, Py_ssize_t item) except -1 nogil:
    cdef Text text = scan.choices.texts[item]
    cdef Py_ssize_t edits
    if query.after >= 0 and last_position(scan.choices, item) <= query.after:
        return 0
    spend(scan.scratch, (PAIR_COST + WORD_COST * (query.text.size + text.size)) // STEP_COST)
    if scan.measure == JARO_WINKLER:
        return offer(query, scan.choices, item, jaro_winkler(scan.scratch, query.text, text))
    edits = distance(scan.scratch, scan.measure, query.text, text, query.bounds.edits)
    if edits <= query.bounds.edits:
        offer(query, scan.choices, item, similarity(scan.measure, edits, query.text.size, text.size))
    return 0


cdef inline int next_lane(Lanes* lanes, int* word) noexcept nogil:
    """Take the lowest lane out of the set, from `word` on; -1 when there is none."""
    cdef uint64_t bits
    while word[0] < TILE_WORDS:
        bits = lanes.word[word[0]]
        if bits:
            lanes.word[word[0]] = bits & (bits - 1)
            return 64 * word[0] + lowest_bit(bits)
        word[0] += 1
    return -1


cdef inline int slice_tile(
    Scan* scan, Query* query, const Comparison* job, Py_ssize_t first_item, Lanes* kept
) except -1 nogil:
    cdef Counter errors
    cdef JaroCounts counts
    cdef int lane, edits, swaps, word = 0, measure = scan.measure, length = job.shortest
    cdef double score
    if measure == JARO_WINKLER:
        slice_jaro(scan.level, job, query.bounds.common, WINKLER_PREFIX, kept, &counts)
    else:
        slice_distances(scan.level, measure, job, query.bounds.edits, kept, &errors)
    while True:
        lane = next_lane(kept, &word)
        if lane < 0:
            return 0
        if job.shortest != job.longest:
            length = scan.choices.texts[first_item + lane].size
        if measure == JARO_WINKLER:
            # Shared classes can add swaps as well as matches.
            swaps = read_counter(&counts.out_of_order, lane) // 2 if query.is_exact else 0
            score = winkler_score(
                job.query_length,
                length,
                job.longest - read_counter(&counts.unmatched, lane),
                swaps,
                read_counter(&counts.prefix, lane),
            )
        else:
            edits = read_distance(measure, job, &errors, lane, length)
            if edits > query.bounds.edits:
                continue
            score = similarity(measure, edits, job.query_length, length)
        if query.is_exact:
            offer(query, scan.choices, first_item + lane, score)
        elif score >= query.ranking.bar.score:
            score_item(scan, query, first_item + lane)


cdef inline int score_tile(
    Scan* scan, Query* query, const Shelf* shelf, Py_ssize_t tile, Lanes* kept
) except -1 nogil:
    cdef Py_ssize_t m = query.text.size, first_item = shelf.first_item + (tile - shelf.first_tile) * TILE
    cdef const Bounds* bounds = bounds_from(scan, query, shelf, scan.index.tiles[tile].earliest)
    cdef int lane, word = 0, count = 0
    cdef int64_t band, cost
    cdef Comparison job
    if not bounds.reachable:
        return 0
    if shelf.is_sliced and query.is_sliced:
        for lane in range(TILE_WORDS):
            count += count_bits(kept.word[lane])
        band = m
        if scan.measure != JARO_WINKLER:
            band = min(m, bounds.edits + shelf.longest - shelf.shortest + 1)
        cost = shelf.longest * (band * CELL_COST + COLUMN_COST)
        if cost < count * pair_cost(m, shelf.longest):
            spend(scan.scratch, cost // STEP_COST)
            columns = scan.index.tiles[tile].columns
            job = Comparison(query.letters, m, columns, shelf.shortest, shelf.longest, scan.slice_scratch)
            return slice_tile(scan, query, &job, first_item, kept)
    while True:
        lane = next_lane(kept, &word)
        if lane < 0 or not bounds_from(scan, query, shelf, scan.index.tiles[tile].earliest).reachable:
            return 0
        score_item(scan, query, first_item + lane)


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
    return spend(scan.scratch, tiles * (2 * query.tally_count + COLUMN_COST) // STEP_COST)


cdef inline int scan_shelf(Scan* scan, Query** queries, int count, const Shelf* shelf) except -1 nogil:
    """Return whether any query could have a match this far from its own length."""
    cdef Py_ssize_t first = shelf.first_tile, stop = first + shelf.tiles
    cdef Py_ssize_t step = min(CACHED_COLUMNS // (shelf.longest + 1) + 1, MOST_TILES_AT_ONCE)
    cdef int i
    for i in range(count):
        if bounds_from(scan, queries[i], shelf, 0).reachable:
            break
    else:
        return False
    while first < stop:
        for i in range(count):
            scan_tiles(scan, queries[i], shelf, first, min(first + step, stop))
        first += step
    return True


cdef inline int scan_index(Scan* scan, Query** queries, int count) except -1 nogil:
    cdef const Shelf* shelves = scan.index.shelves
    cdef Py_ssize_t below, above = 0, end = scan.index.count, m = queries[0].text.size
    while above < end and shelves[above].longest < m:
        above += 1
    below = above - 1
    while below >= 0 or above < end:
        if below < 0 or (above < end and shelves[above].shortest - m <= m - shelves[below].longest):
            above = above + 1 if scan_shelf(scan, queries, count, shelves + above) else end
        else:
            below = below - 1 if scan_shelf(scan, queries, count, shelves + below) else -1
    return 0
