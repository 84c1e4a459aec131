// The axis is the top lane. A split's first arm stays on it, and each other arm has a lane below.
#include "report/bench_drawing.h"

#include "base/limits.h"
#include "base/numeric.h"
#include "formats/chart.h"
#include "formats/markup.h"
#include "formats/quantity.h"
#include "optics/kernel.h"

#include <string.h>

enum { MARGIN = 70, LENGTH = 840, TALLEST = 64, SPACE = 14, RULER = 34, LINE = 15 };
constexpr double LETTER = 7.5; // a generous width
static const char BEAM[] = "#8fd6a0", INK[] = "#223", FAINT_INK[] = "#667";

// It stands to the right of a leader line, some rows away from its lane.
typedef struct {
    const char *text;
    double x;
    bool of_gap;
    int lane, row;
} Label;

typedef struct {
    FILE *stream;
    const Bench *bench;
    double *distances;
    double along, across; // units of the drawing in a metre
    Label *labels;        // in the order of the light, so from the left within a lane
    int label_count;
    double lane_y[MAX_TASKS], width, ruler_y;
} Drawing;

static double x_of(const Drawing *drawing, int index) {
    return MARGIN + drawing->along * drawing->distances[index];
}

static double extent_of(const Drawing *drawing, const Element *element) {
    return element->kind->has_length ? drawing->along * element->lengths[0] : 0;
}

static int lane_of(const Element *element) {
    return element->split == NO_ELEMENT ? 0 : element->arm;
}

static double grid_height(const Bench *bench) {
    return bench->pixels[0] * bench->pitch;
}

static double camera_height(const Bench *bench) {
    return bench->camera.size[0] * bench->camera.pitch;
}

static double text_width(const char *text) {
    return LETTER * (double)strlen(text) + 8;
}

static bool is_on_beam(const Drawing *drawing, const Element *element, const char *text) {
    return extent_of(drawing, element) >= text_width(text) + 8;
}

static bool list_labels(Arena *arena, Drawing *drawing) {
    const Bench *bench = drawing->bench;
    Label *next = drawing->labels = NEW(arena, Label, bench->element_count + 2);
    TRY(next);
    *next++ = (Label){.text = "input", .x = MARGIN};
    for (int i = 0; i < bench->element_count; i++) {
        const Element *element = &bench->elements[i];
        const char *text = element->kind->describe(arena, element);
        const double extent = extent_of(drawing, element);
        TRY(text);
        if (element->kind->transmit || (extent > 0 && !is_on_beam(drawing, element, text)) ||
            (element->kind->value == VALUE_ARMS && element->arm_count > 1))
            *next++ = (Label){.text = text,
                              .x = x_of(drawing, i) + extent / 2,
                              .of_gap = extent > 0,
                              .lane = lane_of(element)};
    }
    *next++ = (Label){.text = "camera", .x = x_of(drawing, bench->element_count)};
    drawing->label_count = (int)(next - drawing->labels);
    return true;
}

