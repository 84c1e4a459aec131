// What a real mask can show: its phase levels, and the amplitude that comes with each phase.
#ifndef ONN_OPTICS_MODULATOR_H
#define ONN_OPTICS_MODULATOR_H

#include "base/arena.h"

enum { MAX_RESPONSE_ROWS = 4096, PHASE_BINS = 256 };

typedef struct {
    double grey, phase, amplitude;
} ResponseRow;

// A measured SLM, in ascending grey.
typedef struct {
    int count; // zero for none
    ResponseRow rows[MAX_RESPONSE_ROWS];
} Response;

typedef struct {
    int levels;               // zero for any phase
    double index, extinction; // of a plate; the index is zero for none
    double fill_factor, unmodulated;
    Response response;
} MaskSpec;

typedef struct {
    int count;                  // of levels; zero for any phase
    float *phases, *amplitudes; // ascending from the last level less 2 pi, to the first plus 2 pi
    int bins[PHASE_BINS];       // the level at or below each bin's start
    bool lossy;
    float absorption; // of a plate: the amplitude is exp(-absorption * phase)
    // Of a table: its amplitude, smoothed so that training can follow its slope.
    bool measured;
    float curve[PHASE_BINS + 1];
    double mean_power;
    double middle; // of the range of phases, and so farthest from the wrap
} Modulator;

[[nodiscard]] bool modulator_create(Arena *arena, const MaskSpec *spec, Modulator *modulator);
// Moves each phase onto its nearest level if it lies within `reach` of the way to the midpoint,
// and between levels at least `least_gap` apart.
void modulator_attract(const Modulator *modulator, float reach, float least_gap, size_t count,
                       float *phases);
// Leaves each pixel one of the device's pairs. `amplitudes` is nullptr unless the device is lossy.
void modulator_settle(const Modulator *modulator, size_t count, float *phases, float *amplitudes);
// The amplitude that training sees at any phase, and the slope of its logarithm.
float modulator_amplitude(const Modulator *modulator, float phase, float *log_slope);
// Wraps the phases, sorts by them, and keeps the brightest row of each. Returns how many are left.
int response_sort_by_phase(ResponseRow *rows, int count);

// Between measured rows, by a straight line. Beyond them, the nearest row.
ResponseRow response_at(const Response *response, double grey);

#endif
