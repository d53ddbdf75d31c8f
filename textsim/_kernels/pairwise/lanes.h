/* The vector loops, which score one string in each lane, and the arrays that they read.
 *
 * A matrix and a column of pairs share these loops and differ only in where the masks come from: a table by
 * character, or a comparison of each lane's own two strings. There is no scalar copy: without vectors the
 * callers score one pair at a time.
 */
#ifndef TEXTSIM_LANES_H
#define TEXTSIM_LANES_H

#include "distance/edit_weights.h"
#include "distance/myers_step.h"

enum { U16_LANES = 64, LANE_ROWS = 16, TRANSPOSED_LANES = 16, FINISH_MARGIN = 16 };
enum { BIT_LANES = 256, EDGE_PLANES = 4, BIT_ROWS_COUNTED = 124 /* twice this fits in a byte */ };
enum { U64_LANES = 4, WORDS_AT_ONCE = 4 };
enum { TILE_COLUMNS = 1024, ROW_STRIDE = TILE_COLUMNS + 32 /* so that transposed rows do not share cache sets */ };

typedef struct {
    uint16_t of[U16_LANES];
} U16Lanes;

/* A group for lanes_u16_impl.h. */
typedef struct {
    U16Lanes lengths; /* each below 2^14 */
    int count;        /* of lanes in use */
    int words;        /* enough for the longest */
    int slots;        /* distinct characters; in a batch of pairs, columns */
    U16Lanes *masks;  /* [word][slot]: the rows that equal the slot's character */
    U16Lanes *in_use; /* [word]: set by find_rows_in_use */
    U16Lanes *spare;  /* one for each word and three for each column */
    const EditWeights *weights;
} U16Group;

typedef struct {
    uint16_t of[BIT_LANES / 16];
} BitLanes;

/* A group for lanes_bitsliced_impl.h. `in_use` and `edge` go on to a multiple of four rows. */
typedef struct {
    int rows, shortest;      /* of the strings' lengths */
    const BitLanes *lengths; /* by string */
    const BitLanes *masks;   /* [slot][row]: the strings that have the slot's character there; none for slot 0 */
    const BitLanes *in_use;  /* [row] */
    BitLanes *edge;          /* [row][EDGE_PLANES]: all ones, none, anything and none between calls */
} BitGroup;

typedef struct {
    uint64_t of[U64_LANES];
} U64Lanes;

/* A group for lanes_u64_impl.h. */
typedef struct {
    int stacked;             /* whether the vectors are the words of the same four strings, or hold four strings each */
    int vectors, slots;
    const uint16_t *lengths; /* by string */
    const U64Lanes *masks;   /* [vector / WORDS_AT_ONCE][slot][vector % WORDS_AT_ONCE] */
    const U64Lanes *in_use;  /* [vector] */
    U64Lanes *edge;          /* three for each column */
} U64Group;

/* The string that a group is scored against. */
typedef struct {
    const uint32_t *points;
    const uint16_t *slot_of; /* by code point */
    int length;              /* below 2^15 */
} ColumnText;

/* What score_lanes counted for a run of pairs. Arrays may be read FINISH_MARGIN entries past their end. */
typedef struct {
    const uint16_t *first, *second; /* its counts[0] and counts[1] */
    const uint16_t *a_lengths, *b_lengths;
    int a_step;                     /* 0 if all of a_lengths are the same */
    int count;
} LaneCounts;

#define VECTOR_LOOPS "pairwise/lanes_u16_impl.h"
#include "common/simd_dispatch.h"
#define VECTOR_LOOPS "pairwise/lanes_bitsliced_impl.h"
#include "common/simd_dispatch.h"
#define VECTOR_LOOPS "pairwise/lanes_u64_impl.h"
#include "common/simd_dispatch.h"
#define VECTOR_LOOPS "pairwise/lanes_transpose_impl.h"
#include "common/simd_dispatch.h"

#endif
