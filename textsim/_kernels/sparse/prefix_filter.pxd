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
    LISTS_AHEAD = 6  # that are prefetched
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


cdef inline Py_ssize_t find_lists(
    OpenList* lists, const PrefixPart* part, const PrefixEntry* entries, Py_ssize_t size, float limit
) noexcept nogil:
    """Keep the entries' lists that have a posting to add. With no branch, the cache misses overlap."""
    cdef float least_product = limit * limit * SUFFIX_STEPS * SUFFIX_STEPS
    cdef const PrefixEntry* first
    cdef Py_ssize_t i, found = 0
    cdef uint32_t least
    for i in range(size):
        lists[i].postings = part.lists + part.starts[entries[i].key]
        prefetch(lists[i].postings)
    for i in range(size):
        first, least = lists[i].postings, max(<int>(least_product / entries[i].suffix_norm), 1)
        lists[found].postings, lists[found].weight, lists[found].least = first, entries[i].weight, least
        found += first.suffix_norm >= least
    return found


cdef inline Py_ssize_t add_lists(
    const OpenList* lists, Py_ssize_t list_count, PrefixWorkspace* space, uint32_t enough, Py_ssize_t count
) noexcept nogil:
    """Add to the sums. Append the documents whose sums come to `enough` to the `count` hits."""
    cdef const PrefixEntry* posting
    cdef uint32_t* sums = space.sums
    cdef int32_t* hits = space.hits
    cdef uint32_t base = space.base, cutoff = base + enough, product, after, weight, least
    cdef Py_ssize_t i, document, added = 0
    for i in range(list_count):
        posting = lists[min(i + LISTS_AHEAD, list_count - 1)].postings
        prefetch(<const char*>posting + 64)
        prefetch(<const char*>posting + 128)
        posting, weight, least = lists[i].postings, lists[i].weight, lists[i].least
        while True:
            document, product = posting.key, (weight * posting.weight >> 16) + 1
            after = max(sums[document], base) + product
            sums[document] = after
            if after - cutoff < product:  # unsigned: this product took it there
                hits[count] = <int32_t>document
                count += 1
            posting += 1
            if posting.suffix_norm < least:
                break
        added += posting - lists[i].postings
    space.work.postings += added
    return count


cdef inline Py_ssize_t accumulate_prefix(
    const PrefixIndex* index, PrefixWorkspace* space, Prefix prefix, Py_ssize_t lowest, uint32_t enough
) noexcept nogil:
    """Add up a prefix's lists in the parts with documents from `lowest` on, and count the hits."""
    cdef OpenList lists[LISTS_AT_ONCE]
    cdef Py_ssize_t part, first, size, found, count = 0
    for part in range(index.part_count):
        first = 0 if index.parts[part].stop > lowest else prefix.size
        while first < prefix.size:
            size = min(prefix.size - first, <int64_t>LISTS_AT_ONCE)
            found = find_lists(lists, &index.parts[part], prefix.entries + first, size, index.limit)
            count = add_lists(lists, found, space, enough, count)
            first += size
            space.work.lookups += size
    return count


cdef inline int search_prefixes(
    const SparseSearch* search, const PrefixIndex* index, PrefixWorkspace* space, SparseQuery* query
) except -1 nogil:
    cdef uint8_t own_norms[MOST_BUCKETS]
    cdef uint32_t products[BOUNDS_AT_ONCE]
    cdef const uint8_t* norms = own_norms
    cdef const int64_t* offsets = search.queries.offsets + query.row
    cdef float one = <float>WEIGHT_STEPS * WEIGHT_STEPS / 65536, sum, upper
    cdef Py_ssize_t i, start = 0, size, hit_count, count = 0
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
    hit_count = accumulate_prefix(index, space, prefix, query.lowest, enough)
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
