/* Bucket norms, a byte each, and their dot products. A row has a multiple of 64 buckets, and at most MOST_BUCKETS. */
#ifndef VECTOR_BYTES
#include <math.h>

#include "common/simd.h"

/* The steps in a bucket norm of 1 leave room for rounding up: 128 products of two rows still fit 16 bits. */
enum { BUCKET_STEPS = 240, MOST_BUCKETS = 1024, SQUARE_STEPS = 1 << 30 };
#define STEPS_PER_ROOT (BUCKET_STEPS * 1.000001f / (1 << 15))

/* Writes the roots of the squares, rounded up, and zeroes the squares. Each vector level has its own order. */
static inline void write_bucket_norms_scalar(int32_t *squares, int64_t buckets, uint8_t *norms) {
    for (int64_t i = 0; i < buckets; i++) {
        norms[i] = (uint8_t)(sqrtf((float)squares[i]) * STEPS_PER_ROOT) + (squares[i] > 0);
        squares[i] = 0;
    }
}

/* Keeps the documents whose dot product with the query reaches `least`, writes those products, and counts them. */
static inline int64_t filter_by_buckets_scalar(const uint8_t *query, const uint8_t *norms, int64_t buckets, uint32_t least,
                                               int32_t *documents, int64_t count, uint32_t *products) {
    int64_t kept = 0;
    for (int64_t i = 0; i < count; i++) {
        uint32_t product = 0;
        for (int64_t at = 0; at < buckets; at++) product += query[at] * norms[documents[i] * buckets + at];
        documents[kept] = documents[i], products[kept] = product;
        kept += product >= least;
    }
    return kept;
}

#define VECTOR_LOOPS "sparse/prefix_filter_simd.h"
#include "common/simd_dispatch.h"

#else
#define VECTOR_OF(type) type __attribute__((vector_size(VECTOR_BYTES), aligned(1), may_alias))

VECTOR_TARGET static void WIDE(write_bucket_norms)(int32_t *squares, int64_t buckets, uint8_t *norms) {
    typedef VECTOR_OF(int32_t) Integers;
    typedef VECTOR_OF(uint32_t) Words;
    typedef VECTOR_OF(float) Floats;
    for (int64_t at = 0; at < buckets; at += VECTOR_BYTES) {
        Integers *from = (Integers *)(squares + at);
        Words bytes = {0};
        _Pragma("GCC unroll 4") for (int i = 0; i < 4; i++) {
            Floats roots = __builtin_convertvector(from[i], Floats);
#if VECTOR_BYTES == 32
            roots = (Floats)_mm256_sqrt_ps((__m256)roots);
#elif defined(TEXTSIM_X86)
            roots = (Floats)_mm_sqrt_ps((__m128)roots);
#else
            for (int lane = 0; lane < 4; lane++) roots[lane] = sqrtf(roots[lane]);
#endif
            bytes |= (Words)(__builtin_convertvector(roots * STEPS_PER_ROOT, Integers) - (from[i] > 0)) << 8 * i;
            from[i] = (Integers){0};
        }
        *(Words *)(norms + at) = bytes;
    }
}

VECTOR_TARGET static int64_t WIDE(filter_by_buckets)(const uint8_t *query, const uint8_t *norms, int64_t buckets,
                                                     uint32_t least, int32_t *documents, int64_t count, uint32_t *products) {
    typedef VECTOR_OF(uint16_t) Pairs;
    typedef VECTOR_OF(uint32_t) Words;
    typedef VECTOR_OF(uint64_t) Quads;
    enum { AHEAD = 8 };
    int64_t kept = 0;
    for (int64_t i = -AHEAD; i < count; i++) {
        for (int64_t at = 0; at < buckets && i + AHEAD < count; at += 64) TEXTSIM_PREFETCH(norms + documents[i + AHEAD] * buckets + at);
        if (i < 0) continue;
        const Pairs *own = (const Pairs *)query, *theirs = (const Pairs *)(norms + documents[i] * buckets);
        Pairs sums = {0};
        uint64_t both = 0;
        for (int64_t v = 0; v < buckets / VECTOR_BYTES; v++) sums += (own[v] & 255) * (theirs[v] & 255) + (own[v] >> 8) * (theirs[v] >> 8);
        const Quads wide = (Quads)(((Words)sums & 0xFFFF) + ((Words)sums >> 16));
        _Pragma("GCC unroll 4") for (int lane = 0; lane < VECTOR_BYTES / 8; lane++) both += wide[lane];
        documents[kept] = documents[i], products[kept] = (uint32_t)(both + (both >> 32));
        kept += products[kept] >= least;
    }
    return kept;
}

#undef VECTOR_OF
#endif
