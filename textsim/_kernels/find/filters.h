/* Two filters that flag where a prefix of the pattern may end, in a block of one byte a character.
 *
 * Each sets flags[g] for an end after one of the bytes 8g to 8g + 7. Neither tells ASCII's two cases apart.
 * They read, and may flag, up to 16 * WIDEST_BYTES bytes past the block. */
#ifndef TEXTSIM_FIND_FILTERS_H
#define TEXTSIM_FIND_FILTERS_H

#include "distance/myers_step.h"

enum { WIDEST_BYTES = 32, CASE_BIT = 0x20 };

#define EVENS_FROM(n) n, n + 2, n + 4, n + 6, n + 8, n + 10, n + 12, n + 14, n + 16, n + 18, n + 20, n + 22, n + 24, n + 26, n + 28, n + 30
#define EVENS_128 EVENS_FROM(0)
#define EVENS_256 EVENS_128, EVENS_FROM(32)

typedef struct {
    const uint8_t *prefix; /* the low byte of each character */
    int64_t length, limit;
    int64_t overlap; /* a multiple of 8, at least length + limit, and less than the block */
    void *carries;   /* room for 4 * length + 1 of the widest vectors */
    uintptr_t ahead; /* the text after the block, to fetch meanwhile */
    int kind;        /* its bytes a character */
} PrefixFilter;

/* Without vectors nothing is filtered, or narrowed. */
static inline void flag_by_distance_scalar(const PrefixFilter *filter, const uint8_t *bytes, int64_t size, uint8_t *flags) {
    memset(flags, 1, (size + 7) / 8);
}

static inline int64_t flag_by_pieces_scalar(const PrefixFilter *filter, const uint8_t *bytes, int64_t size, uint8_t *flags) {
    flag_by_distance_scalar(filter, bytes, size, flags);
    return 0;
}

static inline int64_t narrow_scalar(const void *units, int kind, int64_t size, int only_ascii, uint8_t *bytes) { return 0; }

#define VECTOR_LOOPS "find/filters_impl.h"
#include "common/simd_dispatch.h"

#endif
