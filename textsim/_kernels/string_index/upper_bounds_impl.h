/* The loop of upper_bounds.h, for one width. */

#define BoundWords WIDE(BoundWords)
#define BoundFloats WIDE(BoundFloats)

#if VECTOR_BYTES == 4
typedef uint32_t BoundWords;
typedef float BoundFloats;
#define TO_FLOATS(words) ((float)(words))
#define WHERE(test, a, b) ((test) ? (a) : (b))
#else
typedef uint32_t BoundWords __attribute__((vector_size(VECTOR_BYTES), aligned(4), may_alias));
typedef int32_t WIDE(BoundInts) __attribute__((vector_size(VECTOR_BYTES)));
typedef float BoundFloats __attribute__((vector_size(VECTOR_BYTES), aligned(4), may_alias));
#define TO_FLOATS(words) __builtin_convertvector((WIDE(BoundInts))(words), BoundFloats)
#define WHERE(test, a, b) ((BoundFloats)(((BoundWords)(test) & (BoundWords)(a)) | (~(BoundWords)(test) & (BoundWords)(b))))
#endif

VECTOR_TARGET ALWAYS_INLINE BoundWords WIDE(bits_in_nibbles)(BoundWords bits) {
    bits -= bits >> 1 & 0x55555555;
    return (bits & 0x33333333) + (bits >> 2 & 0x33333333);
}

/* The query is the first string of its summaries. A choice that is surely over `most_edits` away gets -1. */
VECTOR_TARGET static void WIDE(find_upper_bounds)(
    int has_distance, int span_is_sum, float most_edits,
    const StringSummaries *query, const StringSummaries *choices, int count, float *out) {
    const BoundFloats zero = {0}, m = zero + query->length[0];
    for (int i = 0; i < count; i += VECTOR_BYTES / 4) {
        const StringSummaries *some = choices + (unsigned)i / SUMMARY_LANES;
        const unsigned at = (unsigned)i % SUMMARY_LANES;
        const BoundFloats n = *(const BoundFloats *)(some->length + at);
        BoundWords bits = WIDE(bits_in_nibbles)(*(const BoundWords *)(some->low + at) ^ query->low[0]);
        bits += WIDE(bits_in_nibbles)(*(const BoundWords *)(some->high + at) ^ query->high[0]);
        bits = (bits & 0x0F0F0F0F) + (bits >> 4 & 0x0F0F0F0F);
        const BoundFloats shorter = WHERE(n < m, n, m), by_signature = (m + n - TO_FLOATS(bits * 0x01010101 >> 24)) / 2;
        /* The slack also makes two empty strings score 1. */
        const BoundFloats common = WHERE(by_signature < shorter, by_signature, shorter) + BOUND_SLACK;
        BoundFloats bound;
        if (!has_distance) { /* Jaro with no swaps, and Winkler's whole bonus if the initials agree */
            bound = (common / (m + BOUND_SLACK) + common / (n + BOUND_SLACK) + 1) / 3 + BOUND_SLACK;
            const BoundWords initials = *(const BoundWords *)(some->initial + at);
            bound = WHERE((initials == query->initial[0]) & (bound > 0.7f), 0.6f * bound + 0.4f, bound);
        } else {
            BoundFloats span = m + n, kept = 2 * common;
            if (!span_is_sum) span = WHERE(n < m, m, n), kept = common;
            bound = kept / (span + BOUND_SLACK) + BOUND_SLACK;
            bound = WHERE(span * (1 - bound) > most_edits, zero - 1, bound);
        }
        *(BoundFloats *)(out + i) = bound;
    }
}

#undef BoundWords
#undef BoundFloats
#undef TO_FLOATS
#undef WHERE
