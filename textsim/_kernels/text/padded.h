/* Reads short texts a whole vector at a time, with no branch on their length.
 *
 * A text is padded if the PADDING bytes before it may be read: a Python string follows its header, and a
 * string in Arrow follows its neighbours. So a load that ends inside the text never leaves its buffer.
 */
#ifndef TEXTSIM_PADDED_H
#define TEXTSIM_PADDED_H

#include <stddef.h>

#include "common/simd.h"

enum {
    PADDING = 32,
    PADDED_SPAN = 2 * PADDING,     /* the bytes that one comparison covers */
    MOST_SHARED = PADDED_SPAN - 4, /* the longest common affix that it reports: whole characters at any width */
    BLOCK_BYTES = 48               /* what blocks_are_equal compares; less than MOST_SHARED */
};

#define LEAST(a, b) ((a) < (b) ? (a) : (b))
#define MOST(a, b) ((a) > (b) ? (a) : (b))

#define VECTOR_LOOPS "text/padded_impl.h"
#include "common/simd_dispatch.h"

#ifdef TEXTSIM_VECTORS
#define USES_PADDING 1
#define shared_start shared_start_128
#define shared_end shared_end_128
#define blocks_are_equal blocks_are_equal_128
#define last_are_ascii last_are_ascii_128
#define widen_padded widen_padded_128
#define widen_bytes_padded widen_bytes_padded_128
#else /* No text is padded, so these are never reached. */
#define USES_PADDING 0
#define shared_start(...) (abort(), 0)
#define shared_end(...) (abort(), 0)
#define blocks_are_equal(...) (abort(), 0)
#define last_are_ascii(...) (abort(), 0)
#define widen_padded(...) abort()
#define widen_bytes_padded(...) abort()
#endif

#endif
