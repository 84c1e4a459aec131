// Results as text for people. Those that hold scores are in score_tables.h.
#ifndef CLI_TABLES_H
#define CLI_TABLES_H

#include <jansson.h>

void print_text(json_t *result);
void print_predictions(json_t *result);
void print_data_info(json_t *result);
void print_fetched(json_t *result);
void print_report(json_t *result);
void print_rotations(json_t *result);
void print_field(json_t *result);
void print_simulation(json_t *result);

#endif
