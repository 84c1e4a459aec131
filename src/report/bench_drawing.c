#include "report/bench_drawing.h"

#include "base/limits.h"
#include "base/numeric.h"
#include "formats/chart.h"
#include "formats/markup.h"
#include "formats/quantity.h"
#include "optics/kernel.h"

#include <string.h>

enum {
    MARGIN = 70,
    LENGTH = 860,
    TALLEST = 64,
    LANE = 150,
    RULER = 44,
    LINE = 13,
    LABEL_ROWS = 3,
    LETTER = 7
};

typedef struct {
    FILE *stream;
    const Bench *bench;
    const double *distances;
    double along, across; // units of the drawing in a metre
    int lanes;
    double label_ends[MAX_TASKS + 1][LABEL_ROWS]; // for the axis, and then each arm
} Drawing;

static double x_at(const Drawing *drawing, double distance) {
    return MARGIN + drawing->along * distance;
}

// Null is on the axis.
static double y_of(const Drawing *drawing, const Element *element) {
    const bool in_arm = element && element->split != NO_ELEMENT;
    return LANE * (drawing->lanes / 2.0 +
                   (in_arm ? element->arm - (element->arm_count - 1) / 2.0 : 0)) -
           LINE;
}

static double grid_height(const Bench *bench) {
    return bench->pixels[0] * bench->pitch;
}

// Parts can stand close together, so each label takes the first row that has room.
static void draw_label(Drawing *drawing, const Element *element, double x, const char *text) {
    double *ends =
        drawing->label_ends[element && element->split != NO_ELEMENT ? element->arm + 1 : 0];
    const double half = LETTER * (double)strlen(text) / 2;
    int row = 0;
    for (int other = 1; other < LABEL_ROWS && ends[row] > x - half; other++)
        row = ends[other] < ends[row] ? other : row;
    ends[row] = x + half;
    svg_write_text(drawing->stream, fmax(x, half),
                   y_of(drawing, element) + TALLEST / 2.0 + LINE * (row + 1.5), "", text);
}

static void draw_line(const Drawing *drawing, double x, double y, double to_x, double to_y,
                      const char *colour, double width) {
    fprintf(drawing->stream,
            "<line x1='%.1f' y1='%.1f' x2='%.1f' y2='%.1f' stroke='%s' stroke-width='%.1f'/>", x, y,
            to_x, to_y, colour, width);
}

static void draw_sheet(const Drawing *drawing, double x, double y, double height,
                       const char *colour) {
    fprintf(drawing->stream,
            "<rect x='%.1f' y='%.1f' width='5' height='%.1f' fill='%s' stroke='#334'/>", x - 2.5,
            y - drawing->across * height / 2, drawing->across * height, colour);
}

// The splitter's and the combiner's mirrors are drawn as plain steps, which add no length.
static void draw_beam(const Drawing *drawing, int index) {
    const Bench *bench = drawing->bench;
    const Element *element = &bench->elements[index];
    const double x = x_at(drawing, drawing->distances[index]), y = y_of(drawing, element);
    const double end = x + (element->kind->has_length ? drawing->along * element->lengths[0] : 0);
    draw_line(drawing, x, y, end, y, "#9fdcae", 4);
    if (element->kind->value == VALUE_ARMS)
        draw_line(drawing, x, y_of(drawing, nullptr), x, y, "#9fdcae", 4);
    int after = index + 1;
    if (element->split == NO_ELEMENT ||
        (after < bench->element_count && element[1].split == element->split &&
         element[1].arm == element->arm))
        return;
    while (after < bench->element_count && bench->elements[after].split == element->split)
        after++;
    const double join = x_at(drawing, drawing->distances[after]);
    fprintf(drawing->stream,
            "<path d='M%.1f %.1fH%.1f' stroke='#9fdcae' stroke-width='2' stroke-dasharray='3 3'/>",
            end, y, join);
    draw_line(drawing, join, y, join, y_of(drawing, nullptr), "#9fdcae", 4);
}

