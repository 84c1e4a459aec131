// A spec: the network, its tasks and how to train it. `key_table.c` describes every field.
#ifndef ONN_SPEC_SPEC_H
#define ONN_SPEC_SPEC_H

#include "backend/inputs.h"
#include "base/files.h"
#include "data/reading.h"
#include "methods/operators.h"
#include "objectives/classify.h"
#include "optics/rotations.h"
#include "spec/light_path.h"

#include <limits.h>

enum {
    SPEC_FORMAT = 2,
    MAX_LAYERS = 64,
    MAX_KEYS = 128,
};

typedef enum { FAMILY_DIFFRACTIVE, FAMILY_MESH, FAMILY_COUNT } Family;
typedef enum { ARMS_COMBINED, ARMS_GATED } Arms;
typedef enum { DETECTORS_SHARED, DETECTORS_PER_TASK } Detectors;
typedef enum {
    RECIPE_DIRECT,
    RECIPE_ROQ,
    RECIPE_ROQ_PGL,
    RECIPE_ITERATIVE,
    RECIPE_NAIVE,
    RECIPE_FLOAT
} Recipe;

typedef enum { GREY_UNSTATED, GREY_RISING, GREY_FALLING } GreyDirection;
typedef enum { MASK_SET_BINARY, MASK_SET_MULTILEVEL } MaskSet;

typedef struct {
    int outputs, block;
} MeshLayerSpec;

typedef struct {
    int count; // zero for automatic
    double metres[MAX_LAYERS + 1];
} Lengths;

typedef struct {
    char name[NAME_SIZE];
    char data[PATH_MAX];
    int objective;
    Reading reading;
    Decide decide;
    double weight, jitter;
} TaskSpec;

typedef struct {
    int format;
    Family family;
    struct {
        double wavelength, pitch;
        int grid[2];
        Lengths distance;
        Physics physics;
        Method method;
        int oversample;
    } optics;
    struct {
        int shared, per_task;
    } layers;
    LightPath path; // empty where `layers` stands for it
    struct {
        double waist; // zero for a uniform beam
    } beam;
    struct {
        double pitch;
        int size[2];
    } camera;
    MaskSpec masks;
    struct {
        int size;
        Encoding encoding;
    } input;
    struct {
        Arms arms;
        Detectors detectors;
        int differential, size;
        Regions regions;
    } readout;
    int mesh_layer_count;
    MeshLayerSpec mesh_layers[MAX_LAYERS];
    struct {
        Topology topology;
    } mesh;
    struct {
        int bits, gain_bits;
        double v_max, v_pi, resistance;
        char gammas[PATH_MAX]; // empty for none
    } control;
    Noise noise;
    struct {
        int size[2], position[2], bits;
        double pitch, grey_2pi, flatness_2pi;
        GreyDirection direction;
        char flatness[PATH_MAX]; // empty for none
    } slm;
    struct {
        double base, frame;
        MaskSet mask_set;
    } plate;
    int task_count;
    TaskSpec tasks[MAX_TASKS];
    struct {
        double epochs, rate, validation, temperature, smoothing, efficiency, light, l2, roughness;
        double fine_share, finest_share;
        int batch, seed, limit, skip_easy, whiten, inputs;
        TrainBy by;
        Loss loss;
        Recipe method;
        double float_epochs, float_rate, lasso, cooling, shrink;
        char from[PATH_MAX]; // empty for none
    } train;

    // Where each key was given, for messages: a line of `source`, 0 if nowhere, or -1 if set later.
    char source[PATH_MAX];
    int lines[MAX_KEYS];
} Spec;

// `source` names the text in messages. Relative data paths are taken from `folder`.
[[nodiscard]] bool spec_parse(Context *context, Bytes text, const char *source, const char *folder,
                              Spec *spec);
[[nodiscard]] bool spec_read(Context *context, const char *path, Spec *spec);
// `value` is YAML. With `trained`, keys that a trained model has fixed are refused.
[[nodiscard]] bool spec_set(Context *context, Spec *spec, const char *key, const char *value,
                            bool trained);

typedef enum {
    TEXT_PLAIN,
    TEXT_COMMENTED,
    TEXT_OF_SCORES
} TextForm; // the last omits what no score depends on
[[nodiscard]] char *spec_text(Arena *arena, const Spec *spec, TextForm form);
// A Markdown table of every key.
[[nodiscard]] char *spec_reference(Arena *arena);

// Puts the file, line and key before the context's message.
void spec_blame(Context *context, const Spec *spec, const char *key);
#define BLAME_KEY(context, spec, key) (spec_blame(context, spec, key), false)
#define REFUSE_KEY(context, spec, key, ...)                                                        \
    (context_set_error(context, STATUS_BAD_INPUT, __VA_ARGS__), spec_blame(context, spec, key),    \
     false)

// A spec of masks may have none, and then describes only optics.
[[nodiscard]] bool spec_require_tasks(Context *context, const Spec *spec);

// Whether `spec_set` has changed the key.
bool spec_was_set(const Spec *spec, const char *key);

// When a key takes effect. An unknown key counts as one of the optics, and `spec_set` refuses it.
typedef enum { EFFECT_TRAINING, EFFECT_OPTICS, EFFECT_READOUT, EFFECT_EXPORT } Effect;
Effect spec_key_effect(const Spec *spec, const char *key);
// Whether any noise with this effect differs from one draw to the next.
bool spec_is_random(const Spec *spec, Effect effect);

// Refuses an unknown name, listing the known ones.
[[nodiscard]] bool spec_find_task(Context *context, const Spec *spec, const char *name, int *task);

#endif
