// Bitmaps for a spatial light modulator, at the panel's own size.
#include "base/numeric.h"
#include "formats/picture.h"
#include "hardware/package.h"
#include "spec/quantity.h"

#include <complex.h>
#include <math.h>
#include <string.h>
#include <zlib.h>

static const char FLATNESS_FILE[] = "calibration/flatness.png";

typedef struct {
    const Spec *spec;
    int bin; // panel pixels to a mask pixel, along each axis
    size_t area;
    int grey_count, choice_count;
    ResponseRow *greys;   // what each grey shows
    ResponseRow *choices; // those to choose from, by phase
    Array flatness;       // its data is nullptr for a flat panel
} Panel;

static int bin_of(const Spec *spec) {
    return (int)fmin(round(spec->optics.pitch / spec->slm.pitch), 1 << 15);
}

static bool settle_geometry(Context *context, Spec *spec) {
    if (spec->slm.pitch == AUTOMATIC)
        spec->slm.pitch = spec->optics.pitch;
    const int bin = bin_of(spec), *grid = spec->optics.grid;
    char text[2][32];
    if (fabs(bin * spec->slm.pitch / spec->optics.pitch - 1) > 1e-6)
        return REFUSE_KEY(context, spec, "slm.pitch",
                          "the design's pitch of %s is not a whole number of panel pixels; train "
                          "with optics.pitch %s",
                          length_text(spec->optics.pitch, text[0]),
                          length_text(MAX(bin, 1) * spec->slm.pitch, text[1]));
    const double needed[2] = {(double)grid[0] * bin, (double)grid[1] * bin};
    int *size = spec->slm.size, *position = spec->slm.position;
    for (int axis = 0; axis < 2; axis++)
        if (size[axis] == AUTOMATIC)
            size[axis] = (int)fmin(needed[axis] + MAX(position[axis], 0), 1 << 14);
    if (needed[0] > size[0] || needed[1] > size[1])
        return REFUSE_KEY(
            context, spec, "slm.size",
            "the panel has %d rows and %d columns, too few for the mask's %.0f and %.0f", size[0],
            size[1], needed[0], needed[1]);
    for (int axis = 0; axis < 2; axis++) {
        if (position[axis] == AUTOMATIC)
            position[axis] = (size[axis] - (int)needed[axis]) / 2;
        if (position[axis] + needed[axis] > size[axis])
            return REFUSE_KEY(context, spec, "slm.position",
                              "the mask would leave the panel; use at most [%.0f, %.0f]",
                              size[0] - needed[0], size[1] - needed[1]);
    }
    return true;
}

static bool settle(Context *context, Spec *spec) {
    const Response *response = &spec->masks.response;
    TRY(spec->masks.extinction == 0 ||
        REFUSE_KEY(context, spec, "masks.extinction",
                   "an SLM does not absorb like a plate; set it to 0"));
    const int needed =
        response->count ? (int)ceil(log2(response->rows[response->count - 1].grey + 1)) : 0;
    if (spec->slm.bits == AUTOMATIC)
        spec->slm.bits = MAX(8, needed);
    TRY(spec->slm.bits >= needed ||
        REFUSE_KEY(context, spec, "slm.bits", "masks.response has greys of %d bits", needed));
    if (response->count && (spec->slm.grey_2pi != AUTOMATIC || spec->slm.direction != GREY_RISING))
        return REFUSE_KEY(
            context, spec, "masks.response",
            "the table already says what each grey does; leave out slm.grey_2pi and slm.direction");
    if (!response->count && spec->slm.grey_2pi == AUTOMATIC)
        spec->slm.grey_2pi = 1 << spec->slm.bits;
    return settle_geometry(context, spec);
}

static double direction_of(const Spec *spec) {
    const Response *response = &spec->masks.response;
    double rise = response->count ? 0 : (spec->slm.direction == GREY_RISING ? 1 : -1);
    for (int i = 1; i < response->count; i++)
        rise += remainder(response->rows[i].phase - response->rows[i - 1].phase, 2 * PI);
    return rise < 0 ? -1 : 1;
}

// Leaves one channel, and refuses colour.
static bool read_greys(Arena *arena, const Panel *panel, const char *path, Array *greys) {
    Context *context = arena->context;
    const int *size = panel->spec->slm.size;
    TRY(picture_read(arena, path, greys));
    if (greys->shape[0] != size[0] || greys->shape[1] != size[1])
        return REFUSE(context, "%s has %d rows and %d columns, but slm.size is [%d, %d]", path,
                      greys->shape[0], greys->shape[1], size[0], size[1]);
    const size_t channels = (size_t)greys->shape[2], width = (size_t)ELEMENTS[greys->type].size;
    char *data = greys->data;
    for (size_t i = 0; channels > 1 && i < panel->area; i++) {
        const char *pixel = data + i * channels * width;
        if (channels >= 3 && memcmp(pixel, pixel + width, 2 * width) != 0)
            return REFUSE(context, "%s: the pixel at row %zu, column %zu is not grey", path,
                          i / size[1], i % size[1]);
        memmove(data + i * width, pixel, width);
    }
    greys->rank = 2;
    return true;
}

