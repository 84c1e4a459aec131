// A tap is the integral of the transfer function over the grid's band of frequencies. Open edges
// take that integral by Gauss-Legendre quadrature; a periodic grid takes it on its own frequencies.
#include "optics/kernel.h"

#include "base/numeric.h"
#include "optics/transfer.h"

#include <cblas.h>
#include <math.h>

enum { PANEL_NODES = 64, PANEL_CYCLES = 26, NODES_AT_ONCE = 128 };

// Light flatter than this slope is not resolved: what is missed is about 1e-4 of the peak tap.
static const double STEEPEST_SLOPE = 16;
// Past these costs the distance is so long that the analytic response needs no band limit.
static const double MOST_PLANE_CYCLES = 2500, MOST_LINE_TERMS = 1e8;
// A faded kernel's tails fall quickly; it is cut this many fade widths past its steepest ray.
static const double FADE_TAIL = 1.25;

// Frequencies in [0, 1/2] cycles a sample, with weights that cover both signs.
typedef struct {
    int count;
    double *frequency, *weight;
} Nodes;

static bool nodes_allocate(Arena *arena, int count, Nodes *nodes) {
    *nodes = (Nodes){count, NEW(arena, double, count), NEW(arena, double, count)};
    return nodes->frequency && nodes->weight;
}

static bool periodic_nodes(Arena *arena, int size, Nodes *nodes) {
    TRY(nodes_allocate(arena, size / 2 + 1, nodes));
    for (int k = 0; k < nodes->count; k++) {
        nodes->frequency[k] = (double)k / size;
        nodes->weight[k] = (k == 0 || 2 * k == size ? 1.0 : 2.0) / size;
    }
    return true;
}

// Newton's method on the Legendre polynomial, for the interval [-1, 1].
static void gauss_legendre_node(int index, double *position, double *weight) {
    double x = cos(PI * (index + 0.75) / (PANEL_NODES + 0.5)), slope = 1;
    for (int iteration = 0; iteration < 5; iteration++) {
        double value = 1, previous = 0;
        for (int degree = 1; degree <= PANEL_NODES; degree++) {
            const double next = ((2 * degree - 1) * x * value - (degree - 1) * previous) / degree;
            previous = value;
            value = next;
        }
        slope = PANEL_NODES * (x * value - previous) / (x * x - 1);
        x -= value / slope;
    }
    *position = x;
    *weight = 2 / ((1 - x * x) * slope * slope);
}

static bool open_nodes(Arena *arena, double cycles, Nodes *nodes) {
    const int panels = 1 + (int)(cycles / PANEL_CYCLES);
    TRY(nodes_allocate(arena, panels * PANEL_NODES, nodes));
    for (int index = 0; index < PANEL_NODES; index++) {
        double position, weight;
        gauss_legendre_node(index, &position, &weight);
        for (int panel = 0; panel < panels; panel++) {
            nodes->frequency[panel * PANEL_NODES + index] =
                (panel + (position + 1) / 2) / panels / 2;
            nodes->weight[panel * PANEL_NODES + index] = weight / panels / 2;
        }
    }
    return true;
}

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
    // Within a few samples of the source, the kink at grazing incidence sets the need instead.
    const bool kinked = gap->exact && 2 * sine_squared(gap, 0.5) > 1;
    return fmax((reach + walk_off(gap, 0.5, 0.5)) / 2, kinked ? 400 : 0);
}

static double fade(const Gap *gap, double frequency) {
    if (gap->fade_end <= 0 || frequency <= gap->fade_start)
        return 1;
    const double part = (frequency - gap->fade_start) / (gap->fade_end - gap->fade_start);
    return part >= 1 ? 0 : square(cos(PI / 2 * part));
}

static bool band_nodes(Arena *arena, const Gap *gap, int axis, int reach, Nodes *nodes) {
    TRY(gap->periodic ? periodic_nodes(arena, gap->size[axis], nodes)
                      : open_nodes(arena, band_cycles(gap, reach), nodes));
    for (int k = 0; k < nodes->count; k++)
        nodes->weight[k] *= fade(gap, nodes->frequency[k]);
    return true;
}

// weight * cos(2 pi frequency offset) for every offset, by repeated rotation.
static void node_cosines(const Nodes *nodes, int node, int reach, double *cosines) {
    const double angle = 2 * PI * nodes->frequency[node], cosine = cos(angle), sine = sin(angle);
    double re = nodes->weight[node], im = 0;
    for (int offset = 0; offset < reach; offset++) {
        cosines[offset] = re;
        const double next = re * cosine - im * sine;
        im = re * sine + im * cosine;
        re = next;
    }
}

static bool band_edge_misses_grid(const Gap *gap, int reach) {
    return !gap->periodic && walk_off(gap, 0.5, 0) > 2.0 * reach;
}

static bool fresnel_line(Context *context, const Gap *gap, int axis, int reach,
                         double complex *taps) {
    if (band_edge_misses_grid(gap, reach) &&
        band_cycles(gap, reach) * (reach + 64) > MOST_LINE_TERMS) {
        const double spread = gap->wavelength * gap->distance / square(gap->spacing);
        for (int offset = 0; offset < reach; offset++)
            taps[offset] = cexp(PI * I * square(offset) / spread) / csqrt(I * spread);
        return true;
    }
    SCOPED_ARENA(scratch, context);
    Nodes nodes;
    double *cosines = NEW(&scratch, double, reach);
    TRY(cosines && band_nodes(&scratch, gap, axis, reach, &nodes));
    for (int k = 0; k < nodes.count; k++) {
        const double complex transfer = transfer_fresnel(sine_squared(gap, nodes.frequency[k]),
                                                         gap->distance / gap->wavelength);
        node_cosines(&nodes, k, reach, cosines);
        for (int offset = 0; offset < reach; offset++)
            taps[offset] += transfer * cosines[offset];
    }
    return true;
}

