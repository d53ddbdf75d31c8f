/* Myers' step with the bits along the text, and a column for each character of the prefix. Each 64-bit lane
 * runs down its own stretch of the block, and starts `overlap` characters before the last one's end.
 *
 * Characters are told apart by bits 0 to 4 and 6 only. That can only lower a distance, and it makes ASCII's
 * two cases equal. */

typedef uint64_t WIDE(Words) __attribute__((vector_size(VECTOR_BYTES)));
typedef int64_t WIDE(Counts) __attribute__((vector_size(VECTOR_BYTES)));
typedef int8_t WIDE(Bytes) __attribute__((vector_size(VECTOR_BYTES)));
typedef uint16_t WIDE(Shorts) __attribute__((vector_size(2 * VECTOR_BYTES)));
typedef uint32_t WIDE(Longs) __attribute__((vector_size(4 * VECTOR_BYTES)));
#define Words WIDE(Words)
#define Counts WIDE(Counts)
#define Bytes WIDE(Bytes)
#define LANES (VECTOR_BYTES / 8)

#define WORD Words
#define WORD_BITS 64
#define STEP(name) WIDE(text_##name)
#define STEP_TARGET VECTOR_TARGET
#include "distance/myers_step_impl.h"

/* Writes the low bytes of whole chunks, and returns how many. `only_ascii` stops at a chunk that is not. */
VECTOR_TARGET static inline int64_t WIDE(narrow)(const void *units, int kind, int64_t size, int only_ascii, uint8_t *bytes) {
    const uint64_t not_ascii = kind == 1 ? 0x8080808080808080u : kind == 2 ? 0xFF80FF80FF80FF80u : 0xFFFFFF80FFFFFF80u;
    int64_t at = 0;
    for (; at + VECTOR_BYTES <= size; at += VECTOR_BYTES) {
        const char *from = (const char *)units + at * kind;
        Bytes low;
        if (only_ascii) {
            Words seen = {0}, part;
            for (int i = 0; i < kind; i++) memcpy(&part, from + i * VECTOR_BYTES, VECTOR_BYTES), seen |= part;
            if (BYTE_MASK((Bytes)(seen & not_ascii) != 0)) break;
        }
        if (kind == 1) {
            memcpy(&low, from, sizeof low);
        } else if (kind == 2) {
            WIDE(Shorts) shorts;
            memcpy(&shorts, from, sizeof shorts);
            low = __builtin_convertvector(shorts, Bytes);
        } else {
            WIDE(Longs) longs;
            memcpy(&longs, from, sizeof longs);
            low = __builtin_convertvector(__builtin_convertvector(longs, WIDE(Shorts)), Bytes);
        }
        memcpy(bytes + at, &low, sizeof low);
    }
    return at;
}

/* Gathers six bits of the next 64 bytes of each lane, each bit into a vector of its own. */
VECTOR_TARGET ALWAYS_INLINE void WIDE(slice_bits)(const uint8_t *bytes, int64_t stride, Words *planes) {
    UNROLLED for (int lane = 0; lane < LANES; lane++) {
        UNROLLED for (int at = 0; at < 64; at += VECTOR_BYTES) {
            Words part;
            memcpy(&part, bytes + lane * stride + at, VECTOR_BYTES);
            UNROLLED for (int plane = 0; plane < 6; plane++) {
                const uint64_t bits = BYTE_MASK((Bytes)(part << (plane < 5 ? 7 - plane : 1)));
                memcpy((char *)&planes[plane] + 8 * lane + at / 8, &bits, VECTOR_BYTES / 8);
            }
        }
    }
}

/* For each value of three bits, the positions that have it. */
VECTOR_TARGET ALWAYS_INLINE void WIDE(decode_bits)(const Words *planes, Words *having) {
    UNROLLED for (int value = 0; value < 8; value++)
        having[value] = (value & 1 ? planes[0] : ~planes[0]) & (value & 2 ? planes[1] : ~planes[1]) & (value & 4 ? planes[2] : ~planes[2]);
}

/* Follows `excess`, the distance less limit + 1, down 64 rows. A byte's sign says that it fell below 0 in those 8. */
VECTOR_TARGET ALWAYS_INLINE Bytes WIDE(follow_excess)(Words vp, Words vn, Counts *excess) {
    Bytes change = {0}, least = {0};
    UNROLLED for (int bit = 0; bit < 8; bit++) {
        const int8_t row = (int8_t)(1 << bit);
        change += (((Bytes)vp & row) == 0) - (((Bytes)vn & row) == 0);
        least += change < least; /* a row changes it by 1 at most */
    }
    Bytes sums = change + (Bytes)((Words)change << 8);
    sums += (Bytes)((Words)sums << 16);
    sums += (Bytes)((Words)sums << 32);
    /* Beyond these bounds, 64 rows cannot change the sign. */
    const Counts high = *excess > 63, low = *excess < -64;
    Words start = (Words)((*excess & ~(high | low)) | (high & 63) | (low & -64)) & 0xFF;
    start |= start << 8, start |= start << 16, start |= start << 32;
    *excess += (Counts)(((Words)sums >> 56) ^ 128) - 128;
    return (Bytes)start + (sums - change) + least;
}

/* Sets flags[g] if the prefix may end after one of the bytes 8g to 8g + 7. It reads, and may flag, up to
 * 8 * WIDEST_BYTES bytes past `size`, which exceeds the overlap. */
VECTOR_TARGET static inline void WIDE(flag_ends)(const PrefixFilter *filter, const uint8_t *bytes, int64_t size, uint8_t *flags) {
    const int64_t length = filter->length, words = (size + (LANES - 1) * filter->overlap + 64 * LANES - 1) / (64 * LANES);
    const int64_t stride = 64 * words - filter->overlap;
    const uint8_t *prefix = filter->prefix;
    Words *carries = (Words *)(((uintptr_t)filter->carries + VECTOR_BYTES - 1) & -(uintptr_t)VECTOR_BYTES);
    const Words zero = {0};
    Counts excess = (Counts)zero + (length - filter->limit - 1);
    Words planes[2][6], low[8], high[8];
    for (int64_t j = 0; j < 2 * length; j++) carries[j] = zero;
    WIDE(slice_bits)(bytes, stride, planes[0]);
    for (int64_t word = 0; word < words; word++) {
        WIDE(decode_bits)(planes[word & 1], low);
        WIDE(decode_bits)(planes[word & 1] + 3, high);
        /* A word ahead, since a vector cannot be loaded soon after its parts were stored. */
        if (word + 1 < words) WIDE(slice_bits)(bytes + 64 * (word + 1), stride, planes[~word & 1]);
        WIDE(text_ColumnBits) rows;
        WIDE(text_start)(&rows, zero);
        for (int64_t j = 0; j < length; j++) {
            WIDE(text_Carry) carry = {carries[2 * j], carries[2 * j + 1], zero};
            const unsigned byte = prefix[j];
            WIDE(text_step)(LEVENSHTEIN, &rows, low[byte & 7] & high[(byte >> 3 & 3) | (byte >> 4 & 4)], &carry);
            carries[2 * j] = carry.not_hp, carries[2 * j + 1] = carry.hn;
        }
        const Bytes signs = WIDE(follow_excess)(rows.vp, rows.vn, &excess);
        for (uint64_t found = BYTE_MASK(signs < 0); found; found &= found - 1) {
            const int at = lowest_bit(found);
            flags[at / 8 * (stride / 8) + 8 * word + at % 8] = 1;
        }
    }
}

#undef Words
#undef Counts
#undef Bytes
#undef LANES
