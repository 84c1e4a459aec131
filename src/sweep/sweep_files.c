#include "sweep/sweep_files.h"

#include "run/own_files.h"
#include "sweep/sweep_chart.h"
#include "sweep/sweep_json.h"
#include "sweep/sweep_table.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>
#include <zlib.h>

char *sweep_path(Arena *arena, const char *folder, const char *label, uint32_t number) {
    char *name = arena_format(arena, "%.100s", label);
    TRY(name);
    for (char *letter = name; *letter; letter++)
        *letter = isalnum((unsigned char)*letter) || strchr("._=+-", *letter) ? *letter : '_';
    return arena_format(arena, "%s/%s-%08x", folder, name, number);
}

// The name follows the content, so a file there with other content is someone else's work.
static bool is_free(Context *context, const char *path, const char *text) {
    SCOPED_ARENA(scratch, context);
    Bytes bytes;
    if (!path_is_taken(path))
        return true;
    TRY(file_check_replaceable(context, path));
    TRY(file_map(&scratch, path, &bytes));
    return bytes.size == strlen(text) && memcmp(bytes.data, text, bytes.size) == 0;
}

static bool choose_paths(Arena *arena, const char *folder, const char *label,
                         const char *const texts[SWEEP_FILE_COUNT],
                         const char *paths[SWEEP_FILE_COUNT]) {
    static const char *const EXTENSIONS[SWEEP_FILE_COUNT] = {"json", "csv", "svg"};
    uint32_t number = crc32_z(0, (const Bytef *)texts[SWEEP_JSON], strlen(texts[SWEEP_JSON]));
    for (bool all_free = false; !all_free; number++) {
        const char *stem = sweep_path(arena, folder, label, number);
        TRY(stem);
        all_free = true;
        for (int file = 0; file < SWEEP_FILE_COUNT; file++) {
            TRY(paths[file] = arena_format(arena, "%s.%s", stem, EXTENSIONS[file]));
            all_free &= is_free(arena->context, paths[file], texts[file]);
        }
    }
    return true;
}

static bool add_to_run(Arena *arena, const Run *run, const char *const paths[SWEEP_FILE_COUNT]) {
    const char *names[SWEEP_FILE_COUNT + 1] = {};
    for (int file = 0; file < SWEEP_FILE_COUNT; file++)
        TRY(names[file] = path_in(arena, SWEEPS_FOLDER, path_name(paths[file])));
    return own_files_add(arena->context, run->folder, names);
}

static bool write_json(Context *, FILE *stream, const void *result) {
    json_dumpf(result, stream, JSON_INDENT(2));
    fputc('\n', stream);
    return true;
}

bool sweep_files_write(Arena *arena, const Run *run, const char *folder, const char *label,
                       SweepResult *result) {
    Context *context = arena->context;
    SCOPED_ARENA(scratch, context);
    Chart chart;
    const char *texts[SWEEP_FILE_COUNT], *paths[SWEEP_FILE_COUNT];
    TRY(sweep_chart(&scratch, result, &chart));
    const json_t *json = sweep_to_json(&scratch, result);
    TRY(json);
    TRY(texts[SWEEP_JSON] = text_from_writer(&scratch, write_json, json));
    TRY(texts[SWEEP_CSV] = text_from_writer(&scratch, sweep_write_table, result));
    TRY(texts[SWEEP_SVG] = text_from_writer(&scratch, chart_write_svg, &chart));
    const char *runs_own = run ? run_path(&scratch, run, SWEEPS_FOLDER) : "";
    TRY(runs_own);
    const bool in_run =
        run && (strcmp(folder, runs_own) == 0 || paths_are_one_file(folder, runs_own));
    TRY(!in_run || run_lock(&scratch, run));
    TRY(folder_create(context, folder));
    TRY(choose_paths(arena, folder, label, texts, paths));
    for (int file = SWEEP_FILE_COUNT - 1; file >= 0;
         file--) // the report takes the JSON, so it is last
        TRY(file_write_text(context, paths[file], texts[file]));
    TRY(!in_run || add_to_run(&scratch, run, paths));
    memcpy(result->files, paths, sizeof paths);
    return true;
}
