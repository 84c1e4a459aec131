#include "hardware/sheet.h"

#include "base/numeric.h"
#include "formats/quantity.h"
#include "mesh/chip.h"

#include <stdio.h>
#include <string.h>

// So that users' names stay text in Markdown.
static void write_name(FILE *stream, const char *name) {
    for (; *name; name++)
        fprintf(stream, strchr("\\`*_[]<>|&#!~$", *name) ? "\\%c" : "%c",
                (unsigned char)*name < ' ' ? ' ' : *name);
}

static void write_scores(FILE *stream, const char *label, const json_t *scores) {
    const char *name;
    const json_t *score;
    json_object_foreach(json_object_get(scores, "tasks"), name, score) {
        fprintf(stream, "| %s | ", label);
        write_name(stream, name);
        fprintf(stream, " | %.2f%% |\n", 100 * json_number_at(score, "accuracy"));
    }
}

static void write_expectation(FILE *stream, const json_t *manifest) {
    fputs("\n## Expected score\n\n", stream);
    if (!json_object_get(manifest, "tasks")) {
        fputs("These files were not scored. `optonn import` scores them.\n", stream);
        return;
    }
    const json_t *faithful = json_object_get(manifest, "faithful");
    fputs("Simulated on the test data, without noise.\n\n| Of | Task | Accuracy |\n| --- | --- | "
          "--- |\n",
          stream);
    write_scores(stream, "these files, once built", faithful ? faithful : manifest);
    if (faithful)
        write_scores(stream, "these files, under the training's simpler physics", manifest);
    write_scores(stream, "the run before rounding for export",
                 json_object_get(manifest, "before_rounding"));
}

static void write_light(FILE *stream, const Network *network) {
    static const char *const ENCODINGS[] = {"amplitude", "intensity", "phase, from 0 to pi"};
    const Spec *spec = &network->base.spec;
    const Bench *bench = &network->bench;
    char text[2][32];
    fprintf(stream,
            "\n## Along the beam\n\nThe light has a wavelength of %s. Masks have %d rows and %d "
            "columns of %s pixels. Every part is centred on the axis.\n",
            length_text(bench->wavelength, text[0]), bench->pixels[0], bench->pixels[1],
            length_text(bench->pitch, text[1]));
    bool images = false, fields = false;
    for (int task = 0; task < spec->task_count; task++)
        *(network->base.shapes[task].has_fields ? &fields : &images) = true;
    if (images)
        fprintf(
            stream,
            "The image sets the light's %s. It is %d pixels square from row %d, column %d, and all "
            "around it is dark.\n",
            ENCODINGS[spec->input.encoding], spec->input.size,
            (bench->pixels[0] - spec->input.size) / 2, (bench->pixels[1] - spec->input.size) / 2);
    if (fields)
        fputs("A complex field enters in the middle of the input plane, with a value a pixel.\n",
              stream);
    fprintf(stream, "The camera has %d rows and %d columns of %s pixels.\n", bench->camera.size[0],
            bench->camera.size[1], length_text(bench->camera.pitch, text[0]));
}

static void write_masks(FILE *stream, const MaskDevice *device) {
    if (device->fill_factor < 1)
        fprintf(stream,
                "The design is for mask pixels whose area is %.6g%% active, in a dark border.\n",
                100 * device->fill_factor);
    if (device->unmodulated > 0)
        fprintf(stream, "The design is for masks that leave %.6g%% of the field unchanged.\n",
                100 * device->unmodulated);
}

// The table of parts, as far as the light has come.
typedef struct {
    FILE *stream;
    const char *arm;
    double previous; // the distance of the last part on this way
} Parts;

static void write_part(Parts *parts, const char *kind, const char *name, double distance) {
    fprintf(parts->stream, "| %s", kind);
    write_name(parts->stream, name);
    fprintf(parts->stream, " | %.9g | %.9g | ", 1e3 * (distance - parts->previous), 1e3 * distance);
    write_name(parts->stream, parts->arm);
    fputs(" |\n", parts->stream);
    parts->previous = distance;
}

static bool write_element(Parts *parts, const Package *package, const Element *element,
                          double distance) {
    const char *name = element->values ? package_element_file(package, element)
                                       : element->kind->describe(package->arena, element);
    TRY(name);
    write_part(parts,
               element_is_trained(element) ? "mask "
                                           : (element->values ? "fixed plate, as in " : ""),
               name, distance);
    return true;
}

// Each arm runs from the splitter's row to a row of its own for the combiner.
static bool write_parts(FILE *stream, const Package *package, const Bench *bench) {
    double *distances = NEW(package->arena, double, bench->element_count + 1);
    TRY(distances);
    bench_distances(bench, distances);
    Parts parts = {.stream = stream, .arm = ""};
    fputs("\n| Part | Gap before it (mm) | From the input (mm) | Arm |\n| --- | --- | --- | --- |\n"
          "| input | | 0 | |\n",
          stream);
    for (int i = 0; i < bench->element_count; i++) {
        const Element *element = &bench->elements[i];
        const bool in_arm = element->split != NO_ELEMENT && element->arm_count > 1,
                   ends_split = i + 1 == bench->element_count || element[1].split != element->split;
        if (in_arm && element->split == i)
            write_part(&parts, "even splitter", "", distances[i]);
        if (in_arm && element->kind->value == VALUE_ARMS)
            parts = (Parts){.stream = stream, .arm = element->text, .previous = distances[i]};
        if (element->kind->transmit)
            TRY(write_element(&parts, package, element, distances[i]));
        if (in_arm && (ends_split || element[1].arm != element->arm))
            write_part(&parts, "combiner", "",
                       distances[i] + (element->kind->has_length ? element->lengths[0] : 0));
        if (in_arm && ends_split)
            parts = (Parts){.stream = stream, .arm = "", .previous = distances[i + 1]};
    }
    write_part(&parts, "camera", "", distances[bench->element_count]);
    return true;
}

