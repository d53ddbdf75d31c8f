/* Distances of 256 strings at once, one in each bit, a cell of the edit matrix at a time.
 *
 * A cell takes eight bitwise operations and no shift or carry, and a row past the longest string takes none,
 * which is about half the work of 16-bit lanes. String 16 * q + e is bit q of element e.
 * The symbols are those of distance/myers_step_impl.h.
 */
#define bits WIDE(shorts)
#define AT(all) (*(bits *)((all).of + element))
#define MOST_ABREAST 4

/* Takes `abreast` columns from the top row to the bottom. The group's edge holds the column to their left. */
VECTOR_TARGET ALWAYS_INLINE void WIDE(descend)(int measure, int abreast, const BitGroup *group, ColumnText columns, int first, int element) {
    const int rows = group->rows;
    const BitLanes *masks[MOST_ABREAST], *before = group->masks + (first ? (size_t)columns.slot_of[columns.points[first - 1]] * rows : 0);
    bits not_hp[MOST_ABREAST], hn[MOST_ABREAST], half_swapped[MOST_ABREAST], pm_above[MOST_ABREAST], not_d0[MOST_ABREAST]; /* of the row above */
    int top = 0, bottom = rows;
    if (measure == LEVENSHTEIN) {
        /* Ukkonen's band. No distance exceeds the longer length, so a path that does better strays by under half the
         * shorter one. Rows above the band keep their edge, as if reached by insertions, and so do those below. */
        const int n = columns.length, fewest = LEAST(group->shortest, n);
        top = MOST(first - (n - fewest) - (fewest - 1) / 2, 0);
        bottom = LEAST(first + abreast + MOST(rows - n, 0) + (LEAST(rows, n) - 1) / 2, rows);
    }
    BitLanes *edge = group->edge + EDGE_PLANES * top;
    UNROLLED for (int j = 0; j < abreast; j++) {
        masks[j] = group->masks + (size_t)columns.slot_of[columns.points[first + j]] * rows;
        not_hp[j] = hn[j] = half_swapped[j] = pm_above[j] = not_d0[j] = (bits){0};
    }
    for (int i = top; i < bottom; i++, edge += EDGE_PLANES) {
        bits vp = AT(edge[0]), vn = AT(edge[1]), d0 = AT(edge[2]), across = AT(edge[3]), left_pm = AT(before[i]);
        UNROLLED for (int j = 0; j < abreast; j++) {
            const bits pm = AT(masks[j][i]), hn_above = hn[j], not_hp_above = not_hp[j];
            if (measure == INDEL) {
                hn[j] = (pm | hn_above) & ~vn;
                vn = (pm | vn) & ~hn_above;
                continue;
            }
            bits matched = pm;
            if (measure == OSA) {
                matched |= half_swapped[j] & left_pm;
                half_swapped[j] = pm & ~d0;
                left_pm = pm;
            }
            if (measure == DAMERAU) {
                matched |= (half_swapped[j] & left_pm) | (across & pm_above[j]);
                half_swapped[j] = (pm & ~d0) | (half_swapped[j] & vp);
                across = (pm & not_d0[j]) | (across & ~not_hp_above);
                left_pm = pm_above[j] = pm;
            }
            d0 = (matched | hn_above) | vn;
            not_d0[j] = ~d0;
            hn[j] = vp & d0;
            not_hp[j] = (d0 | vp) & ~vn;
            vn = d0 & ~not_hp_above;
            vp = hn_above | (not_hp_above & ~d0);
        }
        if (measure != INDEL) AT(edge[0]) = vp;
        AT(edge[1]) = vn;
        if (HAS_SWAPS(measure)) AT(edge[2]) = d0;
        if (measure == DAMERAU) AT(edge[3]) = across;
    }
}

/* Adds two bits to `sum` and returns the carry. */
VECTOR_TARGET ALWAYS_INLINE bits WIDE(add_bits)(bits *sum, bits a, bits b) {
    const bits odd = a ^ b, carry = (a & b) | (odd & *sum);
    *sum ^= odd;
    return carry;
}

