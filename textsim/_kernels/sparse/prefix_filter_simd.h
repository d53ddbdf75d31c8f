/* Dot products of a query's bucket norms with some documents'. Norms are bytes, scaled so that a dot product fits 16 bits. */
#ifndef VECTOR_BYTES
#include "common/simd.h"

enum { TERM_BUCKETS = 64 };

static inline void bucket_bounds_scalar(const uint8_t *query, const uint8_t *bucket_norms,
                                        const int32_t *documents, int64_t count, uint16_t *products) {
    for (int64_t i = 0; i < count; i++) {
        const uint8_t *buckets = bucket_norms + (size_t)documents[i] * TERM_BUCKETS;
        products[i] = 0;
        for (int at = 0; at < TERM_BUCKETS; at++) products[i] += query[at] * buckets[at];
    }
}

#define VECTOR_LOOPS "sparse/prefix_filter_simd.h"
#include "common/simd_dispatch.h"

#else

VECTOR_TARGET static void WIDE(bucket_bounds)(const uint8_t *query, const uint8_t *bucket_norms,
                                              const int32_t *documents, int64_t count, uint16_t *products) {
    typedef uint16_t Pairs __attribute__((vector_size(VECTOR_BYTES), aligned(1), may_alias));
    typedef uint64_t Quads __attribute__((vector_size(VECTOR_BYTES)));
    enum { VECTORS = TERM_BUCKETS / VECTOR_BYTES };
    Pairs own[VECTORS];
    memcpy(own, query, TERM_BUCKETS);
    for (int64_t i = 0; i < count; i++) {
        const Pairs *buckets = (const Pairs *)(bucket_norms + (size_t)documents[i] * TERM_BUCKETS);
        Pairs sums = {0};
        uint64_t quad = 0;
        _Pragma("GCC unroll 4") for (int v = 0; v < VECTORS; v++)
            sums += (own[v] & 255) * (buckets[v] & 255) + (own[v] >> 8) * (buckets[v] >> 8);
        _Pragma("GCC unroll 4") for (int lane = 0; lane < VECTOR_BYTES / 8; lane++) quad += ((Quads)sums)[lane];
        products[i] = quad * 0x0001000100010001u >> 48;
    }
}

#endif
