/* Decodes padded UTF-8 32 bytes at a time. AVX2 only.
 *
 * Each byte is decoded as if it ended a character, and a shuffle packs those that do. Malformed
 * text is left to utf8.pxd.
 */
#ifndef TEXTSIM_UTF8_AVX2_H
#define TEXTSIM_UTF8_AVX2_H

#include "text/padded.h"

enum { DECODING_MARGIN = 8 }; /* characters that may be written past the last */

#ifdef TEXTSIM_X86
/* For each set of eight 16-bit elements, the shuffle that moves them to the front. */
static uint16_t to_the_front[256][8];

__attribute__((constructor)) static void fill_to_the_front(void) {
    for (int set = 0; set < 256; set++)
        for (int i = 0, count = 0; i < 8; i++)
            if (set >> i & 1) to_the_front[set][count++] = (uint16_t)(0x0100 + 0x0202 * i);
}

typedef uint8_t utf8_bytes __attribute__((vector_size(32), aligned(1), may_alias));
typedef int8_t utf8_signed __attribute__((vector_size(32)));
typedef uint16_t utf8_pairs __attribute__((vector_size(32)));

#define BITS_OF(flags) ((uint32_t)_mm256_movemask_epi8((__m256i)(flags)) & inside)
#define FOLLOWS(bytes) ((utf8_bytes)((utf8_signed)(bytes) < -0x40))
#define SHIFTED(bytes, by) ((utf8_bytes)((utf8_pairs)(bytes) by))
#define BEFORE(bytes, by) ((utf8_bytes)_mm256_alignr_epi8((__m256i)(bytes), _mm256_permute2x128_si256((__m256i)(bytes), (__m256i)(bytes), 0x08), 16 - by))

/* Interleaves `low` and `high` into 16-bit numbers, takes the `group`th eight, and packs those whose bit is in `set`. */
TEXTSIM_TARGET_256 ALWAYS_INLINE __m128i chosen_pairs(utf8_bytes low, utf8_bytes high, int group, uint8_t set) {
    const __m256i pairs = group % 2 ? _mm256_unpackhi_epi8((__m256i)low, (__m256i)high) : _mm256_unpacklo_epi8((__m256i)low, (__m256i)high);
    const __m128i eight = group < 2 ? _mm256_castsi256_si128(pairs) : _mm256_extracti128_si256(pairs, 1);
    return _mm_shuffle_epi8(eight, _mm_loadu_si128((const __m128i *)to_the_front[set]));
}

TEXTSIM_TARGET_256 ALWAYS_INLINE ptrdiff_t decode_to_width(int width, const uint8_t *text, ptrdiff_t size, uint8_t *out) {
    ptrdiff_t length = 0;
    while (size > 0) {
        const ptrdiff_t taken = LEAST(size, 32);
        const uint32_t inside = ~0u << (32 - taken);
        const utf8_bytes x = *(const utf8_bytes *)(text + taken - 32), second = BEFORE(x, 1), third = BEFORE(x, 2), fourth = BEFORE(x, 3);
        /* twos, threes, fours: a bit for each byte that starts a character of at least so many bytes. */
        const uint32_t high = BITS_OF(x), followers = BITS_OF(FOLLOWS(x)), bit_5 = BITS_OF(SHIFTED(x, << 2));
        const uint32_t twos = high ^ followers, threes = twos & bit_5, fours = threes & BITS_OF(SHIFTED(x, << 3));
        if (width == 2 && fours) return -1;
        const uint32_t ends = (inside ^ high) | (twos ^ threes) << 1 | (threes ^ fours) << 2 | fours << 3;
        /* The three bytes of the code point that would end at each byte. */
        const utf8_bytes low = (x & 0x7F) | (SHIFTED(second, << 6) & 0xC0 & FOLLOWS(x));
        const utf8_bytes middle = ((SHIFTED(second, >> 2) & 0x0F) | (SHIFTED(third, << 4) & 0xF0 & FOLLOWS(second))) & FOLLOWS(x);
        const utf8_bytes top = ((SHIFTED(third, >> 4) & 0x03) | (SHIFTED(fourth, << 2) & 0x3C)) & FOLLOWS(x) & FOLLOWS(second) & FOLLOWS(third);
        uint32_t wrong = (twos << 1 | threes << 2 | fours << 3) ^ followers;
        wrong |= BITS_OF((x & 0xFE) == 0xC0) | (BITS_OF(x == 0xE0) << 1 & ~bit_5); /* overlong forms */
        if (width == 4) wrong |= fours << 3 & BITS_OF(top - 1 > 15);
        if (wrong || !ends) return -1;
        UNROLLED for (int group = 0; group < 4; group++) {
            const uint8_t set = (uint8_t)(ends >> 8 * group);
            const __m128i points = chosen_pairs(low, middle, group, set), planes = chosen_pairs(top, (utf8_bytes){0}, group, set);
            __m128i *target = (__m128i *)(out + length * width);
            _mm_storeu_si128(target, width == 2 ? points : _mm_unpacklo_epi16(points, planes));
            if (width == 4) _mm_storeu_si128(target + 1, _mm_unpackhi_epi16(points, planes));
            length += __builtin_popcountll(set);
        }
        /* A character that was cut off starts the next round. */
        const ptrdiff_t decoded = taken - __builtin_clz(ends);
        text += decoded, size -= decoded;
    }
    return length;
}

/* Writes characters of two bytes if they all fit, else of four. Returns their number, or -1 for malformed text. */
TEXTSIM_TARGET_256 static inline ptrdiff_t decode_padded(const uint8_t *text, ptrdiff_t size, uint8_t *out, int *width) {
    const ptrdiff_t length = decode_to_width(2, text, size, out);
    *width = length < 0 ? 4 : 2;
    return length < 0 ? decode_to_width(4, text, size, out) : length;
}

#undef BITS_OF
#undef FOLLOWS
#undef SHIFTED
#undef BEFORE
#else
#define decode_padded(...) (abort(), -1)
#endif

#endif
