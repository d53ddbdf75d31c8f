"""Interns byte strings: numbers them in order of first appearance, in a hash table with linear probing.

A string of up to 15 bytes is its own key, so finding it takes two compares. A longer one is keyed by its
hash and size, and then compared in full: a hash is never taken for identity. The seeds are random, so no
text can be prepared to collide.
"""

from libc.stdint cimport INT32_MAX, int32_t, int64_t, uint8_t, uint64_t
from libc.stdlib cimport free
from libc.string cimport memcmp, memcpy, memset

from ..common.memory cimport reserve, resize
from ..common.simd cimport lowest_bit

cdef extern from *:
    """
    static const uint8_t FIRST_BYTES[32] = {
        255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255
    };
    #define LAST_BYTE (PY_LITTLE_ENDIAN ? 56 : 0)
    """
    const int LAST_BYTE  # the shift of a 64-bit word's last byte in memory
    const uint8_t* FIRST_BYTES  # read from 16 - n on, a mask that keeps the first n bytes

cdef enum:
    KEY_BYTES = 16  # this many bytes must be readable from the start of any string
    INTERN_BATCH = 64  # each has a bit in a 64-bit mask


cdef struct InternKey:
    uint64_t low, high


cdef struct Interner:
    int32_t* slots  # shape (last_slot + 1,): a string's number, or -1
    int shift  # a hash's top 64 - shift bits choose the slot
    uint64_t last_slot
    InternKey* keys  # string i's is at i + 1. keys[0] matches no string, and is what an empty slot finds
    int64_t* starts  # string i is store[starts[i]:starts[i + 1] - gap]
    Py_ssize_t count
    uint8_t* store
    Py_ssize_t store_capacity
    int gap  # the line feeds after each stored string
    InternKey seeds


cdef inline uint64_t hash_key(const Interner* table, InternKey key) noexcept nogil:
    cdef uint64_t mixed = key.low * table.seeds.low + key.high * table.seeds.high
    return (mixed ^ (mixed >> 32)) * 0x9E3779B97F4A7C15ULL


cdef inline int rehash(Interner* table, int bits) except -1 nogil:
    """Use 2**bits slots, of which at most half will be full."""
    cdef Py_ssize_t size = (<Py_ssize_t>1) << bits, number
    cdef uint64_t slot
    if size // 2 > INT32_MAX:
        with gil:
            raise MemoryError("too many distinct words")
    resize(&table.slots, size * sizeof(int32_t))
    resize(&table.keys, (size // 2 + 1) * sizeof(InternKey))
    resize(&table.starts, (size // 2 + 1) * sizeof(int64_t))
    memset(table.slots, 0xFF, size * sizeof(int32_t))
    table.shift, table.last_slot = 64 - bits, size - 1
    for number in range(table.count):
        slot = hash_key(table, table.keys[number + 1]) >> table.shift
        while table.slots[slot] >= 0:
            slot = (slot + 1) & table.last_slot
        table.slots[slot] = <int32_t>number
    return 0


cdef inline int open_interner(Interner* table, InternKey seeds, int gap) except -1 nogil:
    memset(table, 0, sizeof(Interner))
    table.seeds, table.gap = seeds, gap
    rehash(table, 10)
    table.starts[0], table.keys[0] = 0, InternKey(1, 0)
    return 0


cdef inline void close_interner(Interner* table) noexcept nogil:
    free(table.slots)
    free(table.keys)
    free(table.starts)
    free(table.store)


cdef inline uint64_t load_word(const uint8_t* start) noexcept nogil:
    cdef uint64_t word
    memcpy(&word, start, 8)
    return word


cdef inline InternKey short_key(const uint8_t* string, Py_ssize_t size) noexcept nogil:
    """The string's bytes, with its size in the last. For a size of KEY_BYTES, it equals no stored key."""
    cdef const uint8_t* mask = FIRST_BYTES + KEY_BYTES - size
    cdef InternKey key
    key.low = load_word(string) & load_word(mask)
    key.high = load_word(string + 8) & load_word(mask + 8) & ~(0xFFULL << LAST_BYTE)
    key.high |= <uint64_t>size << LAST_BYTE
    return key


cdef inline InternKey make_key(const Interner* table, const uint8_t* string, Py_ssize_t size) noexcept nogil:
    cdef InternKey key
    cdef uint64_t digest = 0
    cdef Py_ssize_t at = 0
    if size < KEY_BYTES:
        return short_key(string, size)
    while at < size:
        memcpy(&key, string + min(at, size - KEY_BYTES), KEY_BYTES)
        key.low ^= digest
        digest = hash_key(table, key)
        digest ^= digest >> 29
        at += KEY_BYTES
    key.low, key.high = digest, ~(<uint64_t>size)
    return key


cdef inline int32_t add_string(
    Interner* table, uint64_t slot, InternKey key, const uint8_t* string, Py_ssize_t size
) except -1 nogil:
    cdef Py_ssize_t number = table.count
    cdef int64_t start = table.starts[number]
    reserve(&table.store, &table.store_capacity, start + size + 1, 1)
    memcpy(table.store + start, string, size)
    table.store[start + size] = c"\n"
    table.slots[slot], table.keys[number + 1] = <int32_t>number, key
    table.starts[number + 1] = start + size + table.gap
    table.count += 1
    if <uint64_t>table.count * 2 > table.last_slot:
        rehash(table, 64 - table.shift + 1)
    return <int32_t>number


cdef inline int intern_batch(
    Interner* table, const uint8_t* text, const Py_ssize_t* edges, Py_ssize_t count, int32_t* numbers
) except -1 nogil:
    """Intern up to INTERN_BATCH strings. String i is text[edges[2 * i]:edges[2 * i + 1]].

    Most are short, known and in their first slot. Two passes with no branch find those, so that the
    processor overlaps their loads from memory.
    """
    cdef InternKey keys[INTERN_BATCH]
    cdef Interner own = table[0]  # a copy stays in registers
    cdef Py_ssize_t i, size
    cdef uint64_t misses = 0  # a bit for each string that its first slot does not hold
    cdef const InternKey* known
    for i in range(count):
        size = min(edges[2 * i + 1] - edges[2 * i], <Py_ssize_t>KEY_BYTES)
        keys[i] = short_key(text + edges[2 * i], size)
        numbers[i] = own.slots[hash_key(&own, keys[i]) >> own.shift]
    for i in reversed(range(count)):
        known = own.keys + 1 + numbers[i]
        misses = 2 * misses + (((known.low ^ keys[i].low) | (known.high ^ keys[i].high)) != 0)
    while misses:
        i, misses = lowest_bit(misses), misses & (misses - 1)
        numbers[i] = intern_string(table, text + edges[2 * i], edges[2 * i + 1] - edges[2 * i])
    return 0


cdef inline int32_t intern_string(Interner* table, const uint8_t* string, Py_ssize_t size) except -1 nogil:
    cdef InternKey key = make_key(table, string, size)
    cdef uint64_t slot = hash_key(table, key) >> table.shift
    cdef int32_t number
    while True:
        number = table.slots[slot]
        if number < 0:
            return add_string(table, slot, key, string, size)
        if table.keys[number + 1].low == key.low and table.keys[number + 1].high == key.high:
            if size < KEY_BYTES or memcmp(table.store + table.starts[number], string, size) == 0:
                return number
        slot = (slot + 1) & table.last_slot
