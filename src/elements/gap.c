// Free space.
#include "elements/element.h"
#include "formats/quantity.h"

static RaySystem bend_rays(const Element *gap, const Pose *pose, int, RaySystem system) {
    return system_then_gap(system, gap->lengths[0] + pose->of[POSE_LENGTH]);
}

// Gaps at the same place in different arms share a draw, so that equal arms stay equal.
static void draw_pose(const Element *gap, const Noise *noise, RandomKey, RandomKey each_bench,
                      Pose *pose) {
    pose->of[POSE_LENGTH] = draw_within(each_bench, DRAW_GAPS, gap->index, noise->gap);
}

static char *describe(Arena *arena, const Element *gap) {
    char text[32];
    return arena_format(arena, "%s", length_text(gap->lengths[0], text));
}

const ElementKind GAP = {
    .key = "gap",
    .example = "30cm",
    .value = VALUE_LENGTH,
    .most = 1e6,
    .linear = true,
    .has_length = true,
    .poses = 1 << POSE_LENGTH,
    .mover = FREE_GAPS,
    .bend_rays = bend_rays,
    .draw_pose = draw_pose,
    .describe = describe,
};
