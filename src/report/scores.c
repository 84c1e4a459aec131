// The report's table of test scores, in each fidelity.
#include "report/page.h"
#include "study/audit.h"

static void write_headings(const Page *page) {
    const Model *model = page->run->model;
    fputs("<table><tr><th>Simulation", page->stream);
    for (int task = 0; task < model->spec.task_count; task++) {
        const Objective *objective = model->objectives[task];
        page_text(page, "th", model->spec.tasks[task].name); // over its main figure
        for (int i = 1; i < objective->figure_count; i++)
            fprintf(page->stream, "<th>%s", objective->kind->figures[i].heading);
    }
}

static void write_row(const Page *page, const Scores *scores) {
    const Model *model = page->run->model;
    const bool is_true = fidelities_match(&scores->fidelity, &model->true_fidelity);
    fputs(is_true ? "\n<tr class='true'>" : "\n<tr>", page->stream);
    page_text(page, "td", scores->fidelity.name);
    for (const TaskScore *own = scores->tasks; own < scores->tasks + scores->count; own++) {
        const Objective *objective = model->objectives[own->task];
        char text[FIGURE_TEXT_SIZE];
        for (int i = 0; i < objective->figure_count; i++)
            fprintf(page->stream, "<td>%s",
                    figure_text(&objective->kind->figures[i], own->score.figures[i], text));
    }
}

bool page_scores(const Page *page) {
    const Model *model = page->run->model;
    const bool diffractive = model->spec.family == FAMILY_DIFFRACTIVE;
    SCOPED_ARENA(scratch, model->context);
    Study study = {.arena = &scratch, .run = page->run};
    Audit audit;
    TRY(audit_measure(&study, false, &audit));
    page_section(
        page, "Scores",
        diffractive
            ? "On the test data, under each simulation. The bold row is what to expect once built."
            : "On the test data, with the full-precision weights and on the chip.");
    write_headings(page);
    for (int i = 0; i < audit.row_count; i++)
        write_row(page, &audit.rows[i]);
    fputs("</table>\n", page->stream);
    const Figure *figure = model_main_figure(model, 0);
    char text[FIGURE_TEXT_SIZE];
    if (audit.has_convergence)
        fprintf(page->stream, "<p>Doubling the oversampling moves %s by at most %s.</p>\n",
                figure->heading, figure_change_text(figure, audit.largest_change, text));
    else if (diffractive)
        page_text(page, "p",
                  "Run optonn audit to add a finer simulation, as evidence of convergence.");
    return true;
}
