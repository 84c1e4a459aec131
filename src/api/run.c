#include "api/spec.h"
#include "base/numeric.h"
#include "hardware/exchange.h"
#include "study/cost.h"
#include "study/data_info.h"
#include "study/evaluate.h"
#include "study/predict.h"
#include "sweep/sweep.h"
#include "train/trainer.h"

#include <stdlib.h>

struct onn_run {
    onn_context *context;
    Arena arena;
    Run inner;
};

static const Override *overrides_of(Arena *arena, const onn_pair *pairs, int count) {
    Override *overrides = NEW(arena, Override, count);
    for (int i = 0; overrides && i < count; i++)
        overrides[i] = (Override){pairs[i].key, pairs[i].value};
    return overrides;
}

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
    *made = (onn_run){context, .arena = {&context->inner, NULL}};
    const Override *changes = overrides_of(&call.scratch, overrides, override_count);
    if (!changes || !run_open(&made->arena, folder, changes, override_count, &made->inner)) {
        onn_run_close(made);
        *run = NULL;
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
        &call, sets ? evaluate(&call.scratch, &run->inner, sets, data_count) : NULL, json);
}

onn_status onn_run_audit(onn_run *run, const char **json) {
    Call call = call_begin(run->context);
    return call_end_with_json(&call, audit(&call.scratch, &run->inner), json);
}

static onn_status sweep_call(onn_context *context, const Spec *spec, Run *run,
                             const onn_sweep *asked, const char **json) {
    Call call = call_begin(context);
    const SweepRequest request = {
        overrides_of(&call.scratch, asked->varied, asked->varied_count), asked->varied_count,
        asked->draws == 0 ? AUTOMATIC : MAX(asked->draws, 0), asked->above, asked->folder};
    return call_end_with_json(
        &call, request.varied ? sweep(&call.scratch, spec, run, request) : NULL, json);
}

onn_status onn_run_sweep(onn_run *run, const onn_sweep *sweep, const char **json) {
    return sweep_call(run->context, &run->inner.model->spec, &run->inner, sweep, json);
}

onn_status onn_spec_sweep(onn_context *context, const onn_spec *spec, const onn_sweep *sweep,
                          const char **json) {
    return sweep_call(context, &spec->inner, NULL, sweep, json);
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

static const onn_prediction *predict_array(Arena *arena, Run *run, const Array *array,
                                           const char *task) {
    Images images;
    TRY((array->shape[0] > 0 && array->shape[1] > 0 && array->shape[2] > 0) ||
        REFUSE(arena->context, "the count, rows and columns must be positive"));
    TRY(images_from_array(arena, array, &images));
    const Prediction *found = predict(arena, run, &images, 1, task);
    onn_prediction *predictions = NEW(arena, onn_prediction, images.count);
    TRY(found && predictions);
    for (int i = 0; i < images.count; i++)
        predictions[i] =
            (onn_prediction){run->model->spec.tasks[found[i].task].name, found[i].label,
                             found[i].reading_count, found[i].readings};
    return predictions;
}

onn_status onn_run_predict(onn_run *run, const float *images, int count, int rows, int columns,
                           const char *task, const onn_prediction **predictions) {
    Call call = call_begin(run->context);
    const Array array = {TYPE_F32, 4, {count, rows, columns, 1}, (void *)images};
    return call_end(
        &call, (*predictions = predict_array(&run->context->results, &run->inner, &array, task)));
}

static json_t *predict_files(Arena *arena, Run *run, const char *const *paths, int count,
                             const char *task) {
    Images *sets = NEW(arena, Images, count);
    json_t *list = json_hold(arena, json_array());
    TRY(sets && list);
    for (int i = 0; i < count; i++)
        TRY(images_read(arena, paths[i], &sets[i]));
    const Prediction *next = predict(arena, run, sets, count, task);
    TRY(next);
    for (int i = 0; i < count; i++)
        for (int image = 0; image < sets[i].count; image++, next++) {
            json_t *readings = json_array();
            for (int k = 0; k < next->reading_count; k++)
                json_array_append_new(readings, json_real(next->readings[k]));
            json_array_append_new(list, json_pack("{s:o?, s:i, s:s, s:i, s:o}", "file",
                                                  json_string(paths[i]), "index", image, "task",
                                                  run->model->spec.tasks[next->task].name, "class",
                                                  next->label, "readings", readings));
        }
    return json_hold(arena, json_pack("{s:O}", "predictions", list));
}

onn_status onn_run_predict_files(onn_run *run, const char *const *paths, int path_count,
                                 const char *task, const char **json) {
    Call call = call_begin(run->context);
    return call_end_with_json(
        &call, predict_files(&call.scratch, &run->inner, paths, path_count, task), json);
}

onn_status onn_data_info(onn_context *context, const char *name_or_path, const char **json) {
    Call call = call_begin(context);
    return call_end_with_json(&call, data_info(&call.scratch, name_or_path), json);
}
