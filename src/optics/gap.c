// A tap is the integral of the transfer function over the grid's band of frequencies. Open edges
// take that integral by Gauss-Legendre quadrature; a periodic grid takes it on its own frequencies.
#include "optics/gap.h"

#include "base/numeric.h"
#include "optics/band.h"
#include "optics/transfer.h"

#include <cblas.h>
#include <math.h>
#include <string.h>

// The oscillations that one panel can integrate, and that it can interpolate.
enum { INTEGRATED_CYCLES = 26, INTERPOLATED_CYCLES = 12 };
enum { ROWS_AT_ONCE = 128 };

// Within a few samples of the source, the kink at grazing incidence asks for this many.
constexpr double KINK_CYCLES = 400;

// Light flatter than this slope is not resolved: what is missed is about 1e-4 of the peak tap.
constexpr double STEEPEST_SLOPE = 16;
// Past these costs the distance is so long that the analytic response needs no band limit.
constexpr double MOST_PLANE_CYCLES = 2500;
constexpr double MOST_LINE_TERMS = 1e8;
// A faded kernel's tails fall quickly; it is cut this many fade widths past its steepest ray.
constexpr double FADE_TAIL = 1.25;

static double sine_squared(const Gap *gap, double frequency) {
    return square(frequency * gap->wavelength / gap->spacing);
}

// How many samples sideways light of this frequency moves, with `across` on the other axis.
static double walk_off(const Gap *gap, double frequency, double across) {
    double slope = frequency * gap->wavelength / gap->spacing;
    if (gap->exact) {
        const double cosine_squared = 1 - sine_squared(gap, frequency) - sine_squared(gap, across);
        slope = cosine_squared > 0 ? fmin(slope / sqrt(cosine_squared), STEEPEST_SLOPE)
                                   : STEEPEST_SLOPE;
    }
    return slope * fabs(gap->distance) / gap->spacing;
}

// Oscillations of the integrand between zero and the Nyquist frequency.
static double band_cycles(const Gap *gap, int reach) {
    const bool kinked = gap->exact && 2 * sine_squared(gap, 0.5) > 1;
    return fmax((reach + walk_off(gap, 0.5, 0.5)) / 2, kinked ? KINK_CYCLES : 0);
}

double fade_at(Fade fade, double frequency) {
    if (fade.end <= 0 || frequency <= fade.start)
        return 1;
    const double part = (frequency - fade.start) / (fade.end - fade.start);
    return part >= 1 ? 0 : square(cos(PI / 2 * part));
}

static bool gap_band(Arena *arena, const Gap *gap, int axis, int reach, Band *band) {
    if (gap->uniform[axis])
        return band_periodic(arena, 1, band);
    TRY(gap->periodic
            ? band_periodic(arena, gap->size[axis], band)
            : band_of_panels(arena, 1 + (int)(band_cycles(gap, reach) / INTEGRATED_CYCLES), band));
    for (int k = 0; k < band->count; k++)
        band->weight[k] *= fade_at(gap->fade, band->frequency[k]);
    return true;
}

static bool band_edge_misses_grid(const Gap *gap, int reach) {
    return !gap->periodic && walk_off(gap, 0.5, 0) > 2.0 * reach;
}

void gap_point_taps(const Gap *gap, int reach, double complex *taps) {
    const double spread = gap->wavelength * gap->distance / square(gap->spacing);
    for (int offset = 0; offset < reach; offset++)
        taps[offset] = cexp(PI * I * square(offset) / spread) / csqrt(I * spread);
}

bool gap_add_fresnel_taps(Context *context, const Gap *gap, int axis, int reach,
                          double complex *taps) {
    if (!gap->uniform[axis] && band_edge_misses_grid(gap, reach) &&
        band_cycles(gap, reach) * (reach + 64) > MOST_LINE_TERMS) {
        gap_point_taps(gap, reach, taps);
        return true;
    }
    SCOPED_ARENA(scratch, context);
    Band band;
    TRY(gap_band(&scratch, gap, axis, reach, &band));
    double complex *transfer = NEW(&scratch, double complex, band.count);
    TRY(transfer);
    for (int k = 0; k < band.count; k++)
        transfer[k] =
            transfer_fresnel(sine_squared(gap, band.frequency[k]), gap->distance / gap->wavelength);
    band_integrate(context, band, 1, transfer, reach, taps, 1);
    return true;
}

