/* The loop of signature_scan.h, for one width. */

typedef uint64_t WIDE(Signatures) __attribute__((vector_size(VECTOR_BYTES), aligned(8), may_alias));

/* Returns the start of the first group that has a signature within `most_bits` of `own`, or that is not whole.
 * So few bits are allowed that clearing the lowest, so many times, is quicker than counting them. */
VECTOR_TARGET static uint32_t WIDE(skip_distant)(
    const uint64_t *signatures, uint32_t start, uint32_t stop, uint64_t own, int most_bits) {
    for (; stop - start >= SIGNATURE_GROUP; start += SIGNATURE_GROUP) {
        const WIDE(Signatures) *group = (const WIDE(Signatures) *)(signatures + start);
        WIDE(Signatures) close = {0};
        for (int part = 0; part < SIGNATURE_GROUP * 8 / VECTOR_BYTES; part += 4) {
            WIDE(Signatures) a = group[part] ^ own, b = group[part + 1] ^ own;
            WIDE(Signatures) c = group[part + 2] ^ own, d = group[part + 3] ^ own;
            for (int bit = 0; bit < most_bits; bit++) a &= a - 1, b &= b - 1, c &= c - 1, d &= d - 1;
            close |= (WIDE(Signatures))((a == 0) | (b == 0) | (c == 0) | (d == 0));
        }
        if (BYTE_MASK(close)) break;
    }
    return start;
}
