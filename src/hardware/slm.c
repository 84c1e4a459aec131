// Bitmaps for a spatial light modulator, at the panel's own size.
#include "base/numeric.h"
#include "formats/number_grid.h"
#include "formats/picture.h"
#include "formats/quantity.h"
#include "formats/santec.h"
#include "hardware/package.h"
#include "hardware/panel.h"
#include "hardware/panel_files.h"

#include <complex.h>
#include <string.h>
#include <zlib.h>

static const char FLATNESS_FILE[] = "calibration/flatness.png";

// Each mask is written in every form that suits the panel's bits.
static const struct {
    const char *extension;
    int least_bits, most_bits;
    bool (*write)(Context *context, const char *path, const Array *greys);
} FORMS[] = {
    {.extension = "png", .least_bits = 1, .most_bits = 16, .write = png_write},
    {.extension = "bmp", .least_bits = 1, .most_bits = 8, .write = bmp_write},
    {.extension = "bmp",
     .least_bits = SANTEC_BITS,
     .most_bits = SANTEC_BITS,
     .write = santec_write_bmp},
    {.extension = "csv",
     .least_bits = SANTEC_BITS,
     .most_bits = SANTEC_BITS,
     .write = number_grid_write},
};

static void draw_mask(const Panel *panel, const float *phases, Array *greys) {
    const Spec *spec = panel->spec;
    const int *size = spec->slm.size, *position = spec->slm.position, *grid = spec->optics.grid,
              bin = panel->bin;
    for (int row = 0; row < size[0]; row++) {
        double last = NAN;
        for (int column = 0, grey = 0; column < size[1]; column++) {
            const int down = row - position[0], across = column - position[1];
            const size_t pixel = (size_t)row * size[1] + column;
            const bool inside =
                down >= 0 && down < grid[0] * bin && across >= 0 && across < grid[1] * bin;
            const double phase =
                (inside ? phases[(size_t)(down / bin) * grid[1] + across / bin] : 0) +
                panel_correction(panel, pixel);
            grey = phase == last ? grey : panel_nearest_grey(panel, phase);
            last = phase;
            grey_set(greys, pixel, grey);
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
    if (spec->slm.bits == SANTEC_BITS)
        package_instruct(package,
                         "The BMP and CSV files are in Santec's 10-bit forms. For another maker's "
                         "panel, take the plain greys in the 16-bit PNG files.");
    if (panel->flatness.data)
        package_instruct(
            package, "The flatness map is already added; turn the driver's own correction off.");
    package_instruct(package,
                     "Each bitmap is as seen from the source. A reflection mirrors all that "
                     "follows it, so on a folded bench flip the later parts to match.");
}

static bool write_forms(const Package *package, int mask, const Array *greys) {
    const int bits = package->model->spec.slm.bits;
    for (int form = 0; form < COUNT_OF(FORMS); form++) {
        if (bits < FORMS[form].least_bits || bits > FORMS[form].most_bits)
            continue;
        const char *path =
            package_add(package, package_mask_file(package, mask, FORMS[form].extension));
        TRY(path);
        TRY(FORMS[form].write(package->model->context, path, greys));
    }
    return true;
}

static bool copy_flatness(const Package *package, const Array *flatness) {
    Context *context = package->model->context;
    const char *folder = package_path(package, "calibration"),
               *path = package_add(package, FLATNESS_FILE);
    TRY(folder && path);
    TRY(folder_create(context, folder));
    return png_write(context, path, flatness);
}

static bool write_bitmaps(const Package *package) {
    const Network *network = (const Network *)package->model;
    Context *context = network->base.context;
    const Spec *spec = &network->base.spec;
    Panel panel;
    Array greys;
    TRY(panel_check_direction(context, spec));
    TRY(panel_create(package->arena, spec, &panel));
    TRY(flatness_read(package->arena, spec, &panel.flatness));
    TRY(greys_create(package->arena, spec, &greys));
    json_t *checksums = json_array();
    json_object_set_new(package->manifest, "greys_crc32", checksums);
    for (int mask = 0; mask < network->bench.mask_count; mask++) {
        TRY(context_progress(context, "writing", mask, network->bench.mask_count));
        draw_mask(&panel, network->base.state + mask * network->mask_area, &greys);
        json_array_append_new(checksums, json_integer(checksum_of(&greys)));
        TRY(write_forms(package, mask, &greys));
    }
    instruct(package, &panel);
    return !panel.flatness.data || copy_flatness(package, &panel.flatness);
}

// Of a mask's files, the one that was edited.
static bool read_bitmap(Arena *arena, const Package *package, int mask, Array *greys) {
    const Spec *spec = &package->model->spec;
    const json_int_t written =
        json_integer_value(json_array_get(json_object_get(package->manifest, "greys_crc32"), mask));
    const char *chosen = nullptr, *path = nullptr;
    for (int form = 0; form < COUNT_OF(FORMS); form++) {
        if (form > 0 && strcmp(FORMS[form].extension, FORMS[form - 1].extension) == 0)
            continue;
        TRY(path = package_path(package, package_mask_file(package, mask, FORMS[form].extension)));
        if (!path_exists(path))
            continue;
        Array found;
        TRY(greys_read(arena, spec, path, &found));
        if (!chosen || checksum_of(greys) == written) {
            chosen = path;
            *greys = found;
        } else if (checksum_of(&found) != written && checksum_of(&found) != checksum_of(greys)) {
            return REFUSE(arena->context, "both %s and %s were edited, and they differ; remove one",
                          chosen, path);
        }
    }
    if (chosen)
        return true;
    TRY(path = package_path(package, package_mask_file(package, mask, "png")));
    return REFUSE(arena->context, "%s is missing, and no BMP or CSV stands in for it", path);
}

// A mask pixel takes the mean field of the panel pixels that it covers.
static void adopt_bitmap(Network *network, const Panel *panel, int mask, const Array *greys) {
    const Spec *spec = panel->spec;
    const int bin = panel->bin, columns = spec->optics.grid[1];
    for (size_t i = 0; i < network->mask_area; i++) {
        double complex sum = 0;
        double first = 0;
        for (int k = 0; k < bin * bin; k++) {
            const size_t row = spec->slm.position[0] + i / columns * bin + k / bin,
                         column = spec->slm.position[1] + i % columns * bin + k % bin,
                         pixel = row * spec->slm.size[1] + column;
            const int grey = grey_at(greys, pixel);
            const double phase = panel->greys[grey].phase - panel_correction(panel, pixel);
            first = k == 0 ? phase : first;
            sum += panel->greys[grey].amplitude * (phase == first ? 1 : cexp(I * (phase - first)));
        }
        network->base.state[mask * network->mask_area + i] = phase_wrap(first + carg(sum));
        if (network->amplitudes)
            network->amplitudes[mask * network->mask_area + i] = (float)(cabs(sum) / square(bin));
    }
}

// Format 1 kept a map as it came, and counted a 16-bit one in the panel's own greys.
static int copied_turn(const Package *package) {
    const int bits = package->model->spec.slm.bits;
    return json_number_at(package->manifest, "format") == 1 && bits > 8 ? 1 << bits : FLATNESS_TURN;
}

static bool read_bitmaps(const Package *package) {
    Network *network = (Network *)package->model;
    const Spec *spec = &network->base.spec;
    const char *flatness = package_path(package, FLATNESS_FILE);
    Panel panel;
    TRY(flatness);
    TRY(panel_create(package->arena, spec, &panel));
    TRY(flatness_read_copy(package->arena, spec, flatness, copied_turn(package), &panel.flatness));
    for (int mask = 0; mask < network->bench.mask_count; mask++) {
        SCOPED_ARENA(scratch, network->base.context);
        Array greys;
        TRY(context_progress(scratch.context, "reading", mask, network->bench.mask_count));
        TRY(read_bitmap(&scratch, package, mask, &greys));
        adopt_bitmap(network, &panel, mask, &greys);
    }
    return true;
}

const Format FORMAT_SLM = {.families = 1 << FAMILY_DIFFRACTIVE,
                           .settle = panel_settle,
                           .write = write_bitmaps,
                           .read = read_bitmaps};