// The first Rayleigh-Sommerfeld response of a point, or of a line, without the carrier.
static double complex analytic_tap(const Gap *gap, double radius_squared) {
    const double wavenumber = 2 * PI / gap->wavelength, depth = fabs(gap->distance);
    const double path = sqrt(radius_squared + square(depth)), radians = wavenumber * path;
    const double complex delay = cexp(I * wavenumber * radius_squared / (path + depth));
    if (!gap->uniform[0] && !gap->uniform[1])
        return square(gap->spacing / path) * depth / (2 * PI) * (1 / path - I * wavenumber) * delay;
    const double complex hankel = (j1(radians) + I * y1(radians)) * cexp(-I * radians);
    return gap->spacing * I * wavenumber * depth / (2 * path) * hankel * delay;
}

static void analytic_plane(const Context *context, const Gap *gap, Kernel *kernel) {
#pragma omp parallel for num_threads(context->threads)
    for (int row = 0; row < kernel->shape.reach[0]; row++)
        for (int column = 0; column < kernel->shape.reach[1]; column++) {
            const double complex tap =
                analytic_tap(gap, square(gap->spacing) * (square(row) + square(column)));
            kernel->plane[(size_t)row * kernel->shape.reach[1] + column] =
                gap->distance < 0 ? conj(tap) : tap;
        }
}

static bool analytic_plane_suffices(const Gap *gap, int reach) {
    if (gap->uniform[0] && gap->uniform[1])
        return false;
    const bool band_holds_all =
        !gap->periodic && gap->fade.end <= 0 &&
        cabs(transfer_exact(sine_squared(gap, 0.5), gap->distance / gap->wavelength)) < 1e-9;
    return band_holds_all ||
           (band_edge_misses_grid(gap, reach) && band_cycles(gap, reach) > MOST_PLANE_CYCLES);
}

static double complex exact_at(const Gap *gap, double frequency, double across) {
    return transfer_exact(sine_squared(gap, frequency) + sine_squared(gap, across),
                          gap->distance / gap->wavelength);
}

// Along the columns axis and then the rows axis, a few row frequencies at a time.
static bool integrate_directly(Context *context, const Gap *gap, const Band *bands,
                               Kernel *kernel) {
    SCOPED_ARENA(scratch, context);
    const int *reach = kernel->shape.reach;
    double complex *transfer = NEW(&scratch, double complex, (size_t)bands[1].count *ROWS_AT_ONCE);
    double complex *summed = NEW(&scratch, double complex, (size_t)reach[1] * ROWS_AT_ONCE);
    double complex *turned = NEW(&scratch, double complex, (size_t)reach[1] * ROWS_AT_ONCE);
    TRY(transfer && summed && turned);
    for (int first = 0; first < bands[0].count; first += ROWS_AT_ONCE) {
        const Band rows = band_part(&bands[0], first, MIN(ROWS_AT_ONCE, bands[0].count - first));
#pragma omp parallel for num_threads(context->threads)
        for (int j = 0; j < bands[1].count; j++)
            for (int i = 0; i < rows.count; i++)
                transfer[(size_t)j * rows.count + i] =
                    exact_at(gap, rows.frequency[i], bands[1].frequency[j]);
        memset(summed, 0, sizeof *summed * reach[1] * rows.count);
        band_integrate(context, bands[1], rows.count, transfer, reach[1], summed, rows.count);
        for (int i = 0; i < rows.count; i++)
            for (int column = 0; column < reach[1]; column++)
                turned[(size_t)i * reach[1] + column] = summed[(size_t)column * rows.count + i];
        band_integrate(context, rows, reach[1], turned, reach[0], kernel->plane, reach[1]);
        TRY(context_progress(context, "building the kernel", first + rows.count, bands[0].count));
    }
    return true;
}

// Short of grazing incidence, the transfer function is a carrier along each axis times a slow
// remainder.
static bool has_carrier(const Gap *gap) {
    return 2 * sine_squared(gap, 0.5) < 0.9;
}

static double complex carrier_at(const Gap *gap, double frequency) {
    return has_carrier(gap) ? exact_at(gap, frequency, 0) : 1;
}

static double remainder_cycles(const Gap *gap) {
    if (has_carrier(gap))
        return (walk_off(gap, 0.5, 0.5) - walk_off(gap, 0.5, 0)) / 2;
    // A periodic grid has exact values at its own frequencies, which interpolating a kink would
    // spoil.
    return gap->periodic ? INFINITY : fmax(band_cycles(gap, 0), KINK_CYCLES);
}

// product = left * right^T, for rows of `length` entries.
static void multiply_rows(const Context *context, int length, int rows, const double complex *left,
                          int columns, const double complex *right, double complex *product) {
    const double complex one = 1, zero = 0;
#pragma omp parallel for num_threads(context->threads)
    for (int first = 0; first < rows; first += ROWS_AT_ONCE)
        cblas_zgemm(CblasRowMajor, CblasNoTrans, CblasTrans, MIN(ROWS_AT_ONCE, rows - first),
                    columns, length, &one, left + (size_t)first * length, length, right, length,
                    &zero, product + (size_t)first * columns, columns);
}

