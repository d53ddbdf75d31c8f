"""Prefix filtering for a high threshold, after L2AP (Anastasiu and Karypis, 2014).

With a row's terms ordered from rare to common, its suffix norm at a term is its norm from that term on. A
shared term is added only where the two rows' suffix norms multiply to `limit` or more, so by Cauchy-Schwarz
the rest add less than `limit`. Posting lists fall by suffix norm, and a query reads only their start.

The few documents whose sums get far enough meet a second bound. Terms are hashed into 64 buckets, and a row
keeps its norm in each. The dot product of two rows' bucket norms is at least their cosine.
"""

from libc.math cimport sqrtf
from libc.stdint cimport UINT32_MAX, int32_t, int64_t, uint8_t, uint16_t, uint32_t
from libc.string cimport memset

from ..common.arena cimport Arena, allocate
from ..common.memory cimport reserve
from ..common.simd cimport prefetch
from .csr cimport CsrRows, unit_scale, weight
from .query cimport SparseQuery, SparseSearch, consider


cdef extern from "sparse/prefix_filter_simd.h" nogil:
    enum:
        TERM_BUCKETS

    void bucket_bounds "WIDEST(bucket_bounds)"(
        const uint8_t* query, const uint8_t* bucket_norms, const int32_t* documents, int64_t count,
        uint16_t* products
    )


cdef enum:
    RARITIES = 128  # terms fall into this many classes, the commonest first
    SUFFIX_STEPS = 256  # fixed point: the steps in a squared suffix norm of 1
    WEIGHT_STEPS = 65000  # in a weight, or a sum, of 1
    BUCKET_STEPS = 240  # in a bucket norm of 1
    SQUARE_STEPS = 1 << 30  # in a squared weight of 1
    BOUNDS_AT_ONCE = 256


cdef struct PrefixPosting:  # everything in it is rounded up
    int32_t document
    uint16_t weight
    uint16_t suffix_norm  # squared


cdef struct PrefixIndex:
    float limit
    const uint8_t* rarity  # by term
    int64_t* starts  # by term; a list ends at a suffix norm of 0
    PrefixPosting* lists
    uint8_t* bucket_norms  # shape (documents, TERM_BUCKETS)
    double entries, list_pairs  # for the cost model: the lists' total length, and sum of squared lengths


cdef struct PrefixEntry:
    int32_t term
    PrefixPosting posting


cdef struct PrefixEntries:
    PrefixEntry* items
    Py_ssize_t count, capacity


cdef inline int add_prefix(
    PrefixEntries* entries, uint8_t* buckets, const PrefixIndex* index, const CsrRows* rows, Py_ssize_t row
) except -1 nogil:
    """Append a row's prefix, the entries whose suffix norm reaches the limit, and write its bucket norms."""
    cdef int64_t suffix_norms[RARITIES]
    cdef float squares[TERM_BUCKETS]
    cdef double scale = unit_scale(rows, row), unit
    cdef int64_t entry, total = 0, first = rows.offsets[row], size = rows.offsets[row + 1] - first
    cdef int least = <int>(index.limit * index.limit * SUFFIX_STEPS), i
    cdef float margin = BUCKET_STEPS * (1 + <float>1.2e-7 * (size + 4))
    cdef Py_ssize_t kept = entries.count
    reserve(&entries.items, &entries.capacity, kept + size, sizeof(PrefixEntry))
    cdef PrefixEntry* items = entries.items + kept
    memset(suffix_norms, 0, sizeof(suffix_norms))
    memset(squares, 0, sizeof(squares))
    for entry in range(size):
        unit = weight(rows, first + entry) * scale
        items[entry].term = rows.terms[first + entry]
        items[entry].posting = PrefixPosting(<int32_t>row, <uint16_t>(unit * WEIGHT_STEPS + 1.001), 0)
        suffix_norms[index.rarity[items[entry].term]] += <int64_t>(unit * unit * SQUARE_STEPS) + 1
        squares[items[entry].term & (TERM_BUCKETS - 1)] += <float>(unit * unit)
    for i in range(RARITIES):
        total += suffix_norms[i]
        suffix_norms[i] = total
    for entry in range(size):
        total = suffix_norms[index.rarity[items[entry].term]] // (SQUARE_STEPS // SUFFIX_STEPS)
        total = min(total, SUFFIX_STEPS - 1) + 1
        entries.items[kept] = items[entry]
        entries.items[kept].posting.suffix_norm = <uint16_t>total
        kept += total >= least
    entries.count = kept
    for i in range(TERM_BUCKETS):
        buckets[i] = <uint8_t>(sqrtf(squares[i]) * margin) + (squares[i] > 0)
    return 0


