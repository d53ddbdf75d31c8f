/* Which vector instructions this process uses.
 *
 * A vector loop is written once in GNU vector extensions and included once per width. The 256-bit copy is
 * compiled for AVX2 function by function, so the binary still runs on any processor of its architecture.
 */
#ifndef TEXTSIM_SIMD_H
#define TEXTSIM_SIMD_H

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#if defined(__GNUC__) && __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__
#define TEXTSIM_VECTORS 1
#define TEXTSIM_PREFETCH(address) __builtin_prefetch(address)
#else
#define TEXTSIM_PREFETCH(address) ((void)0)
#endif

#if defined(TEXTSIM_VECTORS) && defined(__x86_64__)
#define TEXTSIM_X86 1
#define TEXTSIM_TARGET_256 __attribute__((target("avx2,fma,bmi,bmi2,popcnt")))
#include <immintrin.h>
#endif

#ifdef __GNUC__
#define ALWAYS_INLINE static inline __attribute__((always_inline))
#define UNROLLED _Pragma("GCC unroll 16")
#else
#define ALWAYS_INLINE static inline
#endif

/* A shuffle: picks elements of two vectors by their index in the two together. */
#if defined(__clang__) || __GNUC__ >= 12
#define PICK(a, b, ...) __builtin_shufflevector(a, b, __VA_ARGS__)
#else
#define PICK(a, b, ...) __builtin_shuffle(a, b, (__typeof__(a)){__VA_ARGS__})
#endif

enum { SIMD_SCALAR = 0, SIMD_128 = 1, SIMD_256 = 2 };

/* The widest level that the processor and TEXTSIM_SIMD allow. */
static inline int detect_simd(void) {
    int level = SIMD_SCALAR;
    const char *cap = getenv("TEXTSIM_SIMD");
#ifdef TEXTSIM_VECTORS
    level = SIMD_128;
#endif
#ifdef TEXTSIM_X86
    /* The built-in also asks xgetbv whether the system saves the wide registers. */
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") && __builtin_cpu_supports("bmi2"))
        level = SIMD_256;
#endif
    if (cap && strcmp(cap, "scalar") == 0) return SIMD_SCALAR;
    if (cap && strcmp(cap, "128") == 0 && level > SIMD_128) return SIMD_128;
    return level;
}

/* The same, detected only once. */
static inline int simd_level(void) {
    static int known = -1; /* threads that race here store the same value */
    return known < 0 ? known = detect_simd() : known;
}

#ifdef __GNUC__
static inline int count_bits(uint64_t bits) { return __builtin_popcountll(bits); }
/* The position of the lowest set bit; bits is not 0. */
static inline int lowest_bit(uint64_t bits) { return __builtin_ctzll(bits); }
#else
static inline int count_bits(uint64_t bits) {
    int count = 0;
    for (; bits; bits &= bits - 1) count++;
    return count;
}
static inline int lowest_bit(uint64_t bits) { return count_bits(~bits & (bits - 1)); }
#endif

#endif
