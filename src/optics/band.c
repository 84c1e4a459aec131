#include "optics/band.h"

#include "base/numeric.h"

#include <cblas.h>
#include <math.h>

enum { OFFSETS_AT_ONCE = 64, NODES_AT_ONCE = 128 };

static bool band_allocate(Arena *arena, int count, Band *band) {
    *band = (Band){count, NEW(arena, double, count), NEW(arena, double, count)};
    return band->frequency && band->weight;
}

bool band_periodic(Arena *arena, int size, Band *band) {
    TRY(band_allocate(arena, size / 2 + 1, band));
    for (int k = 0; k < band->count; k++) {
        band->frequency[k] = (double)k / size;
        band->weight[k] = (k == 0 || 2 * k == size ? 1.0 : 2.0) / size;
    }
    return true;
}

// Newton's method on the Legendre polynomial.
void gauss_legendre_node(int count, int index, double *position, double *weight) {
    double x = -cos(PI * (index + 0.75) / (count + 0.5)), slope = 1;
    for (int iteration = 0; iteration < 5; iteration++) {
        double value = 1, previous = 0;
        for (int degree = 1; degree <= count; degree++) {
            const double next = ((2 * degree - 1) * x * value - (degree - 1) * previous) / degree;
            previous = value;
            value = next;
        }
        slope = count * (x * value - previous) / (x * x - 1);
        x -= value / slope;
    }
    *position = x;
    *weight = 2 / ((1 - x * x) * slope * slope);
}

bool band_of_panels(Arena *arena, int panels, Band *band) {
    TRY(band_allocate(arena, panels * PANEL_NODES, band));
    for (int index = 0; index < PANEL_NODES; index++) {
        double position, weight;
        gauss_legendre_node(PANEL_NODES, index, &position, &weight);
        for (int panel = 0; panel < panels; panel++) {
            band->frequency[panel * PANEL_NODES + index] =
                (panel + (position + 1) / 2) / panels / 2;
            band->weight[panel * PANEL_NODES + index] = weight / panels / 2;
        }
    }
    return true;
}

// weight * cos(2 pi frequency offset), by repeated rotation.
static void fill_cosines(Band band, int first, int count, double cosines[][NODES_AT_ONCE]) {
    double re[NODES_AT_ONCE], im[NODES_AT_ONCE], cosine[NODES_AT_ONCE], sine[NODES_AT_ONCE];
    for (int k = 0; k < band.count; k++) {
        const double angle = 2 * PI * band.frequency[k];
        cosine[k] = cos(angle);
        sine[k] = sin(angle);
        re[k] = band.weight[k] * cos(angle * first);
        im[k] = band.weight[k] * sin(angle * first);
    }
    for (int offset = 0; offset < count; offset++)
#pragma omp simd
        for (int k = 0; k < band.count; k++) {
            cosines[offset][k] = re[k];
            re[k] = re[k] * cosine[k] - im[k] * sine[k];
            im[k] = cosines[offset][k] * sine[k] + im[k] * cosine[k];
        }
}

void band_integrate(const Context *context, Band band, int columns, const double complex *values,
                    int reach, double complex *sums, int sums_stride) {
#pragma omp parallel for num_threads(context->threads) if (reach > 4 * OFFSETS_AT_ONCE)
    for (int first = 0; first < reach; first += OFFSETS_AT_ONCE)
        for (int node = 0; node < band.count; node += NODES_AT_ONCE) {
            const int offsets = MIN(OFFSETS_AT_ONCE, reach - first),
                      nodes = MIN(NODES_AT_ONCE, band.count - node);
            double cosines[OFFSETS_AT_ONCE][NODES_AT_ONCE];
            fill_cosines(band_part(&band, node, nodes), first, offsets, cosines);
            // A real matrix times a complex one is a real product with twice the columns.
            cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, offsets, 2 * columns, nodes, 1,
                        cosines[0], NODES_AT_ONCE,
                        (const double *)(values + (size_t)node * columns), 2 * columns, 1,
                        (double *)(sums + (size_t)first * sums_stride), 2 * sums_stride);
        }
}

// `scale` times the Lagrange polynomials of one panel, in barycentric form.
static void interpolate(Band panel, double start, double end, double frequency,
                        double complex scale, double complex *shares) {
    double terms[PANEL_NODES], sum = 0;
    for (int j = 0; j < PANEL_NODES; j++) {
        const double node = panel.frequency[j],
                     apart = frequency == node ? 1e-100 : frequency - node;
        sum += terms[j] =
            (j % 2 ? -1 : 1) * sqrt((node - start) * (end - node) * panel.weight[j]) / apart;
    }
    for (int j = 0; j < PANEL_NODES; j++)
        shares[j] = scale * (terms[j] / sum);
}

double complex *band_fold(Arena *arena, const Band *fine, const double complex *carrier,
                          const Band *coarse, int reach) {
    SCOPED_ARENA(scratch, arena->context);
    double complex *weights = NEW(arena, double complex, (size_t)reach * coarse->count);
    double complex *shares = NEW(&scratch, double complex, (size_t)fine->count *PANEL_NODES);
    TRY(weights && shares);
    const int panels = coarse->count / PANEL_NODES;
    for (int panel = 0, node = 0; panel < panels; panel++) {
        const double start = 0.5 * panel / panels, end = 0.5 * (panel + 1) / panels;
        const int first = node;
        for (; node < fine->count && fine->frequency[node] <= end; node++)
            interpolate(band_part(coarse, panel * PANEL_NODES, PANEL_NODES), start, end,
                        fine->frequency[node], carrier[node],
                        shares + (size_t)(node - first) * PANEL_NODES);
        band_integrate(arena->context, band_part(fine, first, node - first), PANEL_NODES, shares,
                       reach, weights + panel * PANEL_NODES, coarse->count);
        TRY(context_progress(arena->context, "building the kernel", node, fine->count));
    }
    return weights;
}
