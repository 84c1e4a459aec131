// A folder of hardware files, and the formats that fill it and read it back.
#ifndef ONN_HARDWARE_PACKAGE_H
#define ONN_HARDWARE_PACKAGE_H

#include "base/files.h"
#include "diffractive/network.h"

typedef struct {
    Arena *arena;
    Model *model;
    const char *folder;
    json_t *manifest;
} Package;

// Each may be nullptr but `write`.
typedef struct {
    int families; // a bit for each Family
    // Checks the spec's keys for this format, and fills in the automatic ones.
    bool (*settle)(Context *context, Spec *spec);
    bool (*write)(const Package *package);
    // Fills in the model's tensors from the files alone.
    bool (*read)(const Package *package);
} Format;

extern const Format FORMAT_SLM, FORMAT_STL, FORMAT_GDS, FORMAT_NPZ, FORMAT_DAC, FORMAT_NETLIST;

// Of a package of masks.
static inline const Bench *package_bench(const Package *package) {
    return &((const Network *)package->model)->bench;
}

const char *package_path(const Package *package, const char *name);

// The path for a new file, which the manifest then lists.
const char *package_add(const Package *package, const char *name);

// A mask's file name, such as "shared.0.png".
const char *package_mask_file(const Package *package, int mask, const char *extension);

// The name of the copy of a fixed element's file, such as "plate.0.npy".
const char *package_element_file(const Package *package, const Element *element);

// Adds a line to the build sheet.
void package_instruct(const Package *package, const char *format, ...) PRINTF_LIKE(2);

// Plates need an index. Fills in their base and frame.
[[nodiscard]] bool plate_settle(Context *context, Spec *spec);

// The thickness, in metres, that adds one radian.
double plate_radian(const Spec *spec);

// Gives a mask the phases and absorption of a plate whose delays these are, unwrapped.
void plate_adopt(Network *network, int mask, const float *delays);

#endif
