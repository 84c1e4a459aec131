#include "api/spec.h"

#include "api/examples.h"
#include "formats/quantity.h"

#include <stdlib.h>
#include <string.h>

static bool allocate(onn_context *context, onn_spec **spec) {
    return (*spec = malloc(sizeof **spec)) || FAIL(&context->inner, "out of memory");
}

static onn_status end_with_spec(Call *call, bool succeeded, onn_spec **spec) {
    if (!succeeded) {
        free(*spec);
        *spec = nullptr;
    }
    return call_end(call, succeeded);
}

static bool parse(onn_context *context, const char *text, const char *source, onn_spec *spec) {
    return spec_parse(&context->inner, (Bytes){(const unsigned char *)text, strlen(text)}, source,
                      ".", &spec->inner);
}

onn_status onn_spec_read(onn_context *context, const char *path, onn_spec **spec) {
    Call call = call_begin(context);
    return end_with_spec(
        &call, allocate(context, spec) && spec_read(&context->inner, path, &(*spec)->inner), spec);
}

onn_status onn_spec_parse(onn_context *context, const char *text, onn_spec **spec) {
    Call call = call_begin(context);
    return end_with_spec(&call, allocate(context, spec) && parse(context, text, "spec", *spec),
                         spec);
}

onn_status onn_spec_example(onn_context *context, const char *name, onn_spec **spec) {
    Call call = call_begin(context);
    const Example *example =
        allocate(context, spec) ? example_find(&context->inner, name) : nullptr;
    return end_with_spec(&call, example && parse(context, example->text, example->name, *spec),
                         spec);
}

onn_status onn_spec_set(onn_context *context, onn_spec *spec, const char *key, const char *value) {
    Call call = call_begin(context);
    return call_end(&call, spec_set(&context->inner, &spec->inner, key, value, false));
}

onn_status onn_spec_text(onn_context *context, const onn_spec *spec, const char **text) {
    Call call = call_begin(context);
    return call_end(&call, (*text = spec_text(&context->results, &spec->inner, TEXT_COMMENTED)));
}

onn_status onn_spec_reference(onn_context *context, const char **text) {
    Call call = call_begin(context);
    return call_end(&call, (*text = spec_reference(&context->results)));
}

void onn_spec_destroy(onn_spec *spec) {
    free(spec);
}

onn_status onn_length_parse(onn_context *context, const char *text, double *metres) {
    Call call = call_begin(context);
    return call_end(&call, length_parse(&context->inner, text, metres));
}
