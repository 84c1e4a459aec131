// What each column of a table is: the label, an input, or neither.
#ifndef ONN_DATA_COLUMNS_H
#define ONN_DATA_COLUMNS_H

#include "data/cells.h"

enum { NO_COLUMN = -1 };

typedef struct {
    int label;
    int count, *inputs;
    bool named_as_pixels;
} Columns;

bool is_label_name(const char *name);

// Follows the request's keys and earlier columns. Decides the rest only where one reading is
// plausible, and otherwise names the key to set.
[[nodiscard]] bool columns_choose(Arena *arena, const Cells *cells, const DataRequest *request,
                                  Columns *columns);

// What a later request needs to find the same columns in another table: `width`, `label` and
// `inputs` by place, and `label_name` and `names` if there is a header.
[[nodiscard]] json_t *columns_describe(Arena *arena, const Table *table, const Columns *columns);
bool columns_are_sound(const json_t *description);
// The words of an input column, which each become an input of 0 or 1; JSON's null for numbers.
json_t *column_levels(const json_t *description, int input);
void column_set_levels(json_t *description, int input, json_t *levels);

// What a column holds, less its missing cells.
typedef struct {
    int numbers, words;
    int distinct;   // words, or whole numbers; counted only as far as is of use
    int commonest;  // the count of the most frequent
    bool whole;     // all the numbers
    bool rises;     // from each row to the next
    bool numberish; // most words hold digits at their start, as in "5 kg"
    float low, high;
    json_t *levels; // an object with each word, or whole number, as a key
} Survey;

[[nodiscard]] bool column_survey(Arena *arena, const Cells *cells, int column, Survey *survey);
// Whether its words are categories, rather than slips among numbers.
bool survey_is_text(const Survey *survey);

#endif
