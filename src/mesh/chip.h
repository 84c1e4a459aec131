// A network of MZI meshes. Each layer is a grid of blocks U diag(gain) V, with ReLU between layers.
#ifndef ONN_MESH_CHIP_H
#define ONN_MESH_CHIP_H

#include "backend/mesh_kernels.h"
#include "model/model.h"

enum { FIDELITY_FLOAT, FIDELITY_CHIP }; // the full-precision weights, or what the phases build

// The state is these sections in order, each holding every layer. Every stage of training moves
// one contiguous run of them.
typedef enum {
    SECTION_WEIGHTS,
    SECTION_FACTORS,
    SECTION_GAINS,
    SECTION_PHASES,
    SECTION_SIGNS,      // the first that the optimiser never sees
    SECTION_FROZEN,     // for each phase, the value that it is frozen at, or negative
    SECTION_PROTECTION, // for each block, the lasso's moving average
    SECTION_COUNT
} Section;

typedef struct {
    int inputs, outputs;
    int block_rows, block_columns, block_count;
    int stride; // of the padded weights
    MeshLayout layout;
    size_t start[SECTION_COUNT], size[SECTION_COUNT];
    size_t first_heater;
} ChipLayer;

typedef struct {
    int inputs; // of the first layer
    int layer_count;
    const MeshLayerSpec *layers;
    Topology topology;
} ChipShape;

typedef struct {
    bool has_codes; // or else the phases are free of any DAC
    int gain_bits;  // zero for exact gains
    double v_max, v_pi;
} ChipControl;

typedef struct ChipLearner ChipLearner;

typedef struct {
    Model base;
    ChipControl control;
    Noise noise;
    int seed;
    int image_side; // that images are resized to
    Heater heater;  // as designed
    // Like the phases of all layers: each heater's own gamma, its highest phase, and its stored
    // code.
    size_t heater_count;
    float *gammas, *top_phases;
    int *codes;
    Scaling scaling; // of features; empty for images and in format 1
    int layer_count;
    ChipLayer layers[MAX_LAYERS];
    size_t section_start[SECTION_COUNT + 1];
    ChipLearner *learner; // during a training stage
} Chip;

static inline float *chip_section(const Chip *chip, int layer, Section section) {
    return chip->base.state + chip->layers[layer].start[section];
}

static inline size_t chip_weight_count(const Chip *chip) {
    return chip->section_start[SECTION_FACTORS];
}

static inline bool chip_has_codes(const Chip *chip) {
    return chip->control.has_codes;
}

// A layer's part of the state, or of a gradient, which has no signs.
static inline BlockArrays chip_arrays(const Chip *chip, int layer, float *buffer) {
    const size_t *start = chip->layers[layer].start;
    return (BlockArrays){.weights = buffer + start[SECTION_WEIGHTS],
                         .factors = buffer + start[SECTION_FACTORS],
                         .gains = buffer + start[SECTION_GAINS],
                         .phases = buffer + start[SECTION_PHASES],
                         .signs = chip_section(chip, layer, SECTION_SIGNS),
                         .gammas = chip->gammas + chip->layers[layer].first_heater};
}

static inline Heater chip_heater(const Chip *chip, size_t heater) {
    return heater_with_gamma(chip->heater, chip->gammas[heater]);
}

Fidelity chip_fidelity(int kind);

// Allocates nothing, and refuses layers that are too large.
[[nodiscard]] bool chip_size_layers(Chip *chip, const ChipShape *shape, bool training);
// Allocates the sized layers' state. Every heater starts with the designed gamma.
[[nodiscard]] bool chip_lay_out(Arena *arena, Chip *chip, const ChipShape *shape);

// Draws the first weights, once the gammas are known.
void chip_start(Chip *chip, Scaling scaling);
[[nodiscard]] bool chip_start_from(Model *model, const Model *earlier_model);
// Both from a chip of the same shape. Copying the heaters also puts every gain on this chip's grid.
void chip_copy_state(Chip *chip, const Chip *source);
void chip_copy_heaters(Chip *chip, const Chip *source);

// The step that a layer's gains are rounded to, or zero.
float chip_gain_step(const Chip *chip, int layer);
// Puts every phase on its nearest code, and every gain on its grid.
[[nodiscard]] bool chip_settle(Chip *chip);
[[nodiscard]] bool chip_check_loaded(Model *model);

#endif
