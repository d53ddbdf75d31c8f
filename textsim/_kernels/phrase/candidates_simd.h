/* The loops of a phrase search that visit every document. Arrays by document are padded with zeros to a multiple
 * of DOCUMENT_GROUP, and so are `start` and `stop`.
 */
#ifndef VECTOR_BYTES
#include "common/simd.h"

enum { DOCUMENT_GROUP = 64 };

typedef struct {
    int32_t document;
    float score, coverage; /* upper bounds */
} PhraseCandidate;

typedef struct {
    /* By document: the query's sums over terms, rare edges and common edges. */
    float *dots, *rare_bounds, *common_bounds;
    /* By document: its items' weight, 1 / its norm, its common terms' share of that, and its CommonCoverage. */
    const float *totals, *scales, *common_norms, *common_covered, *common_gains;
    float total, own_covered, own_gain; /* the query's weight and CommonCoverage */
    float skipped_norm;                 /* of its terms whose lists were skipped */
    float skipped_bound;                /* huge if its common edges' lists were skipped, else 0 */
    float phrase_share, word_share, floor;
} PhraseSums;

/* A long posting list as a byte for each document. A byte of b > 0 adds b * step + own. */
typedef struct {
    const uint8_t *bytes;
    float step, own;
} DenseList;

/* Within a group, the four bytes of a 32-bit lane are those of documents 16 apart. */
static inline int64_t byte_place(int64_t document) { return (document & -64) + 4 * (document & 15) + (document >> 4 & 3); }

static inline PhraseCandidate bound_score(const PhraseSums *sums, int64_t at) {
    float cosine = sums->dots[at] * sums->scales[at], covered = sums->rare_bounds[at];
    /* Reading the arrays is most of the cost, so those that would add 0 are left out. */
    if (sums->skipped_norm > 0) cosine += sums->skipped_norm * sums->common_norms[at];
    if (sums->own_covered > 0) {
        float added = sums->common_bounds[at] + (sums->common_covered[at] > 0) * sums->skipped_bound;
        float whole = sums->own_covered + sums->common_covered[at] + (covered > 0) * (sums->own_gain + sums->common_gains[at]);
        covered += LEAST(added, whole);
    }
    const float coverage = covered / (sums->total + sums->totals[at]);
    PhraseCandidate candidate = {(int32_t)at, sums->phrase_share * coverage + sums->word_share * cosine, coverage};
    return candidate;
}

static inline void add_dense_scalar(const DenseList *lists, int64_t count, int has_own, int64_t start, int64_t stop, float *sums) {
    for (const DenseList *list = lists; list < lists + count; list++)
        for (int64_t at = start; at < stop; at++) {
            const int byte = list->bytes[byte_place(at)];
            sums[at] += byte * list->step + (byte > 0) * list->own;
        }
}

static inline void bound_scores_scalar(const PhraseSums *sums, int64_t start, int64_t stop, float *scores) {
    for (int64_t at = start; at < stop; at++) scores[at] = bound_score(sums, at).score;
}

/* Writes the documents whose score is `least` or more, and returns how many. */
static inline int64_t list_at_least_scalar(const float *scores, int64_t start, int64_t stop, float least, int32_t *out) {
    int64_t count = 0;
    for (int64_t at = start; at < stop; at++)
        if (scores[at] >= least) out[count++] = (int32_t)at;
    return count;
}

#define VECTOR_LOOPS "phrase/candidates_simd.h"
#define VECTOR_LOOPS_512
#include "common/simd_dispatch.h"

#else

typedef float WIDE(Floats) __attribute__((vector_size(VECTOR_BYTES), aligned(4), may_alias));
typedef int32_t WIDE(Flags) __attribute__((vector_size(VECTOR_BYTES), aligned(1), may_alias));
#define Floats WIDE(Floats)
#define Flags WIDE(Flags)
#define LANES (VECTOR_BYTES / 4)
#define AT(array) (*(Floats *)((array) + at))
#define WHERE(mask, values) ((Floats)((mask) & (Flags)(values)))
#if VECTOR_BYTES == 64
#define MULTIPLY_ADD _mm512_fmadd_ps
#define LESSER _mm512_min_ps
#define REACHING(values, least) _mm512_cmp_ps_mask(values, least, _CMP_GE_OQ)
#define BITS_A_LANE 1
#elif VECTOR_BYTES == 32
#define MULTIPLY_ADD _mm256_fmadd_ps
#define LESSER _mm256_min_ps
#else
#define MULTIPLY_ADD(a, b, c) ((a) * (b) + (c))
#define LESSER(a, b) (WHERE((a) < (b), a) + WHERE(~((a) < (b)), b))
#endif
#if VECTOR_BYTES < 64
#define REACHING(values, least) (BYTE_MASK((values) >= (least)) & 0x11111111u)
#define BITS_A_LANE 4
#endif

