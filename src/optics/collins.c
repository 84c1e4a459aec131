// A plane wave leaves an ABCD system as a chirp, and a sample's response is the integral of those
// over its band. That is a Fresnel integral: the ray from the sample to the point, if the band
// holds it, and a wave from each edge of the band. Written so, it stays finite where the system
// images (B = 0) and where it focuses (A = 0).
#include "optics/collins.h"

#include "base/numeric.h"
#include "optics/resample.h"

#include <cblas.h>
#include <cerf.h>
#include <stdlib.h>
#include <string.h>

constexpr double LEAST_MAGNIFICATION = 1e-9;
// Below this, the ray's phase keeps more digits when it is divided by B than by A.
constexpr double SMALL_MAGNIFICATION = 1e-3;
// In square samples. With less, the system images.
constexpr double LEAST_DEFOCUS = 1e-9;

// Lengths in samples, so that a ray's slope is its frequency in cycles a sample.
typedef struct {
    double a, b, c, d;
    // An edge's wave comes from the tail of the sample's sinc, which is faded out over this range
    // of distances. Near a focus, tails from far outside the grid would otherwise arrive as fine
    // ripples.
    Fade tail;
} Scaled;

static Scaled scaled_system(const Collins *collins) {
    const RaySystem *system = &collins->system;
    const double unit = square(collins->spacing) / collins->wavelength;
    Scaled scaled = {.a = system->a,
                     .b = system->b / unit,
                     .c = system->c * unit,
                     .d = system->d,
                     .tail = {.start = collins->inputs + 8, .end = 1.5 * collins->inputs + 16}};
    if (fabs(scaled.a) < LEAST_MAGNIFICATION) {
        scaled.a = LEAST_MAGNIFICATION;
        scaled.c = (scaled.a * scaled.d - 1) / scaled.b;
    }
    return scaled;
}

static double complex half_turns(double count) {
    return cexp(I * PI * count);
}

static double complex response(const Scaled *s, double from, double to) {
    const double defocus = s->b / s->a, offset = to / s->a - from;
    const double chirp = s->c * square(to) / s->a;
    if (fabs(defocus) < LEAST_DEFOCUS)
        return half_turns(chirp) * sinc(offset) * fade_at(s->tail, fabs(offset)) / csqrt(s->a);
    const double ray_frequency = offset / defocus;
    const double complex root = csqrt(I * PI * defocus);
    double complex sum = 0;
    if (ray_frequency > -0.5 && ray_frequency <= 0.5)
        sum = half_turns(fabs(s->a) > SMALL_MAGNIFICATION
                             ? chirp + square(offset) / defocus
                             : (s->a * square(from) - 2 * from * to + s->d * square(to)) / s->b);
    for (int side = -1; side <= 1; side += 2) {
        const double beyond = 0.5 * side - ray_frequency;
        const double share = fade_at(s->tail, fabs(beyond * defocus));
        if (share > 0)
            sum -= (beyond >= 0 ? side : -side) * share / 2 *
                   half_turns(chirp + side * offset - defocus / 4) *
                   w_of_z(I * root * fabs(beyond));
    }
    return sum * sqrt(PI) / (root * csqrt(s->a));
}

static bool apply_fade(Context *context, const Collins *collins, int count,
                       double complex *matrix) {
    SCOPED_ARENA(scratch, context);
    const int size = collins->inputs;
    double complex *taps = NEW(&scratch, double complex, size);
    double complex *filter = NEW(&scratch, double complex, (size_t)size *size);
    double complex *unfaded = NEW(&scratch, double complex, (size_t)count *size);
    TRY(taps && filter && unfaded);
    const Gap none = {.wavelength = 1, .spacing = 1, .fade = collins->fade};
    TRY(gap_add_fresnel_taps(context, &none, 0, size, taps));
    for (int i = 0; i < size; i++)
        for (int j = 0; j < size; j++)
            filter[(size_t)i * size + j] = taps[abs(i - j)];
    memcpy(unfaded, matrix, sizeof *matrix * count * size);
    cblas_zgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, count, size, size, &(double complex){1},
                unfaded, size, filter, size, &(double complex){}, matrix, size);
    return true;
}

bool collins_matrix(Context *context, const Collins *collins, int count, const double *positions,
                    double complex *matrix) {
    const Scaled scaled = scaled_system(collins);
    const Ray offset = collins->system.offset;
    const int inputs = collins->inputs;
#pragma omp parallel for num_threads(context->threads)
    for (int j = 0; j < count; j++) {
        const double delay =
            collins->system.delay + offset.slope * (positions[j] - offset.height / 2);
        const double complex tilt = half_turns(2 * delay / collins->wavelength);
        const double to = (positions[j] - offset.height) / collins->spacing;
        for (int i = 0; i < inputs; i++)
            matrix[(size_t)j * inputs + i] = tilt * response(&scaled, i - (inputs - 1) / 2.0, to);
    }
    return collins->fade.end <= 0 || apply_fade(context, collins, count, matrix);
}

bool collins_band_limited(Context *context, const Collins *collins, int count, double spacing,
                          int finer, double complex *matrix) {
    SCOPED_ARENA(scratch, context);
    const int points = count * finer, width = 2 * collins->inputs;
    double *positions = NEW(&scratch, double, points);
    TRY(positions);
    for (int k = 0; k < points; k++)
        positions[k] = (k - (points - 1) / 2.0) * spacing / finer;
    if (finer == 1)
        return collins_matrix(context, collins, count, positions, matrix);
    double complex *fine = NEW(&scratch, double complex, (size_t)points * collins->inputs);
    double *filter = NEW(&scratch, double, (size_t)count *points);
    TRY(fine && filter);
    TRY(collins_matrix(context, collins, points, positions, fine));
    for (int j = 0; j < count; j++)
        for (int k = 0; k < points; k++)
            filter[(size_t)j * points + k] =
                sinc(j - (count - 1) / 2.0 - positions[k] / spacing) / finer;
    // A real matrix times a complex one is a real product with twice the columns.
    cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, count, width, points, 1, filter, points,
                (const double *)fine, width, 0, (double *)matrix, width);
    return true;
}
