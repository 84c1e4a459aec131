// The report's page. Each figure on it is also saved as SVG, with its numbers as CSV.
#ifndef ONN_REPORT_PAGE_H
#define ONN_REPORT_PAGE_H

#include "formats/heatmap.h"
#include "run/run.h"

typedef struct {
    Run *run;
    FILE *stream;
    const char *folder; // of the figures' files
} Page;

void page_section(const Page *page, const char *heading, const char *remark);

// Any text, within a tag such as "td".
void page_text(const Page *page, const char *tag, const char *text);

// `name` becomes the file name. `write_csv` may be nullptr.
[[nodiscard]] bool page_figure(const Page *page, const char *name, FileWriter write_svg,
                               FileWriter write_csv, const void *content);
[[nodiscard]] bool page_chart(const Page *page, const char *name, const Chart *chart);

// Finds the colour bar's top if it is zero. With `with_png`, also saves the bare picture.
[[nodiscard]] bool page_heatmap(const Page *page, const char *name, Heatmap map, bool with_png);

// The sections, each in a file of its own.
[[nodiscard]] bool page_scores(const Page *page);
[[nodiscard]] bool page_learning(const Page *page);
[[nodiscard]] bool page_classes(const Page *page);
[[nodiscard]] bool page_sweeps(const Page *page);
// A run has one of these, by its family.
[[nodiscard]] bool page_optics(const Page *page);
[[nodiscard]] bool page_chip(const Page *page);

#endif
