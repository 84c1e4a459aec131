// Mask sets for etching, as GDSII. A pixel's depth counts levels down from the highest phase.
#include "base/numeric.h"
#include "formats/gds.h"
#include "hardware/package.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { USUAL_LEVELS = 16, MOST_LEVELS = 256 };
constexpr double NM = 1e9;

typedef struct {
    const Spec *spec;
    uint8_t *depths;
    int mask;
    double *crossings;
    int stray_layer; // one that is drawn over the pixels but is no etch, or negative
} Etch;

static bool is_binary(const Spec *spec) {
    return spec->plate.mask_set == MASK_SET_BINARY;
}

static int layer_count(const Spec *spec) {
    return is_binary(spec) ? (int)ceil(log2(spec->masks.levels)) : spec->masks.levels - 1;
}

static int layer_depth(const Spec *spec, int layer) {
    return is_binary(spec) ? 1 << (layer - 1) : layer;
}

static bool settle(Context *context, Spec *spec) {
    TRY(plate_settle(context, spec));
    if (spec->masks.levels == 0) {
        context_note(
            context,
            "etching needs levels, so the phases are rounded to %d; masks.levels sets that",
            USUAL_LEVELS);
        spec->masks.levels = USUAL_LEVELS;
    }
    TRY(spec->masks.levels <= MOST_LEVELS ||
        REFUSE_KEY(context, spec, "masks.levels", "a mask set has at most %d", MOST_LEVELS));
    return (spec->optics.pitch >= 50e-9 &&
            spec->optics.pitch * MAX(spec->optics.grid[0], spec->optics.grid[1]) +
                    2 * spec->plate.frame <=
                4) ||
           REFUSE_KEY(context, spec, "optics.pitch",
                      "a layout needs pixels of 50nm or more, and a width of 4m or less");
}

// From pixels to the layout, whose origin is on the beam's axis.
static int coordinate(const Spec *spec, int axis, double pixels) {
    return (int)lround((pixels - spec->optics.grid[axis] / 2.0) * spec->optics.pitch * NM *
                       (axis ? 1 : -1));
}

static void write_box(FILE *stream, const Spec *spec, int layer, double top, double left,
                      double bottom, double right) {
    gds_write_box(stream, layer, coordinate(spec, 1, left), coordinate(spec, 0, bottom),
                  coordinate(spec, 1, right), coordinate(spec, 0, top));
}

// Crosses stand in three corners of the frame, and a square beside the first, so that a turned or
// mirrored mask shows.
static void write_marks(FILE *stream, const Spec *spec, int layer) {
    const double half = spec->plate.frame / spec->optics.pitch / 2, arm = 0.7 * half,
                 bar = 0.1 * half;
    for (int corner = 0; corner < 3; corner++) {
        const double row = corner == 2 ? spec->optics.grid[0] + half : -half,
                     column = corner == 1 ? spec->optics.grid[1] + half : -half;
        write_box(stream, spec, layer, row - bar, column - arm, row + bar, column + arm);
        write_box(stream, spec, layer, row - arm, column - bar, row - bar, column + bar);
        write_box(stream, spec, layer, row + bar, column - bar, row + arm, column + bar);
    }
    write_box(stream, spec, layer, -half - 2 * bar, 0, -half + 2 * bar, 4 * bar);
}

// Merges each run of pixels along a row whose depths agree in the given bits.
static void write_runs(FILE *stream, const Etch *etch, int bits, int layer) {
    const int *grid = etch->spec->optics.grid;
    for (int row = 0; row < grid[0]; row++) {
        const uint8_t *depths = etch->depths + (size_t)row * grid[1];
        for (int first = 0, end = 0; first < grid[1]; first = end) {
            while (end < grid[1] && (depths[end] & bits) == (depths[first] & bits))
                end++;
            if (depths[first] & bits)
                write_box(stream, etch->spec, layer ? layer : depths[first], row, first, row + 1,
                          end);
        }
    }
}

static bool write_layout(Context *, FILE *stream, const void *content) {
    const Etch *etch = content;
    char cell[32];
    snprintf(cell, sizeof cell, "MASK_%d", etch->mask);
    gds_write_start(stream, cell);
    for (int layer = 1; layer <= layer_count(etch->spec); layer++) {
        write_marks(stream, etch->spec, layer);
        if (is_binary(etch->spec))
            write_runs(stream, etch, layer_depth(etch->spec, layer), layer);
    }
    if (!is_binary(etch->spec))
        write_runs(stream, etch, UINT8_MAX, 0);
    gds_write_end(stream);
    return true;
}

