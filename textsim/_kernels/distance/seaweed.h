/* Seaweed combing in vectors: of one large block in stripes, or of a small pair in each lane.
 *
 * seaweed.pxd explains the labels.
 */
#ifndef TEXTSIM_SEAWEED_H
#define TEXTSIM_SEAWEED_H

#include "common/simd.h"

enum {
    BLOCK_ROWS = 1024, /* a block stays in the first cache */
    BLOCK_COLUMNS = 2048,
    SEAWEED_LANES = 16,
    LANE_ROWS_AT_ONCE = 4,
    LONGEST_LANE_NEEDLE = 124, /* keeps the product of two fractions' terms within 16 bits */
    LONGEST_LANE_HAYSTACK = 512,
};

typedef struct {
    const uint32_t *needle, *haystack; /* the symbols of the block's rows and columns */
    int32_t *across, *down;            /* the labels that enter each row and column, and then those that leave */
    int rows, columns;
    int64_t stop; /* above every label */
} SeaweedBlock;

/* Arrays have a row for each character, and a column for each pair. */
typedef struct {
    uint16_t needles[LONGEST_LANE_NEEDLE][SEAWEED_LANES]; /* combed as U+FFFF after their ends */
    uint16_t haystacks[LONGEST_LANE_HAYSTACK][SEAWEED_LANES];
    uint16_t labels[LONGEST_LANE_HAYSTACK][SEAWEED_LANES];
    int16_t needle_size[SEAWEED_LANES], haystack_size[SEAWEED_LANES];
    /* All ones where the haystack is a piece that has more before it, or after. No window is shorter there. */
    int16_t is_cut_before[SEAWEED_LANES], is_cut_after[SEAWEED_LANES];
    int16_t common[SEAWEED_LANES], span[SEAWEED_LANES]; /* the results: the score is 2 * common / span */
} SeaweedLanes;

#define VECTOR_BYTES 4
#define WIDE(name) name##_scalar
#define VECTOR_TARGET
#include "distance/seaweed_impl.h"
#undef VECTOR_BYTES
#undef WIDE
#undef VECTOR_TARGET

#define VECTOR_LOOPS "distance/seaweed_impl.h"
#include "common/simd_dispatch.h"

#endif
