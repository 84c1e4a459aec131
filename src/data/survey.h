// What one column of a table holds, less its missing cells.
#ifndef ONN_DATA_SURVEY_H
#define ONN_DATA_SURVEY_H

#include "data/cells.h"

enum { SURVEYED_ROWS = 2000 };

typedef struct {
    int numbers, words;
    float low, high;
    bool whole, rises; // all the numbers, and from each row to the next
    // Of words, or of whole numbers in a sample of the rows; counted only as far as is of use.
    int distinct;
    bool repeats;
    bool numberish; // most words start with a number, as "5 kg" does
    json_t *levels; // for each word, whether it recurs
} Survey;

[[nodiscard]] bool column_survey(Arena *arena, const Cells *cells, int column, Survey *survey);
// Whether its words are categories, rather than slips among numbers.
bool survey_is_text(const Survey *survey);

#endif
