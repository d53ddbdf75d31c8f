/* Myers' distance for up to 256 characters, and Jaro's matching for up to 64, of padded texts.
 *
 * Match masks come from AVX2 comparisons, so there is no table to fill and clear: the pattern stays in vector
 * registers, with wide characters split into three planes of bytes. The comparisons cost no time, since each
 * step has to wait for the one before. Branches on the texts are avoided, as they would be mispredicted.
 * Without AVX2, myers.pxd is faster.
 */
#ifndef TEXTSIM_MYERS_AVX2_H
#define TEXTSIM_MYERS_AVX2_H

#include "distance/myers_step.h"
#include "text/padded.h"

enum { PATTERN_WORDS = 4, LONGEST_PATTERN = 64 * PATTERN_WORDS };
enum { TABLED_WORDS = 7, LONGEST_TABLED_INDEL = 64 * TABLED_WORDS, FEWEST_TABLED_COLUMNS = 80 };

#ifdef TEXTSIM_X86
#define AVX2_INLINE TEXTSIM_TARGET_256 ALWAYS_INLINE

/* Byte 0, 1 and 2 of 32 characters. */
typedef struct {
    __m256i of[3];
} BytePlanes;

/* The 32 bytes before `end`, or anything if that is before the text. */
AVX2_INLINE __m256i load_before(const uint8_t *text, ptrdiff_t end) {
    return _mm256_loadu_si256((const __m256i *)(text + MOST(end, 0) - PADDING));
}

