/* The loop of a phrase search that visits every document: it turns the sums into bounds on the scores.
 * Arrays by document are padded with zeros to a multiple of 8.
 */
#ifndef VECTOR_BYTES
#include "common/simd.h"

typedef struct {
    int32_t document;
    float score, coverage; /* upper bounds */
    float cosine;          /* a lower bound */
} PhraseCandidate;

typedef struct {
    /* By document: the query's sums over terms, rare edges and common edges. Bounding clears them. */
    float *dots, *rare_bounds, *common_bounds;
    /* By document: its items' weight, 1 / its norm, its common terms' share of that, and its CommonCoverage. */
    const float *totals, *scales, *common_norms, *common_covered, *common_gains;
    float total, own_covered, own_gain; /* the query's weight and CommonCoverage */
    float skipped_norm;                 /* of its terms whose lists were skipped */
    float skipped_bound;                /* huge if its common edges' lists were skipped, else 0 */
    float phrase_share, word_share, floor;
} PhraseSums;

/* Writes the documents whose bound reaches the floor, and returns how many. For the vector copies, `start` and
 * `stop` are multiples of 8. */
static inline int64_t bound_scores_scalar(const PhraseSums *sums, int64_t start, int64_t stop, PhraseCandidate *out) {
    int64_t count = 0;
    for (int64_t at = start; at < stop; at++) {
        float cosine = sums->dots[at] * sums->scales[at];
        float added = sums->common_bounds[at] + (sums->common_covered[at] > 0) * sums->skipped_bound;
        float gain = (sums->rare_bounds[at] > 0) * (sums->own_gain + sums->common_gains[at]);
        float whole = sums->own_covered + sums->common_covered[at] + gain;
        float coverage = (sums->rare_bounds[at] + (added < whole ? added : whole)) / (sums->total + sums->totals[at]);
        float score = sums->phrase_share * coverage + sums->word_share * (cosine + sums->skipped_norm * sums->common_norms[at]);
        PhraseCandidate candidate = {(int32_t)at, score, coverage, cosine};
        out[count] = candidate;
        count += score >= sums->floor;
        sums->dots[at] = sums->rare_bounds[at] = sums->common_bounds[at] = 0;
    }
    return count;
}

#define VECTOR_LOOPS "phrase/candidates_simd.h"
#include "common/simd_dispatch.h"

#else

#define AT(array) (*(Floats *)((array) + at))
#define WHERE(mask, values) ((Floats)((mask) & (Flags)(values)))

VECTOR_TARGET static int64_t WIDE(bound_scores)(const PhraseSums *given, int64_t start, int64_t stop, PhraseCandidate *out) {
    typedef float Floats __attribute__((vector_size(VECTOR_BYTES), aligned(4), may_alias));
    typedef int32_t Flags __attribute__((vector_size(VECTOR_BYTES)));
    const PhraseSums sums = *given;
    const Floats zeros = {0};
    int64_t count = 0;
    for (int64_t at = start; at < stop; at += VECTOR_BYTES / 4) {
        Floats cosine = AT(sums.dots) * AT(sums.scales);
        Floats added = AT(sums.common_bounds) + WHERE(AT(sums.common_covered) > 0, zeros + sums.skipped_bound);
        Floats gain = WHERE(AT(sums.rare_bounds) > 0, sums.own_gain + AT(sums.common_gains));
        Floats whole = sums.own_covered + AT(sums.common_covered) + gain;
        Floats common = WHERE(added < whole, added) + WHERE(~(added < whole), whole);
        Floats coverage = (AT(sums.rare_bounds) + common) / (sums.total + AT(sums.totals));
        Floats score = sums.phrase_share * coverage + sums.word_share * (cosine + sums.skipped_norm * AT(sums.common_norms));
        AT(sums.dots) = AT(sums.rare_bounds) = AT(sums.common_bounds) = zeros;
        for (uint32_t lanes = BYTE_MASK(score >= sums.floor) & 0x11111111u; lanes; lanes &= lanes - 1) {
            int lane = lowest_bit(lanes) / 4;
            PhraseCandidate candidate = {(int32_t)at + lane, score[lane], coverage[lane], cosine[lane]};
            out[count++] = candidate;
        }
    }
    return count;
}

#undef AT
#undef WHERE
#endif
