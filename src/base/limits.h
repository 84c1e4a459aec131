// Sizes and markers that every layer shares.
#ifndef ONN_BASE_LIMITS_H
#define ONN_BASE_LIMITS_H

enum {
    MAX_TASKS = 16,
    NAME_SIZE = 64,
    AUTOMATIC = -1, // a number that is worked out from the rest of the spec or from the data
};

#endif
