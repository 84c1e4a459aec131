// Light paths that between them take every element, every form of kernel and every way to wire
// arms. One list drives the comparison of back ends, the adjoint test and the checks of gradients.
#ifndef TESTS_DIFFRACTIVE_PATHS_H
#define TESTS_DIFFRACTIVE_PATHS_H

#include "check.h"

#include "base/numeric.h"
#include "diffractive/network.h"
#include "formats/npy.h"
#include "run/run.h"

#include <string.h>
#include <unistd.h>

#define FAITHFUL "optics: {grid: [18, 21], oversample: 3}, "
#define SAMPLED "optics: {grid: [27, 22], physics: sampled}, "
#define EXACT "optics: {grid: [16, 19], method: exact, oversample: 2}, "

static const char *const PATHS[] = {
    SAMPLED "path: [{mask: a}, {gap: 2cm}, {aperture: 0.6mm}, {lens: 9cm}, {gap: 3cm}, {mask: b}]",
    SAMPLED
    "source: {waist: 0.3mm}, path: [{gap: 2cm}, {mask: a}, {mask: b}, {lens: 2cm}, {gap: 15mm},"
    " {plate: plate.npy}, {gap: 1cm}, {gap: 1cm}]",
    FAITHFUL
    "path: [{gap: 2cm}, {mask: a}, {aperture: [0.5mm, 0.4mm]}, {gap: 1cm}, {lens: 6cm}, {gap: 6cm},"
    " {mask: b}, {lens: -30cm}, {gap: 2cm}]",
    FAITHFUL "masks: {fill_factor: 0.8, unmodulated: 0.1}, camera: {pitch: 11um, size: [70, 45]},"
             " path: [{plate: plate.npy}, {mask: a}, {gap: 3cm}, {lens: 5cm}, {gap: 5cm}]",
    FAITHFUL
    "path: [{mask: a}, {gap: 2cm}, {lens: 2cm}, {gap: 4cm}, {lens: 2cm}, {gap: 2cm}, {mask: b},"
    " {gap: 1cm}, {lens: 1cm}, {gap: 2cm}, {lens: 1cm}, {gap: 5cm}]",
    SAMPLED
    "path: [{gap: 1cm}, {split: {a: [{mask: a}, {gap: 1cm}, {mask: b}, {gap: 1cm}, {mask: c}],"
    " b: [{gap: 2cm}, {mask: d}, {gap: 1mm}], c: [], d: [{gap: 3cm}]}}, {gap: 1cm}, {mask: e},"
    " {split: {a: [{gap: 1cm}], b: [{lens: 2cm}, {gap: 2cm}]}}]",
    FAITHFUL "camera: {pitch: 20um}, path: [{split: {a: [{mask: a}, {gap: 2cm}], b: [{gap: 3cm}]}},"
             " {split: {a: [{mask: b}], b: [{gap: 1cm}]}}, {gap: 2cm}]",
    SAMPLED "path: [{gap: 1cm}, {split: {a: [{gap: 1cm}], b: [{gap: 2cm}]}}]",
    EXACT "camera: {pitch: 15um, size: 90}, path: [{gap: 1cm}, {mask: a}, {gap: 5mm}, {lens: 5mm}, "
          "{gap: 1cm},"
          " {lens: 5mm}, {gap: 5mm}, {mask: b}, {gap: 1cm}, {mask: c}, {gap: 3cm}]",
    "optics: {grid: [20, 17], wavelength: 0.75mm, pitch: 0.4mm, oversample: 2}, camera: {pitch: "
    "0.3mm, size: 12},"
    " path: [{mask: a}, {gap: 4mm}, {lens: 8mm}, {gap: 6mm}]",
    "optics: {grid: 24, physics: periodic}, path: [{gap: 2cm}, {mask: a}, {lens: 1cm}, {gap: 2cm}, "
    "{mask: b},"
    " {gap: 2cm}, {lens: 20cm}, {gap: 2cm}]",
    ("optics: {grid: [40, 1], oversample: 2}, camera: {pitch: 10um},"
     " path: [{gap: 2cm}, {mask: a}, {lens: 4cm}, {gap: 3cm}]"),
};

static inline void fill_randomly(uint64_t seed, size_t count, double size, float complex *values) {
    for (size_t i = 0; i < count; i++)
        values[i] = complex_of((float)random_between(seed, 2 * i, -size, size),
                               (float)random_between(seed, 2 * i + 1, -size, size));
}

// With no tasks, and random phases.
static inline Network *network_of(Arena *arena, const char *keys) {
    Context *context = arena->context;
    char folder[] = "/tmp/optonn-test-XXXXXX";
    const char *text = arena_format(arena, "{model: diffractive, %s}", keys);
    Spec *spec = NEW(arena, Spec, 1);
    REQUIRE(text && spec && mkdtemp(folder), "cannot start");
    REQUIRE(spec_parse(context, (Bytes){(const unsigned char *)text, strlen(text)}, "case", folder,
                       spec),
            "%s", context->message);
    const int *grid = spec->optics.grid;
    const Array plate = {.type = TYPE_C64,
                         .rank = 2,
                         .shape = {grid[0], grid[1]},
                         .data = NEW(arena, float complex, (size_t)grid[0] * grid[1])};
    const char *file = arena_format(arena, "%s/plate.npy", folder);
    REQUIRE(plate.data && file, "no memory");
    fill_randomly(7, array_count(&plate), 0.7, plate.data);
    assert_true(npy_write(context, file, &plate));
    Model *model = model_create(arena, spec, nullptr, true);
    unlink(file);
    rmdir(folder);
    REQUIRE(model, "%s: %s", keys, context->message);
    return (Network *)model;
}

#endif
