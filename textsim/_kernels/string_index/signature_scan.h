/* Passes over the signatures (signature.pxd) that differ from a query's in too many bits, a group at a time. */
#ifndef TEXTSIM_SIGNATURE_SCAN_H
#define TEXTSIM_SIGNATURE_SCAN_H

#include "common/simd.h"

enum { SIGNATURE_GROUP = 16 };

/* Without vectors it passes over none, and leaves them to the caller. */
static inline uint32_t skip_distant_scalar(
    const uint64_t *signatures, uint32_t start, uint32_t stop, uint64_t own, int most_bits) {
    return start;
}

#define VECTOR_LOOPS "string_index/signature_scan_impl.h"
#include "common/simd_dispatch.h"

#endif
