#include "diffractive/pictures.h"

#include "base/numeric.h"
#include "formats/png.h"

#include <math.h>

enum { SHADES = 256 };

// Light at 0, blue at pi/2, dark at pi and red at 3 pi/2, with no seam at 2 pi.
static void fill_palette(uint8_t palette[SHADES][3]) {
    static const double CORNERS[5][3] = {
        {232, 228, 226}, {74, 124, 190}, {40, 24, 52}, {190, 88, 66}, {232, 228, 226}};
    for (int shade = 0; shade < SHADES; shade++) {
        const int corner = shade * 4 / SHADES;
        const double part = shade * 4.0 / SHADES - corner;
        for (int channel = 0; channel < 3; channel++)
            palette[shade][channel] = (uint8_t)lround(CORNERS[corner][channel] * (1 - part) +
                                                      CORNERS[corner + 1][channel] * part);
    }
}

bool network_draw(const Model *model, const char *run_folder) {
    const Network *network = (const Network *)model;
    SCOPED_ARENA(scratch, model->context);
    const int *grid = model->spec.optics.grid;
    const char *folder = arena_format(&scratch, "%s/masks", run_folder);
    uint8_t palette[SHADES][3], *pixels = NEW(&scratch, uint8_t, 3 * network->mask_area);
    TRY(folder && pixels && folder_create(model->context, folder));
    fill_palette(palette);
    for (int mask = 0; mask < network->mask_count; mask++) {
        for (size_t i = 0; i < network->mask_area; i++) {
            const double turns = model->state[mask * network->mask_area + i] / (2 * PI);
            for (int channel = 0; channel < 3; channel++)
                pixels[3 * i + channel] =
                    palette[(int)((turns - floor(turns)) * SHADES) % SHADES][channel];
        }
        const char *name = network_mask_name(&scratch, network, mask);
        TRY(name && (name = file_name_for(&scratch, name)));
        const char *path = arena_format(&scratch, "%s/%s.png", folder, name);
        TRY(path &&
            png_write(model->context, path, &(Array){TYPE_U8, 3, {grid[0], grid[1], 3}, pixels}));
    }
    return true;
}
