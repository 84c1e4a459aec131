// Lighting the input plane. An enlarged image costs only its own distinct rows or columns.
#include "backend/cpu/kernels/engine_state.h"
#include "backend/cpu/kernels/row_major.h"

typedef struct {
    int size[2];
    const float complex *values;
    LinkSet links;
} Source;

static void enter_strip(const Pass *pass, int strip, Scratch *scratch) {
    const Source *source = pass->job;
    ComplexVec *line = scratch->lines[0], *distinct = scratch->lines[1];
    load_strip(source->values, source->size, pass->axis, strip, distinct);
    distinct[source->size[pass->axis]] = (ComplexVec){};
    const Gather gather = {.source = distinct, .offsets = pass->worker->source_offsets[pass->axis]};
    for (int link = 0; link < pass->engine->base.circuit->width; link++)
        if (link_in(source->links, link)) {
            KERNEL_NAME(line_gather)(&pass->engine->plans[pass->axis], &gather, line);
            KERNEL_NAME(depart)(pass, link, strip, line, scratch);
        }
}

void KERNEL_NAME(enter)(const CpuEngine *engine, Worker *worker, const Shot *shot) {
    const Circuit *circuit = engine->base.circuit;
    const InputSet *set = shot->set;
    Source source = {.size = {input_distinct(set, 0), input_distinct(set, 1)},
                     .values = (const float complex *)worker->values,
                     .links = circuit_links(circuit, shot->route, 0)};
    if (set->type == INPUT_FIELDS && source.size[0] == set->size[0] &&
        source.size[1] == set->size[1])
        source.values =
            (const float complex *)set->values + (size_t)shot->index * set->size[0] * set->size[1];
    else
        input_values(set, shot->index, worker->values);
    Pass pass = pass_at(engine, worker, shot->route, -1, false);
    pass.job = &source;
    const Field *field = worker->links;
    for (int axis = 0; axis < 2; axis++)
        for (int i = 0; i < engine->plans[axis].occupied; i++) {
            const int index = input_at_sample(set, axis, circuit->pixels[axis],
                                              circuit->oversampling, shot->shift[axis], i);
            worker->source_offsets[axis][engine->sample_order[axis][i]] =
                axis == pass.axis
                    ? (index < 0 ? source.size[axis] : index) * sizeof(ComplexVec)
                    : point_offset(field, axis, index < 0 ? field->dark[axis] : index);
        }
    KERNEL_NAME(run_pass)(&pass, enter_strip, source.size[!pass.axis]);
    worker->at_source = true;
}
