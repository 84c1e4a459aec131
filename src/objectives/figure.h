// A number that judges a task, and how it is shown.
#ifndef ONN_OBJECTIVES_FIGURE_H
#define ONN_OBJECTIVES_FIGURE_H

#include "base/arena.h"

enum { FIGURE_TEXT_SIZE = 32 };

// Objectives keep theirs in static tables, so a pointer to one outlives any model and names it.
typedef struct {
    const char *key;     // in JSON and CSV
    const char *heading; // for people
    bool is_share;       // shown as a percentage
    bool lower_is_better;
} Figure;

// From a value to the number that is shown.
double figure_scale(const Figure *figure);
// Both return `text`. A change of a share is in points.
const char *figure_text(const Figure *figure, double value, char text[FIGURE_TEXT_SIZE]);
const char *figure_change_text(const Figure *figure, double change, char text[FIGURE_TEXT_SIZE]);

// The heading with its unit.
[[nodiscard]] const char *figure_axis_label(Arena *arena, const Figure *figure);
// The heading with a capital.
[[nodiscard]] const char *figure_title(Arena *arena, const Figure *figure);

#endif
