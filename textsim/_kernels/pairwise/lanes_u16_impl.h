/* Myers' step, Jaro's matching, Hamming's count and weighted edits in 16-bit lanes.
 *
 * Each word crosses all columns before the next, so its state stays in registers. Four vectors are in flight,
 * because each step waits for the one before.
 */
typedef uint16_t WIDE(shorts) __attribute__((vector_size(VECTOR_BYTES), aligned(2), may_alias));
typedef int16_t WIDE(signed_shorts) __attribute__((vector_size(VECTOR_BYTES)));

#define WORD WIDE(shorts)
#define WORD_BITS LANE_ROWS
#define STEP(name) WIDE(lane_##name)
#define STEP_TARGET VECTOR_TARGET
#include "distance/myers_step_impl.h"

#define shorts WIDE(shorts)
#define PER_VECTOR (VECTOR_BYTES / 2)
#define FLIGHT 4
#define EACH_VECTOR UNROLLED for (int v = 0; v < flight; v++)
#define AT(lanes) (*(shorts *)((lanes).of + lane + v * PER_VECTOR))
#define ALL(value) ((shorts){0} + (uint16_t)(value))
#define ABOVE(a, b) ((shorts)((WIDE(signed_shorts))(a) > (WIDE(signed_shorts))(b)))
#define IS_ZERO(a) ((shorts)((a) == 0))
#define MASKS_OF(j) (masks + columns.slot_of[columns.points[j]])

/* Of numbers below 2^15. */
VECTOR_TARGET ALWAYS_INLINE shorts WIDE(larger)(shorts a, shorts b) { return a ^ ((a ^ b) & ABOVE(b, a)); }

/* The lowest `count` bits; none if it is negative and all if it is above 15. */
VECTOR_TARGET ALWAYS_INLINE shorts WIDE(low_bits)(shorts count) {
    shorts bit = ALL(1);
    UNROLLED for (int shift = 1; shift < LANE_ROWS; shift *= 2) bit ^= (bit ^ bit << shift) & ~IS_ZERO(count & ALL(shift));
    return ((bit - 1) | ABOVE(count, ALL(LANE_ROWS - 1))) & ABOVE(count, ALL(0));
}

VECTOR_TARGET ALWAYS_INLINE shorts WIDE(bits_in_both)(shorts a, shorts b) {
    a -= a >> 1 & 0x5555;
    b -= b >> 1 & 0x5555;
    a = (a & 0x3333) + (a >> 2 & 0x3333) + (b & 0x3333) + (b >> 2 & 0x3333);
    a = (a & 0x0F0F) + (a >> 4 & 0x0F0F);
    return (a + (a << 8)) >> 8;
}

VECTOR_TARGET static inline void WIDE(find_rows_in_use)(U16Group *group) {
    for (int word = 0, v = 0; word < group->words; word++)
        for (int lane = 0; lane < U16_LANES; lane += PER_VECTOR)
            AT(group->in_use[word]) = WIDE(low_bits)(AT(group->lengths) - ALL(word * LANE_ROWS));
}

VECTOR_TARGET ALWAYS_INLINE void WIDE(sweep_word)(
    int measure, int from_above, int to_below, const U16Group *group, ColumnText columns, int word, int lane, U16Lanes *distances) {
    const U16Lanes *masks = group->masks + (size_t)word * group->slots;
    U16Lanes *edge = group->spare;
    const int flight = FLIGHT;
    WIDE(lane_ColumnBits) rows[FLIGHT];
    EACH_VECTOR WIDE(lane_start)(&rows[v], ALL(-1));
    for (int j = 0; j < columns.length; j++, edge += HAS_SWAPS(measure) ? 3 : measure == INDEL ? 1 : 2) {
        const U16Lanes *equal = MASKS_OF(j);
        EACH_VECTOR {
            WIDE(lane_Carry) carry = {{0}, {0}, {0}};
            if (from_above) carry.hn = AT(edge[0]);
            if (from_above && measure != INDEL) carry.not_hp = AT(edge[1]);
            if (from_above && HAS_SWAPS(measure)) carry.swap = AT(edge[2]);
            WIDE(lane_step)(measure, &rows[v], AT(*equal), &carry);
            if (to_below) AT(edge[0]) = carry.hn;
            if (to_below && measure != INDEL) AT(edge[1]) = carry.not_hp;
            if (to_below && HAS_SWAPS(measure)) AT(edge[2]) = carry.swap;
        }
    }
    /* The last column starts at the number of columns, and each row adds its VP and subtracts its VN. */
    EACH_VECTOR {
        const shorts in_use = AT(group->in_use[word]);
        if (!from_above) AT(*distances) = ALL(columns.length) - AT(group->lengths);
        AT(*distances) += WIDE(bits_in_both)(rows[v].vp & in_use, ~rows[v].vn & in_use);
    }
}

