#include "spec/paths.h"

#include "spec/values.h"

#include <jansson.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

const char WRITTEN_IN[] = "written_in";

int spec_paths(const Spec *spec, SpecPath paths[MAX_SPEC_PATHS]) {
    int count = 0;
    for (const Key *key = KEYS; key < KEYS + KEY_COUNT; key++) {
        if (!key_applies(key, spec->family) || (key->kind != KIND_DATA && key->kind != KIND_PATH))
            continue;
        const ListSection *list = key_list(key, spec->family);
        for (int item = 0; item < (list ? *list_count(list, spec) : 1); item++)
            paths[count++] = (SpecPath){.key = key->path, .path = key_field(key, spec, item)};
    }
    for (int i = 0; i < spec->path.file_count; i++)
        paths[count++] = (SpecPath){.key = "path", .path = (char *)spec->path.files[i]};
    return count;
}

static bool write_folder(Context *, FILE *stream, const void *folder) {
    fprintf(stream, "%s: ", WRITTEN_IN);
    value_write_text(stream, folder);
    fputc('\n', stream);
    return true;
}

static bool is_utf8(const char *text) {
    json_auto_t *string = json_string(text);
    return string;
}

char *spec_text_in(Arena *arena, const Spec *spec, const char *folder) {
    SpecPath paths[MAX_SPEC_PATHS];
    bool has_paths = false;
    for (int i = spec_paths(spec, paths) - 1; i >= 0; i--)
        has_paths |= *paths[i].path == '/';
    char *text = spec_text(arena, spec, TEXT_PLAIN);
    const char *absolute = path_absolute(arena, folder);
    TRY(text && absolute);
    if (!has_paths || !is_utf8(absolute))
        return text;
    const char *line = text_from_writer(arena, write_folder, absolute);
    return line ? arena_format(arena, "%s%s", text, line) : nullptr;
}

static bool is_within(const char *path, const char *folder) {
    const size_t length = strlen(folder);
    return length == 1 ||
           (strncmp(path, folder, length) == 0 && (!path[length] || path[length] == '/'));
}

// The path that lies from `to` as `path` lies from `from`. False if there is none.
static bool translate(const char *path, const char *from, const char *to, char moved[PATH_MAX]) {
    char old_folder[PATH_MAX], new_folder[PATH_MAX];
    snprintf(old_folder, sizeof old_folder, "%s", from);
    snprintf(new_folder, sizeof new_folder, "%s", to);
    char *old_root = old_folder, *new_root = new_folder;
    while (!is_within(path, old_root)) {
        old_root = dirname(old_root);
        new_root = dirname(new_root);
    }
    return old_root[1] && snprintf(moved, PATH_MAX, "%s%s", new_root[1] ? new_root : "",
                                   path + strlen(old_root)) < PATH_MAX;
}

static bool parent_exists(const char *path) {
    char copy[PATH_MAX];
    snprintf(copy, sizeof copy, "%s", path);
    return path_is_folder(dirname(copy));
}

static double modified_at(const char *path) {
    struct stat status;
    return stat(path, &status) == 0
               ? (double)status.st_mtim.tv_sec + 1e-9 * (double)status.st_mtim.tv_nsec
               : 0;
}

static bool has_moved(Context *context, const Spec *spec, const char *stated, const char *moved) {
    if (!path_exists(stated)) // it may also be the start of several files' names
        return path_exists(moved) || (parent_exists(moved) && !parent_exists(stated));
    if (!path_exists(moved) || paths_are_one_file(stated, moved))
        return false;
    // The old place may have been filled again after the move.
    const bool refilled = path_exists(spec->source) &&
                          modified_at(stated) > modified_at(spec->source) &&
                          modified_at(stated) > modified_at(moved);
    context_note(context, "%s was moved or copied; it takes %s, not %s", spec->source,
                 refilled ? moved : stated, refilled ? stated : moved);
    return refilled;
}

void spec_follow_move(Context *context, Spec *spec, const char *written_in, const char *folder) {
    char here[PATH_MAX], moved[PATH_MAX];
    if (!*written_in || !realpath(folder, here))
        return;
    SpecPath paths[MAX_SPEC_PATHS];
    const int count = spec_paths(spec, paths);
    for (const SpecPath *own = paths; own < paths + count; own++)
        if (*own->path == '/' && translate(own->path, written_in, here, moved) && is_utf8(moved) &&
            has_moved(context, spec, own->path, moved))
            snprintf(own->path, PATH_MAX, "%s", moved);
}
