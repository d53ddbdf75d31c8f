/* Compares one query with a tile of 256 choices at once, a choice in each bit.
 *
 * Every quantity is bit-sliced: a set of lanes is one bit of it for all the choices, so adding, comparing
 * and a cell of an edit-distance table each take a few bitwise operations for the whole tile. Unlike lanes
 * of 8 to 64 bits, this suits any length and computes only the band of the table that a limit leaves open.
 */
#ifndef TEXTSIM_SLICES_H
#define TEXTSIM_SLICES_H

#include "distance/myers_step.h"

enum {
    TILE = 256,
    TILE_WORDS = TILE / 64,
    /* A character's class is one byte. A column has a row for each value of its low half and of its high
     * half, so that the choices with a class at that position are the AND of two rows. */
    HALF_ROWS = 16,
    COLUMN_ROWS = 2 * HALF_ROWS,
    LONGEST_SLICED = 4096,
    COUNTER_BITS = 14, /* a count stays under three times LONGEST_SLICED */
    SIFT_STEP = 4,
    MOST_SIFTED_MISSES = 63,
};

typedef struct { uint64_t word[TILE_WORDS]; } Lanes;

/* Where in a column, in bytes, the two rows of a query's character are. */
typedef struct { uint16_t low, high; } Letter;

/* A number for each lane. It starts at `zero`, chosen so that passing a limit carries out of the top bit. */
typedef struct {
    Lanes bit[COUNTER_BITS];
    int bits, zero;
} Counter;

typedef struct { Counter unmatched, out_of_order, prefix; } JaroCounts;

typedef struct {
    const Letter *query;
    int query_length;
    const Lanes *columns; /* COLUMN_ROWS for each position; empty past the end of a choice */
    int shortest, longest;
    Lanes *workspace; /* 3 * (query_length + longest + 2) */
} Comparison;

static inline void start_counter(Counter *counter, int limit) {
    counter->bits = 0;
    while (limit >> counter->bits) counter->bits++;
    counter->zero = (1 << counter->bits) - 1 - limit;
}

static inline int read_counter(const Counter *counter, int lane) {
    int value = 0;
    for (int i = counter->bits; i--;) value = 2 * value + (int)(counter->bit[i].word[lane >> 6] >> (lane & 63) & 1);
    return value - counter->zero;
}

static inline int smaller(int a, int b) { return a < b ? a : b; }
static inline int larger(int a, int b) { return a > b ? a : b; }
static inline int jaro_window(int a, int b) { return larger(larger(a, b) / 2 - 1, 0); }

#define VECTOR_BYTES 8
#define WIDE(name) name##_scalar
#define VECTOR_TARGET
#include "string_index/bitsliced_impl.h"
#undef VECTOR_BYTES
#undef WIDE
#undef VECTOR_TARGET

#define VECTOR_LOOPS "string_index/bitsliced_impl.h"
#include "common/simd_dispatch.h"

/* For each of up to 64 tiles from `first`, the lanes that are absent from at most `misses` of the rows.
 * Returns a bit for each tile that has any. `row_count` is a multiple of SIFT_STEP. */
static inline uint64_t sift(
    int level, const Lanes *const *rows, int row_count, int misses, int64_t first, int tiles, Lanes *kept) {
    return CALL_WIDEST(level, sift, (rows, row_count, misses, first, tiles, kept));
}

/* Drops from `kept` lanes that are over `limit` edits away. For the others, read_distance is exact if it is
 * within the limit. */
static inline void slice_distances(
    int level, int measure, const Comparison *job, int limit, Lanes *kept, Counter *errors) {
    CALL_WIDEST(level, slice_distances, (measure, job, limit, kept, errors));
}

static inline int read_distance(int measure, const Comparison *job, const Counter *errors, int lane, int length) {
    int steps = read_counter(errors, lane) * (measure == INDEL ? 2 : 1);
    return abs(job->shortest - job->query_length) + steps - (length - job->shortest);
}

/* Drops from `kept` the lanes with under `least` of Jaro's matches, and counts for the others. A lane's
 * matches are `longest` less `unmatched`. */
static inline void slice_jaro(int level, const Comparison *job, int least, int most_prefix, Lanes *kept, JaroCounts *counts) {
    CALL_WIDEST(level, slice_jaro, (job, least, most_prefix, kept, counts));
}

#endif
