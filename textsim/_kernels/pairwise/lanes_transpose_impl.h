/* Moves strings into lanes, and results out of them. */
typedef uint8_t WIDE(lane_bytes) __attribute__((vector_size(VECTOR_BYTES), aligned(1), may_alias));
typedef int32_t WIDE(lane_ints) __attribute__((vector_size(VECTOR_BYTES), aligned(4), may_alias));
typedef double WIDE(lane_doubles) __attribute__((vector_size(VECTOR_BYTES), aligned(8), may_alias));
typedef int64_t WIDE(lane_flags) __attribute__((vector_size(VECTOR_BYTES)));

#define bytes WIDE(lane_bytes)
#define shorts WIDE(shorts)
#define ints WIDE(lane_ints)
#define doubles WIDE(lane_doubles)
#define flags WIDE(lane_flags)

/* A zip interleaves the low (0) or high (1) elements of two vectors, within each 16 bytes. */
#define ZIPPED_4(i, n) i, i + n, i + 1, i + 1 + n, i + 2, i + 2 + n, i + 3, i + 3 + n
#define ZIPPED_8(i, n) ZIPPED_4(i, n), ZIPPED_4(i + 4, n)
#if VECTOR_BYTES == 32
#define ZIP_BYTES(a, b, high) PICK(a, b, ZIPPED_8(8 * high, 32), ZIPPED_8(8 * high + 16, 32))
#define ZIP_SHORTS(a, b, high) PICK(a, b, ZIPPED_4(4 * high, 16), ZIPPED_4(4 * high + 8, 16))
#define LOAD_HALVES(low, high) ((bytes)_mm256_loadu2_m128i((const __m128i *)(high), (const __m128i *)(low)))
#define STORE_HALVES(low, high, vector) _mm256_storeu2_m128i((__m128i *)(high), (__m128i *)(low), (__m256i)(vector))
#define SHIFT_IN(bits, flag) ((bytes)_mm256_avg_epu8((__m256i)(bits), (__m256i)(flag)))
#define LOAD_INTS(from) ((ints)_mm256_cvtepu16_epi32(_mm_loadu_si128((const __m128i *)(from))))
#define LOAD_DOUBLES(from, bits) \
    ((doubles)_mm256_cvtepi32_pd(_mm_cvtepu16_epi32(_mm_loadl_epi64((const __m128i *)(from)) & _mm_set1_epi16((short)(bits)))))
#else
#define ZIP_BYTES(a, b, high) PICK(a, b, ZIPPED_8(8 * high, 16))
#define ZIP_SHORTS(a, b, high) PICK(a, b, ZIPPED_4(4 * high, 8))
#define LOAD_HALVES(low, high) (*(const bytes *)(low))
#define STORE_HALVES(low, high, vector) (*(shorts *)(low) = (vector))
#define SHIFT_IN(bits, flag) ((bytes)((shorts)(bits) >> 1) | ((flag) & 0x80))
#define LOAD_INTS(from) ((ints)ZIP_SHORTS(*(const shorts *)(from), (shorts){0}, 0))
#define LOAD_DOUBLES(from, bits) ((doubles){(from)[0] & (bits), (from)[1] & (bits)})
#endif

/* Zipping the first half of the vectors with the second, log2(count) times, transposes them. */
#define TRANSPOSE(type, vectors, count, zip)                                        \
    UNROLLED for (int round = 1; round < count; round *= 2) {                       \
        type zipped[count];                                                         \
        UNROLLED for (int i = 0; i < count / 2; i++) {                              \
            zipped[2 * i] = zip(vectors[i], vectors[i + count / 2], 0);             \
            zipped[2 * i + 1] = zip(vectors[i], vectors[i + count / 2], 1);         \
        }                                                                           \
        UNROLLED for (int i = 0; i < count; i++) vectors[i] = zipped[i];            \
    }

