/* Reads short texts a whole vector at a time, with no branch on their length.
 *
 * A text is padded if the PADDING bytes before it may be read: a Python string follows its header, and a
 * string in Arrow follows its neighbours. So a load that ends inside the text never leaves its buffer.
 * Without HAS_VECTORS no text counts as padded.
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

#define VECTOR_LOOPS "text/padded_impl.h"
#include "common/simd_dispatch.h"

#endif
