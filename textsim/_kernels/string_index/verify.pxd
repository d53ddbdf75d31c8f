"""Scores the candidates that a filter left in one tile: one by one, or all 256 lanes at once."""

from libc.stdint cimport int64_t, uint64_t

from ..common.interrupt cimport poll_interrupt
from ..common.memory cimport ensure_aligned
from ..common.simd cimport lowest_bit
from ..distance.dispatch cimport PairScore, score_pair
from ..distance.metrics cimport DAMERAU, HAMMING, Metric, normalized_similarity, winkler_score
from ..distance.myers cimport bits_in_both
from ..text.string_view cimport Text
from . cimport bitsliced, cost_model
from .bitsliced cimport TILE_ITEMS, TILE_WORDS, TileBits, TileJob, read_counter
from .bounds cimport Cutoff, FilterBounds
from .cost_model cimport PAIR_CYCLES, STEP_CYCLES
from .distinct cimport last_position
from .length_buckets cimport LengthBucket
from .query cimport BIT_SLICED, SLICED_WORK, SearchState, StringQuery, add_match, bounds_at, least_score


cdef inline const FilterBounds* update_bounds(
    const SearchState* state, StringQuery* query, const LengthBucket* bucket, int64_t earliest
) noexcept nogil:
    """Set the query's bounds for items of the bucket, none of which comes before the position `earliest`."""
    cdef Cutoff cutoff = Cutoff(query.topk.kth_best.score, earliest > query.topk.kth_best.position)
    if (
        bucket != query.bounded_bucket
        or cutoff.score != query.bounded_cutoff.score
        or cutoff.strict != query.bounded_cutoff.strict
    ):
        query.bounds = bounds_at(state.params, query.text.size, bucket, cutoff)
        query.bounded_bucket = bucket
        query.bounded_cutoff = cutoff
    return &query.bounds


cdef inline int verify_text(
    SearchState* state, StringQuery* query, Py_ssize_t item, Text text, Py_ssize_t most_edits
) except -1 nogil:
    cdef PairScore score
    poll_interrupt(&state.workspace.work, PAIR_CYCLES // STEP_CYCLES + 2 * (query.text.size + text.size))
    score_pair(state.workspace, &state.params.metric, query.text, text, most_edits, &score)
    if score.distance > most_edits:
        return 0
    return add_match(state, query, item, score.similarity, score.distance)


cdef inline int verify_item(SearchState* state, StringQuery* query, Py_ssize_t item) except -1 nogil:
    if query.after >= 0 and last_position(state.choices, item) <= query.after:
        return 0
    return verify_text(state, query, item, state.choices.texts[item], query.bounds.edits)


cdef inline int pop_lane(TileBits* lanes, int* word) noexcept nogil:
    """Take the lowest lane out of the set, from `word` on; -1 when there is none."""
    cdef uint64_t bits
    while word[0] < TILE_WORDS:
        bits = lanes.word[word[0]]
        if bits:
            lanes.word[word[0]] = bits & (bits - 1)
            return 64 * word[0] + lowest_bit(bits)
        word[0] += 1
    return -1


cdef inline bint has_bit_slices(const Metric* metric) noexcept nogil:
    return metric.bit_parallel and metric.code not in (DAMERAU, HAMMING)


cdef inline int verify_bit_sliced(
    SearchState* state, StringQuery* query, const TileJob* job, Py_ssize_t first_item, TileBits* kept
) except -1 nogil:
    """The slices compare classes. If the query has a shared one, their scores are only upper bounds."""
    cdef const Metric* metric = &state.params.metric
    cdef bitsliced.SlicedCounter errors
    cdef bitsliced.JaroCounts counts
    cdef int lane, matches, swaps, edits = 0, word = 0, m = job.query_length, n = job.shortest
    cdef double score
    state.routes_taken |= 1 << BIT_SLICED
    if metric.has_distance:
        bitsliced.slice_distances(metric.code, job, query.bounds.edits, kept, &errors)
    else:
        bitsliced.slice_jaro(job, query.bounds.common, metric.bonus_prefix, kept, &counts)
    while True:
        lane = pop_lane(kept, &word)
        if lane < 0:
            return 0
        if job.shortest != job.longest:
            n = state.choices.texts[first_item + lane].size
        if metric.has_distance:
            edits = bitsliced.read_distance(metric.code, job, &errors, lane, n)
            if edits > query.bounds.edits:
                continue
            score = normalized_similarity(metric, edits, m, n)
        else:
            matches = job.longest - read_counter(&counts.unmatched, lane)
            # Shared classes can add swaps as well as matches.
            swaps = read_counter(&counts.out_of_order, lane) // 2 if query.is_exact else 0
            score = winkler_score(m, n, matches, swaps, read_counter(&counts.prefix, lane))
        if query.is_exact:
            add_match(state, query, first_item + lane, score, edits)
        elif score >= least_score(state.params, query.topk.kth_best.score):
            verify_item(state, query, first_item + lane)


cdef inline int verify_tile(
    SearchState* state, StringQuery* query, const LengthBucket* bucket, Py_ssize_t tile, TileBits* kept
) except -1 nogil:
    """Score the items whose lanes are in `kept`, which is used up."""
    cdef Py_ssize_t first_item = bucket.first_item + (tile - bucket.first_tile) * TILE_ITEMS
    cdef int64_t count, cycles, size, m = query.text.size, earliest = state.index.tiles[tile].earliest
    cdef int lane, word = 0
    cdef TileJob job
    if not update_bounds(state, query, bucket, earliest).reachable:
        return 0
    if has_bit_slices(&state.params.metric) and state.index.tiles[tile].columns != NULL and query.is_sliced:
        count = bits_in_both(kept.word[0], kept.word[1]) + bits_in_both(kept.word[2], kept.word[3])
        cycles = cost_model.sliced_cycles(&state.params.metric, m, bucket, query.bounds.edits)
        if cost_model.prefers_bit_slices(state.params, cycles, count, m, bucket.longest):
            poll_interrupt(&state.workspace.work, (cycles + count * PAIR_CYCLES) // STEP_CYCLES)
            size = 3 * (m + bucket.longest + 2) * sizeof(TileBits)
            work = <TileBits*>ensure_aligned(&state.buffers[SLICED_WORK], size)
            columns = state.index.tiles[tile].columns
            job = TileJob(query.classes, m, columns, bucket.shortest, bucket.longest, work)
            return verify_bit_sliced(state, query, &job, first_item, kept)
    while True:
        lane = pop_lane(kept, &word)
        if lane < 0 or not update_bounds(state, query, bucket, earliest).reachable:
            return 0
        verify_item(state, query, first_item + lane)