/* The eight rows from `rows` that equal `column`. SHIFT_IN moves the bits down and sets the top one. */
VECTOR_TARGET ALWAYS_INLINE bytes WIDE(equal_bits)(int width, const bytes *rows, const bytes *column) {
    bytes bits = {0};
    UNROLLED for (int i = 0; i < 8; i++, rows += width) {
        bytes equal = (bytes)(rows[0] == column[0]);
        if (width > 1) equal &= (bytes)(rows[1] == column[1]);
        if (width > 2) equal &= (bytes)(rows[2] == column[2]);
        bits = SHIFT_IN(bits, equal);
    }
    return bits;
}

VECTOR_TARGET ALWAYS_INLINE void WIDE(compare_planes)(int width, const U16Group *group, const bytes *planes, int lane) {
    const int words = group->words, slots = group->slots;
    const bytes *columns = planes + words * LANE_ROWS * width;
    U16Lanes *mask = group->masks;
    for (const bytes *rows = planes; rows < columns; rows += LANE_ROWS * width)
        for (int j = 0; j < slots; j++, mask++) {
            const bytes column[3] = {columns[j * width], columns[j * width + (width > 1)], columns[j * width + 2 * (width > 2)]};
            const bytes low = WIDE(equal_bits)(width, rows, column), high = WIDE(equal_bits)(width, rows + 8 * width, column);
            ((bytes *)(mask->of + lane))[0] = ZIP_BYTES(low, high, 0);
            ((bytes *)(mask->of + lane))[1] = ZIP_BYTES(low, high, 1);
        }
}

/* Sets the masks of a group whose slot j is column j of each lane's own pair. A pair takes `stride` bytes, a
 * multiple of 16: whole words of rows, then the columns, in characters of `width` bytes. Each lane's pair
 * lies before that of the lane before. */
VECTOR_TARGET static inline void WIDE(compare_pairs)(const U16Group *group, const uint8_t *pairs, int stride, int width, void *spare) {
    bytes *planes = spare; /* plane i holds byte i of every pair */
    for (int lane = 0; lane < U16_LANES; lane += VECTOR_BYTES) {
        for (int at = 0; at < stride; at += 16) {
            bytes block[16];
            /* This order puts the lanes right once compare_planes has zipped them. */
            UNROLLED for (int i = 0; i < 16; i++) {
                const uint8_t *pair = pairs - (lane + i % 8 + i / 8 * (VECTOR_BYTES / 2)) * stride + at;
                block[i] = LOAD_HALVES(pair, pair - 8 * stride);
            }
            TRANSPOSE(bytes, block, 16, ZIP_BYTES)
            UNROLLED for (int i = 0; i < 16; i++) planes[at + i] = block[i];
        }
        if (width == 1) WIDE(compare_planes)(1, group, planes, lane);
        else if (width == 2) WIDE(compare_planes)(2, group, planes, lane);
        else WIDE(compare_planes)(4, group, planes, lane);
    }
}

/* Transposes TRANSPOSED_LANES lanes into rows ROW_STRIDE apart, eight columns at a time. Column j starts at counts[j * step]. */
VECTOR_TARGET static inline void WIDE(transpose_lanes)(const uint16_t *counts, int step, int columns, uint16_t *rows) {
    for (int j = 0; j < columns; j += 8)
        for (int lane = 0; lane < TRANSPOSED_LANES; lane += VECTOR_BYTES / 2) {
            shorts block[8];
            UNROLLED for (int i = 0; i < 8; i++) block[i] = *(const shorts *)(counts + (j + i) * step + lane);
            TRANSPOSE(shorts, block, 8, ZIP_SHORTS)
            UNROLLED for (int i = 0; i < 8; i++) STORE_HALVES(rows + (lane + i) * ROW_STRIDE + j, rows + (lane + i + 8) * ROW_STRIDE + j, block[i]);
        }
}

