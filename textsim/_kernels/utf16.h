/* Decodes padded UTF-8 to 16-bit characters, 32 bytes at a time. AVX2 only.
 *
 * Each byte is decoded as if it ended a character, and those that do are moved together. Anything but
 * well-formed characters below U+10000 is left to utf8.pxd.
 */
#ifndef TEXTSIM_UTF16_H
#define TEXTSIM_UTF16_H

#include "padded.h"

enum { DECODING_MARGIN = 8 }; /* characters that may be written past the last */

#ifdef TEXTSIM_X86
/* For each set of eight 16-bit elements, the shuffle that moves them to the front. */
static uint16_t to_the_front[256][8];

__attribute__((constructor)) static void fill_to_the_front(void) {
    for (int set = 0; set < 256; set++)
        for (int i = 0, count = 0; i < 8; i++)
            if (set >> i & 1) to_the_front[set][count++] = (uint16_t)(0x0100 + 0x0202 * i);
}

/* Returns the number of characters, or -1. */
TEXTSIM_TARGET_256 static inline ptrdiff_t decode_padded(const uint8_t *text, ptrdiff_t size, uint16_t *out) {
    typedef uint8_t bytes __attribute__((vector_size(32), aligned(1), may_alias));
    typedef int8_t signed_bytes __attribute__((vector_size(32)));
    typedef uint16_t shorts __attribute__((vector_size(32)));
#define BITS_OF(flags) ((uint32_t)_mm256_movemask_epi8((__m256i)(flags)) & inside)
    ptrdiff_t length = 0;
    while (size > 0) {
        const ptrdiff_t taken = LEAST(size, 32);
        const uint32_t inside = ~0u << (32 - taken);
        const bytes x = *(const bytes *)(text + taken - 32);
        const bytes follows = (bytes)((signed_bytes)x < -0x40);
        const uint32_t high = BITS_OF(x), followers = BITS_OF(follows), leads = high ^ followers, bit_5 = BITS_OF((shorts)x << 2);
        const uint32_t twos = leads & ~bit_5, threes = leads & bit_5, ends = (inside ^ high) | twos << 1 | threes << 2;
        const uint32_t overlong = BITS_OF((x & 0xFE) == 0xC0) | (BITS_OF(x == 0xE0) << 1 & ~bit_5);
        if (((leads << 1 | threes << 2) ^ followers) | overlong | (threes & BITS_OF((shorts)x << 3)) || !ends) return -1;

        const __m256i earlier = _mm256_permute2x128_si256((__m256i)x, (__m256i)x, 0x08);
        const bytes last = (bytes)_mm256_alignr_epi8((__m256i)x, earlier, 15), lead = (bytes)_mm256_alignr_epi8((__m256i)x, earlier, 14);
        const bytes low = (x & 0x7F) | ((bytes)((shorts)last << 6) & 0xC0 & follows);
        const bytes top = (bytes)((shorts)lead << 4) & 0xF0 & (bytes)((signed_bytes)last < -0x40);
        const bytes upper = (((bytes)((shorts)last >> 2) & 0x0F) | top) & follows;
        const __m256i halves[2] = {_mm256_unpacklo_epi8((__m256i)low, (__m256i)upper), _mm256_unpackhi_epi8((__m256i)low, (__m256i)upper)};
        UNROLLED for (int i = 0; i < 4; i++) {
            const __m128i eight = i < 2 ? _mm256_castsi256_si128(halves[i % 2]) : _mm256_extracti128_si256(halves[i % 2], 1);
            const uint8_t set = (uint8_t)(ends >> 8 * i);
            _mm_storeu_si128((__m128i *)(out + length), _mm_shuffle_epi8(eight, _mm_loadu_si128((const __m128i *)to_the_front[set])));
            length += count_bits(set);
        }
        /* A character that was cut off starts the next round. */
        const ptrdiff_t decoded = taken - __builtin_clz(ends);
        text += decoded, size -= decoded;
    }
    return length;
#undef BITS_OF
}
#else
#define decode_padded(...) (abort(), -1)
#endif

#endif
