#include "hardware/exchange.h"

#include "base/drafts.h"
#include "formats/npy.h"
#include "formats/quantity.h"
#include "hardware/sheet.h"
#include "run/task_data.h"
#include "spec/paths.h"
#include "study/evaluate.h"

#include <omp.h>
#include <string.h>

enum { EXPORT_FORMAT = 2 };
static const char MANIFEST_FILE[] = "manifest.json";
static const char *const NAMES[] = {"slm", "stl", "gds", "npz", "dac", "netlist", nullptr};
static const Format *const FORMATS[] = {&FORMAT_SLM, &FORMAT_STL, &FORMAT_GDS,
                                        &FORMAT_NPZ, &FORMAT_DAC, &FORMAT_NETLIST};

// Also settles the spec's keys for the format.
static bool find_format(Context *context, const char *name, Spec *spec, int *index) {
    TRY(choice_parse(context, name, NAMES, index) || BLAME(context, "format"));
    const Format *format = FORMATS[*index];
    if (!(format->families & 1 << spec->family))
        return REFUSE(context, "%s",
                      spec->family == FAMILY_MESH
                          ? "the formats for a mesh are dac, netlist and npz"
                          : "the formats for masks are slm, stl, gds and npz");
    return !format->settle || format->settle(context, spec);
}

static json_t *describe_detectors(const Network *network) {
    json_t *boxes = json_array();
    for (int i = 0; i < network->detectors.count; i++) {
        const int *box = network->detectors.boxes[i];
        json_array_append_new(boxes, json_pack("[iiii]", box[0], box[1], box[2], box[3]));
    }
    return boxes;
}

static bool read_detectors(Network *network, json_t *boxes) {
    bool whole = json_array_size(boxes) == (size_t)network->detectors.count;
    for (int i = 0; whole && i < network->detectors.count; i++) {
        int *box = network->detectors.boxes[i];
        whole = json_unpack(json_array_get(boxes, i), "[iiii!]", &box[0], &box[1], &box[2],
                            &box[3]) == 0;
    }
    return whole || REFUSE(network->base.context,
                           "%s: expected %d detectors of [row, column, height, width]",
                           MANIFEST_FILE, network->detectors.count);
}

static Array plate_array(const Bench *bench, const Element *plate) {
    return (Array){.type = TYPE_C64,
                   .rank = 2,
                   .shape = {bench->pixels[0], bench->pixels[1]},
                   .data = plate->values};
}

// An export needs no other file, so the path's fixed plates go with it.
static bool write_plates(const Package *package, const Bench *bench) {
    for (const Element *plate = bench->elements; plate < bench->elements + bench->element_count;
         plate++) {
        if (!plate->values)
            continue;
        const char *path = package_add(package, package_element_file(package, plate));
        const Array array = plate_array(bench, plate);
        TRY(path);
        TRY(npy_write(package->arena->context, path, &array));
    }
    return true;
}

static bool read_plates(const Package *package, const Bench *bench) {
    for (int i = 0; i < bench->element_count; i++) {
        Element plate = bench->elements[i];
        if (!plate.values)
            continue;
        TRY(plate.text = package_path(package, package_element_file(package, &plate)));
        TRY(plate.kind->read_file(package->arena->context, &plate, bench->pixels));
    }
    return true;
}

// The model that the package's files make.
static bool read_model(Package *package, const Format *format, const Spec *spec,
                       const TaskShape *shapes) {
    Model *model = package->model = model_create(package->arena, spec, shapes, false);
    TRY(model);
    TRY(spec->family != FAMILY_DIFFRACTIVE ||
        read_detectors((Network *)model, json_object_get(package->manifest, "detectors")));
    TRY(spec->family != FAMILY_DIFFRACTIVE || read_plates(package, package_bench(package)));
    TRY(format->read(package));
    return model->ops->check_loaded(model) || BLAME(model->context, "%s", package->folder);
}

// The files are worth having even on a machine without the data.
static bool add_scores(Arena *arena, Run *run, json_t *result) {
    json_t *scores = evaluate_as_built(arena, run, nullptr);
    if (scores)
        return json_object_update(result, scores) == 0;
    TRY(arena->context->status == STATUS_BAD_INPUT);
    context_note(arena->context, "not scored: %s", arena->context->message);
    return true;
}

