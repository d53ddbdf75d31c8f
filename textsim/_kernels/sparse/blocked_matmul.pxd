"""Finds the candidates of many queries at once, by a cache-blocked matrix product in 16-bit fixed point.

The queries pass by a tile of documents, whose index stays in the cache. Among the documents themselves, each
pair is summed once and added to both lists. A query that 16 bits cannot resolve is left to another route.
"""

from libc.math cimport sqrtf
from libc.stdint cimport UINT16_MAX, int32_t, int64_t, uint8_t, uint16_t, uint32_t, uint64_t
from libc.string cimport memset

from ..common.arena cimport Arena, allocate
from ..common.simd cimport lowest_bit, prefetch
from .candidates cimport CandidateList, prune_candidates
from .first_floors cimport MOST_RANKED, HeaviestWeights, first_floor
from .matches cimport ALL, OTHERS
from .measures cimport COSINE, share_of_cosine
from .quantize cimport SUM_ONE, QuantizedCsr, TermCounts, first_rare
from .query cimport SparseSearch, add_by_cosine
from .tile_index cimport (
    LARGEST_TILE, LIST_OVERREAD, STRIP_DOCUMENTS, TileIndex, TilePosting, fill_columns, fill_fine_columns,
    fill_lists,
)


cdef extern from "sparse/blocked_matmul_simd.h" nogil:
    ctypedef struct ColumnTerm:
        uint32_t place, weights

    ctypedef struct ListTerm:
        uint32_t first, size, factors

    ctypedef struct DocumentGroup:
        uint64_t passed
        int64_t first

    void set_common_sums "WIDEST_512(set_common_sums)"(
        uint16_t* sums, int start, int stop, const uint8_t* columns, int64_t strip_size,
        const ColumnTerm* terms, int64_t count, uint16_t base
    )
    void set_fine_sums "WIDEST_512(set_fine_sums)"(
        uint16_t* sums, int start, int stop, const uint8_t* columns, int64_t strip_size, const int32_t* terms,
        const uint16_t* weights, int64_t count, uint16_t base
    )
    void add_rare_terms "WIDEST_512(add_rare_terms)"(
        uint16_t* sums, const TilePosting* lists, const ListTerm* terms, int64_t count, uint16_t rounding
    )
    int find_groups "WIDEST_512(find_groups)"(
        const uint16_t* sums, const uint16_t* cutoffs, uint16_t cutoff, uint16_t margin, int* start, int stop,
        DocumentGroup* groups, int most
    )


cdef enum:
    # A list with more ties than this, and than its share of that, is abandoned, to keep memory linear.
    TIES_PER_QUERY = 128
    TIES_IN_ALL = 1 << 22
    ABANDONED_FLOOR = 2  # marks such a list: no closeness reaches it
    MOST_ROUNDED_UP = 2000  # products in one sum; more could overflow it
    WIDEST_UNSEEN = 4096  # steps; a query with a wider margin passes on even its sums of 0
    MOST_GROUPS = 16  # that are found at once
    MOST_PASSED = 64 * MOST_GROUPS


cdef struct Matmul:
    SparseSearch search
    QuantizedCsr queries, documents
    Py_ssize_t common_count, rare_count  # of terms
    int32_t* numbers  # by term; see `quantize_row`
    HeaviestWeights heaviest
    bint fine_columns
    Py_ssize_t longest_list
    CandidateList* lists  # by query
    uint16_t* cutoffs  # by query: an upper bound up to this cannot reach its floor
    uint16_t* no_cutoffs  # shape (LARGEST_TILE,), all UINT16_MAX: for documents that keep no list
    float unseen  # the highest cosine that a pair with a common term may have, though its sum is 0


cdef struct MatmulTile:
    TileIndex index
    uint16_t* sums  # shape (index.padded_size,)
    ColumnTerm* terms  # shape (common_count,): those of the current query
    ListTerm* list_terms  # likewise, with room for each list and one more
    int32_t unseen  # as the product's, in steps


cdef struct SumError:  # the cosine lies from `slack` steps under a sum to `margin` steps over it
    int32_t slack, margin


