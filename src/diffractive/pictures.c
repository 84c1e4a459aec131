#include "diffractive/pictures.h"

#include "base/numeric.h"
#include "formats/heatmap.h"
#include "optics/resample.h"

bool network_draw(const Model *model, const char *run_folder) {
    const Network *network = (const Network *)model;
    const int *grid = model->spec.optics.grid;
    for (int mask = 0; mask < network->bench.mask_count; mask++) {
        SCOPED_ARENA(scratch, model->context);
        const char *folder = arena_format(&scratch, "%s/masks", run_folder);
        const char *name = file_name_for(&scratch, network_mask_name(network, mask));
        TRY(folder && name);
        TRY(folder_create(model->context, folder));
        const char *path = arena_format(&scratch, "%s/%s.png", folder, name);
        const Heatmap map = {.size = {grid[0], grid[1]},
                             .values = model->state + mask * network->mask_area,
                             .palette = PALETTE_CYCLIC,
                             .top = 2 * PI};
        Array pixels;
        TRY(path);
        TRY(heatmap_colours(&scratch, &map, &pixels));
        TRY(png_write(model->context, path, &pixels));
    }
    return true;
}

bool network_light(Arena *arena, Network *network, int task, const Images *images, int image,
                   const Element *stop, Light *light) {
    SCOPED_ARENA(scratch, arena->context);
    Pass pass = network_pass(network);
    pass.stop = stop;
    pass.task = task;
    pass.unguarded = true;
    pass.inputs = images_part(images, image, 1);
    FieldShape shape;
    TRY(pass_field_shape(&pass, &shape));
    const size_t points = (size_t)shape.size[0] * shape.size[1];
    float complex *field = NEW(&scratch, float complex, points);
    Passes *passes = passes_create(&scratch);
    *light = (Light){.size = {shape.size[0] / shape.subsamples, shape.size[1] / shape.subsamples},
                     .pitch = shape.pitch * shape.subsamples,
                     .intensity = NEW(arena, float, points)};
    TRY(field && passes && light->intensity);
    TRY(passes_forward(passes, &pass, field, nullptr));
    for (size_t i = 0; i < points; i++)
        light->intensity[i] = (float)((square(crealf(field[i])) + square(cimagf(field[i]))) /
                                      square(shape.subsamples));
    coarsen(light->intensity, light->size, shape.subsamples);
    return true;
}
