// What a sweep finds. sweep_json.h, sweep_table.h and sweep_chart.h give it its forms.
#ifndef ONN_SWEEP_SWEEP_RESULT_H
#define ONN_SWEEP_SWEEP_RESULT_H

#include "sweep/statistics.h"

#include <jansson.h>

enum { SWEEP_FORMAT = 2 };
enum { SWEEP_JSON, SWEEP_CSV, SWEEP_SVG, SWEEP_FILE_COUNT };

// Of one task's main figure, over the devices drawn at one point.
typedef struct {
    Summary summary;
    double threshold;
    Yield yield;
} TaskSpread;

typedef struct {
    json_t *values; // of the varied keys, in their order
    int draws;
    TaskSpread *tasks;
    Yield yield;            // of devices that pass in all tasks
    const char *run_folder; // where the sweep trained a run for it
} SweepPoint;

typedef struct {
    const char *name;
    const Figure *figure;
} SweptTask;

typedef struct {
    // All that it comes from, but for the varied keys.
    uint32_t tensor_checksum; // zero for a sweep of a spec
    bool has_data_checksum;
    uint32_t data_checksum; // of the test data
    json_t *set, *keys;     // see spec/describe.h

    int task_count, point_count;
    SweptTask tasks[MAX_TASKS];
    SweepPoint *points;
    const char *files[SWEEP_FILE_COUNT]; // once it is saved
} SweepResult;

#endif
