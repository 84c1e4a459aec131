// From the detectors' forms to the readings of many inputs, and back for the gradient.
#ifndef ONN_METHODS_FORM_PRODUCTS_H
#define ONN_METHODS_FORM_PRODUCTS_H

#include "methods/responses.h"

typedef struct {
    const Context *context;
    int detectors;
    int order;      // of the forms
    int used;       // coefficients of each input
    float *scratch; // two tiles for each thread
} FormProducts;

[[nodiscard]] bool form_products_create(Arena *arena, int detectors, int order,
                                        FormProducts *products);
// Each input is its coefficients, or null to leave its `readings` alone. They are
// [input][detector]. The forms' diagonals are left halved.
void form_products_read(const FormProducts *products, float *forms, const float *const *inputs,
                        int count, double *readings);
// From the gradient on those readings.
void form_products_gradient(const FormProducts *products, const float *const *inputs, int count,
                            const double *on_readings, float *on_forms);

#endif
