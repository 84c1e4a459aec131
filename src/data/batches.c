#include "data/batches.h"

#include "base/numeric.h"
#include "base/random.h"

typedef struct {
    int count;
    int64_t round; // the one that `samples` is shuffled for
    int *samples;
} TaskOrder;

struct BatchOrder {
    uint64_t seed;
    int task_count;
    TaskOrder *tasks;
};

BatchOrder *batch_order_create(Arena *arena, const Splits *tasks, int task_count, uint64_t seed) {
    BatchOrder *order = NEW(arena, BatchOrder, 1);
    TRY(order);
    *order = (BatchOrder){
        .seed = seed, .task_count = task_count, .tasks = NEW(arena, TaskOrder, task_count)};
    TRY(order->tasks);
    for (int task = 0; task < task_count; task++) {
        const int count = tasks[task].train.count;
        order->tasks[task] =
            (TaskOrder){.count = count, .round = -1, .samples = NEW(arena, int, count)};
        TRY(order->tasks[task].samples);
    }
    return order;
}

int64_t batch_steps_an_epoch(const Splits *tasks, int task_count, int batch) {
    int largest = 0;
    for (int task = 0; task < task_count; task++)
        largest = MAX(largest, tasks[task].train.count);
    return ((int64_t)largest * task_count + batch - 1) / batch;
}

void batch_fill(BatchOrder *order, int64_t position, int count, Pick *picks) {
    for (int i = 0; i < count; i++, position++) {
        const int task = (int)(position % order->task_count);
        TaskOrder *own = &order->tasks[task];
        const int64_t turn = position / order->task_count, round = turn / own->count;
        if (round != own->round) {
            own->round = round;
            for (int sample = 0; sample < own->count; sample++)
                own->samples[sample] = sample;
            random_shuffle(random_bits(random_key(order->seed, RANDOM_SAMPLE_ORDER, round), task),
                           own->samples, own->count);
        }
        picks[i] = (Pick){.task = task, .sample = own->samples[turn % own->count]};
    }
}
