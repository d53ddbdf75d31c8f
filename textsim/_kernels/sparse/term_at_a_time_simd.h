/* The dense loops of the term-at-a-time search.
 *
 * A column holds one term's weights for a tile of documents as bfloat16, the top half of a float.
 * Of each 16 documents, word i has number i in its low half and number i + 8 in its high half, so that a
 * shift and a mask unpack them in order. Starts and stops are multiples of 64.
 */
#ifndef VECTOR_BYTES
#include "common/simd.h"

enum { COLUMNS_AT_ONCE = 4, ENOUGH_DRAINED = 32, MOST_DRAINED = ENOUGH_DRAINED + 64, PREFETCHED_BYTES = 1024 };

typedef struct {
    int32_t lane;
    float sum;
} Accumulator;

static inline float column_weight(const uint32_t *column, size_t lane) {
    uint32_t bits = column[lane / 16 * 8 + lane % 8] >> (lane & 8) * 2 << 16;
    float weight;
    memcpy(&weight, &bits, sizeof weight);
    return weight;
}

/* Adds four columns, each times its scale, to the sums. */
static inline void add_columns_scalar(float *sums, int start, int stop, const uint32_t **columns, const float *scales) {
    for (int column = 0; column < COLUMNS_AT_ONCE; column++)
        for (int group = start; group < stop; group += 16)
            for (int i = 0; i < 8; i++) {
                uint32_t word = columns[column][group / 2 + i], halves[2] = {word << 16, word & 0xFFFF0000};
                float weights[2];
                memcpy(weights, halves, sizeof weights);
                sums[group + i] += scales[column] * weights[0];
                sums[group + i + 8] += scales[column] * weights[1];
            }
}

/* Zeroes the sums from *start on, and lists those that reach the floor once the last few columns are added.
 * Pauses once it has enough. */
static inline int drain_sums_scalar(float *sums, int *start, int stop, float floor, Accumulator *drained,
                                    const uint32_t **columns, const float *scales, int column_count) {
    int count = 0, lane = *start;
    for (; lane < stop && count < ENOUGH_DRAINED; lane++) {
        for (int column = 0; column < column_count; column++) sums[lane] += scales[column] * column_weight(columns[column], lane);
        drained[count].lane = lane, drained[count].sum = sums[lane];
        count += sums[lane] >= floor;
        sums[lane] = 0;
    }
    *start = lane;
    return count;
}

#define VECTOR_LOOPS "sparse/term_at_a_time_simd.h"
#include "common/simd_dispatch.h"

#else
#define LANES (VECTOR_BYTES / 4)
#if VECTOR_BYTES == 32
#define MULTIPLY_ADD(a, b, c) ((Floats)_mm256_fmadd_ps((__m256)(a), (__m256)(b), (__m256)(c)))
#define LANE_MASK(flags) _mm256_movemask_ps((__m256)(flags))
#else
#define MULTIPLY_ADD(a, b, c) ((a) * (b) + (c))
#define LANE_MASK(flags) ((BYTE_MASK(flags) & 0x1111) * 0x1248 >> 12 & 15)
#endif
#define VECTOR_OF(type) type __attribute__((vector_size(VECTOR_BYTES), aligned(4), may_alias))

VECTOR_TARGET static void WIDE(add_columns)(float *sums, int start, int stop, const uint32_t **columns, const float *scales) {
    typedef VECTOR_OF(float) Floats;
    typedef VECTOR_OF(uint32_t) Words;
    const uint32_t *from[COLUMNS_AT_ONCE];
    Floats scale[COLUMNS_AT_ONCE];
    _Pragma("GCC unroll 4") for (int column = 0; column < COLUMNS_AT_ONCE; column++) {
        from[column] = columns[column];
        scale[column] = scales[column] - (Floats){0};
    }
    for (int64_t word = start / 2; word < stop / 2; word += 8)
        _Pragma("GCC unroll 2") for (int i = 0; i < 8; i += LANES) {
            Floats *out = (Floats *)(sums + 2 * word + i), low = out[0], high = out[8 / LANES];
            _Pragma("GCC unroll 4") for (int column = 0; column < COLUMNS_AT_ONCE; column++) {
                Words words = *(const Words *)(from[column] + word + i);
                low = MULTIPLY_ADD(scale[column], (Floats)(words << 16), low);
                high = MULTIPLY_ADD(scale[column], (Floats)(words & 0xFFFF0000), high);
            }
            out[0] = low, out[8 / LANES] = high;
        }
}

VECTOR_TARGET static int WIDE(drain_sums)(float *sums, int *start, int stop, float floor, Accumulator *drained,
                                          const uint32_t **columns, const float *scales, int column_count) {
    typedef VECTOR_OF(float) Floats;
    typedef VECTOR_OF(uint32_t) Words;
    typedef VECTOR_OF(int32_t) Flags;
    int count = 0, lane = *start;
    for (; lane < stop && count < ENOUGH_DRAINED; lane += 8 * LANES) {
        Floats *group = (Floats *)(sums + lane), total[8];
        Flags any = {0};
        _Pragma("GCC unroll 8") for (int i = 0; i < 8; i++) total[i] = group[i];
        for (int column = 0; column < column_count; column++) {
            Floats scale = scales[column] - (Floats){0};
            _Pragma("GCC unroll 2") for (int line = 0; line < LANES / 4; line++)
                TEXTSIM_PREFETCH((const void *)((uintptr_t)(columns[column] + lane / 2) + PREFETCHED_BYTES + 64 * line));
            _Pragma("GCC unroll 4") for (int i = 0; i < 4; i++) {
                Words words = *(const Words *)(columns[column] + lane / 2 + i * LANES);
                int low = LANES == 8 ? 2 * i : i + (i & 2), high = low + 8 / LANES;
                total[low] = MULTIPLY_ADD(scale, (Floats)(words << 16), total[low]);
                total[high] = MULTIPLY_ADD(scale, (Floats)(words & 0xFFFF0000), total[high]);
            }
        }
        _Pragma("GCC unroll 8") for (int i = 0; i < 8; i++) any |= total[i] >= floor;
        if (BYTE_MASK(any)) {
            _Pragma("GCC unroll 8") for (int i = 0; i < 8; i++) group[i] = total[i];
            uint64_t reached = 0;
            _Pragma("GCC unroll 8") for (int i = 0; i < 8; i++)
                reached |= (uint64_t)LANE_MASK(total[i] >= floor) << i * LANES;
            for (; reached; reached &= reached - 1, count++)
                drained[count].lane = lane + lowest_bit(reached), drained[count].sum = sums[drained[count].lane];
        }
        _Pragma("GCC unroll 8") for (int i = 0; i < 8; i++) group[i] = (Floats){0};
    }
    *start = lane;
    return count;
}

#undef LANES
#undef MULTIPLY_ADD
#undef LANE_MASK
#undef VECTOR_OF
#endif
