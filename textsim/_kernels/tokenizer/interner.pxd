"""Interns byte strings: numbers them in order of first appearance, in a hash table with linear probing.

A slot points to a record: one word with the string's size and number, and then its bytes. Records lie in
order of appearance, so the common strings share a few cache lines. Strings are always compared in full: a
hash is never taken for identity. The seeds are random, so no text can be prepared to collide.
"""

from libc.stdint cimport INT32_MAX, UINT32_MAX, int32_t, int64_t, uint8_t, uint32_t, uint64_t
from libc.stdlib cimport free
from libc.string cimport memcmp, memcpy, memset

from ..common.memory cimport reserve, zeroed
from ..common.simd cimport SIMD_256, lowest_bit, prefetch, simd_level


cdef extern from "tokenizer/interner_simd.h" nogil:
    enum:
        KEY_BYTES  # are read at a time, so this many must be readable past the end of any string
        INTERN_BATCH

    ctypedef struct Seeds:
        uint64_t words[4]

    uint64_t load_word(const uint8_t* start)
    const uint8_t* first_bytes(int64_t size)
    uint64_t hash_string(const Seeds* seeds, const uint8_t* string, int64_t size)
    uint64_t find_in_first_slots(
        const Seeds* seeds, int shift, const uint32_t* slots, const uint64_t* records, const uint8_t* text,
        const Py_ssize_t* edges, int64_t count, uint64_t* homes, int32_t* numbers,
    )


cdef enum:
    FIRST_BITS = 10
    SPARSE_BITS = 18  # up to this size the table grows fourfold, since probes cost more than its memory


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
    cdef Seeds seeds
    cdef bytes noise = urandom(sizeof(Seeds))
    memcpy(&seeds, <const char*>noise, sizeof(Seeds))
    return seeds


cdef inline Py_ssize_t size_in(const uint64_t* record) noexcept nogil:
    return record[0] >> 32


cdef inline int32_t number_in(const uint64_t* record) noexcept nogil:
    return <int32_t>(record[0] & <uint64_t>INT32_MAX)


cdef inline const uint8_t* string_in(const uint64_t* record) noexcept nogil:
    return <const uint8_t*>(record + 1)


cdef inline const uint64_t* next_record(const uint64_t* record) noexcept nogil:
    return record + 1 + (size_in(record) + 7 >> 3)


cdef inline bint holds(const uint64_t* record, const uint8_t* string, Py_ssize_t size) noexcept nogil:
    cdef const uint8_t* mask = first_bytes(size)
    cdef const uint8_t* held = string_in(record)
    cdef uint64_t low = (load_word(held) ^ load_word(string)) & load_word(mask)
    cdef uint64_t high = (load_word(held + 8) ^ load_word(string + 8)) & load_word(mask + 8)
    return not low | high | (size_in(record) ^ size) and (size <= 16 or memcmp(held, string, size) == 0)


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
            homes[i] = hash_string(&table.seeds, string_in(record), size_in(record)) >> 64 - bits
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
        if holds(record, string, size):
            return number_in(record)
        slot = (slot + 1) & table.last_slot
    if not adds:
        return -1
    add_string(table, table.slots + slot, string, size)
    return <int32_t>(table.count - 1)


cdef inline int32_t intern_string(Interner* table, const uint8_t* string, Py_ssize_t size) except -2 nogil:
    make_room(table, 1)
    return probe(table, hash_string(&table.seeds, string, size) >> table.shift, string, size, True)


cdef inline int intern_batch(
    Interner* table, const uint8_t* text, const Py_ssize_t* edges, Py_ssize_t count, int32_t* numbers,
    bint adds,
) except -1 nogil:
    """`probe` for up to INTERN_BATCH strings. String i is text[edges[2 * i]:edges[2 * i + 1]]."""
    cdef uint64_t homes[INTERN_BATCH]
    cdef uint64_t misses = 0  # a bit for each string that is still to be found
    cdef Py_ssize_t i
    if adds:
        make_room(table, count)
    if simd_level() == SIMD_256:
        misses = find_in_first_slots(
            &table.seeds, table.shift, table.slots, table.records, text, edges, count, homes, numbers
        )
    else:
        for i in range(count):
            homes[i] = hash_string(&table.seeds, text + edges[2 * i], edges[2 * i + 1] - edges[2 * i])
            homes[i] >>= table.shift
            prefetch(table.slots + homes[i])
            misses = 2 * misses + 1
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
