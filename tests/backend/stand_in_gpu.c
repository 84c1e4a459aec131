// Takes the CUDA module's place on a CPU: the same per-element code, BLAS, and a direct Fourier
// sum. STAND_IN_BYTES sets its free memory, and STAND_IN_FAULT makes it miscalculate.
#include "backend/gpu/device.h"
#include "base/numeric.h"

#include <cblas.h>
#include <math.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

static const char *succeed() {
    return nullptr;
}

static const char *open_device(int) {
    return nullptr;
}

static size_t free_bytes() {
    const char *bytes = getenv("STAND_IN_BYTES");
    return bytes ? strtoull(bytes, nullptr, 10) : 1U << 30;
}

// New memory is NaN, so that reading it unwritten shows.
static void *allocate(size_t bytes) {
    void *memory = bytes <= free_bytes() ? malloc(bytes) : nullptr;
    return memory ? memset(memory, 0xff, bytes) : nullptr;
}

static void copy(void *to, const void *from, size_t bytes) {
    memcpy(to, from, bytes);
}

static void clear(void *memory, size_t bytes) {
    memset(memory, 0, bytes);
}

// In reverse, since a GPU promises no order.
static void launch(GpuKernel kernel, const KernelArguments *arguments, size_t elements) {
#define LIST_KERNEL(name) element_##name,
    static void (*const ELEMENTS[])(const KernelArguments *,
                                    size_t) = {EACH_GPU_KERNEL(LIST_KERNEL)};
    while (elements-- > 0)
        ELEMENTS[kernel](arguments, elements);
}

// Tensor cores keep ten bits of each input's fraction.
static void *operand(const void *values, size_t count, int rounded) {
    uint32_t *bits = malloc(count * sizeof *bits);
    if (!bits)
        abort();
    memcpy(bits, values, count * sizeof *bits);
    for (size_t i = 0; rounded && i < count; i++)
        bits[i] = (bits[i] + 0x1000) & ~0x1fffU;
    return bits;
}

static void multiply(const Product *p) {
    const size_t parts = p->is_complex ? 2 : 1;
    void *a = operand(p->a, parts * p->rows * p->inner, p->on_tensor_cores),
         *b = operand(p->b, parts * p->inner * p->columns, p->on_tensor_cores);
    const enum CBLAS_TRANSPOSE turn = p->b_transposed ? CblasTrans : CblasNoTrans;
    const int stride = p->b_transposed ? p->inner : p->columns;
    const Pair scale = {p->scale * (getenv("STAND_IN_FAULT") ? 1.001F : 1), 0}, zero = {0, 0};
    if (p->is_complex)
        cblas_cgemm(CblasRowMajor, CblasNoTrans, turn, p->rows, p->columns, p->inner, &scale, a,
                    p->inner, b, stride, &zero, p->c, p->columns);
    else
        cblas_sgemm(CblasRowMajor, CblasNoTrans, turn, p->rows, p->columns, p->inner, scale.re, a,
                    p->inner, b, stride, 0, p->c, p->columns);
    free(a);
    free(b);
}

static Pair *fourier_matrix(int size, int inverse) {
    Pair *matrix = malloc(sizeof *matrix * size * size);
    if (!matrix)
        abort();
    for (int i = 0; i < size; i++)
        matrix[i] =
            pair_of((float)cos(2 * PI * i / size), (float)sin((inverse ? 2 : -2) * PI * i / size));
    for (int i = size; i < size * size; i++)
        matrix[i] = matrix[i / size * (i % size) % size];
    for (int i = size - 1; i >= 0; i--)
        matrix[i] = matrix[0];
    return matrix;
}

static void transform(Pair *fields, int count, int rows, int columns, int inverse) {
    Pair *down = fourier_matrix(rows, inverse), *across = fourier_matrix(columns, inverse);
    multiply(&(Product){count * rows, columns, columns, fields, across, fields, 1, .scale = 1});
    for (Pair *field = fields; field < fields + (size_t)count * rows * columns;
         field += (size_t)rows * columns)
        multiply(&(Product){rows, columns, rows, down, field, field, 1, .scale = 1});
    free(down);
    free(across);
}

[[gnu::visibility("default")]]
const GpuOps ONN_MODULE = {open_device, succeed, free_bytes, allocate, free,     copy,
                           copy,        clear,   launch,     multiply, transform};
