// Trains one mask, under a loss of its own, to focus a plane wave on a pixel.
#include <optonn.h>
#include <stdio.h>

enum { SIDE = 32, AREA = SIDE * SIDE, SPOT = 10 * SIDE + 20, STEPS = 50 };
static const float RATE = 0.5F;
static const char SPEC[] = "{model: diffractive, optics: {grid: 32, physics: sampled},"
                           " path: [{mask: a}, {gap: 10cm}]}";

static onn_status focus(onn_network *network) {
    static float in[AREA][2], out[AREA][2], on_out[AREA][2], on_phases[AREA];
    onn_layout layout;
    onn_network_layout(network, &layout);
    for (int i = 0; i < AREA; i++)
        in[i][0] = 1;
    for (int step = 0; step <= STEPS; step++) {
        onn_pass pass = {.differentiable = 1};
        onn_status status = onn_network_field(network, &pass, 1, in[0], out[0]);
        if (status != ONN_OK)
            return status;
        const float *spot = out[SPOT];
        if (step % 10 == 0)
            printf("step %d: intensity %.1f\n", step, spot[0] * spot[0] + spot[1] * spot[1]);
        for (int part = 0; part < 2; part++) // the loss is minus that intensity
            on_out[SPOT][part] = -2 * spot[part];
        status = onn_network_field_gradient(network, &pass, 1, in[0], on_out[0], on_phases, NULL);
        if (status != ONN_OK)
            return status;
        for (int i = 0; i < AREA; i++)
            layout.phases[i] -= RATE * on_phases[i];
    }
    return ONN_OK;
}

int main(void) {
    onn_context *context;
    onn_spec *spec = NULL;
    onn_network *network = NULL;
    onn_status status = onn_context_create(&context);
    if (status == ONN_OK)
        status = onn_spec_parse(context, SPEC, &spec);
    if (status == ONN_OK)
        status = onn_network_create(context, spec, &network);
    if (status == ONN_OK)
        status = focus(network);
    if (status != ONN_OK)
        fprintf(stderr, "%s\n", onn_context_message(context));
    onn_network_destroy(network);
    onn_spec_destroy(spec);
    onn_context_destroy(context);
    return (int)status;
}
