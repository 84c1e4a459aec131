// A whole light path: its light, its elements in order, and the camera at its end.
#ifndef ONN_ELEMENTS_BENCH_H
#define ONN_ELEMENTS_BENCH_H

#include "elements/element.h"

enum { MAX_DETECTORS = 4096 };

typedef struct {
    double pitch;
    int size[2];
    bool has_own_pixels; // otherwise they are the grid's
} Camera;

// Rectangles of the camera's pixels.
typedef struct {
    int count;
    int boxes[MAX_DETECTORS][4]; // row, column, height, width
} Regions;

typedef struct {
    double wavelength, pitch;
    int pixels[2];
    Method method;
    int element_count;
    Element *elements; // a split's arms follow one another, each led by a SPLIT
    int mask_count;
    Camera camera;
} Bench;

static inline size_t bench_pixels(const Bench *bench) {
    return (size_t)bench->pixels[0] * (size_t)bench->pixels[1];
}

// Numbers the elements, once their kinds and arms are in place, and counts the masks.
void bench_number_elements(Bench *bench);
const Element *bench_mask(const Bench *bench, int mask);
// Refuses an unknown name, listing the known ones.
[[nodiscard]] bool bench_find_mask(Context *context, const Bench *bench, const char *name,
                                   int *element);
// Of the split that has the most; one if there is none.
int bench_arm_count(const Bench *bench);
// Whether the element lies on the way through this task's arms; or through each first one, where
// the task has none.
bool bench_on_way(const Bench *bench, int element, int task);
// The rays' way from an element, or from the input, to the camera.
RaySystem bench_system_from(const Bench *bench, int element, int task);
// Of each element, and last of the camera, from the input. After a split it is the longest arm's.
void bench_distances(const Bench *bench, double *distances);
// The share of the beam's power at a pixel, along one axis.
double bench_beam_power(const Bench *bench, int axis, int pixel);

// One draw of the errors. Gaps and the wavelength follow their own key, so that training can keep
// their kernels for several steps. `poses` has room for every element.
void bench_draw(const Bench *bench, const Noise *noise, RandomKey each_step, RandomKey each_bench,
                Pose *poses, Conditions *conditions);
Freedom noise_freedom(const Noise *noise);

#endif
