#include "optics/rays.h"

#include <math.h>

RaySystem system_then_gap(RaySystem system, double length) {
    system.a += length * system.c;
    system.b += length * system.d;
    system.offset.height += length * system.offset.slope;
    return system;
}

// A lens off the axis is a centred one and a prism.
RaySystem system_then_lens(RaySystem system, double power, double centre) {
    system.c -= power * system.a;
    system.d -= power * system.b;
    system.offset.slope += power * (centre - system.offset.height);
    system.delay += power * centre * (system.offset.height - centre) / 2;
    return system;
}

Ray system_trace(const RaySystem *system, Ray ray) {
    return (Ray){.height = system->a * ray.height + system->b * ray.slope,
                 .slope = system->c * ray.height + system->d * ray.slope};
}

static RayBundle clip(const RayBundle *bundle, const RaySystem *system, double sign,
                      double height) {
    RayBundle inside = {};
    for (int i = 0; i < bundle->count; i++) {
        const Ray from = bundle->corners[i], to = bundle->corners[(i + 1) % bundle->count];
        const double from_excess = sign * system_trace(system, from).height - height;
        const double to_excess = sign * system_trace(system, to).height - height;
        if (from_excess <= 0)
            inside.corners[inside.count++] = from;
        if (from_excess * to_excess < 0) {
            const double part = from_excess / (from_excess - to_excess);
            inside.corners[inside.count++] =
                (Ray){.height = from.height + part * (to.height - from.height),
                      .slope = from.slope + part * (to.slope - from.slope)};
        }
    }
    return inside;
}

RayBundle bundle_that_lands(RayBox box, const RaySystem *system, double height) {
    const RayBundle whole = {.count = 4,
                             .corners = {{box.height, box.slope},
                                         {box.height, -box.slope},
                                         {-box.height, -box.slope},
                                         {-box.height, box.slope}}};
    const RayBundle half = clip(&whole, system, 1, height);
    return clip(&half, system, -1, height);
}

RayBox bundle_extent(const RayBundle *bundle, const RaySystem *system) {
    RayBox box = {};
    for (int i = 0; i < bundle->count; i++) {
        const Ray ray = system_trace(system, bundle->corners[i]);
        box.height = fmax(box.height, fabs(ray.height));
        box.slope = fmax(box.slope, fabs(ray.slope));
    }
    return box;
}
