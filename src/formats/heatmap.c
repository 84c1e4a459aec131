#include "formats/heatmap.h"

#include "base/numeric.h"
#include "formats/markup.h"
#include "formats/table.h"

#include <math.h>
#include <openssl/evp.h>
#include <stdio.h>

enum {
    CORNERS = 5,
    SIDE = 200,
    LEFT = 44,
    TOP = 28,
    NAME_WIDTH = 64,
    MOST_WRITTEN = 12,
    BAR_SHADES = 64
};

static const double PALETTES[][CORNERS][3] = {
    {{232, 228, 226}, {74, 124, 190}, {40, 24, 52}, {190, 88, 66}, {232, 228, 226}},
    {{0, 0, 6}, {84, 18, 110}, {186, 56, 86}, {248, 142, 12}, {252, 252, 170}},
    {{250, 252, 255}, {196, 218, 238}, {108, 172, 214}, {34, 112, 180}, {8, 48, 106}},
};

bool heatmap_colours(Arena *arena, const Heatmap *map, Array *pixels) {
    const size_t area = (size_t)map->size[0] * map->size[1];
    uint8_t *colours = NEW(arena, uint8_t, 3 * area);
    TRY(colours);
    *pixels = (Array){
        .type = TYPE_U8, .rank = 3, .shape = {map->size[0], map->size[1], 3}, .data = colours};
    for (size_t i = 0; i < area; i++) {
        const double share =
            (map->palette == PALETTE_CYCLIC ? phase_wrap(map->values[i]) : map->values[i]) /
            map->top;
        const double place = (share > 0 ? MIN(share, 1 - 1e-9) : 0) * (CORNERS - 1),
                     part = place - (int)place;
        const double (*ends)[3] = &PALETTES[map->palette][(int)place];
        for (int channel = 0; channel < 3; channel++)
            *colours++ = (uint8_t)lrint(ends[0][channel] * (1 - part) + ends[1][channel] * part);
    }
    return true;
}

static bool write_picture(Context *context, FILE *stream, const Heatmap *map, double left,
                          double width, double height) {
    SCOPED_ARENA(scratch, context);
    Array pixels;
    char *png = nullptr;
    size_t size = 0;
    TRY(heatmap_colours(&scratch, map, &pixels));
    FILE *memory = open_memstream(&png, &size);
    const bool written = memory && png_write_stream(context, memory, &pixels);
    if (memory)
        fclose(memory);
    TRY(arena_adopt(&scratch, png, free));
    TRY(written);
    unsigned char *text = NEW(&scratch, unsigned char, size / 3 * 4 + 8);
    TRY(text);
    EVP_EncodeBlock(text, (const unsigned char *)png, (int)size);
    fprintf(stream,
            "<image x='%.1f' y='%d' width='%.1f' height='%.1f' preserveAspectRatio='none' %s "
            "href='data:image/png;base64,%s'/>\n",
            left, TOP, width, height,
            map->size[0] < SIDE / 2 ? "style='image-rendering:pixelated'" : "", text);
    return true;
}

typedef struct {
    double left, extent[2];
} Frame;

static void write_ticks(FILE *stream, const Heatmap *map, const Frame *frame, int axis) {
    const int cells = map->size[axis];
    const bool named = map->names && (axis == 0 || map->named_columns) && cells <= MOST_WRITTEN;
    const double unit = map->cell > 0 ? map->cell : 1, origin = map->cell > 0 ? cells / 2.0 : 0.5,
                 sign = map->cell > 0 && axis == 0 ? -1 : 1;
    const double step = map->cell > 0 ? chart_tick_step(unit * cells * 1.3)
                                      : (cells <= MOST_WRITTEN ? 1 : chart_tick_step(cells));
    for (int i = (int)ceil(-origin * unit / step); i * step / unit + origin <= cells; i++) {
        const double at = (i * step / unit + origin) / cells * frame->extent[axis];
        char text[48], turned[96] = "";
        snprintf(text, sizeof text, "%g", sign * i * step + 0.0);
        if (named)
            snprintf(turned, sizeof turned, "text-anchor='end' transform='rotate(-45 %.1f %.1f)'",
                     frame->left + at, TOP + frame->extent[0] + 8);
        const char *label = named ? json_string_value(json_array_get(map->names, i)) : text;
        if (axis == 0)
            svg_write_text(stream, frame->left - 4, TOP + at + 4, "text-anchor='end'", label);
        else
            svg_write_text(stream, frame->left + at, TOP + frame->extent[0] + 14, turned, label);
    }
}

