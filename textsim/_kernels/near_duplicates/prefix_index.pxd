"""The prefixes of the members, and the search for the first member that a text matches.

Sets of sizes x and y match only if they share t / (1 + t) * (x + y) shingles. Each must have that many left
at the first key that they share. So that key is early in the smaller one: it leaves enough for a set of its
own size. A token therefore has a list of early entries and one of late ones, and a late key looks only at the
early list. Without that, letters that all fill in one form would take quadratic time.

A member that lacks a bit of the text's signature lacks all the shingles behind that bit. This rejects texts
that share only some of their paragraphs. The sketches reject copies of one text that were edited in
different places.
"""

from cpython.buffer cimport PyBUF_WRITE
from cpython.memoryview cimport PyMemoryView_FromMemory
from cpython.object cimport PyObject
from libc.stdint cimport int32_t, int64_t, uint32_t, uint64_t

from ..common.interrupt cimport WorkCounter, poll_interrupt
from ..common.memory cimport Buffer, ensure_capacity, reserve
from ..common.simd cimport prefetch
from .hash_set cimport HashSet, fill_set, slot_of
from .prefixes cimport COMMON, Prefix, Sketch, most_in_common, signature_bit
from .word_hashes cimport mix

cdef struct Member:
    const uint64_t* shingles  # NULL if they are not in memory
    int64_t stored_at
    uint64_t signature
    int32_t position, size, repeated
    int32_t compared_with  # the position of the last text that was compared with it

cdef struct Posting:
    uint64_t signature
    int32_t member, sketch, size
    int32_t left  # its shingles from this token on

cdef struct PostingList:
    Posting* postings  # in order of member
    Py_ssize_t count, capacity
    int32_t least_size
    double most_spare  # the greatest left - share * size

cdef struct PrefixIndex:
    double threshold, share  # share: t / (1 + t), rounded down
    Member* members
    Py_ssize_t count, capacity
    Sketch* sketches  # of the members that are in a token's list
    Py_ssize_t sketch_count, sketch_capacity
    uint32_t* rare  # linear probing, never full: a member plus one, below some bits of its key's hash
    uint32_t member_bits  # a mask of the former
    Py_ssize_t rare_size
    double slots_per_hash  # from 53 bits of a hash to a slot
    PostingList* lists  # shape (tokens, 2): the early list, and the late one
    PyObject* read  # borrowed: read(stored_at, out) fetches shingles that are not in memory
    Buffer fetched
    WorkCounter work

cdef struct Query:
    const Prefix* prefix
    int32_t position
    Py_ssize_t first  # of its shingles in `own.hashes`
    HashSet own
    int32_t[8][256] weight_of  # for each byte of a signature, the shingles behind each choice of its bits
    bint has_set, has_weights  # those two are filled when first needed
    Py_ssize_t found  # the first member known to match, or else the number of members
    double score


cdef inline void tabulate_weights(Query* query) noexcept nogil:
    cdef int byte, bit, bits
    cdef int32_t weight
    cdef int32_t* table
    for byte in range(8):
        table = query.weight_of[byte]
        table[0] = 0
        for bit in range(8):
            weight = query.prefix.weights[8 * byte + bit]
            for bits in range(1 << bit):
                table[1 << bit | bits] = table[bits] + weight
    query.has_weights = True


cdef inline int32_t weight_lacking(Query* query, uint64_t signature) noexcept nogil:
    """A member with this signature lacks at least so many of the query's shingles."""
    cdef uint64_t bits = query.prefix.signature & ~signature
    if not bits:
        return 0
    if not query.has_weights:
        tabulate_weights(query)
    return (
        query.weight_of[0][bits & 255] + query.weight_of[1][bits >> 8 & 255]
        + query.weight_of[2][bits >> 16 & 255] + query.weight_of[3][bits >> 24 & 255]
        + query.weight_of[4][bits >> 32 & 255] + query.weight_of[5][bits >> 40 & 255]
        + query.weight_of[6][bits >> 48 & 255] + query.weight_of[7][bits >> 56]
    )


cdef inline const uint64_t* fetch(PrefixIndex* index, const Member* member) except NULL with gil:
    cdef Py_ssize_t size = member.size * sizeof(uint64_t)
    cdef unsigned char* out = <unsigned char*>ensure_capacity(&index.fetched, size)
    (<object>index.read)(member.stored_at, PyMemoryView_FromMemory(<char*>out, size, PyBUF_WRITE))
    return <const uint64_t*>out


cdef inline int compare(PrefixIndex* index, Query* query, Py_ssize_t number) except -1 nogil:
    """Score a member before `query.found`, unless that has been done, and note it if it matches."""
    cdef Member* member = index.members + number
    cdef Py_ssize_t i = 0, lacking = 0, sizes = <Py_ssize_t>member.size + query.prefix.size
    cdef Py_ssize_t may_lack = <Py_ssize_t>(member.size - index.share * sizes)
    cdef const uint64_t* shingles
    cdef double score
    if member.compared_with == query.position:
        return 0
    member.compared_with = query.position
    if not query.has_set:
        fill_set(&query.own, query.first, query.first + query.prefix.size)
        query.has_set = True
    shingles = member.shingles if member.shingles != NULL else fetch(index, member)
    while i < member.size and lacking <= may_lack:
        lacking += slot_of(&query.own, shingles[i])[0] <= query.own.first
        i += 1
    score = <double>(i - lacking) / (query.prefix.size + lacking)
    if i == member.size and score >= index.threshold:
        query.found, query.score = number, score
    return poll_interrupt(&index.work, i)


