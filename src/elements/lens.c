// An ideal thin lens: exp(-i pi r^2 / (wavelength f)).
#include "base/numeric.h"
#include "elements/element.h"
#include "formats/quantity.h"

static double power_of(const Element *lens, const Pose *pose) {
    return 1 / (lens->lengths[0] + pose->of[POSE_LENGTH]);
}

static RaySystem bend_rays(const Element *lens, const Pose *pose, int axis, RaySystem system) {
    return system_then_lens(system, power_of(lens, pose), pose->of[axis]);
}

static double complex chirp_at(const Setting *setting, double position) {
    return cexp(-I * PI * square(position) * power_of(setting->element, &setting->pose) /
                setting->conditions->wavelength);
}

static void transmit(const Setting *setting, Planes transmission) {
    setting_fill_separable(setting, chirp_at, transmission);
}

static char *describe(Arena *arena, const Element *lens) {
    char text[32];
    return arena_format(arena, "lens, f = %s", length_text(lens->lengths[0], text));
}

const ElementKind LENS = {
    .key = "lens",
    .example = "200mm",
    .value = VALUE_LENGTH,
    .least = 1e-9,
    .most = 1e6,
    .may_be_negative = true,
    .linear = true,
    .poses = POSES_OF_A_SHIFT | 1 << POSE_LENGTH,
    .mover = FREE_OTHERS,
    .bend_rays = bend_rays,
    .transmit = transmit,
    .varies_within_pixels = element_always_varies,
    .describe = describe,
};
