// Telling which task an image belongs to, from the readings alone.
#ifndef ONN_STUDY_TASK_RULE_H
#define ONN_STUDY_TASK_RULE_H

#include "study/score.h"

// Two rules, stored as JSON. "sum" is the paper's: thresholds on the sum of the readings.
// "pattern" is a linear discriminant on that sum and the readings' shares, in place and sorted.
typedef enum { RULE_SUM, RULE_PATTERN } RuleKind;

bool task_rule_applies(const Model *model);
// `queries` holds answered samples of each task in turn.
[[nodiscard]] json_t *task_rule_fit(Arena *arena, const Model *model, const Query *queries);
int task_rule_decide(const Model *model, const json_t *rule, RuleKind kind, const float *readings);
// The share of each task's samples that is given to another, averaged over the tasks.
double task_rule_error(const Model *model, const json_t *rule, RuleKind kind, const Query *queries);

#endif
