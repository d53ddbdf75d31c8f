"""Interns byte strings: numbers them in order of first appearance, in a hash table with linear probing.

A slot points to a record: one word with the string's size and number, and then its bytes. Records lie in
order of appearance, so the common strings share a few cache lines. Strings are always compared in full: a
hash is never taken for identity. The seeds are random, so no text can be prepared to collide.
"""

from libc.stdint cimport INT32_MAX, UINT32_MAX, int32_t, int64_t, uint8_t, uint32_t, uint64_t
from libc.stdlib cimport free
from libc.string cimport memcmp, memcpy, memset

from ..common.memory cimport reserve, zeroed
from ..common.simd cimport lowest_bit, prefetch

cdef extern from *:
    """
    static const uint64_t KEPT_THEN_DROPPED[8] = {UINT64_MAX, UINT64_MAX, UINT64_MAX, UINT64_MAX};
    """
    const uint64_t* KEPT_THEN_DROPPED

cdef enum:
    KEY_BYTES = 32  # are read at a time, so this many must be readable past the end of any string
    HALF_KEY = 16
    INTERN_BATCH = 64  # each has a bit in a 64-bit mask
    FIRST_BITS = 10
    SPARSE_BITS = 20  # up to this size the table grows fourfold, since probes cost more than its memory


cdef struct Seeds:
    uint64_t low, high


cdef struct Interner:
    uint32_t* slots  # shape (last_slot + 1,): where a record starts, or 0
    int shift  # a hash's top 64 - shift bits choose the slot
    uint64_t last_slot
    uint64_t* records  # records[0] matches no string, and is what an empty slot finds
    Py_ssize_t used, capacity  # words of `records`
    Py_ssize_t count, total_size  # of the strings
    Seeds seeds


cdef inline Seeds random_seeds():
    from os import urandom
    return Seeds(int.from_bytes(urandom(8)) | 1, int.from_bytes(urandom(8)) | 1)


cdef inline uint64_t load_word(const uint8_t* start) noexcept nogil:
    cdef uint64_t word
    memcpy(&word, start, 8)
    return word


cdef inline const uint8_t* first_bytes(Py_ssize_t size) noexcept nogil:
    """A mask of KEY_BYTES that keeps the first `size`."""
    return <const uint8_t*>KEPT_THEN_DROPPED + KEY_BYTES - min(size, <Py_ssize_t>KEY_BYTES)


cdef inline Py_ssize_t size_in(const uint64_t* record) noexcept nogil:
    return record[0] >> 32


cdef inline int32_t number_in(const uint64_t* record) noexcept nogil:
    return <int32_t>(record[0] & <uint64_t>INT32_MAX)


cdef inline const uint8_t* string_in(const uint64_t* record) noexcept nogil:
    return <const uint8_t*>(record + 1)


cdef inline const uint64_t* next_record(const uint64_t* record) noexcept nogil:
    return record + 1 + (size_in(record) + 7 >> 3)


cdef inline uint64_t scramble(uint64_t bits) noexcept nogil:
    return (bits ^ bits >> 32) * 0x9E3779B97F4A7C15ULL


cdef inline uint64_t hash_half(Seeds seeds, const uint8_t* string, const uint8_t* mask) noexcept nogil:
    """Of HALF_KEY bytes. It is 0 if the mask keeps none."""
    cdef uint64_t low = load_word(string) & load_word(mask)
    return low * seeds.low + (load_word(string + 8) & load_word(mask + 8)) * seeds.high


cdef inline uint64_t hash_key(Seeds seeds, const uint8_t* string, const uint8_t* mask) noexcept nogil:
    return hash_half(seeds, string, mask) + scramble(hash_half(seeds, string + HALF_KEY, mask + HALF_KEY))


cdef inline uint64_t hash_string(Seeds seeds, const uint8_t* string, Py_ssize_t size) noexcept nogil:
    cdef uint64_t digest = scramble(hash_key(seeds, string, first_bytes(size)) + size)
    while size > KEY_BYTES:
        string, size = string + KEY_BYTES, size - KEY_BYTES
        digest = scramble((digest ^ digest >> 29) * seeds.low + hash_key(seeds, string, first_bytes(size)))
    return digest


