// A bench, as one simulation will take it. Neighbouring thin elements fold into one plane, and each
// run of gaps and lenses between two planes into one leg. Then:
//
//   fold.c -> trace.c -> camera.c -> passage.c -> wiring.c -> a back end's circuit
#ifndef ONN_PLAN_PLAN_H
#define ONN_PLAN_PLAN_H

#include "backend/circuit.h"
#include "elements/bench.h"

enum { MAX_MEMBERS = 32, INPUT_PLANE = 0, OUTPUT_PLANE = -1, ANY_TASK = -1, NO_PLANE = -2 };

typedef struct {
    Physics physics;
    int oversampling;
    Freedom freedom;
    double lit_width;              // of the input plane; zero for all of it
    bool takes_flat, takes_smooth; // inputs: images, and fields
    int gates;                     // tasks that each open only their own arms; zero if all are open
    const Element *stop;           // the light is taken just before it; null for the camera
    const Regions *regions;        // to read; null for the whole field
    bool differentiable, pose_gradients;
    bool lets_light_alias; // rather than leave out what is too steep for the samples
    int batch;
} PlanRequest;

// Elements by their index, in the light's order.
typedef struct {
    int count;
    int at[MAX_MEMBERS];
} Members;

// One field of an element's pose, and one term of a kernel's derivative by it.
typedef struct {
    int element;
    PoseField field;
    int term;
} Derivative;

// Thin elements that act as one screen. It has at most one trained element.
typedef struct {
    Members members;
    int stage;
    // The samples hold the field less a spherical wave of this curvature, which the next leg puts
    // back. A converging beam so needs no finer samples than a collimated one.
    double curvature;
    RayBox light[2]; // where most of it goes, as it leaves
    // A probe passes no light. It stands beside another plane, and leads into a leg's derivative,
    // so that its gradient gives that of the leg's pose.
    int probes;
    Derivative derivative;
} Plane;

typedef enum {
    PASSAGE_GAP,           // a convolution, or nothing at all
    PASSAGE_FAR_CHIRPS,    // chirp, point-sampled convolution, chirp
    PASSAGE_NEAR_CHIRPS,   // the same, with band-limited taps
    PASSAGE_COLLINS,       // matrices
    PASSAGE_INTERPOLATION, // from a smooth input's pixels to samples
} PassageForm;

// What light meets between two planes.
typedef struct {
    Members members;
    double curvatures[2]; // of the planes before and after
    bool to_output;
    PassageForm form;
    int finer; // how much more densely the light is found, before what is too steep is left out
    KernelShape shape;
    Derivative derivative; // that it stands for; its element is NO_ELEMENT for the kernel itself
} Passage;

typedef enum { INPUTS_ANY, INPUTS_FLAT, INPUTS_SMOOTH } InputsTaken;

typedef struct {
    int from, to; // planes
    int task;     // that opens it
    InputsTaken inputs;
    Passage passage;
    int link; // within its layer
} Leg;

// The points of the last plane that are found.
typedef struct {
    bool resampled; // otherwise they are the grid's samples
    int size[2];
    double *positions[2];
    double *weights[2]; // on the field, so that a window's sum is its integral
    int subsamples;     // of a whole field: points along each axis of a camera's pixel
    double pitch;       // between those
    Window *windows;
} OutputPlane;

// How well this sampling can carry the light.
typedef struct {
    int converged_oversampling; // at which flat pixels have converged
    double steepness;           // of the light at any plane, where the pixels' own band is 1
    double oversampling;        // that carries it with room for a mask to add to it
    int steep_element;          // the first of the plane where that is worst
    double gap_error;           // of the Fresnel form, in the gaps that have a choice
    double paraxial_error;      // in the legs that have none
    int paraxial_element;       // the last of the leg where that is worst
} Resolution;

typedef struct {
    const Bench *bench;
    PlanRequest request;
    Sampling sampling;
    bool *on_grid;      // for each element that bends rays: it multiplies the samples instead
    bool lands_on_grid; // the last gap ends on the grid, which the camera then looks at
    Method method;      // of the gaps
    bool linear;
    Resolution resolution;

    int plane_count, leg_count;
    Plane *planes; // the first is the input, and each other is screen (index - 1)
    Leg *legs;
    OutputPlane output;
    const Passage **passages; // for each of the circuit's kernels
    Circuit circuit;
} Plan;

static inline int plan_route(const Plan *plan, int task, bool smooth) {
    return 2 * (plan->request.gates > 0 ? task : 0) + smooth;
}

static inline const Element *plan_member(const Plan *plan, const Members *members, int i) {
    return &plan->bench->elements[members->at[i]];
}

static inline double plan_spacing(const Plan *plan) {
    return plan->sampling.pitch / plan->sampling.oversampling;
}

// Of the grid; zero along an axis where the field does not vary.
static inline double plan_half_width(const Plan *plan, int axis) {
    return plan->sampling.pixels[axis] > 1 ? plan->sampling.pixels[axis] * plan->sampling.pitch / 2
                                           : 0;
}

// The slope of light at the pixels' Nyquist frequency.
static inline double plan_pixel_slope(const Plan *plan) {
    return plan->bench->wavelength / (2 * plan->sampling.pitch);
}

static inline bool plan_ends_on_camera(const Plan *plan) {
    return !plan->request.stop && plan->bench->camera.has_own_pixels;
}

#endif
