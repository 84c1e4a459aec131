// What every public function does on the way in and out.
#ifndef ONN_API_CALL_H
#define ONN_API_CALL_H

#include "backend/gpu/gpu.h"
#include "base/ranks.h"
#include "formats/json.h"
#include "optonn.h"

#include <locale.h>

struct onn_context {
    Context inner;
    Arena results; // what the last call returned
    locale_t c_locale;
    Ranks ranks;
    Gpu gpu;
};

typedef struct {
    onn_context *context;
    Arena scratch;         // released when the call ends
    Arena earlier_results; // still valid as this call's arguments
    locale_t callers_locale;
} Call;

// Numbers in files have a decimal point, whatever the caller's locale.
Call call_begin(onn_context *context);
onn_status call_end(Call *call, bool succeeded);
// A nullptr `result` is a failure. `json` may be nullptr.
onn_status call_end_with_json(Call *call, const json_t *result, const char **json);

#endif
