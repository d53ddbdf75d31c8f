/* The loops of the blocked product: 64 queries, one a lane, against a tile of documents.
 *
 * Weights and sums are 16-bit fractions. A document's 64 sums lie together. They start from SUM_BIAS, which
 * lets the signed comparisons that every processor has order them.
 */
#ifndef VECTOR_BYTES
#include "common/simd.h"

enum { MATMUL_QUERIES = 64, MATMUL_DOCUMENTS = 1024, SUM_BIAS = 0x8000, MOST_MATMUL_ROWS = 16, LIST_OVERREAD = 32 };

typedef struct {
    uint16_t column, weight;
} CommonEntry;

/* Where a term's postings lie in a tile's lists. */
typedef struct {
    uint32_t start, size;
} PostingRange;

typedef struct {
    PostingRange *ranges; /* by term */
    uint16_t *places;     /* by posting: where its document's sums start */
    uint16_t *weights;    /* by posting */
} RarePostings;

typedef struct {
    const CommonEntry *common;
    const int64_t *offsets;
    const int16_t *cutoffs; /* by document: the highest sum that is no candidate */
} CommonRows;

/* A document with a sum above a cutoff. The masks have a bit for each lane. */
typedef struct {
    int16_t sums[MATMUL_QUERIES];
    uint64_t over_lane_cutoff, over_own_cutoff;
    int64_t document, padding;
} MatmulRow;

/* Adds what the queries' rare terms give. The lists can be read LIST_OVERREAD entries past their end. */
static inline void add_rare_terms_scalar(uint16_t *sums, const RarePostings *lists, const int32_t *terms,
                                         const uint16_t *weights, const int64_t *offsets, int lanes) {
    for (int lane = 0; lane < lanes; lane++)
        for (int64_t entry = offsets[lane]; entry < offsets[lane + 1]; entry++) {
            PostingRange span = lists->ranges[terms[entry]];
            for (uint32_t at = span.start; at < span.start + span.size; at++)
                sums[lists->places[at] + lane] += (uint32_t)weights[entry] * lists->weights[at] >> 16;
        }
}

/* Adds what the common terms give, from a block that has 64 weights for each. Lists the documents from
 * *start on that pass a cutoff, and sets all sums back to SUM_BIAS. Pauses after MOST_MATMUL_ROWS. */
static inline int add_common_terms_scalar(uint16_t *sums, const CommonRows *tile, const uint16_t *block,
                                          const int16_t *lane_cutoffs, int *start, int stop, MatmulRow *rows) {
    int count = 0, document = *start;
    for (; document < stop && count < MOST_MATMUL_ROWS; document++) {
        MatmulRow *row = rows + count;
        uint16_t *own = sums + document * MATMUL_QUERIES;
        for (int64_t entry = tile->offsets[document]; entry < tile->offsets[document + 1]; entry++) {
            CommonEntry term = tile->common[entry];
            for (int lane = 0; lane < MATMUL_QUERIES; lane++)
                own[lane] += (uint32_t)block[term.column * MATMUL_QUERIES + lane] * term.weight >> 16;
        }
        row->document = document, row->over_lane_cutoff = row->over_own_cutoff = 0;
        for (int lane = 0; lane < MATMUL_QUERIES; lane++) {
            row->sums[lane] = (int16_t)own[lane], own[lane] = SUM_BIAS;
            row->over_lane_cutoff |= (uint64_t)(row->sums[lane] > lane_cutoffs[lane]) << lane;
            row->over_own_cutoff |= (uint64_t)(row->sums[lane] > tile->cutoffs[document]) << lane;
        }
        count += (row->over_lane_cutoff | row->over_own_cutoff) != 0;
    }
    *start = document;
    return count;
}

#if defined(TEXTSIM_VECTORS) && defined(__aarch64__)
#include <arm_neon.h>
#endif
#define VECTOR_LOOPS "sparse/blocked_matmul_simd.h"
#include "common/simd_dispatch.h"

#else
#define LANES (VECTOR_BYTES / 2)
#define VECTORS (MATMUL_QUERIES / LANES)
#define EACH_VECTOR _Pragma("GCC unroll 8") for (int i = 0; i < VECTORS; i++)
#define Shorts WIDE(MatmulShorts)
#define Signed WIDE(MatmulSigned)
typedef uint16_t Shorts __attribute__((vector_size(VECTOR_BYTES), aligned(2), may_alias));
typedef int16_t Signed __attribute__((vector_size(VECTOR_BYTES), aligned(2), may_alias));

VECTOR_TARGET static inline Shorts WIDE(fraction_product)(Shorts a, Shorts b) {
#if VECTOR_BYTES == 32
    return (Shorts)_mm256_mulhi_epu16((__m256i)a, (__m256i)b);
#elif defined(TEXTSIM_X86)
    return (Shorts)_mm_mulhi_epu16((__m128i)a, (__m128i)b);
#elif defined(__aarch64__)
    uint32x4_t low = vmull_u16(vget_low_u16((uint16x8_t)a), vget_low_u16((uint16x8_t)b));
    return (Shorts)vuzp2q_u16((uint16x8_t)low, (uint16x8_t)vmull_high_u16((uint16x8_t)a, (uint16x8_t)b));
#else
    for (int i = 0; i < LANES; i++) a[i] = (uint32_t)a[i] * b[i] >> 16;
    return a;
#endif
}

