#include "api/arguments.h"

#include "base/numeric.h"

#include <string.h>

const Override *overrides_of(Arena *arena, const onn_pair *pairs, int count) {
    Override *overrides = NEW(arena, Override, count);
    for (int i = 0; overrides && i < count; i++)
        overrides[i] = (Override){.key = pairs[i].key, .value = pairs[i].value};
    return overrides;
}

bool images_from_tensor(Arena *arena, const Model *model, const char *task,
                        const onn_tensor *tensor, Images *images) {
    TRY((tensor && tensor->type) || REFUSE(arena->context, "give a tensor with a type"));
    Array array = {.rank = tensor->rank, .data = (void *)tensor->data};
    while (array.type < TYPE_COUNT && strcmp(tensor->type, ELEMENTS[array.type].name) != 0)
        array.type++;
    TRY(array.type < TYPE_COUNT ||
        REFUSE(arena->context, "images of type %.20s are not supported; give uint8 or float32",
               tensor->type));
    TRY((array.rank >= 0 && array.rank <= MAX_RANK) ||
        REFUSE(arena->context, "images have at most %d dimensions", MAX_RANK));
    for (int axis = 0; axis < array.rank; axis++)
        array.shape[axis] = MAX(tensor->shape[axis], 0);
    TRY(array.data || array_count(&array) == 0 || REFUSE(arena->context, "the tensor has no data"));
    int index = 0;
    TRY(!task || spec_find_task(arena->context, &model->spec, task, &index));
    const DataRequest request = {.reading = model->spec.tasks[index].reading,
                                 .format_1 = model->spec.format == 1,
                                 .kind = model_features(model) ? KIND_OF_FEATURES : KIND_OF_IMAGES};
    return images_take(arena, &array, &request, images);
}
