/* Includes the file named by VECTOR_LOOPS once per vector width: 128 and 256 bits, and 512 too if
 * VECTOR_LOOPS_512 is defined, which is for loops that gain a fifth by it. That file sees:
 *
 *   VECTOR_BYTES    16, 32 or 64
 *   WIDE(name)      name_128, name_256 or name_512
 *   VECTOR_TARGET   the attribute that each of its functions needs
 *   BYTE_MASK(v)    the top bit of each byte of a comparison's result, as an integer of 32 bits, or 64 at 512
 *
 * A .pxd file declares such a function under one of these C names, which pick a copy for each call:
 *
 *   WIDEST(name)         the copy for simd_level(), which may be a plain name_scalar
 *   WIDEST_VECTOR(name)  the same, for a function that has no plain copy and is not called at that level
 *   WIDEST_512(name), WIDEST_VECTOR_512(name)  those two for widest_level(), if there is a 512-bit copy
 *   ALWAYS_128(name)     name_128, for a function that must be inlined; not called unless HAS_VECTORS
 */
#include "common/simd.h"

#ifndef WIDEST
#ifdef TEXTSIM_VECTORS
#define WIDEST(name) (simd_level() == SIMD_SCALAR ? name##_scalar : WIDEST_VECTOR(name))
#define ALWAYS_128(name) name##_128
#else
#define WIDEST(name) name##_scalar
#define WIDEST_VECTOR(name) NEVER_CALLED
#define ALWAYS_128(name) NEVER_CALLED
#define NEVER_CALLED(...) (abort(), 0)
#endif

#if defined(TEXTSIM_X86)
#define WIDEST_VECTOR(name) (simd_level() == SIMD_256 ? name##_256 : name##_128)
#define OR_512(name, narrower) (widest_level() == SIMD_512 ? name##_512 : narrower)
#define BYTE_MASK_128(v) ((uint32_t)_mm_movemask_epi8((__m128i)(v)))
#elif defined(TEXTSIM_VECTORS)
#define WIDEST_VECTOR(name) name##_128
typedef uint64_t vector_halves __attribute__((vector_size(16)));
static inline uint32_t gather_top_bits(vector_halves bytes) {
    vector_halves packed = ((bytes & 0x8080808080808080u) * 0x0002040810204081u) >> 56;
    return (uint32_t)(packed[0] | packed[1] << 8);
}
#define BYTE_MASK_128(v) gather_top_bits((vector_halves)(v))
#endif

#ifndef TEXTSIM_X86
#define OR_512(name, narrower) narrower
#endif
#define WIDEST_512(name) OR_512(name, WIDEST(name))
#define WIDEST_VECTOR_512(name) OR_512(name, WIDEST_VECTOR(name))
#endif

#ifdef TEXTSIM_VECTORS
#define VECTOR_BYTES 16
#define WIDE(name) name##_128
#define VECTOR_TARGET
#define BYTE_MASK(v) BYTE_MASK_128(v)
#include VECTOR_LOOPS
#undef VECTOR_BYTES
#undef WIDE
#undef VECTOR_TARGET
#undef BYTE_MASK
#endif

#ifdef TEXTSIM_X86
#define VECTOR_BYTES 32
#define WIDE(name) name##_256
#define VECTOR_TARGET TEXTSIM_TARGET_256
#define BYTE_MASK(v) ((uint32_t)_mm256_movemask_epi8((__m256i)(v)))
#include VECTOR_LOOPS
#undef VECTOR_BYTES
#undef WIDE
#undef VECTOR_TARGET
#undef BYTE_MASK
#endif

#if defined(TEXTSIM_X86) && defined(VECTOR_LOOPS_512)
#define VECTOR_BYTES 64
#define WIDE(name) name##_512
#define VECTOR_TARGET TEXTSIM_TARGET_512
#define BYTE_MASK(v) ((uint64_t)_mm512_movepi8_mask((__m512i)(v)))
#include VECTOR_LOOPS
#undef VECTOR_BYTES
#undef WIDE
#undef VECTOR_TARGET
#undef BYTE_MASK
#endif

#undef VECTOR_LOOPS
#undef VECTOR_LOOPS_512
