"""One query of a search: its text as the index's tables need it, and the matches that it has so far."""

from libc.stdint cimport int64_t, uint8_t, uint64_t

from textsim._kernels.common.memory cimport Buffer, ensure_capacity
from textsim._kernels.common.topk cimport Hit, TopK, add_hit, beats, count_work
from textsim._kernels.string_index.bitsliced cimport HALF_ROWS, LONGEST_SLICED, SIFT_STEP, Lanes, Letter
from textsim._kernels.string_index.bounds cimport Bounds, Goal
from textsim._kernels.string_index.char_classes cimport CLASSES, class_in
from textsim._kernels.string_index.distinct cimport Catalog
from textsim._kernels.string_index.length_buckets cimport MOST_TALLIED, Shelf, Shelves
from textsim._kernels.text.string_view cimport Text, point_at

cdef enum:
    MOST_TALLIES = 256

cdef struct Query:
    Text text
    int64_t position  # of its first copy
    int64_t after  # only later positions count
    double ceiling  # matches that reach it are in the ranking already
    TopK ranking

    bint is_sliced  # whether the next fields are set
    bint is_exact  # whether equal classes mean equal characters
    Letter* letters
    const Lanes** tallies  # one for each character, padded to a multiple of SIFT_STEP
    int tally_count
    Py_ssize_t unmatched  # characters that no item could match
    uint64_t* hashes  # these two are set when segments first need them
    uint64_t signature
    bint is_hashed

    # The last bounds that were worked out, and for what.
    Bounds bounds
    const Shelf* bounded_shelf
    Goal bounded_goal


cdef inline int spell_query(Query* query, const Shelves* index, uint8_t* seen, Buffer* work) except -1 nogil:
    """Look up the query's characters. `seen` has a zero for each class, before and after."""
    cdef Py_ssize_t i, length = query.text.size
    cdef size_t kind
    cdef const Lanes* tally
    query.bounded_shelf = NULL
    query.is_sliced = index.tallies != NULL and 0 < length <= LONGEST_SLICED
    if not query.is_sliced:
        return 0
    cdef Py_ssize_t places = length + SIFT_STEP
    query.hashes = <uint64_t*>ensure_capacity(work, places * (sizeof(uint64_t) + sizeof(Lanes*) + sizeof(Letter)))
    query.tallies = <const Lanes**>(query.hashes + places)
    query.letters = <Letter*>(query.tallies + places)
    query.is_hashed = False
    query.is_exact = True
    query.tally_count = query.unmatched = 0
    for i in range(length):
        kind = class_in(&index.classes, point_at(query.text, i))
        query.is_exact &= not index.classes.is_shared[kind]
        query.letters[i].low = kind % HALF_ROWS * sizeof(Lanes)
        query.letters[i].high = (HALF_ROWS + kind // HALF_ROWS) * sizeof(Lanes)
        if seen[kind] < MOST_TALLIED:
            tally = index.tallies.of[seen[kind] * CLASSES + kind]
            if tally == NULL:
                query.unmatched += 1
            elif query.tally_count < MOST_TALLIES:
                query.tallies[query.tally_count] = tally
                query.tally_count += 1
                seen[kind] += 1
    for i in range(length):
        seen[class_in(&index.classes, point_at(query.text, i))] = 0
    for i in range(query.tally_count, padded_tallies(query)):
        query.tallies[i] = index.tallies.everyone
    return 0


cdef inline int padded_tallies(const Query* query) noexcept nogil:
    return (query.tally_count + SIFT_STEP - 1) // SIFT_STEP * SIFT_STEP


cdef inline int offer(Query* query, const Catalog* choices, Py_ssize_t item, double score) except -1 nogil:
    """Rank the copies of an item. With no catalog, the item is a position."""
    cdef int64_t position = item
    cdef const int64_t* positions = &position
    cdef Py_ssize_t copy, copies = 1
    cdef Hit hit
    if score < query.ranking.kth_best.score or score >= query.ceiling:
        return 0
    if choices != NULL:
        positions = choices.positions + choices.starts[item]
        copies = choices.starts[item + 1] - choices.starts[item]
    hit.score = score
    for copy in range(copies):
        hit.position = positions[copy]
        if not beats(hit, query.ranking.kth_best):
            break
        if hit.position > query.after:
            add_hit(&query.ranking, hit)
        count_work(&query.ranking, 1)
    return 0