static void write_arms(FILE *stream, Arms arms) {
    fprintf(stream,
            "\nAn arm's first gap is from its splitter. After a combiner, distances from the input "
            "follow the longest arm. A splitter or combiner may stand anywhere between its "
            "neighbours, if each way keeps its length from part to part. %s\n",
            arms == ARMS_GATED ? "Open only the arm of the task in hand."
                               : "The arms interfere at the combiner, so hold the differences in "
                                 "their lengths to a small fraction of a wavelength.");
}

static bool write_path(FILE *stream, const Package *package) {
    const Network *network = (const Network *)package->model;
    write_light(stream, network);
    write_masks(stream, &network->device);
    TRY(write_parts(stream, package, &network->bench));
    if (bench_arm_count(&network->bench) > 1)
        write_arms(stream, network->base.spec.readout.arms);
    return true;
}

static void write_meaning(FILE *stream, const Model *model, int detector) {
    const int each = model->spec.readout.differential ? 2 : 1;
    for (int task = 0, listed = 0; task < model->spec.task_count; task++) {
        const OutputRange own = model_outputs_of(model, task);
        const int index = detector - own.first;
        if (index < 0 || index >= own.count)
            continue;
        fputs(listed++ ? "; " : "", stream);
        write_name(stream, model->spec.tasks[task].name);
        fputs(": ", stream);
        if (model->shapes[task].class_names)
            write_name(stream, json_string_value(
                                   json_array_get(model->shapes[task].class_names, index / each)));
        else
            fprintf(stream, "%d", index / each);
        fputs(each == 1 ? "" : (index % 2 ? " (minus)" : " (plus)"), stream);
    }
}

static void write_detectors(FILE *stream, const Network *network) {
    const Spec *spec = &network->base.spec;
    const Camera *camera = &network->bench.camera;
    const double pitch = 1e3 * camera->pitch;
    fputs("\n## Detectors\n\nCentres are from the axis, with x to the right and y up, as seen from "
          "the source. Rows and columns count the camera's pixels from 0 at the top left, and "
          "include both ends.\n\n"
          "| Detector | x (mm) | y (mm) | Width (mm) | Height (mm) | Class | Rows | Columns |\n"
          "| --- | --- | --- | --- | --- | --- | --- | --- |\n",
          stream);
    for (int i = 0; i < network->detectors.count; i++) {
        const int *box = network->detectors.boxes[i];
        fprintf(stream, "| %d | %.6g | %.6g | %.6g | %.6g | ", i,
                (box[1] + (box[3] - camera->size[1]) / 2.0) * pitch,
                ((camera->size[0] - box[2]) / 2.0 - box[0]) * pitch, box[3] * pitch,
                box[2] * pitch);
        write_meaning(stream, &network->base, i);
        fprintf(stream, " | %d to %d | %d to %d |\n", box[0], box[0] + box[2] - 1, box[1],
                box[1] + box[3] - 1);
    }
    fputc('\n', stream);
    for (int task = 0; task < spec->task_count; task++) {
        fputs("For ", stream);
        write_name(stream, spec->tasks[task].name);
        fprintf(stream, ", the %s %s wins.\n",
                spec->tasks[task].decide == DECIDE_MIN ? "lowest" : "highest",
                spec->readout.differential ? "(plus - minus) / (plus + minus)" : "reading");
    }
}

static void write_layers(FILE *stream, const Chip *chip) {
    fprintf(stream,
            "\n## Layers\n\nMeshes are %s. In each block the light meets V, the gains, then U. A "
            "ReLU stands between layers, and the highest output wins.\n\n| Layer | Inputs | "
            "Outputs | Blocks | Wires a block | MZIs |\n| --- | --- | --- | --- | --- | --- |\n",
            TOPOLOGY_NAMES[chip->base.spec.mesh.topology]);
    for (const ChipLayer *layer = chip->layers; layer < chip->layers + chip->layer_count; layer++)
        fprintf(stream, "| %td | %d | %d | %dx%d | %d | %zu |\n", layer - chip->layers,
                layer->inputs, layer->outputs, layer->block_rows, layer->block_columns,
                layer->layout.size, layer->size[SECTION_PHASES]);
}

static bool write_sheet(Context *, FILE *stream, const void *content) {
    const Package *package = content;
    size_t index;
    const json_t *line;
    fprintf(stream, "# Build sheet: %s\n\n", json_text_at(package->manifest, "kind"));
    json_array_foreach(json_object_get(package->manifest, "instructions"), index, line) {
        fprintf(stream, "- %s\n", json_string_value(line));
    }
    if (package->model->spec.family == FAMILY_MESH) {
        write_layers(stream, (const Chip *)package->model);
    } else {
        TRY(write_path(stream, package));
        write_detectors(stream, (const Network *)package->model);
    }
    write_expectation(stream, package->manifest);
    return true;
}

bool sheet_write(const Package *package) {
    const char *path = package_add(package, "BUILD.md");
    TRY(path);
    return file_write(package->model->context, path, write_sheet, package);
}
