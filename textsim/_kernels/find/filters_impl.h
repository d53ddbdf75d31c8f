/* The loops of filters.h, at one vector width. */

typedef uint64_t WIDE(Words) __attribute__((vector_size(VECTOR_BYTES)));
typedef int64_t WIDE(Counts) __attribute__((vector_size(VECTOR_BYTES)));
typedef int8_t WIDE(Bytes) __attribute__((vector_size(VECTOR_BYTES)));
#define Words WIDE(Words)
#define Counts WIDE(Counts)
#define Bytes WIDE(Bytes)
#define LANES (VECTOR_BYTES / 8)
#define VECTORS 2 /* at a time, since each step waits for the last */

#define WORD Words
#define WORD_BITS 64
#define STEP(name) WIDE(text_##name)
#define STEP_TARGET VECTOR_TARGET
#include "distance/myers_step_impl.h"

VECTOR_TARGET ALWAYS_INLINE Bytes WIDE(even_bytes)(Bytes a, Bytes b) { return PICK(a, b, WIDE(EVENS)); }

VECTOR_TARGET ALWAYS_INLINE int64_t WIDE(narrow_units)(const void *units, int kind, int64_t size, int only_ascii, uint8_t *bytes) {
    const uint64_t not_ascii = kind == 1 ? 0x8080808080808080u : kind == 2 ? 0xFF80FF80FF80FF80u : 0xFFFFFF80FFFFFF80u;
    int64_t at = 0;
    for (; at + VECTOR_BYTES <= size; at += VECTOR_BYTES) {
        const char *from = (const char *)units + at * kind;
        Bytes parts[4], seen = {0};
        UNROLLED for (int i = 0; i < kind; i++) {
            memcpy(&parts[i], from + i * VECTOR_BYTES, VECTOR_BYTES);
            seen |= parts[i];
        }
        if (only_ascii && BYTE_MASK((Bytes)((Words)seen & not_ascii) != 0)) break;
        Bytes low = kind == 1 ? parts[0] : WIDE(even_bytes)(parts[0], parts[1]);
        if (kind == 4) low = WIDE(even_bytes)(low, WIDE(even_bytes)(parts[2], parts[3]));
        memcpy(bytes + at, &low, sizeof low);
    }
    return at;
}

/* Writes the low bytes of whole vectors, and returns how many. `only_ascii` stops at a vector that is not. */
VECTOR_TARGET static inline int64_t WIDE(narrow)(const void *units, int kind, int64_t size, int only_ascii, uint8_t *bytes) {
    return kind == 1   ? WIDE(narrow_units)(units, 1, size, only_ascii, bytes)
           : kind == 2 ? WIDE(narrow_units)(units, 2, size, only_ascii, bytes)
                       : WIDE(narrow_units)(units, 4, size, only_ascii, bytes);
}

VECTOR_TARGET ALWAYS_INLINE Bytes WIDE(unlike_bits)(const uint8_t *bytes, Bytes wanted) {
    Bytes seen;
    memcpy(&seen, bytes, sizeof seen);
    return seen ^ wanted;
}

/* Each character of the prefix that the text lacks within `limit` places of its own costs an edit. */
VECTOR_TARGET ALWAYS_INLINE int WIDE(lacks_few)(const PrefixFilter *filter, const uint8_t *start) {
    uint64_t lacking = ~(uint64_t)0 >> (64 - filter->length);
    for (int at = 0; at < filter->length; at += VECTOR_BYTES) {
        Bytes wanted;
        memcpy(&wanted, filter->prefix + at, sizeof wanted);
        for (int64_t shift = -filter->limit; shift <= filter->limit; shift++)
            lacking &= ~((uint64_t)BYTE_MASK((WIDE(unlike_bits)(start + at + shift, wanted) & ~CASE_BIT) == 0) << at);
    }
    return __builtin_popcountll(lacking) <= filter->limit;
}

/* The pigeonhole filter: of limit + 1 pieces of the prefix, the edits leave one whole. The flags are where the
 * prefix would end without edits. It reads up to length + limit bytes before the block, and returns how many
 * places it checked. The prefix has 64 characters at most. */