/* Adds to each distance the bits of VP and of ~VN in up to 124 rows. Resets their edge. */
VECTOR_TARGET ALWAYS_INLINE void WIDE(count_rows)(int measure, const BitGroup *group, int first, int length, int element, BitLanes *distances, size_t step) {
    const int stop = LEAST(first + BIT_ROWS_COUNTED, group->rows);
    bits planes[8] = {{0}}; /* of the count's binary digits */
    for (int i = first; i < stop; i += 4) {
        bits twos[4];
        UNROLLED for (int k = 0; k < 4; k++) {
            BitLanes *edge = group->edge + EDGE_PLANES * (i + k);
            const bits in_use = AT(group->in_use[i + k]), not_vn = in_use & ~AT(edge[1]);
            twos[k] = not_vn;
            if (measure != INDEL) twos[k] = WIDE(add_bits)(&planes[0], in_use & AT(edge[0]), not_vn);
            if (measure != INDEL) AT(edge[0]) = ~(bits){0};
            if (measure == DAMERAU) AT(edge[3]) = (bits){0};
            AT(edge[1]) = (bits){0};
        }
        const bits fours = WIDE(add_bits)(&planes[1], twos[0], twos[1]);
        bits carry = WIDE(add_bits)(&planes[2], fours, WIDE(add_bits)(&planes[1], twos[2], twos[3]));
        UNROLLED for (int k = 3; k < 8; k++) carry = WIDE(add_bits)(&planes[k], carry, (bits){0});
    }
    /* Transposes each 8 by 8 square of bits, so that every count becomes a byte. */
    UNROLLED for (int round = 0; round < 3; round++)
        UNROLLED for (int k = 0; k < 8; k++) {
            const int shift = 1 << round;
            if (k & shift) continue;
            const bits moved = (planes[k] >> shift ^ planes[k + shift]) & (uint16_t)(round == 0 ? 0x5555 : round == 1 ? 0x3333 : 0x0F0F);
            planes[k + shift] ^= moved;
            planes[k] ^= moved << shift;
        }
    UNROLLED for (int q = 0; q < 16; q++) {
        bits count = planes[q % 8] >> 8;
        if (q < 8) count = planes[q] & 0xFF;
        if (first) AT(distances[q * step]) += count;
        else AT(distances[q * step]) = count + (uint16_t)length - AT(group->lengths[q]);
    }
}

VECTOR_TARGET ALWAYS_INLINE void WIDE(fill_by_bits)(int measure, const BitGroup *group, ColumnText columns, BitLanes *distances, size_t step) {
    const int abreast = measure == DAMERAU ? 2 : measure == OSA ? 3 : MOST_ABREAST; /* as many as fit in the registers */
    for (int element = 0; element < 16; element += VECTOR_BYTES / 2) {
        int j = 0;
        for (; j + abreast <= columns.length; j += abreast) WIDE(descend)(measure, abreast, group, columns, j, element);
        if (columns.length - j == 1) WIDE(descend)(measure, 1, group, columns, j, element);
        if (columns.length - j == 2 && abreast > 2) WIDE(descend)(measure, 2, group, columns, j, element);
        if (columns.length - j == 3 && abreast > 3) WIDE(descend)(measure, 3, group, columns, j, element);
        WIDE(count_rows)(measure, group, 0, columns.length, element, distances, step);
        for (int i = BIT_ROWS_COUNTED; i < group->rows; i += BIT_ROWS_COUNTED) WIDE(count_rows)(measure, group, i, 0, element, distances, step);
    }
}

/* The distance of string 16 * q + e goes to distances[q * step].of[e]. */
VECTOR_TARGET static inline void WIDE(score_bits)(int measure, const BitGroup *given, const ColumnText *columns, BitLanes *distances, size_t step) {
    const BitGroup group = *given; /* a copy, which no store can change */
    FOR_MEASURE(measure, WIDE(fill_by_bits), &group, *columns, distances, step);
}

#undef bits
#undef AT
#undef MOST_ABREAST
