#include "diffractive/pictures.h"

#include "base/numeric.h"
#include "diffractive/displace.h"
#include "diffractive/simulator.h"
#include "formats/heatmap.h"

#include <complex.h>
#include <string.h>

bool network_draw(const Model *model, const char *run_folder) {
    const Network *network = (const Network *)model;
    const int *grid = model->spec.optics.grid;
    for (int mask = 0; mask < network->mask_count; mask++) {
        SCOPED_ARENA(scratch, model->context);
        const char *folder = arena_format(&scratch, "%s/masks", run_folder),
                   *name = network_mask_name(&scratch, network, mask);
        TRY(folder && name && (name = file_name_for(&scratch, name)) &&
            folder_create(model->context, folder));
        const char *path = arena_format(&scratch, "%s/%s.png", folder, name);
        const Heatmap map = {.size = {grid[0], grid[1]},
                             model->state + mask * network->mask_area,
                             PALETTE_CYCLIC,
                             2 * PI};
        Array pixels;
        TRY(path && heatmap_colours(&scratch, &map, &pixels) &&
            png_write(model->context, path, &pixels));
    }
    return true;
}

bool network_light(Network *network, int task, const Images *images, int image, int plane,
                   float *intensity) {
    Model *model = &network->base;
    SCOPED_ARENA(scratch, model->context);
    const int *grid = model->spec.optics.grid, fineness = model->view.fineness;
    if (plane == 0) {
        Input input;
        TRY(input_create(&scratch, &model->spec, 1, &input));
        input_place(&input, images, (int[2]){});
        input_encode(&input, images, image);
        for (size_t i = 0; i < network->mask_area; i++) {
            const int row = input.index[0][i / grid[1]], column = input.index[1][i % grid[1]];
            intensity[i] =
                row < 0 || column < 0
                    ? 0
                    : (float)square(cabsf(input.values[row * input.source.size[1] + column]));
        }
        return true;
    }
    const size_t samples = network->mask_area * fineness * fineness;
    float complex *field = NEW(&scratch, float complex, samples);
    float *powers = NEW(&scratch, float, samples);
    Simulator simulator;
    TRY(field && powers &&
        simulator_create(&scratch, network, (Simulation){&model->view, 1, .gaps = plane},
                         &simulator));
    masks_load(&simulator.masks, simulator.engine, 0);
    simulator_place(&simulator, images);
    input_encode(simulator.workspaces->inputs, images, image);
    simulator_forward(&simulator, 0, task, 1);
    simulator.engine->ops->read_window(simulator.engine, 0, 0, field);
    for (size_t i = 0; i < samples; i++)
        powers[i] =
            (float)((square(crealf(field[i])) + square(cimagf(field[i]))) / square(fineness));
    coarsen(powers, grid, fineness);
    memcpy(intensity, powers, network->mask_area * sizeof *powers);
    return engine_check(simulator.engine);
}
