#include "optics/modulator.h"

#include "base/numeric.h"

#include <stdlib.h>
#include <string.h>

constexpr float TURN = (float)(2 * PI);
constexpr double CURVE_SMOOTHING = 0.1; // radians

// Among rows of one phase, the brightest comes first.
static int compare_rows(const void *first, const void *second) {
    const ResponseRow *a = first, *b = second;
    if (a->phase != b->phase)
        return a->phase > b->phase ? 1 : -1;
    return compare_doubles(a->amplitude != b->amplitude ? &b->amplitude : &a->grey,
                           a->amplitude != b->amplitude ? &a->amplitude : &b->grey);
}

int response_sort_by_phase(ResponseRow *rows, int count) {
    for (int i = 0; i < count; i++)
        rows[i].phase = phase_wrap(rows[i].phase);
    qsort(rows, count, sizeof *rows, compare_rows);
    int distinct = 0;
    for (int i = 0; i < count; i++)
        if (i == 0 || rows[i].phase != rows[distinct - 1].phase)
            rows[distinct++] = rows[i];
    return distinct;
}

static double phase_distance(double a, double b) {
    return fabs(remainder(a - b, 2 * PI));
}

// Marks the rows nearest to evenly spaced phases.
static void choose_levels(const ResponseRow *rows, int count, int levels, bool *chosen) {
    for (int level = 0; level < levels; level++) {
        const double wanted = rows[0].phase + 2 * PI * level / levels;
        int best = -1;
        for (int i = 0; i < count; i++)
            if (!chosen[i] && (best < 0 || phase_distance(rows[i].phase, wanted) <
                                               phase_distance(rows[best].phase, wanted)))
                best = i;
        chosen[best] = true;
    }
}

static bool list_measured(Context *context, const MaskSpec *spec, Modulator *modulator) {
    SCOPED_ARENA(scratch, context);
    ResponseRow *rows = NEW(&scratch, ResponseRow, spec->response.count);
    bool *chosen = NEW(&scratch, bool, spec->response.count);
    TRY(rows && chosen);
    memcpy(rows, spec->response.rows, spec->response.count * sizeof *rows);
    const int distinct = response_sort_by_phase(rows, spec->response.count);
    const bool thinned = spec->levels > 0 && spec->levels < distinct;
    if (thinned)
        choose_levels(rows, distinct, spec->levels, chosen);
    for (int i = 0; i < distinct; i++)
        if (!thinned || chosen[i]) {
            modulator->phases[++modulator->count] = (float)rows[i].phase;
            modulator->amplitudes[modulator->count] = (float)rows[i].amplitude;
        }
    return true;
}

static int level_below(const Modulator *modulator, float wrapped) {
    int level = modulator->bins[MIN((int)(wrapped * (PHASE_BINS / TURN)), PHASE_BINS - 1)];
    while (level < modulator->count && modulator->phases[level + 1] <= wrapped)
        level++;
    return level;
}

static void smooth_curve(Modulator *modulator) {
    const float *phases = modulator->phases, *amplitudes = modulator->amplitudes;
    double joined[PHASE_BINS];
    for (int bin = 0; bin < PHASE_BINS; bin++) {
        const float phase = (float)bin * TURN / PHASE_BINS;
        const int i = level_below(modulator, phase);
        joined[bin] = amplitudes[i] + (amplitudes[i + 1] - amplitudes[i]) * (phase - phases[i]) /
                                          (phases[i + 1] - phases[i]);
    }
    for (int bin = 0; bin <= PHASE_BINS; bin++) {
        double sum = 0, weights = 0;
        for (int other = 0; other < PHASE_BINS; other++) {
            const double weight = exp(
                -square(phase_distance(2 * PI * (bin - other) / PHASE_BINS, 0) / CURVE_SMOOTHING) /
                2);
            sum += weight * joined[other];
            weights += weight;
        }
        modulator->curve[bin] = (float)fmax(sum / weights, 1e-3);
    }
}

static double middle_phase(const Response *response) {
    double least = INFINITY, most = -INFINITY;
    for (int i = 0; i < response->count; i++) {
        least = fmin(least, response->rows[i].phase);
        most = fmax(most, response->rows[i].phase);
    }
    return response->count ? phase_wrap(least + fmin(most - least, 2 * PI) / 2) : PI;
}

