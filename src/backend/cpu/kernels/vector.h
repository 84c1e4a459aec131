// The vector type of the instruction set being compiled. Only kernel sources include this.
#ifndef ONN_BACKEND_CPU_VECTOR_H
#define ONN_BACKEND_CPU_VECTOR_H

#include <string.h>
#ifdef __AVX2__
#include <immintrin.h>
#endif

#if defined(__AVX512F__)
#define LANES 16
#define KERNEL_NAME(name) name##_avx512
#define EACH_LANE_QUAD(f) f(0), f(4), f(8), f(12)
#elif defined(__AVX2__)
#define LANES 8
#define KERNEL_NAME(name) name##_avx2
#define EACH_LANE_QUAD(f) f(0), f(4)
#else
#define LANES 4
#define KERNEL_NAME(name) name##_generic
#define EACH_LANE_QUAD(f) f(0)
#endif

#if defined(__x86_64__) && LANES < 16
#define VECTOR_REGISTERS 16
#else
#define VECTOR_REGISTERS 32
#endif

#define INLINE static inline __attribute__((always_inline))
#ifndef __clang__
#define UNROLLED _Pragma("GCC unroll 64")
#elif __has_feature(address_sanitizer) // unrolled, it would take many minutes to build
#define UNROLLED
#else // Clang would apply a count before inlining, when the bounds are not yet known
#define UNROLLED _Pragma("clang loop unroll(full)")
#endif

typedef float Vec __attribute__((vector_size(4 * LANES), may_alias));
typedef int IntVec __attribute__((vector_size(4 * LANES), may_alias));

typedef unsigned BitsVec __attribute__((vector_size(4 * LANES)));

typedef struct {
    Vec re, im;
} ComplexVec;

INLINE Vec splat(float value) {
    return value - (Vec){};
}

#define LANE_NUMBERS(q) (q), (q) + 1, (q) + 2, (q) + 3
INLINE IntVec lane_numbers() {
    return (IntVec){EACH_LANE_QUAD(LANE_NUMBERS)};
}

// `condition` is the result of a vector comparison.
INLINE Vec choose(IntVec condition, Vec if_true, Vec if_false) {
    return (Vec)((condition & (IntVec)if_true) | (~condition & (IntVec)if_false));
}

// Lane i takes value[lanes[i]].
INLINE Vec permute(Vec value, IntVec lanes) {
#if LANES == 16
    return _mm512_permutexvar_ps((__m512i)lanes, value);
#elif LANES == 8
    return _mm256_permutevar8x32_ps(value, (__m256i)lanes);
#else
    return (Vec){value[lanes[0]], value[lanes[1]], value[lanes[2]], value[lanes[3]]};
#endif
}

// The first `count` floats, at any alignment; other lanes are zero.
INLINE Vec load_part(const float *source, size_t count) {
    Vec value = {};
    if (count >= LANES)
        memcpy(&value, source, sizeof value);
    else
#if LANES == 16
        value = _mm512_maskz_loadu_ps((__mmask16)((1U << count) - 1), source);
#elif LANES == 8
        value = _mm256_maskload_ps(source, (__m256i)(lane_numbers() < (int)count));
#else
        memcpy(&value, source, count * sizeof(float));
#endif
    return value;
}

INLINE void store_part(float *target, Vec value, size_t count) {
    if (count >= LANES)
        memcpy(target, &value, sizeof value);
    else
#if LANES == 16
        _mm512_mask_storeu_ps(target, (__mmask16)((1U << count) - 1), value);
#elif LANES == 8
        _mm256_maskstore_ps(target, (__m256i)(lane_numbers() < (int)count), value);
#else
        memcpy(target, &value, count * sizeof(float));
#endif
}

// Written out, since GCC otherwise rewrites c - (a b - d) and then computes both signs of a sum.
#if LANES == 16
#define FUSED(name, a, b, c, plain) _mm512_##name##_ps(a, b, c)
#elif LANES == 8
#define FUSED(name, a, b, c, plain) _mm256_##name##_ps(a, b, c)
#else
#define FUSED(name, a, b, c, plain) (plain)
#endif

INLINE Vec plus_product(Vec start, Vec a, Vec b) {
    return FUSED(fmadd, a, b, start, start + a * b);
}

