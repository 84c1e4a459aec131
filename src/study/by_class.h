// What each class of a task's samples is taken for, and how it lights the outputs.
#ifndef ONN_STUDY_BY_CLASS_H
#define ONN_STUDY_BY_CLASS_H

#include "study/results.h"

enum { MOST_DETAILED_CLASSES = 100 };

// `query` has been answered. The detail stays empty for a task without classes, or with too many.
[[nodiscard]] bool class_detail_measure(Arena *arena, const Model *model, const Query *query,
                                        ClassDetail *detail);

#endif
