// Mask sets for etching, as GDSII.
#include "base/numeric.h"
#include "formats/gds.h"
#include "hardware/mask_set.h"
#include "hardware/package.h"

#include <math.h>
#include <stdio.h>

constexpr int USUAL_LEVELS = 16;
constexpr double NM = 1e9;

typedef struct {
    const EtchSet *set;
    uint8_t *depths;
    int mask;
} Etch;

static bool settle(Context *context, Spec *spec) {
    TRY(plate_settle(context, spec));
    if (spec->masks.levels == 0) {
        context_note(
            context,
            "etching needs levels, so the phases are rounded to %d; masks.levels sets that",
            USUAL_LEVELS);
        spec->masks.levels = USUAL_LEVELS;
    }
    TRY(spec->masks.levels <= MOST_ETCH_LEVELS ||
        REFUSE_KEY(context, spec, "masks.levels", "a mask set has at most %d", MOST_ETCH_LEVELS));
    return (spec->optics.pitch >= 50e-9 &&
            spec->optics.pitch * MAX(spec->optics.grid[0], spec->optics.grid[1]) +
                    2 * spec->plate.frame <=
                4) ||
           REFUSE_KEY(context, spec, "optics.pitch",
                      "a layout needs pixels of 50nm or more, and a width of 4m or less");
}

static EtchSet etch_set_of(const Spec *spec) {
    return (EtchSet){.grid = {spec->optics.grid[0], spec->optics.grid[1]},
                     .pitch = spec->optics.pitch,
                     .frame = spec->plate.frame,
                     .levels = spec->masks.levels,
                     .binary = spec->plate.mask_set == MASK_SET_BINARY};
}

// From pixels to the layout, whose origin is on the beam's axis.
static int coordinate(const EtchSet *set, int axis, double pixels) {
    return (int)lround((pixels - set->grid[axis] / 2.0) * set->pitch * NM * (axis ? 1 : -1));
}

static void write_box(FILE *stream, const EtchSet *set, int layer, PixelBox box) {
    gds_write_box(stream, layer, coordinate(set, 1, box.left), coordinate(set, 0, box.bottom),
                  coordinate(set, 1, box.right), coordinate(set, 0, box.top));
}

// Merges each run of pixels along a row whose depths agree in the given bits.
static void write_runs(FILE *stream, const Etch *etch, int bits, int layer) {
    const int *grid = etch->set->grid;
    for (int row = 0; row < grid[0]; row++) {
        const uint8_t *depths = etch->depths + (size_t)row * grid[1];
        for (int first = 0, end = 0; first < grid[1]; first = end) {
            while (end < grid[1] && (depths[end] & bits) == (depths[first] & bits))
                end++;
            if (depths[first] & bits)
                write_box(stream, etch->set, layer ? layer : depths[first],
                          (PixelBox){.top = row, .left = first, .bottom = row + 1, .right = end});
        }
    }
}

static bool write_layout(Context *, FILE *stream, const void *content) {
    const Etch *etch = content;
    char cell[32];
    snprintf(cell, sizeof cell, "MASK_%d", etch->mask);
    PixelBox marks[MARK_BOXES];
    mask_set_marks(etch->set, marks);
    gds_write_start(stream, cell);
    for (int layer = 1; layer <= mask_set_layers(etch->set); layer++) {
        for (int i = 0; i < MARK_BOXES; i++)
            write_box(stream, etch->set, layer, marks[i]);
        if (etch->set->binary)
            write_runs(stream, etch, mask_set_depth(etch->set, layer), layer);
    }
    if (!etch->set->binary)
        write_runs(stream, etch, UINT8_MAX, 0);
    gds_write_end(stream);
    return true;
}

static bool write_layouts(const Package *package) {
    const Network *network = (const Network *)package->model;
    const Spec *spec = &network->base.spec;
    const EtchSet set = etch_set_of(spec);
    const int levels = set.levels;
    Etch etch = {.set = &set, .depths = NEW(package->arena, uint8_t, network->mask_area)};
    TRY(etch.depths);
    for (; etch.mask < network->bench.mask_count; etch.mask++) {
        TRY(context_progress(network->base.context, "writing", etch.mask,
                             network->bench.mask_count));
        const float *phases = network->base.state + etch.mask * network->mask_area;
        for (size_t i = 0; i < network->mask_area; i++)
            etch.depths[i] =
                (uint8_t)(levels - 1 - lround(phase_wrap(phases[i]) / (2 * PI) * levels) % levels);
        const char *path = package_add(package, package_mask_file(package, etch.mask, "gds"));
        TRY(path);
        TRY(file_write(network->base.context, path, write_layout, &etch));
    }
    const double step = 2 * PI * plate_radian(spec) / levels;
    json_t *depths = json_object();
    json_object_set_new(package->manifest, "etch_depths", depths);
    package_instruct(package,
                     "Drawn areas are etched, into a substrate of index %g, for %d levels. %s",
                     spec->masks.index, levels,
                     set.binary ? "Depths add where layers overlap." : "Layers do not overlap.");
    for (int layer = 1; layer <= mask_set_layers(&set); layer++) {
        char name[16];
        snprintf(name, sizeof name, "%d", layer);
        json_object_set_new(depths, name, json_real(step * mask_set_depth(&set, layer)));
        package_instruct(package, "Etch layer %d by %.1f nm.", layer,
                         NM * step * mask_set_depth(&set, layer));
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

static bool read_layouts(const Package *package) {
    Network *network = (Network *)package->model;
    Context *context = network->base.context;
    const EtchSet set = etch_set_of(&network->base.spec);
    SCOPED_ARENA(scratch, context);
    uint8_t *depths = NEW(&scratch, uint8_t, network->mask_area);
    float *delays = NEW(&scratch, float, network->mask_area);
    TRY(depths && delays);
    for (int mask = 0; mask < network->bench.mask_count; mask++) {
        const char *path = package_path(package, package_mask_file(package, mask, "gds"));
        TRY(path);
        TRY(context_progress(context, "reading", mask, network->bench.mask_count));
        TRY(mask_set_read(context, &set, path, depths));
        for (size_t i = 0; i < network->mask_area; i++)
            delays[i] = (float)(2 * PI * (set.levels - 1 - depths[i]) / set.levels);
        plate_adopt(network, mask, delays);
    }
    return true;
}

const Format FORMAT_GDS = {.families = 1 << FAMILY_DIFFRACTIVE,
                           .settle = settle,
                           .write = write_layouts,
                           .read = read_layouts};