VECTOR_TARGET static inline int64_t WIDE(flag_by_pieces)(const PrefixFilter *filter, const uint8_t *bytes, int64_t size, uint8_t *flags) {
    const int length = (int)filter->length, pieces = (int)filter->limit + 1;
    const Bytes zero = {0};
    int64_t checked = 0;
    uintptr_t ahead = filter->ahead;
    const int fetched = filter->kind * VECTOR_BYTES / pieces + 1;
    for (int piece = 0, first = 0, count; piece < pieces; piece++, first += count) {
        count = (length - first) / (pieces - piece);
        const int8_t *wanted = (const int8_t *)filter->prefix + first;
        const uint8_t *from = bytes + 1 - length + first;
        /* Four characters that lie apart, since neighbours often come together. */
        const int second = count / 3, third = 2 * count / 3, fourth = count - 1;
        const Bytes a = zero + wanted[0], b = zero + wanted[second], c = zero + wanted[third], d = zero + wanted[fourth];
        for (int64_t at = 0; at < size; at += VECTOR_BYTES) {
            TEXTSIM_PREFETCH((const void *)(ahead += fetched));
            const Bytes differ = WIDE(unlike_bits)(from + at, a) | WIDE(unlike_bits)(from + at + second, b) |
                           WIDE(unlike_bits)(from + at + third, c) | WIDE(unlike_bits)(from + at + fourth, d);
            for (uint64_t found = BYTE_MASK((differ & ~CASE_BIT) == 0); __builtin_expect(found != 0, 0); found &= found - 1) {
                const int64_t end = at + lowest_bit(found);
                flags[end / 8] |= WIDE(lacks_few)(filter, bytes + end + 1 - length);
                checked++;
            }
        }
    }
    return checked;
}

/* Gathers bits 0 to 4 and 6 of the next 64 bytes of each lane, each bit into a vector of its own. */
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

/* Myers' step with the bits along the text, and a column for each character of the prefix. Each 64-bit lane
 * runs down its own stretch of the block, and starts `overlap` characters before the last one's end.
 * Characters are told apart by six bits only, which can only lower a distance. */
VECTOR_TARGET static inline void WIDE(flag_by_distance)(const PrefixFilter *filter, const uint8_t *bytes, int64_t size, uint8_t *flags) {
    const int64_t length = filter->length, lanes = VECTORS * LANES;
    const int64_t words = (size + (lanes - 1) * filter->overlap + 64 * lanes - 1) / (64 * lanes), stride = 64 * words - filter->overlap;
    const uint8_t *prefix = filter->prefix;
    Words(*carries)[VECTORS][2] = (void *)(((uintptr_t)filter->carries + VECTOR_BYTES - 1) & -(uintptr_t)VECTOR_BYTES);
    const Words zero = {0};
    uintptr_t ahead = filter->ahead;
    Counts excess[VECTORS];
    Words planes[VECTORS][6], low[VECTORS][8], high[VECTORS][8];
    memset(carries, 0, length * sizeof *carries);
    for (int v = 0; v < VECTORS; v++) {
        excess[v] = (Counts)zero + (length - filter->limit - 1);
        WIDE(slice_bits)(bytes + v * LANES * stride, stride, planes[v]);
    }
    for (int64_t word = 0; word < words; word++) {
        WIDE(text_ColumnBits) rows[VECTORS];
        for (int line = 0; line < lanes * filter->kind; line++) TEXTSIM_PREFETCH((const void *)(ahead += 64));
        UNROLLED for (int v = 0; v < VECTORS; v++) {
            WIDE(decode_bits)(planes[v], low[v]);
            WIDE(decode_bits)(planes[v] + 3, high[v]);
            /* A word ahead, since a vector cannot be loaded soon after its parts were stored. */
            if (word + 1 < words) WIDE(slice_bits)(bytes + v * LANES * stride + 64 * (word + 1), stride, planes[v]);
            WIDE(text_start)(&rows[v], zero);
        }
        for (int64_t j = 0; j < length; j++) {
            const unsigned low_bits = prefix[j] & 7, high_bits = (prefix[j] >> 3 & 3) | (prefix[j] >> 4 & 4);
            UNROLLED for (int v = 0; v < VECTORS; v++) {
                WIDE(text_Carry) carry = {carries[j][v][0], carries[j][v][1], zero};
                WIDE(text_step)(LEVENSHTEIN, &rows[v], low[v][low_bits] & high[v][high_bits], &carry);
                carries[j][v][0] = carry.not_hp, carries[j][v][1] = carry.hn;
            }
        }
        UNROLLED for (int v = 0; v < VECTORS; v++) {
            const Bytes signs = WIDE(follow_excess)(rows[v].vp, rows[v].vn, &excess[v]);
            for (uint64_t found = BYTE_MASK(signs < 0); found; found &= found - 1) {
                const int at = lowest_bit(found);
                flags[(v * LANES + at / 8) * (stride / 8) + 8 * word + at % 8] = 1;
            }
        }
    }
}

#undef Words
#undef Counts
#undef Bytes
#undef LANES
#undef VECTORS
