/* The loops of bitsliced.h, for one width. A tile wider than a vector is done a part at a time. */

#define SliceBits WIDE(SliceBits)
#define PARTS (TILE_ITEMS / 8 / VECTOR_BYTES)
#define PART(lanes) (((SliceBits *)(lanes))[part])
#define NONE ((SliceBits){0})
#define ALL (~NONE)

#if VECTOR_BYTES == 8
typedef uint64_t SliceBits;
ALWAYS_INLINE int WIDE(any_lane)(SliceBits lanes) { return lanes != 0; }
#else
typedef uint64_t SliceBits __attribute__((vector_size(VECTOR_BYTES), aligned(8), may_alias));
VECTOR_TARGET ALWAYS_INLINE int WIDE(any_lane)(SliceBits lanes) {
#if VECTOR_BYTES == 32
    return !_mm256_testz_si256((__m256i)lanes, (__m256i)lanes);
#else
    return (lanes[0] | lanes[1]) != 0;
#endif
}
#endif

VECTOR_TARGET ALWAYS_INLINE SliceBits WIDE(every_lane)(int number, int bit) {
    return NONE - (uint64_t)(number >> bit & 1);
}

/* A full adder: adds two bits to `sum` and returns the carry. */
VECTOR_TARGET ALWAYS_INLINE SliceBits WIDE(add_two)(SliceBits *sum, SliceBits a, SliceBits b) {
    SliceBits odd = a ^ b, carry = (a & b) | (odd & *sum);
    *sum ^= odd;
    return carry;
}

/* A full adder works on inverted bits too, so the two lowest bits of the count of misses are kept inverted
 * and take the rows as they are. */
VECTOR_TARGET ALWAYS_INLINE uint64_t WIDE(count_misses)(
    const int bits, const TileBits *const *rows, int row_count, int misses, int64_t first, int tiles, TileBits *kept) {
    const int zero = (1 << bits) - 1 - misses;
    uint64_t live = 0;
    for (int tile = 0; tile < tiles; tile++) {
        for (int part = 0; part < PARTS; part++) {
            const int64_t at = first + tile;
            SliceBits ones = WIDE(every_lane)(~zero, 0), twos = WIDE(every_lane)(~zero, 1);
            SliceBits fours = WIDE(every_lane)(zero, 2), eights = WIDE(every_lane)(zero, 3);
            SliceBits sixteens = WIDE(every_lane)(zero, 4), thirty_twos = WIDE(every_lane)(zero, 5);
            SliceBits within = ALL;
            for (const TileBits *const *row = rows; row < rows + row_count; row += BITMAP_STEP) {
                SliceBits a = WIDE(add_two)(&ones, PART(row[0] + at), PART(row[1] + at));
                SliceBits b = WIDE(add_two)(&ones, PART(row[2] + at), PART(row[3] + at));
                SliceBits carry = ~WIDE(add_two)(&twos, a, b);
                if (bits > 2) fours ^= carry, carry &= ~fours;
                if (bits > 3) eights ^= carry, carry &= ~eights;
                if (bits > 4) sixteens ^= carry, carry &= ~sixteens;
                if (bits > 5) thirty_twos ^= carry, carry &= ~thirty_twos;
                within &= ~carry;
            }
            PART(kept + tile) = within;
            live |= (uint64_t)WIDE(any_lane)(within) << tile;
        }
    }
    return live;
}

/* The count filter. For each of up to 64 tiles from `first`, keeps the lanes that are absent from at most
 * `misses` of the bitmaps in `rows`. Returns a bit for each tile that has any.
 * `row_count` is a multiple of BITMAP_STEP. */
VECTOR_TARGET static uint64_t WIDE(filter_by_count)(
    const TileBits *const *rows, int row_count, int misses, int64_t first, int tiles, TileBits *kept) {
    if (misses < 4) return WIDE(count_misses)(2, rows, row_count, misses, first, tiles, kept);
    if (misses < 8) return WIDE(count_misses)(3, rows, row_count, misses, first, tiles, kept);
    if (misses < 16) return WIDE(count_misses)(4, rows, row_count, misses, first, tiles, kept);
    return WIDE(count_misses)(6, rows, row_count, misses, first, tiles, kept);
}

VECTOR_TARGET ALWAYS_INLINE void WIDE(reset)(SlicedCounter *counter, int part) {
    for (int i = 0; i < counter->bits; i++) PART(counter->bit + i) = WIDE(every_lane)(counter->zero, i);
}