cdef inline void set_cutoff(const Matmul* matmul, Py_ssize_t row) noexcept nogil:
    cdef int32_t steps = <int32_t>(matmul.lists[row].floor * SUM_ONE) - 1
    matmul.cutoffs[row] = <uint16_t>min(max(steps, 0), <int32_t>UINT16_MAX)


cdef inline CandidateList* resolved_candidates(const Matmul* matmul, Py_ssize_t row) noexcept nogil:
    """A query's list; NULL if that was abandoned, or may lack a pair whose sum was rounded down to 0."""
    cdef float floor = matmul.lists[row].floor
    cdef int32_t common = matmul.queries.sizes[row].common
    cdef float widest = (260 * sqrtf(common) + 3 * common + 4) / SUM_ONE  # margin of so many common terms
    if floor == ABANDONED_FLOOR or common and floor <= min(matmul.unseen, widest):
        return NULL
    return matmul.lists + row


cdef inline int open_candidates(Matmul* matmul, Arena* arena) except -1 nogil:
    cdef Py_ssize_t row, count = matmul.search.queries.count, k = matmul.search.limits.k
    cdef float* best = <float*>allocate(arena, count * k * sizeof(float))
    matmul.cutoffs = <uint16_t*>allocate(arena, (count + STRIP_DOCUMENTS) * sizeof(uint16_t))
    matmul.longest_list = 2 * k + max(TIES_IN_ALL // (count + 1), <Py_ssize_t>TIES_PER_QUERY)
    matmul.no_cutoffs = <uint16_t*>allocate(arena, LARGEST_TILE * sizeof(uint16_t))
    memset(matmul.no_cutoffs, 0xFF, LARGEST_TILE * sizeof(uint16_t))
    matmul.lists = <CandidateList*>allocate(arena, count * sizeof(CandidateList))
    for row in range(count):
        matmul.lists[row] = CandidateList(NULL, 0, 0, matmul.search.floor, k, best + row * k)
        set_cutoff(matmul, row)
    return 0


cdef inline int number_terms(
    Matmul* matmul, Arena* arena, const int64_t* frequencies, const uint8_t* is_shared
) except -1 nogil:
    """Number the rare terms, which `numbers` lacks so far, and make room to rank the weights."""
    cdef HeaviestWeights* heaviest = &matmul.heaviest
    cdef Py_ssize_t term, count = matmul.search.documents.term_count, k = matmul.search.limits.k
    cdef int32_t number, rare = 0, place = 0
    heaviest.count = k + 1 if 0 < k < MOST_RANKED and matmul.search.measure == COSINE else 0
    heaviest.common_count = matmul.common_count
    heaviest.places = <int32_t*>allocate(arena, (count + 1) * sizeof(int32_t))
    for term in range(count):
        number = matmul.numbers[term]
        if number == 0:
            rare += is_shared[term]
            number = matmul.numbers[term] = rare * is_shared[term]
        if frequencies[term] > k and number:
            place += 1
            heaviest.places[~number if number < 0 else number + matmul.common_count] = place
    matmul.rare_count = rare
    heaviest.weights = <float*>allocate(arena, (place + 1) * heaviest.count * sizeof(float))
    return 0


cdef inline void raise_floor(const Matmul* matmul, Py_ssize_t row) noexcept nogil:
    cdef float floor = first_floor(&matmul.heaviest, &matmul.queries, row)
    matmul.lists[row].floor = max(matmul.lists[row].floor, floor)
    set_cutoff(matmul, row)


cdef inline int open_tile(
    MatmulTile* tile, Arena* arena, const Matmul* matmul, Py_ssize_t start, Py_ssize_t stop
) except -1 nogil:
    tile.index.first, tile.index.size = start, <int>(stop - start)
    tile.index.padded_size = (tile.index.size + STRIP_DOCUMENTS - 1) // STRIP_DOCUMENTS * STRIP_DOCUMENTS
    tile.sums = <uint16_t*>allocate(arena, tile.index.padded_size * sizeof(uint16_t))
    tile.terms = <ColumnTerm*>allocate(arena, matmul.common_count * sizeof(ColumnTerm))
    if matmul.fine_columns:
        fill_fine_columns(&tile.index, arena, &matmul.documents, matmul.common_count)
    else:
        fill_columns(&tile.index, arena, &matmul.documents, matmul.common_count)
    fill_lists(&tile.index, arena, &matmul.documents, matmul.rare_count)
    cdef Py_ssize_t most = min(matmul.rare_count, tile.index.starts[matmul.rare_count + 1])
    tile.list_terms = <ListTerm*>allocate(arena, (most + 1) * sizeof(ListTerm))
    return 0


cdef inline int32_t find_lists(
    const MatmulTile* tile, const QuantizedCsr* queries, Py_ssize_t row
) noexcept nogil:
    """Keep a query's rare terms that the tile has. Their lists reach the cache while columns are added."""
    cdef const uint32_t* starts = tile.index.starts
    cdef const int32_t* terms = queries.terms
    cdef const uint16_t* weights = queries.weights
    cdef const TilePosting* lists = tile.index.lists
    cdef ListTerm* found = tile.list_terms
    cdef int64_t entry, count = 0
    cdef uint32_t first, size
    for entry in range(first_rare(queries, row), queries.offsets[row + 1]):
        first = starts[terms[entry]]
        size = starts[terms[entry] + 1] - first
        found[count].first, found[count].size = first, size
        found[count].factors = <uint32_t>weights[entry] << 16 | 0xFFFF
        count += size != 0
    for entry in range(count):
        prefetch(lists + found[entry].first)
        prefetch(lists + found[entry].first + LIST_OVERREAD - 1)
    return <int32_t>count


cdef inline void prefetch_query(
    const MatmulTile* tile, const QuantizedCsr* queries, Py_ssize_t row
) noexcept nogil:
    """Fetch what `find_lists` needs for this row, and the entries of the next."""
    cdef int64_t entry
    for entry in range(first_rare(queries, row), queries.offsets[row + 1]):
        prefetch(tile.index.starts + queries.terms[entry])
    entry = queries.offsets[row + 1]
    while entry < queries.offsets[row + 2]:
        prefetch(queries.terms + entry)
        prefetch(queries.weights + entry)
        entry += 16


cdef inline SumError sum_query(
    const Matmul* matmul, MatmulTile* tile, Py_ssize_t row, int start
) noexcept nogil:
    """Write a query's sums with the tile's documents from the strip at `start` on.

    Rare terms' products are rounded up, so that none is lost. A common term's falls short by under one
    step and, in a column of bytes, by one unit of those and by what scaling the query's weight drops.
    Rounding the weights of m shared terms loses their two 1-norms, at most 2 sqrt(m) steps.
    """
    cdef const QuantizedCsr* queries = &matmul.queries
    cdef TermCounts size = queries.sizes[row]
    cdef int64_t common = queries.offsets[row], count = size.common * matmul.fine_columns
    cdef int64_t entry, dropped = 0
    cdef uint32_t scaled, unit
    cdef ColumnTerm* terms = tile.terms
    cdef SumError error
    size.rare = find_lists(tile, queries, row)
    if row + 2 < matmul.search.queries.count:
        prefetch_query(tile, queries, row + 1)
    for entry in range(common, common + size.common - count):
        unit = tile.index.units[queries.terms[entry]]
        scaled = unit * queries.weights[entry]
        terms[count] = ColumnTerm(queries.terms[entry] * STRIP_DOCUMENTS, (scaled >> 8) * 0x10001U)
        dropped += scaled + ((scaled & 255) << 8)
        count += unit > 0
    error.margin = <int32_t>((dropped >> 16) + count) + <int32_t>(2 * sqrtf(count + size.rare)) + 3
    cdef bint is_wide = size.rare > MOST_ROUNDED_UP or error.margin > WIDEST_UNSEEN
    error.slack = <int32_t>(count >> 8) + 3
    if is_wide:
        error.margin = <int32_t>min(<int64_t>error.margin + size.rare, <int64_t>UINT16_MAX)
    else:
        error.slack += size.rare
        tile.unseen = max(tile.unseen, error.margin if count else 0)
    if matmul.fine_columns:
        set_fine_sums(tile.sums, start, tile.index.padded_size, tile.index.columns, tile.index.strip_size,
                      queries.terms + common, queries.weights + common, count, is_wide)
    else:
        set_common_sums(tile.sums, start, tile.index.padded_size, tile.index.columns, tile.index.strip_size,
                        terms, count, is_wide)
    add_rare_terms(tile.sums, tile.index.lists, tile.list_terms, size.rare, not is_wide)
    return error


cdef inline int add_pair(
    const Matmul* matmul, Py_ssize_t row, Py_ssize_t other, int32_t sum, SumError error
) except -1 nogil:
    cdef CandidateList* candidates = matmul.lists + row
    cdef float step = <float>(1.0 / SUM_ONE)
    add_by_cosine(
        &matmul.search, candidates, row, other, (sum - error.slack) * step, (sum + error.margin) * step
    )
    if candidates.k and candidates.count > 2 * matmul.longest_list:
        prune_candidates(candidates)
        if candidates.count > matmul.longest_list:
            candidates.floor = ABANDONED_FLOOR
    set_cutoff(matmul, row)
    return 0


cdef inline Py_ssize_t add_pairs(
    const Matmul* matmul, const MatmulTile* tile, Py_ssize_t row, int lowest, SumError error
) except -1 nogil:
    """Add the pairs from lane `lowest` on that pass a cutoff to their lists; count those of the query."""
    cdef DocumentGroup groups[MOST_GROUPS]
    cdef uint16_t for_query[MOST_PASSED]
    cdef uint16_t for_document[MOST_PASSED]
    cdef Py_ssize_t first = tile.index.first, total = 0
    cdef const uint16_t* cutoffs = matmul.no_cutoffs
    cdef int start = lowest // STRIP_DOCUMENTS * STRIP_DOCUMENTS, most = 2, count, group, lane, own, theirs, i
    cdef int32_t upper
    cdef uint64_t passed
    cdef bint is_allowed
    cdef const CandidateList* other
    cdef const SparseSearch* search = &matmul.search
    cdef double square = search.queries.squares[row]
    cdef float share
    if search.limits.among == OTHERS:
        cutoffs = matmul.cutoffs + first
    while start < tile.index.size:
        count = find_groups(tile.sums, cutoffs, matmul.cutoffs[row], <uint16_t>error.margin, &start,
                            tile.index.size, groups, most)
        group = own = theirs = 0
        while group < count:  # one loop, with no branch that is hard to predict
            passed = groups[group].passed
            lane = <int>groups[group].first + lowest_bit(passed)
            passed &= passed - 1
            groups[group].passed = passed
            group += passed == 0
            upper, is_allowed = tile.sums[lane] + error.margin, (lane >= lowest) & (lane < tile.index.size)
            if search.measure != COSINE and is_allowed:  # most pairs' closeness is far under their cosine
                share = share_of_cosine(search.measure, square, search.documents.squares[first + lane])
                upper = <int32_t>(upper * share) + 2
            for_query[own] = for_document[theirs] = <uint16_t>lane
            own += is_allowed & (upper > matmul.cutoffs[row])
            theirs += is_allowed & (min(upper, <int32_t>UINT16_MAX) > cutoffs[lane])
        for i in range(theirs):
            prefetch(matmul.lists + first + for_document[i])
        for i in range(theirs):
            other = matmul.lists + first + for_document[i]
            prefetch(other.best)
            prefetch(other.items + other.count if other.items else NULL)
        for i in range(own):
            add_pair(matmul, row, first + for_query[i], tile.sums[for_query[i]], error)
        for i in range(theirs):
            add_pair(matmul, first + for_document[i], row, tile.sums[for_document[i]], error)
        total += own
        most = min(4 * most, MOST_GROUPS - 3)  # a cutoff rises most at first
    return total


cdef inline Py_ssize_t multiply(
    const Matmul* matmul, MatmulTile* tile, Py_ssize_t start, Py_ssize_t stop
) except -1 nogil:
    """Multiply some queries by a tile, and count the pairs that pass their cutoffs."""
    cdef Py_ssize_t row, hits = 0
    cdef int lowest = 0
    cdef SumError error
    for row in range(start, stop):
        if matmul.search.limits.among != ALL:
            lowest = <int>max(row + 1 - tile.index.first, 0)
        if lowest < tile.index.size and matmul.queries.sizes[row].common | matmul.queries.sizes[row].rare:
            prefetch(matmul.lists + row)
            error = sum_query(matmul, tile, row, lowest // STRIP_DOCUMENTS * STRIP_DOCUMENTS)
            hits += add_pairs(matmul, tile, row, lowest, error)
    return hits
