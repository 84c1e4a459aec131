#include "hardware/package.h"

#include "base/numeric.h"
#include "formats/quantity.h"

#include <math.h>
#include <stdarg.h>

const char *package_path(const Package *package, const char *name) {
    return name ? arena_format(package->arena, "%s/%s", package->folder, name) : nullptr;
}

const char *package_add(const Package *package, const char *name) {
    TRY(name);
    json_array_append_new(json_object_get(package->manifest, "files"), json_string(name));
    return package_path(package, name);
}

const char *package_mask_file(const Package *package, int mask, const char *extension) {
    const char *name =
        file_name_for(package->arena, network_mask_name((const Network *)package->model, mask));
    TRY(name);
    return arena_format(package->arena, "%s.%s", name, extension);
}

const char *package_element_file(const Package *package, const Element *element) {
    return arena_format(package->arena, "%s.%d.npy", element->kind->key, element->index);
}

void package_instruct(const Package *package, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    json_array_append_new(json_object_get(package->manifest, "instructions"),
                          json_vsprintf(format, arguments));
    va_end(arguments);
}

bool plate_settle(Context *context, Spec *spec) {
    if (spec->masks.index == 0)
        return REFUSE_KEY(context, spec, "masks.index",
                          "a plate's steps depend on its refractive index; give it, as in --set "
                          "masks.index=1.7227");
    const double width = spec->optics.pitch * MAX(spec->optics.grid[0], spec->optics.grid[1]);
    if (spec->plate.base == AUTOMATIC)
        spec->plate.base = number_settle(fmin(fmax(width / 100, 1e-9), 1));
    if (spec->plate.frame == AUTOMATIC)
        spec->plate.frame = number_settle(fmin(fmax(width / 16, spec->optics.pitch), 1));
    return spec->plate.frame >= spec->optics.pitch ||
           REFUSE_KEY(context, spec, "plate.frame", "it must be at least a pixel wide");
}

double plate_radian(const Spec *spec) {
    return spec->optics.wavelength / (2 * PI * (spec->masks.index - 1));
}

void plate_adopt(Network *network, int mask, const float *delays) {
    const Modulator *modulator = &network->device.modulator;
    float *phases = network->base.state + mask * network->mask_area;
    for (size_t i = 0; i < network->mask_area; i++)
        phases[i] = phase_wrap(delays[i]);
    if (modulator->count > 0) // what is within rounding of a level is that level
        modulator_attract(modulator, 1e-4F * (float)modulator->count, 0, network->mask_area,
                          phases);
    for (size_t i = 0; network->amplitudes && i < network->mask_area; i++) {
        const float delay =
            phases[i] + (float)(2 * PI) * roundf((delays[i] - phases[i]) / (float)(2 * PI));
        network->amplitudes[mask * network->mask_area + i] =
            expf(-modulator->absorption * fmaxf(delay, 0));
    }
}
