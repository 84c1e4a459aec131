#include "data/scaling.h"

#include "base/memory.h"
#include "base/numeric.h"

// Welford's running sums.
typedef struct {
    double count, mean, squares;
} Moments;

bool scaling_measure(Arena *arena, const Splits *tasks, int task_count, Scaling *scaling) {
    SCOPED_ARENA(scratch, arena->context);
    const size_t width = image_area(&tasks[0].train.images);
    Moments *moments = NEW(&scratch, Moments, width);
    *scaling = (Scaling){.offsets = NEW(arena, float, width), .scales = NEW(arena, float, width)};
    TRY(moments && scaling->offsets && scaling->scales);
    for (int task = 0; task < task_count; task++) {
        const Samples *samples = &tasks[task].train;
        const bool alike = samples->images.is_table && image_area(&samples->images) == width;
        for (int i = 0; alike && i < samples->count; i++) {
            const float *values = samples->images.values + sample_image(samples, i) * width;
            for (size_t k = 0; k < width; k++) {
                if (isnan(values[k]))
                    continue;
                const double step = values[k] - moments[k].mean;
                moments[k].mean += step / ++moments[k].count;
                moments[k].squares += step * (values[k] - moments[k].mean);
            }
        }
    }
    for (size_t k = 0; k < width; k++) {
        const double deviation = sqrt(moments[k].squares / fmax(1, moments[k].count));
        scaling->offsets[k] = (float)moments[k].mean;
        scaling->scales[k] = deviation > 1e-30 ? (float)(1 / deviation) : 0;
    }
    return true;
}

bool scaling_apply(Arena *arena, Scaling scaling, Samples *samples) {
    const size_t width = image_area(&samples->images);
    TRY(memory_check(arena->context, 4.0 * samples->count * (double)(width + 1), "the data",
                     "use fewer rows"));
    float *inputs = NEW(arena, float, samples->count *(width + 1)), *next = inputs;
    int *labels = NEW(arena, int, samples->count);
    TRY(inputs && labels);
    for (int i = 0; i < samples->count; i++) {
        const float *values = samples->images.values + sample_image(samples, i) * width;
        for (size_t k = 0; k < width; k++)
            *next++ = isnan(values[k]) ? 0 : (values[k] - scaling.offsets[k]) * scaling.scales[k];
        *next++ = 1;
        labels[i] = samples->labels ? sample_label(samples, i) : 0;
    }
    *samples = samples_of((Images){.count = samples->count,
                                   .size = {1, (int)width + 1},
                                   .values = inputs,
                                   .is_table = true},
                          labels);
    return true;
}
