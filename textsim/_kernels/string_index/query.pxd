"""What a search works on: its parameters, each thread's state, and each query with its hits so far."""

from cpython.object cimport PyObject
from libc.stdint cimport int64_t, uint8_t, uint64_t

from ..common.memory cimport Buffer, ensure_capacity
from ..common.topk cimport Hit, TopK, add_hit, beats, count_work, set_least_score
from ..distance.metrics cimport Metric
from ..distance.workspace cimport Workspace
from ..text.string_view cimport Text, point_at
from .bitsliced cimport BITMAP_STEP, LONGEST_SLICED, NIBBLE_ROWS, ClassRows, TileBits
from .bounds cimport Cutoff, FilterBounds, find_bounds
from .char_classes cimport CLASSES, class_in
from .distinct cimport DistinctStrings
from .length_buckets cimport MOST_COUNTED, BucketIndex, LengthBucket
from .pass_join_index cimport LONGEST_SEGMENTED, SegmentTable
from .ratio_tables cimport RatioTables
from .segment_cuts cimport MOST_SEGMENTS

cdef enum:
    QUERY_BATCH = 32  # queries of one length that read the tiles together
    MOST_QUERY_BITMAPS = 256

cdef enum Route:  # in the order of ROUTES in string_index.pyx
    CHEAPEST
    LINEAR_SCAN
    MATRIX
    COUNT_FILTER
    BIT_SLICED
    PASS_JOIN

# A thread's buffers.
cdef enum:
    SLICED_WORK
    MARKS  # a bit for each item of a bucket; all zero between queries
    MARKED_TILES
    CHOICE_BLOCK
    DECODED_CHOICES
    RATIO_BOUNDS  # these two are for ratio_search.pxd
    RATIO_QUERY
    ENCODED_QUERIES  # the first of QUERY_BATCH
    SEARCH_BUFFERS = ENCODED_QUERIES + QUERY_BATCH

# One pass over the queries that lack their best k. All but the last look only for matches that are quick to
# find: see rounds.pxd.
cdef struct Round:
    Py_ssize_t edits  # if not 0, the round's cutoff is about so many edits from each query
    double rank  # or else this
    Py_ssize_t shortest  # query that takes part
    bint is_last
    Py_ssize_t fewest_edits  # earlier rounds have shown that no match has fewer

cdef struct SearchParams:  # shared by all threads
    Metric metric
    double threshold
    Round round
    Py_ssize_t max_distance, k
    bint by_edits  # a hit's rank is then `rank_of_edits`, and not its score
    bint show_ties  # `k` then counts one more hit, which is wanted only if it ties with the one before it
    Route route  # tests force one
    PyObject* score_block  # borrowed; see matrix.pxd

cdef struct SearchState:  # of one thread; starts as zeros
    const SearchParams* params
    const DistinctStrings* choices  # NULL until the tables are built. Then choices are items, not positions
    const BucketIndex* index  # likewise
    const RatioTables* ratios  # likewise, and for other metrics than the ratios
    const SegmentTable* segments  # shape (index.count,), or NULL
    int routes_taken  # a bit for each Route
    Workspace* workspace
    Buffer buffers[SEARCH_BUFFERS]
    uint8_t class_counts[CLASSES]  # all zero between queries

cdef struct StringQuery:
    Text text
    int64_t position  # of its first copy
    int64_t after  # only later positions count
    TopK topk  # whose scores are ranks

    bint is_sliced  # whether the next fields are set
    bint is_exact  # whether equal classes mean equal characters
    ClassRows* classes  # shape (text.size,)
    const TileBits** count_bitmaps  # one for each character, padded to a multiple of BITMAP_STEP
    int bitmap_count
    Py_ssize_t unmatched  # characters that no item could match
    bint is_hashed  # whether Pass-Join has set the next two
    uint64_t* hashes  # of each prefix; shape (text.size + 1,)
    uint64_t signature

    # The last bounds that were worked out, and for what.
    FilterBounds bounds
    const LengthBucket* bounded_bucket
    Cutoff bounded_cutoff


cdef inline double rank_of_edits(Py_ssize_t edits) noexcept nogil:
    return 1 / (1.0 + edits)


cdef inline Py_ssize_t edits_of_rank(double rank) noexcept nogil:
    return <Py_ssize_t>(1 / rank - 0.5)


cdef inline double least_score(const SearchParams* params, double rank) noexcept nogil:
    """Return the score that a match needs to have this rank."""
    return params.threshold if params.by_edits else rank


cdef inline Py_ssize_t edit_limit(const SearchParams* params, double rank) noexcept nogil:
    """Return the most edits that a match of this rank may have, whatever its score."""
    return edits_of_rank(rank) if params.by_edits else params.max_distance


