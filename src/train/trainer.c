#include "train/trainer.h"

#include "base/ranks.h"
#include "hardware/panel.h"
#include "run/replacement.h"
#include "run/task_data.h"
#include "spec/describe.h"
#include "study/measure.h"
#include "study/result_json.h"
#include "train/loop.h"

#include <omp.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bool read_checkpoint(Trainer *trainer, StartMode mode) {
    Context *context = trainer->run.model->context;
    const Counters now = trainer->state.counters, *then = &trainer->state.counters;
    const Origin origin = trainer->state.origin;
    TRY(checkpoint_read(&trainer->run, &trainer->state));
    TRY(origin_check(context, &trainer->state.origin, &origin, mode) ||
        BLAME(context, "cannot resume %s", trainer->run.folder));
    if (then->data_checksum != now.data_checksum || then->step < 0 ||
        then->step > trainer->total_steps)
        return REFUSE(context,
                      "cannot resume %s: its checkpoint was made with other data or another spec",
                      trainer->run.folder);
    return true;
}

static void take_checkpoints_threads(Trainer *trainer) {
    Context *context = trainer->run.model->context;
    const Counters *then = &trainer->state.counters;
    if (!context->threads_chosen && then->threads >= 1 && then->threads < context->threads)
        context->threads = (int)then->threads;
    context_note(context, "resuming at step %lld of %lld%s", (long long)then->step,
                 (long long)trainer->total_steps,
                 then->threads == context->threads
                     ? ""
                     : ", with another number of threads, so the last bits will differ");
    trainer->state.counters.threads = context->threads;
}

static bool take_earlier_state(Model *model) {
    SCOPED_ARENA(scratch, model->context);
    Run earlier;
    TRY(run_open(&scratch, model->spec.train.from, nullptr, 0, &earlier));
    if (earlier.model->ops != model->ops)
        return REFUSE(model->context, "it is another kind of model");
    return model->ops->start_from(model, earlier.model);
}

static bool start_from_earlier(Model *model) {
    if (!*model->spec.train.from || take_earlier_state(model))
        return true;
    spec_blame(model->context, &model->spec, "train.from");
    return false;
}

// The stored model may have been edited since, so it is the one to score.
static bool open_finished(Arena *arena, Trainer *trainer) {
    Run finished;
    TRY(run_open(arena, trainer->run.folder, nullptr, 0, &finished));
    trainer->run = finished;
    context_note(arena->context, "%s is already finished, and stays as it is", finished.folder);
    return true;
}

static bool take_folder(Arena *arena, Trainer *trainer, StartMode mode) {
    Run *run = &trainer->run;
    const Spec *spec = &run->model->spec;
    const bool starts = mode == START_NEW || mode == START_OVERWRITE;
    TRY(!starts || start_from_earlier(run->model));
    TRY(run->folder = claim_folder(arena, run->folder, mode, spec));
    if (!folder_holds(run->folder, CHECKPOINT_FILE)) {
        TRY(starts || start_from_earlier(run->model));
        TRY(folder_write_spec(arena->context, run->folder, spec));
        return loop_save_progress(trainer);
    }
    TRY(read_checkpoint(trainer, mode));
    trainer->finished = open_finished(arena, trainer);
    if (trainer->finished)
        return true;
    take_checkpoints_threads(trainer);
    return folder_write_spec(arena->context, run->folder, spec); // its data may have moved
}

// A model that is already there did not open. It may be one that was edited, so it is not lost.
static bool store_model(Run *run) {
    SCOPED_ARENA(scratch, run->arena->context);
    const char *path = run_path(&scratch, run, MODEL_FILE), *copy = nullptr;
    TRY(path);
    if (rank_leads(scratch.context) && path_exists(path))
        TRY(copy = file_keep_copy(&scratch, path));
    TRY(run_store_model(run));
    if (copy && files_are_equal(copy, path))
        unlink(copy);
    else if (copy)
        context_note(scratch.context, "%s is rebuilt, and what it held is kept as %s", path, copy);
    return true;
}

static bool score(Study study, TrainingResult *result) {
    result->model = study.run->model;
    return measure_as_built(&study, &result->evaluation);
}

