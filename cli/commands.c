#include "commands.h"

#include "tables.h"

#include <limits.h>

#define CHECK(call)                                                                                \
    do {                                                                                           \
        const onn_status status = call;                                                            \
        if (status != ONN_OK)                                                                      \
            return status;                                                                         \
    } while (0)

static onn_status apply_sets(Job *job) {
    const Options *options = job->options;
    for (int i = 0; i < options->set_count; i++)
        CHECK(onn_spec_set(job->context, job->spec, options->sets[i].key, options->sets[i].value));
    return ONN_OK;
}

static onn_status open_run(Job *job) {
    const Options *options = job->options;
    return onn_run_open(job->context, options->operands[0], options->sets, options->set_count,
                        &job->run);
}

static onn_status run_init(Job *job) {
    const Options *options = job->options;
    const char *text;
    CHECK(onn_spec_example(job->context, options->operand_count ? options->operands[0] : NULL,
                           &job->spec));
    CHECK(apply_sets(job));
    CHECK(options->values[OPTION_KEYS] ? onn_spec_reference(job->context, &text)
                                       : onn_spec_text(job->context, job->spec, &text));
    json_t *result = json_pack("{s:s}", "text", text);
    job->json = job->own_json = json_dumps(result, 0);
    json_decref(result);
    return job->json ? ONN_OK : ONN_FAILURE;
}

static onn_status run_train(Job *job) {
    const char *const *values = job->options->values;
    onn_start start = values[OPTION_RESUME] ? ONN_START_RESUME : ONN_START_NEW;
    if (values[OPTION_OVERWRITE])
        start = ONN_START_OVERWRITE;
    CHECK(onn_spec_read(job->context, job->options->operands[0], &job->spec));
    CHECK(apply_sets(job));
    return onn_train(job->context, job->spec, values[OPTION_OUT], start, &job->json);
}

static onn_status run_eval(Job *job) {
    CHECK(open_run(job));
    return onn_run_evaluate(job->run, job->options->pairs, job->options->pair_count, &job->json);
}

static onn_status run_predict(Job *job) {
    const Options *options = job->options;
    CHECK(open_run(job));
    return onn_run_predict_files(job->run, options->operands + 1, options->operand_count - 1,
                                 options->values[OPTION_TASK], &job->json);
}

static onn_status run_audit(Job *job) {
    CHECK(open_run(job));
    return onn_run_audit(job->run, &job->json);
}

static onn_status run_sweep(Job *job) {
    const Options *options = job->options;
    const char *draws = options->values[OPTION_DRAWS];
    CHECK(open_run(job));
    return onn_run_sweep(job->run, options->pairs, options->pair_count,
                         count_from_text(draws ? draws : "100"), &job->json);
}

static onn_status run_export(Job *job) {
    const char *const *values = job->options->values;
    CHECK(open_run(job));
    return onn_run_export(job->run, values[OPTION_FORMAT], values[OPTION_OUT], &job->json);
}

static onn_status run_decompose(Job *job) {
    return onn_decompose_file(job->context, job->options->operands[0],
                              job->options->values[OPTION_TOPOLOGY], &job->json);
}

static onn_status run_propagate(Job *job) {
    const Options *options = job->options;
    onn_gap gap = {.physics = options->values[OPTION_PHYSICS],
                   .method = options->values[OPTION_METHOD]};
    CHECK(onn_length_parse(job->context, options->values[OPTION_WAVELENGTH], &gap.wavelength));
    CHECK(onn_length_parse(job->context, options->values[OPTION_PITCH], &gap.pitch));
    CHECK(onn_length_parse(job->context, options->values[OPTION_DISTANCE], &gap.distance));
    return onn_propagate_file(job->context, &gap, options->operands[0], options->operands[1],
                              &job->json);
}

static onn_status run_data_info(Job *job) {
    return onn_data_info(job->context, job->options->operands[0], &job->json);
}

enum { GEOMETRY = WITH(WAVELENGTH) | WITH(PITCH) | WITH(DISTANCE) };

const Command COMMANDS[] = {
    {"init", "[EXAMPLE]", "print a commented spec to start from", 0, 1, WITH(SET) | WITH(KEYS), 0,
     run_init, print_text},
    {"train", "SPEC --out RUN", "train a network and score it", 1, 1,
     WITH(OUT) | WITH(RESUME) | WITH(OVERWRITE) | WITH(SET), WITH(OUT), run_train, print_training},
    {"eval", "RUN", "score a run on its test data, or on other data", 1, 1, WITH(DATA) | WITH(SET),
     0, run_eval, print_scores},
    {"predict", "RUN FILE...", "classify the images in .npy and PNG files", 2, INT_MAX,
     WITH(TASK) | WITH(SET), 0, run_predict, print_predictions},
    {"audit", "RUN", "compare a run's scores under each simulation", 1, 1, WITH(SET), 0, run_audit,
     print_audit},
    {"sweep", "RUN --vary KEY=VALUES", "score a run over a range of noise or geometry", 1, 1,
     WITH(VARY) | WITH(DRAWS) | WITH(SET), WITH(VARY), run_sweep, print_sweep},
    {"export", "RUN --format F --out DIR", "write the files that hardware takes", 1, 1,
     WITH(FORMAT) | WITH(OUT) | WITH(SET), WITH(FORMAT) | WITH(OUT), run_export, print_export},
    {"decompose", "MATRIX.npy", "split an orthogonal matrix into MZI rotations", 1, 1,
     WITH(TOPOLOGY), 0, run_decompose, print_rotations},
    {"propagate", "IN.npy OUT.npy", "carry a complex field through free space", 2, 2,
     GEOMETRY | WITH(PHYSICS) | WITH(METHOD), GEOMETRY, run_propagate, print_simulation},
    {"data info", "PATH", "show what was understood of a data set", 1, 1, 0, 0, run_data_info,
     print_data_info},
    {0},
};
