/* An upper bound on a ratio of one query against each of many choices, a vector of them at a time.
 *
 * With c characters in common, an indel score is at most 2c / (m + n), and a partial one at most 2c / (m + c),
 * where m <= n. That also bounds the score of the shared words against all words of either string.
 * Invariant: RATIO_SLACK is more than float rounding can take away.
 */
#ifndef TEXTSIM_RATIO_BOUNDS_H
#define TEXTSIM_RATIO_BOUNDS_H

#include "common/simd.h"

enum {
    RATIO_GROUP = 32, /* arrays are padded to a multiple of this */
    RATIO_CLASSES = 64,
    UNCOUNTED = 255, /* stands for any number of characters in common */
};
#define RATIO_SLACK 1e-5f

/* What is known of so many strings without reading them again. Lengths are of the three forms in words.pxd. */
typedef struct {
    float length[RATIO_GROUP], ordered[RATIO_GROUP], distinct[RATIO_GROUP];
    uint32_t low[RATIO_GROUP], high[RATIO_GROUP]; /* the halves of the words' signature */
} RatioSummaries;

/* One class of the query's characters. */
typedef struct {
    const uint8_t *of_choices; /* how many each choice has, up to 255 */
    uint8_t of_query;
} ClassCounts;

typedef struct { float words, partial, lopsided, lopsided_from; } RatioWeights;

#define VECTOR_BYTES 4
#define WIDE(name) name##_scalar
#define VECTOR_TARGET
#include "string_index/ratio_bounds_impl.h"
#undef VECTOR_BYTES
#undef WIDE
#undef VECTOR_TARGET

#define VECTOR_LOOPS "string_index/ratio_bounds_impl.h"
#include "common/simd_dispatch.h"

#endif
