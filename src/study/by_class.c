#include "study/by_class.h"

#include "base/numeric.h"
#include "study/score.h"

bool class_detail_measure(Arena *arena, const Model *model, const Query *query,
                          ClassDetail *detail) {
    const int classes = model->shapes[query->task].classes;
    *detail = (ClassDetail){};
    if (!model_gives_classes(model, query->task) || classes > MOST_DETAILED_CLASSES)
        return true;
    const OutputRange own = model_outputs_of(model, query->task);
    TRY(detail->confusion = NEW(arena, double, (size_t)(classes * classes)));
    TRY(detail->mean_readings = NEW(arena, double, (size_t)(classes * own.count)));
    int totals[MOST_DETAILED_CLASSES] = {};
    for (int i = 0; i < query->samples.count; i++) {
        const int label = sample_label(&query->samples, i);
        const float *readings = query_readings(model, query, i);
        detail->confusion[label * classes + model_decide(model, query->task, readings)]++;
        totals[label]++;
        for (int k = 0; k < own.count; k++)
            detail->mean_readings[label * own.count + k] += readings[own.first + k];
    }
    for (int label = 0; label < classes; label++)
        for (int k = 0; k < own.count; k++)
            detail->mean_readings[label * own.count + k] /= MAX(1, totals[label]);
    return true;
}
