// Processes that share one job. Each must make the same calls here, in the same order.
#ifndef ONN_BASE_RANKS_H
#define ONN_BASE_RANKS_H

#include "base/context.h"

struct Ranks {
    int rank, size;
    int local_rank, local_size; // on this machine
    int ranks_on_cores;         // that are bound to any of this one's cores, with itself
    void (*sum_floats)(float *values, size_t count);
    void (*sum_doubles)(double *values, size_t count);
    void (*broadcast)(void *bytes, size_t size); // from rank 0
    void (*leave)(int status); // unless the status is zero, this ends every process
};

typedef struct {
    void (*join)(Ranks *ranks);
} RanksModule;

static inline int own_rank(const Context *context) {
    return context->ranks ? context->ranks->rank : 0;
}

static inline int rank_count(const Context *context) {
    return context->ranks ? context->ranks->size : 1;
}

// Only the leader writes files.
static inline bool rank_leads(const Context *context) {
    return own_rank(context) == 0;
}

// Whether this process takes the nth of some like pieces of work.
static inline bool rank_takes(const Context *context, int64_t piece) {
    return piece % rank_count(context) == own_rank(context);
}

static inline void ranks_sum(const Context *context, float *values, size_t count) {
    if (context->ranks)
        context->ranks->sum_floats(values, count);
}

static inline void ranks_broadcast(const Context *context, void *bytes, size_t size) {
    if (context->ranks)
        context->ranks->broadcast(bytes, size);
}

// Refuses on every rank unless all give the same text. `subject` says what it describes.
[[nodiscard]] bool ranks_agree(Context *context, const char *text, const char *subject);

#endif