INLINE Vec product_minus(Vec a, Vec b, Vec end) {
    return FUSED(fmsub, a, b, end, a * b - end);
}

INLINE Vec minus_product(Vec start, Vec a, Vec b) {
    return FUSED(fnmadd, a, b, start, start - a * b);
}

INLINE ComplexVec complex_add(ComplexVec a, ComplexVec b) {
    return (ComplexVec){a.re + b.re, a.im + b.im};
}

INLINE ComplexVec complex_subtract(ComplexVec a, ComplexVec b) {
    return (ComplexVec){a.re - b.re, a.im - b.im};
}

INLINE ComplexVec complex_multiply(ComplexVec a, ComplexVec b) {
    return (ComplexVec){minus_product(a.re * b.re, a.im, b.im),
                        plus_product(a.re * b.im, a.im, b.re)};
}

INLINE ComplexVec times_conjugate(ComplexVec a, ComplexVec b) {
    return (ComplexVec){plus_product(a.re * b.re, a.im, b.im),
                        minus_product(a.im * b.re, a.re, b.im)};
}

// One (re, im) pair in every lane.
INLINE ComplexVec splat_pair(const float *pair) {
    return (ComplexVec){splat(pair[0]), splat(pair[1])};
}

INLINE ComplexVec complex_scale(ComplexVec a, float re, float im) {
    return complex_multiply(a, (ComplexVec){splat(re), splat(im)});
}

#define LOW_SINGLES(q) (q), (q) + LANES, (q) + 1, (q) + 1 + LANES
#define HIGH_SINGLES(q) (q) + 2, (q) + 2 + LANES, (q) + 3, (q) + 3 + LANES
#define LOW_PAIRS(q) (q), (q) + 1, (q) + LANES, (q) + 1 + LANES
#define HIGH_PAIRS(q) (q) + 2, (q) + 3, (q) + 2 + LANES, (q) + 3 + LANES
#define EVEN_QUADS(q) 2 * (q), 2 * (q) + 1, 2 * (q) + 2, 2 * (q) + 3
#define ODD_QUADS(q) 2 * (q) + 4, 2 * (q) + 5, 2 * (q) + 6, 2 * (q) + 7
#define SHUFFLE(a, b, pattern) __builtin_shufflevector(a, b, EACH_LANE_QUAD(pattern))

#define EVENS(q) 2 * (q), 2 * (q) + 2, 2 * (q) + 4, 2 * (q) + 6
#define ODDS(q) 2 * (q) + 1, 2 * (q) + 3, 2 * (q) + 5, 2 * (q) + 7

// The first `count` pairs of (re, im); other lanes are zero.
INLINE ComplexVec load_pairs(const float *source, size_t count) {
    const Vec low = load_part(source, 2 * count),
              high = 2 * count > LANES ? load_part(source + LANES, 2 * count - LANES) : splat(0);
    return (ComplexVec){SHUFFLE(low, high, EVENS), SHUFFLE(low, high, ODDS)};
}

// Transposes 4x4 blocks within each group of four lanes, then the blocks themselves.
INLINE void transpose(Vec rows[LANES]) {
    UNROLLED for (int i = 0; i < LANES; i += 4) {
        const Vec a = SHUFFLE(rows[i], rows[i + 1], LOW_SINGLES);
        const Vec b = SHUFFLE(rows[i], rows[i + 1], HIGH_SINGLES);
        const Vec c = SHUFFLE(rows[i + 2], rows[i + 3], LOW_SINGLES);
        const Vec d = SHUFFLE(rows[i + 2], rows[i + 3], HIGH_SINGLES);
        rows[i] = SHUFFLE(a, c, LOW_PAIRS);
        rows[i + 1] = SHUFFLE(a, c, HIGH_PAIRS);
        rows[i + 2] = SHUFFLE(b, d, LOW_PAIRS);
        rows[i + 3] = SHUFFLE(b, d, HIGH_PAIRS);
    }
    UNROLLED for (int span = 4; span < LANES; span *= 2) {
        UNROLLED for (int pair = 0; pair < LANES / 2; pair++) {
            const int i = pair / span * 2 * span + pair % span;
            const Vec even = SHUFFLE(rows[i], rows[i + span], EVEN_QUADS);
            rows[i + span] = SHUFFLE(rows[i], rows[i + span], ODD_QUADS);
            rows[i] = even;
        }
    }
}

#endif
