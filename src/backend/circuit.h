// A light path as a back end sees it: thin screens, joined by linear kernels.
//
//   input -- layer 0 of links -- stage 0 of screens -- layer 1 -- ... -- last layer -- output
//
// A link carries one field through one kernel. Links lie side by side where the path has arms.
#ifndef ONN_BACKEND_CIRCUIT_H
#define ONN_BACKEND_CIRCUIT_H

#include "optics/kernel.h"

enum { MAX_LINKS = 64, NO_LINK = -1 }; // side by side

// The field that link `from` brings passes through `screen`, and adds to link `to` of the next
// layer.
typedef struct {
    int from, screen, to;
} Branch;

typedef struct {
    int branch_count;
    const Branch *branches;
} Stage;

// The value is the number of planes in the gradient.
typedef enum {
    GRADIENT_NONE,
    GRADIENT_OF_PHASE,
    GRADIENT_OF_COEFFICIENT, // d loss / d re, and d loss / d im
} GradientKind;

typedef struct {
    int stage;
    bool per_sample; // otherwise it has one coefficient a pixel
    GradientKind gradient;
} ScreenShape;

// A rectangle of the output's samples.
typedef struct {
    int start[2], size[2];
} Window;

typedef struct {
    int pixels[2];
    int oversampling; // samples a pixel along each axis
    int stage_count;
    int width;               // the most links in a layer
    const int *link_kernels; // [stage_count + 1][width]; NO_LINK past a layer's last
    int kernel_count;
    const KernelShape *kernels;
    int screen_count;
    const ScreenShape *screens;
    int route_count;
    const Stage *routes; // [route][stage]: the branches that a sample on that route takes
    int outputs[2];      // samples of the last plane
    int window_count;    // a batch gives their powers; or, with none, the whole field
    const Window *windows;
    bool differentiable; // adjoint passes may follow forward ones
    int batch;           // how many samples the caller has at once, at most
} Circuit;

typedef uint64_t LinkSet;

static inline bool link_in(LinkSet set, int link) {
    return set >> link & 1;
}

static inline size_t window_area(const Window *window) {
    return (size_t)window->size[0] * (size_t)window->size[1];
}

static inline int circuit_samples(const Circuit *circuit, int axis) {
    return circuit->pixels[axis] * circuit->oversampling;
}

static inline size_t circuit_area(const Circuit *circuit) {
    return (size_t)circuit_samples(circuit, 0) * (size_t)circuit_samples(circuit, 1);
}

static inline size_t circuit_output_area(const Circuit *circuit) {
    return (size_t)circuit->outputs[0] * (size_t)circuit->outputs[1];
}

static inline int circuit_kernel(const Circuit *circuit, int layer, int link) {
    return circuit->link_kernels[layer * circuit->width + link];
}

static inline const Stage *circuit_stage(const Circuit *circuit, int route, int stage) {
    return &circuit->routes[route * circuit->stage_count + stage];
}

// Samples along each axis that share one of a screen's coefficients.
static inline int screen_grain(const Circuit *circuit, int screen) {
    return circuit->screens[screen].per_sample ? 1 : circuit->oversampling;
}

static inline size_t screen_area(const Circuit *circuit, int screen) {
    const size_t grain = (size_t)screen_grain(circuit, screen);
    return circuit_area(circuit) / (grain * grain);
}

// The links of a layer that carry light on a route.
LinkSet circuit_links(const Circuit *circuit, int route, int layer);
// The screens before this stage have no gradients.
int circuit_first_adjoint_stage(const Circuit *circuit);
// What a route's first links take: the grid's samples, or its pixels where they are interpolated.
const int *circuit_inputs(const Circuit *circuit, int route);

#endif
