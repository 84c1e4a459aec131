// What a user has said about how to read a data set, where the files alone leave doubt.
#ifndef ONN_DATA_READING_H
#define ONN_DATA_READING_H

enum { COLUMN_NAME_SIZE = 256, COLUMN_LIST_SIZE = 8192 };

// Columns by name, or by index from 0.
typedef struct {
    int count;                    // zero for automatic
    char names[COLUMN_LIST_SIZE]; // one after another, each ending with a zero byte
} ColumnList;

typedef struct {
    char label[COLUMN_NAME_SIZE]; // empty for automatic
    ColumnList columns;
    double full_scale; // the stored value of a fully bright pixel; negative for automatic
} Reading;

#endif