// Takes the remainder only on a few panels, so that the cost follows the plane's area.
static bool integrate_remainder(Context *context, const Gap *gap, const Band *bands, int panels,
                                Kernel *kernel) {
    SCOPED_ARENA(scratch, context);
    const int *reach = kernel->shape.reach;
    Band coarse;
    TRY(band_of_panels(&scratch, panels, &coarse));
    const double complex *weights[2];
    for (int axis = 0; axis < 2; axis++) {
        double complex *carrier = NEW(&scratch, double complex, bands[axis].count);
        TRY(carrier);
        for (int k = 0; k < bands[axis].count; k++)
            carrier[k] = carrier_at(gap, bands[axis].frequency[k]);
        TRY(weights[axis] = band_fold(&scratch, &bands[axis], carrier, &coarse, reach[axis]));
    }
    const int count = coarse.count;
    double complex *slow = NEW(&scratch, double complex, (size_t)count *count);
    double complex *summed = NEW(&scratch, double complex, (size_t)reach[1] * count);
    TRY(slow && summed);
#pragma omp parallel for num_threads(context->threads)
    for (int i = 0; i < count; i++)
        for (int j = 0; j < count; j++) {
            const double f = coarse.frequency[i], g = coarse.frequency[j];
            slow[(size_t)i * count + j] =
                exact_at(gap, f, g) * conj(carrier_at(gap, f) * carrier_at(gap, g));
        }
    multiply_rows(context, count, reach[1], weights[1], count, slow, summed);
    multiply_rows(context, count, reach[0], weights[0], reach[1], summed, kernel->plane);
    return true;
}

static bool integrated_plane(Context *context, const Gap *gap, Kernel *kernel) {
    SCOPED_ARENA(scratch, context);
    Band bands[2];
    for (int axis = 0; axis < 2; axis++)
        TRY(gap_band(&scratch, gap, axis, kernel->shape.reach[axis], &bands[axis]));
    const double panels = 1 + floor(remainder_cycles(gap) / INTERPOLATED_CYCLES);
    // Complex weights cost twice as much as real ones.
    return 2 * panels * PANEL_NODES < MIN(bands[0].count, bands[1].count)
               ? integrate_remainder(context, gap, bands, (int)panels, kernel)
               : integrate_directly(context, gap, bands, kernel);
}

static int kernel_reach(const Gap *gap, int axis) {
    if (gap->distance == 0 || gap->uniform[axis])
        return 1;
    if (gap->periodic || gap->fade.end <= 0)
        return gap->size[axis];
    const double reach =
        walk_off(gap, gap->fade.end, gap->fade.end) + FADE_TAIL / (gap->fade.end - gap->fade.start);
    return (int)fmin(ceil(reach), gap->size[axis]);
}

bool gaps_are_equal(const Gap *a, const Gap *b) {
    return a->wavelength == b->wavelength && a->spacing == b->spacing &&
           a->distance == b->distance && a->size[0] == b->size[0] && a->size[1] == b->size[1] &&
           a->periodic == b->periodic && a->uniform[0] == b->uniform[0] &&
           a->uniform[1] == b->uniform[1] && a->exact == b->exact &&
           a->fade.start == b->fade.start && a->fade.end == b->fade.end;
}

KernelShape gap_shape(const Gap *gap) {
    return (KernelShape){.form = gap->exact ? KERNEL_PLANE : KERNEL_CONVOLUTION,
                         .inputs = {gap->size[0], gap->size[1]},
                         .outputs = {gap->size[0], gap->size[1]},
                         .reach = {kernel_reach(gap, 0), kernel_reach(gap, 1)},
                         .periodic = gap->periodic};
}

bool gap_fill(Context *context, const Gap *gap, Kernel *kernel) {
    const int *reach = kernel->shape.reach;
    if (!gap->exact) {
        for (int axis = 0; axis < 2; axis++)
            TRY(gap_add_fresnel_taps(context, gap, axis, reach[axis], kernel->axes[axis].taps));
        return true;
    }
    if (!analytic_plane_suffices(gap, MAX(reach[0], reach[1])))
        return integrated_plane(context, gap, kernel);
    analytic_plane(context, gap, kernel);
    return true;
}

double complex gap_carrier(double wavelength, double distance) {
    return cexp(2 * PI * I * fmod(distance / wavelength, 1));
}

bool gap_kernel(Arena *arena, const Gap *gap, Kernel *kernel) {
    const KernelShape shape = gap_shape(gap);
    TRY(kernel_allocate(arena, &shape, kernel));
    TRY(gap_fill(arena->context, gap, kernel));
    kernel_scale(kernel, gap_carrier(gap->wavelength, gap->distance));
    return true;
}
