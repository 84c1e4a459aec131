// The order in which training meets samples. Tasks take turns, and each is reshuffled whenever it
// runs out, so a batch depends only on the seed and its position.
#ifndef ONN_DATA_BATCHES_H
#define ONN_DATA_BATCHES_H

#include "data/dataset.h"

typedef struct {
    int task;
    int sample; // in the task's training split
} Pick;

typedef struct BatchOrder BatchOrder;

[[nodiscard]] BatchOrder *batch_order_create(Arena *arena, const Splits *tasks, int task_count,
                                             uint64_t seed);
// Enough for the largest task to be seen once.
int64_t batch_steps_an_epoch(const Splits *tasks, int task_count, int batch);
void batch_fill(BatchOrder *order, int64_t position, int count, Pick *picks);

#endif
