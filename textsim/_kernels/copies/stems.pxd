"""Hashes a word, and its stem, as it is spelt by a table of plain letters."""

from libc.stdint cimport uint32_t, uint64_t

cdef enum:
    CODE_BITS = 21  # an entry of the table holds up to three code points


cdef inline uint64_t mixed(uint64_t value) noexcept nogil:
    value = (value ^ value >> 32) * 0xD6E8FEB86659FD93ULL
    value = (value ^ value >> 32) * 0xD6E8FEB86659FD93ULL
    return value ^ value >> 32


cdef inline bint is_listed(const uint64_t* table, uint64_t last_slot, uint64_t hashed) noexcept nogil:
    """Look in a table with linear probing, in which 0 is an empty slot."""
    cdef uint64_t slot = hashed >> 32 & last_slot
    while table[slot] and table[slot] != hashed:
        slot = (slot + 1) & last_slot
    return table[slot] != 0


cdef inline uint64_t hash_word(
    const uint32_t* codes, Py_ssize_t size, const uint64_t* spellings, Py_ssize_t stem_length, uint64_t* stem
) noexcept nogil:
    """The whole word's hash, which is odd. A word with a digit is its own `stem`."""
    cdef uint64_t hashed = 0, start = 0, spelling, code
    cdef Py_ssize_t i, length = 0
    cdef bint has_digit = False
    for i in range(size):
        spelling = spellings[codes[i]]
        while spelling:
            code = spelling & ((1 << CODE_BITS) - 1)
            hashed = (hashed + code) * 0x9E3779B97F4A7C15ULL
            start = hashed if length < stem_length else start
            has_digit |= code - c"0" < 10
            spelling, length = spelling >> CODE_BITS, length + 1
    stem[0] = mixed(hashed if has_digit else start) | 1
    return mixed(hashed) | 1
