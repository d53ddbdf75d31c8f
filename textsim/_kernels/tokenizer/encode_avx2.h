/* Encodes UCS-2 as UTF-8, 16 characters at a time. AVX2 only.
 *
 * Each character is written in full width, and a shuffle from a table then squeezes out the unused bytes.
 */
#ifndef TEXTSIM_ENCODE_AVX2_H
#define TEXTSIM_ENCODE_AVX2_H

#include "common/simd.h"

#ifdef TEXTSIM_X86
/* By the set of bytes that are wanted out of eight, the shuffle that moves them to the front. */
static uint64_t wanted_bytes[256];

__attribute__((constructor)) static void fill_wanted_bytes(void) {
    for (int set = 0; set < 256; set++)
        for (int i = 7; i >= 0; i--)
            if (set >> i & 1) wanted_bytes[set] = wanted_bytes[set] << 8 | (uint64_t)i;
}

TEXTSIM_TARGET_256 static inline uint8_t *write_wanted(uint8_t *out, __m256i bytes, uint32_t wanted) {
    uint64_t parts[4];
    _mm256_storeu_si256((__m256i *)parts, bytes);
    UNROLLED
    for (int i = 0; i < 4; i++, wanted >>= 8) {
        __m128i shuffle = _mm_loadl_epi64((const __m128i *)&wanted_bytes[wanted & 255]);
        _mm_storel_epi64((__m128i *)out, _mm_shuffle_epi8(_mm_cvtsi64_si128((int64_t)parts[i]), shuffle));
        out += __builtin_popcount(wanted & 255);
    }
    return out;
}

/* `count` is a multiple of 16. Returns the number of bytes, and may write eight more. */
TEXTSIM_TARGET_256 static int64_t encode_ucs2(const uint16_t *units, int64_t count, uint8_t *start) {
    typedef uint16_t narrow __attribute__((vector_size(32)));
    typedef int32_t wide __attribute__((vector_size(32)));
    uint8_t *out = start;
    for (int64_t at = 0; at < count; at += 16) {
        __m256i loaded = _mm256_loadu_si256((const __m256i *)(units + at));
        if (_mm256_testz_si256(loaded, _mm256_set1_epi16(-0x800))) {
            narrow code = (narrow)loaded, has_two = (narrow)(code >= 0x80);
            narrow bytes = (code & ~has_two) | ((0x80C0 | code >> 6 | (code & 0x3F) << 8) & has_two);
            out = write_wanted(out, (__m256i)bytes, _mm256_movemask_epi8((__m256i)bytes) | 0x55555555u);
            continue;
        }
        for (int half = 0; half < 16; half += 8) {
            wide code = (wide)_mm256_cvtepu16_epi32(_mm_loadu_si128((const __m128i *)(units + at + half)));
            wide has_two = code >= 0x80, has_three = code >= 0x800, last = code & 0x3F;
            wide two = 0x80C0 | code >> 6 | last << 8;
            wide three = 0x8080E0 | code >> 12 | (code >> 6 & 0x3F) << 8 | last << 16;
            wide bytes = (code & ~has_two) | (two & has_two & ~has_three) | (three & has_three);
            out = write_wanted(out, (__m256i)bytes, _mm256_movemask_epi8((__m256i)bytes) | 0x11111111u);
        }
    }
    return out - start;
}
#else
#define encode_ucs2(units, count, start) (abort(), 0)
#endif

#endif
