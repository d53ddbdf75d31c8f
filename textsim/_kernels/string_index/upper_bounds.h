/* An upper bound on the score of one query against each of many choices, a vector of them at a time.
 *
 * Lengths and signatures (signature.pxd) limit how many characters two strings have in common, and that
 * limits each metric as in bounds.pxd. Invariant: BOUND_SLACK is more than float rounding can take away.
 */
#ifndef TEXTSIM_UPPER_BOUNDS_H
#define TEXTSIM_UPPER_BOUNDS_H

#include "common/simd.h"

enum { SUMMARY_LANES = 8 };
#define BOUND_SLACK 1e-5f

/* What is known of so many strings without reading them again. */
typedef struct {
    uint32_t low[SUMMARY_LANES], high[SUMMARY_LANES]; /* the halves of the signature */
    uint32_t initial[SUMMARY_LANES];
    float length[SUMMARY_LANES];
} StringSummaries;

#define VECTOR_BYTES 4
#define WIDE(name) name##_scalar
#define VECTOR_TARGET
#include "string_index/upper_bounds_impl.h"
#undef VECTOR_BYTES
#undef WIDE
#undef VECTOR_TARGET

#define VECTOR_LOOPS "string_index/upper_bounds_impl.h"
#include "common/simd_dispatch.h"

#endif
