// optonn: trains optical neural networks that still work once built.
//
// Every call takes a context, returns a status, and leaves the cause of a failure in the context.
// The library never prints or exits. Use a context, and the objects made with it, from one thread
// at a time. Results are JSON text, the same that the command prints with --json; the context owns
// that text until its next call.
#ifndef OPTONN_H
#define OPTONN_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#pragma GCC visibility push(default)

// The first three are also the command's exit statuses.
typedef enum { ONN_OK, ONN_FAILURE, ONN_BAD_INPUT, ONN_INTERRUPTED } onn_status;

typedef struct onn_context onn_context;
typedef struct onn_spec onn_spec;
typedef struct onn_run onn_run;

typedef struct {
    const char *key, *value;
} onn_pair;

const char *onn_version(void);

// Contexts

// Called from the calling thread. `note` is a line worth keeping, or NULL for a plain report of
// progress. Return non-zero from a plain report to stop the work with ONN_INTERRUPTED.
typedef int (*onn_progress)(void *user, const char *activity, int64_t done, int64_t total,
                            const char *note);

// Unless memory ran out, `*context` is set even on failure, so that its message can be read.
onn_status onn_context_create(onn_context **context);
void onn_context_destroy(onn_context *context);
const char *onn_context_message(const onn_context *context);
onn_status onn_context_set_threads(onn_context *context, int threads);
// "cpu", "cuda", or "reference" for the slow double-precision back end.
onn_status onn_context_set_device(onn_context *context, const char *device);
void onn_context_set_progress(onn_context *context, onn_progress progress, void *user);

// Joins the processes of an MPI job, before choosing threads or a device. All must then make the
// same calls to train or to sweep, and no others; rank 0 writes the files.
onn_status onn_context_join_mpi(onn_context *context, int *rank);

// A status other than zero ends every process of the job with it, so that none waits for ever.
void onn_context_leave_mpi(onn_context *context, int exit_status);

// Specs

onn_status onn_spec_read(onn_context *context, const char *path, onn_spec **spec);
// YAML or JSON. Relative data paths are taken from the working directory.
onn_status onn_spec_parse(onn_context *context, const char *text, onn_spec **spec);
// One of the built-in examples; NULL for the first.
onn_status onn_spec_example(onn_context *context, const char *name, onn_spec **spec);
// `value` is YAML: "0.5", "30cm", "[200, 100]".
onn_status onn_spec_set(onn_context *context, onn_spec *spec, const char *key, const char *value);
// YAML with every key and a comment on each.
onn_status onn_spec_text(onn_context *context, const onn_spec *spec, const char **text);
// A Markdown table of all keys.
onn_status onn_spec_reference(onn_context *context, const char **text);
void onn_spec_destroy(onn_spec *spec);

// Training and runs

typedef enum { ONN_START_NEW, ONN_START_RESUME, ONN_START_OVERWRITE } onn_start;

onn_status onn_train(onn_context *context, const onn_spec *spec, const char *folder,
                     onn_start start, const char **json);

// `overrides` change spec keys that training did not fix, such as optics.physics. The context must
// outlive the run.
onn_status onn_run_open(onn_context *context, const char *folder, const onn_pair *overrides,
                        int override_count, onn_run **run);
void onn_run_close(onn_run *run);
// Scores the test splits, or else only `data`: pairs of a task's name and a data set.
onn_status onn_run_evaluate(onn_run *run, const onn_pair *data, int data_count, const char **json);
onn_status onn_run_audit(onn_run *run, const char **json);

// Writes report.html, and its figures, into the run's folder.
onn_status onn_run_report(onn_run *run, const char **json);

// An array in C order.
typedef struct {
    const char *name, *type; // as NumPy names it, such as "uint8" or "float32"
    int rank, shape[4];
    const void *data;
} onn_tensor;

// The model's stored tensors. The context owns the list until its next call, and the run the data.
onn_status onn_run_tensors(onn_run *run, const onn_tensor **tensors, int *count);

