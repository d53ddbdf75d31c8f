"""Pre-tokenization: cuts text, 64 bytes at a time, wherever ASCII alone shows that no word goes on.

The pieces ("chunks") are interned, so the state machine reads each distinct one only once. A chunk may
hold several words or none, but a word never spans two.
"""

from libc.stdint cimport int32_t, int64_t, uint8_t, uint16_t, uint64_t

from ..common.interrupt cimport WorkCounter, poll_interrupt
from ..common.simd cimport SIMD_256, simd_level
from ..text.string_view cimport UCS2, UTF8, Text, copy_as_utf8, part_of
from .interner cimport Interner, intern_all


cdef extern from "tokenizer/pretokenize_simd.h" nogil:
    ctypedef struct ByteMasks:
        uint64_t word, joiner, leading

    void mask_bytes "WIDEST(mask_bytes)"(const uint8_t* text, int64_t blocks, ByteMasks* masks)
    int64_t list_edges "WIDEST(list_edges)"(
        const uint64_t* changes, int64_t blocks, int64_t at, Py_ssize_t* edges
    )


cdef extern from "tokenizer/encode_avx2.h" nogil:
    int64_t encode_ucs2(const uint16_t* units, int64_t count, uint8_t* out)


cdef enum:
    BLOCKS_AT_ONCE = 32


cdef struct ChunkScan:
    const uint8_t* text  # from `copy_as_utf8`
    Py_ssize_t size, at
    uint64_t word_before, inside_before, leading_before  # the last bits of the block before `at`
    Py_ssize_t edges[BLOCKS_AT_ONCE * 64 + 1]  # a chunk's start, its end, the next one's start...
    Py_ssize_t edge_count  # odd if the last chunk goes on past `at`


cdef inline Py_ssize_t encode_text(Text text, uint8_t* out) noexcept nogil:
    """`copy_as_utf8`, for a missing text too, with a vector loop for the scripts of UCS-2."""
    cdef Py_ssize_t size = 0, whole = text.size & ~15
    if not text.size:
        text = Text(<const char*>b"", 0, UTF8, False)
    if text.kind == UCS2 and simd_level() == SIMD_256:
        size, text = encode_ucs2(<const uint16_t*>text.data, whole, out), part_of(text, whole, text.size)
    return size + copy_as_utf8(text, out + size)


cdef inline void start_chunks(ChunkScan* scan, const uint8_t* text, Py_ssize_t size) noexcept nogil:
    scan.text, scan.size, scan.at, scan.edge_count = text, size, 0, 0
    scan.word_before = scan.inside_before = scan.leading_before = 0


cdef inline bint next_chunks(ChunkScan* scan) noexcept nogil:
    """Replace the edges with those of the next part of the text, if there is one."""
    cdef ByteMasks masks[BLOCKS_AT_ONCE + 1]
    cdef uint64_t changes[BLOCKS_AT_ONCE]
    cdef Py_ssize_t at = scan.at, edge_count = scan.edge_count & 1, blocks, block
    cdef uint64_t word, between_words, inside, leading_before = scan.leading_before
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
        changes[block] = inside ^ (inside << 1 | inside_before)
        word_before, inside_before = word >> 63, inside >> 63
    scan.edge_count = edge_count + list_edges(changes, blocks, at, scan.edges + edge_count)
    scan.at = at + 64 * blocks
    scan.word_before, scan.inside_before, scan.leading_before = word_before, inside_before, leading_before
    return True


cdef inline Py_ssize_t chunks_before(const ChunkScan* scan, Py_ssize_t position) noexcept nogil:
    """How many of the scan's whole chunks start before `position`, by a binary search without branches."""
    cdef Py_ssize_t first = 0, left = scan.edge_count >> 1, half
    while left > 1:
        half = left >> 1
        first += half & -<Py_ssize_t>(scan.edges[2 * (first + half)] < position)
        left -= half
    return first + (scan.edges[2 * first] < position) if left else 0


cdef inline int intern_chunks(
    const uint8_t* text, int64_t* ends, Py_ssize_t count, Interner* table, int32_t* numbers, Py_ssize_t found,
    WorkCounter* work,
) except -1 nogil:
    """Write the numbers of the chunks of `count` texts, from numbers[found] on.

    The texts lie together, each before a zero byte. `ends` has the places of those bytes, and is given the
    places in `numbers` where the texts end.
    """
    cdef ChunkScan scan
    cdef Py_ssize_t row = 0
    start_chunks(&scan, text, ends[count - 1])
    while next_chunks(&scan):
        intern_all(table, text, scan.edges, scan.edge_count >> 1, numbers + found, True)
        while row < count and ends[row] < scan.at:
            ends[row] = found + chunks_before(&scan, ends[row])
            row += 1
        found += scan.edge_count >> 1
        poll_interrupt(work, scan.edge_count)
    return 0
