#include "data/survey.h"

#include "base/numeric.h"
#include "data/samples.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum { FEW_LEVELS = 12 };

static void count_numbers(const Cells *cells, int column, Survey *survey) {
    const int rows = cells->table.rows, sampled = MIN(rows, SURVEYED_ROWS);
    double values[SURVEYED_ROWS];
    int count = 0;
    for (int i = 0; i < sampled; i++) {
        values[count] = cell_value(cells, (int)share_start(rows, i, sampled), column);
        count += !isnan(values[count]);
    }
    qsort(values, count, sizeof *values, compare_doubles);
    for (int i = 0; i < count; i++)
        survey->distinct += i == 0 || values[i] != values[i - 1];
    survey->repeats = survey->distinct < count;
}

static void count_words(const Cells *cells, int column, Survey *survey) {
    int numberish = 0, count = 0;
    for (int row = 0; row < cells->table.rows && survey->distinct <= 2 * MAX_CLASSES; row++) {
        const char *word = cells->words[column][row];
        if (isnan(cell_value(cells, row, column)))
            continue;
        json_object_set_new_nocheck(survey->levels, word,
                                    json_boolean(json_object_get(survey->levels, word)));
        survey->distinct = (int)json_object_size(survey->levels);
        numberish += isdigit((unsigned char)word[strspn(word, "+-<>~($\u20ac\u00a3 .")]) != 0;
        count++;
    }
    survey->repeats = survey->distinct < count;
    survey->numberish = 2 * numberish > count;
}

bool column_survey(Arena *arena, const Cells *cells, int column, Survey *survey) {
    *survey = (Survey){.whole = true, .rises = true, .low = INFINITY, .high = -INFINITY};
    for (int row = 0; row < cells->table.rows; row++) {
        const float value = cell_value(cells, row, column);
        survey->words += isinf(value) != 0;
        survey->rises &= isfinite(value) && value > survey->high;
        if (!isfinite(value))
            continue;
        survey->numbers++;
        survey->whole &= value == floorf(value);
        survey->low = MIN(survey->low, value);
        survey->high = MAX(survey->high, value);
    }
    if (survey->words > 0) {
        TRY(survey->levels = json_hold(arena, json_object()));
        count_words(cells, column, survey);
    } else if (survey->whole) {
        count_numbers(cells, column, survey);
    }
    return true;
}

bool survey_is_text(const Survey *survey) {
    const bool few = survey->distinct <= FEW_LEVELS;
    return survey->numberish ? few && survey->words > 1 && 5 * survey->words > survey->numbers
                             : survey->words > survey->numbers;
}