/* Adds one in the given lanes, and returns those that pass the counter's limit. */
VECTOR_TARGET ALWAYS_INLINE SliceBits WIDE(count)(SlicedCounter *counter, int part, SliceBits carry) {
    for (int i = 0, bits = counter->bits; i < bits; i++) {
        SliceBits before = PART(counter->bit + i);
        PART(counter->bit + i) = before ^ carry;
        carry &= before;
    }
    return carry;
}

/* `column` points at the part's share of the column's first row. */
VECTOR_TARGET ALWAYS_INLINE SliceBits WIDE(having)(const char *column, const ClassRows *rows) {
    return *(const SliceBits *)(column + rows->low) & *(const SliceBits *)(column + rows->high);
}

VECTOR_TARGET ALWAYS_INLINE const char *WIDE(column_at)(const TileJob *job, int position, int part) {
    return (const char *)&PART(job->columns + position * COLUMN_ROWS);
}

VECTOR_TARGET ALWAYS_INLINE SliceBits WIDE(longer_than)(const TileJob *job, int length, int part) {
    SliceBits lanes = NONE;
    for (int row = 0; row < NIBBLE_ROWS; row++) lanes |= PART(job->columns + length * COLUMN_ROWS + row);
    return lanes;
}

/* In the symbols of distance/myers_step_impl.h: how a cell differs from the cell above it, which is all that
 * the next column needs. Under indel neighbours always differ, and `vn` alone is used. */
typedef struct { SliceBits vn, not_vp, may_swap; } WIDE(VerticalDelta);

/* How the last cell differs from the cell to its left, and from the one above that. */
typedef struct { SliceBits hn, hp, pm, not_d0; } WIDE(HorizontalDelta);

/* Myers (1999), and Hyyrö (2003) for swaps, a cell at a time. */
VECTOR_TARGET ALWAYS_INLINE void WIDE(next_cell)(
    const int code, SliceBits pm, WIDE(VerticalDelta) *step, WIDE(HorizontalDelta) *cell) {
    const SliceBits hn_above = cell->hn, hp_above = cell->hp, vn_left = step->vn;
    SliceBits d0 = (pm | vn_left) | hn_above;
    if (code == INDEL) {
        cell->hn = (pm | hn_above) & ~vn_left;
        step->vn = (pm | vn_left) & ~hn_above;
    } else {
        if (code == OSA) {
            d0 |= step->may_swap & cell->pm;
            step->may_swap = pm & cell->not_d0;
        }
        cell->hn = d0 & ~step->not_vp;
        cell->hp = vn_left | (step->not_vp & ~d0);
        step->vn = d0 & hp_above;
        step->not_vp = (d0 | hp_above) & ~hn_above;
    }
    cell->pm = pm;
    cell->not_d0 = ~d0;
}

/* Fills the band that paths within the limit can use (Ukkonen 1985), a column for each position of the
 * choices. Values never fall along a diagonal, so errors are counted on the one that ends where the shortest
 * choice does, and a tile is left as soon as all of its lanes are over. Longer choices go on along the last
 * row, with one added at each step so that the count still never falls. */
VECTOR_TARGET ALWAYS_INLINE void WIDE(distances_by)(
    const int code, const TileJob *job, int limit, TileBits *kept, SlicedCounter *errors) {
    const ClassRows *query = job->query;
    const int rows = job->query_length, columns = job->longest, length_range = columns - job->shortest;
    const int diagonal = job->shortest - rows;
    const int lowest = LEAST(LEAST(diagonal, 0), -((limit - diagonal) / 2));
    const int highest = MOST(MOST(diagonal + length_range, 0), (limit + diagonal + length_range) / 2);
    WIDE(VerticalDelta) *steps = (WIDE(VerticalDelta) *)job->workspace;
    start_counter(errors, MOST(limit + length_range - abs(diagonal), 0) / (code == INDEL ? 2 : 1));

    for (int part = 0; part < PARTS; part++) {
        SliceBits within = PART(kept);
        if (!WIDE(any_lane)(within)) continue;
        WIDE(reset)(errors, part);
        for (int i = LEAST(rows, 1 - lowest); i--;) steps[i] = (WIDE(VerticalDelta)){NONE, NONE, NONE};
        for (int j = 0; j < columns && WIDE(any_lane)(within); j++) {
            const char *column = WIDE(column_at)(job, j, part);
            const int stop = LEAST(rows, j + 1 - lowest), on_diagonal = j - diagonal;
            int i = MOST(0, j - highest);
            WIDE(HorizontalDelta) cell = {NONE, ALL, NONE, NONE};
            if (code == OSA && i > 0) cell.pm = WIDE(having)(column, query + i - 1);
            if (on_diagonal >= 0 && on_diagonal < rows) {
                for (; i <= on_diagonal; i++)
                    WIDE(next_cell)(code, WIDE(having)(column, query + i), steps + i, &cell);
                within &= ~WIDE(count)(errors, part, cell.not_d0);
            }
            for (; i < stop; i++) WIDE(next_cell)(code, WIDE(having)(column, query + i), steps + i, &cell);
            if (stop < rows) {
                steps[stop] = (WIDE(VerticalDelta)){NONE, NONE, NONE};
                if (code == OSA) steps[stop].may_swap = cell.not_d0 & WIDE(having)(column, query + stop);
            } else if (on_diagonal >= rows) {
                SliceBits going = WIDE(longer_than)(job, j, part);
                within &= ~WIDE(count)(errors, part, going & ~cell.hn);
                if (code != INDEL) within &= ~WIDE(count)(errors, part, going & cell.hp);
            }
        }
        PART(kept) = within;
    }
}

