"""Prefix filtering for a high threshold, after L2AP (Anastasiu and Karypis, 2014).

A shared term is added only where the two rows' suffix norms multiply to `limit` or more, so by Cauchy-Schwarz
the rest add less than `limit`. Posting lists fall by suffix norm, and a query reads only their start.

The few documents whose sums get far enough meet a second bound. Terms are hashed into buckets, and a row
keeps its norm in each. The dot product of two rows' bucket norms is at least their cosine.
"""

from libc.stdint cimport UINT32_MAX, int32_t, int64_t, uint8_t, uint32_t
from libc.string cimport memset

from ..common.memory cimport reserve
from ..common.simd cimport prefetch
from .matches cimport ALL
from .prefix_index cimport (
    MOST_BUCKETS, SUFFIX_STEPS, WEIGHT_STEPS, Prefix, PrefixEntry, PrefixIndex, PrefixPart, write_prefix,
)
from .query cimport SparseQuery, SparseSearch, consider


cdef extern from "sparse/prefix_filter_simd.h" nogil:
    enum:
        BUCKET_STEPS

    int64_t filter_by_buckets "WIDEST(filter_by_buckets)"(
        const uint8_t* query, const uint8_t* norms, int64_t buckets, uint32_t least, int32_t* documents,
        int64_t count, uint32_t* products
    )


cdef enum:
    LISTS_AT_ONCE = 256
    BOUNDS_AT_ONCE = 256


cdef struct PrefixWork:  # counted for the cost model
    int64_t lookups, postings, hits


cdef struct PrefixWorkspace:
    uint32_t* sums  # by document; those up to `base` count as 0, so that none needs clearing
    uint32_t base
    int32_t* hits  # shape (documents + 1,): those whose sums got far enough
    PrefixEntry* entries  # the prefix of a query that is no document
    Py_ssize_t capacity
    int32_t squares[MOST_BUCKETS]
    PrefixWork work


cdef struct OpenList:
    const PrefixEntry* postings
    uint32_t weight, least  # the query's weight, and the suffix norm that a posting needs


cdef inline Py_ssize_t accumulate_part(
    const PrefixPart* part, PrefixWorkspace* space, Prefix prefix, float limit, uint32_t enough,
    Py_ssize_t count,
) noexcept nogil:
    """Add up a prefix's lists. Append the documents whose sums come to `enough` to the `count` hits."""
    cdef OpenList lists[LISTS_AT_ONCE]
    cdef const PrefixEntry* entries
    cdef const PrefixEntry* posting
    cdef uint32_t* sums = space.sums
    cdef int32_t* hits = space.hits
    cdef uint32_t base = space.base, cutoff = base + enough, product, after, weight, least
    cdef Py_ssize_t i, size, found, first = 0
    cdef float least_product = limit * limit * SUFFIX_STEPS * SUFFIX_STEPS
    while first < prefix.size:
        entries, size, found = prefix.entries + first, min(prefix.size - first, <int64_t>LISTS_AT_ONCE), 0
        for i in range(size):  # with no branch, so that the cache misses overlap
            posting = part.lists + part.starts[entries[i].key]
            least = max(<int>(least_product / entries[i].suffix_norm), 1)
            lists[found].postings, lists[found].weight, lists[found].least = posting, entries[i].weight, least
            prefetch(<const char*>posting + 64)
            found += posting.suffix_norm >= least
        for i in range(found):
            posting, weight, least = lists[i].postings, lists[i].weight, lists[i].least
            while True:
                product = (weight * posting.weight >> 16) + 1
                after = max(sums[posting.key], base) + product
                sums[posting.key], hits[count] = after, posting.key
                count += after - cutoff < product  # unsigned: this product took it there
                posting += 1
                if posting.suffix_norm < least:
                    break
            space.work.postings += posting - lists[i].postings
        first += size
    space.work.lookups += prefix.size
    return count


cdef inline int search_prefixes(
    const SparseSearch* search, const PrefixIndex* index, PrefixWorkspace* space, SparseQuery* query
) except -1 nogil:
    cdef uint8_t own_norms[MOST_BUCKETS]
    cdef uint32_t products[BOUNDS_AT_ONCE]
    cdef const uint8_t* norms = own_norms
    cdef const int64_t* offsets = search.queries.offsets + query.row
    cdef float one = <float>WEIGHT_STEPS * WEIGHT_STEPS / 65536, sum, upper
    cdef Py_ssize_t i, start = 0, size, hit_count = 0, count = 0
    cdef Prefix prefix
    if search.limits.among == ALL:
        reserve(&space.entries, &space.capacity, offsets[1] - offsets[0], sizeof(PrefixEntry))
        prefix.entries = space.entries
        prefix.size = write_prefix(space.entries, own_norms, space.squares, index, search.queries, query.row)
    else:
        prefix, norms = index.prefixes[query.row], index.bucket_norms + query.row * index.buckets
    # Each product is too high by under four steps.
    cdef int64_t excess = 4 * prefix.size, span = 65536 + excess
    if space.base + span > UINT32_MAX:
        memset(space.sums, 0, search.documents.count * sizeof(uint32_t))
        space.base = 0
    cdef uint32_t enough = max(<uint32_t>((query.candidates.floor - index.limit) * one), 1), least
    for i in range(index.part_count):
        if index.parts[i].stop > query.lowest:
            hit_count = accumulate_part(&index.parts[i], space, prefix, index.limit, enough, hit_count)
    for i in range(hit_count):
        space.hits[count] = space.hits[i]
        count += (space.hits[i] >= query.lowest) & (space.hits[i] != query.itself)
    space.work.hits += count
    while start < count:
        size = min(count - start, <Py_ssize_t>BOUNDS_AT_ONCE)
        least = <uint32_t>(query.candidates.floor * BUCKET_STEPS * BUCKET_STEPS)
        for i in range(filter_by_buckets(
            norms, index.bucket_norms, index.buckets, least, space.hits + start, size, products
        )):
            sum = space.sums[space.hits[start + i]] - space.base
            upper = (products[i] + 1) * <float>(1.0 / BUCKET_STEPS / BUCKET_STEPS)
            upper = min(upper, sum / one + index.limit)
            consider(search, query, space.hits[start + i], (sum - excess) / one, upper)
        start += size
    space.base += <uint32_t>span
    return 0
