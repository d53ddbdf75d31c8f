/* Myers' step for a few strings at once, one in each 64-bit lane: up to 16 of one word each, or 4 of any length.
 *
 * Few lanes are easy to fill with strings of about one length, where 64 or 256 would mostly stand idle.
 */
typedef uint64_t WIDE(longs) __attribute__((vector_size(VECTOR_BYTES), may_alias));

#define WORD WIDE(longs)
#define WORD_BITS 64
#define STEP(name) WIDE(long_##name)
#define STEP_TARGET VECTOR_TARGET
#include "distance/myers_step_impl.h"

#define longs WIDE(longs)
#define ColumnBits WIDE(long_ColumnBits)
#define Carry WIDE(long_Carry)
#define AT(words) (*(longs *)((words).of + lane))
#define EACH_VECTOR UNROLLED for (int v = 0; v < vectors; v++)
#define MASKS_OF(columns, j) (masks + (size_t)(columns).slot_of[(columns).points[j]] * WORDS_AT_ONCE)
#define FROM_TOP (&(Carry){{0}, {0}, {0}})

VECTOR_TARGET ALWAYS_INLINE void WIDE(step_words)(int measure, int stacked, int vectors, ColumnBits *rows, const U64Lanes *equal, int lane, Carry *carry) {
    EACH_VECTOR WIDE(long_step)(measure, &rows[v], AT(equal[v]), stacked ? carry : FROM_TOP);
}

/* Each lane's bits of VP and of ~VN, counted in its four 16-bit parts. */
VECTOR_TARGET ALWAYS_INLINE longs WIDE(count_word)(const ColumnBits *rows, longs in_use) {
    return (longs)WIDE(bits_in_both)((WIDE(shorts))(rows->vp & in_use), (WIDE(shorts))(~rows->vn & in_use));
}

/* Adds to `parts`, which holds the counts of any words above, and stores the distances. */
VECTOR_TARGET ALWAYS_INLINE void WIDE(store_words)(
    int stacked, int vectors, const ColumnBits *rows, const U64Lanes *in_use, longs parts, const uint16_t *lengths, int columns, int lane, uint16_t *distances) {
    EACH_VECTOR {
        parts += WIDE(count_word)(&rows[v], AT(in_use[v]));
        if (stacked && v < vectors - 1) continue;
        const int first = (stacked ? 0 : v * U64_LANES) + lane;
        parts += parts >> 32;
        parts += parts >> 16;
        UNROLLED for (int e = 0; e < VECTOR_BYTES / 8; e++) distances[first + e] = (uint16_t)(parts[e] + columns - lengths[first + e]);
        parts = (longs){0};
    }
}

/* One step waits for the last, so up to two vectors take both strings of columns together. */
VECTOR_TARGET ALWAYS_INLINE void WIDE(sweep_two)(int measure, int stacked, int vectors, const U64Group *group, const ColumnText *two, int lane, uint16_t *const *distances) {
    const U64Lanes *masks = group->masks;
    const ColumnText shorter = two[0], longer = two[1];
    ColumnBits first[2], second[2];
    int j = 0;
    EACH_VECTOR WIDE(long_start)(&first[v], ~(longs){0}), WIDE(long_start)(&second[v], ~(longs){0});
    for (; j < shorter.length; j++) {
        WIDE(step_words)(measure, stacked, vectors, first, MASKS_OF(shorter, j), lane, FROM_TOP);
        WIDE(step_words)(measure, stacked, vectors, second, MASKS_OF(longer, j), lane, FROM_TOP);
    }
    for (; j < longer.length; j++) WIDE(step_words)(measure, stacked, vectors, second, MASKS_OF(longer, j), lane, FROM_TOP);
    WIDE(store_words)(stacked, vectors, first, group->in_use, (longs){0}, group->lengths, shorter.length, lane, distances[0]);
    WIDE(store_words)(stacked, vectors, second, group->in_use, (longs){0}, group->lengths, longer.length, lane, distances[1]);
}

/* Takes the vectors from `word` on across all columns. The edge joins them to any words above and below. */
VECTOR_TARGET ALWAYS_INLINE void WIDE(sweep_one)(
    int measure, int stacked, int vectors, int word, const U64Group *group, ColumnText columns, int lane, longs *parts, uint16_t *distances) {
    const U64Lanes *masks = group->masks + (size_t)word * group->slots;
    const int from_above = stacked && word, to_below = stacked && vectors == WORDS_AT_ONCE;
    U64Lanes *edge = group->edge;
    ColumnBits rows[WORDS_AT_ONCE];
    EACH_VECTOR WIDE(long_start)(&rows[v], ~(longs){0});
    for (int j = 0; j < columns.length; j++, edge += HAS_SWAPS(measure) ? 3 : measure == INDEL ? 1 : 2) {
        Carry carry = {{0}, {0}, {0}};
        if (from_above) carry.hn = AT(edge[0]);
        if (from_above && measure != INDEL) carry.not_hp = AT(edge[1]);
        if (from_above && HAS_SWAPS(measure)) carry.swap = AT(edge[2]);
        WIDE(step_words)(measure, stacked, vectors, rows, MASKS_OF(columns, j), lane, &carry);
        if (to_below) AT(edge[0]) = carry.hn;
        if (to_below && measure != INDEL) AT(edge[1]) = carry.not_hp;
        if (to_below && HAS_SWAPS(measure)) AT(edge[2]) = carry.swap;
    }
    if (word + vectors == group->vectors) WIDE(store_words)(stacked, vectors, rows, group->in_use + word, *parts, group->lengths, columns.length, lane, distances);
    else EACH_VECTOR *parts += WIDE(count_word)(&rows[v], AT(group->in_use[word + v]));
}

VECTOR_TARGET ALWAYS_INLINE void WIDE(sweep_words)(int measure, const U64Group *group, const ColumnText *two, int lane, uint16_t *const *distances) {
    const int stacked = group->stacked;
    if (group->vectors == 1) return WIDE(sweep_two)(measure, 0, 1, group, two, lane, distances);
    if (group->vectors == 2 && stacked) return WIDE(sweep_two)(measure, 1, 2, group, two, lane, distances);
    if (group->vectors == 2) return WIDE(sweep_two)(measure, 0, 2, group, two, lane, distances);
    for (int k = distances[0] == distances[1]; k < 2; k++) {
        longs parts = {0};
        for (int word = 0, left = group->vectors; left > 0; word += WORDS_AT_ONCE, left -= WORDS_AT_ONCE) {
#define SWEEP(stacked, vectors) WIDE(sweep_one)(measure, stacked, vectors, word, group, two[k], lane, &parts, distances[k])
            if (!stacked) left == 3 ? SWEEP(0, 3) : SWEEP(0, 4);
            else left == 1 ? SWEEP(1, 1) : left == 2 ? SWEEP(1, 2) : left == 3 ? SWEEP(1, 3) : SWEEP(1, 4);
#undef SWEEP
        }
    }
}

/* Scores the group against two strings of columns, the shorter first. They may be the same. */
VECTOR_TARGET static inline void WIDE(score_words)(int measure, const U64Group *group, const ColumnText *two, uint16_t *const *distances) {
    for (int lane = 0; lane < U64_LANES; lane += VECTOR_BYTES / 8) FOR_MEASURE(measure, WIDE(sweep_words), group, two, lane, distances);
}

#undef longs
#undef ColumnBits
#undef Carry
#undef MASKS_OF
#undef FROM_TOP
#undef AT
#undef EACH_VECTOR