cdef inline FilterBounds bounds_at(
    const SearchParams* params, Py_ssize_t m, const LengthBucket* bucket, Cutoff rank
) noexcept nogil:
    cdef Py_ssize_t edits = edit_limit(params, rank.score) - (params.by_edits and rank.strict)
    cdef Cutoff cutoff = Cutoff(least_score(params, rank.score), rank.strict and not params.by_edits)
    return find_bounds(&params.metric, m, bucket, cutoff, edits if edits >= params.round.fewest_edits else -1)


cdef inline double round_cutoff(const SearchParams* params, Py_ssize_t m) noexcept nogil:
    """Return the rank at which this round starts for a query of length `m`."""
    if not params.round.edits:
        return params.round.rank
    return <double>(m - params.round.edits * edit_weight(&params.metric)) / max(m, 1)


cdef inline double edit_weight(const Metric* metric) noexcept nogil:
    """Return what a wrong character takes from a score, times the length. For Jaro, about two thirds."""
    return 1 if metric.has_distance else 0.7


cdef inline int encode_query(SearchState* state, StringQuery* query, Buffer* buffer) except -1 nogil:
    """Look up the query's characters in the index. Its arrays then lie in `buffer`."""
    cdef const BucketIndex* index = state.index
    cdef uint8_t* seen = state.class_counts
    cdef Py_ssize_t i, length = query.text.size, places = length + BITMAP_STEP
    cdef size_t char_class, place_bytes = sizeof(uint64_t) + sizeof(TileBits*) + sizeof(ClassRows)
    cdef const TileBits* bitmap
    query.bounded_bucket = NULL
    query.is_sliced = index.count_bitmaps != NULL and 0 < length <= LONGEST_SLICED
    query.is_hashed = False
    if query.is_sliced or (state.segments != NULL and length < LONGEST_SEGMENTED + MOST_SEGMENTS):
        query.hashes = <uint64_t*>ensure_capacity(buffer, places * place_bytes)
    if not query.is_sliced:
        return 0
    query.count_bitmaps = <const TileBits**>(query.hashes + places)
    query.classes = <ClassRows*>(query.count_bitmaps + places)
    query.is_exact = True
    query.bitmap_count = query.unmatched = 0
    for i in range(length):
        char_class = class_in(&index.classes, point_at(query.text, i))
        query.is_exact &= not index.classes.is_shared[char_class]
        query.classes[i].low = char_class % NIBBLE_ROWS * sizeof(TileBits)
        query.classes[i].high = (NIBBLE_ROWS + char_class // NIBBLE_ROWS) * sizeof(TileBits)
        if seen[char_class] < MOST_COUNTED:
            bitmap = index.count_bitmaps[seen[char_class] * CLASSES + char_class]
            if bitmap == NULL:
                query.unmatched += 1
            elif query.bitmap_count < MOST_QUERY_BITMAPS:
                query.count_bitmaps[query.bitmap_count] = bitmap
                query.bitmap_count += 1
                seen[char_class] += 1
    for i in range(length):
        seen[class_in(&index.classes, point_at(query.text, i))] = 0
    for i in range(query.bitmap_count, padded_bitmap_count(query)):
        query.count_bitmaps[i] = index.all_items
    return 0


cdef inline int padded_bitmap_count(const StringQuery* query) noexcept nogil:
    return (query.bitmap_count + BITMAP_STEP - 1) // BITMAP_STEP * BITMAP_STEP


cdef inline void demand_tie(TopK* topk) noexcept nogil:
    """Once all hits but the last are held, rule out what scores below them. A tie needs no wider search."""
    cdef Py_ssize_t i
    cdef double least = 1
    if topk.count < topk.k - 1:
        return
    # In a full heap the worst but one is a child of the root.
    cdef bint is_full = topk.count == topk.k
    for i in range(is_full, min(topk.count, 3) if is_full else topk.count):
        least = min(least, topk.hits[i].score)
    if least > topk.kth_best.score:
        set_least_score(topk, least)


cdef inline int add_match(
    const SearchState* state, StringQuery* query, Py_ssize_t item, double score, Py_ssize_t edits
) except -1 nogil:
    """Keep those copies of an item that are among the best. With no tables, the item is a position."""
    cdef const DistinctStrings* choices = state.choices
    cdef int64_t position = item
    cdef const int64_t* positions = &position
    cdef Py_ssize_t copy, copies = 1
    cdef Hit hit
    if state.params.by_edits:
        score = rank_of_edits(edits) if score >= state.params.threshold else 0
    if score < query.topk.kth_best.score:
        return 0
    if choices != NULL:
        positions = choices.positions + choices.starts[item]
        copies = choices.starts[item + 1] - choices.starts[item]
    for copy in range(copies):
        hit = Hit(score, positions[copy])
        if not beats(hit, query.topk.kth_best):
            break
        if hit.position > query.after:
            add_hit(&query.topk, hit)
            if state.params.show_ties:
                demand_tie(&query.topk)
        count_work(&query.topk, 1)
    return 0
