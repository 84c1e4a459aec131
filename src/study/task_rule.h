// Telling which task an image belongs to, from the readings alone.
#ifndef ONN_STUDY_TASK_RULE_H
#define ONN_STUDY_TASK_RULE_H

#include "study/score.h"

// Past this many detectors, the discriminant looks at the first ones and the extremes only.
enum { MOST_RULE_SHARES = 64, MOST_RULE_FEATURES = 1 + 2 * MOST_RULE_SHARES };

// "Sum" is the paper's rule: thresholds on the sum of the readings. "Pattern" is a linear
// discriminant on that sum and the readings' shares, in place and sorted.
typedef enum { RULE_SUM, RULE_PATTERN } RuleKind;

typedef struct {
    int task;
    double end; // the largest sum that is given to it
} SumBand;

typedef struct {
    int task_count, output_count, feature_count;
    SumBand bands[MAX_TASKS];                          // ascending
    double weights[MAX_TASKS][MOST_RULE_FEATURES + 1]; // a task's offset follows its weights
} TaskRule;

bool task_rule_applies(const Model *model);
// Sets the counts, and clears the rest.
void task_rule_init(const Model *model, TaskRule *rule);
// `queries` holds answered samples of each task in turn.
[[nodiscard]] bool task_rule_fit(Arena *arena, const Model *model, const Query *queries,
                                 TaskRule *rule);
int task_rule_decide(const TaskRule *rule, RuleKind kind, const float *readings);
// The share of each task's samples that is given to another, averaged over the tasks.
double task_rule_error(const TaskRule *rule, RuleKind kind, const Query *queries);

#endif
