#include "commands.h"

#include "tables.h"

#include <limits.h>
#include <sys/stat.h>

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

static onn_status read_spec(Job *job) {
    CHECK(onn_spec_read(job->context, job->options->operands[0], &job->spec));
    return apply_sets(job);
}

static onn_status open_run(Job *job) {
    const Options *options = job->options;
    return onn_run_open(job->context, options->operands[0], options->sets, options->set_count,
                        &job->run);
}

static onn_status run_init(Job *job) {
    const Options *options = job->options;
    const char *text;
    CHECK(onn_spec_example(job->context, options->operand_count ? options->operands[0] : nullptr,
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
    CHECK(read_spec(job));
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

static onn_status run_report(Job *job) {
    CHECK(open_run(job));
    return onn_run_report(job->run, &job->json);
}

static bool names_a_spec(const Options *options) {
    struct stat source;
    return stat(options->operands[0], &source) == 0 && S_ISREG(source.st_mode);
}

static onn_status run_sweep(Job *job) {
    const Options *options = job->options;
    const char *draws = options->values[OPTION_DRAWS];
    const onn_sweep sweep = {options->pairs, options->pair_count,
                             draws ? count_from_text(draws) : 0, options->values[OPTION_ABOVE],
                             options->values[OPTION_OUT]};
    if (names_a_spec(options)) {
        CHECK(read_spec(job));
        return onn_spec_sweep(job->context, job->spec, &sweep, &job->json);
    }
    CHECK(open_run(job));
    return onn_run_sweep(job->run, &sweep, &job->json);
}

static double cost_from_text(const char *text) {
    char *end;
    const double cost = strtod(text ? text : "1", &end);
    return *end || end == text ? -1 : cost;
}

static onn_status run_cost(Job *job) {
    const Options *options = job->options;
    CHECK(open_run(job));
    return onn_run_cost(job->run, options->operands + 1, options->operand_count - 1,
                        cost_from_text(options->values[OPTION_LAYER_COST]),
                        cost_from_text(options->values[OPTION_DETECTOR_COST]), &job->json);
}

static onn_status run_export(Job *job) {
    const char *const *values = job->options->values;
    CHECK(open_run(job));
    return onn_run_export(job->run, values[OPTION_FORMAT], values[OPTION_OUT],
                          !values[OPTION_NO_SCORE], &job->json);
}

static onn_status run_import(Job *job) {
    const Options *options = job->options;
    return onn_import(job->context, options->operands[0], options->values[OPTION_OUT],
                      !options->values[OPTION_NO_SCORE], &job->json);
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

static onn_status run_field(Job *job) {
    const Options *options = job->options;
    const onn_pass pass = {.at = options->values[OPTION_AT], .task = options->values[OPTION_TASK]};
    if (names_a_spec(options)) {
        CHECK(read_spec(job));
        CHECK(onn_network_create(job->context, job->spec, &job->network));
    } else {
        CHECK(onn_network_open(job->context, options->operands[0], options->sets,
                               options->set_count, &job->network));
    }
    return onn_network_field_file(job->network, &pass, options->operands[1], options->operands[2],
                                  &job->json);
}

static onn_status run_data_info(Job *job) {
    const Options *options = job->options;
    return onn_data_info_with(job->context, options->operands[0], options->sets, options->set_count,
                              &job->json);
}

static onn_status run_data_fetch(Job *job) {
    const Options *options = job->options;
    return onn_data_fetch(job->context, options->operands[0], options->values[OPTION_MIRROR],
                          options->values[OPTION_OUT], &job->json);
}

enum { GEOMETRY = WITH(WAVELENGTH) | WITH(PITCH) | WITH(DISTANCE) };

const Command COMMANDS[] = {
    {"init", "[EXAMPLE]", "print a commented spec to start from", 0, 1, WITH(SET) | WITH(KEYS), 0,
     run_init, print_text, false},
    {"train", "SPEC --out RUN", "train a network and score it", 1, 1,
     WITH(OUT) | WITH(RESUME) | WITH(OVERWRITE) | WITH(SET), WITH(OUT), run_train, print_training,
     true},
    {"eval", "RUN", "score a run on its test data, or on other data", 1, 1, WITH(DATA) | WITH(SET),
     0, run_eval, print_scores, false},
    {"predict", "RUN FILE...", "classify pictures, .npy files or rows of a table", 2, INT_MAX,
     WITH(TASK) | WITH(SET), 0, run_predict, print_predictions, false},
    {"audit", "RUN", "compare a run's scores under each simulation", 1, 1, WITH(SET), 0, run_audit,
     print_audit, false},
    {"sweep", "RUN --vary KEY=VALUES", "score a run, or train a spec, over a range of values", 1, 1,
     WITH(VARY) | WITH(DRAWS) | WITH(ABOVE) | WITH(OUT) | WITH(SET), WITH(VARY), run_sweep,
     print_sweep, true},
    {"cost", "RUN BASELINE...", "the accuracy-hardware product against single-task runs", 2,
     INT_MAX, WITH(LAYER_COST) | WITH(DETECTOR_COST), 0, run_cost, print_cost, false},
    {"report", "RUN", "write RUN/report.html", 1, 1, WITH(SET), 0, run_report, print_report, false},
    {"export", "RUN --format F --out DIR", "write the files that hardware takes", 1, 1,
     WITH(FORMAT) | WITH(OUT) | WITH(SET) | WITH(NO_SCORE), WITH(FORMAT) | WITH(OUT), run_export,
     print_export, false},
    {"import", "DIR --out RUN", "make a run of exported files, edited or not", 1, 1,
     WITH(OUT) | WITH(NO_SCORE), WITH(OUT), run_import, print_built, false},
    {"decompose", "MATRIX.npy", "split an orthogonal matrix into MZI rotations", 1, 1,
     WITH(TOPOLOGY), 0, run_decompose, print_rotations, false},
    {"field", "RUN IN.npy OUT.npy", "send complex fields through a run's optics", 3, 3,
     WITH(AT) | WITH(TASK) | WITH(SET), 0, run_field, print_field, false},
    {"propagate", "IN.npy OUT.npy", "carry a complex field through free space", 2, 2,
     GEOMETRY | WITH(PHYSICS) | WITH(METHOD), GEOMETRY, run_propagate, print_simulation, false},
    {"data info", "PATH", "show what was understood of a data set", 1, 1, WITH(SET), 0,
     run_data_info, print_data_info, false},
    {"data fetch", "NAME", "download mnist or fashion-mnist", 1, 1, WITH(MIRROR) | WITH(OUT), 0,
     run_data_fetch, print_fetched, false},
    {0},
};
