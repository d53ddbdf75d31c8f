/* Combs one block, for one vector width and labels of LABEL_BITS. seaweed_impl.h includes it for 16 and 32.
 *
 * Each lane takes a run of columns, and is one row behind the lane before it, so the lanes do not depend on
 * each other (Farrar's striped layout, 2007). Labels are counted back from `stop`, which makes them negative,
 * so that a match can raise one to the top by setting all its bits. Those too low for the type become its
 * lowest, which changes the path of no higher one.
 */
#if LABEL_BITS == 16
#define Label int16_t
#define LOWEST_LABEL INT16_MIN
#define COMB_BLOCK WIDE(comb_narrow_block)
#else
#define Label int32_t
#define LOWEST_LABEL INT32_MIN
#define COMB_BLOCK WIDE(comb_wide_block)
#endif

#if VECTOR_BYTES == 4
#define LOWER(a, b) LEAST(a, b)
#elif VECTOR_BYTES == 32 && LABEL_BITS == 16
#define LOWER(a, b) (Labels) _mm256_min_epi16((__m256i)(a), (__m256i)(b))
#elif VECTOR_BYTES == 32
#define LOWER(a, b) (Labels) _mm256_min_epi32((__m256i)(a), (__m256i)(b))
#elif defined(TEXTSIM_X86) && LABEL_BITS == 16
#define LOWER(a, b) (Labels) _mm_min_epi16((__m128i)(a), (__m128i)(b))
#else
#define LOWER(a, b) ((a) ^ (((a) ^ (b)) & ((b) < (a))))
#endif

VECTOR_TARGET static void COMB_BLOCK(const SeaweedBlock *block) {
#if VECTOR_BYTES == 4
    typedef Label Labels, Unaligned;
#define ALL_BITS(test) (-(test))
#else
    typedef Label Labels __attribute__((vector_size(VECTOR_BYTES), may_alias));
    typedef Label Unaligned __attribute__((vector_size(VECTOR_BYTES), aligned(2), may_alias));
#define ALL_BITS(test) (test)
#endif
    enum { LANES = sizeof(Labels) / sizeof(Label), SHORTEST_RUN = 4 };
    const int rows = block->rows, columns = block->columns;
    const int run = MOST((columns + LANES - 1) / LANES, SHORTEST_RUN), used = (columns + run - 1) / run;
    const int64_t stop = block->stop;
    const Labels zero = {0};
    Label needle[BLOCK_ROWS + 2 * LANES], across[BLOCK_ROWS + 2 * LANES]; /* from the last row to the first */
    Labels haystack[BLOCK_COLUMNS / LANES], down[BLOCK_COLUMNS / LANES];

    /* The padding matches nothing, and its labels are such that all seaweeds cross it. */
    for (int at = 0; at <= LANES + rows; at += LANES + rows)
        *(Unaligned *)(needle + at) = zero - 1, *(Unaligned *)(across + at) = zero + LOWEST_LABEL;
    for (int k = 0; k < run; k++) haystack[k] = zero - 2, down[k] = zero - 1;
    for (int i = 0; i < rows; i++) {
        needle[LANES + rows - 1 - i] = (Label)block->needle[i];
        across[LANES + rows - 1 - i] = (Label)MOST(block->across[i] - stop, LOWEST_LABEL);
    }
    for (int lane = 0, j = 0; lane < used; lane++) {
        for (int k = 0; k < run && j < columns; k++, j++) {
            ((Label *)(haystack + k))[lane] = (Label)block->haystack[j];
            ((Label *)(down + k))[lane] = (Label)MOST(block->down[j] - stop, LOWEST_LABEL);
        }
    }

    for (int at = LANES + rows - 1; at > LANES - used; at--) {
        const Labels a = *(Unaligned *)(needle + at);
        Labels h = *(Unaligned *)(across + at);
        for (int k = 0; k < run; k++) {
            const Labels v = down[k], raised = h | ALL_BITS(a == haystack[k]), right = LOWER(v, raised);
            down[k] = h ^ v ^ right, h = right;
        }
        *(Unaligned *)(across + at) = h;
    }

    for (int i = 0; i < rows; i++) block->across[i] = (int32_t)(across[LANES + rows - 1 - i] + stop);
    for (int lane = 0, j = 0; lane < used; lane++)
        for (int k = 0; k < run && j < columns; k++, j++)
            block->down[j] = (int32_t)(((Label *)(down + k))[lane] + stop);
}

#undef ALL_BITS
#undef LOWER
#undef COMB_BLOCK
#undef LOWEST_LABEL
#undef Label
#undef LABEL_BITS
