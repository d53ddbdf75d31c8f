/* The loops of padded.h. Sizes are in bytes. */
typedef uint8_t WIDE(loose_bytes) __attribute__((vector_size(VECTOR_BYTES), aligned(1), may_alias));

#define BEFORE(end, at) (*(const WIDE(loose_bytes) *)((end) - PADDING + (at)))
#define EACH_PART UNROLLED for (int at = 0; at < PADDING; at += VECTOR_BYTES)

/* A bit for each of the PADDED_SPAN bytes before the ends, set where they differ. Only the top `size` count. */
VECTOR_TARGET ALWAYS_INLINE uint64_t WIDE(differences)(const uint8_t *a_end, const uint8_t *b_end, ptrdiff_t size) {
    const ptrdiff_t back = LEAST(size, PADDING);
    uint64_t equal = 0;
    EACH_PART {
        equal |= (uint64_t)BYTE_MASK(BEFORE(a_end, at) == BEFORE(b_end, at)) << (PADDING + at);
        equal |= (uint64_t)BYTE_MASK(BEFORE(a_end - back, at) == BEFORE(b_end - back, at)) << at;
    }
    return ~equal;
}

/* How many of the first `size` bytes are equal, up to MOST_SHARED. */
VECTOR_TARGET ALWAYS_INLINE ptrdiff_t WIDE(shared_start)(const uint8_t *a, const uint8_t *b, ptrdiff_t size) {
    const ptrdiff_t head = LEAST(size, PADDED_SPAN);
    const ptrdiff_t first = __builtin_ctzll(WIDE(differences)(a + head, b + head, head) >> (-head & 63) | (uint64_t)1 << MOST_SHARED);
    return LEAST(first, size);
}

/* The same for the last `size` bytes. */
VECTOR_TARGET ALWAYS_INLINE ptrdiff_t WIDE(shared_end)(const uint8_t *a_end, const uint8_t *b_end, ptrdiff_t size) {
    const ptrdiff_t last = __builtin_clzll(WIDE(differences)(a_end, b_end, size) | (uint64_t)1 << (63 - MOST_SHARED));
    return LEAST(last, size);
}

#if VECTOR_BYTES == 16
ALWAYS_INLINE int WIDE(blocks_are_equal)(const uint8_t *a, const uint8_t *b) {
    const WIDE(loose_bytes) *x = (const void *)a, *y = (const void *)b;
    return BYTE_MASK((x[0] == y[0]) & (x[1] == y[1]) & (x[2] == y[2])) == 0xFFFF;
}
#endif

/* Whether the `size` bytes before `end`, at most PADDING, are ASCII. */
VECTOR_TARGET ALWAYS_INLINE int WIDE(last_are_ascii)(const uint8_t *end, ptrdiff_t size) {
    uint64_t high = 0;
    EACH_PART high |= (uint64_t)BYTE_MASK(BEFORE(end, at)) << at;
    return !(high >> (PADDING - size));
}

/* Copies a text with each byte, or each pair of bytes, made twice as wide. Overwrites PADDED_SPAN bytes before it. */
VECTOR_TARGET ALWAYS_INLINE void WIDE(widen_padded)(uint8_t *target, const uint8_t *source, ptrdiff_t size, int width) {
    typedef uint8_t bytes __attribute__((vector_size(16), aligned(1), may_alias));
    typedef uint16_t shorts __attribute__((vector_size(16)));
    const bytes no_bytes = {0};
    const shorts no_shorts = {0};
    for (; size > 0; size -= PADDING)
        UNROLLED for (ptrdiff_t at = -PADDING; at < 0; at += 16) {
            const bytes narrow = *(const bytes *)(source + size + at);
            bytes *wide = (bytes *)(target + 2 * (size + at));
            if (width == 1) {
                wide[0] = PICK(narrow, no_bytes, 0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23);
                wide[1] = PICK(narrow, no_bytes, 8, 24, 9, 25, 10, 26, 11, 27, 12, 28, 13, 29, 14, 30, 15, 31);
            } else {
                wide[0] = (bytes)PICK((shorts)narrow, no_shorts, 0, 8, 1, 9, 2, 10, 3, 11);
                wide[1] = (bytes)PICK((shorts)narrow, no_shorts, 4, 12, 5, 13, 6, 14, 7, 15);
            }
        }
}

/* The same from one byte to four. Overwrites PADDING characters before it. */
VECTOR_TARGET ALWAYS_INLINE void WIDE(widen_bytes_padded)(uint32_t *target, const uint8_t *source, ptrdiff_t size) {
    for (; size > 0; size -= PADDING) {
        uint8_t doubled[2 * PADDING];
        WIDE(widen_padded)(doubled, source + size - PADDING, PADDING, 1);
        WIDE(widen_padded)((uint8_t *)(target + size - PADDING), doubled, 2 * PADDING, 2);
    }
}

#undef BEFORE
#undef EACH_PART