VECTOR_TARGET ALWAYS_INLINE void WIDE(sweep_group)(int measure, const U16Group *group, ColumnText columns, int lane, U16Lanes *distances) {
    const int last = group->words - 1;
    if (last == 0) return WIDE(sweep_word)(measure, 0, 0, group, columns, 0, lane, distances);
    WIDE(sweep_word)(measure, 0, 1, group, columns, 0, lane, distances);
    for (int word = 1; word < last; word++) WIDE(sweep_word)(measure, 1, 1, group, columns, word, lane, distances);
    WIDE(sweep_word)(measure, 1, 0, group, columns, last, lane, distances);
}

/* Jaro's matching, as in distance/jaro_winkler.pxd. A column that finds no match in one word goes on to the next. */
VECTOR_TARGET ALWAYS_INLINE void WIDE(take_matches)(int flight, int from_above, const U16Group *group, ColumnText columns, int length, int word, int lane) {
    const U16Lanes *masks = group->masks + (size_t)word * group->slots;
    U16Lanes *settled = group->spare + group->words; /* by column: not zero once it has a match */
    const int top = word * LANE_ROWS;
    shorts untaken[FLIGHT], window[FLIGHT], half[FLIGHT]; /* a match is less than `half` away */
    EACH_VECTOR {
        half[v] = WIDE(larger)(AT(group->lengths) >> 1, ALL(length < 2 ? 1 : length / 2));
        window[v] = WIDE(low_bits)(half[v] - ALL(top));
        untaken[v] = AT(group->in_use[word]);
    }
    for (int j = 0; j < columns.length; j++) {
        const U16Lanes *equal = MASKS_OF(j);
        const shorts next_offset = ALL(abs(top - j - 1));
        EACH_VECTOR {
            shorts candidates = AT(*equal) & window[v];
            if (from_above) candidates &= IS_ZERO(AT(settled[j]));
            candidates &= untaken[v];
            untaken[v] ^= candidates & -candidates;
            if (from_above) candidates |= AT(settled[j]);
            AT(settled[j]) = candidates;
            window[v] = window[v] + window[v] - ABOVE(half[v], next_offset);
        }
    }
    EACH_VECTOR AT(group->spare[word]) = AT(group->in_use[word]) ^ untaken[v];
}

/* Pairs the matched columns with the taken rows in order. Counts the matches, and the pairs that agree. */
VECTOR_TARGET ALWAYS_INLINE void WIDE(pair_matches)(int flight, int to_below, const U16Group *group, ColumnText columns, int word, int lane, U16Lanes *counts) {
    const U16Lanes *masks = group->masks + (size_t)word * group->slots;
    U16Lanes *waiting = group->spare + group->words;
    shorts taken[FLIGHT], agreed[FLIGHT];
    EACH_VECTOR {
        taken[v] = AT(group->spare[word]);
        AT(counts[0]) += WIDE(bits_in_both)(taken[v], ALL(0));
        agreed[v] = AT(counts[1]) + ALL(columns.length);
    }
    for (int j = 0; j < columns.length; j++) {
        const U16Lanes *equal = MASKS_OF(j);
        EACH_VECTOR {
            const shorts row = (taken[v] & ~IS_ZERO(AT(waiting[j]))) & -taken[v];
            if (to_below) AT(waiting[j]) &= IS_ZERO(row);
            taken[v] ^= row;
            agreed[v] += IS_ZERO(row & AT(*equal));
        }
    }
    EACH_VECTOR AT(counts[1]) = agreed[v];
}

VECTOR_TARGET ALWAYS_INLINE void WIDE(count_jaro)(int flight, int most_prefix, const U16Group *group, ColumnText columns, int lane, U16Lanes *counts) {
    const U16Lanes *masks = group->masks;
    const int last = group->words - 1, length = columns.length, rows = group->words * LANE_ROWS;
    columns.length = LEAST(length, rows + MOST(length, rows) / 2); /* no row reaches further */
    WIDE(take_matches)(flight, 0, group, columns, length, 0, lane);
    for (int word = 1; word <= last; word++) WIDE(take_matches)(flight, 1, group, columns, length, word, lane);
    EACH_VECTOR AT(counts[0]) = AT(counts[1]) = ALL(0);
    for (int word = 0; word < last; word++) WIDE(pair_matches)(flight, 1, group, columns, word, lane, counts);
    WIDE(pair_matches)(flight, 0, group, columns, last, lane, counts);
    shorts diagonal[FLIGHT];
    EACH_VECTOR diagonal[v] = ALL(0);
    for (int j = 0; j < columns.length && j < most_prefix; j++) EACH_VECTOR diagonal[v] |= AT(*MASKS_OF(j)) & ALL(1 << j);
    EACH_VECTOR {
        const shorts equal = diagonal[v] & AT(group->in_use[0]), run = equal & ~(equal + 1);
        const shorts prefix = (run & 1) - ABOVE(run, ALL(1)) - ABOVE(run, ALL(3)) - ABOVE(run, ALL(7));
        AT(counts[1]) = (AT(counts[0]) - AT(counts[1])) >> 1 << 3 | prefix;
    }
}

