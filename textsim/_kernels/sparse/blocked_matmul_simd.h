/* The loops of the blocked product: one query against a tile of documents, a document a lane.
 *
 * Sums and a query's weights are 16-bit fractions. A common term's column has a byte for each document, and is cut
 * into strips. Of each 64 documents, byte 2i has number i and byte 2i + 1 number i + 32, so that the low and the high
 * halves of 16-bit lanes are both in order. Starts and stops are multiples of STRIP_DOCUMENTS.
 */
#ifndef VECTOR_BYTES
#include "common/simd.h"

enum { STRIP_DOCUMENTS = 256, LARGEST_TILE = 8192, LIST_OVERREAD = 16 };

typedef struct {
    uint32_t place;   /* of its column in a strip */
    uint32_t weights; /* the same 16 bits twice */
} ColumnTerm;

typedef struct {
    uint16_t place; /* of its document in the tile, plus 1 */
    uint16_t weight;
} TilePosting;

typedef struct {
    uint32_t first, size; /* of its list */
    uint32_t factors;     /* its weight, above the bits 0xFFFF: times those, a posting's place loses its added 1 */
} ListTerm;

/* The documents among 64 whose sums pass a cutoff. */
typedef struct {
    uint64_t passed;
    int64_t first;
} DocumentGroup;

/* Sets the sums to `base` plus what the common terms give. Each product is rounded down, but a sum may be too high
 * by 1 + count / 256. */
static inline void set_common_sums_scalar(uint16_t *sums, int start, int stop, const uint8_t *columns, int64_t strip_size,
                                          const ColumnTerm *terms, int64_t count, uint16_t base) {
    for (int lane = start; lane < stop; lane++) sums[lane] = base;
    for (int lane = start; lane < stop; lane += 64)
        for (const ColumnTerm *term = terms; term < terms + count; term++) {
            const uint8_t *bytes = columns + lane / STRIP_DOCUMENTS * strip_size + term->place + lane % STRIP_DOCUMENTS;
            for (int i = 0; i < 32; i++) {
                sums[lane + i] += bytes[2 * i] * (term->weights >> 16) >> 8;
                sums[lane + i + 32] += bytes[2 * i + 1] * (term->weights >> 16) >> 8;
            }
        }
}

/* The same for fine columns, which hold 16-bit weights in order. A sum is never too high. */
static inline void set_fine_sums_scalar(uint16_t *sums, int start, int stop, const uint8_t *columns, int64_t strip_size,
                                        const int32_t *terms, const uint16_t *weights, int64_t count, uint16_t base) {
    for (int lane = start; lane < stop; lane++) sums[lane] = base;
    for (int lane = start; lane < stop; lane += STRIP_DOCUMENTS)
        for (int64_t term = 0; term < count; term++) {
            const uint16_t *column = (const uint16_t *)(columns + lane / STRIP_DOCUMENTS * strip_size) + terms[term] * STRIP_DOCUMENTS;
            for (int i = 0; i < STRIP_DOCUMENTS; i++) sums[lane + i] += (uint32_t)column[i] * weights[term] >> 16;
        }
}

/* Adds what the rare terms give: each product rounded down, plus `rounding`. The lists can be read LIST_OVERREAD
 * postings past their end. */
static inline void add_rare_terms_scalar(uint16_t *sums, const TilePosting *lists, const ListTerm *terms, int64_t count,
                                         uint16_t rounding) {
    for (const ListTerm *term = terms; term < terms + count; term++)
        for (uint32_t at = term->first; at < term->first + term->size; at++)
            sums[lists[at].place - 1] += ((term->factors >> 16) * lists[at].weight >> 16) + rounding;
}

/* Lists the groups from *start on with a sum that is not 0 and, with `margin` added, passes `cutoff` or its document's
 * own. Pauses once it has `most`, or up to 3 more. */
static inline int find_groups_scalar(const uint16_t *sums, const uint16_t *cutoffs, uint16_t cutoff, uint16_t margin,
                                     int *start, int stop, DocumentGroup *groups, int most) {
    int count = 0;
    for (; *start < stop && count < most; *start += 64) {
        uint64_t passed = 0;
        for (int i = 0, lane = *start; i < 64; i++, lane++)
            passed |= (uint64_t)(sums[lane] > MOST(LEAST(cutoff, cutoffs[lane]) - margin, 0)) << i;
        groups[count].passed = passed, groups[count].first = *start;
        count += passed != 0;
    }
    return count;
}

