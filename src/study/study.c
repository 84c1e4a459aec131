#include "study/study.h"

bool study_load_data(Study *study, DataNeed need) {
    if (study->splits)
        return true;
    Splits *splits = NEW(study->arena, Splits, MAX_TASKS);
    TRY(splits);
    TRY(task_data_for_model(study->arena, study->run->model, need, splits));
    study->splits = splits;
    return true;
}

uint32_t study_test_checksum(const Study *study) {
    uint32_t checksum = 0;
    for (int task = 0; task < study->run->model->spec.task_count; task++)
        checksum = samples_checksum(&study->splits[task].test, checksum);
    return checksum;
}