/* The matches that Hamming's distance counts lie on the main diagonal. */
VECTOR_TARGET ALWAYS_INLINE void WIDE(count_hamming)(const U16Group *group, ColumnText columns, int lane, U16Lanes *distances) {
    const int flight = FLIGHT;
    EACH_VECTOR AT(*distances) = WIDE(larger)(AT(group->lengths), ALL(columns.length));
    for (int word = 0; word < group->words; word++) {
        const U16Lanes *masks = group->masks + (size_t)word * group->slots;
        shorts equal[FLIGHT] = {{0}}, row = ALL(1);
        for (int j = word * LANE_ROWS; j < LEAST(columns.length, (word + 1) * LANE_ROWS); j++, row += row)
            EACH_VECTOR equal[v] |= AT(*MASKS_OF(j)) & row;
        EACH_VECTOR AT(*distances) -= WIDE(bits_in_both)(equal[v], ALL(0));
    }
}

/* The most that an alignment saves, as in distance/weighted.pxd, a row of the matrix at a time. */
VECTOR_TARGET ALWAYS_INLINE void WIDE(count_weighted)(const U16Group *group, ColumnText columns, int lane, U16Lanes *counts) {
    const int flight = FLIGHT;
    const shorts by_match = ALL(group->weights->saved_by_match), by_replacement = ALL(group->weights->saved_by_replacement);
    U16Lanes *above = group->spare;
    shorts saved[FLIGHT] = {{0}}, diagonal[FLIGHT];
    int longest = 0;
    for (int i = lane; i < LEAST(group->count, lane + FLIGHT * PER_VECTOR); i++) longest = MOST(longest, group->lengths.of[i]);
    for (int j = 0; j < columns.length; j++) EACH_VECTOR AT(above[j]) = ALL(0);
    for (int i = 0; i < longest; i++) {
        const U16Lanes *masks = group->masks + (size_t)(i / LANE_ROWS) * group->slots;
        const shorts row = ALL(1 << i % LANE_ROWS);
        shorts in_use[FLIGHT]; /* a row past a string's end saves nothing, and so copies the row above */
        EACH_VECTOR saved[v] = diagonal[v] = ALL(0), in_use[v] = ABOVE(AT(group->lengths), ALL(i));
        for (int j = 0; j < columns.length; j++) {
            const U16Lanes *equal = MASKS_OF(j);
            EACH_VECTOR {
                const shorts gain = (by_match ^ ((by_match ^ by_replacement) & IS_ZERO(AT(*equal) & row))) & in_use[v], up = AT(above[j]);
                AT(above[j]) = saved[v] = WIDE(larger)(saved[v], WIDE(larger)(up, diagonal[v] + gain));
                diagonal[v] = up;
            }
        }
    }
    EACH_VECTOR {
        const shorts longer = WIDE(larger)(AT(group->lengths), ALL(columns.length)), shorter = AT(group->lengths) + ALL(columns.length) - longer;
        AT(*counts) = longer - shorter + shorter * by_match - saved[v];
    }
}

/* counts[0] is the distance, or the count of edit_weights.h. For Jaro's matching it is the matches, and counts[1] is
 * 8 * swaps + the prefix that earns a bonus. */
VECTOR_TARGET static inline void WIDE(score_lanes)(int measure, const U16Group *group, const ColumnText *columns, U16Lanes *counts) {
    const int is_jaro = measure == JARO_WINKLER || measure == JARO, most_prefix = measure == JARO ? 0 : 4;
    if (is_jaro && group->count <= 2 * PER_VECTOR) {
        for (int lane = 0; lane < group->count; lane += PER_VECTOR) WIDE(count_jaro)(1, most_prefix, group, *columns, lane, counts);
        return;
    }
    for (int lane = 0; lane < group->count; lane += FLIGHT * PER_VECTOR) {
        if (is_jaro) WIDE(count_jaro)(FLIGHT, most_prefix, group, *columns, lane, counts);
        else if (measure == HAMMING) WIDE(count_hamming)(group, *columns, lane, counts);
        else if (measure == WEIGHTED) WIDE(count_weighted)(group, *columns, lane, counts);
        else FOR_MEASURE(measure, WIDE(sweep_group), group, *columns, lane, counts);
    }
}

#undef shorts
#undef PER_VECTOR
#undef FLIGHT
#undef EACH_VECTOR
#undef AT
#undef ALL
#undef ABOVE
#undef IS_ZERO
#undef MASKS_OF