// Each is drawn by what it does to the light.
static bool draw_element(Arena *arena, Drawing *drawing, int index) {
    const Element *element = &drawing->bench->elements[index];
    const double x = x_at(drawing, drawing->distances[index]), y = y_of(drawing, element);
    const char *name = element->kind->describe(arena, element);
    TRY(name);
    if (element->kind->has_length && element->lengths[0] > 0)
        svg_write_text(drawing->stream, x + drawing->along * element->lengths[0] / 2,
                       y - TALLEST / 2.0 - 6, "fill='#556'", name);
    if (!element->kind->transmit)
        return true;
    if (element_is_lens(element)) {
        const int bulge = element->lengths[0] > 0 ? 12 : -6, rim = bulge > 0 ? 0 : 5;
        fprintf(drawing->stream,
                "<path d='M%.1f %.1fq%d %d 0 %dh%dq%d %d 0 %dz' fill='#cfe6f5' stroke='#334'/>",
                x + rim, y - TALLEST / 2.0, bulge, TALLEST / 2, TALLEST, -2 * rim, -bulge,
                -TALLEST / 2, -TALLEST);
    } else if (element->kind->half_width && element->kind->scatters) {
        const double open =
            fmin(drawing->across * element->kind->half_width(element, AXIS_ROWS), TALLEST / 2.0);
        for (int side = -1; side <= 1; side += 2)
            draw_line(drawing, x, y + side * open, x, y + side * (TALLEST / 2.0 + 4), "#223", 3);
    } else if (element->kind->scatters) {
        const char *colour = element->split == NO_ELEMENT ? "#b9c6dc" : chart_colour(element->arm);
        draw_sheet(drawing, x, y, grid_height(drawing->bench),
                   element_is_trained(element) ? colour : "#ddd");
    }
    draw_label(drawing, element, x, name);
    return true;
}

// The largest of 1, 2 and 5 times a power of ten that is at most this.
static double round_step(double most) {
    const double power = pow(10, floor(log10(most)));
    return power * (most >= 5 * power ? 5 : (most >= 2 * power ? 2 : 1));
}

static void draw_rulers(const Drawing *drawing, double length) {
    const double y = LANE * drawing->lanes + 6, step = round_step(length / 5);
    char text[32];
    draw_line(drawing, MARGIN, y, MARGIN + LENGTH, y, "#556", 1);
    for (int tick = 0; tick * step <= length * (1 + 1e-9); tick++) {
        const double x = x_at(drawing, tick * step);
        draw_line(drawing, x, y, x, y + 5, "#556", 1);
        svg_write_text(drawing->stream, x, y + 18, "fill='#556'",
                       tick ? length_text(number_settle(tick * step), text) : "0");
    }
    const double height = round_step(TALLEST / drawing->across), middle = y_of(drawing, nullptr);
    draw_line(drawing, 24, middle - drawing->across * height / 2, 24,
              middle + drawing->across * height / 2, "#556", 1);
    svg_write_text(drawing->stream, 24, middle - TALLEST / 2.0 - 6, "fill='#556'",
                   length_text(number_settle(height), text));
}

bool bench_write_svg(Context *context, FILE *stream, const void *content) {
    SCOPED_ARENA(scratch, context);
    const Bench *bench = content;
    double *distances = NEW(&scratch, double, bench->element_count + 1);
    TRY(distances);
    bench_distances(bench, distances);
    const double end = distances[bench->element_count], length = end > 0 ? end : grid_height(bench);
    const double camera_height = bench->camera.size[0] * bench->camera.pitch;
    Drawing drawing = {.stream = stream,
                       .bench = bench,
                       .distances = distances,
                       .along = LENGTH / length,
                       .across = TALLEST / fmax(grid_height(bench), camera_height),
                       .lanes = bench_arm_count(bench)};
    svg_write_start(stream, 2 * MARGIN + LENGTH, LANE * drawing.lanes + RULER);
    for (int i = 0; i < bench->element_count; i++)
        draw_beam(&drawing, i);
    draw_sheet(&drawing, x_at(&drawing, 0), y_of(&drawing, nullptr), grid_height(bench), "#eee");
    draw_label(&drawing, nullptr, x_at(&drawing, 0), "input");
    for (int i = 0; i < bench->element_count; i++)
        TRY(draw_element(&scratch, &drawing, i));
    draw_sheet(&drawing, x_at(&drawing, end), y_of(&drawing, nullptr), camera_height, "#555");
    draw_label(&drawing, nullptr, x_at(&drawing, end), "detectors");
    draw_rulers(&drawing, length);
    fputs("</svg>\n", stream);
    return true;
}
