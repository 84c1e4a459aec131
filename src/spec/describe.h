// A spec's values as JSON, to record what a result came from.
#ifndef ONN_SPEC_DESCRIBE_H
#define ONN_SPEC_DESCRIBE_H

#include "formats/json.h"
#include "spec/spec.h"

// The keys that `spec_set` has changed, as `--set` names them.
[[nodiscard]] json_t *spec_describe_set(Arena *arena, const Spec *spec);

// The keys that training and scores follow, the same wherever the project lies. So the tasks' data
// is left out, and of other paths only the last part is given.
[[nodiscard]] json_t *spec_describe(Arena *arena, const Spec *spec);

// One of their values, as it is typed.
[[nodiscard]] const char *described_text(Arena *arena, const json_t *value);
// "key=value; key=value"
[[nodiscard]] const char *described_list(Arena *arena, json_t *keys);

#endif
