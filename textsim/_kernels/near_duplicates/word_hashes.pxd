"""Hashes words as they are read, with no vocabulary.

A chunk of ASCII letters and digits is one word, which needs only lower case. Any other chunk is interned,
for the tokenizer's rules to read once. So an item is a word's hash, which is odd, or twice a chunk's number.
"""

from libc.stdint cimport uint8_t, uint64_t

from ..tokenizer.interner cimport Interner, first_bytes, intern_string, load_word
from ..tokenizer.pretokenize cimport ChunkScan, next_chunks, start_chunks

cdef enum:
    HASHED_BYTES = 16  # at a time

cdef extern from *:
    const uint64_t EACH_BYTE "0x0101010101010101ULL"


cdef inline uint64_t mix(uint64_t bits) noexcept nogil:
    """The finaliser of SplitMix64."""
    bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9ULL
    bits = (bits ^ bits >> 27) * 0x94D049BB133111EBULL
    return bits ^ bits >> 31


cdef inline uint64_t absorb(uint64_t state, uint64_t low, uint64_t high) noexcept nogil:
    return mix(mix(state ^ low) + high) | 1


cdef inline uint64_t hash_word(const uint8_t* word, Py_ssize_t size, uint64_t state) noexcept nogil:
    """Hash UTF-8, past whose end HASHED_BYTES may be read. `state` starts as the seed."""
    cdef const uint8_t* mask
    while size > 0:
        mask = first_bytes(size)
        state = absorb(state, load_word(word) & load_word(mask), load_word(word + 8) & load_word(mask + 8))
        word, size = word + HASHED_BYTES, size - HASHED_BYTES
    return state


cdef inline uint64_t within(uint64_t ascii, int first, int last) noexcept nogil:
    """The top bit of each byte tells whether it is in this range."""
    return (ascii + (128 - first) * EACH_BYTE) & ~(ascii + (127 - last) * EACH_BYTE)


cdef inline uint64_t not_alphanumeric(uint64_t bytes) noexcept nogil:
    """The top bit of each byte. One outside ASCII sets its own, and may change those of the others."""
    return bytes | ~(within(bytes | 0x20 * EACH_BYTE, c"a", c"z") | within(bytes, c"0", c"9"))


cdef inline Py_ssize_t hash_chunks_of(
    const uint8_t* text, Py_ssize_t size, uint64_t seed, Interner* others, uint64_t* items
) except -1 nogil:
    """Write an item for each chunk of a text from `copy_as_utf8`, and return how many there are."""
    cdef ChunkScan scan
    cdef Py_ssize_t i, length, count = 0
    cdef const uint8_t* chunk
    cdef const uint8_t* mask
    cdef uint64_t low, high, low_mask, high_mask, doubts, lower_case = 0x20 * EACH_BYTE
    start_chunks(&scan, text, size)
    while next_chunks(&scan):
        for i in range(scan.edge_count >> 1):
            chunk, length = text + scan.edges[2 * i], scan.edges[2 * i + 1] - scan.edges[2 * i]
            mask = first_bytes(length)
            low, high = load_word(chunk), load_word(chunk + 8)
            low_mask, high_mask = load_word(mask), load_word(mask + 8)
            doubts = not_alphanumeric(low & low_mask) & low_mask
            doubts |= not_alphanumeric(high & high_mask) & high_mask
            if doubts & 0x80 * EACH_BYTE or length > HASHED_BYTES:
                items[count] = 2 * <uint64_t>intern_string(others, chunk, length)
            else:
                items[count] = absorb(seed, (low | lower_case) & low_mask, (high | lower_case) & high_mask)
            count += 1
    return count