static bool finish_training(Arena *arena, Trainer *trainer, TrainingResult *result) {
    Run *run = &trainer->run;
    TRY(loop_run(trainer));
    TRY(!run->model->ops->finish || run->model->ops->finish(run->model));
    TRY(store_model(run));
    return score((Study){.arena = arena, .run = run, .splits = trainer->splits}, result);
}

// Only the first rank has the run, so the others get no scores.
static bool score_finished(Arena *arena, Trainer *trainer, TrainingResult *result) {
    Context *context = arena->context;
    if (!rank_leads(context))
        return true;
    const Ranks *ranks = context->ranks;
    context->ranks = nullptr;
    const bool scored = score((Study){.arena = arena, .run = &trainer->run}, result);
    context->ranks = ranks;
    return scored;
}

static bool agree_on_arguments(Context *context, const Spec *spec, const char *folder,
                               StartMode mode) {
    SCOPED_ARENA(scratch, context);
    json_t *keys = spec_describe(&scratch, spec);
    TRY(keys);
    const char *list = arena_adopt(&scratch, json_dumps(keys, 0), free);
    TRY(list);
    const char *text =
        arena_format(&scratch, "train %s %d %d %s", folder, (int)mode, (int)context->device, list);
    TRY(text);
    return ranks_agree(context, text, "their command, spec or options");
}

static bool agree_on_data(Context *context, const Trainer *trainer) {
    if (!context->ranks)
        return true;
    uint32_t checksum = trainer->state.origin.inputs;
    for (int task = 0; task < trainer->run.model->spec.task_count; task++)
        checksum = samples_checksum(&trainer->splits[task].test, checksum);
    char text[64];
    snprintf(text, sizeof text, "%lld %u", (long long)trainer->state.counters.data_checksum,
             checksum);
    return ranks_agree(context, text, "their data");
}

static bool train_and_score(Arena *arena, const Spec *asked, const char *folder, StartMode mode,
                            TrainingResult *result) {
    Context *context = arena->context;
    const double start = omp_get_wtime();
    const bool leads = rank_leads(context);
    Trainer *trainer = NEW(arena, Trainer, 1);
    Spec *spec = NEW(arena, Spec, 1);
    TRY(trainer && spec);
    *spec = *asked;
    TRY(agree_on_arguments(context, spec, folder, mode));
    TRY(panel_check_before_training(context, spec));
    TRY(!leads || claim_check(context, folder, mode, spec));
    ranks_broadcast(context, &spec->format, sizeof spec->format);
    TaskShape shapes[MAX_TASKS];
    TRY(task_data_load(arena, spec, NEED_ALL, trainer->splits, shapes));
    Run *run = &trainer->run;
    *run = (Run){.arena = arena, .folder = folder};
    TRY(run->model = model_create(arena, spec, shapes, true));
    TRY(loop_prepare(arena, trainer));
    TRY(agree_on_data(context, trainer));
    TRY(!leads || take_folder(arena, trainer, mode));
    ranks_broadcast(context, &trainer->finished, sizeof trainer->finished);
    *result = (TrainingResult){};
    TRY((trainer->finished ? score_finished : finish_training)(arena, trainer, result));
    TRY(strcmp(run->folder, folder) == 0 || replacement_commit(context, folder));
    const double samples = (double)trainer->total_steps * trainer->pace.batch;
    result->steps = trainer->total_steps;
    result->samples_per_second = trainer->state.seconds > 0 ? samples / trainer->state.seconds : 0;
    result->seconds = omp_get_wtime() - start;
    result->kernels = context->device == DEVICE_CUDA ? "cuda" : ISA_NAMES[context->isa];
    result->ranks = rank_count(context);
    return true;
}

bool train_run(Arena *arena, const Spec *spec, const char *folder, StartMode mode,
               TrainingResult *result) {
    const int threads = arena->context->threads; // resuming may take the checkpoint's
    const bool trained = train_and_score(arena, spec, folder, mode, result);
    arena->context->threads = threads;
    return trained;
}

json_t *train(Arena *arena, const Spec *spec, const char *folder, StartMode mode) {
    TrainingResult result;
    TRY(train_run(arena, spec, folder, mode, &result));
    return training_to_json(arena, &result);
}
