/* The bit-parallel step on plain 64-bit words, and what every loop around a step shares. */
#ifndef TEXTSIM_MYERS_STEP_H
#define TEXTSIM_MYERS_STEP_H

#include "common/simd.h"

/* The metrics that have bit-parallel loops, by their codes in strings/metrics.py. */
enum { LEVENSHTEIN, OSA, INDEL, JARO_WINKLER, DAMERAU, HAMMING, JARO, WEIGHTED };

#define HAS_SWAPS(measure) ((measure) == OSA || (measure) == DAMERAU)

/* Calls a loop with an edit distance's code as a constant, so that each copy keeps only its own work.
 * Any other code is a bug in the caller. */
#define FOR_MEASURE(measure, loop, ...)                        \
    ((measure) == LEVENSHTEIN ? loop(LEVENSHTEIN, __VA_ARGS__) \
     : (measure) == OSA       ? loop(OSA, __VA_ARGS__)         \
     : (measure) == DAMERAU   ? loop(DAMERAU, __VA_ARGS__)     \
                              : ((measure) == INDEL ? (void)0 : abort(), loop(INDEL, __VA_ARGS__)))

#define WORD uint64_t
#define WORD_BITS 64
#define STEP(name) word_##name
#define STEP_TARGET
#include "distance/myers_step_impl.h"

/* One column of two words that start at the matrix's top row. */
ALWAYS_INLINE void step_both(int measure, word_ColumnBits *upper, word_ColumnBits *lower, uint64_t upper_pm, uint64_t lower_pm) {
    word_Carry carry = {0, 0, 0};
    word_step(measure, upper, upper_pm, &carry);
    word_step(measure, lower, lower_pm, &carry);
}

#endif
