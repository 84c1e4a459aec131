// The start of one arm of a split. It stands for the splitter and the combiner together, so each of
// N arms passes 1/N of the field. Its pose is the arm's phase.
#include "elements/element.h"

// The first arm gains the splitter's offset, and the others lose it between them.
static double complex gain(const Setting *setting) {
    const int arms = setting->element->arm_count;
    const double offset = arms > 1 ? setting->conditions->noise.splitter : 0;
    const double power = 1.0 / arms + (setting->element->arm == 0 ? offset : -offset / (arms - 1));
    return sqrt(fmax(power, 0) / arms) * cexp(I * setting->pose.of[POSE_PHASE]);
}

static char *describe(Arena *arena, const Element *start) {
    return arena_format(arena, "arm %s", start->text);
}

const ElementKind SPLIT = {
    .key = "split",
    .example = "{digits: [{mask: d}], fashion: [{mask: f}]}",
    .value = VALUE_ARMS,
    .linear = true,
    .poses = 1 << POSE_PHASE,
    .mover = FREE_OTHERS,
    .gain = gain,
    .describe = describe,
};