cdef inline uint64_t half_differs(const uint8_t* a, const uint8_t* b, const uint8_t* mask) noexcept nogil:
    cdef uint64_t low = (load_word(a) ^ load_word(b)) & load_word(mask)
    return low | (load_word(a + 8) ^ load_word(b + 8)) & load_word(mask + 8)


cdef inline uint64_t key_differs(
    const uint64_t* record, const uint8_t* string, Py_ssize_t size
) noexcept nogil:
    """0 if the sizes are equal, and the first KEY_BYTES."""
    cdef const uint8_t* mask = first_bytes(size)
    cdef uint64_t differs = half_differs(string_in(record), string, mask) | (size_in(record) ^ size)
    return differs | half_differs(string_in(record) + HALF_KEY, string + HALF_KEY, mask + HALF_KEY)


cdef inline int rehash(Interner* table, int bits) except -1 nogil:
    """Use 2**bits slots."""
    cdef uint32_t* slots = <uint32_t*>zeroed((<Py_ssize_t>1) << bits, sizeof(uint32_t))
    cdef const uint64_t* record = table.records + 1
    cdef uint64_t homes[INTERN_BATCH]
    cdef uint32_t places[INTERN_BATCH]
    cdef uint64_t slot, last_slot = (<uint64_t>1 << bits) - 1
    cdef Py_ssize_t i, batch, left = table.count
    free(table.slots)
    table.slots, table.shift, table.last_slot = slots, 64 - bits, last_slot
    while left:
        batch = min(left, <Py_ssize_t>INTERN_BATCH)
        for i in range(batch):
            homes[i] = hash_string(table.seeds, string_in(record), size_in(record)) >> 64 - bits
            prefetch(slots + homes[i])
            places[i], record = <uint32_t>(record - table.records), next_record(record)
        for i in range(batch):
            slot = homes[i]
            while slots[slot]:
                slot = (slot + 1) & last_slot
            slots[slot] = places[i]
        left -= batch
    return 0


cdef inline int make_room(Interner* table, Py_ssize_t count) except -1 nogil:
    """Leave at most half of the slots full after `count` more strings."""
    cdef int bits = 64 - table.shift
    while table.count + count > (<Py_ssize_t>1) << bits - 1:
        bits += 2 if bits < SPARSE_BITS else 1
    return rehash(table, bits) if bits != 64 - table.shift else 0


cdef inline int open_interner(Interner* table, Seeds seeds) except -1 nogil:
    memset(table, 0, sizeof(Interner))
    table.seeds, table.used = seeds, 1
    reserve(&table.records, &table.capacity, 1 << FIRST_BITS, 8)
    memset(table.records, 0xFF, 8 + KEY_BYTES)
    return rehash(table, FIRST_BITS)


cdef inline void close_interner(Interner* table) noexcept nogil:
    free(table.slots)
    free(table.records)


cdef inline void copy_string(uint8_t* out, const uint8_t* string, Py_ssize_t size) noexcept nogil:
    """Writes at least KEY_BYTES, which takes no call."""
    memcpy(out, string, KEY_BYTES)
    if size > KEY_BYTES:
        memcpy(out, string, size)


