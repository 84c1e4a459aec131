// The results that hold scores, as text for people.
#ifndef CLI_SCORE_TABLES_H
#define CLI_SCORE_TABLES_H

#include <jansson.h>

void print_scores(json_t *result);
void print_training(json_t *result);
void print_audit(json_t *result);
void print_sweep(json_t *result);
void print_cost(json_t *result);
void print_built(json_t *result);
void print_export(json_t *result);

#endif
