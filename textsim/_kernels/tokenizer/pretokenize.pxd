"""Pre-tokenization: cuts text, 64 bytes at a time, wherever ASCII alone shows that no word goes on.

The pieces ("chunks") are interned, so the state machine reads each distinct one only once. A chunk may
hold several words or none, but a word never spans two.
"""

from libc.stdint cimport int32_t, int64_t, uint8_t, uint64_t

from ..common.simd cimport lowest_bit
from .interner cimport INTERN_BATCH, Interner, intern_batch


cdef extern from "tokenizer/pretokenize_simd.h" nogil:
    ctypedef struct ByteMasks:
        uint64_t word, joiner, leading

    void mask_bytes "WIDEST(mask_bytes)"(const uint8_t* text, int64_t blocks, ByteMasks* masks)


cdef enum:
    BLOCKS_AT_ONCE = 32


cdef struct ChunkScan:
    const uint8_t* text  # from `copy_as_utf8`
    Py_ssize_t size, at
    uint64_t word_before, inside_before, leading_before  # the last bits of the block before `at`
    Py_ssize_t edges[BLOCKS_AT_ONCE * 64 + 1]  # a chunk's start, its end, the next one's start...
    Py_ssize_t edge_count  # odd if the last chunk goes on past `at`


cdef inline void start_chunks(ChunkScan* scan, const uint8_t* text, Py_ssize_t size) noexcept nogil:
    scan.text, scan.size, scan.at, scan.edge_count = text, size, 0, 0
    scan.word_before = scan.inside_before = scan.leading_before = 0


cdef inline bint next_chunks(ChunkScan* scan) noexcept nogil:
    """Replace the edges with those of the next part of the text, if there is one."""
    cdef ByteMasks masks[BLOCKS_AT_ONCE + 1]
    cdef Py_ssize_t at = scan.at, edge_count = scan.edge_count & 1, blocks, block
    cdef uint64_t word, between_words, inside, changes, leading_before = scan.leading_before
    cdef uint64_t word_before = scan.word_before, inside_before = scan.inside_before
    if at > scan.size:
        return False
    if edge_count:
        scan.edges[0] = scan.edges[scan.edge_count - 1]
    blocks = min((scan.size - at) // 64 + 1, <Py_ssize_t>BLOCKS_AT_ONCE)
    mask_bytes(scan.text + at, blocks + 1, masks)
    for block in range(blocks):
        word = masks[block].word | masks[block].leading | masks[block].leading << 1 | leading_before
        leading_before = masks[block].leading >> 63
        between_words = (word << 1 | word_before) & (word >> 1 | masks[block + 1].word << 63)
        inside = word | (masks[block].joiner & between_words)
        changes = inside ^ (inside << 1 | inside_before)
        word_before, inside_before = word >> 63, inside >> 63
        while changes:
            scan.edges[edge_count] = at + lowest_bit(changes)
            edge_count += 1
            changes &= changes - 1
        at += 64
    scan.at, scan.edge_count = at, edge_count
    scan.word_before, scan.inside_before, scan.leading_before = word_before, inside_before, leading_before
    return True


cdef inline Py_ssize_t intern_chunks(
    const uint8_t* text, Py_ssize_t size, Interner* table, int32_t* numbers
) except -1 nogil:
    """Write the number of each chunk of a text from `copy_as_utf8`, and return how many there are."""
    cdef ChunkScan scan
    cdef Py_ssize_t found = 0, batch, i
    start_chunks(&scan, text, size)
    while next_chunks(&scan):
        i = 0
        while i < scan.edge_count - 1:
            batch = min((scan.edge_count - i) // 2, <Py_ssize_t>INTERN_BATCH)
            intern_batch(table, text, scan.edges + i, batch, numbers + found)
            i, found = i + 2 * batch, found + batch
    return found