static void write_overlay(FILE *stream, const Heatmap *map, const Frame *frame) {
    const double high = frame->extent[0] / map->size[0], wide = frame->extent[1] / map->size[1];
    for (int i = 0; i < map->box_count; i++)
        fprintf(stream,
                "<rect x='%.1f' y='%.1f' width='%.1f' height='%.1f' fill='none' stroke='#5fe3ff'/>",
                frame->left + map->boxes[i][1] * wide, TOP + map->boxes[i][0] * high,
                map->boxes[i][3] * wide, map->boxes[i][2] * high);
    for (int i = 0;
         map->palette == PALETTE_COUNTS && MAX(map->size[0], map->size[1]) <= MOST_WRITTEN &&
         i < map->size[0] * map->size[1];
         i++) {
        const int row = i / map->size[1], column = i % map->size[1];
        char text[32];
        snprintf(text, sizeof text, "%.0f", map->values[i]);
        if (map->values[i] >= 0.5)
            svg_write_text(
                stream, frame->left + (column + 0.5) * wide, TOP + (row + 0.5) * high + 3,
                map->values[i] > map->top / 2 ? "font-size='8' fill='white'" : "font-size='8'",
                text);
    }
}

static bool write_bar(Context *context, FILE *stream, const Heatmap *map, const Frame *frame) {
    float shades[BAR_SHADES];
    for (int i = 0; i < BAR_SHADES; i++)
        shades[i] = (float)(map->top * (BAR_SHADES - 0.5 - i) / BAR_SHADES);
    const double left = frame->left + frame->extent[1] + 7, step = chart_tick_step(map->top * 1.1);
    for (int i = 0; i * step <= map->top; i++) {
        char text[32];
        snprintf(text, sizeof text, "%g", i * step);
        svg_write_text(stream, left + 12, TOP + frame->extent[0] * (1 - i * step / map->top) + 4,
                       "text-anchor='start' font-size='10'", text);
    }
    svg_write_text(stream, -TOP - frame->extent[0] / 2, left + 54,
                   "transform='rotate(-90)' font-size='11'", map->unit);
    return write_picture(context, stream,
                         &(Heatmap){.size = {BAR_SHADES, 1}, shades, map->palette, map->top}, left,
                         9, frame->extent[0]);
}

bool heatmap_write_svg(Context *context, FILE *stream, const void *content) {
    const Heatmap *map = content;
    const double longest = MAX(map->size[0], map->size[1]);
    const int names = map->names ? NAME_WIDTH : 0, below = map->named_columns ? names * 3 / 4 : 0;
    Frame frame = {.left = LEFT + names, .extent = {SIDE, SIDE}};
    for (int axis = 0; map->cell > 0 && axis < 2; axis++)
        frame.extent[axis] = fmax(SIDE * map->size[axis] / longest, SIDE / 4.0);
    svg_write_start(stream, LEFT + names + SIDE + 66, TOP + (int)frame.extent[0] + 38 + below);
    svg_write_text(stream, frame.left + SIDE / 2.0, 18, "font-weight='bold' font-size='13'",
                   map->title);
    svg_write_text(stream, frame.left + frame.extent[1] / 2, TOP + frame.extent[0] + 31 + below, "",
                   map->x_label);
    svg_write_text(stream, -TOP - frame.extent[0] / 2, 13, "transform='rotate(-90)'", map->y_label);
    TRY(write_picture(context, stream, map, frame.left, frame.extent[1], frame.extent[0]));
    TRY(write_bar(context, stream, map, &frame));
    write_ticks(stream, map, &frame, 0);
    write_ticks(stream, map, &frame, 1);
    write_overlay(stream, map, &frame);
    fputs("</svg>\n", stream);
    return true;
}

bool heatmap_write_csv(Context *, FILE *stream, const void *content) {
    const Heatmap *map = content;
    table_write_text(stream, map->unit);
    for (int column = 0; column < map->size[1]; column++)
        fprintf(stream, ",%d", column);
    for (int row = 0; row < map->size[0]; row++) {
        fputc('\n', stream);
        if (map->names)
            table_write_text(stream, json_string_value(json_array_get(map->names, row)));
        else
            fprintf(stream, "%d", row);
        for (int column = 0; column < map->size[1]; column++)
            fprintf(stream, ",%.4g", map->values[(size_t)row * map->size[1] + column]);
    }
    fputc('\n', stream);
    return true;
}
