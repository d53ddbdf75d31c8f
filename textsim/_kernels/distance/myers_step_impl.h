/* One column of the edit matrix, for as many rows as a WORD has bits. Included once for each WORD type.
 *
 * Neighbouring cells differ by at most 1, so a column is two bit sets and a step is an addition whose
 * carries are the rows where the distance falls from left to right. Myers (1999); Hyyrö (2003) for swaps
 * and (2004) for indel. The includer defines WORD, WORD_BITS, STEP(name) and STEP_TARGET.
 */

typedef struct {
    WORD rises, falls; /* rows that are one more, or one less, than the row above */
    WORD level, equal; /* for swaps: the last column's rows that equal their diagonal neighbour; its matches */
} STEP(Rows);

/* What the last row of one word hands to the first row of the next, each 0 or 1. The distance in that row
 * changes by 1 - stays - falls from the column before, so all zeros describe the matrix's top row. */
typedef struct {
    WORD stays, falls, swap;
} STEP(Carry);

STEP_TARGET ALWAYS_INLINE void STEP(start)(STEP(Rows) *rows, WORD in_use) {
    rows->rises = in_use;
    rows->falls = rows->level = rows->equal = in_use ^ in_use;
}

/* `equal` holds the rows whose character is the column's. */
STEP_TARGET ALWAYS_INLINE void STEP(step)(int measure, STEP(Rows) *rows, WORD equal, STEP(Carry) *carry) {
    const STEP(Carry) above = *carry;
    const WORD matched = rows->rises & equal, unmatched = rows->rises & ~equal;
    const WORD sum = rows->rises + above.falls + matched;
    carry->falls = (matched | (unmatched & ~sum)) >> (WORD_BITS - 1);
    if (measure == INDEL) {
        carry->stays = carry->falls;
        rows->rises = sum | unmatched;
        rows->falls = ~rows->rises;
        return;
    }
    if (measure == OSA) {
        const WORD half_swapped = equal & ~rows->level, swapped = (half_swapped + half_swapped) | above.swap;
        const WORD before = rows->equal;
        carry->swap = half_swapped >> (WORD_BITS - 1);
        rows->equal = equal;
        equal |= swapped & before;
    }
    const WORD stays = (sum | (rows->rises | equal)) & ~rows->falls;
    const WORD stays_above = (stays + stays) | above.stays, falls_above = sum ^ unmatched;
    const WORD reached = equal | rows->falls;
    carry->stays = stays >> (WORD_BITS - 1);
    rows->level = reached | falls_above;
    rows->rises = falls_above | (stays_above & ~reached);
    rows->falls = reached & ~stays_above;
}

#undef WORD
#undef WORD_BITS
#undef STEP
#undef STEP_TARGET
