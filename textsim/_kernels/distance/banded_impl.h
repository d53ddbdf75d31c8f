/* A strip's words in the lanes of a few vectors, each word one column behind the word above it.
 *
 * The skew lets all words step at once, since each needs only the carry that its neighbour made a step ago.
 * Word w is lane w / VECTORS of vector w % VECTORS, so only the last vector's carries change lanes.
 */
typedef uint64_t WIDE(words) __attribute__((vector_size(VECTOR_BYTES), may_alias));

#define WORD WIDE(words)
#define WORD_BITS 64
#define STEP(name) WIDE(skewed_##name)
#define STEP_TARGET VECTOR_TARGET
#include "distance/myers_step_impl.h"

#define words WIDE(words)
#define VECTORS (STRIP_WORDS * 8 / VECTOR_BYTES)
#define MASKS(lane) ((const words *)strip.masks)[(size_t)strip.symbols[j - (lane * VECTORS + v)] * VECTORS + v]
#if VECTOR_BYTES == 32
#define EACH_LANE(value) ((words){value(0), value(1), value(2), value(3)})
#define EQUAL_ROWS PICK(PICK(MASKS(0), MASKS(1), 0, 5, 2, 3), PICK(MASKS(2), MASKS(3), 0, 1, 2, 7), 0, 1, 6, 7)
/* GCC's own picks would go through the integer registers, at twice the time. */
#define ROTATED(vector) ((words)_mm256_permute4x64_epi64((__m256i)(vector), 0x93))
#define WITH_FIRST(vector, first) ((words)_mm256_blend_epi32((__m256i)(vector), _mm256_set1_epi32((int)(first)), 1))
#define FIRST_OF(vector) ((uint32_t)_mm256_cvtsi256_si32((__m256i)(vector)))
#else
#define EACH_LANE(value) ((words){value(0), value(1)})
#define EQUAL_ROWS PICK(MASKS(0), MASKS(1), 0, 3)
#define ROTATED(vector) PICK(vector, vector, 1, 0)
#define WITH_FIRST(vector, first) PICK(vector, ((words){first}), 2, 1)
#define FIRST_OF(vector) ((uint32_t)(vector)[0])
#endif
#define IN_USE(lane) rows_in_use(&strip, lane * VECTORS + v)
#define HAS_STARTED(lane) -(uint64_t)(lane * VECTORS + v <= j)
#define PASS_ON(flag)                                                   \
    do {                                                                \
        const words rotated = ROTATED(leaving.flag);                    \
        carries[0].flag = WITH_FIRST(rotated, strip.edges[j + 1].flag); \
        strip.edges[j - (STRIP_WORDS - 1)].flag = FIRST_OF(rotated);    \
    } while (0)

VECTOR_TARGET ALWAYS_INLINE void WIDE(step_skewed)(
    int measure, const BandStrip strip, int64_t j, WIDE(skewed_ColumnBits) *rows, WIDE(skewed_Carry) *carries) {
    UNROLLED for (int v = 0; v < VECTORS; v++) WIDE(skewed_step)(measure, &rows[v], EQUAL_ROWS, &carries[v]);
    const WIDE(skewed_Carry) leaving = carries[VECTORS - 1];
    UNROLLED for (int v = VECTORS - 1; v > 0; v--) carries[v] = carries[v - 1];
    PASS_ON(hn);
    if (measure == INDEL) strip.edges[j - (STRIP_WORDS - 1)].not_hp = strip.edges[j - (STRIP_WORDS - 1)].hn;
    if (measure != INDEL) PASS_ON(not_hp);
    if (HAS_SWAPS(measure)) PASS_ON(swap);
}

VECTOR_TARGET ALWAYS_INLINE void WIDE(sweep_skewed)(int measure, const BandStrip strip) {
    WIDE(skewed_ColumnBits) rows[VECTORS];
    WIDE(skewed_Carry) carries[VECTORS];
    words in_use[VECTORS];
    int64_t j = 0;
    UNROLLED for (int v = 0; v < VECTORS; v++) {
        in_use[v] = EACH_LANE(IN_USE);
        WIDE(skewed_start)(&rows[v], in_use[v]);
        carries[v] = (WIDE(skewed_Carry)){{0}, {0}, {0}};
    }
    carries[0] = (WIDE(skewed_Carry)){{strip.edges[0].not_hp}, {strip.edges[0].hn}, {strip.edges[0].swap}};
    for (; j < STRIP_WORDS - 1; j++) {
        WIDE(step_skewed)(measure, strip, j, rows, carries);
        UNROLLED for (int v = 0; v < VECTORS; v++) { /* words still short of the first column start again */
            const words started = EACH_LANE(HAS_STARTED);
            rows[v].vp = (rows[v].vp & started) | (in_use[v] & ~started);
            rows[v].vn &= started;
            rows[v].pm &= started;
            rows[v].across &= started;
        }
    }
    for (; j < strip.columns + STRIP_WORDS - 1; j++) WIDE(step_skewed)(measure, strip, j, rows, carries);
}

VECTOR_TARGET static inline void WIDE(sweep_strip)(int measure, const BandStrip *strip) {
    FOR_MEASURE(measure, WIDE(sweep_skewed), *strip);
}

#undef words
#undef VECTORS
#undef MASKS
#undef EQUAL_ROWS
#undef EACH_LANE
#undef ROTATED
#undef WITH_FIRST
#undef FIRST_OF
#undef IN_USE
#undef HAS_STARTED
#undef PASS_ON
