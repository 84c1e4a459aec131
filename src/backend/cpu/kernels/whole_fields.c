// Whole fields at the two ends of a circuit: the output, and the gradients on it and on the input.
#include "backend/cpu/kernels/engine_state.h"
#include "backend/cpu/kernels/row_major.h"

typedef struct {
    LinkSet links;
    Window whole;
    float complex *values;
} WholeField;

static void conjugate_points(ComplexVec *line, int count) {
    for (int i = 0; i < count; i++)
        line[i].im = -line[i].im;
}

// A strip's rows are asked for while a transform runs, so that using them does not stall.
static void prefetch_rows(const WholeField *field, int strip, Scratch *scratch) {
    const int *size = field->whole.size, rows = MIN(LANES, size[0] - strip * LANES);
    if (rows > 0)
        scratch->prefetch = (Prefetch){{span_of(field->values + (size_t)strip * LANES * size[1],
                                                sizeof(float complex) * rows * size[1])}};
}

static void deliver_strip(const Pass *pass, int strip, Scratch *scratch) {
    const WholeField *field = pass->job;
    const int *size = field->whole.size, count = size[pass->axis];
    ComplexVec *sum = scratch->lines[0], *line = sum;
    if (pass->axis == AXIS_COLUMNS)
        prefetch_rows(field, strip, scratch);
    for (int link = 0; link < pass->engine->base.circuit->width; link++) {
        if (!link_in(field->links, link))
            continue;
        KERNEL_NAME(arrive_plain)(pass, link, strip, 0, count, line, scratch);
        for (int i = 0; line != sum && i < count; i++)
            sum[i] = complex_add(sum[i], line[i]);
        line = scratch->lines[1];
    }
    if (pass->backward)
        conjugate_points(sum, count);
    for (int column = 0; pass->axis == AXIS_COLUMNS && column < count; column += LANES / 2)
        copy_out(sum + column, strip, column, &field->whole, field->values);
    for (int row = 0; pass->axis == AXIS_ROWS && row < count; row++)
        for (int lane = 0; lane < MIN(LANES, size[1] - strip * LANES); lane++)
            field->values[(size_t)row * size[1] + strip * LANES + lane] =
                complex_of(sum[row].re[lane], sum[row].im[lane]);
}

void KERNEL_NAME(deliver)(Pass pass, const int size[2], float complex *values) {
    const WholeField field = {
        .links = circuit_links(pass.engine->base.circuit, pass.route, arriving_layer(&pass)),
        .whole = {.size = {size[0], size[1]}},
        .values = values};
    KERNEL_NAME(cross_links)(&pass);
    pass.job = &field;
    KERNEL_NAME(run_pass)(&pass, deliver_strip, size[!pass.axis]);
    pass.worker->at_source = false;
}

static void seed_strip(const Pass *pass, int strip, Scratch *scratch) {
    const WholeField *field = pass->job;
    const int count = field->whole.size[AXIS_COLUMNS];
    prefetch_rows(field, strip + 1, scratch);
    for (int link = 0; link < pass->engine->base.circuit->width; link++) {
        if (!link_in(field->links, link))
            continue;
        load_strip(field->values, field->whole.size, AXIS_COLUMNS, strip, scratch->lines[0]);
        conjugate_points(scratch->lines[0], count);
        KERNEL_NAME(depart_plain)(pass, link, strip, 0, count, scratch->lines[0], scratch);
    }
}

void KERNEL_NAME(seed_field)(Pass pass, const float complex *gradient) {
    const Circuit *circuit = pass.engine->base.circuit;
    const WholeField field = {.links = circuit_links(circuit, pass.route, circuit->stage_count),
                              .whole = {.size = {circuit->outputs[0], circuit->outputs[1]}},
                              .values = (float complex *)gradient};
    pass.job = &field;
    KERNEL_NAME(run_pass)(&pass, seed_strip, circuit->outputs[AXIS_ROWS]);
}
