/* The interner's hash, and a vector loop that finds the strings that lie in their first slot.
 *
 * The hash is UMAC's NH over 32 bytes at a time: the sum of four products of 32-bit halves, which is one
 * multiplication in AVX2. Everything here reads up to 32 bytes past a string's end.
 */
#ifndef TEXTSIM_INTERNER_SIMD_H
#define TEXTSIM_INTERNER_SIMD_H

#include <stddef.h>

#include "common/simd.h"

enum { KEY_BYTES = 32, INTERN_BATCH = 64 /* each has a bit in a 64-bit mask */ };

typedef struct {
    uint64_t words[KEY_BYTES / 8];
} Seeds;

static inline uint64_t load_word(const uint8_t *start) {
    uint64_t word;
    memcpy(&word, start, 8);
    return word;
}

/* A mask of KEY_BYTES that keeps the first `size`. */
static inline const uint8_t *first_bytes(int64_t size) {
    static const uint64_t kept_then_dropped[8] = {UINT64_MAX, UINT64_MAX, UINT64_MAX, UINT64_MAX};
    return (const uint8_t *)kept_then_dropped + KEY_BYTES - LEAST(size, KEY_BYTES);
}

static inline uint64_t scramble(uint64_t bits) { return (bits ^ bits >> 32) * 0x9E3779B97F4A7C15u; }

static inline uint64_t hash_key(const Seeds *seeds, const uint8_t *string, int64_t size) {
    const uint8_t *mask = first_bytes(size);
    uint64_t sum = 0;
#ifdef __GNUC__
    UNROLLED
#endif
    for (int i = 0; i < KEY_BYTES / 8; i++) {
        uint64_t word = (load_word(string + 8 * i) & load_word(mask + 8 * i)) + seeds->words[i];
        sum += (word & UINT32_MAX) * (word >> 32);
    }
    return sum;
}

static inline uint64_t hash_string(const Seeds *seeds, const uint8_t *string, int64_t size) {
    uint64_t digest = scramble(hash_key(seeds, string, size) + (uint64_t)size);
    for (int64_t at = KEY_BYTES; at < size; at += KEY_BYTES)
        digest = scramble(digest + hash_key(seeds, string + at, size - at));
    return digest;
}

#ifdef TEXTSIM_X86
#define LOAD_KEY(start) _mm256_loadu_si256((const __m256i *)(start))

/* Writes each string's first slot into `homes`, and returns a bit for each that is not known to lie there.
 * The others get their `numbers`. No pass branches, and each asks for the memory that the next will read. */
TEXTSIM_TARGET_256 static uint64_t find_in_first_slots(
    const Seeds *seeds, int shift, const uint32_t *slots, const uint64_t *records, const uint8_t *text,
    const ptrdiff_t *edges, int64_t count, uint64_t *homes, int32_t *numbers) {
    const uint64_t *found[INTERN_BATCH];
    const __m256i seed = LOAD_KEY(seeds->words);
    uint64_t misses = 0;
    for (int64_t i = 0; i < count; i++) {
        const uint8_t *string = text + edges[2 * i];
        int64_t size = edges[2 * i + 1] - edges[2 * i];
        uint64_t digest;
        if (__builtin_expect(size > KEY_BYTES, 0)) {
            digest = hash_string(seeds, string, size);
        } else {
            __m256i words = _mm256_add_epi64(LOAD_KEY(string) & LOAD_KEY(first_bytes(size)), seed);
            __m256i products = _mm256_mul_epu32(words, _mm256_srli_epi64(words, 32));
            __m128i sums = _mm256_extracti128_si256(products, 1);
            sums = _mm_add_epi64(sums, _mm256_castsi256_si128(products));
            digest = scramble((uint64_t)_mm_add_epi64(sums, _mm_srli_si128(sums, 8))[0] + (uint64_t)size);
        }
        homes[i] = digest >> shift;
        TEXTSIM_PREFETCH(slots + homes[i]);
    }
    _Pragma("GCC unroll 4")
    for (int64_t i = 0; i < count; i++) {
        found[i] = records + slots[homes[i]];
        TEXTSIM_PREFETCH(found[i]);
    }
    for (int64_t i = count - 1; i >= 0; i--) {
        uint64_t size = (uint64_t)(edges[2 * i + 1] - edges[2 * i]), header = found[i][0];
        __m256i equal = _mm256_cmpeq_epi8(LOAD_KEY(text + edges[2 * i]), LOAD_KEY(found[i] + 1));
        uint64_t shared = _tzcnt_u32(~(uint32_t)_mm256_movemask_epi8(equal));
        numbers[i] = (int32_t)header;
        misses = 2 * misses + ((shared < size) | (header >> 32 != size));
    }
    return misses;
}
#else
#define find_in_first_slots(...) (abort(), 0)
#endif

#endif
