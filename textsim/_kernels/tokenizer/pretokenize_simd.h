/* Classifies 64 bytes of UTF-8 at a time into two bit masks: bytes that may be part of a word (ASCII letters and
 * digits, and everything outside ASCII), and the ASCII marks that may join two such bytes (' , .).
 */
#ifndef VECTOR_BYTES
#include "common/simd.h"

typedef struct {
    uint64_t word, joiner;
} ByteMasks;

static inline void mask_bytes_scalar(const uint8_t *text, int64_t blocks, ByteMasks *masks) {
    for (int64_t block = 0; block < blocks; block++) {
        ByteMasks found = {0, 0};
        for (int at = 0; at < 64; at++) {
            uint8_t byte = *text++;
            uint64_t word = ((uint8_t)((byte | 32) - 'a') < 26) | ((uint8_t)(byte - '0') < 10) | (byte >> 7);
            found.word |= word << at;
            found.joiner |= (uint64_t)((byte == '\'') | (byte == ',') | (byte == '.')) << at;
        }
        masks[block] = found;
    }
}

#define VECTOR_LOOPS "tokenizer/pretokenize_simd.h"
#include "common/simd_dispatch.h"

#else

VECTOR_TARGET static void WIDE(mask_bytes)(const uint8_t *text, int64_t blocks, ByteMasks *masks) {
    typedef uint8_t byte_vector __attribute__((vector_size(VECTOR_BYTES), aligned(1), may_alias));
    for (int64_t block = 0; block < blocks; block++) {
        ByteMasks found = {0, 0};
        for (int at = 0; at < 64; at += VECTOR_BYTES, text += VECTOR_BYTES) {
            byte_vector bytes = *(const byte_vector *)text;
            byte_vector alphanumeric = (byte_vector)(((bytes | 32) - 'a' < 26) | (bytes - '0' < 10));
            found.word |= (uint64_t)BYTE_MASK(alphanumeric | bytes) << at;
            found.joiner |= (uint64_t)BYTE_MASK((bytes == '\'') | (bytes == ',') | (bytes == '.')) << at;
        }
        masks[block] = found;
    }
}

#endif
