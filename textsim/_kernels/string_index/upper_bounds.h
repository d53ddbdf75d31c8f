/* Gives many choices at once a ceiling: a score that none of them can pass against one query.
 *
 * Lengths and signatures (signature.pxd) limit how many characters two strings have in common, and that
 * limits each measure as in bounds.pxd. Invariant: CEILING_SLACK is more than float rounding can take away.
 */
#ifndef TEXTSIM_CEILINGS_H
#define TEXTSIM_CEILINGS_H

#include "distance/myers_step.h"

enum { OUTLINED = 8 };
#define CEILING_SLACK 1e-5f

/* What is known of so many strings without reading them again. */
typedef struct {
    uint32_t low[OUTLINED], high[OUTLINED]; /* the halves of the signature */
    uint32_t initial[OUTLINED];
    float length[OUTLINED];
} Outlines;

#define VECTOR_BYTES 4
#define WIDE(name) name##_scalar
#define VECTOR_TARGET
#include "string_index/upper_bounds_impl.h"
#undef VECTOR_BYTES
#undef WIDE
#undef VECTOR_TARGET

#define VECTOR_LOOPS "string_index/upper_bounds_impl.h"
#include "common/simd_dispatch.h"

/* The query is the first string of its outlines. A choice that is surely over `most_edits` away gets -1. */
static inline void find_ceilings(
    int level, int measure, float most_edits, const Outlines *query, const Outlines *choices, int count, float *out) {
    CALL_WIDEST(level, find_ceilings, (measure, most_edits, query, choices, count, out));
}

#endif
