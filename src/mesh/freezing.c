#include "mesh/freezing.h"

#include <stdlib.h>

void freezing_reset(Chip *chip) {
    for (size_t i = chip->section_start[SECTION_FROZEN];
         i < chip->section_start[SECTION_FROZEN + 1]; i++)
        chip->base.state[i] = -1;
}

static float nearest_phase(const Chip *chip, int layer, size_t i) {
    const Heater heater = chip_heater(chip, chip->layers[layer].first_heater + i);
    return (float)heater_phase(
        &heater, heater_nearest_code(&heater, chip_section(chip, layer, SECTION_PHASES)[i]));
}

static int compare_floats(const void *a, const void *b) {
    return (*(const float *)a > *(const float *)b) - (*(const float *)a < *(const float *)b);
}

void freezing_advance(Chip *chip, double share, float *scratch) {
    for (int layer = 0; layer < chip->layer_count; layer++) {
        const size_t count = chip->layers[layer].size[SECTION_PHASES];
        const size_t wanted = (size_t)ceil(share * (double)count);
        const float *phases = chip_section(chip, layer, SECTION_PHASES);
        float *frozen = chip_section(chip, layer, SECTION_FROZEN);
        size_t free_count = 0;
        for (size_t i = 0; i < count; i++)
            if (frozen[i] < 0)
                scratch[free_count++] = fabsf(phases[i] - nearest_phase(chip, layer, i));
        if (wanted <= count - free_count)
            continue;
        size_t owed = wanted - (count - free_count);
        qsort(scratch, free_count, sizeof *scratch, compare_floats);
        const float limit = scratch[owed - 1];
        for (size_t i = 0; i < count && owed > 0; i++)
            if (frozen[i] < 0 && fabsf(phases[i] - nearest_phase(chip, layer, i)) <= limit) {
                frozen[i] = nearest_phase(chip, layer, i);
                owed--;
            }
    }
}

void freezing_enforce(Chip *chip) {
    const float *top = chip->top_phases;
    float *phases = chip_section(chip, 0, SECTION_PHASES);
    const float *frozen = chip_section(chip, 0, SECTION_FROZEN);
    const size_t count = chip->heater_count;
#pragma omp simd
    for (size_t i = 0; i < count; i++) {
        const float fixed = frozen[i], value = fixed < 0 ? phases[i] : fixed;
        const float above_zero = value > 0 ? value : 0;
        phases[i] = above_zero < top[i] ? above_zero : top[i];
    }
}
