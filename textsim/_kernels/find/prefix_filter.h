/* Flags where a prefix of the pattern may end within a limit of edits, in a block of one byte a character. */
#ifndef TEXTSIM_PREFIX_FILTER_H
#define TEXTSIM_PREFIX_FILTER_H

#include "distance/myers_step.h"

enum { WIDEST_BYTES = 64 };

typedef struct {
    const uint8_t *prefix; /* the low byte of each character */
    int64_t length, limit;
    int64_t overlap; /* a multiple of 8, and at least length + limit */
    void *carries;   /* room for 2 * length + 1 of the widest vectors */
} PrefixFilter;

/* Without vectors nothing is filtered, or narrowed. */
static inline void flag_ends_scalar(const PrefixFilter *filter, const uint8_t *bytes, int64_t size, uint8_t *flags) {
    memset(flags, 1, (size + 7) / 8);
}

static inline int64_t narrow_scalar(const void *units, int kind, int64_t size, int only_ascii, uint8_t *bytes) { return 0; }

#define VECTOR_LOOPS "find/prefix_filter_impl.h"
#include "common/simd_dispatch.h"

#endif