#if defined(TEXTSIM_VECTORS) && defined(__aarch64__)
#include <arm_neon.h>
#endif
#define VECTOR_LOOPS "sparse/blocked_matmul_simd.h"
#define VECTOR_LOOPS_512
#include "common/simd_dispatch.h"

#else
#define LANES (VECTOR_BYTES / 2)
#define EACH(count) _Pragma("GCC unroll 8") for (int i = 0; i < (count); i++)
#define Shorts WIDE(MatmulShorts)
#define Words WIDE(MatmulWords)
typedef uint16_t Shorts __attribute__((vector_size(VECTOR_BYTES), aligned(2), may_alias));
typedef uint32_t Words __attribute__((vector_size(VECTOR_BYTES)));

#if VECTOR_BYTES == 64
#define X86(name, a, b) (Shorts) _mm512_##name((__m512i)(a), (__m512i)(b))
#elif VECTOR_BYTES == 32
#define X86(name, a, b) (Shorts) _mm256_##name((__m256i)(a), (__m256i)(b))
#else
#define X86(name, a, b) (Shorts) _mm_##name((__m128i)(a), (__m128i)(b))
#endif

VECTOR_TARGET static inline Shorts WIDE(fraction_product)(Shorts a, Shorts b) {
#if defined(TEXTSIM_X86)
    return X86(mulhi_epu16, a, b);
#elif defined(__aarch64__)
    uint32x4_t low = vmull_u16(vget_low_u16((uint16x8_t)a), vget_low_u16((uint16x8_t)b));
    return (Shorts)vuzp2q_u16((uint16x8_t)low, (uint16x8_t)vmull_high_u16((uint16x8_t)a, (uint16x8_t)b));
#else
    for (int i = 0; i < LANES; i++) a[i] = (uint32_t)a[i] * b[i] >> 16;
    return a;
#endif
}

/* a - b, or 0 if that is negative. */
VECTOR_TARGET static inline Shorts WIDE(excess)(Shorts a, Shorts b) {
#if defined(TEXTSIM_X86)
    return X86(subs_epu16, a, b);
#else
    return (a - b) & (Shorts)(a > b);
#endif
}

VECTOR_TARGET static void WIDE(set_common_sums)(uint16_t *sums, int start, int stop, const uint8_t *columns,
                                                int64_t strip_size, const ColumnTerm *terms, int64_t count, uint16_t base) {
    if (!count) {
        for (size_t lane = start; lane < (size_t)stop; lane += 8 * LANES) EACH(8) ((Shorts *)(sums + lane))[i] = base + (Shorts){0};
        return;
    }
    for (size_t lane = start; lane < (size_t)stop; lane += 4 * VECTOR_BYTES) {
        const uint8_t *strip = columns + lane / STRIP_DOCUMENTS * strip_size + lane % STRIP_DOCUMENTS;
        Shorts low[4], high[4];
        EACH(4) low[i] = high[i] = (Shorts){0};
        for (const ColumnTerm *term = terms; term < terms + count; term++) {
            const Shorts weight = (Shorts)(term->weights + (Words){0});
            EACH(4) {
                Shorts bytes = ((const Shorts *)(strip + term->place))[i];
                low[i] += WIDE(fraction_product)(bytes << 8, weight);
                high[i] += WIDE(fraction_product)(bytes, weight);
            }
        }
        EACH(4) {
            uint16_t *own = sums + lane + i * VECTOR_BYTES / 64 * 64 + i * LANES % 32;
            *(Shorts *)own = low[i] + base;
            /* The low bytes were not masked off, and what they added is known. */
            *(Shorts *)(own + 32) = WIDE(excess)(high[i], low[i] >> 8) + base;
        }
    }
}

VECTOR_TARGET static void WIDE(set_fine_sums)(uint16_t *sums, int start, int stop, const uint8_t *columns, int64_t strip_size,
                                              const int32_t *terms, const uint16_t *weights, int64_t count, uint16_t base) {
    for (size_t lane = start; lane < (size_t)stop; lane += 8 * LANES) {
        const uint16_t *strip = (const uint16_t *)(columns + lane / STRIP_DOCUMENTS * strip_size) + lane % STRIP_DOCUMENTS;
        Shorts total[8];
        EACH(8) total[i] = base + (Shorts){0};
        for (int64_t term = 0; term < count; term++) {
            const Shorts *column = (const Shorts *)(strip + terms[term] * STRIP_DOCUMENTS), weight = weights[term] + (Shorts){0};
            EACH(8) total[i] += WIDE(fraction_product)(column[i], weight);
        }
        EACH(8) ((Shorts *)(sums + lane))[i] = total[i];
    }
}

