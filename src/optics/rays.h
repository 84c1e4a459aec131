// Paraxial rays through gaps and lenses, along one axis.
#ifndef ONN_OPTICS_RAYS_H
#define ONN_OPTICS_RAYS_H

typedef struct {
    double height, slope;
} Ray;

// An ABCD system. Where a lens is off the axis, the axis itself leaves as the ray `offset`.
typedef struct {
    double a, b, c, d;
    Ray offset;
    double delay; // the extra optical path that goes with that, in metres
} RaySystem;

constexpr RaySystem EMPTY_SYSTEM = {.a = 1, .d = 1};

RaySystem system_then_gap(RaySystem system, double length);
// `power` is one over the focal length.
RaySystem system_then_lens(RaySystem system, double power, double centre);
// Leaves out the offset.
Ray system_trace(const RaySystem *system, Ray ray);

// All rays up to a height and a slope, of either sign.
typedef struct {
    double height, slope;
} RayBox;

// The corners of a region of rays.
typedef struct {
    int count;
    Ray corners[8];
} RayBundle;

// The rays of the box that leave the system within `height` of the axis, as they enter it.
RayBundle bundle_that_lands(RayBox box, const RaySystem *system, double height);
// The box that holds them as they leave a system.
RayBox bundle_extent(const RayBundle *bundle, const RaySystem *system);

#endif
