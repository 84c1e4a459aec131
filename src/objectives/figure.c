#include "objectives/figure.h"

#include <ctype.h>
#include <stdio.h>

double figure_scale(const Figure *figure) {
    return figure->is_share ? 100 : 1;
}

static const char *format_value(const Figure *figure, double value, const char *unit_of_share,
                                char text[FIGURE_TEXT_SIZE]) {
    if (figure->is_share)
        snprintf(text, FIGURE_TEXT_SIZE, "%.2f%s", figure_scale(figure) * value, unit_of_share);
    else
        snprintf(text, FIGURE_TEXT_SIZE, "%.4g", value);
    return text;
}

const char *figure_text(const Figure *figure, double value, char text[FIGURE_TEXT_SIZE]) {
    return format_value(figure, value, "%", text);
}

const char *figure_change_text(const Figure *figure, double change, char text[FIGURE_TEXT_SIZE]) {
    return format_value(figure, change, " points", text);
}

const char *figure_axis_label(Arena *arena, const Figure *figure) {
    return figure->is_share ? arena_format(arena, "%s (%%)", figure->heading) : figure->heading;
}

const char *figure_title(Arena *arena, const Figure *figure) {
    const char *heading = figure->heading;
    return arena_format(arena, "%c%s", toupper((unsigned char)heading[0]), heading + 1);
}