static bool write_layouts(const Package *package) {
    const Network *network = (const Network *)package->model;
    const Spec *spec = &network->base.spec;
    const int levels = spec->masks.levels;
    Etch etch = {spec, .depths = NEW(package->arena, uint8_t, network->mask_area)};
    TRY(etch.depths);
    for (; etch.mask < network->mask_count; etch.mask++) {
        TRY(context_progress(network->base.context, "writing", etch.mask, network->mask_count));
        const float *phases = network->base.state + etch.mask * network->mask_area;
        for (size_t i = 0; i < network->mask_area; i++)
            etch.depths[i] =
                (uint8_t)(levels - 1 - lround(phase_wrap(phases[i]) / (2 * PI) * levels) % levels);
        const char *path = package_add(package, package_mask_file(package, etch.mask, "gds"));
        TRY(path && file_write(network->base.context, path, write_layout, &etch));
    }
    const double step = 2 * PI * plate_radian(spec) / levels;
    json_t *depths = json_object();
    json_object_set_new(package->manifest, "etch_depths", depths);
    package_instruct(
        package, "Drawn areas are etched, into a substrate of index %g, for %d levels. %s",
        spec->masks.index, levels,
        is_binary(spec) ? "Depths add where layers overlap." : "Layers do not overlap.");
    for (int layer = 1; layer <= layer_count(spec); layer++) {
        char name[16];
        snprintf(name, sizeof name, "%d", layer);
        json_object_set_new(depths, name, json_real(step * layer_depth(spec, layer)));
        package_instruct(package, "Etch layer %d by %.1f nm.", layer,
                         NM * step * layer_depth(spec, layer));
    }
    package_instruct(
        package,
        "Align the layers on the three crosses. The etched side faces the source. Seen from there, "
        "no cross is at the bottom right, and the small square is on the top edge.");
    package_instruct(package,
                     "Make all that lies outside the pixels opaque. Distances are for thin masks, "
                     "so add (1 - 1/index) of a substrate's thickness to the gap that holds it.");
    return true;
}

// The first pixel whose centre is at or past a coordinate.
static int pixel_from(const Spec *spec, int axis, double metres) {
    const double pixels =
        metres / spec->optics.pitch * (axis ? 1 : -1) + spec->optics.grid[axis] / 2.0;
    return (int)fmin(fmax(ceil(pixels - 0.5), 0), spec->optics.grid[axis]);
}

static void etch_span(Etch *etch, int layer, int row, int first, int end) {
    const Spec *spec = etch->spec;
    uint8_t *depths = etch->depths + (size_t)row * spec->optics.grid[1];
    for (int i = first; i < end; i++)
        if (layer < 1 || layer > layer_count(spec))
            etch->stray_layer = layer;
        else
            depths[i] = (uint8_t)(is_binary(spec) ? depths[i] | layer_depth(spec, layer)
                                                  : MAX(depths[i], layer));
}

// Fills the pixels whose centres lie inside, by the even-odd rule.
static void etch_polygon(void *user, int layer, int count, const double (*points)[2]) {
    Etch *etch = user;
    const Spec *spec = etch->spec;
    double top = -INFINITY, bottom = INFINITY;
    for (int i = 0; i < count; i++) {
        top = MAX(top, points[i][1]);
        bottom = MIN(bottom, points[i][1]);
    }
    for (int row = pixel_from(spec, 0, top), end = pixel_from(spec, 0, bottom); row < end; row++) {
        const double y = (spec->optics.grid[0] / 2.0 - row - 0.5) * spec->optics.pitch;
        int crossed = 0;
        for (int i = 0; i < count; i++) {
            const double *a = points[i], *b = points[(i + 1) % count];
            if ((a[1] < y) != (b[1] < y))
                etch->crossings[crossed++] = a[0] + (b[0] - a[0]) * (y - a[1]) / (b[1] - a[1]);
        }
        qsort(etch->crossings, crossed, sizeof(double), compare_doubles);
        for (int i = 0; i + 1 < crossed; i += 2)
            etch_span(etch, layer, row, pixel_from(spec, 1, etch->crossings[i]),
                      pixel_from(spec, 1, etch->crossings[i + 1]));
    }
}

static bool read_layouts(const Package *package) {
    Network *network = (Network *)package->model;
    Context *context = network->base.context;
    const Spec *spec = &network->base.spec;
    for (int mask = 0; mask < network->mask_count; mask++) {
        SCOPED_ARENA(scratch, context);
        Etch etch = {spec, NEW(&scratch, uint8_t, network->mask_area), mask,
                     NEW(&scratch, double, GDS_MOST_POINTS), -1};
        float *delays = NEW(&scratch, float, network->mask_area);
        const char *path = package_path(package, package_mask_file(package, mask, "gds"));
        Bytes bytes;
        TRY(path && delays && etch.depths && etch.crossings &&
            context_progress(context, "reading", mask, network->mask_count) &&
            file_map(&scratch, path, &bytes));
        TRY(gds_visit(context, bytes, etch_polygon, &etch) || BLAME(context, "%s", path));
        if (etch.stray_layer >= 0)
            context_note(context, "%s: layer %d is not one of the etches, and is left out", path,
                         etch.stray_layer);
        for (size_t i = 0; i < network->mask_area; i++)
            delays[i] =
                (float)(2 * PI * (spec->masks.levels - 1 - etch.depths[i]) / spec->masks.levels);
        plate_adopt(network, mask, delays);
    }
    return true;
}

const Format FORMAT_GDS = {1 << FAMILY_DIFFRACTIVE, settle, write_layouts, read_layouts};
