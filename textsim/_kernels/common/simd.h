/* Which vector instructions this process uses.
 *
 * A vector loop is written once in GNU vector extensions and included once per width. The wide copies are
 * compiled for AVX2 or AVX-512 function by function, so the binary still runs on any processor of its architecture.
 */
#ifndef TEXTSIM_SIMD_H
#define TEXTSIM_SIMD_H

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#if defined(__GNUC__) && __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__
#define TEXTSIM_VECTORS 1
#define HAS_VECTORS 1 /* for Cython, which has no #ifdef */
#define TEXTSIM_PREFETCH(address) __builtin_prefetch(address)
#else
#define HAS_VECTORS 0
#define TEXTSIM_PREFETCH(address) ((void)0)
#endif

#if defined(TEXTSIM_VECTORS) && defined(__x86_64__)
#define TEXTSIM_X86 1
#define TEXTSIM_TARGET_256 __attribute__((target("avx2,fma,bmi,bmi2,popcnt")))
/* The parts of AVX-512 that Ice Lake, Zen 4 and their successors have. Earlier processors slow down for it. */
#define TEXTSIM_TARGET_512                                                                              \
    __attribute__((target("avx2,fma,bmi,bmi2,popcnt,avx512f,avx512bw,avx512dq,avx512vl,avx512vbmi," \
                          "avx512vbmi2,avx512vnni,avx512vpopcntdq,avx512bitalg")))
#include <cpuid.h>
#include <immintrin.h>
#endif

#ifdef __GNUC__
#define ALWAYS_INLINE static inline __attribute__((always_inline))
#define UNROLLED _Pragma("GCC unroll 16")
/* The position of the lowest set bit; bits is not 0. */
static inline int lowest_bit(uint64_t bits) { return __builtin_ctzll(bits); }
#else
#define ALWAYS_INLINE static inline
static inline int lowest_bit(uint64_t bits) {
    int position = 0;
    while (!(bits >> position & 1)) position++;
    return position;
}
#endif

/* A shuffle: picks elements of two vectors by their index in the two together. */
#if defined(__clang__) || __GNUC__ >= 12
#define PICK(a, b, ...) __builtin_shufflevector(a, b, __VA_ARGS__)
#else
#define PICK(a, b, ...) __builtin_shuffle(a, b, (__typeof__(a)){__VA_ARGS__})
#endif

enum { SIMD_SCALAR = 0, SIMD_128 = 1, SIMD_256 = 2, SIMD_512 = 3 };

static int detected_level = SIMD_SCALAR;
static inline int widest_level(void) { return detected_level; }
/* The level of the loops that have no 512-bit copy, which are most. */
static inline int simd_level(void) { return detected_level < SIMD_256 ? detected_level : SIMD_256; }

#ifdef TEXTSIM_X86
static inline int has_all(unsigned bits, unsigned wanted) { return (bits & wanted) == wanted; }

/* Asks the processor itself: __builtin_cpu_supports needs a runtime library that not every compiler has on Windows. */
static inline int processor_level(void) {
    enum { SAVES_YMM = 0x06, SAVES_ZMM = 0xe6 }; /* bits of XCR0: the registers that the system saves for a thread */
    unsigned a, b, c, d, saved;
    if (!__get_cpuid(1, &a, &b, &c, &d) || !has_all(c, bit_OSXSAVE | bit_AVX | bit_FMA | bit_POPCNT)) return SIMD_128;
    __asm__ volatile("xgetbv" : "=a"(saved), "=d"(d) : "c"(0));
    if (!has_all(saved, SAVES_YMM) || !__get_cpuid_count(7, 0, &a, &b, &c, &d)) return SIMD_128;
    if (!has_all(b, bit_AVX2 | bit_BMI | bit_BMI2)) return SIMD_128;
    if (!has_all(saved, SAVES_ZMM) || !has_all(b, bit_AVX512F | bit_AVX512BW | bit_AVX512DQ | bit_AVX512VL) ||
        !has_all(c, bit_AVX512VBMI | bit_AVX512VBMI2 | bit_AVX512VNNI | bit_AVX512VPOPCNTDQ | bit_AVX512BITALG))
        return SIMD_256;
    return SIMD_512;
}
#endif

#ifdef TEXTSIM_VECTORS
/* Runs when an extension is loaded, and finds the widest level that the processor and TEXTSIM_SIMD allow. */
__attribute__((constructor)) static void detect_level(void) {
    const char *cap = getenv("TEXTSIM_SIMD");
    if (cap && strcmp(cap, "scalar") == 0) return;
    detected_level = SIMD_128;
    if (cap && strcmp(cap, "128") == 0) return;
#ifdef TEXTSIM_X86
    detected_level = processor_level();
    if (detected_level == SIMD_512 && cap && strcmp(cap, "256") == 0) detected_level = SIMD_256;
#endif
}
#endif

#define LEAST(a, b) ((a) < (b) ? (a) : (b))
#define MOST(a, b) ((a) > (b) ? (a) : (b))

#endif
