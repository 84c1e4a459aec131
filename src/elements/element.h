// One part of a light path. Each kind is a file in this folder, and a line of `ELEMENT_KINDS`.
//
// A kind either bends rays (a gap), or is thin and multiplies the field (a mask), or can be taken
// either way (a lens). Nothing outside this folder needs to know one kind from another.
#ifndef ONN_ELEMENTS_ELEMENT_H
#define ONN_ELEMENTS_ELEMENT_H

#include "base/random.h"
#include "optics/modulator.h"
#include "optics/noise.h"
#include "optics/rays.h"
#include "optics/transfer.h"

enum { NO_ELEMENT = -1, NO_ARM = -1 };

// How far an element is from its design. Noise draws a pose, and it has a gradient like a phase.
typedef enum {
    POSE_SHIFT_ROWS, // metres; the two shifts are numbered like the axes
    POSE_SHIFT_COLUMNS,
    POSE_ROTATION, // radians, about the axis
    POSE_LENGTH,   // metres, of a gap or a focal length. The carrier exp(ikz) keeps its design.
    POSE_PHASE,    // radians
    POSE_SIZE
} PoseField;

typedef struct {
    double of[POSE_SIZE];
} Pose;

// Whose poses may differ from zero. What is known to stay put can be simulated faster.
typedef enum __attribute__((flag_enum)) {
    FREE_NOTHING = 0,
    FREE_MASKS = 1,
    FREE_GAPS = 2,
    FREE_OTHERS = 4,
    FREE_ALL = 7
} Freedom;

// How the planes of a path are sampled. The axis passes through their centres.
typedef struct {
    int pixels[2]; // the field does not vary along an axis of one pixel
    double pitch;
    Physics physics;
    int oversampling;
    bool hard_edges; // an edge passes a sample whole, or not at all
    Freedom freedom;
} Sampling;

// All that can change between two batches.
typedef struct {
    double wavelength;
    const Pose *poses;       // for each element, or null
    const float *phases;     // [mask][pixel]
    const float *amplitudes; // the same; null where they follow from the phases
    Noise noise;             // the errors that are not poses
    RandomKey key;           // of their draw
} Conditions;

// What masks are made of.
typedef struct {
    Modulator modulator;
    double wavelength;  // at which a phase means what it says
    double fill_factor; // the share of a pixel's area that modulates; the rest is dark
    double unmodulated; // the share of the field that is left unchanged
} MaskDevice;

typedef struct ElementKind ElementKind;

typedef struct {
    const ElementKind *kind;
    double lengths[2]; // as the spec gives them; the second is zero if it gives one
    const char *text;  // a name, or a file
    int split, arm;    // that it lies in; the split is the index of its first arm's start
    int arm_count;     // of that split
    int task;          // that opens its arm, if the arms are gated
    int index; // among the elements of its kind; for a gap, among those before it on its way
    const MaskDevice *device;
    float complex *values; // what its file holds, on the grid
} Element;

// An element, as it stands in one simulation.
typedef struct {
    const Context *context;
    const Element *element;
    const Sampling *sampling;
    const Conditions *conditions;
    Pose pose;
    int subsamples;    // values along each axis of a pixel: one, or the oversampling
    float *scratch[3]; // each has room for `motion_scratch` of those values
} Setting;

// Complex values on a plane, row by row.
typedef struct {
    float *re, *im;
} Planes;

typedef enum { VALUE_LENGTH, VALUE_SIZE, VALUE_NAME, VALUE_FILE, VALUE_ARMS } ValueForm;

struct ElementKind {
    // In a spec it is {key: value}. A length's magnitude lies from `least` to `most`.
    const char *key, *example;
    ValueForm value;
    double least, most;
    bool may_be_negative;

    bool linear;     // in the field
    bool has_length; // along the beam: its first length
    bool scatters;   // over the whole band of the pixels
    unsigned poses;  // a bit for each PoseField that acts on it
    Freedom mover;

    // Each may be null.
    RaySystem (*bend_rays)(const Element *element, const Pose *pose, int axis, RaySystem system);
    double complex (*gain)(const Setting *setting); // the same all over the plane
    void (*transmit)(const Setting *setting, Planes transmission);
    bool (*varies_within_pixels)(const Element *element, const Sampling *sampling);
    double (*half_width)(const Element *element, int axis); // outside which it is dark
    void (*draw_pose)(const Element *element, const Noise *noise, RandomKey each_step,
                      RandomKey each_bench, Pose *pose);
    // For a kind with phases to train: from the gradient on its transmission, which it may spoil.
    // Unless it `needs_coefficient_gradient`, `re` holds the gradient on the transmission's phase.
    void (*phase_gradient)(const Setting *setting, Planes gradient, bool of_coefficient,
                           float *on_phases);
    bool (*needs_coefficient_gradient)(const Element *element, const Sampling *sampling);
    // Fills in `values`.
    bool (*read_file)(Context *context, const Element *element, const int pixels[2]);
    // For people, such as "lens, f = 20cm".
    char *(*describe)(Arena *arena, const Element *element);
};

extern const ElementKind GAP, MASK, LENS, APERTURE, PLATE, SPLIT, SOURCE;
// Those that a path can name; it ends with null.
extern const ElementKind *const ELEMENT_KINDS[];

constexpr unsigned POSES_OF_A_SHIFT = 1 << POSE_SHIFT_ROWS | 1 << POSE_SHIFT_COLUMNS;
constexpr unsigned POSES_OF_A_SHEET = POSES_OF_A_SHIFT | 1 << POSE_ROTATION;

static inline bool element_may_move(const Element *element, const Sampling *sampling) {
    return sampling->freedom & element->kind->mover;
}

// Or anything else that can be taken either way.
static inline bool element_is_lens(const Element *element) {
    return element->kind->bend_rays && element->kind->transmit;
}

static inline bool element_is_trained(const Element *element) {
    return element->kind->phase_gradient;
}

static inline Pose conditions_pose(const Conditions *conditions, int element) {
    return conditions->poses ? conditions->poses[element] : (Pose){};
}

static inline size_t sampling_pixels(const Sampling *sampling) {
    return (size_t)sampling->pixels[0] * (size_t)sampling->pixels[1];
}

static inline int setting_size(const Setting *setting, int axis) {
    return setting->sampling->pixels[axis] * setting->subsamples;
}

static inline size_t setting_area(const Setting *setting) {
    return (size_t)setting_size(setting, 0) * (size_t)setting_size(setting, 1);
}

// Of a value from the element's own centre, before any rotation.
double setting_position(const Setting *setting, int axis, int index);
// For kinds that vary within pixels wherever they stand.
bool element_always_varies(const Element *element, const Sampling *sampling);
// The product of one function along both axes.
void setting_fill_separable(const Setting *setting,
                            double complex (*factor)(const Setting *, double position),
                            Planes transmission);
// Moves values to the element's pose; or, for a gradient, back from it.
void setting_move(const Setting *setting, Planes values, bool adjoint);

// The key of one draw has a branch for each error.
typedef enum { DRAW_PHASES, DRAW_SHIFTS, DRAW_GAPS, DRAW_WAVELENGTH, DRAW_READINGS } DrawPart;

static inline RandomKey draw_key(RandomKey key, DrawPart part, int item) {
    return random_bits(random_bits(key, part), (uint64_t)item);
}

// Uniform within plus or minus `bound`.
static inline double draw_within(RandomKey key, DrawPart part, int item, double bound) {
    return random_between(draw_key(key, part, item), 0, -bound, bound);
}

#endif