/* A bit for each lane of two comparisons' results. */
VECTOR_TARGET static inline uint64_t WIDE(lane_bits)(Signed first, Signed second) {
#if VECTOR_BYTES == 32
    return BYTE_MASK(_mm256_permute4x64_epi64(_mm256_packs_epi16((__m256i)first, (__m256i)second), 0xD8));
#elif defined(TEXTSIM_X86)
    return BYTE_MASK(_mm_packs_epi16((__m128i)first, (__m128i)second));
#else
    uint64_t bits = 0;
    for (int i = 0; i < LANES; i++) bits |= (first[i] & 1 << i) | (second[i] & 1 << (i + LANES));
    return bits;
#endif
}

/* Lists are a few postings long, so a loop over each would mostly wait on mispredicted branches. Their
 * products are queued by whole vectors instead, and added in one long loop. */
VECTOR_TARGET static void WIDE(add_rare_terms)(uint16_t *sums, const RarePostings *lists, const int32_t *terms,
                                               const uint16_t *weights, const int64_t *offsets, int lanes) {
    enum { ENOUGH = 1024, CAPACITY = ENOUGH + MATMUL_DOCUMENTS + LIST_OVERREAD };
    uint16_t places[CAPACITY], products[CAPACITY];
    const RarePostings from = *lists;
    for (int lane = 0; lane < lanes; lane++)
        for (int64_t entry = offsets[lane], end = offsets[lane + 1]; entry < end;) {
            size_t queued = 0;
            for (; entry < end && queued < ENOUGH; entry++) {
                PostingRange span = from.ranges[terms[entry]];
                Shorts weight = weights[entry] + (Shorts){0};
                size_t at = 0;
                do {
                    _Pragma("GCC unroll 2") for (int i = 0; i < 2; i++, at += LANES) {
                        Shorts theirs = *(const Shorts *)(from.weights + span.start + at);
                        *(Shorts *)(places + queued + at) = *(const Shorts *)(from.places + span.start + at);
                        *(Shorts *)(products + queued + at) = WIDE(fraction_product)(theirs, weight);
                    }
                } while (at < span.size);
                queued += span.size;
            }
            _Pragma("GCC unroll 2") for (size_t i = 0; i < queued; i++) (sums + lane)[places[i]] += products[i];
        }
}

VECTOR_TARGET static int WIDE(add_common_terms)(uint16_t *sums, const CommonRows *tile, const uint16_t *block,
                                                const int16_t *lane_cutoffs, int *start, int stop, MatmulRow *rows) {
    const CommonRows from = *tile;
    const Signed *cutoffs = (const Signed *)lane_cutoffs;
    int count = 0, document = *start;
    for (; document < stop && count < MOST_MATMUL_ROWS; document++) {
        Shorts *own = (Shorts *)(sums + document * MATMUL_QUERIES), total[VECTORS];
        Signed any = {0}, own_cutoff = from.cutoffs[document] + (Signed){0};
        EACH_VECTOR total[i] = own[i], own[i] = SUM_BIAS + (Shorts){0};
        const CommonEntry *term = from.common + from.offsets[document], *end = from.common + from.offsets[document + 1];
        for (; term < end; term++) {
            const Shorts *column = (const Shorts *)block + (size_t)term->column * VECTORS;
            Shorts weight = term->weight + (Shorts){0};
            EACH_VECTOR total[i] += WIDE(fraction_product)(column[i], weight);
        }
        EACH_VECTOR {
            ((Shorts *)rows[count].sums)[i] = total[i];
            any |= ((Signed)total[i] > cutoffs[i]) | ((Signed)total[i] > own_cutoff);
        }
        rows[count].document = document;
        count += BYTE_MASK(any) != 0;
    }
    *start = document;
    for (MatmulRow *row = rows; row < rows + count; row++) {
        const Signed *total = (const Signed *)row->sums, own_cutoff = from.cutoffs[row->document] + (Signed){0};
        row->over_lane_cutoff = row->over_own_cutoff = 0;
        _Pragma("GCC unroll 4") for (int i = 0; i < VECTORS; i += 2) {
            row->over_lane_cutoff |= WIDE(lane_bits)(total[i] > cutoffs[i], total[i + 1] > cutoffs[i + 1]) << i * LANES;
            row->over_own_cutoff |= WIDE(lane_bits)(total[i] > own_cutoff, total[i + 1] > own_cutoff) << i * LANES;
        }
    }
    return count;
}

#undef LANES
#undef VECTORS
#undef EACH_VECTOR
#undef Shorts
#undef Signed
#endif
