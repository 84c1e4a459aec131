// The paths in a stored spec. They are absolute, so the spec can move alone. It also says where it
// was written, so it can move together with its data.
#ifndef ONN_SPEC_PATHS_H
#define ONN_SPEC_PATHS_H

#include "spec/spec.h"

extern const char WRITTEN_IN[];

typedef struct {
    const char *key;
    char *path; // the spec's own field, which may also be empty or name a known data set
} SpecPath;

enum { MAX_SPEC_PATHS = MAX_TASKS + MAX_KEYS + MAX_PATH_FILES };

// Returns their number. Specs with the same family, tasks and plates give the same keys.
int spec_paths(const Spec *spec, SpecPath paths[MAX_SPEC_PATHS]);

// The text to store in `folder`, which need not exist yet.
[[nodiscard]] char *spec_text_in(Arena *arena, const Spec *spec, const char *folder);

// Points the spec at the files that moved with it, from `written_in` to `folder`.
void spec_follow_move(Context *context, Spec *spec, const char *written_in, const char *folder);

// `spec_read`, which also gives the spec before it followed any move. `written` may be nullptr.
[[nodiscard]] bool spec_read_as_written(Context *context, const char *path, Spec *written,
                                        Spec *spec);

#endif
