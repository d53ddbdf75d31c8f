/* Classifies 64 bytes of UTF-8 at a time into three bit masks, and reads two bytes past them:
 *   word     may be part of a word or a sign: ASCII letters and digits, # $ % +, everything outside ASCII,
 *            any of ( - . < = > before a byte that may start a number, and - before a capital
 *   joiner   ' , or ., which may join two such bytes
 *   leading  it and the next byte belong to a chunk: a comparison and a space before a number; a digit
 *            and ); a digit or a capital and -
 */
#ifndef VECTOR_BYTES
#include <stddef.h>

#include "common/simd.h"

typedef struct {
    uint64_t word, joiner, leading;
} ByteMasks;

/* These take a byte or a vector of them. A byte may start a number from $ to =, or outside ASCII. */
#ifdef __GNUC__
#define WITHIN(bytes, first, last) ((__typeof__(bytes))((bytes) - (first)) <= (last) - (first))
#else
#define WITHIN(byte, first, last) ((uint8_t)((byte) - (first)) <= (last) - (first))
#endif
#define STARTS_NUMBER(bytes) (WITHIN(bytes, '$', '=') | ((bytes) >= 128))
#define IS_WORD(bytes, next) \
    (WITHIN(bytes, 'a', 'z') | WITHIN(bytes, 'A', 'Z') | WITHIN(bytes, '0', '9') | WITHIN(bytes, '#', '%') \
     | ((bytes) == '+') | ((bytes) >= 128) \
     | ((WITHIN(bytes, '-', '.') | WITHIN(bytes, '<', '>') | ((bytes) == '(')) & STARTS_NUMBER(next)) \
     | (((bytes) == '-') & WITHIN(next, 'A', 'Z')))
#define IS_JOINER(bytes) (((bytes) == '\'') | ((bytes) == ',') | ((bytes) == '.'))
#define IS_LEADING(bytes, next, third) \
    ((WITHIN(bytes, '<', '>') & ((next) == ' ') & STARTS_NUMBER(third)) \
     | (WITHIN(bytes, '0', '9') & (((next) == ')') | ((next) == '-'))) | (WITHIN(bytes, 'A', 'Z') & ((next) == '-')))

static inline void mask_bytes_scalar(const uint8_t *text, int64_t blocks, ByteMasks *masks) {
    for (int64_t block = 0; block < blocks; block++) {
        ByteMasks found = {0, 0, 0};
        for (int at = 0; at < 64; at++, text++) {
            uint8_t byte = text[0], next = text[1], third = text[2];
            found.word |= (uint64_t)IS_WORD(byte, next) << at;
            found.joiner |= (uint64_t)IS_JOINER(byte) << at;
            found.leading |= (uint64_t)IS_LEADING(byte, next, third) << at;
        }
        masks[block] = found;
    }
}

/* Writes the position of each set bit of the blocks, of which the first is at `at`, and returns how many
 * there are. */
static inline int64_t list_edges_scalar(
    const uint64_t *changes, int64_t blocks, int64_t at, ptrdiff_t *edges) {
    int64_t count = 0;
    for (int64_t block = 0; block < blocks; block++, at += 64)
        for (uint64_t bits = changes[block]; bits; bits &= bits - 1) edges[count++] = at + lowest_bit(bits);
    return count;
}

#define VECTOR_LOOPS "tokenizer/pretokenize_simd.h"
#include "common/simd_dispatch.h"

#else

VECTOR_TARGET static void WIDE(mask_bytes)(const uint8_t *text, int64_t blocks, ByteMasks *masks) {
    typedef uint8_t byte_vector __attribute__((vector_size(VECTOR_BYTES), aligned(1), may_alias));
    for (int64_t block = 0; block < blocks; block++) {
        ByteMasks found = {0, 0, 0};
        for (int at = 0; at < 64; at += VECTOR_BYTES, text += VECTOR_BYTES) {
            byte_vector bytes = *(const byte_vector *)text, next = *(const byte_vector *)(text + 1);
            byte_vector third = *(const byte_vector *)(text + 2);
            found.word |= (uint64_t)BYTE_MASK(IS_WORD(bytes, next)) << at;
            found.joiner |= (uint64_t)BYTE_MASK(IS_JOINER(bytes)) << at;
            found.leading |= (uint64_t)BYTE_MASK(IS_LEADING(bytes, next, third)) << at;
        }
        masks[block] = found;
    }
}

/* Eight at a time, since the end of a loop over single bits is mispredicted in every block. It writes whole
 * eights, but never past the room for 64 edges a block. */
VECTOR_TARGET static int64_t WIDE(list_edges)(
    const uint64_t *changes, int64_t blocks, int64_t at, ptrdiff_t *edges) {
#if VECTOR_BYTES == 16
    return list_edges_scalar(changes, blocks, at, edges);
#else
    ptrdiff_t *out = edges;
    for (int64_t block = 0; block < blocks; block++, at += 64) {
        uint64_t bits = changes[block];
        int count = __builtin_popcountll(bits);
        for (int done = 0; done < count; done += 8) {
            UNROLLED
            for (int i = 0; i < 8; i++, bits &= bits - 1) out[done + i] = at + (int64_t)_tzcnt_u64(bits);
        }
        out += count;
    }
    return out - edges;
#endif
}

#endif
