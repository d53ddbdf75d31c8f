/* The loops of ratio_bounds.h, for one width. */

#define Bytes WIDE(RatioBytes)
#define Words WIDE(RatioWords)
#define Floats WIDE(RatioFloats)
#define LANES (VECTOR_BYTES / 4)

#if VECTOR_BYTES == 4
typedef uint8_t Bytes;
typedef uint32_t Words;
typedef float Floats;
#define WHERE(test, a, b) ((test) ? (a) : (b))
#define FEWER(a, b) LEAST(a, b)
#define BYTES_AS_FLOATS(bytes) ((float)*(bytes))
#define LANE_MASK(test) (uint32_t)(test)
#else
typedef uint8_t Bytes __attribute__((vector_size(VECTOR_BYTES), aligned(1), may_alias));
typedef int32_t Words __attribute__((vector_size(VECTOR_BYTES), aligned(4), may_alias));
typedef float Floats __attribute__((vector_size(VECTOR_BYTES), aligned(4), may_alias));
#define WHERE(test, a, b) ((Floats)(((test) & (Words)(a)) | (~(test) & (Words)(b))))
#define LANE_MASK(test) BYTE_MASK(test)
#if VECTOR_BYTES == 32
#define FEWER(a, b) (Bytes) _mm256_min_epu8((__m256i)(a), (__m256i)(b))
#define BYTES_AS_FLOATS(bytes) _mm256_cvtepi32_ps(_mm256_cvtepu8_epi32(_mm_loadl_epi64((const __m128i *)(bytes))))
#else
#define FEWER(a, b) ((a) ^ (((a) ^ (b)) & (Bytes)((b) < (a))))
#define BYTES_AS_FLOATS(bytes) __builtin_convertvector((Words){(bytes)[0], (bytes)[1], (bytes)[2], (bytes)[3]}, Floats)
#endif
#endif

/* The query has fewer than UNCOUNTED characters. */
VECTOR_TARGET static void WIDE(count_common)(const ClassCounts *classes, int class_count, int64_t size, uint8_t *common) {
    memset(common, 0, size);
    for (const ClassCounts *each = classes; each < classes + class_count; each++) {
        const uint8_t *counts = each->of_choices;
        const Bytes zero = {0}, most = zero + each->of_query;
        for (int64_t i = 0; i < size; i += sizeof(Bytes))
            *(Bytes *)(common + i) += FEWER(*(const Bytes *)(counts + i), most);
    }
}

VECTOR_TARGET ALWAYS_INLINE Floats WIDE(lower)(Floats a, Floats b) { return WHERE(a < b, a, b); }
VECTOR_TARGET ALWAYS_INLINE Floats WIDE(higher)(Floats a, Floats b) { return WHERE(a > b, a, b); }

/* The slack also makes two empty strings score 1. */
VECTOR_TARGET ALWAYS_INLINE Floats WIDE(indel_bound)(Floats common, Floats m, Floats n) {
    return (2 * WIDE(lower)(common, WIDE(lower)(m, n)) + RATIO_SLACK) / (m + n + RATIO_SLACK);
}

VECTOR_TARGET ALWAYS_INLINE Floats WIDE(partial_bound)(Floats common, Floats m, Floats n) {
    const Floats shorter = WIDE(lower)(m, n);
    return WIDE(indel_bound)(common, shorter, WIDE(lower)(common, shorter));
}

/* The query is the first string of its summaries. The ratio is `partial` unless it `uses_words`, and then
 * `token_set` unless it has `weights`. */
VECTOR_TARGET static void WIDE(find_ratio_bounds)(
    int uses_words, const RatioWeights *weights, const RatioSummaries *query, const RatioSummaries *choices,
    const uint8_t *common, int64_t size, float *out) {
    const Floats zero = {0}, m = zero + query->length[0], m_ordered = zero + query->ordered[0];
    const Floats m_distinct = zero + query->distinct[0];
    const Words none = {0}, low = none + (int32_t)query->low[0], high = none + (int32_t)query->high[0];
    for (int64_t i = 0; i < size; i += LANES) {
#define OF_CHOICES(type, field) (*(const type *)(choices[(uint64_t)i / RATIO_GROUP].field + (uint64_t)i % RATIO_GROUP))
        const Floats n = OF_CHOICES(Floats, length), counted = BYTES_AS_FLOATS(common + i);
        const Floats c = WHERE(counted == (float)UNCOUNTED, n, counted);
        Floats bound;
        if (!uses_words) {
            bound = WIDE(partial_bound)(c, m, n);
        } else {
            const Words may_share = ((OF_CHOICES(Words, low) & low) | (OF_CHOICES(Words, high) & high)) != 0;
            const Floats n_distinct = OF_CHOICES(Floats, distinct);
            const Floats words_within = WIDE(partial_bound)(c, m_distinct, n_distinct);
            bound = WHERE(may_share, words_within, WIDE(indel_bound)(c, m_distinct, n_distinct));
            if (weights) {
                const Floats shorter = WIDE(lower)(m, n), longer = WIDE(higher)(m, n);
                const Floats sorted = WIDE(indel_bound)(c, m_ordered, OF_CHOICES(Floats, ordered));
                const Floats alike = weights->words * WIDE(higher)(bound, sorted);
                const Floats by_words = weights->words * WHERE(may_share, zero + 1, words_within);
                /* Long lengths are rounded, so a pair that is close to a border gets both sides' bounds. */
                const Floats most = longer * (1 + RATIO_SLACK), least = longer * (1 - RATIO_SLACK);
                const Floats unlike = WIDE(higher)(WIDE(partial_bound)(c, m, n), by_words) *
                    WHERE(least > weights->lopsided_from * shorter, zero + weights->lopsided, zero + weights->partial);
                bound = WIDE(higher)(WHERE(2 * least < 3 * shorter, alike, zero), WHERE(2 * most < 3 * shorter, zero, unlike));
                bound = WIDE(higher)(bound, WIDE(indel_bound)(c, m, n));
            }
        }
        *(Floats *)(out + i) = bound + RATIO_SLACK;
#undef OF_CHOICES
    }
}

/* Lists the bounds that are at least `least` and below `below`, and returns their number. */
VECTOR_TARGET static int WIDE(select_bounds)(const float *bounds, int size, float least, float below, int32_t *selected) {
    int count = 0;
    for (int i = 0; i < size; i += LANES) {
        const Floats some = *(const Floats *)(bounds + i);
        for (uint32_t bits = LANE_MASK((some >= least) & (some < below)) & 0x11111111; bits; bits &= bits - 1)
            selected[count++] = i + lowest_bit(bits) / 4;
    }
    return count;
}

#undef Bytes
#undef Words
#undef Floats
#undef LANES
#undef WHERE
#undef FEWER
#undef BYTES_AS_FLOATS
#undef LANE_MASK