static int grey_at(const Array *greys, size_t pixel) {
    return greys->type == TYPE_U16 ? ((const uint16_t *)greys->data)[pixel]
                                   : ((const uint8_t *)greys->data)[pixel];
}

static bool panel_create(Arena *arena, const Spec *spec, const char *flatness, Panel *panel) {
    const Response *response = &spec->masks.response;
    const int count = 1 << spec->slm.bits;
    *panel = (Panel){spec,
                     bin_of(spec),
                     (size_t)spec->slm.size[0] * spec->slm.size[1],
                     count,
                     .greys = NEW(arena, ResponseRow, count),
                     .choices = NEW(arena, ResponseRow, count)};
    TRY(panel->greys && panel->choices);
    const double step = direction_of(spec) * 2 * PI / spec->slm.grey_2pi;
    for (int grey = 0; grey < count; grey++)
        panel->greys[grey] =
            response->count ? response_at(response, grey) : (ResponseRow){grey, grey * step, 1};
    const int usable =
        response->count ? response->count : (int)fmin(count, ceil(spec->slm.grey_2pi));
    memcpy(panel->choices, response->count ? response->rows : panel->greys,
           usable * sizeof(ResponseRow));
    panel->choice_count = response_sort_by_phase(panel->choices, usable);
    return !*spec->slm.flatness || read_greys(arena, panel, flatness, &panel->flatness);
}

// The map's full scale is a turn, in the direction of rising grey.
static double flatness_step(const Panel *panel) {
    return direction_of(panel->spec) * 2 * PI /
           (panel->flatness.type == TYPE_U16
                ? 1 << (panel->spec->slm.bits > 8 ? panel->spec->slm.bits : 16)
                : 256);
}

static int nearest_grey(const Panel *panel, double phase) {
    const ResponseRow *choices = panel->choices;
    const int count = panel->choice_count;
    phase = phase_wrap(phase);
    int above = 0;
    for (int end = count; above < end;) {
        const int middle = (above + end) / 2;
        if (choices[middle].phase <= phase)
            above = middle + 1;
        else
            end = middle;
    }
    const ResponseRow *high = &choices[above % count], *low = &choices[(above + count - 1) % count];
    const double to_high = high->phase - phase + (above == count) * 2 * PI,
                 to_low = phase - low->phase + (above == 0) * 2 * PI;
    return (int)(to_high < to_low ? high : low)->grey;
}

static void draw_mask(const Panel *panel, const float *phases, Array *greys) {
    const Spec *spec = panel->spec;
    const int *size = spec->slm.size, *position = spec->slm.position, *grid = spec->optics.grid,
              bin = panel->bin;
    const double step = flatness_step(panel);
    for (int row = 0; row < size[0]; row++) {
        double last = NAN;
        for (int column = 0, grey = 0; column < size[1]; column++) {
            const int down = row - position[0], across = column - position[1];
            const size_t pixel = (size_t)row * size[1] + column;
            const bool inside =
                down >= 0 && down < grid[0] * bin && across >= 0 && across < grid[1] * bin;
            const double phase =
                (inside ? phases[(size_t)(down / bin) * grid[1] + across / bin] : 0) +
                (panel->flatness.data ? step * grey_at(&panel->flatness, pixel) : 0);
            grey = phase == last ? grey : nearest_grey(panel, phase);
            last = phase;
            if (greys->type == TYPE_U16)
                ((uint16_t *)greys->data)[pixel] = (uint16_t)grey;
            else
                ((uint8_t *)greys->data)[pixel] = (uint8_t)grey;
        }
    }
}

static json_int_t checksum_of(const Array *greys) {
    return (json_int_t)crc32_z(0, greys->data, array_bytes(greys));
}

static void instruct(const Package *package, const Panel *panel) {
    const Spec *spec = panel->spec;
    char pitch[32];
    package_instruct(package,
                     "Show each bitmap pixel for pixel, with no scaling or gamma, on a panel of %d "
                     "columns and %d rows at %s. Greys have %d bits.",
                     spec->slm.size[1], spec->slm.size[0], length_text(spec->slm.pitch, pitch),
                     spec->slm.bits);
    package_instruct(package,
                     "The mask's top left corner is at row %d, column %d, and each of its pixels "
                     "covers %dx%d of the panel's. Block the light outside it.",
                     spec->slm.position[0], spec->slm.position[1], panel->bin, panel->bin);
    if (spec->masks.response.count)
        package_instruct(package, "The greys are those of the measured table, so keep the panel's "
                                  "settings as they were for it.");
    else
        package_instruct(package, "The delay %s with the grey, by 2 pi at grey %g.",
                         spec->slm.direction == GREY_RISING ? "rises" : "falls",
                         spec->slm.grey_2pi);
    if (panel->flatness.data)
        package_instruct(
            package, "The flatness map is already added; turn the driver's own correction off.");
    package_instruct(package,
                     "Each bitmap is as seen from the source. A reflection mirrors all that "
                     "follows it, so on a folded bench flip the later parts to match.");
}

