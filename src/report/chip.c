// The report's sections on a network of meshes.
#include "formats/markup.h"
#include "mesh/blocks.h"
#include "report/page.h"

#include <math.h>
#include <stdio.h>

enum { ERROR_DRAWS = 20, MOST_DRAWN_WIRES = 32, MOST_BARS = 64, WIRE_STEP = 20, MARGIN = 40 };
constexpr double USUAL_GAMMA_NOISE = 0.005;

static bool draw_mesh(Context *, FILE *stream, const void *content) {
    const MeshLayout *layout = content;
    const int width = 2 * MARGIN + WIRE_STEP * MAX(layout->depth + 1, 10);
    char title[64];
    snprintf(title, sizeof title, "%d wires, %d MZIs, %d deep", layout->size, layout->count,
             layout->depth);
    svg_write_start(stream, width, MARGIN + WIRE_STEP * layout->size);
    svg_write_text(stream, width / 2.0, 20, "font-weight='bold'", title);
    for (int wire = 0; wire < layout->size; wire++) {
        fprintf(stream, "<path d='M%d %dH%d' stroke='#889'/>", MARGIN, MARGIN + WIRE_STEP * wire,
                width - MARGIN);
        snprintf(title, sizeof title, "%d", wire);
        svg_write_text(stream, MARGIN - 12, MARGIN + WIRE_STEP * wire + 4, "", title);
    }
    for (const Mzi *mzi = layout->mzis; mzi < layout->mzis + layout->count; mzi++) {
        const int rise = WIRE_STEP * (mzi->b - mzi->a);
        fprintf(stream, "<path d='M%d %dl14 %dm-14 0l14 %d' stroke='%s' stroke-width='2'/>",
                MARGIN + WIRE_STEP * mzi->column + 13, MARGIN + WIRE_STEP * mzi->a, rise, -rise,
                chart_colour(0));
    }
    fputs("</svg>\n", stream);
    return true;
}

static bool show_meshes(Arena *arena, const Page *page, const Chip *chip) {
    page_section(page, "Meshes",
                 "A layer is a grid of blocks, each of two meshes with gains between them. A cross "
                 "is an MZI. Meshes of over 32 wires are not drawn.");
    fputs("<table><tr><th>Layer<th>Inputs<th>Outputs<th>Blocks<th>Wires<th>MZIs", page->stream);
    for (const ChipLayer *layer = chip->layers; layer < chip->layers + chip->layer_count; layer++)
        fprintf(page->stream, "<tr><td>%td<td>%d<td>%d<td>%dx%d<td>%d<td>%zu", layer - chip->layers,
                layer->inputs, layer->outputs, layer->block_rows, layer->block_columns,
                layer->layout.size, layer->size[SECTION_PHASES]);
    fputs("</table>\n", page->stream);
    bool drawn[MOST_DRAWN_WIRES + 1] = {};
    for (const ChipLayer *layer = chip->layers; layer < chip->layers + chip->layer_count; layer++) {
        const int size = layer->layout.size;
        if (size > MOST_DRAWN_WIRES || drawn[size])
            continue;
        drawn[size] = true;
        TRY(page_figure(page, arena_format(arena, "mesh.%d", size), draw_mesh, nullptr,
                        &layer->layout));
    }
    return true;
}

static bool show_codes(Arena *arena, const Page *page, const Chip *chip) {
    int top = chip->heater.top_code;
    for (size_t i = 0; i < chip->heater_count; i++)
        top = MAX(top, chip->codes[i]);
    const int bin = divide_up(top + 1, MOST_BARS);
    page_section(
        page, "Codes",
        "How many heaters take each DAC code. Low codes suffer less noise, and need less heat.");
    for (int index = 0; index < chip->layer_count; index++) {
        const ChipLayer *layer = &chip->layers[index];
        Chart chart = {.title = arena_format(arena, "Layer %d", index),
                       .x_label = bin > 1 ? arena_format(arena, "code / %d", bin) : "code",
                       .y_label = "heaters",
                       .bars = true};
        const Series *series = chart_add(arena, &chart, "U and V", top / bin + 1, false);
        TRY(series && chart.title && chart.x_label);
        for (size_t i = 0; i < layer->size[SECTION_PHASES]; i++)
            series->y[chip->codes[layer->first_heater + i] / bin]++;
        TRY(page_chart(page, arena_format(arena, "codes.%d", index), &chart));
    }
    return true;
}

// Adds each block's sum of squares of `a` less `b`, which may be nullptr.
static void add_squares(const ChipLayer *layer, const float *a, const float *b, float *sums) {
    const size_t size = (size_t)layer->layout.size, start = layer->start[SECTION_WEIGHTS];
    for (size_t i = 0; i < layer->size[SECTION_WEIGHTS]; i++)
        sums[i / layer->stride / size * layer->block_columns + i % layer->stride / size] +=
            (float)square(a[start + i] - (b ? b[start + i] : 0));
}

static bool show_errors(Arena *arena, const Page *page, const Model *trained) {
    Spec *spec = NEW(arena, Spec, 1);
    TRY(spec);
    *spec = trained->spec;
    const bool noisy = spec_is_random(spec, EFFECT_OPTICS) || spec->noise.crosstalk > 0;
    spec->noise.gamma = noisy ? spec->noise.gamma : USUAL_GAMMA_NOISE;
    const Chip *chip = (const Chip *)model_derive(arena, trained, spec);
    Blocks blocks;
    TRY(chip);
    TRY(blocks_create(arena, chip, &blocks));
    const size_t count = chip_weight_count(chip), first = chip->section_start[SECTION_PROTECTION];
    float *clean = NEW(arena, float, count), *drawn = NEW(arena, float, count),
          *errors = NEW(arena, float, count), *norms = NEW(arena, float, count);
    TRY(clean && drawn && errors && norms);
    blocks_build_drawn(&blocks, 0, clean);
    for (int draw = 1; draw <= ERROR_DRAWS; draw++) {
        blocks_build_drawn(&blocks, draw, drawn);
        for (const ChipLayer *layer = chip->layers; layer < chip->layers + chip->layer_count;
             layer++)
            add_squares(layer, drawn, clean, errors + (layer->start[SECTION_PROTECTION] - first));
    }
    page_section(
        page, "Error in each block",
        noisy ? "The RMS change of its weights under the spec's noise, over their own size."
              : "The RMS change of its weights at a gamma noise of 0.005, over their own size.");
    for (int index = 0; index < chip->layer_count; index++) {
        const ChipLayer *layer = &chip->layers[index];
        float *error = errors + (layer->start[SECTION_PROTECTION] - first),
              *norm = norms + (error - errors);
        add_squares(layer, clean, nullptr, norm);
        for (int i = 0; i < layer->block_count; i++)
            error[i] = norm[i] > 0 ? 100 * sqrtf(error[i] / ERROR_DRAWS / norm[i]) : 0;
        const Heatmap map = {.title = arena_format(arena, "Layer %d", index),
                             .x_label = "block column",
                             .y_label = "block row",
                             .unit = "error (%)",
                             .size = {layer->block_rows, layer->block_columns},
                             .values = error,
                             .palette = PALETTE_COUNTS};
        TRY(page_heatmap(page, arena_format(arena, "errors.%d", index), map, false));
    }
    return true;
}

bool page_chip(const Page *page) {
    const Chip *chip = (const Chip *)page->run->model;
    SCOPED_ARENA(scratch, chip->base.context);
    TRY(show_meshes(&scratch, page, chip));
    if (chip_has_codes(chip))
        TRY(show_codes(&scratch, page, chip));
    return show_errors(&scratch, page, &chip->base);
}
