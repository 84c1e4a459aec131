// The public header, through the shared library.
#include "check.h"

#include <ftw.h>
#include <math.h>
#include <optonn.h>
#include <stdio.h>
#include <string.h>

static const char SPEC[] =
    "{model: diffractive, optics: {grid: 20, physics: sampled}, layers: {shared: 1, per_task: 0},"
    " tasks: [{name: digits, data: drawn-digits}], train: {epochs: 1, limit: 640}}";

static int stop_when_training(void *user, const char *activity, int64_t done, int64_t total,
                              const char *note) {
    ++*(int *)user;
    return !note && strstr(activity, "training") && 2 * done > total;
}

static int remove_entry(const char *path, const struct stat *, int, struct FTW *) {
    return remove(path);
}

TEST(trains_stops_resumes_and_predicts) {
    char folder[] = "api-run-XXXXXX";
    onn_context *context;
    onn_spec *spec;
    const char *json;
    int reports = 0;
    assert_non_null(mkdtemp(folder));
    assert_int_equal(onn_context_create(&context), ONN_OK);
    assert_int_equal(onn_spec_parse(context, SPEC, &spec), ONN_OK);
    assert_int_equal(onn_spec_set(context, spec, "train.epoch", "2"), ONN_BAD_INPUT);
    assert_non_null(strstr(onn_context_message(context), "train.epochs"));
    onn_context_set_progress(context, stop_when_training, &reports);
    assert_int_equal(onn_train(context, spec, folder, ONN_START_NEW, &json), ONN_INTERRUPTED);
    assert_true(reports > 5);
    onn_context_set_progress(context, nullptr, nullptr);
    assert_int_equal(onn_train(context, spec, folder, ONN_START_RESUME, &json), ONN_OK);
    assert_non_null(strstr(json, "\"steps\": 10"));

    onn_run *run;
    const onn_prediction *predictions;
    float images[2][3][3] = {{{0, 1, 0}, {0, 1, 0}, {0, 1, 0}},
                             {{0, 0.25F, 0}, {0, 0.25F, 0}, {0, 0.25F, 0}}};
    assert_int_equal(onn_run_open(context, folder, nullptr, 0, &run), ONN_OK);
    const onn_tensor tensor = {nullptr, "float32", 3, {2, 3, 3}, images};
    int count;
    assert_int_equal(onn_run_predict(run, &tensor, nullptr, &predictions, &count), ONN_OK);
    assert_int_equal(count, 2);
    assert_string_equal(predictions[1].task, "digits");
    assert_int_equal(predictions[0].reading_count, 10);
    for (int i = 0; i < 10; i++) // readings are linear in the intensity
        assert_true(fabsf(predictions[0].readings[i] / predictions[1].readings[i] - 4) < 1e-4);
    images[1][2][2] = NAN;
    assert_int_equal(onn_run_predict(run, &tensor, nullptr, &predictions, &count), ONN_BAD_INPUT);
    onn_run_close(run);
    onn_spec_destroy(spec);
    onn_context_destroy(context);
    assert_int_equal(nftw(folder, remove_entry, 4, FTW_DEPTH), 0);
}

TEST(a_plane_wave_gains_its_optical_path) {
    onn_context *context;
    float field[6][5][2] = {}, *values = (float *)field;
    for (size_t i = 0; i < 30; i++)
        values[2 * i] = 1;
    assert_int_equal(onn_context_create(&context), ONN_OK);
    const onn_gap gap = {1e-6, 20e-6, 1000.25e-6, "periodic", nullptr};
    assert_int_equal(onn_propagate(context, &gap, 1, 6, 5, values, values, nullptr), ONN_OK);
    assert_true(fabsf(field[3][2][0]) < 1e-6 && fabsf(field[3][2][1] - 1) < 1e-6);
    assert_int_equal(onn_propagate(context, &gap, 1, -6, 5, values, values, nullptr),
                     ONN_BAD_INPUT);
    onn_context_destroy(context);
}

int main() {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(trains_stops_resumes_and_predicts),
        cmocka_unit_test(a_plane_wave_gains_its_optical_path),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
