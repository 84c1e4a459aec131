// The report's sections on a diffractive network.
#include "base/numeric.h"
#include "diffractive/pictures.h"
#include "formats/markup.h"
#include "report/page.h"
#include "run/task_data.h"
#include "spec/quantity.h"
#include "study/score.h"

#include <stdio.h>
#include <stdlib.h>

enum { LONGEST_PICTURE = 400, PLANE_STEP = 132, ARM_STEP = 96, MARGIN = 60 };

static double plane_x(int plane) {
    return MARGIN + PLANE_STEP * plane;
}

static void draw_part(FILE *stream, int plane, double y, const char *colour, const char *name) {
    fprintf(stream, "<path d='M%.0f %.0fl18 -14v52l-18 14z' fill='%s' stroke='#334'/>",
            plane_x(plane) - 9, y - 19, colour);
    svg_write_text(stream, plane_x(plane), y + 48, "", name);
}

static bool draw_layout(Context *context, FILE *stream, const void *content) {
    SCOPED_ARENA(scratch, context);
    const Network *network = content;
    const int depth = network_depth(network), arms = network_arm_count(network),
              shared = network->base.spec.layers.shared;
    const double axis = 20 + ARM_STEP * arms / 2.0;
    svg_write_start(stream, 2 * MARGIN + PLANE_STEP * (depth + 1), 30 + ARM_STEP * arms);
    for (int arm = 0; arm < arms; arm++) {
        fprintf(stream, "<polyline fill='none' stroke='#9fdcae' stroke-width='12' points='");
        for (int plane = 0; plane <= depth + 1; plane++)
            fprintf(stream, "%.0f,%.0f ", plane_x(plane),
                    plane > shared && plane <= depth ? 20 + ARM_STEP * (arm + 0.5) : axis);
        fputs("'/>", stream);
    }
    draw_part(stream, 0, axis, "#eee", "input");
    draw_part(stream, depth + 1, axis, "#555", "detectors");
    for (int plane = 0; plane <= depth; plane++) {
        char text[32];
        svg_write_text(stream, plane_x(plane) + PLANE_STEP / 2.0, 14, "fill='#556'",
                       length_text(network_distance(network, plane), text));
        for (int arm = 0; plane < depth && arm < (plane < shared ? 1 : arms); arm++) {
            const char *name =
                network_mask_name(&scratch, network, network_mask(network, arm, plane));
            TRY(name);
            draw_part(stream, plane + 1, plane < shared ? axis : 20 + ARM_STEP * (arm + 0.5),
                      plane < shared ? "#b9c6dc" : chart_colour(arm), name);
        }
    }
    fputs("</svg>\n", stream);
    return true;
}

// A large plane is shown in blocks: the mean of light, or the corner of a phase.
static bool show_plane(const Page *page, const char *name, Heatmap map, bool with_detectors) {
    const Network *network = (const Network *)page->run->model;
    SCOPED_ARENA(scratch, network->base.context);
    const int *grid = network->base.spec.optics.grid,
              block = divide_up(MAX(grid[0], grid[1]), LONGEST_PICTURE);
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
    return page_heatmap(page, name,
                        (Heatmap){map.title,
                                  "x (mm)",
                                  "y (mm)",
                                  map.unit,
                                  {rows, columns},
                                  values,
                                  map.palette,
                                  map.top,
                                  1e3 * network->base.spec.optics.pitch * block,
                                  .box_count = count,
                                  boxes},
                        true);
}

static bool show_readings(Arena *arena, const Page *page, const Query *query, int sample) {
    const Model *model = page->run->model;
    const OutputRange own = model->ops->outputs_of(model, query->task);
    const float *readings = query_readings(model, query, sample);
    const char *task = model->spec.tasks[query->task].name;
    Chart chart = {arena_format(arena, "Class %d, read as %d",
                                sample_label(&query->samples, sample),
                                model->ops->decide(model, query->task, readings)),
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

static bool show_light(const Page *page, int task, Samples samples) {
    Network *network = (Network *)page->run->model;
    SCOPED_ARENA(scratch, network->base.context);
    const char *task_name = network->base.spec.tasks[task].name;
    const int depth = network_depth(network);
    float *intensity = NEW(&scratch, float, network->mask_area);
    Query query;
    samples.count = MIN(samples.count, network->base.spec.task_count > 2 ? 1 : 2);
    TRY(intensity && query_create(&scratch, &network->base, task, samples, &query) &&
        queries_answer(&network->base, &network->base.view, &query, 1));
    for (int sample = 0; sample < samples.count; sample++) {
        page_text(page, "h3", task_name);
        for (int plane = 0; plane <= depth + 1; plane++) {
            const char *title =
                plane == 0
                    ? "input"
                    : (plane > depth ? "detectors"
                                     : network_mask_name(&scratch, network,
                                                         network_mask(network, task, plane - 1)));
            TRY(network_light(network, task, &samples.images, sample_image(&samples, sample), plane,
                              intensity));
            TRY(show_plane(page, arena_format(&scratch, "light.%s.%d.%d", task_name, sample, plane),
                           (Heatmap){title, .unit = "intensity (full input = 1)",
                                     .values = intensity, PALETTE_LIGHT},
                           plane > depth));
        }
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
        arena_format(&scratch, "Light of %s, through masks of %dx%d pixels of %s. Not to scale.",
                     length_text(spec->optics.wavelength, text[0]), spec->optics.grid[0],
                     spec->optics.grid[1], length_text(spec->optics.pitch, text[1]));
    TRY(remark);
    page_section(page, "Layout", remark);
    TRY(page_figure(page, "layout", draw_layout, nullptr, network));
    page_section(page, "Masks", "The delay that each pixel adds, as seen from the source.");
    for (int mask = 0; mask < network->mask_count; mask++) {
        const char *name = network_mask_name(&scratch, network, mask);
        TRY(name && show_plane(page, arena_format(&scratch, "mask.%s", name),
                               (Heatmap){name, .unit = "phase (rad)",
                                         .values = network->base.state + mask * network->mask_area,
                                         PALETTE_CYCLIC, 2 * PI},
                               false));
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