static bool score_files(Package package, const Format *format, Run *run) {
    Run built;
    TRY(!format->read || read_model(&package, format, &package.model->spec, run->model->shapes));
    TRY(run_with_model(run, package.model, &built));
    TRY(add_scores(package.arena, &built, package.manifest));
    if (!json_object_get(package.manifest, "tasks"))
        return true;
    const json_t *before = evaluate(package.arena, run, nullptr, 0);
    TRY(before);
    json_object_set_new(package.manifest, "before_rounding",
                        json_pack("{s:O}", "tasks", json_object_get(before, "tasks")));
    return true;
}

json_t *export_run(Arena *arena, Run *run, const char *format, const char *folder, bool scored) {
    Context *context = arena->context;
    const double start = omp_get_wtime();
    Spec *spec = NEW(arena, Spec, 1);
    int index;
    TRY(spec);
    *spec = run->model->spec;
    TRY(find_format(context, format, spec, &index));
    TRY(folder_check_free(context, folder));
    Package package = {.arena = arena, .model = model_derive(arena, run->model, spec)};
    const char *text = spec_text_in(arena, spec, folder);
    TRY(package.model && text);
    TRY(package.folder = folder_draft(arena, folder));
    TRY(package.manifest =
            json_hold(arena, json_pack("{s:i, s:s, s:[], s:[], s:s, s:o}", "format", EXPORT_FORMAT,
                                       "kind", NAMES[index], "files", "instructions", "spec", text,
                                       "shapes", shapes_describe(package.model))));
    if (spec->family == FAMILY_DIFFRACTIVE)
        json_object_set_new(package.manifest, "detectors",
                            describe_detectors((const Network *)package.model));
    TRY(FORMATS[index]->write(&package));
    TRY(spec->family != FAMILY_DIFFRACTIVE || write_plates(&package, package_bench(&package)));
    const double seconds = omp_get_wtime() - start;
    TRY(!scored || score_files(package, FORMATS[index], run));
    const char *path = package_add(&package, MANIFEST_FILE);
    TRY(path);
    TRY(sheet_write(&package));
    TRY(json_write(context, path, package.manifest));
    TRY(folder_publish(context, package.folder, folder));
    json_object_set_new(package.manifest, "write_seconds", json_real(seconds));
    return package.manifest;
}

static bool read_manifest(Package *package, Spec *spec, TaskShape *shapes, int *index) {
    Context *context = package->arena->context;
    const char *path = package_path(package, MANIFEST_FILE), *text, *kind;
    int version;
    TRY(path);
    if (!path_exists(path))
        return REFUSE(context, "%s is not an export: it has no %s", package->folder, MANIFEST_FILE);
    TRY(package->manifest = json_read(package->arena, path));
    if (json_unpack(package->manifest, "{s:i}", "format", &version) == 0 && version > EXPORT_FORMAT)
        return REFUSE(context, "%s: format %d needs a newer optonn", path, version);
    if (json_unpack(package->manifest, "{s:i, s:s, s:s}", "format", &version, "kind", &kind, "spec",
                    &text) != 0)
        return REFUSE(context, "%s lacks its format, kind or spec", path);
    TRY(spec_parse(context, (Bytes){.data = (const unsigned char *)text, .size = strlen(text)},
                   "its spec", package->folder, spec) ||
        BLAME(context, "%s", path));
    TRY(shapes_read(context, json_object_get(package->manifest, "shapes"), spec, shapes) ||
        BLAME(context, "%s", path));
    TRY(find_format(context, kind, spec, index) || BLAME(context, "%s", path));
    return FORMATS[*index]->read ||
           REFUSE(context, "a netlist cannot be imported; export the same run as dac");
}

json_t *import_run(Arena *arena, const char *export_folder, const char *run_folder, bool scored) {
    Context *context = arena->context;
    Package package = {.arena = arena, .folder = export_folder};
    Spec *spec = NEW(arena, Spec, 1);
    TaskShape shapes[MAX_TASKS];
    int index;
    TRY(spec);
    TRY(folder_check_free(context, run_folder));
    TRY(read_manifest(&package, spec, shapes, &index));
    TRY(read_model(&package, FORMATS[index], spec, shapes));
    TRY(evaluate_vouch_for_data(package.model, json_object_get(package.manifest, "tasks")));
    Run run;
    json_t *result = json_hold(arena, json_pack("{s:s}", "kind", NAMES[index]));
    TRY(result);
    TRY(run_draft(arena, package.model, run_folder, &run));
    TRY(!scored || add_scores(arena, &run, result));
    TRY(folder_publish(context, run.folder, run_folder));
    return result;
}