bool modulator_create(Arena *arena, const MaskSpec *spec, Modulator *modulator) {
    const int most = MAX(spec->levels, spec->response.count) + 2;
    *modulator =
        (Modulator){0, NEW(arena, float, most), NEW(arena, float, most),
                    .measured = spec->response.count > 0, .middle = middle_phase(&spec->response)};
    float *phases = modulator->phases, *amplitudes = modulator->amplitudes, slope;
    TRY(phases && amplitudes);
    if (spec->extinction > 0)
        modulator->absorption = (float)(spec->extinction / (spec->index - 1));
    modulator->lossy = modulator->measured || modulator->absorption > 0;
    TRY(!modulator->measured || list_measured(arena->context, spec, modulator));
    for (int i = 0; !modulator->measured && i < spec->levels; i++) {
        phases[++modulator->count] = (float)(2 * PI * i / spec->levels);
        amplitudes[i + 1] = modulator_amplitude(modulator, phases[i + 1], &slope);
    }
    const int count = modulator->count;
    phases[0] = phases[count] - TURN;
    amplitudes[0] = amplitudes[count];
    phases[count + 1] = phases[1] + TURN;
    amplitudes[count + 1] = amplitudes[1];
    for (int bin = 0, level = 0; bin < PHASE_BINS; modulator->bins[bin++] = level)
        while (level < count && phases[level + 1] < (float)bin * TURN / PHASE_BINS - 1e-5F)
            level++;
    if (modulator->measured)
        smooth_curve(modulator);
    for (int bin = 0; bin < PHASE_BINS; bin++)
        modulator->mean_power += square(modulator_amplitude(
                                     modulator, ((float)bin + 0.5F) * TURN / PHASE_BINS, &slope)) /
                                 PHASE_BINS;
    return true;
}

// `part` is how far the phase lies toward the midpoint between two levels, from 0 to 1, and `gap`
// how far apart those are.
static int nearest_level(const Modulator *modulator, float phase, float *part, float *gap) {
    const float wrapped = phase_wrap(phase);
    const int below = level_below(modulator, wrapped);
    const float *ends = modulator->phases + below,
                along = (wrapped - ends[0]) / (ends[1] - ends[0]);
    *gap = ends[1] - ends[0];
    *part = 2 * MIN(along, 1 - along);
    const int level = below + (along > 0.5F);
    return level == 0 ? modulator->count : (level > modulator->count ? 1 : level);
}

void modulator_attract(const Modulator *modulator, float reach, float least_gap, size_t count,
                       float *phases) {
    for (size_t i = 0; i < count; i++) {
        float part, gap;
        const int level = nearest_level(modulator, phases[i], &part, &gap);
        phases[i] = part <= reach && gap >= least_gap ? modulator->phases[level] : phases[i];
    }
}

void modulator_settle(const Modulator *modulator, size_t count, float *phases, float *amplitudes) {
    for (size_t i = 0; i < count && (modulator->count > 0 || amplitudes); i++) {
        float unused;
        const int level =
            modulator->count > 0 ? nearest_level(modulator, phases[i], &unused, &unused) : 0;
        phases[i] = level ? modulator->phases[level] : phase_wrap(phases[i]);
        if (amplitudes)
            amplitudes[i] = level ? modulator->amplitudes[level]
                                  : modulator_amplitude(modulator, phases[i], &unused);
    }
}

float modulator_amplitude(const Modulator *modulator, float phase, float *log_slope) {
    const float wrapped = phase_wrap(phase);
    *log_slope = -modulator->absorption;
    if (!modulator->measured)
        return expf(-modulator->absorption * wrapped);
    const float place = wrapped * (PHASE_BINS / TURN);
    const int bin = MIN((int)place, PHASE_BINS - 1);
    const float rise = modulator->curve[bin + 1] - modulator->curve[bin];
    const float amplitude = modulator->curve[bin] + rise * (place - (float)bin);
    *log_slope = rise * (PHASE_BINS / TURN) / amplitude;
    return amplitude;
}

ResponseRow response_at(const Response *response, double grey) {
    const ResponseRow *row = response->rows, *last = row + response->count - 1;
    while (row < last && row[1].grey <= grey)
        row++;
    if (row == last || grey <= row->grey)
        return (ResponseRow){grey, row->phase, row->amplitude};
    const double part = (grey - row->grey) / (row[1].grey - row->grey);
    // A table whose phases are wrapped jumps by nearly 2 pi; a coarse one may truly step by pi.
    const double step = row[1].phase - row->phase;
    return (ResponseRow){
        grey, row->phase + part * (fabs(step) > 1.5 * PI ? remainder(step, 2 * PI) : step),
        row->amplitude + part * (row[1].amplitude - row->amplitude)};
}
