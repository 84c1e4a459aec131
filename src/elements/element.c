#include "elements/element.h"

#include "optics/resample.h"

const ElementKind *const ELEMENT_KINDS[] = {&GAP, &MASK, &LENS, &APERTURE, &PLATE, &SPLIT, nullptr};

double setting_position(const Setting *setting, int axis, int index) {
    if (setting->sampling->pixels[axis] == 1)
        return 0;
    const double spacing = setting->sampling->pitch / setting->subsamples;
    return (index - (setting_size(setting, axis) - 1) / 2.0) * spacing - setting->pose.of[axis];
}

bool element_always_varies(const Element *, const Sampling *) {
    return true;
}

void setting_fill_separable(const Setting *setting,
                            double complex (*factor)(const Setting *, double position),
                            Planes transmission) {
    const int columns = setting_size(setting, 1);
    float *re = setting->scratch[0], *im = setting->scratch[1];
    for (int i = 0; i < columns; i++) {
        const double complex value = factor(setting, setting_position(setting, 1, i));
        re[i] = (float)creal(value);
        im[i] = (float)cimag(value);
    }
    for (int row = 0; row < setting_size(setting, 0); row++) {
        const float complex down =
            (float complex)factor(setting, setting_position(setting, 0, row));
        for (int i = 0; i < columns; i++) {
            *transmission.re++ = crealf(down) * re[i] - cimagf(down) * im[i];
            *transmission.im++ = crealf(down) * im[i] + cimagf(down) * re[i];
        }
    }
}

void setting_move(const Setting *setting, Planes values, bool adjoint) {
    const Sampling *sampling = setting->sampling;
    if (!element_may_move(setting->element, sampling))
        return;
    Motion motion = {.rotation = setting->pose.of[POSE_ROTATION]};
    for (int axis = 0; axis < 2; axis++) {
        motion.size[axis] = setting_size(setting, axis);
        motion.shift[axis] = setting->pose.of[axis] / sampling->pitch * setting->subsamples;
        motion.wraps[axis] = sampling->physics == PHYSICS_PERIODIC || sampling->pixels[axis] == 1;
    }
    (adjoint ? motion_apply_adjoint : motion_apply)(&motion, values.re, setting->scratch[0]);
    (adjoint ? motion_apply_adjoint : motion_apply)(&motion, values.im, setting->scratch[0]);
}
