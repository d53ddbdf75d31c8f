/* Takes Myers' step for a strip of 512 rows of the edit matrix over a range of columns. */
#ifndef TEXTSIM_BANDED_H
#define TEXTSIM_BANDED_H

#include "distance/myers_step.h"

enum { STRIP_WORDS = 8, STRIP_ROWS = 64 * STRIP_WORDS };

/* A column's carry between strips. */
typedef struct {
    uint32_t not_hp, hn, swap; /* as in Carry, in the least size that a vector loads and stores directly */
} StripCarry;

typedef struct {
    const uint64_t *masks;   /* STRIP_WORDS words for each symbol: the rows that hold it; see word_place */
    const uint32_t *symbols; /* of the columns */
    StripCarry *edges;       /* the row above the strip, replaced by the strip's last row */
    int64_t columns;         /* symbols and edges have a margin of STRIP_WORDS entries on either side */
    int unused_rows;         /* at the top; they copy the row above */
} BandStrip;

/* Where among a symbol's masks a word goes: the words of one vector lie together. */
static inline int word_place(int word) {
    const int vectors = simd_level() == SIMD_256 ? 2 : simd_level() == SIMD_128 ? 4 : 1;
    return word % vectors * (STRIP_WORDS / vectors) + word / vectors;
}

static inline uint64_t rows_in_use(const BandStrip *strip, int word) {
    const int unused = strip->unused_rows - 64 * word;
    return unused >= 64 ? 0 : ~(uint64_t)0 << (unused > 0 ? unused : 0);
}

ALWAYS_INLINE void sweep_words(int measure, const BandStrip strip) {
    for (int word = strip.unused_rows / 64; word < STRIP_WORDS; word++) {
        word_ColumnBits rows;
        word_start(&rows, rows_in_use(&strip, word));
        for (int64_t j = 0; j < strip.columns; j++) {
            word_Carry carry = {strip.edges[j].not_hp, strip.edges[j].hn, strip.edges[j].swap};
            word_step(measure, &rows, strip.masks[(size_t)strip.symbols[j] * STRIP_WORDS + word], &carry);
            strip.edges[j] = (StripCarry){(uint32_t)carry.not_hp, (uint32_t)carry.hn, (uint32_t)carry.swap};
        }
    }
}

static inline void sweep_strip_scalar(int measure, const BandStrip *strip) { FOR_MEASURE(measure, sweep_words, *strip); }

#define VECTOR_LOOPS "distance/banded_impl.h"
#include "common/simd_dispatch.h"

#endif
