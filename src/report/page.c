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
    return name && (name = file_name_for(arena, name))
               ? arena_format(arena, "%s/%s.%s", page->folder, name, extension)
               : nullptr;
}

bool page_figure(const Page *page, const char *name, FileWriter write_svg, FileWriter write_csv,
                 const void *content) {
    Context *context = page->run->model->context;
    SCOPED_ARENA(scratch, context);
    const char *svg = figure_path(&scratch, page, name, "svg"),
               *csv = figure_path(&scratch, page, name, "csv"), *text;
    TRY(svg && csv && context_progress(context, "drawing", 0, 1) &&
        (text = text_from_writer(&scratch, write_svg, content)));
    fputs(text, page->stream);
    return file_write_text(context, svg, text) &&
           (!write_csv || file_write(context, csv, write_csv, content));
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
    TRY(map.title && page_figure(page, name, heatmap_write_svg, heatmap_write_csv, &map));
    const char *path = figure_path(&scratch, page, name, "png");
    Array pixels;
    return !with_png || (path && heatmap_colours(&scratch, &map, &pixels) &&
                         png_write(scratch.context, path, &pixels));
}