// A label stands farther out than each one whose leader it would reach, so that nothing crosses.
// The axis has its labels above it, and the other lanes below.
static void arrange(Drawing *drawing) {
    Label *end = drawing->labels + drawing->label_count;
    int rows[MAX_TASKS] = {};
    drawing->width = 2 * MARGIN + LENGTH;
    for (int i = drawing->label_count - 1; i >= 0; i--) {
        Label *label = &drawing->labels[i];
        const double right = label->x + text_width(label->text);
        for (const Label *later = label + 1; later < end; later++)
            if (later->lane == label->lane && later->x < right)
                label->row = MAX(label->row, later->row + 1);
        rows[label->lane] = MAX(rows[label->lane], label->row + 1);
        drawing->width = fmax(drawing->width, right);
    }
    double y = SPACE + LINE * rows[0];
    for (int lane = 0; lane < bench_arm_count(drawing->bench); lane++) {
        drawing->lane_y[lane] = y + TALLEST / 2.0;
        y += TALLEST + SPACE + (lane > 0 ? LINE * rows[lane] : 0);
    }
    drawing->ruler_y = y;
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

static void draw_leader(const Drawing *drawing, const Label *label) {
    const double y = drawing->lane_y[label->lane], outward = label->lane > 0 ? 1 : -1;
    draw_line(drawing, label->x, y, label->x,
              y + outward * (TALLEST / 2.0 + LINE * (label->row + 1) + 2), "#bbc", 1);
}

// The white outline keeps a label legible where an arm's beam runs behind it.
static void draw_label(const Drawing *drawing, const Label *label) {
    const double away = TALLEST / 2.0 + LINE * label->row + 11;
    char attributes[128];
    snprintf(attributes, sizeof attributes,
             "text-anchor='start' fill='%s' stroke='white' stroke-width='3' paint-order='stroke'",
             label->of_gap ? FAINT_INK : INK);
    svg_write_text(drawing->stream, label->x + 4,
                   drawing->lane_y[label->lane] + (label->lane > 0 ? away : -away) + 4, attributes,
                   label->text);
}

// From a lane to the axis. It stands off the arms' parts if the element beside the split is a gap
// with room for that; `side` is -1 before the split, and 1 after it.
static void draw_step(const Drawing *drawing, double x, double y, int beside, int side) {
    const Bench *bench = drawing->bench;
    const bool has_room = beside >= 0 && beside < bench->element_count &&
                          bench->elements[beside].split == NO_ELEMENT &&
                          extent_of(drawing, &bench->elements[beside]) > 2 * SPACE;
    fprintf(drawing->stream,
            "<path d='M%.1f %.1fh%dV%.1f' fill='none' stroke='%s' stroke-width='4'/>", x, y,
            has_room ? side * SPACE : 0, drawing->lane_y[0], BEAM);
}

// The steps between lanes add no length, nor do the dashes that lead a shorter arm to its join.
static void draw_beam(const Drawing *drawing, int index) {
    const Bench *bench = drawing->bench;
    const Element *element = &bench->elements[index];
    const double x = x_of(drawing, index), y = drawing->lane_y[lane_of(element)],
                 end = x + extent_of(drawing, element);
    if (end > x)
        draw_line(drawing, x, y, end, y, BEAM, 4);
    if (element->kind->value == VALUE_ARMS && element->arm > 0)
        draw_step(drawing, x, y, element->split - 1, -1);
    int after = index + 1;
    if (element->split == NO_ELEMENT ||
        (after < bench->element_count && element[1].split == element->split &&
         element[1].arm == element->arm))
        return;
    while (after < bench->element_count && bench->elements[after].split == element->split)
        after++;
    const double join = x_of(drawing, after);
    fprintf(drawing->stream,
            "<path d='M%.1f %.1fH%.1f' stroke='%s' stroke-width='2' stroke-dasharray='3 3'/>", end,
            y, join, BEAM);
    if (element->arm > 0)
        draw_step(drawing, join, y, after, 1);
}

static void draw_lens(const Drawing *drawing, double x, double y, bool converging) {
    const int bulge = converging ? 12 : -7, rim = converging ? 0 : 5;
    fprintf(drawing->stream,
            "<path d='M%.1f %.1fq%d %d 0 %dh%dq%d %d 0 %dz' fill='#cfe6f5' fill-opacity='0.6' "
            "stroke='#334'/>",
            x + rim, y - TALLEST / 2.0, bulge, TALLEST / 2, TALLEST, -2 * rim, -bulge, -TALLEST / 2,
            -TALLEST);
}

static void draw_stop(const Drawing *drawing, double x, double y, double half_height) {
    const double open = fmin(drawing->across * half_height, TALLEST / 2.0);
    for (int side = -1; side <= 1; side += 2) {
        draw_line(drawing, x, y + side * open, x, y + side * (TALLEST / 2.0 + 4), INK, 3);
        draw_line(drawing, x - 6, y + side * open, x + 6, y + side * open, INK, 1.5);
    }
}

// Each is drawn by what it does to the light.
static bool draw_element(Arena *arena, const Drawing *drawing, int index) {
    const Element *element = &drawing->bench->elements[index];
    const double x = x_of(drawing, index), y = drawing->lane_y[lane_of(element)];
    const char *text = element->kind->describe(arena, element);
    TRY(text);
    if (is_on_beam(drawing, element, text)) {
        svg_write_text(drawing->stream, x + extent_of(drawing, element) / 2, y - 7, "fill='#667'",
                       text);
    } else if (element_is_lens(element)) {
        draw_lens(drawing, x, y, element->lengths[0] > 0);
    } else if (element->kind->scatters && element->kind->half_width) {
        draw_stop(drawing, x, y, element->kind->half_width(element, AXIS_ROWS));
    } else if (element->kind->scatters) {
        const char *colour = element->split == NO_ELEMENT ? "#b9c6dc" : chart_colour(element->arm);
        draw_sheet(drawing, x, y, grid_height(drawing->bench),
                   element_is_trained(element) ? colour : "#e8dcc0");
    }
    return true;
}

// The largest of 1, 2 and 5 times a power of ten that is at most this.
static double round_step(double most) {
    const double power = pow(10, floor(log10(most)));
    return power * (most >= 5 * power ? 5 : (most >= 2 * power ? 2 : 1));
}

static void draw_ruler_along(const Drawing *drawing, double length) {
    const double y = drawing->ruler_y, step = round_step(length / 5);
    char text[32];
    draw_line(drawing, MARGIN, y, MARGIN + LENGTH, y, FAINT_INK, 1);
    for (int tick = 0; tick * step <= length * (1 + 1e-9); tick++) {
        const double x = MARGIN + drawing->along * tick * step;
        draw_line(drawing, x, y, x, y + 5, FAINT_INK, 1);
        svg_write_text(drawing->stream, x, y + 18, "fill='#667'",
                       tick ? length_text(number_settle(tick * step), text) : "0");
    }
}

static void draw_ruler_across(const Drawing *drawing) {
    const double height = round_step(TALLEST / drawing->across), x = MARGIN / 2.0 - 4,
                 top = drawing->lane_y[0] - drawing->across * height / 2,
                 bottom = top + drawing->across * height;
    char text[32];
    fprintf(drawing->stream, "<path d='M%.1f %.1fh8h-4V%.1fh-4h8' fill='none' stroke='%s'/>", x - 4,
            top, bottom, FAINT_INK);
    svg_write_text(drawing->stream, x, top - 6, "fill='#667'",
                   length_text(number_settle(height), text));
}

bool bench_write_svg(Context *context, FILE *stream, const void *content) {
    SCOPED_ARENA(scratch, context);
    const Bench *bench = content;
    const int count = bench->element_count;
    Drawing drawing = {.stream = stream,
                       .bench = bench,
                       .distances = NEW(&scratch, double, count + 1),
                       .across = TALLEST / fmax(grid_height(bench), camera_height(bench))};
    TRY(drawing.distances);
    bench_distances(bench, drawing.distances);
    const double length = drawing.distances[count];
    drawing.along = length > 0 ? LENGTH / length : 0;
    TRY(list_labels(&scratch, &drawing));
    arrange(&drawing);

    svg_write_start(stream, (int)ceil(drawing.width), (int)drawing.ruler_y + RULER);
    for (int i = 0; i < drawing.label_count; i++)
        draw_leader(&drawing, &drawing.labels[i]);
    for (int i = 0; i < count; i++)
        draw_beam(&drawing, i);
    draw_sheet(&drawing, MARGIN, drawing.lane_y[0], grid_height(bench), "#eee");
    for (int i = 0; i < count; i++)
        TRY(draw_element(&scratch, &drawing, i));
    draw_sheet(&drawing, x_of(&drawing, count), drawing.lane_y[0], camera_height(bench), "#555");
    for (int i = 0; i < drawing.label_count; i++)
        draw_label(&drawing, &drawing.labels[i]);
    if (length > 0)
        draw_ruler_along(&drawing, length);
    draw_ruler_across(&drawing);
    fputs("</svg>\n", stream);
    return true;
}