static bool write_bitmaps(const Package *package) {
    const Network *network = (const Network *)package->model;
    Context *context = network->base.context;
    const Spec *spec = &network->base.spec;
    Panel panel;
    TRY(panel_create(package->arena, spec, spec->slm.flatness, &panel));
    Array greys = {spec->slm.bits > 8 ? TYPE_U16 : TYPE_U8,
                   2,
                   {spec->slm.size[0], spec->slm.size[1]},
                   NEW(package->arena, uint16_t, panel.area)};
    json_t *checksums = json_array();
    json_object_set_new(package->manifest, "greys_crc32", checksums);
    TRY(greys.data);
    for (int mask = 0; mask < network->mask_count; mask++) {
        TRY(context_progress(context, "writing", mask, network->mask_count));
        draw_mask(&panel, network->base.state + mask * network->mask_area, &greys);
        json_array_append_new(checksums, json_integer(checksum_of(&greys)));
        const char *path = package_add(package, package_mask_file(package, mask, "png"));
        TRY(path && png_write(context, path, &greys));
        TRY(greys.type == TYPE_U16 ||
            ((path = package_add(package, package_mask_file(package, mask, "bmp"))) &&
             bmp_write(context, path, &greys)));
    }
    instruct(package, &panel);
    if (!panel.flatness.data)
        return true;
    const char *folder = package_path(package, "calibration"),
               *path = package_add(package, FLATNESS_FILE);
    return folder && path && folder_create(context, folder) &&
           png_write(context, path, &panel.flatness);
}

// Of a mask's PNG and BMP, the one that was edited.
static const char *read_bitmap(Arena *arena, const Package *package, const Panel *panel, int mask,
                               Array *greys) {
    const char *png = package_path(package, package_mask_file(package, mask, "png")),
               *bmp = package_path(package, package_mask_file(package, mask, "bmp"));
    TRY(png && bmp);
    const char *first = path_exists(png) || !path_exists(bmp) ? png : bmp;
    TRY(read_greys(arena, panel, first, greys));
    if (first == bmp || !path_exists(bmp))
        return first;
    Array other;
    TRY(read_greys(arena, panel, bmp, &other));
    const json_int_t written =
        json_integer_value(json_array_get(json_object_get(package->manifest, "greys_crc32"), mask));
    if (checksum_of(&other) == written || checksum_of(&other) == checksum_of(greys))
        return png;
    TRY(checksum_of(greys) == written ||
        REFUSE(arena->context, "both %s and %s were edited, and they differ; remove one", png,
               bmp));
    *greys = other;
    return bmp;
}

// A mask pixel takes the mean field of the panel pixels that it covers.
static bool adopt_bitmap(Network *network, const Panel *panel, int mask, const Array *greys) {
    const Spec *spec = panel->spec;
    const int bin = panel->bin, columns = spec->optics.grid[1];
    const double step = flatness_step(panel);
    for (size_t i = 0; i < network->mask_area; i++) {
        double complex sum = 0;
        double first = 0;
        for (int k = 0; k < bin * bin; k++) {
            const size_t row = spec->slm.position[0] + i / columns * bin + k / bin,
                         column = spec->slm.position[1] + i % columns * bin + k % bin,
                         pixel = row * spec->slm.size[1] + column;
            const int grey = grey_at(greys, pixel);
            if (grey >= panel->grey_count)
                return REFUSE(network->base.context,
                              "the grey at row %zu, column %zu is %d, past %d bits", row, column,
                              grey, spec->slm.bits);
            const double phase =
                panel->greys[grey].phase -
                (panel->flatness.data ? step * grey_at(&panel->flatness, pixel) : 0);
            first = k == 0 ? phase : first;
            sum += panel->greys[grey].amplitude * (phase == first ? 1 : cexp(I * (phase - first)));
        }
        network->base.state[mask * network->mask_area + i] = phase_wrap(first + carg(sum));
        if (network->amplitudes)
            network->amplitudes[mask * network->mask_area + i] = (float)(cabs(sum) / square(bin));
    }
    return true;
}

static bool read_bitmaps(const Package *package) {
    Network *network = (Network *)package->model;
    const char *flatness = package_path(package, FLATNESS_FILE);
    Panel panel;
    TRY(flatness && panel_create(package->arena, &network->base.spec, flatness, &panel));
    for (int mask = 0; mask < network->mask_count; mask++) {
        SCOPED_ARENA(scratch, network->base.context);
        Array greys;
        const char *path = read_bitmap(&scratch, package, &panel, mask, &greys);
        TRY(path);
        if (greys.type == TYPE_U8 && panel.spec->slm.bits > 8)
            return REFUSE(scratch.context, "%s was saved with 8 bits, but the panel has %d", path,
                          panel.spec->slm.bits);
        TRY(adopt_bitmap(network, &panel, mask, &greys) || BLAME(scratch.context, "%s", path));
    }
    return true;
}

const Format FORMAT_SLM = {1 << FAMILY_DIFFRACTIVE, settle, write_bitmaps, read_bitmaps};
