// Small Fourier transforms in registers. Sizes and signs are compile-time constants wherever
// these are used, so the loops unroll and the sines fold into constants.
#ifndef ONN_BACKEND_CPU_BUTTERFLIES_H
#define ONN_BACKEND_CPU_BUTTERFLIES_H

#include "backend/cpu/kernels/vector.h"
#include "base/numeric.h"

#include <stdbool.h>

enum { FORWARD = -1, INVERSE = 1, MAX_FACTOR = 7 };

INLINE float turn_cosine(int part, int whole) {
    return (float)__builtin_cos(2 * PI * part / whole);
}

INLINE float turn_sine(int part, int whole) {
    return (float)__builtin_sin(2 * PI * part / whole);
}

// a + i * factor * b
INLINE ComplexVec add_turned(ComplexVec a, float factor, ComplexVec b) {
    return (ComplexVec){a.re - factor * b.im, a.im + factor * b.re};
}

INLINE ComplexVec add_scaled(ComplexVec a, float factor, ComplexVec b) {
    return (ComplexVec){a.re + factor * b.re, a.im + factor * b.im};
}

INLINE void odd_dft(int size, int sign, ComplexVec *x) {
    ComplexVec sums[MAX_FACTOR], differences[MAX_FACTOR];
    const ComplexVec first = x[0];
    UNROLLED for (int j = 1; j <= size / 2; j++) {
        sums[j] = complex_add(x[j], x[size - j]);
        differences[j] = complex_subtract(x[j], x[size - j]);
        x[0] = complex_add(x[0], sums[j]);
    }
    UNROLLED for (int k = 1; k <= size / 2; k++) {
        const float sine = turn_sine(k, size);
        ComplexVec even = add_scaled(first, turn_cosine(k, size), sums[1]);
        ComplexVec odd =
            differences[1]; // in units of `sine`, which the last step then applies for free
        UNROLLED for (int j = 2; j <= size / 2; j++) {
            even = add_scaled(even, turn_cosine(MIN(j * k % size, size - j * k % size), size),
                              sums[j]);
            const int part = j * k % size;
            odd = add_scaled(
                odd,
                (2 * part < size ? turn_sine(part, size) : -turn_sine(size - part, size)) / sine,
                differences[j]);
        }
        x[k] = add_turned(even, (float)sign * sine, odd);
        x[size - k] = add_turned(even, (float)-sign * sine, odd);
    }
}

// Sizes 1, 2, 3, 4, 5 and 7, in place and in natural order.
INLINE void small_dft(int size, int sign, ComplexVec *x) {
    if (size == 2) {
        const ComplexVec first = x[0];
        x[0] = complex_add(first, x[1]);
        x[1] = complex_subtract(first, x[1]);
    } else if (size == 4) {
        const ComplexVec a = complex_add(x[0], x[2]), b = complex_subtract(x[0], x[2]);
        const ComplexVec c = complex_add(x[1], x[3]), d = complex_subtract(x[1], x[3]);
        x[0] = complex_add(a, c);
        x[1] = add_turned(b, (float)sign, d);
        x[2] = complex_subtract(a, c);
        x[3] = add_turned(b, (float)-sign, d);
    } else if (size > 1) {
        odd_dft(size, sign, x);
    }
}

// A radix is `outer` x `inner`: first `inner` transforms of size `outer`, then the other way.
// Coprime factors use the prime-factor index maps, which need no twiddles between the two.
typedef struct {
    int outer, inner;
} Radix;

INLINE int radix_size(Radix radix) {
    return radix.outer * radix.inner;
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

// The first half of a forward transform. It leaves rows of `inner` points still to transform.
INLINE void from_time(Radix radix, const ComplexVec *time, ComplexVec *rows) {
    UNROLLED for (int b = 0; b < radix.inner; b++) {
        ComplexVec column[MAX_FACTOR];
        UNROLLED for (int a = 0; a < radix.outer; a++) {
            column[a] = time[time_index(radix, a, b)];
        }
        small_dft(radix.outer, FORWARD, column);
        UNROLLED for (int a = 0; a < radix.outer; a++) {
            rows[a * radix.inner + b] = inner_twiddle(radix, FORWARD, a, b, column[a]);
        }
    }
}

// The second half of an inverse transform.
INLINE void to_time(Radix radix, const ComplexVec *rows, ComplexVec *time) {
    UNROLLED for (int b = 0; b < radix.inner; b++) {
        ComplexVec column[MAX_FACTOR];
        UNROLLED for (int a = 0; a < radix.outer; a++) {
            column[a] = inner_twiddle(radix, INVERSE, a, b, rows[a * radix.inner + b]);
        }
        small_dft(radix.outer, INVERSE, column);
        UNROLLED for (int a = 0; a < radix.outer; a++) {
            time[time_index(radix, a, b)] = column[a];
        }
    }
}

#endif
