/* The loops of seaweed.h, for one width. */

#define LABEL_BITS 16
#include "distance/seaweed_block_impl.h"
#define LABEL_BITS 32
#include "distance/seaweed_block_impl.h"

#if VECTOR_BYTES > 4
#define Shorts WIDE(SeaweedShorts)
#define PART(row) (((Shorts *)(row))[part])
typedef int16_t Shorts __attribute__((vector_size(VECTOR_BYTES), aligned(2), may_alias));

VECTOR_TARGET ALWAYS_INLINE Shorts WIDE(larger_short)(Shorts a, Shorts b) {
#if VECTOR_BYTES == 32
    return (Shorts)_mm256_max_epi16((__m256i)a, (__m256i)b);
#elif defined(TEXTSIM_X86)
    return (Shorts)_mm_max_epi16((__m128i)a, (__m128i)b);
#else
    return a ^ ((a ^ b) & (b > a));
#endif
}

/* Keeps the larger of two fractions in each lane. */
VECTOR_TARGET ALWAYS_INLINE void WIDE(keep_best_window)(Shorts *best, Shorts *best_span, Shorts common, Shorts span) {
    const Shorts is_better = common * *best_span > *best * span;
    *best ^= (*best ^ common) & is_better, *best_span ^= (*best_span ^ span) & is_better;
}

/* `rows` and `columns` are the longest needle and haystack. Labels start at FIRST for the first column, so
 * that none is negative and a match can turn one into 0. */
VECTOR_TARGET static int WIDE(comb_lanes)(SeaweedLanes *lanes, int rows, int columns) {
    enum { FIRST = LONGEST_LANE_NEEDLE };
    const Shorts zero = {0};
    for (int part = 0; part < 2 * SEAWEED_LANES / VECTOR_BYTES; part++) {
        const Shorts m = PART(lanes->needle_size), n = PART(lanes->haystack_size);
        for (int j = 0; j < columns; j++) PART(lanes->labels[j]) = zero + (int16_t)(FIRST + j);
        for (int i = 0; i < rows; i += LANE_ROWS_AT_ONCE) {
            Shorts a[LANE_ROWS_AT_ONCE], h[LANE_ROWS_AT_ONCE];
            UNROLLED for (int r = 0; r < LANE_ROWS_AT_ONCE; r++) {
                a[r] = PART(lanes->needles[i + r]) | (m <= (int16_t)(i + r));
                h[r] = zero + (int16_t)(FIRST - 1 - i - r);
            }
            for (int j = 0; j < columns; j++) {
                const Shorts b = PART(lanes->haystacks[j]);
                Shorts v = PART(lanes->labels[j]);
                UNROLLED for (int r = 0; r < LANE_ROWS_AT_ONCE; r++) {
                    const Shorts below = WIDE(larger_short)(h[r], v & ~(a[r] == b));
                    h[r] ^= v ^ below, v = below;
                }
                PART(lanes->labels[j]) = v;
            }
        }
        /* From here on, column j is common to the needle and the window from s if its label is below s. */
        Shorts best = zero, best_span = zero + 1, common = zero;
        for (int j = 0; j < columns; j++) {
            Shorts label = WIDE(larger_short)(PART(lanes->labels[j]) - (int16_t)FIRST, (int16_t)j - m);
            const Shorts is_past_end = n <= (int16_t)j;
            PART(lanes->labels[j]) = label = (label & ~is_past_end) | (is_past_end & (int16_t)j);
            if (j >= rows) continue;
            const Shorts size = WIDE(larger_short)(zero + (int16_t)(j + 1), m & PART(lanes->is_cut_before));
            WIDE(keep_best_window)(&best, &best_span, common -= label < 0, m + size);
        }
        for (int s = 1; s < columns; s++) {
            const Shorts start = zero + (int16_t)s;
            const Shorts lacking = WIDE(larger_short)(start + m - n, zero) & ~PART(lanes->is_cut_after);
            common = zero;
            for (int j = s; j < LEAST(s + rows, columns); j++) common -= PART(lanes->labels[j]) < start;
            WIDE(keep_best_window)(&best, &best_span, common, WIDE(larger_short)(m + m - lacking, m));
        }
        PART(lanes->common) = best, PART(lanes->span) = best_span;
    }
    return 0;
}

#undef Shorts
#undef PART
#endif
