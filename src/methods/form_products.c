#include "methods/form_products.h"

#include "base/numeric.h"

#include <cblas.h>
#include <omp.h>
#include <string.h>

enum { TILE = 256 }; // inputs in one matrix product

bool form_products_create(Arena *arena, int detectors, int order, FormProducts *products) {
    *products = (FormProducts){
        .context = arena->context, .detectors = detectors, .order = order, .used = order};
    return (products->scratch =
                NEW(arena, float, (size_t)2 * TILE * order * arena->context->threads));
}

static float *own_tile(const FormProducts *products, int which) {
    return products->scratch + (size_t)(2 * omp_get_thread_num() + which) * TILE * products->order;
}

static size_t area_of(const FormProducts *products) {
    return (size_t)products->order * (size_t)products->order;
}

// With its diagonal halved, a triangle gives half the reading for half the arithmetic.
static void read_tile(const FormProducts *products, const float *forms, const float *const *inputs,
                      int count, double *readings) {
    const size_t used = (size_t)products->used;
    float *coefficients = own_tile(products, 0), *turned = own_tile(products, 1);
    size_t places[TILE];
    int rows = 0;
    for (int i = 0; i < count; i++)
        if (inputs[i]) {
            memcpy(coefficients + rows * used, inputs[i], used * sizeof(float));
            places[rows++] = (size_t)i * products->detectors;
        }
    for (int detector = 0; rows > 0 && detector < products->detectors; detector++) {
        memcpy(turned, coefficients, rows * used * sizeof(float));
        cblas_strmm(CblasRowMajor, CblasRight, CblasLower, CblasNoTrans, CblasNonUnit, rows,
                    products->used, 2, forms + detector * area_of(products), products->order,
                    turned, products->used);
        for (int i = 0; i < rows; i++)
            readings[places[i] + detector] =
                cblas_sdot(products->used, turned + i * used, 1, coefficients + i * used, 1);
    }
}

void form_products_read(const FormProducts *products, float *forms, const float *const *inputs,
                        int count, double *readings) {
    for (int detector = 0; detector < products->detectors; detector++)
        cblas_sscal(products->used, 0.5F, forms + detector * area_of(products),
                    products->order + 1);
#pragma omp parallel for num_threads(products->context->threads) schedule(dynamic)
    for (int first = 0; first < count; first += TILE)
        read_tile(products, forms, inputs + first, MIN(TILE, count - first),
                  readings + (size_t)first * products->detectors);
}

static void add_squares(const FormProducts *products, bool negative, int rows, float *on_form) {
    cblas_ssyrk(CblasRowMajor, CblasLower, CblasTrans, products->used, rows, negative ? -1 : 1,
                own_tile(products, negative), products->used, 1, on_form, products->order);
}

// A weighted sum of c c' is a difference of two sums of squares, which take half the arithmetic.
static void find_gradient(const FormProducts *products, const float *const *inputs, int count,
                          const double *on_readings, float *on_form) {
    int rows[2] = {};
    memset(on_form, 0, area_of(products) * sizeof *on_form);
    for (int i = 0; i < count; i++) {
        const double weight = on_readings[(size_t)i * products->detectors];
        if (!inputs[i] || weight == 0)
            continue;
        const bool negative = weight < 0;
        const float root = (float)sqrt(fabs(weight)), *input = inputs[i];
        float *row = own_tile(products, negative) + (size_t)rows[negative]++ * products->used;
#pragma omp simd
        for (int k = 0; k < products->used; k++)
            row[k] = root * input[k];
        if (rows[negative] == TILE) {
            add_squares(products, negative, TILE, on_form);
            rows[negative] = 0;
        }
    }
    add_squares(products, false, rows[false], on_form);
    add_squares(products, true, rows[true], on_form);
}

void form_products_gradient(const FormProducts *products, const float *const *inputs, int count,
                            const double *on_readings, float *on_forms) {
#pragma omp parallel for num_threads(products->context->threads) schedule(dynamic)
    for (int detector = 0; detector < products->detectors; detector++)
        find_gradient(products, inputs, count, on_readings + detector,
                      on_forms + detector * area_of(products));
}