cdef inline Py_ssize_t rare_slot(const PrefixIndex* index, uint64_t hashed) noexcept nogil:
    return <Py_ssize_t>(<int64_t>(hashed >> 11) * index.slots_per_hash)


cdef inline int search_rare(PrefixIndex* index, Query* query, uint64_t key) except -1 nogil:
    cdef uint64_t hashed = mix(key)
    cdef Py_ssize_t number, slot = rare_slot(index, hashed)
    cdef const Member* member
    cdef double needed
    while index.rare[slot]:
        number = (index.rare[slot] & index.member_bits) - 1
        if (index.rare[slot] ^ <uint32_t>hashed) <= index.member_bits and number < query.found:
            member = index.members + number
            needed = index.share * (<double>member.size + query.prefix.size)
            if member.compared_with != query.position and member.repeated >= needed:
                if query.prefix.repeated - weight_lacking(query, member.signature) >= needed:
                    compare(index, query, number)
        slot = slot + 1 if slot + 1 < index.rare_size else 0
    return 0


cdef inline int search_list(
    PrefixIndex* index, Query* query, const PostingList* entries, Py_ssize_t left, uint64_t passed
) except -1 nogil:
    """`left` counts the query's shingles from this token on, and `passed` has the bits of those before."""
    cdef const Posting* posting
    cdef Py_ssize_t i = 0, most
    cdef const Sketch* sketch = &query.prefix.sketch
    cdef double needed, share = index.share, size = query.prefix.size
    if left < share * (size + entries.least_size) or entries.most_spare < share * size:
        return 0
    while i < entries.count and entries.postings[i].member < query.found:
        posting = entries.postings + i
        most = min(left - weight_lacking(query, posting.signature | passed), <Py_ssize_t>posting.left)
        needed = share * (size + posting.size)
        # A member that shares a rare shingle too has been found by that.
        if most >= needed and most_in_common(sketch, index.sketches + posting.sketch) >= needed:
            compare(index, query, posting.member)
        i += 1
    return poll_interrupt(&index.work, i)


cdef inline PostingList* lists_of(const PrefixIndex* index, uint64_t key) noexcept nogil:
    return index.lists + 2 * (<uint32_t>key >> 1)


cdef inline bint is_late(const PrefixIndex* index, const Prefix* prefix, Py_ssize_t left) noexcept nogil:
    return left < 2 * index.share * prefix.size


cdef inline int find_first(PrefixIndex* index, Query* query, const uint64_t* keys) except -1 nogil:
    """Set `query.found` and `query.score`. `keys` are those of the query's prefix."""
    cdef const Prefix* prefix = query.prefix
    cdef Py_ssize_t i, left, count = prefix.stop - prefix.start
    cdef uint64_t passed = 0
    query.found, query.has_set, query.has_weights = index.count, False, False
    for i in range(count):
        if keys[i] < COMMON:
            prefetch(index.rare + rare_slot(index, mix(keys[i])))
    for i in range(count):
        left = prefix.repeated - i
        if keys[i] < COMMON:
            search_rare(index, query, keys[i])
        elif not i or keys[i] != keys[i - 1]:
            search_list(index, query, lists_of(index, keys[i]), left, passed)
            if not is_late(index, prefix, left):
                search_list(index, query, lists_of(index, keys[i]) + 1, left, passed)
            passed |= signature_bit(keys[i])
    return poll_interrupt(&index.work, prefix.size)


cdef inline int add_member(
    PrefixIndex* index, Member member, const Prefix* prefix, const uint64_t* keys
) except -1 nogil:
    cdef Py_ssize_t i, slot, left
    cdef PostingList* entries
    cdef Posting posting = Posting(prefix.signature, index.count, index.sketch_count, prefix.size, 0)
    reserve(&index.members, &index.capacity, index.count + 1, sizeof(Member))
    index.members[index.count] = member
    if keys[prefix.stop - prefix.start - 1] >= COMMON:
        reserve(&index.sketches, &index.sketch_capacity, index.sketch_count + 1, sizeof(Sketch))
        index.sketches[index.sketch_count] = prefix.sketch
        index.sketch_count += 1
    for i in range(prefix.stop - prefix.start):
        left = prefix.repeated - i
        if keys[i] < COMMON:
            slot = rare_slot(index, mix(keys[i]))
            while index.rare[slot]:
                slot = slot + 1 if slot + 1 < index.rare_size else 0
            index.rare[slot] = <uint32_t>mix(keys[i]) & ~index.member_bits | (index.count + 1)
        elif not i or keys[i] != keys[i - 1]:
            entries = lists_of(index, keys[i]) + is_late(index, prefix, left)
            reserve(&entries.postings, &entries.capacity, entries.count + 1, sizeof(Posting))
            posting.left = left
            entries.postings[entries.count] = posting
            entries.least_size = min(entries.least_size, prefix.size) if entries.count else prefix.size
            entries.most_spare = max(entries.most_spare, left - index.share * prefix.size)
            entries.count += 1
    index.count += 1
    return poll_interrupt(&index.work, prefix.size)
