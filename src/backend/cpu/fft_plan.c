#include "backend/cpu/fft_plan.h"

#include "base/numeric.h"

#include <math.h>

typedef struct {
    int radix;
    double cycles;
} RadixCost;

#define RADIX_COST(radix, factor, cycles) {radix, cycles},
static const RadixCost OUTER[] = {EACH_OUTER_RADIX(RADIX_COST)};
static const RadixCost CENTRE[] = {EACH_CENTRE_RADIX(RADIX_COST)};

enum { POINTS_IN_FIRST_CACHE = 320, POINTS_IN_CACHE_WAY = 32, CACHE_WAYS = 8 };

static bool spills(const FftNeed *need, int radix) {
    return 2 * radix + 4 > need->registers;
}

static double outer_stage_cost(const FftNeed *need, RadixCost stage, int length) {
    const bool collides =
        length / stage.radix % POINTS_IN_CACHE_WAY == 0 && stage.radix > CACHE_WAYS;
    return stage.cycles + (length > POINTS_IN_FIRST_CACHE ? 3 : 0) + (collides ? 8 : 0) +
           (spills(need, stage.radix) ? 2.5 : 0);
}

// Fills in the stages from `depth` on, and returns their cost a point. Outer radices descend,
// which keeps the search short.
static double inner_stages(const FftNeed *need, int length, int choices, int depth, FftPlan *plan) {
    double best = INFINITY;
    for (int i = 0; i < COUNT_OF(CENTRE); i++)
        if (CENTRE[i].radix == length) {
            best = CENTRE[i].cycles;
            plan->radix[depth] = length;
            plan->stage_count = depth + 1;
        }
    for (int i = 0; i < choices && depth + 1 < MAX_FFT_STAGES; i++) {
        if (length % OUTER[i].radix)
            continue;
        FftPlan trial = *plan;
        trial.radix[depth] = OUTER[i].radix;
        const double cost = outer_stage_cost(need, OUTER[i], length) +
                            inner_stages(need, length / OUTER[i].radix, i + 1, depth + 1, &trial);
        if (cost < best) {
            best = cost;
            *plan = trial;
        }
    }
    return best;
}

static void consider(int length, FftNeed need, FftPlan *best, double *best_cost) {
    for (int i = 0; i < COUNT_OF(OUTER); i++) {
        const int radix = OUTER[i].radix;
        if (length % (radix * need.group))
            continue;
        const bool half_empty = radix % 2 == 0 && 2 * need.size <= length;
        FftPlan plan = {length, .radix = {radix}, .occupied = half_empty ? length / 2 : length};
        const double cycles_of_mask = spills(&need, radix) ? 8 : 6;
        const double cost =
            cycles_of_mask * plan.occupied +
            length * (outer_stage_cost(&need, OUTER[i], length) +
                      inner_stages(&need, length / radix, COUNT_OF(OUTER), 1, &plan));
        if (cost < *best_cost) {
            *best_cost = cost;
            *best = plan;
        }
    }
}

bool fft_plan_create(Arena *arena, FftNeed need, FftPlan *plan) {
    double cost = INFINITY;
    if (need.periodic)
        consider(need.size, need, plan, &cost);
    const int shortest = need.size + need.reach - 1;
    for (int length = shortest; length <= shortest + shortest / 4 + 4 * need.group; length++)
        consider(length, need, plan, &cost);

    for (int stage = 0, length = plan->length; stage < plan->stage_count - 1; stage++) {
        const int radix = plan->radix[stage], span = length / radix;
        float *twiddle = NEW(arena, float, 2 * (size_t)length);
        TRY(plan->twiddles[stage] = twiddle);
        for (int j = 0; j < span; j++)
            for (int k = 1; k < radix; k++) {
                *twiddle++ = (float)cos(2 * PI * j * k / length);
                *twiddle++ = (float)-sin(2 * PI * j * k / length);
            }
        length = span;
    }
    return true;
}