#define PACKED(bits, first, second) _mm256_permute4x64_epi64(_mm256_packus_epi##bits(first, second), 0xD8)
#define LOW_HALVES(bits, first, second) \
    PACKED(bits, first & _mm256_set1_epi##bits((1 << bits / 2) - 1), second & _mm256_set1_epi##bits((1 << bits / 2) - 1))
#define HIGH_HALVES(bits, first, second) PACKED(bits, _mm256_srli_epi##bits(first, bits / 2), _mm256_srli_epi##bits(second, bits / 2))

AVX2_INLINE BytePlanes planes_before(const uint8_t *text, ptrdiff_t end, int width) {
    const __m256i none = _mm256_setzero_si256(), last = load_before(text, end * width);
    if (width == 1) return (BytePlanes){{last, none, none}};
    const __m256i third = load_before(text, end * width - 32);
    if (width == 2) return (BytePlanes){{LOW_HALVES(16, third, last), HIGH_HALVES(16, third, last), none}};
    const __m256i second = load_before(text, end * 4 - 64), first = load_before(text, end * 4 - 96);
    const __m256i early = LOW_HALVES(32, first, second), late = LOW_HALVES(32, third, last);
    const __m256i top = PACKED(16, HIGH_HALVES(32, first, second), HIGH_HALVES(32, third, last));
    return (BytePlanes){{LOW_HALVES(16, early, late), HIGH_HALVES(16, early, late), top}};
}

/* A width of 0 stands for Latin-1 in both texts, which needs only one plane. */
typedef struct {
    const uint8_t *data;
    ptrdiff_t length;
    int width;
} PaddedText;

#define BYTES_EACH(text) MOST((text).width, 1)

/* Up to 64 rows, ready to be compared. */
typedef struct {
    BytePlanes early, late;
    int unused;
} VectorPattern;

AVX2_INLINE VectorPattern pattern_of(PaddedText a, ptrdiff_t start, ptrdiff_t stop) {
    return (VectorPattern){planes_before(a.data, stop - 32, BYTES_EACH(a)), planes_before(a.data, stop, BYTES_EACH(a)), (int)(start - stop) & 63};
}

AVX2_INLINE uint64_t rows_equal_to(const VectorPattern *pattern, PaddedText b, const uint8_t *character) {
    __m256i early = _mm256_set1_epi8(-1), late = early;
    int32_t last_four;
    memcpy(&last_four, character + BYTES_EACH(b) - 4, 4);
    UNROLLED for (int i = 0; i < 3; i++) {
        if (i && !b.width) break;
        const __m256i its_byte_or_0 = _mm256_set1_epi8((char)((4 - b.width + i) | -(i >= b.width)));
        const __m256i byte = b.width ? _mm256_shuffle_epi8(_mm256_set1_epi32(last_four), its_byte_or_0) : _mm256_set1_epi8((char)*character);
        early &= _mm256_cmpeq_epi8(pattern->early.of[i], byte);
        late &= _mm256_cmpeq_epi8(pattern->late.of[i], byte);
    }
    return ((uint64_t)(uint32_t)_mm256_movemask_epi8(late) << 32 | (uint32_t)_mm256_movemask_epi8(early)) >> pattern->unused;
}

#define EACH_CHARACTER(text) \
    for (const uint8_t *character = text.data, *stop = character + text.length * BYTES_EACH(text); character < stop; character += BYTES_EACH(text))
#define EACH_WORD UNROLLED for (int word = 0; word < words; word++)

AVX2_INLINE ptrdiff_t last_cell(int words, const word_ColumnBits *rows, PaddedText a, PaddedText b) {
    ptrdiff_t distance = b.length;
    EACH_WORD {
        const unsigned in_use = word == words - 1 ? (unsigned)a.length - 64 * word : 64;
        distance += __builtin_popcountll(_bzhi_u64(rows[word].vp, in_use)) - __builtin_popcountll(_bzhi_u64(rows[word].vn, in_use));
    }
    return distance;
}

AVX2_INLINE ptrdiff_t compare_columns(int measure, int words, PaddedText a, PaddedText b) {
    VectorPattern patterns[PATTERN_WORDS];
    word_ColumnBits rows[PATTERN_WORDS];
    EACH_WORD {
        patterns[word] = pattern_of(a, 64 * word, word == words - 1 ? a.length : 64 * (word + 1));
        word_start(&rows[word], ~(uint64_t)0);
    }
    EACH_CHARACTER(b) {
        word_Carry carry = {0, 0, 0};
        EACH_WORD word_step(measure, &rows[word], rows_equal_to(&patterns[word], b, character), &carry);
    }
    return last_cell(words, rows, a, b);
}

/* The step of myers_step_impl.h with the processor's own carry, kept as 0 or -1. GCC's intrinsic goes through memory. */
AVX2_INLINE void step_indel(uint64_t *vp, uint64_t equal, int is_first, uint64_t *carry) {
    uint64_t sum = *vp & equal;
    const uint64_t unmatched = *vp ^ sum;
    if (is_first) __asm__("add %2, %0; sbb %1, %1" : "+r"(sum), "+r"(*carry) : "r"(*vp) : "cc");
    else __asm__("neg %1; adc %2, %0; sbb %1, %1" : "+&r"(sum), "+&r"(*carry) : "r"(*vp) : "cc");
    *vp = sum | unmatched;
}

/* Over several words and many columns a table of each character's rows repays its filling. Latin-1 only. */
AVX2_INLINE ptrdiff_t look_up_columns(int measure, int words, PaddedText a, PaddedText b) {
    uint64_t table[TABLED_WORDS * 256];
    word_ColumnBits rows[TABLED_WORDS];
    for (int i = 0; i < 256; i += 4) EACH_WORD _mm256_storeu_si256((__m256i *)(table + 256 * word + i), _mm256_setzero_si256());
    for (ptrdiff_t i = 0; i < 64; i++)
        EACH_WORD if (word < words - 1 || 64 * word + i < a.length) table[256 * word + a.data[64 * word + i]] |= (uint64_t)1 << i;
    EACH_WORD word_start(&rows[word], ~(uint64_t)0);
    EACH_CHARACTER(b) {
        const uint64_t *equal = table + *character;
        word_Carry carry = {0, 0, 0};
        uint64_t indel_carry = 0;
        EACH_WORD {
            if (measure == INDEL) step_indel(&rows[word].vp, equal[256 * word], word == 0, &indel_carry);
            else word_step(measure, &rows[word], equal[256 * word], &carry);
        }
    }
    if (measure == INDEL) EACH_WORD rows[word].vn = ~rows[word].vp;
    return last_cell(words, rows, a, b);
}

/* Drops the common prefix, and the suffix too if `both`. Returns the characters that each lost. */
AVX2_INLINE ptrdiff_t remove_affix(PaddedText *a, PaddedText *b, int both) {
    if (a->width != b->width) return 0;
    const int width = BYTES_EACH(*a);
    const ptrdiff_t most = LEAST(a->length, b->length) * width, start = shared_start_256(a->data, b->data, most) & -width;
    const ptrdiff_t end = both ? shared_end_256(a->data + a->length * width, b->data + b->length * width, most) : 0;
    const ptrdiff_t shared = LEAST(start + end, most) >> (width >> 1);
    a->data += start, a->length -= shared;
    b->data += start, b->length -= shared;
    return shared;
}

/* By arithmetic, as a branch on which is longer would be a toss-up. */
AVX2_INLINE void put_longer_first(PaddedText *a, PaddedText *b) {
    const uintptr_t swap = -(uintptr_t)(a->length < b->length), data = ((uintptr_t)a->data ^ (uintptr_t)b->data) & swap;
    const ptrdiff_t lengths = (a->length ^ b->length) & swap;
    const int widths = (a->width ^ b->width) & (int)swap;
    *a = (PaddedText){(const uint8_t *)((uintptr_t)a->data ^ data), a->length ^ lengths, a->width ^ widths};
    *b = (PaddedText){(const uint8_t *)((uintptr_t)b->data ^ data), b->length ^ lengths, b->width ^ widths};
    if (!__builtin_constant_p(b->width) && b->width < 1) __builtin_unreachable();
}

AVX2_INLINE ptrdiff_t short_distance(int measure, PaddedText a, PaddedText b) {
    while (remove_affix(&a, &b, 1) * a.width >= MOST_SHARED && LEAST(a.length, b.length) > 4) continue; /* wide texts may share more */
    put_longer_first(&a, &b);
    return FOR_MEASURE(measure, compare_columns, 1, a, b);
}

AVX2_INLINE ptrdiff_t pattern_distance(int measure, PaddedText a, PaddedText b) {
    if (a.length <= 64) return FOR_MEASURE(measure, compare_columns, 1, a, b);
    if (a.length <= 128) return FOR_MEASURE(measure, compare_columns, 2, a, b);
    if (a.length <= 192) return FOR_MEASURE(measure, compare_columns, 3, a, b);
    return FOR_MEASURE(measure, compare_columns, PATTERN_WORDS, a, b);
}

/* `a` has 129 to LONGEST_PATTERN characters, or to LONGEST_TABLED_INDEL for that measure. */
TEXTSIM_TARGET_256 static inline ptrdiff_t myers_table_avx2(int measure, const void *a_data, ptrdiff_t m, const void *b_data, ptrdiff_t n) {
    const PaddedText a = {a_data, m, 0}, b = {b_data, n, 0};
    switch ((m + 63) / 64) {
        case 3: return FOR_MEASURE(measure, look_up_columns, 3, a, b);
        case 4: return FOR_MEASURE(measure, look_up_columns, 4, a, b);
        case 5: return look_up_columns(INDEL, 5, a, b);
        case 6: return look_up_columns(INDEL, 6, a, b);
        default: return look_up_columns(INDEL, TABLED_WORDS, a, b);
    }
}

/* Jaro's matching, as in jaro_winkler.pxd. Returns a byte each for the matches, those out of order, and the common prefix. */
AVX2_INLINE ptrdiff_t short_matches(int measure, PaddedText a, PaddedText b) {
    uint64_t equal_at_match[64 + 1], untaken = ~(uint64_t)0;
    const ptrdiff_t reach = MOST(MOST(a.length, b.length) / 2 - 1, 0);
    ptrdiff_t count = 0, out_of_order = 0, start = remove_affix(&a, &b, 0), j = 0;
    put_longer_first(&a, &b);
    const VectorPattern pattern = pattern_of(a, 0, a.length);
    uint64_t window = ((uint64_t)2 << reach) - 1;
    EACH_CHARACTER(b) {
        const uint64_t equal = rows_equal_to(&pattern, b, character), candidates = equal & window & untaken;
        untaken ^= candidates & -candidates;
        equal_at_match[count] = equal;
        count += candidates != 0;
        window = window + window + (j++ < reach);
    }
    j = 0;
    for (uint64_t taken = ~untaken; taken; taken &= taken - 1) out_of_order += !(equal_at_match[j++] & taken & -taken);
    return (start + count) | out_of_order << 8 | start << 16;
}

/* Each function gets a copy for Latin-1 and one for the rest. */
#define BY_WIDTH(name)                                                                                                  \
    TEXTSIM_TARGET_256 static inline ptrdiff_t name##_latin1(int measure, const void *a, ptrdiff_t m, const void *b, ptrdiff_t n) { \
        return name(measure, (PaddedText){a, m, 0}, (PaddedText){b, n, 0});                                                 \
    }                                                                                                                   \
    TEXTSIM_TARGET_256 static inline ptrdiff_t name##_wide(int measure, const void *a, ptrdiff_t m, const void *b, ptrdiff_t n, int widths) { \
        if (widths >> 3 < 1 || (widths & 7) < 1) __builtin_unreachable();                                               \
        return name(measure, (PaddedText){a, m, widths >> 3}, (PaddedText){b, n, widths & 7});                              \
    }
BY_WIDTH(short_distance)
BY_WIDTH(pattern_distance)
BY_WIDTH(short_matches)

#define COMPARE(name, measure, a, b)                                                             \
    (((a).kind | (b).kind) == 1 ? name##_latin1(measure, (a).data, (a).size, (b).data, (b).size) \
                                : name##_wide(measure, (a).data, (a).size, (b).data, (b).size, (a).kind << 3 | (b).kind))
#else
#define COMPARE(...) (abort(), 0)
#define myers_table_avx2(...) (abort(), 0)
#endif

#define myers_short_avx2(...) COMPARE(short_distance, __VA_ARGS__)
#define myers_avx2(...) COMPARE(pattern_distance, __VA_ARGS__)
#define jaro_short_avx2(...) COMPARE(short_matches, JARO_WINKLER, __VA_ARGS__)

#endif
