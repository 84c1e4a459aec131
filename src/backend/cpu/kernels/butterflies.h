// Small Fourier transforms in registers. Sizes and signs are compile-time constants wherever
// these are used, so the loops unroll and the sines fold into constants.
#ifndef ONN_BACKEND_CPU_BUTTERFLIES_H
#define ONN_BACKEND_CPU_BUTTERFLIES_H

#include "backend/cpu/kernels/vector.h"
#include "base/numeric.h"

enum { FORWARD = -1, INVERSE = 1, MAX_FACTOR = 7, POINTS_IN_REGISTERS = 12 };

INLINE float turn_cosine(int part, int whole) {
    return (float)__builtin_cos(2 * PI * part / whole);
}

INLINE float turn_sine(int part, int whole) {
    return (float)__builtin_sin(2 * PI * part / whole);
}

// a + factor * b, for a constant factor. Both signs share one register.
INLINE Vec add_multiple(Vec a, float factor, Vec b) {
    if (factor == 1 || factor == -1)
        return a + factor * b;
    return factor > 0 ? plus_product(a, splat(factor), b) : minus_product(a, splat(-factor), b);
}

// a + i * factor * b
INLINE ComplexVec add_turned(ComplexVec a, float factor, ComplexVec b) {
    return (ComplexVec){add_multiple(a.re, -factor, b.im), add_multiple(a.im, factor, b.re)};
}

INLINE ComplexVec add_scaled(ComplexVec a, float factor, ComplexVec b) {
    return (ComplexVec){add_multiple(a.re, factor, b.re), add_multiple(a.im, factor, b.im)};
}

// A small transform begins by putting the sum of each pair of points in the lower one's place, and
// their difference in the other's. In an odd size, point 0 has no partner.
INLINE int partner(int size, int point) {
    return size % 2 ? size - point : point + size / 2;
}

// Takes x as its pairs left it.
INLINE void finish_odd_dft(int size, int sign, ComplexVec *x) {
    ComplexVec sums[MAX_FACTOR], differences[MAX_FACTOR];
    const ComplexVec first = x[0];
    UNROLLED for (int j = 1; j <= size / 2; j++) {
        sums[j] = x[j];
        differences[j] = x[size - j];
        x[0] = complex_add(x[0], sums[j]);
    }
    UNROLLED for (int k = 1; k <= size / 2; k++) {
        const float sine = turn_sine(k, size);
        ComplexVec even = add_scaled(first, turn_cosine(k, size), sums[1]);
        // In units of `sine`, which the last step then applies for free.
        ComplexVec odd = differences[1];
        UNROLLED for (int j = 2; j <= size / 2; j++) {
            const int part = j * k % size, nearest = MIN(part, size - part);
            even = add_scaled(even, turn_cosine(nearest, size), sums[j]);
            odd = add_scaled(odd, turn_sine(nearest, size) / (part == nearest ? sine : -sine),
                             differences[j]);
        }
        x[k] = add_turned(even, (float)sign * sine, odd);
        x[size - k] = add_turned(even, (float)-sign * sine, odd);
    }
}

INLINE void finish_dft(int size, int sign, ComplexVec *x) {
    if (size == 4) {
        const ComplexVec a = x[0], b = x[2], c = x[1], d = x[3];
        x[0] = complex_add(a, c);
        x[1] = add_turned(b, (float)sign, d);
        x[2] = complex_subtract(a, c);
        x[3] = add_turned(b, (float)-sign, d);
    } else if (size > 2) {
        finish_odd_dft(size, sign, x);
    }
}

// Sizes 1, 2, 3, 4, 5 and 7, in place and in natural order.
INLINE void small_dft(int size, int sign, ComplexVec *x) {
    UNROLLED for (int j = size % 2; j < (size + 1) / 2; j++) {
        const ComplexVec low = x[j], high = x[partner(size, j)];
        x[j] = complex_add(low, high);
        x[partner(size, j)] = complex_subtract(low, high);
    }
    finish_dft(size, sign, x);
}

// The inverse transform of x times the conjugates of `factors`, less the first if `spares_first`.
// A pair's second product is fused into its sum, from which its difference then follows.
INLINE void inverse_of_products(int size, const ComplexVec *factors, bool spares_first,
                                ComplexVec *x) {
    UNROLLED for (int j = spares_first; j < (size + 1) / 2; j++) {
        x[j] = times_conjugate(x[j], factors[j]);
    }
    UNROLLED for (int j = size % 2; j < (size + 1) / 2; j++) {
        const ComplexVec low = x[j], high = x[partner(size, j)], by = factors[partner(size, j)];
        x[j].re = plus_product(plus_product(low.re, high.re, by.re), high.im, by.im);
        x[j].im = minus_product(plus_product(low.im, high.im, by.re), high.re, by.im);
        x[partner(size, j)] = (ComplexVec){product_minus(splat(2), low.re, x[j].re),
                                           product_minus(splat(2), low.im, x[j].im)};
    }
    finish_dft(size, INVERSE, x);
}

// A radix is `outer` x `inner`: first `inner` transforms of size `outer`, then the other way.
// Coprime factors use the prime-factor index maps, which need no twiddles between the two.
typedef struct {
    int outer, inner;
} Radix;

INLINE int radix_size(Radix radix) {
    return radix.outer * radix.inner;
}

// A radix too large for the registers works in memory, one small transform after another. Left
// alone, the compiler interleaves them, and spills far more.
INLINE bool works_in_memory(Radix radix) {
    return radix_size(radix) > POINTS_IN_REGISTERS;
}

INLINE void settle(Radix radix) {
    if (works_in_memory(radix))
        __asm__ volatile("" ::: "memory");
}

INLINE bool is_coprime(Radix radix) {
    return radix.outer % 2 == 1 || radix.inner % 2 == 1;
}

INLINE int time_index(Radix radix, int a, int b) {
    return is_coprime(radix) ? (a * radix.inner + b * radix.outer) % radix_size(radix)
                             : a * radix.inner + b;
}

INLINE int frequency_index(Radix radix, int a, int b) {
    if (!is_coprime(radix))
        return a + b * radix.outer;
    int index = 0;
    UNROLLED for (int k = 0; k < radix.inner; k++) {
        if ((a + k * radix.outer) % radix.inner == b)
            index = a + k * radix.outer;
    }
    return index;
}

INLINE ComplexVec inner_twiddle(Radix radix, int sign, int a, int b, ComplexVec x) {
    const int whole = radix_size(radix), part = a * b;
    if (is_coprime(radix) || part == 0)
        return x;
    if (4 * part == whole)
        return (ComplexVec){(float)-sign * x.im, (float)sign * x.re};
    return complex_scale(x, turn_cosine(part, whole), (float)sign * turn_sine(part, whole));
}

// The first half of a forward transform, which leaves rows still to transform, or the second half
// of an inverse one. Points keep their places, so `from` may be `to`.
INLINE void transform_columns(Radix radix, int sign, const ComplexVec *from, ComplexVec *to) {
    UNROLLED for (int b = 0; b < radix.inner; b++) {
        ComplexVec column[MAX_FACTOR];
        UNROLLED for (int a = 0; a < radix.outer; a++) {
            const ComplexVec value = from[time_index(radix, a, b)];
            column[a] = sign == INVERSE ? inner_twiddle(radix, sign, a, b, value) : value;
        }
        small_dft(radix.outer, sign, column);
        UNROLLED for (int a = 0; a < radix.outer; a++) {
            to[time_index(radix, a, b)] =
                sign == FORWARD ? inner_twiddle(radix, sign, a, b, column[a]) : column[a];
        }
        settle(radix);
    }
}

#endif
