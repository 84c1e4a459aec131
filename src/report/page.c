#include "report/page.h"
#include "formats/markup.h"

#include <math.h>
#include <stdio.h>

void page_text(const Page *page, const char *tag, const char *text) {
    fprintf(page->stream, "<%s>", tag);
    markup_write_text(page->stream, text);
    fprintf(page->stream, "</%s>", tag);
}

void page_section(const Page *page, const char *heading, const char *remark) {
    page_text(page, "h2", heading);
    page_text(page, "p", remark);
}

static const char *figure_path(Arena *arena, const Page *page, const char *name,
                               const char *extension) {
    TRY(name);
    TRY(name = file_name_for(arena, name));
    return arena_format(arena, "%s/%s.%s", page->folder, name, extension);
}

bool page_figure(const Page *page, const char *name, FileWriter write_svg, FileWriter write_csv,
                 const void *content) {
    Context *context = page->run->model->context;
    SCOPED_ARENA(scratch, context);
    const char *svg = figure_path(&scratch, page, name, "svg"),
               *csv = figure_path(&scratch, page, name, "csv");
    TRY(svg && csv);
    TRY(context_progress(context, "drawing", 0, 1));
    const char *text = text_from_writer(&scratch, write_svg, content);
    TRY(text);
    fputs(text, page->stream);
    TRY(file_write_text(context, svg, text));
    return !write_csv || file_write(context, csv, write_csv, content);
}

bool page_chart(const Page *page, const char *name, const Chart *chart) {
    return page_figure(page, name, chart_write_svg, chart_write_csv, chart);
}

bool page_heatmap(const Page *page, const char *name, Heatmap map, bool with_png) {
    SCOPED_ARENA(scratch, page->run->model->context);
    const size_t searched = map.top == 0 ? (size_t)map.size[0] * map.size[1] : 0;
    for (size_t i = 0; i < searched; i++)
        map.top = fmax(map.top, map.values[i]);
    map.top = isnormal((float)map.top) ? map.top : 1;
    TRY(map.title);
    TRY(page_figure(page, name, heatmap_write_svg, heatmap_write_csv, &map));
    if (!with_png)
        return true;
    const char *path = figure_path(&scratch, page, name, "png");
    Array pixels;
    TRY(path);
    TRY(heatmap_colours(&scratch, &map, &pixels));
    return png_write(scratch.context, path, &pixels);
}
