/* Compares one query with a tile of 256 choices at once, a choice in each bit.
 *
 * Every quantity is bit-sliced: a set of lanes is one bit of it for all the choices, so adding, comparing
 * and a cell of an edit-distance table each take a few bitwise operations for the whole tile. Unlike lanes
 * of 8 to 64 bits, this suits any length and computes only the band of the table that a limit leaves open.
 */
#ifndef TEXTSIM_BITSLICED_H
#define TEXTSIM_BITSLICED_H

#include "distance/myers_step.h"

enum {
    TILE_ITEMS = 256,
    TILE_WORDS = TILE_ITEMS / 64,
    /* A character's class is one byte. A column has a row for each value of its low nibble and of its
     * high nibble, so that the choices with a class at that position are the AND of two rows. */
    NIBBLE_ROWS = 16,
    COLUMN_ROWS = 2 * NIBBLE_ROWS,
    LONGEST_SLICED = 4096,
    COUNTER_BITS = 14, /* a count stays under three times LONGEST_SLICED */
    BITMAP_STEP = 4,
    MOST_COUNTED_MISSES = 63,
};

typedef struct { uint64_t word[TILE_WORDS]; } TileBits;

/* Where in a column, in bytes, the two rows of a query's character are. */
typedef struct { uint16_t low, high; } ClassRows;

/* A number for each lane. It starts at `zero`, chosen so that passing a limit carries out of the top bit. */
typedef struct {
    TileBits bit[COUNTER_BITS];
    int bits, zero;
} SlicedCounter;

typedef struct { SlicedCounter unmatched, out_of_order, prefix; } JaroCounts;

typedef struct {
    const ClassRows *query; /* shape (query_length,) */
    int query_length;
    const TileBits *columns; /* COLUMN_ROWS for each position; empty past the end of a choice */
    int shortest, longest;
    TileBits *workspace; /* shape (3 * (query_length + longest + 2),) */
} TileJob;

static inline void start_counter(SlicedCounter *counter, int limit) {
    counter->bits = 0;
    while (limit >> counter->bits) counter->bits++;
    counter->zero = (1 << counter->bits) - 1 - limit;
}

static inline int read_counter(const SlicedCounter *counter, int lane) {
    int value = 0;
    for (int i = counter->bits; i--;) value = 2 * value + (int)(counter->bit[i].word[lane >> 6] >> (lane & 63) & 1);
    return value - counter->zero;
}

static inline int jaro_window(int a, int b) { return MOST(MOST(a, b) / 2 - 1, 0); }

#define VECTOR_BYTES 8
#define WIDE(name) name##_scalar
#define VECTOR_TARGET
#include "string_index/bitsliced_impl.h"
#undef VECTOR_BYTES
#undef WIDE
#undef VECTOR_TARGET

#define VECTOR_LOOPS "string_index/bitsliced_impl.h"
#include "common/simd_dispatch.h"

static inline int read_distance(int code, const TileJob *job, const SlicedCounter *errors, int lane, int length) {
    int steps = read_counter(errors, lane) * (code == INDEL ? 2 : 1);
    return abs(job->shortest - job->query_length) + steps - (length - job->shortest);
}

#endif
