// What the trainer and the studies know of a network, whichever family it belongs to.
#ifndef ONN_MODEL_MODEL_H
#define ONN_MODEL_MODEL_H

#include "formats/safetensors.h"
#include "methods/stage.h"
#include "model/task_shape.h"
#include "spec/spec.h"

#include <string.h>

enum { MAX_FIDELITIES = 8 };

typedef struct Model Model;

typedef struct {
    // Training, on data that has been through `prepare`. `begin_stage` allocates what the stage
    // needs; with `resumed`, `state` already holds a checkpoint from within the stage. `gradient`
    // leaves the whole loss in `loss`.
    // `choose_pace` may be nullptr. It comes first, and may replace the usual one.
    bool (*choose_pace)(Model *model, Arena *arena, const Splits *data, Pace *pace);
    int (*plan)(const Model *model, int64_t steps_an_epoch, TrainingStage *stages);
    bool (*begin_stage)(Model *model, Arena *arena, int stage, const Splits *data, bool resumed);
    bool (*gradient)(Model *model, const Step *step, float *gradient, Tally *tallies, double *loss);
    void (*after_update)(Model *model, const Step *step); // may be nullptr

    // Turns the trained state into the stored one. May be nullptr.
    bool (*finish)(Model *model);
    // Takes its start from a trained model of the same family.
    bool (*start_from)(Model *model, const Model *earlier);

    // Becomes `trained`, from whose spec its own differs only in keys that training did not fix.
    bool (*derive)(Model *model, const Model *trained);

    // Scoring. `prepare` does ahead of time what `respond` would repeat on each call; may be
    // nullptr.
    bool (*prepare)(const Model *model, Arena *arena, Samples *samples);
    bool (*respond)(Model *model, const Fidelity *fidelity, const Query *queries, int count);
    // Writes an answered query's readings as one draw of the readout's noise leaves them. Needed
    // where keys of the readout apply.
    void (*read_out)(const Model *model, const Noise *noise, int draw, const Query *query,
                     float *readings);
    // Those that an audit compares.
    int (*fidelities)(const Model *model, Fidelity *fidelities);
    // Adds facts about the design to a result.
    void (*describe)(const Model *model, json_t *result);

    // Storage. The tensors point into the model; `check_loaded` follows filling them from a file.
    bool (*tensors)(Model *model, Arena *arena, TensorFile *file);
    bool (*check_loaded)(Model *model);
    bool (*draw)(const Model *model, const char *run_folder); // may be nullptr
} ModelOps;

struct Model {
    const ModelOps *ops;
    Context *context;
    Spec spec; // with every automatic value filled in
    TaskShape shapes[MAX_TASKS];
    const Objective *objectives[MAX_TASKS];
    int output_count;
    bool has_efficiency;
    int usual_draws;          // of a sweep
    bool outputs_ignore_task; // so the task can be told from them
    Fidelity fidelity;        // what the spec asks for
    Fidelity true_fidelity;   // the one nearest to the built device
    // All that training changes, in one buffer. The optimiser's parameters come first.
    float *state;
    size_t parameter_count, state_count;
};

static inline bool fidelities_match(const Fidelity *first, const Fidelity *second) {
    return strcmp(first->name, second->name) == 0;
}

static inline int model_most_classes(const Model *model) {
    int classes = 0;
    for (int task = 0; task < model->spec.task_count; task++)
        classes = model->shapes[task].classes > classes ? model->shapes[task].classes : classes;
    return classes;
}

// Zero for a model of images.
static inline int model_features(const Model *model) {
    return model->shapes[0].is_table ? model->shapes[0].image_size[1] : 0;
}

static inline OutputRange model_outputs_of(const Model *model, int task) {
    return model->objectives[task]->outputs;
}

static inline const Figure *model_main_figure(const Model *model, int task) {
    return &model->objectives[task]->kind->figures[0];
}

static inline bool model_gives_classes(const Model *model, int task) {
    return model->objectives[task]->kind->decide != nullptr;
}

// For a task whose objective gives classes.
static inline int model_decide(const Model *model, int task, const float *all_readings) {
    return model->objectives[task]->kind->decide(model->objectives[task], all_readings);
}

static inline void model_init(Model *model, const ModelOps *ops, Context *context, const Spec *spec,
                              const TaskShape *shapes) {
    model->ops = ops;
    model->context = context;
    model->spec = *spec;
    for (int task = 0; task < spec->task_count; task++)
        model->shapes[task] = shapes[task];
}

#endif
