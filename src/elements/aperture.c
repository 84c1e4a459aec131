// A round or rectangular hole in an opaque sheet.
#include "base/numeric.h"
#include "elements/element.h"
#include "formats/quantity.h"

static bool is_round(const Element *aperture) {
    return aperture->lengths[1] == 0;
}

static double half_width(const Element *aperture, int axis) {
    return aperture->lengths[is_round(aperture) ? 0 : axis] / 2;
}

// The share of a sample that lies within `edge` of the centre.
static double share_within(const Setting *setting, double distance, double edge) {
    const double spacing = setting->sampling->pitch / setting->subsamples;
    if (setting->sampling->hard_edges)
        return distance <= edge + 1e-9 * spacing;
    return fmax(0, fmin(distance + spacing / 2, edge) - fmax(distance - spacing / 2, -edge)) /
           spacing;
}

static void transmit(const Setting *setting, Planes transmission) {
    const Element *aperture = setting->element;
    const double cosine = cos(setting->pose.of[POSE_ROTATION]),
                 sine = sin(setting->pose.of[POSE_ROTATION]);
    for (int row = 0; row < setting_size(setting, 0); row++)
        for (int column = 0; column < setting_size(setting, 1); column++) {
            const double y = setting_position(setting, 0, row),
                         x = setting_position(setting, 1, column);
            const double share =
                is_round(aperture)
                    ? share_within(setting, sqrt(square(y) + square(x)), half_width(aperture, 0))
                    : share_within(setting, fabs(cosine * y - sine * x), half_width(aperture, 0)) *
                          share_within(setting, fabs(cosine * x + sine * y),
                                       half_width(aperture, 1));
            *transmission.re++ = (float)share;
            *transmission.im++ = 0;
        }
}

static char *describe(Arena *arena, const Element *aperture) {
    char height[32], width[32];
    length_text(aperture->lengths[0], height);
    return is_round(aperture) ? arena_format(arena, "aperture, %s across", height)
                              : arena_format(arena, "aperture, %s high and %s wide", height,
                                             length_text(aperture->lengths[1], width));
}

const ElementKind APERTURE = {
    .key = "aperture",
    .example = "6mm",
    .value = VALUE_SIZE,
    .least = 1e-9,
    .most = 1e6,
    .linear = true,
    .scatters = true,
    .poses = POSES_OF_A_SHEET,
    .mover = FREE_OTHERS,
    .transmit = transmit,
    .varies_within_pixels = element_always_varies,
    .half_width = half_width,
    .describe = describe,
};
