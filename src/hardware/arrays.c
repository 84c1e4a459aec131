// The model's own tensors, as an .npz file.
#include "base/numeric.h"
#include "formats/npz.h"
#include "hardware/package.h"

#include <complex.h>
#include <limits.h>
#include <math.h>
#include <string.h>

static const char FILE_NAME[] = "model.npz";

static bool write_arrays(const Package *package) {
    Model *model = package->model;
    TensorFile file = {};
    const char *path = package_add(package, FILE_NAME);
    TRY(path);
    TRY(model->ops->tensors(model, package->arena, &file));
    for (size_t i = 0; model->spec.family == FAMILY_DIFFRACTIVE && i < model->parameter_count; i++)
        model->state[i] = phase_wrap(model->state[i]);
    package_instruct(package,
                     "%s holds the run's tensors under their own names. Phases are radians of "
                     "added delay, from 0 to below 2 pi.",
                     FILE_NAME);
    if (model_features(model) && model->spec.format > 1)
        package_instruct(package,
                         "Each input is (feature - input.offset) * input.scale, or 0 where the "
                         "feature is missing, and a last input of 1 is the bias. The manifest's "
                         "shapes name the columns.");
    return npz_write(model->context, path, file.tensors, file.count);
}

// Editing in NumPy often widens the type.
static bool convert(Arena *arena, ElementType type, Array *array) {
    if (array->type == type || ELEMENTS[array->type].parts == 2)
        return true;
    const size_t count = array_count(array);
    void *data = NEW(arena, float, count);
    TRY(data);
    for (size_t i = 0; i < count; i++) {
        const double value = creal(array_value(array, i));
        if (type == TYPE_F32)
            ((float *)data)[i] = (float)value;
        else if (fabs(value) < INT_MAX && value == floor(value))
            ((int *)data)[i] = (int)value;
        else
            return REFUSE(arena->context, "%g is not a whole number", value);
    }
    array->type = type;
    array->data = data;
    return true;
}

static bool read_arrays(const Package *package) {
    Model *model = package->model;
    TensorFile wanted = {};
    const char *path = package_path(package, FILE_NAME);
    Npz npz;
    TRY(path);
    TRY(npz_open(package->arena, path, &npz));
    TRY(model->ops->tensors(model, package->arena, &wanted));
    for (const Tensor *tensor = wanted.tensors; tensor < wanted.tensors + wanted.count; tensor++) {
        SCOPED_ARENA(scratch, model->context);
        Tensor found = {.name = tensor->name};
        int index = 0;
        while (index < npz.count && strcmp(npz.names[index], tensor->name) != 0)
            index++;
        if (index < npz.count) {
            TRY(npz_read(&scratch, &npz, index, &found.array));
            TRY(convert(&scratch, tensor->array.type, &found.array) ||
                BLAME(model->context, "%s: %s", path, tensor->name));
        }
        TRY(safetensors_take(model->context,
                             &(TensorFile){.count = index < npz.count, .tensors = &found},
                             tensor) ||
            BLAME(model->context, "%s", path));
    }
    return true;
}

const Format FORMAT_NPZ = {.families = 1 << FAMILY_DIFFRACTIVE | 1 << FAMILY_MESH,
                           .write = write_arrays,
                           .read = read_arrays};