/* Drops from `kept` lanes that are over `limit` edits away. For the others, read_distance is exact if it is
 * within the limit. */
VECTOR_TARGET static void WIDE(slice_distances)(
    int code, const TileJob *job, int limit, TileBits *kept, SlicedCounter *errors) {
    FOR_MEASURE(code, WIDE(distances_by), job, limit, kept, errors);
}

/* Drops from `kept` the lanes with under `least` of Jaro's matches, and counts for the others. A lane's
 * matches are `longest` less `unmatched`.
 *
 * Each character of a choice takes the first free equal one in its window of the query. A second pass pairs
 * the n-th match of one with the n-th of the other, which is within the same window. */
VECTOR_TARGET static void WIDE(slice_jaro)(
    const TileJob *job, int least, int most_prefix, TileBits *kept, JaroCounts *counts) {
    const ClassRows *query = job->query;
    const int rows = job->query_length, columns = job->longest;
    const int window = jaro_window(rows, columns), common_window = jaro_window(rows, job->shortest);
    SliceBits *taken = (SliceBits *)job->workspace, *matched = taken + rows, *reaches = matched + columns + window;
    start_counter(&counts->unmatched, columns - least);
    start_counter(&counts->out_of_order, LEAST(rows, columns));
    start_counter(&counts->prefix, most_prefix);

    for (int part = 0; part < PARTS; part++) {
        SliceBits within = PART(kept), alike = ALL;
        if (!WIDE(any_lane)(within)) continue;
        WIDE(reset)(&counts->unmatched, part);
        for (int i = 0; i < rows; i++) taken[i] = NONE;
        for (int gap = 0; gap <= window; gap++)
            reaches[gap] = reaches[-gap] = gap <= common_window ? ALL : WIDE(longer_than)(job, 2 * gap + 1, part);
        for (int j = 0; j < columns && WIDE(any_lane)(within); j++) {
            const char *column = WIDE(column_at)(job, j, part);
            SliceBits found = NONE;
            for (int i = MOST(0, j - window), stop = LEAST(rows, j + window + 1); i < stop; i++) {
                SliceBits equal = WIDE(having)(column, query + i) & reaches[i - j], before = taken[i];
                taken[i] = before | (equal & ~found);
                found |= equal & ~before;
            }
            matched[j] = found;
            within &= ~WIDE(count)(&counts->unmatched, part, ~found);
        }
        PART(kept) = within;
        if (!WIDE(any_lane)(within)) continue;

        WIDE(reset)(&counts->out_of_order, part);
        for (int j = 0; j < columns; j++) {
            const char *column = WIDE(column_at)(job, j, part);
            SliceBits waiting = matched[j], differs = NONE;
            for (int i = MOST(0, j - window), stop = LEAST(rows, j + window + 1); i < stop; i++) {
                SliceBits before = taken[i];
                differs |= waiting & before & ~WIDE(having)(column, query + i);
                taken[i] = before & ~waiting;
                waiting &= ~before;
            }
            WIDE(count)(&counts->out_of_order, part, differs);
        }
        WIDE(reset)(&counts->prefix, part);
        for (int j = 0; j < LEAST(most_prefix, LEAST(rows, columns)); j++) {
            alike &= WIDE(having)(WIDE(column_at)(job, j, part), query + j);
            WIDE(count)(&counts->prefix, part, alike);
        }
    }
}

#undef SliceBits
#undef PARTS
#undef PART
#undef NONE
#undef ALL
