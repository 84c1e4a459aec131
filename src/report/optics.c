// The report's sections on a diffractive network.
#include "base/numeric.h"
#include "diffractive/pictures.h"
#include "formats/quantity.h"
#include "report/bench_drawing.h"
#include "report/page.h"
#include "run/task_data.h"
#include "study/score.h"

#include <stdio.h>
#include <stdlib.h>

enum { LONGEST_PICTURE = 400 };

// A large plane is shown in blocks: the mean of light, or the corner of a phase. The map's cell is
// in metres.
static bool show_plane(const Page *page, const char *name, Heatmap map, bool with_detectors) {
    const Network *network = (const Network *)page->run->model;
    SCOPED_ARENA(scratch, network->base.context);
    const int *grid = map.size, block = divide_up(MAX(grid[0], grid[1]), LONGEST_PICTURE);
    const int rows = divide_up(grid[0], block), columns = divide_up(grid[1], block),
              count = with_detectors ? network->detectors.count : 0;
    float *values = NEW(&scratch, float, (size_t)rows *columns);
    double (*boxes)[4] = arena_allocate(&scratch, count, sizeof *boxes);
    TRY(values && boxes);
    for (int row = 0; row < grid[0]; row++)
        for (int column = 0; column < grid[1]; column++) {
            float *value = &values[row / block * columns + column / block];
            const float own = map.values[(size_t)row * grid[1] + column];
            if (map.palette != PALETTE_CYCLIC)
                *value += own / (float)(block * block);
            else if (row % block == 0 && column % block == 0)
                *value = phase_wrap(own);
        }
    for (int i = 0; i < count; i++)
        for (int k = 0; k < 4; k++)
            boxes[i][k] = (double)network->detectors.boxes[i][k] / block;
    if (map.top == 0) { // a few bright specks would leave the rest black
        double *sorted = NEW(&scratch, double, (size_t)rows *columns);
        TRY(sorted);
        for (int i = 0; i < rows * columns; i++)
            sorted[i] = values[i];
        qsort(sorted, (size_t)rows * columns, sizeof *sorted, compare_doubles);
        map.top = sorted[(size_t)(0.998 * rows * columns)];
    }
    const Heatmap shown = {.title = map.title,
                           .x_label = "x (mm)",
                           .y_label = "y (mm)",
                           .unit = map.unit,
                           .size = {rows, columns},
                           .values = values,
                           .palette = map.palette,
                           .top = map.top,
                           .cell = 1e3 * map.cell * block,
                           .box_count = count,
                           .boxes = boxes};
    return page_heatmap(page, name, shown, true);
}

static bool show_readings(Arena *arena, const Page *page, const Query *query, int sample) {
    const Model *model = page->run->model;
    const OutputRange own = model_outputs_of(model, query->task);
    const float *readings = query_readings(model, query, sample);
    const char *task = model->spec.tasks[query->task].name;
    Chart chart = {arena_format(arena, "Class %d, read as %d",
                                sample_label(&query->samples, sample),
                                model_decide(model, query->task, readings)),
                   "detector", "reading (full input pixels)", .bars = true};
    const Series *series = chart_add(
        arena, &chart,
        arena_format(arena, "%s: the %s wins", task,
                     model->spec.tasks[query->task].decide == DECIDE_MIN ? "lowest" : "highest"),
        own.count, false);
    TRY(series && chart.title);
    for (int i = 0; i < own.count; i++)
        series->y[i] = readings[own.first + i];
    return page_chart(page, arena_format(arena, "readings.%s.%d", task, sample), &chart);
}

// `stop` is null for the camera.
static bool show_light_at(const Page *page, const Query *query, int sample, int plane,
                          const Element *stop, const char *title) {
    Network *network = (Network *)page->run->model;
    SCOPED_ARENA(scratch, network->base.context);
    Light light;
    TRY(title);
    TRY(network_light(&scratch, network, query->task, &query->samples.images,
                      sample_image(&query->samples, sample), stop, &light));
    const Heatmap map = {.title = title,
                         .unit = "intensity (full input = 1)",
                         .size = {light.size[0], light.size[1]},
                         .values = light.intensity,
                         .palette = PALETTE_LIGHT,
                         .cell = light.pitch};
    return show_plane(page,
                      arena_format(&scratch, "light.%s.%d.%d",
                                   network->base.spec.tasks[query->task].name, sample, plane),
                      map, !stop);
}

static bool show_light(const Page *page, int task, Samples samples) {
    Network *network = (Network *)page->run->model;
    const Bench *bench = &network->bench;
    SCOPED_ARENA(scratch, network->base.context);
    Query query;
    samples.count = MIN(samples.count, network->base.spec.task_count > 2 ? 1 : 2);
    TRY(query_create(&scratch, &network->base, task, samples, &query));
    TRY(queries_answer(&network->base, &network->base.fidelity, &query, 1));
    for (int sample = 0; sample < samples.count; sample++) {
        int plane = 0;
        page_text(page, "h3", network->base.spec.tasks[task].name);
        TRY(show_light_at(page, &query, sample, plane++,
                          bench->elements + (network->base.spec.beam.waist > 0), "input"));
        for (int i = 0; i < bench->element_count; i++) {
            const Element *element = &bench->elements[i];
            if (element->kind->scatters && bench_on_way(bench, i, task))
                TRY(show_light_at(page, &query, sample, plane++, element,
                                  element->kind->describe(&scratch, element)));
        }
        TRY(show_light_at(page, &query, sample, plane, nullptr, "detectors"));
        if (model_gives_classes(&network->base, task))
            TRY(show_readings(&scratch, page, &query, sample));
    }
    return true;
}

bool page_optics(const Page *page) {
    const Network *network = (const Network *)page->run->model;
    const Spec *spec = &network->base.spec;
    SCOPED_ARENA(scratch, network->base.context);
    char text[2][32];
    const char *remark =
        arena_format(&scratch,
                     "Light of %s, through masks of %dx%d pixels of %s. The bench is drawn to "
                     "scale, with one ruler along the beam and another across it. Steps between "
                     "arms, and dashes, add no length.",
                     length_text(spec->optics.wavelength, text[0]), spec->optics.grid[0],
                     spec->optics.grid[1], length_text(spec->optics.pitch, text[1]));
    TRY(remark);
    page_section(page, "Layout", remark);
    TRY(page_figure(page, "layout", bench_write_svg, nullptr, &network->bench));
    page_section(page, "Masks", "The delay that each pixel adds, as seen from the source.");
    for (int mask = 0; mask < network->bench.mask_count; mask++) {
        const Heatmap map = {.title = network_mask_name(network, mask),
                             .unit = "phase (rad)",
                             .size = {spec->optics.grid[0], spec->optics.grid[1]},
                             .values = network->base.state + mask * network->mask_area,
                             .palette = PALETTE_CYCLIC,
                             .top = 2 * PI,
                             .cell = spec->optics.pitch};
        TRY(show_plane(page, arena_format(&scratch, "mask.%s", map.title), map, false));
    }
    Splits splits[MAX_TASKS];
    if (!task_data_for_model(&scratch, &network->base, NEED_TEST, splits)) {
        context_note(scratch.context, "the report shows no light: %s", scratch.context->message);
        return scratch.context->status == STATUS_BAD_INPUT;
    }
    page_section(page, "Light",
                 "The first test images as they arrive at each plane. Each picture has its own "
                 "scale, and its brightest 0.2% is clipped.");
    for (int task = 0; task < spec->task_count; task++)
        TRY(show_light(page, task, splits[task].test));
    return true;
}