typedef struct {
    const onn_pair *varied; // a key, and "0,0.1,0.2" or "start:stop:count"
    int varied_count;
    int draws; // devices at each point; 0 for the usual number
    const char
        *above; // the accuracy of a device that works, such as "0.95" or "0.96,0.84"; may be NULL
    const char *folder; // for the files and any trained runs; NULL for the run's own
} onn_sweep;

// Scores devices drawn from the spec's noise, at every combination of the values. Keys that
// training fixes train one run a value; the same call goes on with them after an interruption.
onn_status onn_run_sweep(onn_run *run, const onn_sweep *sweep, const char **json);

// The same from a spec, so every run is trained.
onn_status onn_spec_sweep(onn_context *context, const onn_spec *spec, const onn_sweep *sweep,
                          const char **json);

// The accuracy-hardware product against the runs in the folders `baselines`.
onn_status onn_run_cost(onn_run *run, const char *const *baselines, int baseline_count,
                        double layer_cost, double detector_cost, const char **json);
// Writes hardware files into a new folder: "slm", "stl", "gds" or "npz" for masks, and "dac",
// "netlist" or "npz" for meshes. If `scored`, it reads them back and scores them.
onn_status onn_run_export(onn_run *run, const char *format, const char *folder, int scored,
                          const char **json);

// Makes a new run of an export's files, which may have been edited.
onn_status onn_import(onn_context *context, const char *export_folder, const char *run_folder,
                      int scored, const char **json);

typedef struct {
    const char *task;
    int label;
    const char *class_name; // NULL where classes are only numbers
    int reading_count;
    const float *readings;
} onn_prediction;

// `images` has the shapes and scales of a .npy file. With a NULL `task`, a run of several tasks
// tells each image's task from its readings. The context owns the predictions until its next call.
onn_status onn_run_predict(onn_run *run, const onn_tensor *images, const char *task,
                           const onn_prediction **predictions, int *count);

// The same for a .npy file, a picture or a table.
onn_status onn_run_predict_file(onn_run *run, const char *path, const char *task,
                                const onn_prediction **predictions, int *count);

// The same for several, as JSON.
onn_status onn_run_predict_files(onn_run *run, const char *const *paths, int path_count,
                                 const char *task, const char **json);

// Diffractive networks as a library. Nothing here goes through files or JSON but where it says so.
// Complex arrays are pairs of (re, im) in C order, and a gradient on one is d/d re and d/d im.

typedef struct onn_network onn_network;

// With its starting phases. The spec needs no tasks; if it has some, their data is read for the
// classes. The context must outlive the network.
onn_status onn_network_create(onn_context *context, const onn_spec *spec, onn_network **network);
// From a run's folder, as `onn_run_open`. Changes do not go back to the folder.
onn_status onn_network_open(onn_context *context, const char *folder, const onn_pair *overrides,
                            int override_count, onn_network **network);
void onn_network_destroy(onn_network *network);
// As a run, in a new or empty folder. `data`, which may be empty, pairs a task's name with the
// absolute path at which that run is to find the task's data.
onn_status onn_network_save(onn_network *network, const char *folder, const onn_pair *data,
                            int data_count);

typedef struct {
    int rows, columns;
    double pitch; // metres
} onn_plane;

// Its arrays last as long as the network.
typedef struct {
    double wavelength;
    onn_plane grid, camera;
    int mask_count;
    const char *const *mask_names;
    // [mask][rows][columns], in radians. Write to them freely: the next call rounds a mask that has
    // changed to what the device can show.
    float *phases;
    int detector_count;
    const int *detectors; // [detector]: row, column, height and width, in the camera's pixels
} onn_layout;

void onn_network_layout(onn_network *network, onn_layout *layout);
// Copies [rows][columns] phases into a mask, and rounds them now. A refusal leaves it as it was.
onn_status onn_network_set_mask(onn_network *network, const char *name, const float *phases);

