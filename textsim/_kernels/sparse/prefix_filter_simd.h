/* Dot products of sketches: 64 bytes each, so small that no product of two passes 16 bits. */
#ifndef VECTOR_BYTES
#include "common/simd.h"

enum { SKETCH_BYTES = 64 };

static inline void multiply_sketches_scalar(const uint8_t *query, const uint8_t *sketches,
                                            const int32_t *documents, int64_t count, uint16_t *products) {
    for (int64_t i = 0; i < count; i++) {
        const uint8_t *sketch = sketches + (size_t)documents[i] * SKETCH_BYTES;
        products[i] = 0;
        for (int at = 0; at < SKETCH_BYTES; at++) products[i] += query[at] * sketch[at];
    }
}

#define VECTOR_LOOPS "sparse/prefix_filter_simd.h"
#include "common/simd_dispatch.h"

static inline void multiply_sketches(int level, const uint8_t *query, const uint8_t *sketches,
                                     const int32_t *documents, int64_t count, uint16_t *products) {
    CALL_WIDEST(level, multiply_sketches, (query, sketches, documents, count, products));
}

#else

VECTOR_TARGET static void WIDE(multiply_sketches)(const uint8_t *query, const uint8_t *sketches,
                                                  const int32_t *documents, int64_t count, uint16_t *products) {
    typedef uint16_t Pairs __attribute__((vector_size(VECTOR_BYTES), aligned(1), may_alias));
    typedef uint64_t Quads __attribute__((vector_size(VECTOR_BYTES)));
    enum { VECTORS = SKETCH_BYTES / VECTOR_BYTES };
    Pairs own[VECTORS];
    memcpy(own, query, SKETCH_BYTES);
    for (int64_t i = 0; i < count; i++) {
        const Pairs *sketch = (const Pairs *)(sketches + (size_t)documents[i] * SKETCH_BYTES);
        Pairs sums = {0};
        uint64_t quad = 0;
        _Pragma("GCC unroll 4") for (int v = 0; v < VECTORS; v++)
            sums += (own[v] & 255) * (sketch[v] & 255) + (own[v] >> 8) * (sketch[v] >> 8);
        _Pragma("GCC unroll 4") for (int lane = 0; lane < VECTOR_BYTES / 8; lane++) quad += ((Quads)sums)[lane];
        products[i] = quad * 0x0001000100010001u >> 48;
    }
}

#endif
