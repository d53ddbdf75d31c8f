"""Numbers byte strings in order of first appearance, with an open-addressing table.

A string of up to 15 bytes is its own key, so finding it takes two compares. A longer one is keyed by its
hash and size, and then compared in full: a hash is never taken for identity. The seeds are random, so no
text can be prepared to collide.
"""

from libc.stdint cimport INT32_MAX, int32_t, int64_t, uint8_t, uint64_t
from libc.stdlib cimport free
from libc.string cimport memcmp, memcpy, memset

from textsim._kernels.common.memory cimport reserve, resize
from textsim._kernels.common.simd cimport lowest_bit

cdef extern from *:
    """
    static const uint8_t FIRST_BYTES[32] = {
        255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255
    };
    #define LAST_BYTE (PY_LITTLE_ENDIAN ? 56 : 0)
    """
    const int LAST_BYTE  # its shift in a word
    const uint8_t* FIRST_BYTES  # from 16 - n on, a mask of n bytes

cdef enum:
    KEY_BYTES = 16  # this many bytes must be readable from the start of any string
    BATCH = 64  # a bit each


cdef struct Key:
    uint64_t low, high


cdef struct Numbering:
    int32_t* slots  # a string's number, or -1
    int shift  # a hash's top 64 - shift bits choose the slot
    uint64_t last_slot
    Key* keys  # string i's is at i + 1. The first is like no string's, and stands for an empty slot
    int64_t* starts  # string i is store[starts[i]:starts[i + 1] - gap]
    Py_ssize_t count
    uint8_t* store
    Py_ssize_t store_capacity
    int gap  # the line feeds after each stored string
    Key seeds


cdef inline uint64_t hash_key(const Numbering* table, Key key) noexcept nogil:
    cdef uint64_t mixed = key.low * table.seeds.low + key.high * table.seeds.high
    return (mixed ^ (mixed >> 32)) * 0x9E3779B97F4A7C15ULL


cdef inline int set_size(Numbering* table, int bits) except -1 nogil:
    """Use 2**bits slots, of which at most half will be full."""
    cdef Py_ssize_t size = (<Py_ssize_t>1) << bits, number
    cdef uint64_t slot
    if size // 2 > INT32_MAX:
        with gil:
            raise MemoryError("too many distinct words")
    resize(&table.slots, size * sizeof(int32_t))
    resize(&table.keys, (size // 2 + 1) * sizeof(Key))
    resize(&table.starts, (size // 2 + 1) * sizeof(int64_t))
    memset(table.slots, 0xFF, size * sizeof(int32_t))
    table.shift, table.last_slot = 64 - bits, size - 1
    for number in range(table.count):
        slot = hash_key(table, table.keys[number + 1]) >> table.shift
        while table.slots[slot] >= 0:
            slot = (slot + 1) & table.last_slot
        table.slots[slot] = <int32_t>number
    return 0


cdef inline int open_numbering(Numbering* table, Key seeds, int gap) except -1 nogil:
    memset(table, 0, sizeof(Numbering))
    table.seeds, table.gap = seeds, gap
    set_size(table, 10)
    table.starts[0], table.keys[0] = 0, Key(1, 0)
    return 0


cdef inline void close_numbering(Numbering* table) noexcept nogil:
    free(table.slots)
    free(table.keys)
    free(table.starts)
    free(table.store)


cdef inline uint64_t load_word(const uint8_t* start) noexcept nogil:
    cdef uint64_t word
    memcpy(&word, start, 8)
    return word


cdef inline Key short_key(const uint8_t* string, Py_ssize_t size) noexcept nogil:
    """The string itself and its size. No stored key is like that of KEY_BYTES bytes."""
    cdef const uint8_t* mask = FIRST_BYTES + KEY_BYTES - size
    cdef Key key
    key.low = load_word(string) & load_word(mask)
    key.high = load_word(string + 8) & load_word(mask + 8) & ~(0xFFULL << LAST_BYTE)
    key.high |= <uint64_t>size << LAST_BYTE
    return key


cdef inline Key make_key(const Numbering* table, const uint8_t* string, Py_ssize_t size) noexcept nogil:
    cdef Key key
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
    Numbering* table, uint64_t slot, Key key, const uint8_t* string, Py_ssize_t size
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
        set_size(table, 64 - table.shift + 1)
    return <int32_t>number


cdef inline int number_all(
    Numbering* table, const uint8_t* text, const Py_ssize_t* edges, Py_ssize_t count, int32_t* numbers
) except -1 nogil:
    """Number up to BATCH strings, each from one edge to the next.

    Most are short, known and in their first slot. Passes with no branch find those, so that their cache
    misses overlap.
    """
    cdef Key keys[BATCH]
    cdef Numbering own = table[0]  # a copy stays in registers
    cdef Py_ssize_t i
    cdef uint64_t others = 0
    cdef const Key* known
    for i in range(count):
        keys[i] = short_key(text + edges[2 * i], min(edges[2 * i + 1] - edges[2 * i], <Py_ssize_t>KEY_BYTES))
        numbers[i] = own.slots[hash_key(&own, keys[i]) >> own.shift]
    for i in reversed(range(count)):
        known = own.keys + 1 + numbers[i]
        others = 2 * others + (((known.low ^ keys[i].low) | (known.high ^ keys[i].high)) != 0)
    while others:
        i, others = lowest_bit(others), others & (others - 1)
        numbers[i] = number_of(table, text + edges[2 * i], edges[2 * i + 1] - edges[2 * i])
    return 0


cdef inline int32_t number_of(Numbering* table, const uint8_t* string, Py_ssize_t size) except -1 nogil:
    cdef Key key = make_key(table, string, size)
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
