// A data set of IDX files, named as MNIST names them.
#ifndef ONN_DATA_IDX_SET_H
#define ONN_DATA_IDX_SET_H

#include "data/dataset.h"

// `path` is a folder, or one file of images with its labels beside it.
bool idx_set_read(Arena *arena, const char *path, DataNeed need, DataSet *set);

#endif