cdef inline int add_string(
    Interner* table, uint32_t* slot, const uint8_t* string, Py_ssize_t size
) except -1 nogil:
    cdef Py_ssize_t start = table.used, end = start + 1 + (size + 7 >> 3)
    if end > UINT32_MAX or size >= UINT32_MAX or table.count == INT32_MAX:
        with gil:
            raise MemoryError("too many distinct words, or too long a one")
    reserve(&table.records, &table.capacity, end + KEY_BYTES // 8, 8)
    table.records[start] = <uint64_t>size << 32 | table.count
    copy_string(<uint8_t*>(table.records + start + 1), string, size)
    slot[0], table.used = <uint32_t>start, end
    table.count += 1
    table.total_size += size
    return 0


cdef inline int32_t probe(
    Interner* table, uint64_t slot, const uint8_t* string, Py_ssize_t size, bint adds
) except -2 nogil:
    """The number of a string whose hash chooses `slot`. A new one is added if `adds`, and is otherwise -1."""
    cdef const uint64_t* record
    while table.slots[slot]:
        record = table.records + table.slots[slot]
        if not key_differs(record, string, size):
            if size <= KEY_BYTES or memcmp(string_in(record), string, size) == 0:
                return number_in(record)
        slot = (slot + 1) & table.last_slot
    if not adds:
        return -1
    add_string(table, table.slots + slot, string, size)
    return <int32_t>(table.count - 1)


cdef inline int32_t intern_string(Interner* table, const uint8_t* string, Py_ssize_t size) except -2 nogil:
    make_room(table, 1)
    return probe(table, hash_string(table.seeds, string, size) >> table.shift, string, size, True)


cdef inline int intern_batch(
    Interner* table, const uint8_t* text, const Py_ssize_t* edges, Py_ssize_t count, int32_t* numbers,
    bint adds,
) except -1 nogil:
    """`probe` for up to INTERN_BATCH strings. String i is text[edges[2 * i]:edges[2 * i + 1]].

    Most are short, known and in their first slot. Three passes with no branch find those, and each asks
    for the memory that the next will read.
    """
    cdef uint64_t homes[INTERN_BATCH]
    cdef const uint64_t* records[INTERN_BATCH]
    cdef Py_ssize_t i, size
    cdef uint64_t differs, misses = 0  # a bit for each string that its first slot is not known to hold
    if adds:
        make_room(table, count)
    cdef Interner own = table[0]  # a copy stays in registers
    for i in range(count):
        homes[i] = hash_string(own.seeds, text + edges[2 * i], edges[2 * i + 1] - edges[2 * i]) >> own.shift
        prefetch(own.slots + homes[i])
    for i in range(count):
        records[i] = own.records + own.slots[homes[i]]
        prefetch(records[i])
        prefetch(string_in(records[i]) + KEY_BYTES - 1)
    for i in reversed(range(count)):
        size, numbers[i] = edges[2 * i + 1] - edges[2 * i], number_in(records[i])
        differs = key_differs(records[i], text + edges[2 * i], size) | (size > KEY_BYTES)
        misses = 2 * misses + (differs != 0)
    while misses:
        i, misses = lowest_bit(misses), misses & (misses - 1)
        numbers[i] = probe(table, homes[i], text + edges[2 * i], edges[2 * i + 1] - edges[2 * i], adds)
    return 0


cdef inline int intern_all(
    Interner* table, const uint8_t* text, const Py_ssize_t* edges, Py_ssize_t count, int32_t* numbers,
    bint adds,
) except -1 nogil:
    """`intern_batch` for any number of strings."""
    cdef Py_ssize_t batch
    while count > 0:
        batch = min(count, <Py_ssize_t>INTERN_BATCH)
        intern_batch(table, text, edges, batch, numbers, adds)
        edges, numbers, count = edges + 2 * batch, numbers + batch, count - batch
    return 0


cdef inline void copy_strings(const Interner* table, uint8_t* out, int64_t* offsets) noexcept nogil:
    """Write the strings end to end, and where each ends; or if `offsets` is NULL, a line for each.

    `out` needs KEY_BYTES to spare.
    """
    cdef const uint64_t* record = table.records + 1
    cdef Py_ssize_t number, at = 0
    for number in range(table.count):
        copy_string(out + at, string_in(record), size_in(record))
        at, record = at + size_in(record), next_record(record)
        if offsets == NULL:
            out[at] = c"\n"
            at += 1
        else:
            offsets[number] = at


cdef inline object lines_of(const Interner* table):
    """The strings as an array of bytes, a line each."""
    import numpy as np
    cdef uint8_t[::1] lines = np.empty(table.total_size + table.count + KEY_BYTES, np.uint8)
    with nogil:
        copy_strings(table, &lines[0], NULL)
    return lines.base[: table.total_size + table.count]
