// All that is known about data before it is read: from the user, the model, and earlier data.
#ifndef ONN_DATA_REQUEST_H
#define ONN_DATA_REQUEST_H

#include "data/reading.h"

#include <jansson.h>
#include <strings.h>

typedef enum { KIND_OF_EITHER, KIND_OF_IMAGES, KIND_OF_FEATURES } SampleKind;

typedef struct {
    Reading reading;
    bool format_1; // read as that format did, so that its runs keep their scores
    SampleKind kind;
    int features;    // of a row, where that is known
    json_t *columns; // those of the training data, which a table's are matched with
    bool unlabelled; // labels are not wanted
    int side;        // larger pictures shrink to this as they load; zero keeps them whole
    bool nearest;    // by taking the nearest pixel, rather than by averaging
} DataRequest;

// What `tasks.columns` says in one word, if it does.
static inline SampleKind stated_kind(const Reading *reading) {
    const ColumnList *list = &reading->columns;
    if (list->count == 1 && strcasecmp(list->names, "pixels") == 0)
        return KIND_OF_IMAGES;
    return list->count == 1 && strcasecmp(list->names, "features") == 0 ? KIND_OF_FEATURES
                                                                        : KIND_OF_EITHER;
}

static inline SampleKind requested_kind(const DataRequest *request) {
    const SampleKind stated = stated_kind(&request->reading);
    return stated != KIND_OF_EITHER ? stated : request->kind;
}

#endif