/* Lists are a few postings long, so a loop over each would mostly wait on mispredicted branches. Their
 * products are queued by whole vectors instead, and added in one long loop. */
VECTOR_TARGET static void WIDE(add_rare_terms)(uint16_t *sums, const TilePosting *lists, const ListTerm *terms, int64_t count,
                                               uint16_t rounding) {
    enum { ENOUGH = 1024, POSTINGS = VECTOR_BYTES / 4 };
    TilePosting queue[ENOUGH + LARGEST_TILE + LIST_OVERREAD];
    const Shorts added = (Shorts)(((uint32_t)rounding << 16) + (Words){0});
    for (const ListTerm *term = terms, *end = terms + count; term < end;) {
        size_t queued = 0;
        for (; term < end && queued < ENOUGH; term++) {
            const Shorts factors = (Shorts)(term->factors + (Words){0});
            const TilePosting *from = lists + term->first;
            const size_t size = term->size;
            size_t at = 0;
            do {
                EACH(LIST_OVERREAD / POSTINGS)
                ((Shorts *)(queue + queued + at))[i] = WIDE(fraction_product)(((const Shorts *)(from + at))[i], factors) + added;
            } while ((at += LIST_OVERREAD) < size);
            queued += size;
        }
        memset(queue + queued, 0, 4 * sizeof(TilePosting));
        for (const TilePosting *next = queue; next < queue + queued; next += 4) EACH(4) sums[next[i].place] += next[i].weight;
    }
}

/* A bit for each lane of two vectors that is not 0. */
VECTOR_TARGET static inline uint64_t WIDE(lane_bits)(Shorts first, Shorts second) {
#if VECTOR_BYTES == 64
    return _mm512_kunpackd(_mm512_test_epi16_mask((__m512i)second, (__m512i)second),
                           _mm512_test_epi16_mask((__m512i)first, (__m512i)first));
#elif VECTOR_BYTES == 32
    return ~BYTE_MASK(_mm256_permute4x64_epi64((__m256i)X86(packs_epi16, first == 0, second == 0), 0xD8));
#elif defined(TEXTSIM_X86)
    return BYTE_MASK(X86(packs_epi16, first == 0, second == 0)) ^ 0xFFFF;
#elif defined(__aarch64__)
    return BYTE_MASK(vuzp1q_u8((uint8x16_t)(first != 0), (uint8x16_t)(second != 0)));
#else
    uint64_t bits = 0;
    for (int i = 0; i < LANES; i++) bits |= (first[i] != 0) << i | (second[i] != 0) << (i + LANES);
    return bits;
#endif
}

VECTOR_TARGET static int WIDE(find_groups)(const uint16_t *sums, const uint16_t *cutoffs, uint16_t cutoff, uint16_t margin,
                                           int *start, int stop, DocumentGroup *groups, int most) {
    const Shorts own = cutoff + (Shorts){0}, margins = margin + (Shorts){0};
    size_t count = 0, lane = *start;
    for (; lane < (size_t)stop && count < (size_t)most; lane += 8 * LANES) {
        Shorts over[8], any = {0};
        EACH(8) {
            const Shorts theirs = ((const Shorts *)(cutoffs + lane))[i];
#if VECTOR_BYTES > 16
            const Shorts least = X86(min_epu16, own, theirs);
#else
            const Shorts least = own - WIDE(excess)(own, theirs);
#endif
            any |= over[i] = WIDE(excess)(((const Shorts *)(sums + lane))[i], WIDE(excess)(least, margins));
        }
        if (!WIDE(lane_bits)(any, any)) continue;
        _Pragma("GCC unroll 4") for (int group = 0; group < LANES / 8; group++) {
            const Shorts *own_over = over + group * 64 / LANES;
            uint64_t passed = 0;
            EACH(32 / LANES) passed |= WIDE(lane_bits)(own_over[2 * i], own_over[2 * i + 1]) << 2 * i * LANES;
            groups[count].passed = passed, groups[count].first = lane + 64 * group;
            count += passed != 0;
        }
    }
    *start = (int)lane;
    return (int)count;
}

#undef LANES
#undef EACH
#undef Shorts
#undef Words
#undef X86
#endif
