// The report's section on the sweeps that are saved in the run.
#include "report/page.h"
#include "spec/describe.h"
#include "study/cache.h"
#include "sweep/sweep_chart.h"
#include "sweep/sweep_json.h"

// What the sweep was made with, where that is not what the rest of the page shows.
static bool write_sweep_origin(Arena *arena, const Page *page, const SweepResult *sweep) {
    const Model *model = page->run->model;
    json_t *keys = spec_describe(arena, &model->spec), *value;
    json_t *changes = json_hold(arena, json_object());
    TRY(keys && changes);
    const char *key;
    json_object_foreach(sweep->keys, key, value) {
        if (!json_equal(value, json_object_get(keys, key)))
            json_object_set(changes, key, value);
    }
    json_object_update(changes, sweep->set);
    const char *list = described_list(arena, changes);
    TRY(list);
    const bool other_data =
        sweep->has_data_checksum && cache_is_of_other_data(page->run, sweep->data_checksum);
    const char *text =
        arena_format(arena, "%s%s%s%s", *list ? "With " : "", list, *list ? ". " : "",
                     other_data ? "On other test data than the scores above." : "");
    TRY(text);
    if (*text)
        page_text(page, "p", text);
    return true;
}

static bool start_section(Arena *arena, const Page *page, const SweepResult *sweep) {
    const char *title = figure_title(arena, sweep->tasks[0].figure);
    TRY(title);
    const char *remark =
        arena_format(arena, "%s on the test data, over devices drawn from the noise.", title);
    TRY(remark);
    page_section(page, "Sweeps", remark);
    return true;
}

bool page_sweeps(const Page *page) {
    SCOPED_ARENA(scratch, page->run->model->context);
    const char *folder = run_path(&scratch, page->run, SWEEPS_FOLDER);
    TRY(folder);
    if (!path_is_folder(folder))
        return true;
    Listing files = {};
    TRY(folder_list(&scratch, folder, &files));
    for (int i = 0, shown = 0; i < files.count; i++) {
        if (!path_ends_with(files.paths[i], ".json"))
            continue;
        SweepResult sweep;
        TRY(sweep_read(&scratch, page->run, files.paths[i], &sweep));
        if (sweep.point_count == 0)
            continue;
        if (shown++ == 0)
            TRY(start_section(&scratch, page, &sweep));
        Chart chart;
        TRY(write_sweep_origin(&scratch, page, &sweep));
        TRY(sweep_chart(&scratch, &sweep, &chart));
        TRY(page_chart(page, arena_format(&scratch, "sweep.%d", shown), &chart));
    }
    return true;
}
