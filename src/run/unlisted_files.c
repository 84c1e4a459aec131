#include "run/unlisted_files.h"

#include "run/folder.h"

#include <string.h>

// Anything that cannot be read is left to the user, so failures here are not passed on.

static void add_pictures(Arena *arena, const char *owner, int count, json_t *names) {
    const char *stem = file_name_for(arena, owner);
    for (int mask = 0; stem && mask < count; mask++)
        json_array_append_new(names, json_sprintf("%s/%s.%d.png", PICTURES_FOLDER, stem, mask));
}

static void find_pictures(Arena *arena, const char *folder, json_t *names) {
    const char *path = path_in(arena, folder, SPEC_FILE);
    Spec *spec = NEW(arena, Spec, 1);
    if (!path || !spec || !spec_read(arena->context, path, spec) ||
        spec->family != FAMILY_DIFFRACTIVE)
        return;
    add_pictures(arena, "shared", spec->layers.shared, names);
    for (int task = 0; task < spec->task_count; task++)
        add_pictures(arena, spec->tasks[task].name, spec->layers.per_task, names);
}

static Listing files_at(Arena *arena, const char *folder, const char *place) {
    const char *path = path_in(arena, folder, place);
    Listing files;
    return path && folder_list(arena, path, &files) ? files : (Listing){};
}

static void add_with_extensions(const char *place, const char *path, const char *const *extensions,
                                json_t *names) {
    const char *name = path_name(path);
    const int stem = (int)(strrchr(name, '.') - name);
    for (; *extensions; extensions++)
        json_array_append_new(names, json_sprintf("%s/%.*s.%s", place, stem, name, *extensions));
}

static bool contains(Bytes whole, const void *part, size_t size) {
    return size > 0 && memmem(whole.data, whole.size, part, size);
}

// The page holds each of its figures. Only those of masks and light were saved as PNG too.
static void find_report(Arena *arena, const char *folder, json_t *names) {
    static const char REMARK[] = "Each figure is also in the folder report/";
    const char *path = path_in(arena, folder, REPORT_FILE);
    Bytes page, figure;
    if (!path || !file_map(arena, path, &page) || !contains(page, REMARK, strlen(REMARK)))
        return;
    json_array_append_new(names, json_string(REPORT_FILE));
    const Listing files = files_at(arena, folder, REPORT_FOLDER);
    for (char **file = files.paths; file < files.paths + files.count; file++) {
        if (!path_ends_with(*file, ".svg") || !file_map(arena, *file, &figure) ||
            !contains(page, figure.data, figure.size))
            continue;
        add_with_extensions(REPORT_FOLDER, *file, NAME_LIST("svg", "csv"), names);
        if (strstr(path_name(*file), "mask.") || strstr(path_name(*file), "light."))
            add_with_extensions(REPORT_FOLDER, *file, NAME_LIST("png"), names);
    }
}

static void find_sweeps(Arena *arena, const char *folder, json_t *names) {
    const Listing files = files_at(arena, folder, SWEEPS_FOLDER);
    for (int i = 0; i < files.count; i++)
        if (name_has_checksum(files.paths[i], "*", ".json") &&
            json_object_get(json_read(arena, files.paths[i]), "tensors_crc32"))
            add_with_extensions(SWEEPS_FOLDER, files.paths[i], NAME_LIST("json", "csv", "svg"),
                                names);
}

json_t *unlisted_files(Arena *arena, const char *folder) {
    SCOPED_ARENA(quiet, &(Context){});
    json_t *names = json_hold(arena, json_array());
    if (names && folder_holds(folder, RECORD_FILE)) {
        find_pictures(&quiet, folder, names);
        find_report(&quiet, folder, names);
        find_sweeps(&quiet, folder, names);
    }
    return names;
}