VECTOR_TARGET ALWAYS_INLINE void WIDE(add_lists)(const DenseList *lists, int64_t count, int has_own, int64_t start, int64_t stop, float *sums) {
    const Floats zeros = {0};
    /* Three bytes of a lane are masked where they lie, and their totals scaled down at the end. */
    const float units[4] = {1, 256, 65536, 1};
    for (int64_t group = start; group < stop; group += DOCUMENT_GROUP)
        for (int lane = 0; lane < 16; lane += LANES) {
            Floats totals[4] = {zeros, zeros, zeros, zeros}, owns[4] = {zeros, zeros, zeros, zeros};
            for (const DenseList *list = lists; list < lists + count; list++) {
                const uint8_t *from = list->bytes + group + 4 * lane;
                const Flags bytes = *(const Flags *)from;
                const Floats step = list->step - zeros, own = list->own - zeros;
                TEXTSIM_PREFETCH((const void *)((uintptr_t)from + 2 * DOCUMENT_GROUP));
                UNROLLED for (int byte = 0; byte < 4; byte++) {
                    const Floats value = __builtin_convertvector(byte < 3 ? bytes & 255 << 8 * byte : bytes >> 24 & 255, Floats);
                    totals[byte] = MULTIPLY_ADD(value, step, totals[byte]);
                    if (has_own) owns[byte] = MULTIPLY_ADD(LESSER(value, zeros + 1), own, owns[byte]);
                }
            }
            UNROLLED for (int byte = 0; byte < 4; byte++)
                *(Floats *)(sums + group + 16 * byte + lane) += totals[byte] * (1 / units[byte]) + owns[byte];
        }
}

VECTOR_TARGET static void WIDE(add_dense)(const DenseList *lists, int64_t count, int has_own, int64_t start, int64_t stop, float *sums) {
    if (has_own) WIDE(add_lists)(lists, count, 1, start, stop, sums);
    else WIDE(add_lists)(lists, count, 0, start, stop, sums);
}

VECTOR_TARGET static void WIDE(bound_scores)(const PhraseSums *given, int64_t start, int64_t stop, float *scores) {
    const PhraseSums sums = *given;
    const Floats zeros = {0};
    for (int64_t at = start; at < stop; at += LANES) {
        Floats cosine = AT(sums.dots) * AT(sums.scales), covered = AT(sums.rare_bounds);
        if (sums.skipped_norm > 0) cosine += sums.skipped_norm * AT(sums.common_norms);
        if (sums.own_covered > 0) {
            Floats added = AT(sums.common_bounds) + WHERE(AT(sums.common_covered) > 0, zeros + sums.skipped_bound);
            Floats whole = sums.own_covered + AT(sums.common_covered) + WHERE(covered > 0, sums.own_gain + AT(sums.common_gains));
            covered += LESSER(added, whole);
        }
        AT(scores) = sums.phrase_share * (covered / (sums.total + AT(sums.totals))) + sums.word_share * cosine;
    }
}

VECTOR_TARGET static int64_t WIDE(list_at_least)(const float *scores, int64_t start, int64_t stop, float least, int32_t *out) {
    const Floats zeros = {0};
    int64_t count = 0;
    for (int64_t at = start; at < stop; at += LANES)
        for (uint32_t lanes = REACHING(AT(scores), least - zeros); lanes; lanes &= lanes - 1)
            out[count++] = (int32_t)at + lowest_bit(lanes) / BITS_A_LANE;
    return count;
}

#undef Floats
#undef Flags
#undef LANES
#undef AT
#undef WHERE
#undef MULTIPLY_ADD
#undef LESSER
#undef REACHING
#undef BITS_A_LANE
#endif