/* A run's last vector overlaps the one before. So the finishers write past the count only if it is under FINISH_MARGIN. */
#define EACH_VECTOR_OF(size) \
    for (int next = 0, last = MOST(run.count - VECTOR_BYTES / size, 0), i = 0; next < run.count; next += VECTOR_BYTES / size, i = LEAST(next, last))

VECTOR_TARGET static inline void WIDE(finish_distances)(const LaneCounts *counts, int32_t *distances) {
    const LaneCounts run = *counts;
    EACH_VECTOR_OF(4) *(ints *)(distances + i) = LOAD_INTS(run.first + i);
}

#define ONE_IF(condition) ((doubles)((flags)(condition) & (flags)((doubles){0} + 1.0)))
#define NOT_ZERO(x) ((x) + ONE_IF((x) == 0))

/* The formulas of distance/metrics.pxd, in the same order of operations. */
VECTOR_TARGET static inline void WIDE(finish_similarities)(int has_distance, int span_is_sum, const LaneCounts *counts, double *scores) {
    const LaneCounts run = *counts;
    EACH_VECTOR_OF(8) {
        const doubles a = LOAD_DOUBLES(run.a_lengths + i * run.a_step, 0xFFFF), b = LOAD_DOUBLES(run.b_lengths + i, 0xFFFF);
        const doubles counted = LOAD_DOUBLES(run.first + i, 0xFFFF);
        if (!has_distance) {
            const doubles swaps = LOAD_DOUBLES(run.second + i, 0xFFF8) * 0.125, prefix = LOAD_DOUBLES(run.second + i, 7);
            const doubles jaro = (counted / NOT_ZERO(a) + counted / NOT_ZERO(b) + (counted - swaps) / NOT_ZERO(counted)) / 3;
            *(doubles *)(scores + i) = jaro + (doubles)((flags)prefix & (flags)(jaro > 0.7)) * 0.1 * (1 - jaro) + ONE_IF(a + b == 0);
        } else {
            const flags longer = (flags)(a > b);
            doubles span = a + b;
            if (!span_is_sum) span = (doubles)(((flags)a & longer) | ((flags)b & ~longer));
            span = NOT_ZERO(span);
            *(doubles *)(scores + i) = (span - counted) / span;
        }
    }
}

/* The formulas of distance/edit_weights.pxd. */
VECTOR_TARGET static inline void WIDE(finish_weighted)(const EditWeights *given, int similarity, const LaneCounts *counts, void *results) {
    const LaneCounts run = *counts;
    const EditWeights weights = *given;
    EACH_VECTOR_OF(4) {
        const ints a = LOAD_INTS(run.a_lengths + i * run.a_step), b = LOAD_INTS(run.b_lengths + i);
        const ints deleted = (a - b) & (a > b), inserted = (b - a) & (b > a);
        const ints gap = deleted * (int32_t)weights.deletion + inserted * (int32_t)weights.insertion;
        const ints distance = gap + ((LOAD_INTS(run.first + i) - deleted - inserted) >> (weights.code == INDEL)) * (int32_t)weights.unit;
        if (similarity) {
            typedef double twice_doubles __attribute__((vector_size(2 * VECTOR_BYTES), aligned(8), may_alias));
            ints span = gap + (a - deleted) * (int32_t)weights.replacement;
            span -= span == 0;
            *(twice_doubles *)((double *)results + i) = __builtin_convertvector(span - distance, twice_doubles) / __builtin_convertvector(span, twice_doubles);
        } else {
            *(ints *)((int32_t *)results + i) = distance;
        }
    }
}

#undef EACH_VECTOR_OF
#undef ONE_IF
#undef NOT_ZERO
#undef bytes
#undef shorts
#undef ints
#undef doubles
#undef flags
#undef ZIP_BYTES
#undef ZIP_SHORTS
#undef LOAD_HALVES
#undef STORE_HALVES
#undef SHIFT_IN
#undef LOAD_INTS
#undef LOAD_DOUBLES
