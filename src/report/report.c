#include "report/report.h"

#include "base/drafts.h"
#include "report/page.h"
#include "run/own_files.h"

#include <stdio.h>

static const char HEAD[] =
    "<!DOCTYPE html>\n<html lang='en'><meta charset='utf-8'><meta name='viewport' "
    "content='width=device-width'>\n"
    "<style>body{font:15px/1.5 sans-serif;color:#1c2430;max-width:1280px;margin:2em auto;padding:0 "
    "1em}"
    "h2{border-top:1px solid #d8dde4;padding-top:.8em;margin:1em 0 0}p{color:#556;margin:.2em 0 "
    ".8em}"
    "svg{max-width:100%;height:auto;vertical-align:top}table{border-collapse:collapse}"
    "td,th{padding:.2em 1.2em .2em "
    "0;text-align:left}tr.true{font-weight:bold}pre{background:#f4f6f8;padding:1em;overflow:auto}</"
    "style>\n";

static bool write_page(Context *context, FILE *stream, const void *content) {
    SCOPED_ARENA(scratch, context);
    Page page = *(const Page *)content;
    page.stream = stream;
    const Spec *spec = &page.run->model->spec;
    const char *text = spec_text(&scratch, spec, TEXT_PLAIN),
               *title =
                   spec->family == FAMILY_MESH ? "An MZI-mesh network" : "A diffractive network";
    for (int task = 0; title && task < spec->task_count; task++)
        title =
            arena_format(&scratch, "%s%s%s", title, task ? ", " : " for ", spec->tasks[task].name);
    TRY(text && title);
    fputs(HEAD, stream);
    page_text(&page, "title", title);
    page_text(&page, "h1", title);
    TRY(page_scores(&page));
    TRY(spec->family == FAMILY_MESH ? page_chip(&page) : page_optics(&page));
    TRY(page_learning(&page));
    TRY(page_classes(&page));
    TRY(page_sweeps(&page));
    page_section(&page, "Spec", "Each figure is also in the folder report/, with its numbers.");
    page_text(&page, "pre", text);
    fputs("\n</html>\n", stream);
    return true;
}

json_t *report(Arena *arena, Run *run) {
    Context *context = arena->context;
    SCOPED_ARENA(scratch, context);
    TRY(run->model->spec.task_count > 0 ||
        REFUSE(context, "%s has no tasks, so it has no scores to report", run->folder));
    const char *draft = folder_scratch(&scratch, run->folder, REPORT_FOLDER);
    TRY(draft);
    const Page page = {.run = run, .folder = path_in(&scratch, draft, REPORT_FOLDER)};
    const char *path = path_in(&scratch, draft, REPORT_FILE);
    TRY(page.folder && path);
    TRY(folder_create(context, page.folder));
    TRY(file_write(context, path, write_page, &page));
    TRY(run_lock(&scratch, run));
    TRY(own_files_replace(context, run->folder, draft, NAME_LIST(REPORT_FOLDER, REPORT_FILE),
                          USERS_FILE_REFUSES));
    return json_hold(arena, json_pack("{s:o?, s:o?}", "report",
                                      json_sprintf("%s/%s", run->folder, REPORT_FILE), "folder",
                                      json_sprintf("%s/%s", run->folder, REPORT_FOLDER)));
}
