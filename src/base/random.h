// Counter-based random numbers: a value depends only on its key and index, never on call order.
#ifndef ONN_BASE_RANDOM_H
#define ONN_BASE_RANDOM_H

#include <math.h>
#include <stdint.h>

// Stored runs depend on these values: append only.
typedef enum {
    RANDOM_INITIAL_VALUES,
    RANDOM_VALIDATION_SPLIT,
    RANDOM_SAMPLE_ORDER,
    RANDOM_DRAWN_DIGITS,
    RANDOM_SAMPLE_CHANCES,
    RANDOM_TRAINING_NOISE,
    RANDOM_DEVICE_DRAW,
} RandomPurpose;

typedef uint64_t RandomKey;

// The SplitMix64 sequence that starts at `key`. The result also serves as a derived key.
static inline uint64_t random_bits(RandomKey key, uint64_t index) {
    uint64_t bits = key + (index + 1) * 0x9e3779b97f4a7c15U;
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111ebU;
    return bits ^ (bits >> 31);
}

static inline RandomKey random_key(uint64_t seed, RandomPurpose purpose, uint64_t step) {
    return random_bits(random_bits(random_bits(0, seed), purpose), step);
}

// In the open interval (0, 1).
static inline double random_uniform(RandomKey key, uint64_t index) {
    return ((double)(random_bits(key, index) >> 12) + 0.5) * 0x1p-52;
}

static inline double random_between(RandomKey key, uint64_t index, double low, double high) {
    return low + (high - low) * random_uniform(key, index);
}

// Standard normal, by the Box-Muller transform.
static inline double random_normal(RandomKey key, uint64_t index) {
    return sqrt(-2 * log(random_uniform(key, 2 * index))) *
           cos(2 * M_PI * random_uniform(key, 2 * index + 1));
}

// A Poisson count: exact by inversion for a small mean, and a skewed normal for a large one.
static inline double random_poisson(RandomKey key, uint64_t index, double mean) {
    if (mean > 100) {
        const double normal = random_normal(key, index);
        return round(mean + sqrt(mean) * normal + (normal * normal - 1) / 6);
    }
    int count = 0;
    double chance = exp(-mean), left = random_uniform(key, index) - chance;
    while (left > 0 && chance > 0) {
        chance *= mean / ++count;
        left -= chance;
    }
    return count;
}

static inline void random_shuffle(RandomKey key, int *items, int count) {
    for (int last = count - 1; last > 0; last--) {
        const int chosen = (int)(random_bits(key, (uint64_t)last) % (uint64_t)(last + 1));
        const int item = items[chosen];
        items[chosen] = items[last];
        items[last] = item;
    }
}

#endif
