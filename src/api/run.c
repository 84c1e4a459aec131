#include "api/arguments.h"
#include "api/spec.h"
#include "base/numeric.h"
#include "data/public_sets.h"
#include "hardware/exchange.h"
#include "report/report.h"
#include "study/cost.h"
#include "study/data_info.h"
#include "study/evaluate.h"
#include "study/predict.h"
#include "sweep/sweep.h"
#include "train/trainer.h"

#include <stdlib.h>
#include <string.h>

struct onn_run {
    onn_context *context;
    Arena arena;
    Run inner;
};

onn_status onn_train(onn_context *context, const onn_spec *spec, const char *folder,
                     onn_start start, const char **json) {
    Call call = call_begin(context);
    return call_end_with_json(&call, train(&call.scratch, &spec->inner, folder, (StartMode)start),
                              json);
}

onn_status onn_run_open(onn_context *context, const char *folder, const onn_pair *overrides,
                        int override_count, onn_run **run) {
    Call call = call_begin(context);
    onn_run *made = *run = malloc(sizeof *made);
    if (!made)
        return call_end(&call, FAIL(&context->inner, "out of memory"));
    *made = (onn_run){context, .arena = {&context->inner, nullptr}};
    const Override *changes = overrides_of(&call.scratch, overrides, override_count);
    if (!changes || !run_open(&made->arena, folder, changes, override_count, &made->inner)) {
        onn_run_close(made);
        *run = nullptr;
    }
    return call_end(&call, *run);
}

void onn_run_close(onn_run *run) {
    if (run)
        arena_release(&run->arena);
    free(run);
}

onn_status onn_run_evaluate(onn_run *run, const onn_pair *data, int data_count, const char **json) {
    Call call = call_begin(run->context);
    const Override *sets = overrides_of(&call.scratch, data, data_count);
    return call_end_with_json(
        &call, sets ? evaluate(&call.scratch, &run->inner, sets, data_count) : nullptr, json);
}

onn_status onn_run_audit(onn_run *run, const char **json) {
    Call call = call_begin(run->context);
    return call_end_with_json(&call, audit(&call.scratch, &run->inner, true), json);
}

onn_status onn_run_report(onn_run *run, const char **json) {
    Call call = call_begin(run->context);
    return call_end_with_json(&call, report(&call.scratch, &run->inner), json);
}

onn_status onn_run_tensors(onn_run *run, const onn_tensor **tensors, int *count) {
    Call call = call_begin(run->context);
    Arena *arena = &run->context->results;
    TensorFile file = {};
    onn_tensor *list = run->inner.model->ops->tensors(run->inner.model, arena, &file)
                           ? NEW(arena, onn_tensor, file.count)
                           : nullptr;
    for (int i = 0; list && i < file.count; i++) {
        const Array *array = &file.tensors[i].array;
        list[i] = (onn_tensor){file.tensors[i].name,
                               ELEMENTS[array->type].name,
                               array->rank,
                               {array->shape[0], array->shape[1], array->shape[2], array->shape[3]},
                               array->data};
    }
    *count = file.count;
    return call_end(&call, (*tensors = list));
}

static onn_status sweep_call(onn_context *context, const Spec *spec, Run *run,
                             const onn_sweep *asked, const char **json) {
    Call call = call_begin(context);
    const SweepRequest request = {
        overrides_of(&call.scratch, asked->varied, asked->varied_count), asked->varied_count,
        asked->draws == 0 ? AUTOMATIC : MAX(asked->draws, 0), asked->above, asked->folder};
    return call_end_with_json(
        &call, request.varied ? sweep(&call.scratch, spec, run, request) : nullptr, json);
}

onn_status onn_run_sweep(onn_run *run, const onn_sweep *sweep, const char **json) {
    return sweep_call(run->context, &run->inner.model->spec, &run->inner, sweep, json);
}

onn_status onn_spec_sweep(onn_context *context, const onn_spec *spec, const onn_sweep *sweep,
                          const char **json) {
    return sweep_call(context, &spec->inner, nullptr, sweep, json);
}

onn_status onn_run_cost(onn_run *run, const char *const *baselines, int baseline_count,
                        double layer_cost, double detector_cost, const char **json) {
    Call call = call_begin(run->context);
    return call_end_with_json(&call,
                              cost_compare(&call.scratch, &run->inner, baselines, baseline_count,
                                           (Prices){layer_cost, detector_cost}),
                              json);
}

onn_status onn_run_export(onn_run *run, const char *format, const char *folder, int scored,
                          const char **json) {
    Call call = call_begin(run->context);
    return call_end_with_json(&call, export_run(&call.scratch, &run->inner, format, folder, scored),
                              json);
}

onn_status onn_import(onn_context *context, const char *export_folder, const char *run_folder,
                      int scored, const char **json) {
    Call call = call_begin(context);
    return call_end_with_json(&call, import_run(&call.scratch, export_folder, run_folder, scored),
                              json);
}

