/* The loop of upper_bounds.h, for one width. */

#define Words WIDE(CeilingWords)
#define Floats WIDE(CeilingFloats)

#if VECTOR_BYTES == 4
typedef uint32_t Words;
typedef float Floats;
#define TO_FLOATS(words) ((float)(words))
#define WHERE(test, a, b) ((test) ? (a) : (b))
#else
typedef uint32_t Words __attribute__((vector_size(VECTOR_BYTES), aligned(4), may_alias));
typedef int32_t WIDE(CeilingInts) __attribute__((vector_size(VECTOR_BYTES)));
typedef float Floats __attribute__((vector_size(VECTOR_BYTES), aligned(4), may_alias));
#define TO_FLOATS(words) __builtin_convertvector((WIDE(CeilingInts))(words), Floats)
#define WHERE(test, a, b) ((Floats)(((Words)(test) & (Words)(a)) | (~(Words)(test) & (Words)(b))))
#endif

VECTOR_TARGET ALWAYS_INLINE Words WIDE(bits_in_nibbles)(Words bits) {
    bits -= bits >> 1 & 0x55555555;
    return (bits & 0x33333333) + (bits >> 2 & 0x33333333);
}

VECTOR_TARGET static void WIDE(find_ceilings)(
    int measure, float most_edits, const Outlines *query, const Outlines *choices, int count, float *out) {
    const Floats zero = {0}, m = zero + query->length[0];
    for (int i = 0; i < count; i += VECTOR_BYTES / 4) {
        const Outlines *some = choices + (unsigned)i / OUTLINED;
        const unsigned at = (unsigned)i % OUTLINED;
        const Floats n = *(const Floats *)(some->length + at);
        Words bits = WIDE(bits_in_nibbles)(*(const Words *)(some->low + at) ^ query->low[0]);
        bits += WIDE(bits_in_nibbles)(*(const Words *)(some->high + at) ^ query->high[0]);
        bits = (bits & 0x0F0F0F0F) + (bits >> 4 & 0x0F0F0F0F);
        const Floats shorter = WHERE(n < m, n, m), by_signature = (m + n - TO_FLOATS(bits * 0x01010101 >> 24)) / 2;
        /* The slack also makes two empty strings score 1. */
        const Floats common = WHERE(by_signature < shorter, by_signature, shorter) + CEILING_SLACK;
        Floats ceiling;
        if (measure == JARO_WINKLER) {
            ceiling = (common / (m + CEILING_SLACK) + common / (n + CEILING_SLACK) + 1) / 3 + CEILING_SLACK;
            const Words initials = *(const Words *)(some->initial + at);
            ceiling = WHERE((initials == query->initial[0]) & (ceiling > 0.7f), 0.6f * ceiling + 0.4f, ceiling);
        } else {
            Floats span = m + n, kept = 2 * common;
            if (measure != INDEL) span = WHERE(n < m, m, n), kept = common;
            ceiling = kept / (span + CEILING_SLACK) + CEILING_SLACK;
            ceiling = WHERE(span * (1 - ceiling) > most_edits, zero - 1, ceiling);
        }
        *(Floats *)(out + i) = ceiling;
    }
}

#undef Words
#undef Floats
#undef TO_FLOATS
#undef WHERE