cdef inline int build_prefix_index(
    PrefixIndex* index, Arena* arena, Arena* temporary, PrefixEntries* entries, const CsrRows* rows
) except -1 nogil:
    """Build the index, whose `rarity` and `limit` are set. The caller frees `temporary` and `entries`."""
    cdef int64_t norm_starts[SUFFIX_STEPS + 2]
    cdef int64_t end = 0, size
    cdef Py_ssize_t i
    index.bucket_norms = <uint8_t*>allocate(arena, rows.count * TERM_BUCKETS)
    index.starts = <int64_t*>allocate(arena, rows.term_count * sizeof(int64_t))
    for i in range(rows.count):
        add_prefix(entries, index.bucket_norms + i * TERM_BUCKETS, index, rows, i)

    # Two counting sorts: by suffix norm, then by term.
    cdef PrefixEntry* by_norm = <PrefixEntry*>allocate(temporary, entries.count * sizeof(PrefixEntry))
    memset(norm_starts, 0, sizeof(norm_starts))
    for i in range(entries.count):
        norm_starts[entries.items[i].posting.suffix_norm + 1] += 1
        index.starts[entries.items[i].term] += 1
    for i in range(SUFFIX_STEPS):
        norm_starts[i + 1] += norm_starts[i]
    for i in range(entries.count):
        by_norm[norm_starts[entries.items[i].posting.suffix_norm]] = entries.items[i]
        norm_starts[entries.items[i].posting.suffix_norm] += 1

    for i in range(rows.term_count):
        size = index.starts[i]
        if size:  # empty lists share the first end mark
            end += size + 1
            index.starts[i] = end
            index.list_pairs += <double>size * size
    index.lists = <PrefixPosting*>allocate(arena, (end + 1) * sizeof(PrefixPosting))
    for i in range(entries.count):
        index.starts[by_norm[i].term] -= 1
        index.lists[index.starts[by_norm[i].term]] = by_norm[i].posting
    index.entries = entries.count
    return 0


cdef struct PrefixWorkspace:
    uint32_t* sums  # by document; those up to `base` count as 0, so that none needs clearing
    uint32_t base
    int32_t* hits  # shape (documents + 1,): those whose sums got far enough
    PrefixEntries entries  # the query's prefix


cdef inline Py_ssize_t accumulate_prefixes(
    const PrefixIndex* index, PrefixWorkspace* space, uint32_t enough
) noexcept nogil:
    """Add up the lists of the query's prefix, and return how many documents' sums came to `enough`."""
    cdef const PrefixEntry* entries = space.entries.items
    cdef const PrefixPosting* posting
    cdef uint32_t* sums = space.sums
    cdef int32_t* hits = space.hits
    cdef uint32_t base = space.base, cutoff = base + enough, before, after, scale
    cdef Py_ssize_t i, count = 0
    cdef float product = index.limit * index.limit * SUFFIX_STEPS * SUFFIX_STEPS
    cdef int least
    for i in range(space.entries.count):
        prefetch(index.lists + index.starts[entries[i].term])
    for i in range(space.entries.count):
        posting, scale = index.lists + index.starts[entries[i].term], entries[i].posting.weight
        least = max(<int>(product / entries[i].posting.suffix_norm), 1)
        while posting.suffix_norm >= least:
            before = max(sums[posting.document], base)
            after = before + (scale * posting.weight >> 16) + 1
            sums[posting.document], hits[count] = after, posting.document
            count += (before < cutoff) & (after >= cutoff)
            posting += 1
    return count


cdef inline int search_prefixes(
    const SparseSearch* search, const PrefixIndex* index, PrefixWorkspace* space, SparseQuery* query
) except -1 nogil:
    cdef uint8_t buckets[TERM_BUCKETS]
    cdef uint16_t products[BOUNDS_AT_ONCE]
    cdef float one = <float>WEIGHT_STEPS * WEIGHT_STEPS / 65536, sum, upper
    cdef Py_ssize_t i, start = 0, size, hit_count, count = 0
    space.entries.count = 0
    add_prefix(&space.entries, buckets, index, search.queries, query.row)
    # Each product is too high by under three steps.
    cdef int64_t excess = 3 * space.entries.count, span = 65536 + excess
    if space.base + span > UINT32_MAX:
        memset(space.sums, 0, search.documents.count * sizeof(uint32_t))
        space.base = 0
    cdef uint32_t enough = max(<uint32_t>((query.candidates.floor - index.limit) * one), 1)
    hit_count = accumulate_prefixes(index, space, enough)
    for i in range(hit_count):
        space.hits[count] = space.hits[i]
        count += space.hits[i] >= query.lowest
    while start < count:
        size = min(count - start, <Py_ssize_t>BOUNDS_AT_ONCE)
        bucket_bounds(buckets, index.bucket_norms, space.hits + start, size, products)
        for i in range(size):
            upper = (products[i] + 1) * <float>(1.0 / BUCKET_STEPS / BUCKET_STEPS)
            if upper >= query.candidates.floor:
                sum = space.sums[space.hits[start + i]] - space.base
                upper = min(upper, sum / one + index.limit)
                consider(search, query, space.hits[start + i], (sum - excess) / one, upper)
        start += size
    space.base += <uint32_t>span
    return 0
