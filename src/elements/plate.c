// A fixed complex transmission, flat within each pixel.
#include "base/files.h"
#include "elements/element.h"
#include "formats/npy.h"
#include "optics/resample.h"

static void transmit(const Setting *setting, Planes transmission) {
    const Sampling *sampling = setting->sampling;
    for (size_t i = 0; i < sampling_pixels(sampling); i++) {
        transmission.re[i] = crealf(setting->element->values[i]);
        transmission.im[i] = cimagf(setting->element->values[i]);
    }
    refine(transmission.re, sampling->pixels, setting->subsamples);
    refine(transmission.im, sampling->pixels, setting->subsamples);
    setting_move(setting, transmission, false);
}

static bool take_values(Context *context, const Array *array, const int pixels[2],
                        float complex *values) {
    char text[64];
    if (array->rank != 2 || array->shape[0] != pixels[0] || array->shape[1] != pixels[1])
        return REFUSE(context, "the shape is %s; a plate has the grid's, [%d, %d]",
                      array_shape_text(array, text), pixels[0], pixels[1]);
    TRY(array_check_finite(context, array));
    for (size_t i = 0; i < array_count(array); i++) {
        const double complex value = array_value(array, i);
        if (cabs(value) > 1.001)
            return REFUSE(context,
                          "the value at %s has a magnitude of %g, and a plate cannot amplify; give "
                          "its transmission, such as exp(1j * phase)",
                          array_place_text(array, i, text), cabs(value));
        values[i] = (float complex)value;
    }
    return true;
}

static bool read_file(Context *context, const Element *plate, const int pixels[2]) {
    SCOPED_ARENA(scratch, context);
    Array array;
    TRY(npy_read(&scratch, plate->text, &array));
    return take_values(context, &array, pixels, plate->values) || BLAME(context, "%s", plate->text);
}

static char *describe(Arena *arena, const Element *plate) {
    return arena_format(arena, "plate %s", path_name(plate->text));
}

const ElementKind PLATE = {
    .key = "plate",
    .example = "diffuser.npy",
    .value = VALUE_FILE,
    .linear = true,
    .scatters = true,
    .poses = POSES_OF_A_SHEET,
    .mover = FREE_OTHERS,
    .transmit = transmit,
    .varies_within_pixels = element_may_move,
    .read_file = read_file,
    .describe = describe,
};
