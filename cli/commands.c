#include "commands.h"

#include "score_tables.h"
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
    const onn_sweep sweep = {.varied = options->pairs,
                             .varied_count = options->pair_count,
                             .draws = draws ? count_from_text(draws) : 0,
                             .above = options->values[OPTION_ABOVE],
                             .folder = options->values[OPTION_OUT]};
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
    {.name = "init",
     .operands = "[EXAMPLE]",
     .summary = "print a commented spec to start from",
     .most_operands = 1,
     .allowed = WITH(SET) | WITH(KEYS),
     .run = run_init,
     .print = print_text},
    {.name = "train",
     .operands = "SPEC --out RUN",
     .summary = "train a network and score it",
     .least_operands = 1,
     .most_operands = 1,
     .allowed = WITH(OUT) | WITH(RESUME) | WITH(OVERWRITE) | WITH(SET),
     .required = WITH(OUT),
     .run = run_train,
     .print = print_training,
     .trains = true},
    {.name = "eval",
     .operands = "RUN",
     .summary = "score a run on its test data, or on other data",
     .least_operands = 1,
     .most_operands = 1,
     .allowed = WITH(DATA) | WITH(SET),
     .run = run_eval,
     .print = print_scores},
    {.name = "predict",
     .operands = "RUN FILE...",
     .summary = "classify pictures, .npy files or rows of a table",
     .least_operands = 2,
     .most_operands = INT_MAX,
     .allowed = WITH(TASK) | WITH(SET),
     .run = run_predict,
     .print = print_predictions},
    {.name = "audit",
     .operands = "RUN",
     .summary = "compare a run's scores under each simulation",
     .least_operands = 1,
     .most_operands = 1,
     .allowed = WITH(SET),
     .run = run_audit,
     .print = print_audit},
    {.name = "sweep",
     .operands = "RUN --vary KEY=VALUES",
     .summary = "score a run, or train a spec, over a range of values",
     .least_operands = 1,
     .most_operands = 1,
     .allowed = WITH(VARY) | WITH(DRAWS) | WITH(ABOVE) | WITH(OUT) | WITH(SET),
     .required = WITH(VARY),
     .run = run_sweep,
     .print = print_sweep,
     .trains = true},
    {.name = "cost",
     .operands = "RUN BASELINE...",
     .summary = "the accuracy-hardware product against single-task runs",
     .least_operands = 2,
     .most_operands = INT_MAX,
     .allowed = WITH(LAYER_COST) | WITH(DETECTOR_COST),
     .run = run_cost,
     .print = print_cost},
    {.name = "report",
     .operands = "RUN",
     .summary = "write RUN/report.html",
     .least_operands = 1,
     .most_operands = 1,
     .allowed = WITH(SET),
     .run = run_report,
     .print = print_report},
    {.name = "export",
     .operands = "RUN --format F --out DIR",
     .summary = "write the files that hardware takes",
     .least_operands = 1,
     .most_operands = 1,
     .allowed = WITH(FORMAT) | WITH(OUT) | WITH(SET) | WITH(NO_SCORE),
     .required = WITH(FORMAT) | WITH(OUT),
     .run = run_export,
     .print = print_export},
    {.name = "import",
     .operands = "DIR --out RUN",
     .summary = "make a run of exported files, edited or not",
     .least_operands = 1,
     .most_operands = 1,
     .allowed = WITH(OUT) | WITH(NO_SCORE),
     .required = WITH(OUT),
     .run = run_import,
     .print = print_built},
    {.name = "decompose",
     .operands = "MATRIX.npy",
     .summary = "split an orthogonal matrix into MZI rotations",
     .least_operands = 1,
     .most_operands = 1,
     .allowed = WITH(TOPOLOGY),
     .run = run_decompose,
     .print = print_rotations},
    {.name = "field",
     .operands = "RUN IN.npy OUT.npy",
     .summary = "send complex fields through a run's optics",
     .least_operands = 3,
     .most_operands = 3,
     .allowed = WITH(AT) | WITH(TASK) | WITH(SET),
     .run = run_field,
     .print = print_field},
    {.name = "propagate",
     .operands = "IN.npy OUT.npy",
     .summary = "carry a complex field through free space",
     .least_operands = 2,
     .most_operands = 2,
     .allowed = GEOMETRY | WITH(PHYSICS) | WITH(METHOD),
     .required = GEOMETRY,
     .run = run_propagate,
     .print = print_simulation},
    {.name = "data info",
     .operands = "PATH",
     .summary = "show what was understood of a data set",
     .least_operands = 1,
     .most_operands = 1,
     .allowed = WITH(SET),
     .run = run_data_info,
     .print = print_data_info},
    {.name = "data fetch",
     .operands = "NAME",
     .summary = "download mnist or fashion-mnist",
     .least_operands = 1,
     .most_operands = 1,
     .allowed = WITH(MIRROR) | WITH(OUT),
     .run = run_data_fetch,
     .print = print_fetched},
    {},
};
