// Results as text for people.
#ifndef CLI_TABLES_H
#define CLI_TABLES_H

#include <jansson.h>

void print_text(json_t *result);
void print_scores(json_t *result);
void print_training(json_t *result);
void print_audit(json_t *result);
void print_predictions(json_t *result);
void print_data_info(json_t *result);
void print_fetched(json_t *result);
void print_report(json_t *result);
void print_sweep(json_t *result);
void print_cost(json_t *result);
void print_built(json_t *result);
void print_export(json_t *result);
void print_rotations(json_t *result);
void print_field(json_t *result);
void print_simulation(json_t *result);

#endif
