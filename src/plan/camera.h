// Which points of the last plane are found. Behind a lens, or on a camera with its own pixels, they
// can lie anywhere: so a detector takes only as many as its integral needs, however fine its
// pixels.
#ifndef ONN_PLAN_CAMERA_H
#define ONN_PLAN_CAMERA_H

#include "plan/plan.h"

// Of the part of the last plane that is read.
double camera_half_width(const Plan *plan, int axis);
// Fills in the plan's `output`.
[[nodiscard]] bool plan_sample_camera(Arena *arena, Plan *plan);
// Refuses regions that are empty, overlap or lie off the camera.
[[nodiscard]] bool camera_check_regions(Context *context, const Camera *camera,
                                        const Regions *regions);

#endif
