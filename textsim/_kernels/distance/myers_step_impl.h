/* Myers' step: one column of the edit matrix, for as many rows as a WORD has bits.
 *
 * Neighbouring cells differ by at most 1, so a column is a few bit sets. In the symbols of Hyyrö (2003):
 *     PM      the rows whose character equals the column's
 *     VP, VN  the rows that are one more, or one less, than the cell above
 *     HP, HN  the rows that are one more, or one less, than the cell to the left
 *     D0      the rows that equal the cell above and to the left
 * Myers (1999); Hyyrö (2003) for swaps and (2004) for indel.
 *
 * Damerau's unrestricted distance also swaps two characters across others that are deleted, or else inserted
 * (Lowrance and Wagner 1975). Such a swap lowers a cell only if the path that replaces the first of the two, and
 * then deletes or inserts those others, is a shortest one. So a half-made swap is carried down a run of VP, or
 * along a run of HP, until it meets its second character.
 *
 * Included once for each word type. The includer defines WORD, WORD_BITS, STEP(name) and STEP_TARGET.
 */

typedef struct {
    WORD vp, vn;
    WORD d0, pm;      /* kept for the next column's swaps */
    WORD across;      /* the rows with a half-made swap that goes on across insertions */
} STEP(ColumnBits);

/* What the last row of one word hands to the first row of the next, each 0 or 1. HP is kept inverted, so
 * that all zeros describe the matrix's top row, which grows by 1 in each column. For DAMERAU, `swap` has three
 * bits: a half-made swap that goes on down, PM, and ~D0. */
typedef struct {
    WORD not_hp, hn, swap;
} STEP(Carry);

STEP_TARGET ALWAYS_INLINE void STEP(start)(STEP(ColumnBits) *rows, WORD in_use) {
    rows->vp = in_use;
    rows->vn = rows->d0 = rows->pm = rows->across = in_use ^ in_use;
}

STEP_TARGET ALWAYS_INLINE void STEP(step)(int measure, STEP(ColumnBits) *rows, WORD pm, STEP(Carry) *carry) {
    const STEP(Carry) above = *carry;
    /* Step 1: Myers' addition. The carry out of each bit is that row's HN. */
    const WORD matched = rows->vp & pm, unmatched = rows->vp & ~pm;
    const WORD sum = rows->vp + above.hn + matched;
    carry->hn = (matched | (unmatched & ~sum)) >> (WORD_BITS - 1);
    if (measure == INDEL) { /* neighbours always differ, so VP says it all */
        carry->not_hp = carry->hn;
        rows->vp = sum | unmatched;
        rows->vn = ~rows->vp;
        return;
    }
    /* Step 2: a row that completes a swap counts as a match. */
    if (measure == OSA) {
        const WORD half_swapped = pm & ~rows->d0, swapped = (half_swapped + half_swapped) | above.swap;
        const WORD last_pm = rows->pm;
        carry->swap = half_swapped >> (WORD_BITS - 1);
        rows->pm = pm;
        pm |= swapped & last_pm;
    }
    const WORD equal = pm;
    if (measure == DAMERAU) {
        const WORD begun = pm & ~rows->d0, passed = begun | rows->vp, down = begun + passed + (above.swap & 1);
        const WORD equal_above = (pm + pm) | (above.swap >> 1 & 1);
        carry->swap = (begun | (passed & ~down)) >> (WORD_BITS - 1) | pm >> (WORD_BITS - 1) << 1;
        pm |= ((down ^ begun ^ passed) & rows->pm) | (rows->across & equal_above);
        rows->pm = equal;
    }
    /* Step 3: HP and HN, each moved down a row. */
    const WORD not_hp = (sum | (rows->vp | pm)) & ~rows->vn;
    const WORD not_hp_above = (not_hp + not_hp) | above.not_hp, hn_above = sum ^ unmatched;
    carry->not_hp = not_hp >> (WORD_BITS - 1);
    /* Step 4: D0, VP and VN of the new column. */
    const WORD xv = pm | rows->vn;
    rows->d0 = xv | hn_above;
    rows->vp = hn_above | (not_hp_above & ~xv);
    rows->vn = xv & ~not_hp_above;
    if (measure == DAMERAU) {
        const WORD not_d0 = ~rows->d0;
        carry->swap |= not_d0 >> (WORD_BITS - 1) << 2;
        rows->across = (equal & ((not_d0 + not_d0) | above.swap >> 2)) | (rows->across & ~not_hp_above);
    }
}

#undef WORD
#undef WORD_BITS
#undef STEP
#undef STEP_TARGET
