"""Scores the candidates in one tile of the index against a query, and ranks those that match.

They are scored in whichever way is estimated to cost less: one at a time, or all 256 lanes at once.

Invariant: an item is passed over only if `bounds.pxd` shows that it cannot beat the query's bar.
"""

from libc.stdint cimport int64_t, uint8_t, uint64_t
from libc.stdlib cimport free

from textsim._kernels.common.interrupt cimport poll_interrupt
from textsim._kernels.common.memory cimport Buffer, ensure_capacity
from textsim._kernels.common.simd cimport lowest_bit
from textsim._kernels.distance.dispatch cimport distance
from textsim._kernels.distance.jaro_winkler cimport jaro_winkler
from textsim._kernels.distance.metrics cimport JARO_WINKLER, WINKLER_PREFIX, similarity, winkler_score
from textsim._kernels.distance.myers cimport bits_in_both
from textsim._kernels.distance.workspace cimport Workspace
from textsim._kernels.string_index.bitsliced cimport (
    TILE,
    TILE_WORDS,
    Comparison,
    Counter,
    JaroCounts,
    Lanes,
    read_counter,
    read_distance,
    slice_distances,
    slice_jaro,
)
from textsim._kernels.string_index.bounds cimport Bounds, Goal, find_bounds
from textsim._kernels.string_index.char_classes cimport CLASSES
from textsim._kernels.string_index.cost_model cimport PAIR_COST, STEP_COST, pair_cost, slice_cost
from textsim._kernels.string_index.distinct cimport ROW_STEPS, Catalog, last_position
from textsim._kernels.string_index.length_buckets cimport Shelf, Shelves, aligned
from textsim._kernels.string_index.pass_join_index cimport Segments
from textsim._kernels.string_index.query cimport Query, offer
from textsim._kernels.text.string_view cimport Text

cdef enum:
    BATCH = 32

cdef struct Goals:
    int measure
    double threshold
    double first_score  # a high score is quick to search for, so the best k are first looked for there
    Py_ssize_t max_distance, k

cdef struct Scan:  # of one thread; starts as zeros
    const Catalog* choices  # these two are NULL until the index is built
    const Shelves* index
    const Segments* segments  # for each shelf, or NULL
    const Goals* goals
    int level
    Workspace* workspace
    Buffer slice_scratch
    Buffer marks, marked_tiles  # the candidates from a shelf's segments; `marks` is zero between queries
    Buffer part, decoded  # see linear_scan.pxd
    Buffer spellings[BATCH]
    uint8_t seen[CLASSES]


cdef inline void close_scan(Scan* scan) noexcept nogil:
    cdef int i
    for i in range(BATCH):
        free(scan.spellings[i].data)
    free(scan.slice_scratch.data)
    free(scan.marks.data)
    free(scan.marked_tiles.data)
    free(scan.part.data)
    free(scan.decoded.data)


cdef inline const Bounds* bounds_from(
    const Scan* scan, Query* query, const Shelf* shelf, int64_t earliest
) noexcept nogil:
    """The bounds for a shelf's items, none of which comes before the position `earliest`."""
    cdef Goal goal
    goal.score = query.ranking.kth_best.score
    goal.strict = earliest > query.ranking.kth_best.position
    if (
        shelf != query.bounded_shelf
        or goal.score != query.bounded_goal.score
        or goal.strict != query.bounded_goal.strict
    ):
        query.bounds = find_bounds(scan.goals.measure, query.text.size, shelf, goal, scan.goals.max_distance)
        query.bounded_shelf = shelf
        query.bounded_goal = goal
    return &query.bounds


cdef inline int score_text(
    Scan* scan, Query* query, Py_ssize_t item, Text text, Py_ssize_t most_edits
) except -1 nogil:
    cdef Py_ssize_t edits
    poll_interrupt(&scan.workspace.work, PAIR_COST // STEP_COST + 2 * (query.text.size + text.size))
    if scan.goals.measure == JARO_WINKLER:
        return offer(query, scan.choices, item, jaro_winkler(scan.workspace, query.text, text))
    edits = distance(scan.workspace, scan.goals.measure, query.text, text, most_edits)
    if edits <= most_edits:
        offer(query, scan.choices, item, similarity(scan.goals.measure, edits, query.text.size, text.size))
    return 0


cdef inline int score_item(Scan* scan, Query* query, Py_ssize_t item) except -1 nogil:
    if query.after >= 0 and last_position(scan.choices, item) <= query.after:
        return 0
    return score_text(scan, query, item, scan.choices.texts[item], query.bounds.edits)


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
    cdef int lane, edits, swaps, word = 0, measure = scan.goals.measure, length = job.shortest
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
        elif score >= query.ranking.kth_best.score:
            score_item(scan, query, first_item + lane)


cdef inline int score_tile(
    Scan* scan, Query* query, const Shelf* shelf, Py_ssize_t tile, Lanes* kept
) except -1 nogil:
    cdef Py_ssize_t m = query.text.size, first_item = shelf.first_item + (tile - shelf.first_tile) * TILE
    cdef const Bounds* bounds = bounds_from(scan, query, shelf, scan.index.tiles[tile].earliest)
    cdef int lane, word = 0
    cdef int64_t count, cost
    cdef Comparison job
    if not bounds.reachable:
        return 0
    if shelf.is_sliced and query.is_sliced:
        count = bits_in_both(kept.word[0], kept.word[1]) + bits_in_both(kept.word[2], kept.word[3])
        cost = slice_cost(scan.goals.measure, m, shelf, bounds.edits)
        if cost < count * pair_cost(scan.goals.measure, m, shelf.longest):
            poll_interrupt(&scan.workspace.work, cost // STEP_COST + count * ROW_STEPS)
            spare = aligned(ensure_capacity(&scan.slice_scratch, 3 * (m + shelf.longest + 3) * sizeof(Lanes)))
            columns = scan.index.tiles[tile].columns
            job = Comparison(query.letters, m, columns, shelf.shortest, shelf.longest, spare)
            return slice_tile(scan, query, &job, first_item, kept)
    while True:
        lane = next_lane(kept, &word)
        if lane < 0 or not bounds_from(scan, query, shelf, scan.index.tiles[tile].earliest).reachable:
            return 0
        score_item(scan, query, first_item + lane)
