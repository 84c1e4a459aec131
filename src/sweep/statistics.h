// What many drawn devices say about the next one.
#ifndef ONN_SWEEP_STATISTICS_H
#define ONN_SWEEP_STATISTICS_H

#include <jansson.h>

typedef struct {
    int count, passes;
    double mean, squares, least;
} Spread;

void spread_add(Spread *spread, double accuracy, int passed);

// New objects. Intervals are 95%: Student's for the mean, and Wilson's for the yield. They are
// left out where one draw of something random cannot give them.
json_t *spread_describe(const Spread *spread, int random);
json_t *yield_describe(const Spread *spread, int random);

#endif
