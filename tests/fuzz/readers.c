// libFuzzer's target. Each input replaces the file FUZZ_FILE, and FUZZ_READER then reads FUZZ_PATH.
#include "base/drafts.h"
#include "data/dataset.h"
#include "hardware/exchange.h"
#include "run/task_data.h"
#include "spec/response.h"
#include "sweep/grid.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool read_spec(Arena *arena, const char *path) {
    Spec *spec = NEW(arena, Spec, 2);
    TRY(spec && spec_read(arena->context, path, spec));
    const char *text = spec_text(arena, spec, TEXT_PLAIN);
    TRY(text);
    if (!spec_parse(arena->context, (Bytes){(const unsigned char *)text, strlen(text)}, "written",
                    ".", spec + 1))
        abort(); // what was accepted must open again
    return true;
}

static bool read_sweep(Arena *arena, const char *path) {
    Bytes text;
    Grid grid;
    Spec *spec = NEW(arena, Spec, 1);
    TRY(spec && file_read(arena, getenv("FUZZ_FILE"), 1e4, &text) &&
        spec_read(arena->context, path, spec));
    char *values = (char *)text.data;
    const char *key = strsep(&values, "=");
    TRY(grid_read(arena, spec, &(Override){key, values ? values : ""}, 1, &grid));
    return grid_apply(arena->context, &grid, grid.point_count - 1, grid.axes[0].effect, spec);
}

// Into a draft folder, which the arena removes.
static bool read_export(Arena *arena, const char *path) {
    const char *draft = folder_draft(arena, path),
               *run = draft ? arena_format(arena, "%s/run", draft) : nullptr;
    return run && import_run(arena, path, run, false);
}

static bool read_with(Arena *arena, const char *reader, const char *path) {
    Run run;
    Response *response;
    if (strcmp(reader, "spec") == 0)
        return read_spec(arena, path);
    if (strcmp(reader, "sweep") == 0)
        return read_sweep(arena, path);
    if (strcmp(reader, "export") == 0)
        return read_export(arena, path);
    if (strcmp(reader, "data") == 0)
        return dataset_load(arena, path, &(DataRequest){}, NEED_ALL, &(DataSet){});
    if (strcmp(reader, "image") == 0)
        return images_read(arena, path, &(DataRequest){.side = 4}, &(Images){});
    if (strcmp(reader, "run") == 0)
        return run_open(arena, path, nullptr, 0, &run);
    if (strcmp(reader, "scoring") == 0)
        return run_open(arena, path, nullptr, 0, &run) &&
               task_data_for_model(arena, run.model, NEED_ALL, (Splits[MAX_TASKS]){});
    return (response = NEW(arena, Response, 1)) && response_read(arena->context, path, response);
}

// NOLINTNEXTLINE(misc-use-internal-linkage): libFuzzer calls it
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const char *name = getenv("FUZZ_FILE"), *reader = getenv("FUZZ_READER"),
               *path = getenv("FUZZ_PATH");
    FILE *file = name && reader && path ? fopen(name, "wb") : nullptr;
    if (!file)
        abort();
    fwrite(data, 1, size, file);
    fclose(file);
    Context context = {.threads = 1};
    SCOPED_ARENA(arena, &context);
    if (!read_with(&arena, reader, path) &&
        context.status != STATUS_BAD_INPUT) { // a refusal must be one, and say why
        fprintf(stderr, "status %d: %s\n", context.status, context.message);
        abort();
    }
    return 0;
}
