"""Finds a survivor's prefix, as sorted keys. Lone shingles come first in it and need no key.

A rare shingle's key is its hash without the top bit. A common one's is COMMON, its token times two, and 1 if
the token counts in signatures. Tokens are numbered from the rarest.
"""

from libc.stdint cimport int32_t, uint8_t, uint32_t, uint64_t

from ..common.simd cimport prefetch
from .hash_set cimport HashSet, slot_of
from .word_hashes cimport EACH_BYTE, mix

cdef extern from *:
    const uint64_t COMMON "(1ULL << 63)"

cdef enum:
    SIGNATURE_BITS = 64

cdef struct Sketch:
    uint64_t bits[4]  # each common shingle flips one
    int32_t count  # of those shingles

cdef struct Prefix:
    Py_ssize_t row  # in its block
    Py_ssize_t start, stop  # of its keys
    int32_t size, repeated  # how many shingles the text has, and how many are not lone
    uint64_t signature
    int32_t weights[SIGNATURE_BITS]  # how many shingles stand behind each bit of the signature
    Sketch sketch


cdef inline uint64_t signature_bit(uint64_t key) noexcept nogil:
    """Of a common key; 0 if its token does not count."""
    return (key & 1) << (key >> 1 & 63)


cdef inline Py_ssize_t most_in_common(const Sketch* a, const Sketch* b) noexcept nogil:
    """Each bit that differs shows a common shingle that only one of the two has."""
    cdef uint64_t bits, in_bytes = 0
    cdef int i
    for i in range(4):  # counted by halves, since not every processor has an instruction for it
        bits = a.bits[i] ^ b.bits[i]
        bits -= bits >> 1 & 0x55 * EACH_BYTE
        bits = (bits & 0x33 * EACH_BYTE) + (bits >> 2 & 0x33 * EACH_BYTE)
        in_bytes += (bits + (bits >> 4)) & 0x0F * EACH_BYTE
    # All 256 would overflow to 0, which only weakens the bound.
    return (<Py_ssize_t>a.count + b.count - <Py_ssize_t>(in_bytes * EACH_BYTE >> 56)) >> 1


cdef inline void describe(
    Prefix* prefix,
    const uint64_t* shingles,
    Py_ssize_t first,
    const uint8_t* lone_bits,
    const HashSet* common,
    const uint32_t* common_keys,
    uint64_t* keys,
) noexcept nogil:
    """Write the keys of all a row's shingles that are not lone, and fill in a zeroed signature and sketch."""
    cdef Py_ssize_t i, count = 0
    cdef uint64_t key
    cdef uint32_t found
    for i in range(first, first + prefix.size):
        keys[count] = shingles[i]
        prefetch(common.slots + (shingles[i] & common.last_slot))
        count += not lone_bits[i >> 3] >> (i & 7) & 1
    for i in range(count):
        found = slot_of(common, keys[i])[0]
        if found:
            prefix.sketch.bits[keys[i] >> 62] ^= <uint64_t>1 << (keys[i] >> 56 & 63)
            prefix.sketch.count += 1
            keys[i] = key = COMMON | common_keys[found - 1]
            prefix.signature |= signature_bit(key)
            prefix.weights[key >> 1 & 63] += key & 1
        else:
            keys[i] >>= 1
    prefix.repeated = count


cdef inline Py_ssize_t partition(uint64_t* keys, Py_ssize_t count, uint64_t highest) noexcept nogil:
    """Move the keys up to `highest` to the front, without a branch, and return how many they are."""
    cdef Py_ssize_t i, front = 0
    cdef uint64_t key
    for i in range(count):
        key = keys[i]
        keys[i] = keys[front]
        keys[front] = key
        front += key <= highest
    return front


cdef inline void sort_first(uint64_t* keys, Py_ssize_t count, Py_ssize_t wanted) noexcept nogil:
    """Partial quicksort: bring the `wanted` least keys to the front, the common ones in order."""
    cdef Py_ssize_t below, up_to
    cdef uint64_t pivot
    while count > 1 and wanted > 0:
        pivot = keys[(mix(keys[0] + count) >> 32) * <uint64_t>count >> 32]
        up_to = partition(keys, count, pivot)
        if pivot >= COMMON or up_to > wanted:
            below = partition(keys, up_to, pivot - 1) if pivot else 0
            sort_first(keys, below, wanted)
        keys, count, wanted = keys + up_to, count - up_to, wanted - up_to
