// Trains a small network into a new folder, and classifies a vertical stroke.
//   cc classify.c $(pkg-config --cflags --libs optonn) -o classify && ./classify runs/stroke
#include <optonn.h>
#include <stdio.h>

static const char SPEC[] =
    "model: mesh\ntasks: [{name: digits, data: drawn-digits}]\ntrain: {epochs: 10, limit: 5000}\n";

int main(int count, char **arguments) {
    if (count != 2)
        return fputs("usage: classify RUN\n", stderr), 2;
    float image[28][28] = {{0}};
    for (int row = 5; row < 23; row++)
        image[row][13] = image[row][14] = 1;
    const onn_tensor images = {NULL, "float32", 2, {28, 28}, image};

    onn_context *context = NULL;
    onn_spec *spec = NULL;
    onn_run *run = NULL;
    const onn_prediction *found;
    const int failed = onn_context_create(&context) || onn_spec_parse(context, SPEC, &spec) ||
                       onn_train(context, spec, arguments[1], ONN_START_NEW, NULL) ||
                       onn_run_open(context, arguments[1], NULL, 0, &run) ||
                       onn_run_predict(run, &images, NULL, &found, &count);
    if (failed)
        fprintf(stderr, "%s\n", onn_context_message(context));
    else
        printf("The stroke is a %d.\n", found->label);
    onn_run_close(run);
    onn_spec_destroy(spec);
    onn_context_destroy(context);
    return failed;
}
