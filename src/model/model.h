// What the trainer and the studies know of a network, whichever family it belongs to.
#ifndef ONN_MODEL_MODEL_H
#define ONN_MODEL_MODEL_H

#include "data/batches.h"
#include "formats/safetensors.h"
#include "model/task_shape.h"
#include "spec/spec.h"

enum { MAX_TRAINING_STAGES = 256, MAX_VIEWS = 8 };

// One way to simulate a model. Only the model's family reads `kind` and `fineness`.
typedef struct {
    char name[NAME_SIZE];
    int kind, fineness;
    int draw; // from 1, a device drawn from the spec's noise; 0 for a perfect one
} View;

typedef struct {
    int64_t steps;
    double first_rate, last_rate;
    size_t first_parameter, parameter_count; // the ones that the optimiser moves
    bool fresh_optimiser;                    // Adam starts again, with a warm-up
    bool continues; // into the next stage, so that its end is not worth a row of the history
    View view;      // names the stage, and scores the validation split during it
} TrainingStage;

typedef struct {
    int64_t index;    // over all stages
    int64_t in_stage; // within the current one
    int count;        // of the whole batch
    const Pick *picks;
    int first, end; // the part of it that this process takes
} Step;

// Sums over the samples of one task.
typedef struct {
    double samples, correct, loss;
} Tally;

// A request for a model's answers on one task's samples.
typedef struct {
    int task;
    Samples samples;
    float *readings;   // [samples][all outputs of the model]
    float *efficiency; // [samples]; set only by a model that `has_efficiency`
} Query;

// Which of the model's outputs a task reads.
typedef struct {
    int first, count;
} OutputRange;

typedef struct Model Model;

typedef struct {
    // Training, on data that has been through `prepare`. `begin_stage` allocates what the stage
    // needs; with `resumed`, `state` already holds a checkpoint from within the stage. `gradient`
    // leaves the whole loss in `loss`.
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
    bool (*respond)(Model *model, const View *view, const Query *queries, int count);
    // Writes an answered query's readings as one draw of the readout's noise leaves them. Needed
    // where keys of the readout apply.
    void (*read_out)(const Model *model, const Noise *noise, int draw, const Query *query,
                     float *readings);
    OutputRange (*outputs_of)(const Model *model, int task);
    int (*decide)(const Model *model, int task, const float *all_readings);
    // The views that an audit compares.
    int (*views)(const Model *model, View *views);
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
    int output_count;
    bool has_efficiency;
    int usual_draws;          // of a sweep
    bool outputs_ignore_task; // so the task can be told from them
    View view;                // what the spec asks for
    View true_view;           // the one nearest to the built device
    // All that training changes, in one buffer. The optimiser's parameters come first.
    float *state;
    size_t parameter_count, state_count;
};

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

// True in just one process, which adds the terms that depend on no sample.
static inline bool step_leads(const Step *step) {
    return step->first == 0 && step->end > 0;
}

// Tasks take turns in a batch, so this makes the loss the weighted sum of the tasks' means.
static inline double step_sample_weight(const Model *model, const Step *step, int task) {
    return model->spec.tasks[task].weight * model->spec.task_count / step->count;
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
