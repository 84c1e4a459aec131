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

static const char BENCH[] =
    "{model: diffractive, optics: {grid: [8, 12], physics: periodic},"
    " path: [{mask: a}, {gap: 5mm}, {mask: b}, {gap: 5mm}], readout: {regions: [[1, 2, 3, 4]]}}";
enum { ROWS = 8, COLUMNS = 12, AREA = ROWS * COLUMNS };

typedef struct {
    onn_context *context;
    onn_network *network;
    onn_layout layout;
    float in[AREA][2], out[AREA][2];
} Lab;

static void open_lab(Lab *lab) {
    onn_spec *spec;
    assert_int_equal(onn_context_create(&lab->context), ONN_OK);
    assert_int_equal(onn_spec_parse(lab->context, BENCH, &spec), ONN_OK);
    assert_int_equal(onn_network_create(lab->context, spec, &lab->network), ONN_OK);
    onn_spec_destroy(spec);
    onn_network_layout(lab->network, &lab->layout);
    for (int i = 0; i < AREA; i++) {
        lab->in[i][0] = cosf((float)i);
        lab->in[i][1] = 0.5F;
    }
}

static void close_lab(const Lab *lab) {
    onn_network_destroy(lab->network);
    onn_context_destroy(lab->context);
}

static float reading_of(const Lab *lab, onn_pass *pass) {
    const onn_tensor tensor = {nullptr, "complex64", 2, {ROWS, COLUMNS}, lab->in};
    const float *readings;
    int count;
    assert_int_equal(onn_network_readings(lab->network, pass, &tensor, &readings, &count), ONN_OK);
    assert_int_equal(count, 1);
    return readings[0];
}

TEST(a_network_gives_fields_readings_and_gradients) {
    Lab lab;
    open_lab(&lab);
    assert_int_equal(lab.layout.mask_count, 2);
    assert_string_equal(lab.layout.mask_names[1], "b");
    assert_int_equal(lab.layout.detectors[3], 4);

    onn_pass pass = {.differentiable = 1};
    float on_out[AREA][2] = {}, on_phases[2 * AREA], on_in[AREA][2], power = 0;
    assert_int_equal(onn_network_field(lab.network, &pass, 1, lab.in[0], lab.out[0]), ONN_OK);
    for (int row = 1; row < 4; row++)
        for (int i = row * COLUMNS + 2; i < row * COLUMNS + 6; i++)
            for (int part = 0; part < 2; part++) {
                power += lab.out[i][part] * lab.out[i][part];
                on_out[i][part] = 2 * lab.out[i][part];
            }
    assert_float_equal(reading_of(&lab, nullptr), power, 1e-4);
    assert_int_equal(onn_network_field_gradient(lab.network, &pass, 1, lab.in[0], on_out[0],
                                                on_phases, on_in[0]),
                     ONN_OK);

    enum { PIXEL = 2 * COLUMNS + 3 };
    float *const values[] = {&lab.layout.phases[PIXEL], &lab.layout.phases[AREA + PIXEL],
                             &lab.in[PIXEL][1]};
    const float slopes[] = {on_phases[PIXEL], on_phases[AREA + PIXEL], on_in[PIXEL][1]};
    for (int i = 0; i < 3; i++) {
        *values[i] += 0.02F;
        const float above = reading_of(&lab, nullptr);
        *values[i] -= 0.04F;
        assert_float_equal((above - reading_of(&lab, nullptr)) / 0.04F, slopes[i], 1e-3);
        assert_true(fabsf(slopes[i]) > 1e-2);
        *values[i] += 0.02F;
    }

    char folder[] = "api-network-XXXXXX";
    assert_non_null(mkdtemp(folder));
    assert_int_equal(onn_network_save(lab.network, folder, nullptr, 0), ONN_OK);
    onn_network_destroy(lab.network);
    assert_int_equal(onn_network_open(lab.context, folder, nullptr, 0, &lab.network), ONN_OK);
    assert_float_equal(reading_of(&lab, nullptr), power, 1e-4);
    assert_int_equal(nftw(folder, remove_entry, 4, FTW_DEPTH), 0);
    close_lab(&lab);
}

static void assert_refused(const Lab *lab, onn_status status, const char *words) {
    assert_int_equal(status, ONN_BAD_INPUT);
    assert_non_null(strstr(onn_context_message(lab->context), words));
}

TEST(a_network_refuses_bad_arguments) {
    Lab lab;
    open_lab(&lab);
    onn_network *network = lab.network, *other;
    float *in = lab.in[0], *out = lab.out[0], phases[2 * AREA] = {[AREA + 1] = NAN};
    const onn_tensor image = {nullptr, "float32", 2, {4, 4}, phases};
    const float before = reading_of(&lab, nullptr), *readings;
    int count;
    assert_refused(&lab, onn_network_field(network, nullptr, 0, in, out), "at least one");
    assert_refused(&lab, onn_network_field(network, nullptr, 1, in, nullptr), "output");
    assert_refused(&lab, onn_network_field(network, &(onn_pass){.at = "c"}, 1, in, out), "a, b");
    assert_refused(&lab, onn_network_field(network, &(onn_pass){.phases = phases}, 1, in, out),
                   "mask b");
    assert_refused(&lab, onn_network_set_mask(network, "b", phases + AREA), "NaN");
    assert_refused(&lab, onn_network_set_mask(network, "c", phases), "a, b");
    assert_refused(&lab, onn_network_field_gradient(network, nullptr, 1, in, nullptr, phases, out),
                   "gradient");
    assert_refused(&lab, onn_network_readings(network, nullptr, nullptr, &readings, &count),
                   "tensor");
    assert_refused(&lab,
                   onn_network_readings(network, &(onn_pass){.at = "b"}, &image, &readings, &count),
                   "camera");
    assert_refused(&lab,
                   onn_network_readings_gradient(network, nullptr, &image, &before, nullptr, out),
                   "only complex");
    assert_refused(&lab, onn_network_save(network, "unsaved", &(onn_pair){"mine", "/"}, 1),
                   "no task");
    assert_refused(&lab, onn_network_open(lab.context, "unsaved", nullptr, 0, &other), "not a run");
    assert_null(other);
    assert_float_equal(reading_of(&lab, nullptr), before, 0);
    close_lab(&lab);
}

int main() {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(trains_stops_resumes_and_predicts),
        cmocka_unit_test(a_plane_wave_gains_its_optical_path),
        cmocka_unit_test(a_network_gives_fields_readings_and_gradients),
        cmocka_unit_test(a_network_refuses_bad_arguments),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
