"""The tokenizer's fast lane: cuts text, 64 bytes at a time, wherever ASCII alone shows that no word goes on.

The pieces ("chunks") are numbered, so the state machine reads each distinct one only once. A chunk may
hold several words or none, but a word never spans two.
"""

from libc.stdint cimport int32_t, int64_t, uint8_t, uint16_t, uint32_t, uint64_t
from libc.string cimport memcpy, memset

from textsim._kernels.numbering cimport BATCH, Numbering, number_all
from textsim._kernels.signals cimport ENTRIES, allow_interrupt
from textsim._kernels.simd cimport count_bits, lowest_bit
from textsim._kernels.text cimport LATIN1, UCS2, UTF8, Text, is_ascii


cdef extern from "chunk_masks.h" nogil:
    ctypedef struct ByteMasks:
        uint64_t word, joiner

    void mask_bytes(int level, const uint8_t* text, int64_t blocks, ByteMasks* masks)


cdef enum:
    PADDING = 192  # zero bytes after the text: its last block's rest, and a block to look ahead into
    BLOCKS_AT_ONCE = 32


cdef fused Unit:
    uint8_t
    uint16_t
    uint32_t


cdef inline Py_ssize_t encode_units(const Unit* units, Py_ssize_t count, uint8_t* out) noexcept nogil:
    cdef Py_ssize_t i = 0, j, size = 0
    cdef uint32_t code
    cdef uint16_t unit
    cdef uint8_t[16][2] pairs
    cdef uint8_t[16] sizes
    while i < count:
        if i + 16 <= count:
            code = 0
            for j in range(16):
                code |= units[i + j]
            if code < 0x80:
                for j in range(16):
                    out[size + j] = <uint8_t>units[i + j]
                i, size = i + 16, size + 16
                continue
            if code < 0x800:  # letters and spaces alternate unpredictably, so take no branch
                for j in range(16):
                    unit = <uint16_t>units[i + j]
                    pairs[j][0], pairs[j][1] = unit if unit < 0x80 else 0xC0 | unit >> 6, 0x80 | (unit & 0x3F)
                    sizes[j] = 1 if unit < 0x80 else 2
                for j in range(16):
                    memcpy(out + size, pairs[j], 2)
                    size += sizes[j]
                i += 16
                continue
        for j in range(i, min(i + 16, count)):
            code = units[j]
            if code < 0x80:
                out[size] = <uint8_t>code
                size += 1
                continue
            if code < 0x800:
                out[size] = 0xC0 | code >> 6
                size += 2
            elif code < 0x10000:
                out[size], out[size + 1] = 0xE0 | code >> 12, 0x80 | (code >> 6 & 0x3F)
                size += 3
            else:
                out[size], out[size + 1] = 0xF0 | code >> 18, 0x80 | (code >> 12 & 0x3F)
                out[size + 2] = 0x80 | (code >> 6 & 0x3F)
                size += 4
            out[size - 1] = 0x80 | (code & 0x3F)
        i += 16
    return size


cdef inline Py_ssize_t padded_size(Text text) noexcept nogil:
    return text.size * (1 if text.kind == UTF8 else min(text.kind + 1, 4)) + PADDING


cdef inline Py_ssize_t copy_padded(Text text, uint8_t* out) noexcept nogil:
    """Write `text` as UTF-8 into `padded_size(text)` bytes, and return its size."""
    cdef Py_ssize_t size = text.size
    if text.kind == UTF8 or (text.kind == LATIN1 and is_ascii(<const uint8_t*>text.data, size)):
        memcpy(out, text.data, size)
    elif text.kind == LATIN1:
        size = encode_units(<const uint8_t*>text.data, size, out)
    elif text.kind == UCS2:
        size = encode_units(<const uint16_t*>text.data, size, out)
    else:
        size = encode_units(<const uint32_t*>text.data, size, out)
    memset(out + size, 0, PADDING)
    return size


cdef inline uint64_t take_edges(uint64_t bits, Py_ssize_t at, Py_ssize_t* edges) noexcept nogil:
    """Write where the four lowest bits are, and return the rest."""
    cdef uint64_t TOP = 1ULL << 63
    edges[0], bits = at + <uint32_t>lowest_bit(bits | TOP), bits & (bits - 1)
    edges[1], bits = at + <uint32_t>lowest_bit(bits | TOP), bits & (bits - 1)
    edges[2], bits = at + <uint32_t>lowest_bit(bits | TOP), bits & (bits - 1)
    edges[3], bits = at + <uint32_t>lowest_bit(bits | TOP), bits & (bits - 1)
    return bits


cdef inline Py_ssize_t number_chunks(
    int simd, const uint8_t* text, Py_ssize_t size, Numbering* table, int32_t* numbers
) except -1 nogil:
    """Write the number of each chunk of a padded text, and return how many there are."""
    cdef ByteMasks masks[BLOCKS_AT_ONCE + 1]
    cdef Py_ssize_t edges[BLOCKS_AT_ONCE * 64 + 9]  # a chunk's start, its end, the next one's start...
    cdef Py_ssize_t* edge
    cdef Py_ssize_t at = 0, edge_count = 0, found = 0, blocks, block, batch, i
    cdef uint64_t word, between_words, inside, changes, word_before = 0, inside_before = 0
    while at <= size:
        blocks = min((size - at) // 64 + 1, <Py_ssize_t>BLOCKS_AT_ONCE)
        mask_bytes(simd, text + at, blocks + 1, masks)
        for block in range(blocks):
            word = masks[block].word
            between_words = (word << 1 | word_before) & (word >> 1 | masks[block + 1].word << 63)
            inside = word | (masks[block].joiner & between_words)
            changes = inside ^ (inside << 1 | inside_before)
            word_before, inside_before = word >> 63, inside >> 63
            edge, edge_count = edges + edge_count, edge_count + count_bits(changes)
            while changes:  # eight at a time, which is easier to predict, and what is too many is overwritten
                changes = take_edges(take_edges(changes, at, edge), at, edge + 4)
                edge += 8
            at += 64
        i = 0
        while i < edge_count - 1:
            batch = min((edge_count - i) // 2, <Py_ssize_t>BATCH)
            number_all(table, text, edges + i, batch, numbers + found)
            i, found = i + 2 * batch, found + batch
        allow_interrupt(at // (64 * BLOCKS_AT_ONCE), ENTRIES // 512)
        if edge_count % 2:
            edges[0] = edges[edge_count - 1]
        edge_count %= 2
    return found