// `images` is nullptr if reading them failed.
static onn_status end_with_predictions(Call *call, Run *run, const Images *images, const char *task,
                                       const onn_prediction **predictions, int *count) {
    Arena *arena = &call->context->results;
    const Prediction *found = images ? predict(arena, run, images, 1, task) : nullptr;
    onn_prediction *list = found ? NEW(arena, onn_prediction, images->count) : nullptr;
    for (*count = 0; list && *count < images->count; ++*count, found++)
        list[*count] = (onn_prediction){run->model->spec.tasks[found->task].name, found->label,
                                        found->class_name, found->reading_count, found->readings};
    return call_end(call, (*predictions = list));
}

onn_status onn_run_predict(onn_run *run, const onn_tensor *images, const char *task,
                           const onn_prediction **predictions, int *count) {
    Call call = call_begin(run->context);
    Images own;
    const bool taken = spec_require_tasks(&run->context->inner, &run->inner.model->spec) &&
                       images_from_tensor(&call.scratch, run->inner.model, task, images, &own);
    return end_with_predictions(&call, &run->inner, taken ? &own : nullptr, task, predictions,
                                count);
}

onn_status onn_run_predict_file(onn_run *run, const char *path, const char *task,
                                const onn_prediction **predictions, int *count) {
    Call call = call_begin(run->context);
    Images own;
    DataRequest request;
    const bool taken = spec_require_tasks(&run->context->inner, &run->inner.model->spec) &&
                       predict_request(&call.scratch, run->inner.model, task, &request) &&
                       images_read(&call.scratch, path, &request, &own);
    return end_with_predictions(&call, &run->inner, taken ? &own : nullptr, task, predictions,
                                count);
}

static json_t *predict_files(Arena *arena, Run *run, const char *const *paths, int count,
                             const char *task) {
    Images *sets = NEW(arena, Images, count);
    json_t *list = json_hold(arena, json_array());
    DataRequest request;
    TRY(sets && list);
    TRY(spec_require_tasks(arena->context, &run->model->spec));
    TRY(predict_request(arena, run->model, task, &request));
    for (int i = 0; i < count; i++)
        TRY(images_read(arena, paths[i], &request, &sets[i]));
    const Prediction *next = predict(arena, run, sets, count, task);
    TRY(next);
    for (int i = 0; i < count; i++)
        for (int image = 0; image < sets[i].count; image++, next++) {
            json_t *readings = json_array();
            for (int k = 0; k < next->reading_count; k++)
                json_array_append_new(readings, json_real(next->readings[k]));
            json_array_append_new(list, json_pack("{s:o?, s:i, s:s, s:i, s:s*, s:o}", "file",
                                                  json_string(paths[i]), "index", image, "task",
                                                  run->model->spec.tasks[next->task].name, "class",
                                                  next->label, "class_name", next->class_name,
                                                  "readings", readings));
        }
    return json_hold(arena, json_pack("{s:O}", "predictions", list));
}

onn_status onn_run_predict_files(onn_run *run, const char *const *paths, int path_count,
                                 const char *task, const char **json) {
    Call call = call_begin(run->context);
    return call_end_with_json(
        &call, predict_files(&call.scratch, &run->inner, paths, path_count, task), json);
}

// The keys are parsed as those of any task.
static json_t *info_with_keys(Arena *arena, const char *name, const onn_pair *keys, int count) {
    static const char BARE[] = "{model: mesh, tasks: [{name: own, data: drawn-digits}]}";
    Context *context = arena->context;
    Spec *spec = NEW(arena, Spec, 1);
    const Bytes text = {.data = (const unsigned char *)BARE, .size = sizeof BARE - 1};
    TRY(spec && spec_parse(context, text, "data info", ".", spec));
    for (int i = 0; i < count; i++) {
        const onn_pair *pair = &keys[i];
        const char *word = strrchr(pair->key, '.') ? strrchr(pair->key, '.') + 1 : pair->key;
        TRY(strcmp(word, "label") == 0 || strcmp(word, "columns") == 0 ||
            strcmp(word, "full_scale") == 0 ||
            REFUSE(
                context,
                "data takes the keys tasks.label, tasks.columns and tasks.full_scale, not '%.80s'",
                pair->key));
        const char *key = arena_format(arena, "tasks.own.%s", word);
        TRY(key && spec_set(context, spec, key, pair->value, false));
    }
    return data_info(arena, name, &spec->tasks[0].reading);
}

onn_status onn_data_info_with(onn_context *context, const char *name_or_path, const onn_pair *keys,
                              int key_count, const char **json) {
    Call call = call_begin(context);
    return call_end_with_json(&call, info_with_keys(&call.scratch, name_or_path, keys, key_count),
                              json);
}

onn_status onn_data_info(onn_context *context, const char *name_or_path, const char **json) {
    return onn_data_info_with(context, name_or_path, nullptr, 0, json);
}

onn_status onn_data_fetch(onn_context *context, const char *name, const char *mirror,
                          const char *folder, const char **json) {
    Call call = call_begin(context);
    return call_end_with_json(&call, public_set_fetch(&call.scratch, name, mirror, folder), json);
}
