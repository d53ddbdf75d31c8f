/* One document times a block of rows in float64, a row a lane. The block has a column of lanes for each term. */
#ifndef VECTOR_BYTES
#include "common/simd.h"

enum { GRAM_LANES = 32, LINE_LANES = 8, EXACT_LANES = 16 };

typedef struct {
    int64_t place; /* of its term's first lane in the block */
    double weight;
} BlockEntry;

/* Writes the sums plus the entries' products, with 1 for what passes `nearly_one`. The sums
 * lie in lines of LINE_LANES, `stride` apart. */
static inline void add_block_product_scalar(const BlockEntry *entry, const BlockEntry *end, const double *block, const double *sums,
                                            int64_t stride, double nearly_one, double *out) {
    for (int lane = 0; lane < GRAM_LANES; lane++) out[lane] = sums[lane / LINE_LANES * stride + lane % LINE_LANES];
    for (; entry < end; entry++)
        for (int lane = 0; lane < GRAM_LANES; lane++) out[lane] += block[entry->place + lane] * entry->weight;
    for (int lane = 0; lane < GRAM_LANES; lane++) out[lane] = out[lane] > nearly_one ? 1 : out[lane];
}

/* `dot` of csr.pxd in each lane. `start` is above twice any of the sums. */
static inline void exact_dots_scalar(const BlockEntry *first, const BlockEntry *end, const double *block, double start, double *out) {
    for (int lane = 0; lane < EXACT_LANES; lane++) {
        double total = start, error = 0;
        for (const BlockEntry *entry = first; entry < end; entry++) {
            double value = block[entry->place + lane] * entry->weight, before = total;
            total += value;
            error += value - (total - before);
        }
        out[lane] = (total - start) + error;
    }
}

#define VECTOR_LOOPS "sparse/dense_block_simd.h"
#define VECTOR_LOOPS_512
#include "common/simd_dispatch.h"

#else
#define LANES (VECTOR_BYTES / 8)
#define Doubles WIDE(BlockDoubles)
#define EACH(count) _Pragma("GCC unroll 8") for (int i = 0; i < (count); i++)
typedef double Doubles __attribute__((vector_size(VECTOR_BYTES), aligned(8), may_alias));

VECTOR_TARGET static void WIDE(add_block_product)(const BlockEntry *first, const BlockEntry *end, const double *block, const double *sums,
                                                  int64_t stride, double nearly_one, double *out) {
    enum { AT_ONCE = LEAST(8, GRAM_LANES / LANES) };
    typedef int64_t Bits __attribute__((vector_size(VECTOR_BYTES)));
    const Doubles zeros = {0};
    for (int lane = 0; lane < GRAM_LANES; lane += AT_ONCE * LANES) {
        Doubles total[AT_ONCE];
        EACH(AT_ONCE) total[i] = *(const Doubles *)(sums + (lane + i * LANES) / LINE_LANES * stride + i * LANES % LINE_LANES);
        for (const BlockEntry *entry = first; entry < end; entry++) {
            const Doubles *column = (const Doubles *)(block + entry->place + lane);
            EACH(AT_ONCE) total[i] += column[i] * entry->weight;
        }
        EACH(AT_ONCE) {
            Bits over = (Bits)(total[i] > nearly_one);
            ((Doubles *)(out + lane))[i] = (Doubles)((over & (Bits)(zeros + 1)) | (~over & (Bits)total[i]));
        }
    }
}

#if VECTOR_BYTES < 64
VECTOR_TARGET static void WIDE(exact_dots)(const BlockEntry *first, const BlockEntry *end, const double *block, double start,
                                           double *out) {
    const Doubles zeros = {0};
    for (int lane = 0; lane < EXACT_LANES; lane += 4 * LANES) {
        Doubles total[4], error[4];
        EACH(4) total[i] = zeros + start, error[i] = zeros;
        for (const BlockEntry *entry = first; entry < end; entry++) {
            const Doubles *column = (const Doubles *)(block + entry->place + lane);
            EACH(4) {
                Doubles value = column[i] * entry->weight, before = total[i];
                total[i] += value;
                error[i] += value - (total[i] - before);
            }
        }
        EACH(4) ((Doubles *)(out + lane))[i] = (total[i] - start) + error[i];
    }
}
#endif

#undef LANES
#undef Doubles
#undef EACH
#endif
