// A trained phase mask on a real device. With a share u of the field left unmodulated, it transmits
//
//   (1 - u) * fill * amplitude * exp(i phase) + u
//
// where `fill` is one in a square at the middle of each pixel, and zero around it.
#include "backend/cpu/kernel_set.h"
#include "elements/element.h"
#include "optics/resample.h"

#include <string.h>

static double stretch_of(const Setting *setting) {
    return setting->element->device->wavelength / setting->conditions->wavelength;
}

static bool bends_phases(const Setting *setting) {
    return setting->conditions->noise.crosstalk > 0 || stretch_of(setting) != 1;
}

// Crosstalk and drift. The map is symmetric, so it serves the gradient too.
static void bend(const Setting *setting, const float *in, float *out) {
    const int rows = setting->sampling->pixels[0], columns = setting->sampling->pixels[1];
    const float share = (float)setting->conditions->noise.crosstalk,
                stretch = (float)stretch_of(setting);
    for (int row = 0; row < rows; row++, in += columns, out += columns) {
        const float *above = row > 0 ? in - columns : in,
                    *below = row + 1 < rows ? in + columns : in;
        for (int i = 0; i < columns; i++)
            out[i] = stretch * (in[i] + share * (above[i] + below[i] + in[MAX(i - 1, 0)] +
                                                 in[MIN(i + 1, columns - 1)] - 4 * in[i]));
    }
}

static size_t first_pixel(const Setting *setting) {
    return setting->element->index * sampling_pixels(setting->sampling);
}

// The modulated part, one value a pixel. It spoils the first scratch.
static void modulate(const Setting *setting, Planes values) {
    const Conditions *conditions = setting->conditions;
    const MaskDevice *device = setting->element->device;
    const size_t area = sampling_pixels(setting->sampling);
    const float *phases = conditions->phases + first_pixel(setting), *shown = phases;
    if (bends_phases(setting)) { // a device holds its phase wrapped, so errors of scale act on that
        for (size_t i = 0; i < area; i++)
            values.re[i] = phase_wrap(phases[i]);
        bend(setting, values.re, setting->scratch[0]);
        shown = setting->scratch[0];
    }
    kernel_set(setting->context)
        ->polar(shown, (float)(1 - device->unmodulated), (float)conditions->noise.phase,
                draw_key(conditions->key, DRAW_PHASES, setting->element->index), area, values.re,
                values.im);
    for (size_t i = 0; device->modulator.lossy && i < area; i++) {
        float unused;
        const float amplitude = conditions->amplitudes
                                    ? conditions->amplitudes[first_pixel(setting) + i]
                                    : modulator_amplitude(&device->modulator, phases[i], &unused);
        values.re[i] *= amplitude;
        values.im[i] *= amplitude;
    }
}

// The fill's Fourier series, as far as the samples carry it, so that its orders come out right even
// where the dead border is narrower than a sample.
static float fill_at(const Setting *setting, int index) {
    const double width = sqrt(setting->element->device->fill_factor);
    const int count = setting->subsamples;
    const double position = (index % count + 0.5) / count - 0.5;
    double sum = width;
    for (int order = 1; 2 * order < count; order++)
        sum += 2 * width * sinc(width * order) * cos(2 * PI * order * position);
    return (float)sum;
}

static void apply_fill(const Setting *setting, float *values) {
    const int columns = setting_size(setting, 1);
    float *across = setting->scratch[0];
    if (setting->element->device->fill_factor == 1)
        return;
    for (int i = 0; i < columns; i++)
        across[i] = fill_at(setting, i);
    for (int row = 0; row < setting_size(setting, 0); row++, values += columns)
        for (int i = 0; i < columns; i++)
            values[i] *= across[row % setting->subsamples] * across[i];
}

static void transmit(const Setting *setting, Planes transmission) {
    const float unmodulated = (float)setting->element->device->unmodulated;
    modulate(setting, transmission);
    for (int part = 0; part < 2; part++) {
        float *values = part ? transmission.im : transmission.re;
        refine(values, setting->sampling->pixels, setting->subsamples);
        apply_fill(setting, values);
    }
    for (size_t i = 0; unmodulated > 0 && i < setting_area(setting); i++)
        transmission.re[i] += unmodulated;
    setting_move(setting, transmission, false);
}

static void from_coefficient_gradient(const Setting *setting, Planes gradient, float *on_phases) {
    const Modulator *modulator = &setting->element->device->modulator;
    const size_t area = sampling_pixels(setting->sampling);
    const Planes values = {.re = setting->scratch[1], .im = setting->scratch[2]};
    setting_move(setting, gradient, true);
    for (int part = 0; part < 2; part++) {
        float *own = part ? gradient.im : gradient.re;
        apply_fill(setting, own);
        coarsen(own, setting->sampling->pixels, setting->subsamples);
    }
    modulate(setting, values);
    float *on_shown = bends_phases(setting) ? setting->scratch[0] : on_phases;
#pragma omp simd
    for (size_t i = 0; i < area; i++)
        on_shown[i] = gradient.im[i] * values.re[i] - gradient.re[i] * values.im[i];
    if (bends_phases(setting))
        bend(setting, on_shown, on_phases);
    for (size_t i = 0; modulator->lossy && i < area; i++) {
        float log_slope;
        modulator_amplitude(modulator, setting->conditions->phases[first_pixel(setting) + i],
                            &log_slope);
        on_phases[i] += log_slope * (gradient.re[i] * values.re[i] + gradient.im[i] * values.im[i]);
    }
}

static void phase_gradient(const Setting *setting, Planes gradient, bool of_coefficient,
                           float *all) {
    float *on_phases = all + first_pixel(setting);
    if (of_coefficient) {
        from_coefficient_gradient(setting, gradient, on_phases);
        return;
    }
    coarsen(gradient.re, setting->sampling->pixels, setting->subsamples);
    if (bends_phases(setting))
        bend(setting, gradient.re, on_phases);
    else
        memcpy(on_phases, gradient.re, sampling_pixels(setting->sampling) * sizeof *on_phases);
}

static bool needs_coefficient_gradient(const Element *mask, const Sampling *sampling) {
    return element_may_move(mask, sampling) || mask->device->modulator.lossy ||
           mask->device->unmodulated > 0;
}

static bool varies_within_pixels(const Element *mask, const Sampling *sampling) {
    return element_may_move(mask, sampling) || mask->device->fill_factor < 1;
}

static void draw_pose(const Element *mask, const Noise *noise, RandomKey each_step, RandomKey,
                      Pose *pose) {
    for (int axis = 0; axis < 2; axis++)
        pose->of[axis] = draw_within(each_step, DRAW_SHIFTS, 2 * mask->index + axis, noise->shift);
}

static char *describe(Arena *arena, const Element *mask) {
    return arena_format(arena, "%s", mask->text);
}

const ElementKind MASK = {
    .key = "mask",
    .example = "a",
    .value = VALUE_NAME,
    .linear = true,
    .scatters = true,
    .poses = POSES_OF_A_SHEET,
    .mover = FREE_MASKS,
    .transmit = transmit,
    .varies_within_pixels = varies_within_pixels,
    .draw_pose = draw_pose,
    .phase_gradient = phase_gradient,
    .needs_coefficient_gradient = needs_coefficient_gradient,
    .describe = describe,
};