// Point samples of the first Rayleigh-Sommerfeld response, without the carrier.
static void analytic_plane(const Gap *gap, Kernel *kernel) {
    const double wavenumber = 2 * PI / gap->wavelength, depth = fabs(gap->distance);
    for (int row = 0; row < kernel->reach[0]; row++)
        for (int column = 0; column < kernel->reach[1]; column++) {
            const double radius_squared = square(gap->spacing) * (square(row) + square(column));
            const double path = sqrt(radius_squared + square(depth));
            const double complex tap = square(gap->spacing / path) * depth / (2 * PI) *
                                       (1 / path - I * wavenumber) *
                                       cexp(I * wavenumber * radius_squared / (path + depth));
            kernel->plane[(size_t)row * kernel->reach[1] + column] =
                gap->distance < 0 ? conj(tap) : tap;
        }
}

static bool analytic_plane_suffices(const Gap *gap, int reach) {
    const bool band_holds_all =
        !gap->periodic && gap->fade_end <= 0 &&
        cabs(transfer_exact(sine_squared(gap, 0.5), gap->distance / gap->wavelength)) < 1e-9;
    return band_holds_all ||
           (band_edge_misses_grid(gap, reach) && band_cycles(gap, reach) > MOST_PLANE_CYCLES);
}

// plane = cosines[0]^T * transfer * cosines[1], a few row frequencies at a time.
static bool integrated_plane(Context *context, const Gap *gap, Kernel *kernel) {
    SCOPED_ARENA(scratch, context);
    const int *reach = kernel->reach;
    Nodes nodes[2];
    double *cosines[2];
    for (int axis = 0; axis < 2; axis++) {
        TRY(band_nodes(&scratch, gap, axis, reach[axis], &nodes[axis]));
        TRY(cosines[axis] = NEW(&scratch, double, (size_t)nodes[axis].count *reach[axis]));
        for (int k = 0; k < nodes[axis].count; k++)
            node_cosines(&nodes[axis], k, reach[axis], cosines[axis] + (size_t)k * reach[axis]);
    }
    const int across = nodes[1].count;
    double complex *transfer = NEW(&scratch, double complex, (size_t)across *NODES_AT_ONCE);
    double complex *summed = NEW(&scratch, double complex, (size_t)reach[1] * NODES_AT_ONCE);
    double complex *turned = NEW(&scratch, double complex, (size_t)reach[1] * NODES_AT_ONCE);
    TRY(transfer && summed && turned);
    for (int first = 0; first < nodes[0].count; first += NODES_AT_ONCE) {
        const int count = MIN(NODES_AT_ONCE, nodes[0].count - first);
#pragma omp parallel for num_threads(context->threads)
        for (int j = 0; j < across; j++)
            for (int i = 0; i < count; i++)
                transfer[(size_t)j * count + i] =
                    transfer_exact(sine_squared(gap, nodes[0].frequency[first + i]) +
                                       sine_squared(gap, nodes[1].frequency[j]),
                                   gap->distance / gap->wavelength);
        // A real matrix times a complex one is a real product with twice the columns.
        cblas_dgemm(CblasRowMajor, CblasTrans, CblasNoTrans, reach[1], 2 * count, across, 1,
                    cosines[1], reach[1], (double *)transfer, 2 * count, 0, (double *)summed,
                    2 * count);
        for (int i = 0; i < count; i++)
            for (int column = 0; column < reach[1]; column++)
                turned[(size_t)i * reach[1] + column] = summed[(size_t)column * count + i];
        cblas_dgemm(CblasRowMajor, CblasTrans, CblasNoTrans, reach[0], 2 * reach[1], count, 1,
                    cosines[0] + (size_t)first * reach[0], reach[0], (double *)turned, 2 * reach[1],
                    1, (double *)kernel->plane, 2 * reach[1]);
        TRY(context_progress(context, "building the kernel", first + count, nodes[0].count));
    }
    return true;
}

static int kernel_reach(const Gap *gap, int axis) {
    if (gap->distance == 0)
        return 1;
    if (gap->periodic || gap->fade_end <= 0)
        return gap->size[axis];
    const double reach =
        walk_off(gap, gap->fade_end, gap->fade_end) + FADE_TAIL / (gap->fade_end - gap->fade_start);
    return (int)fmin(ceil(reach), gap->size[axis]);
}

bool kernel_build(Arena *arena, const Gap *gap, Kernel *kernel) {
    *kernel =
        (Kernel){.reach = {kernel_reach(gap, 0), kernel_reach(gap, 1)}, .periodic = gap->periodic};
    double complex *carrying;
    size_t carrying_count = (size_t)kernel->reach[0];
    if (gap->exact) {
        carrying_count *= (size_t)kernel->reach[1];
        TRY(carrying = kernel->plane = NEW(arena, double complex, carrying_count));
        if (analytic_plane_suffices(gap, MAX(kernel->reach[0], kernel->reach[1])))
            analytic_plane(gap, kernel);
        else
            TRY(integrated_plane(arena->context, gap, kernel));
    } else {
        for (int axis = 0; axis < 2; axis++) {
            TRY(kernel->line[axis] = NEW(arena, double complex, kernel->reach[axis]));
            TRY(fresnel_line(arena->context, gap, axis, kernel->reach[axis], kernel->line[axis]));
        }
        carrying = kernel->line[0];
    }
    const double complex carrier = cexp(2 * PI * I * fmod(gap->distance / gap->wavelength, 1));
    for (size_t i = 0; i < carrying_count; i++)
        carrying[i] *= carrier;
    return true;
}