// How light is sent through. All zero, or a NULL pass, is to the camera with the network's phases.
typedef struct {
    const char *at;      // a mask, just before which the field is taken
    const char *task;    // whose arms are open; needed only if they are gated
    const float *phases; // in place of the network's, and taken as they are, with no rounding
    int differentiable;  // a gradient may be asked for next
    int64_t ticket;      // set by the forward call, so that its gradient need not repeat it
} onn_pass;

// The points of the field at a mask, or with NULL at the end: under faithful physics there are
// several to a pixel.
onn_status onn_network_plane(onn_network *network, const char *at, onn_plane *plane);
// From `count` fields on the grid to as many on that plane, through the ideal bench.
onn_status onn_network_field(onn_network *network, onn_pass *pass, int count, const float *in,
                             float *out);
// With the same pass and inputs, from a loss's gradient on `out`. `phase_gradient` is like the
// phases, and `in_gradient` like `in`; each may be NULL.
onn_status onn_network_field_gradient(onn_network *network, const onn_pass *pass, int count,
                                      const float *in, const float *out_gradient,
                                      float *phase_gradient, float *in_gradient);
// The same from one .npy file to another.
onn_status onn_network_field_file(onn_network *network, const onn_pass *pass, const char *in_path,
                                  const char *out_path, const char **json);

// `inputs` are images as for `onn_run_predict`, or complex fields. `readings` is [count][detector],
// and the context owns it until its next call.
onn_status onn_network_readings(onn_network *network, onn_pass *pass, const onn_tensor *inputs,
                                const float **readings, int *count);
// `in_gradient` is only for complex fields of the grid's size.
onn_status onn_network_readings_gradient(onn_network *network, const onn_pass *pass,
                                         const onn_tensor *inputs, const float *readings_gradient,
                                         float *phase_gradient, float *in_gradient);

// Meshes

typedef struct {
    int wire_a, wire_b;
    double phase;
} onn_rotation;

// Splits an orthogonal [size][size] matrix into size * (size - 1) / 2 rotations and `size` signs.
// `topology` is "reck", "clements" or "francis"; NULL for "reck".
onn_status onn_decompose(onn_context *context, const double *matrix, int size, const char *topology,
                         onn_rotation *rotations, double *signs);
onn_status onn_decompose_file(onn_context *context, const char *path, const char *topology,
                              const char **json);

// Data

onn_status onn_data_info(onn_context *context, const char *name_or_path, const char **json);
// The same with any of the keys tasks.label, tasks.columns and tasks.full_scale.
onn_status onn_data_info_with(onn_context *context, const char *name_or_path, const onn_pair *keys,
                              int key_count, const char **json);

// Downloads "mnist" or "fashion-mnist". `mirror` is a URL and `folder` a path; NULL for the usual.
onn_status onn_data_fetch(onn_context *context, const char *name, const char *mirror,
                          const char *folder, const char **json);

// Free space

typedef struct {
    double wavelength, pitch, distance; // metres; the distance may be negative
    const char *physics;                // "sampled" or "periodic"; NULL for "sampled"
    const char *method;                 // "auto", "fresnel" or "exact"; NULL for "auto"
} onn_gap;

// The fields are [count][rows][columns] pairs of (re, im), and `out` may be `in`. `json`, which
// may be NULL, names the method taken.
onn_status onn_propagate(onn_context *context, const onn_gap *gap, int count, int rows, int columns,
                         const float *in, float *out, const char **json);
// The same gap for many calls. It does not check that the fields are finite. The context must
// outlive it.
typedef struct onn_propagator onn_propagator;
onn_status onn_propagator_create(onn_context *context, const onn_gap *gap, int rows, int columns,
                                 onn_propagator **propagator);
onn_status onn_propagator_apply(onn_propagator *propagator, int adjoint, int count, const float *in,
                                float *out);
void onn_propagator_destroy(onn_propagator *propagator);

onn_status onn_propagate_file(onn_context *context, const onn_gap *gap, const char *in_path,
                              const char *out_path, const char **json);
// Reads a length with its unit, such as "532nm".
onn_status onn_length_parse(onn_context *context, const char *text, double *metres);

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#endif
