// A sweep's result as a chart.
#ifndef ONN_SWEEP_SWEEP_CHART_H
#define ONN_SWEEP_SWEEP_CHART_H

#include "formats/chart.h"
#include "sweep/sweep_result.h"

// The main figure's mean and spread against the key with the most values. There is one axis, so
// tasks that are judged by another figure than the first task are left out.
[[nodiscard]] bool sweep_chart(Arena *arena, const SweepResult *result, Chart *chart);

#endif
