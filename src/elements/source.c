// The Gaussian beam that lights the input: exp(-r^2 / waist^2).
#include "base/numeric.h"
#include "elements/element.h"
#include "formats/quantity.h"

static double complex amplitude_at(const Setting *setting, double position) {
    return exp(-square(position / setting->element->lengths[0]));
}

static void transmit(const Setting *setting, Planes transmission) {
    setting_fill_separable(setting, amplitude_at, transmission);
}

// Beyond this lies less than 1e-4 of the power.
static double half_width(const Element *source, int) {
    return 2 * source->lengths[0];
}

static char *describe(Arena *arena, const Element *source) {
    char text[32];
    return arena_format(arena, "Gaussian beam, waist %s", length_text(source->lengths[0], text));
}

const ElementKind SOURCE = {
    .key = "source",
    .linear = true,
    .poses = POSES_OF_A_SHIFT,
    .mover = FREE_OTHERS,
    .transmit = transmit,
    .varies_within_pixels = element_always_varies,
    .half_width = half_width,
    .describe = describe,
};
