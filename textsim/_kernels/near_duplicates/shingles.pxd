"""From a text's words to its distinct shingles, by a rolling polynomial hash (Karp and Rabin 1987)."""

from libc.stdint cimport int64_t, uint32_t, uint64_t

from .hash_set cimport HashSet, slot_of
from .word_hashes cimport mix

cdef extern from *:
    const uint64_t BASE "0x9E3779B97F4A7C15ULL"


cdef inline Py_ssize_t count_words(
    const uint64_t* items, Py_ssize_t count, const int64_t* word_offsets
) noexcept nogil:
    cdef Py_ssize_t i, chunk, total = count
    for i in range(count):
        chunk = (items[i] >> 1) & ((items[i] & 1) - 1)  # 0 for a word, which spares a branch
        total += (word_offsets[chunk + 1] - word_offsets[chunk] - 1) & ((items[i] & 1) - 1)
    return total


cdef inline Py_ssize_t spell_out(
    const uint64_t* items, Py_ssize_t count, const int64_t* word_offsets, const uint64_t* words, uint64_t* out
) noexcept nogil:
    """Write the items with each chunk replaced by its row of `words`, and return how many words that is."""
    cdef Py_ssize_t i, at, size = 0
    for i in range(count):
        if items[i] & 1:
            out[size] = items[i]
            size += 1
        else:
            for at in range(word_offsets[items[i] >> 1], word_offsets[(items[i] >> 1) + 1]):
                out[size] = words[at]
                size += 1
    return size


cdef inline Py_ssize_t add_shingles(
    const uint64_t* words, Py_ssize_t count, Py_ssize_t width, HashSet seen, uint64_t* digest
) noexcept nogil:
    """Write the distinct shingles to the empty row `seen`, and return where it ends. `count` is not 0."""
    cdef uint64_t* out = <uint64_t*>seen.hashes
    cdef uint64_t shingle, rolling = 0, highest_power = 1, total = 0
    cdef Py_ssize_t i, end = seen.first
    cdef uint32_t* slot
    width = min(width, count)
    for i in range(width - 1):
        rolling = rolling * BASE + words[i]
        highest_power *= BASE
    for i in range(width - 1, count):
        rolling = rolling * BASE + words[i]
        shingle = mix(rolling)
        rolling -= words[i - width + 1] * highest_power
        slot = slot_of(&seen, shingle)
        if slot[0] <= seen.first:
            out[end] = shingle
            end += 1
            slot[0] = end
            total += shingle
    digest[0] = total or 1  # 0 stands for no words
    return end
