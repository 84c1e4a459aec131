#include "study/audit.h"

#include "study/cache.h"
#include "study/measure.h"

#include <math.h>

// Figures of different kinds cannot be compared.
static double largest_change(const Model *model, const Scores *first, const Scores *second) {
    double largest = 0;
    for (int i = 0; i < first->count; i++) {
        if (model_main_figure(model, i) != model_main_figure(model, 0))
            continue;
        const double change =
            score_main(first->tasks[i].score) - score_main(second->tasks[i].score);
        largest = fmax(largest, fabs(change));
    }
    return largest;
}

static void find_convergence(const Model *model, Audit *audit) {
    const Fidelity *truth = &model->true_fidelity;
    for (int i = 1; i < audit->row_count; i++) {
        const Scores *coarse = &audit->rows[i - 1], *fine = &audit->rows[i];
        if (!fidelities_match(&coarse->fidelity, truth) || fine->fidelity.kind != truth->kind)
            continue;
        audit->has_convergence = true;
        audit->finer = fine->fidelity;
        audit->largest_change = largest_change(model, coarse, fine);
    }
}

bool audit_measure(Study *study, bool thorough, Audit *audit) {
    const Model *model = study->run->model;
    Fidelity fidelities[MAX_FIDELITIES];
    const int count = model->ops->fidelities(model, fidelities);
    *audit = (Audit){};
    for (const Fidelity *fidelity = fidelities; fidelity < fidelities + count; fidelity++) {
        Measurement cached;
        if (thorough || fidelity->oversampling <= model->true_fidelity.oversampling)
            TRY(measure_scores(study, fidelity, &audit->rows[audit->row_count++]));
        else if (cache_find_measurement(study, fidelity, &cached))
            audit->rows[audit->row_count++] = cached.scores;
    }
    find_convergence(model, audit);
    return true;
}
