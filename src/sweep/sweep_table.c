#include "sweep/sweep_table.h"

#include "formats/table.h"
#include "spec/describe.h"
#include "sweep/grid.h"
#include "sweep/sweep_result.h"

static void write_values(FILE *stream, json_t *values) {
    const char *key;
    const json_t *value;
    double number;
    json_object_foreach(values, key, value) {
        if (grid_value_number(value, &number))
            fprintf(stream, "%.14g", number);
        else
            table_write_text(stream, json_string_value(value));
        fputc(',', stream);
    }
}

static void write_interval(FILE *stream, Interval interval) {
    fprintf(stream, ",%.9g,%.9g", interval.low, interval.high);
}

static void write_spread(FILE *stream, const TaskSpread *spread) {
    const Summary *summary = &spread->summary;
    fprintf(stream, ",%.9g,%.9g,%.9g", summary->mean, summary->deviation, summary->least);
    fprintf(stream, ",%.9g,%.9g", spread->threshold, spread->yield.share);
    if (summary->has_interval)
        write_interval(stream, summary->interval);
    else
        fputs(",,", stream);
    write_interval(stream, spread->yield.interval);
}

bool sweep_write_table(Context *context, FILE *stream, const void *content) {
    const SweepResult *result = content;
    SCOPED_ARENA(scratch, context);
    const char *set = described_list(&scratch, result->set), *key;
    TRY(set);
    const json_t *value;
    json_object_foreach(result->points[0].values, key, value) {
        table_write_text(stream, key);
        fputc(',', stream);
    }
    fputs("task,draws,mean,std,min,above,yield,mean_low,mean_high,yield_low,yield_high,"
          "yield_all_tasks,format,set\n",
          stream);
    for (const SweepPoint *point = result->points; point < result->points + result->point_count;
         point++)
        for (int task = 0; task < result->task_count; task++) {
            write_values(stream, point->values);
            table_write_text(stream, result->tasks[task].name);
            fprintf(stream, ",%d", point->draws);
            write_spread(stream, &point->tasks[task]);
            fprintf(stream, ",%.9g,%d,", point->yield.share, SWEEP_FORMAT);
            table_write_text(stream, set);
            fputc('\n', stream);
        }
    return true;
}
