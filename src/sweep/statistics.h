// What many drawn devices say about the next one.
#ifndef ONN_SWEEP_STATISTICS_H
#define ONN_SWEEP_STATISTICS_H

#include "objectives/objective.h"

typedef struct {
    int count;
    double mean, squares, least;
} Spread;

// Of 95%: Student's for a mean, and Wilson's for a yield.
typedef struct {
    double low, high;
} Interval;

typedef struct {
    double mean, deviation, least;
    bool has_interval; // one draw of something random cannot give it
    Interval interval;
} Summary;

typedef struct {
    double share;
    Interval interval;
} Yield;

void spread_add(Spread *spread, double value);
Summary spread_summarise(const Spread *spread, const Figure *figure, bool random);

// What a device must reach, unless the user says: a little worse than the noise-free value.
double yield_usual_threshold(const Figure *figure, double noise_free);
bool yield_passes(const Figure *figure, double value, double threshold);
Yield yield_estimate(int passes, int count, bool random);

#endif
