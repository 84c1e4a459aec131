// The CPU kernels. One source is compiled for each instruction set, and chosen at run time.
#ifndef ONN_BACKEND_CPU_KERNEL_SET_H
#define ONN_BACKEND_CPU_KERNEL_SET_H

#include "backend/adam.h"
#include "backend/forms.h"
#include "backend/mesh_kernels.h"

typedef struct {
    Engine *(*engine_create)(Arena *arena, const Circuit *circuit);
    double (*engine_bytes)(const Context *context, const Circuit *circuit);
    QuadraticForms *(*forms_create)(Arena *arena, QuadraticForms outline);
    // re + i im = amplitude * exp(i (phase + spread * normal))
    void (*polar)(const float *phases, float amplitude, float spread, RandomKey key, size_t count,
                  float *re, float *im);
    // Returns false if any new parameter is not finite.
    bool (*adam)(const AdamStep *step, size_t count, const float *gradient, float *mean,
                 float *mean_square, float *parameters);
    const MeshKernels *mesh;
} KernelSet;

const KernelSet *kernel_set(const Context *context);

#ifdef KERNEL_NAME
extern const MeshKernels KERNEL_NAME(MESH_KERNELS);
[[nodiscard]] QuadraticForms *KERNEL_NAME(cpu_forms_create)(Arena *arena, QuadraticForms outline);
[[nodiscard]] Engine *KERNEL_NAME(cpu_engine_create)(Arena *arena, const Circuit *circuit);
double KERNEL_NAME(cpu_engine_bytes)(const Context *context, const Circuit *circuit);
#endif

#endif
