#include "train/checkpoint.h"

#include <stdlib.h>
#include <string.h>
#include <zlib.h>

enum { TENSOR_COUNT = 6 };

static Tensor flat_tensor(const char *name, ElementType type, int count, void *values) {
    return (Tensor){.name = name,
                    .array = {.type = type, .rank = 1, .shape = {count}, .data = values}};
}

static void list_tensors(const Model *model, TrainingState *state, Tensor tensors[TENSOR_COUNT]) {
    const int parameters = (int)model->parameter_count;
    const Array tallies = {
        .type = TYPE_F64, .rank = 2, .shape = {model->spec.task_count, 3}, .data = state->tallies};
    tensors[0] = flat_tensor("counters", TYPE_I64, sizeof(Counters) / 8, &state->counters);
    tensors[1] = flat_tensor("seconds", TYPE_F64, 1, &state->seconds);
    tensors[2] = (Tensor){.name = "tallies", .array = tallies};
    tensors[3] = flat_tensor("state", TYPE_F32, (int)model->state_count, model->state);
    tensors[4] = flat_tensor("adam.mean", TYPE_F32, parameters, state->mean);
    tensors[5] = flat_tensor("adam.mean_square", TYPE_F32, parameters, state->mean_square);
}

static const char *checksum_text(Arena *arena, const TensorFile *file, const char *history) {
    return arena_format(
        arena, "%08lx",
        crc32_z(safetensors_data_checksum(file), (const Bytef *)history, strlen(history)));
}

bool checkpoint_write(const Run *run, TrainingState *state) {
    SCOPED_ARENA(scratch, run->arena->context);
    Tensor tensors[TENSOR_COUNT];
    list_tensors(run->model, state, tensors);
    TensorFile file = {
        .count = TENSOR_COUNT, .tensors = tensors, .metadata = run_metadata(&scratch)};
    const char *path = run_path(&scratch, run, CHECKPOINT_FILE);
    const char *history = arena_adopt(&scratch, json_dumps(state->history, JSON_COMPACT), free);
    const char *origin = origin_to_text(&scratch, &state->origin);
    TRY(path && history && origin && file.metadata);
    const char *checksum = checksum_text(&scratch, &file, history);
    TRY(checksum);
    json_object_set_new(file.metadata, "history", json_string(history));
    json_object_set_new(file.metadata, "origin", json_string(origin));
    json_object_set_new(file.metadata, "crc32", json_string(checksum));
    return safetensors_write(scratch.context, path, &file);
}

static bool take_state(Arena *scratch, Run *run, const TensorFile *stored, TrainingState *state) {
    Context *context = scratch->context;
    Tensor tensors[TENSOR_COUNT];
    list_tensors(run->model, state, tensors);
    TRY(run_check_metadata(context, stored));
    for (int i = 0; i < TENSOR_COUNT; i++)
        TRY(safetensors_take(context, stored, &tensors[i]));
    const char *history = safetensors_text(stored, "history"),
               *checksum = safetensors_text(stored, "crc32");
    const char *found =
        history ? checksum_text(scratch, &(TensorFile){.count = TENSOR_COUNT, .tensors = tensors},
                                history)
                : nullptr;
    if (!checksum || !found || strcmp(checksum, found) != 0)
        return REFUSE(context, "the data does not match its checksum");
    TRY(origin_from_text(run->arena, safetensors_text(stored, "origin"), &state->origin));
    return (state->history = json_hold(run->arena, json_loads(history, 0, nullptr)));
}

static bool read_state(Run *run, const char *path, TrainingState *state) {
    SCOPED_ARENA(scratch, run->arena->context);
    TensorFile stored;
    TRY(safetensors_read(&scratch, path, &stored));
    return take_state(&scratch, run, &stored, state) || BLAME(scratch.context, "%s", path);
}

bool checkpoint_read(Run *run, TrainingState *state) {
    SCOPED_ARENA(scratch, run->arena->context);
    const char *path = run_path(&scratch, run, CHECKPOINT_FILE);
    TRY(path);
    return read_state(run, path, state) ||
           BLAME(scratch.context,
                 "damaged checkpoint (restore it, or start again with --overwrite)");
}
