#include "run/own_files.h"

#include "run/folder.h"
#include "run/unlisted_files.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

static const char LIST_FILE[] = ".optonn-files.json";
enum { LIST_FORMAT = 1 };

typedef struct {
    Arena *arena;
    const char *folder;
    json_t *checksums; // an array for each name, since a file is listed before it is replaced
} List;

static bool checksum_in(Context *context, const char *folder, const char *name,
                        uint32_t *checksum) {
    SCOPED_ARENA(scratch, context);
    const char *path = path_in(&scratch, folder, name);
    *checksum = 0;
    TRY(path);
    TRY(file_check_replaceable(context, path));
    return file_checksum(context, path, checksum);
}

static bool lists(const List *list, const char *name, uint32_t checksum) {
    size_t index;
    const json_t *listed;
    json_array_foreach(json_object_get(list->checksums, name), index, listed) {
        if (json_integer_value(listed) == checksum)
            return true;
    }
    return false;
}

static bool is_own(const List *list, const char *name) {
    uint32_t checksum;
    return checksum_in(&(Context){}, list->folder, name, &checksum) && lists(list, name, checksum);
}

// Lists `name` as it is in the folder `source`.
static bool add_name(const List *list, const char *source, const char *name) {
    uint32_t checksum;
    TRY(checksum_in(list->arena->context, source, name, &checksum));
    if (!json_object_get(list->checksums, name))
        json_object_set_new(list->checksums, name, json_array());
    if (!lists(list, name, checksum))
        json_array_append_new(json_object_get(list->checksums, name), json_integer(checksum));
    return true;
}

// Drops what is gone or has changed.
static bool list_read(Arena *arena, const char *folder, List *list) {
    *list = (List){.arena = arena, .folder = folder, .checksums = json_hold(arena, json_object())};
    const char *path = path_in(arena, folder, LIST_FILE), *name;
    TRY(path && list->checksums);
    const json_t *stored = json_read(arena, path);
    if (json_number_at(stored, "format") > LIST_FORMAT)
        return REFUSE(arena->context, "%s needs a newer optonn", path);
    const List old = {.folder = folder, .checksums = json_object_get(stored, "files")};
    const json_t *value;
    json_object_foreach(old.checksums, name, value) {
        TRY(!is_own(&old, name) || add_name(list, folder, name));
    }
    if (old.checksums)
        return true;
    const json_t *recognised = unlisted_files(arena, folder);
    size_t index;
    TRY(recognised);
    json_array_foreach(recognised, index, value) {
        TRY(add_name(list, folder, json_string_value(value)) ||
            arena->context->status == STATUS_BAD_INPUT);
    }
    return true;
}

static bool list_write(const List *list) {
    const char *path = path_in(list->arena, list->folder, LIST_FILE);
    const json_t *content = json_hold(
        list->arena, json_pack("{s:i, s:O}", "format", LIST_FORMAT, "files", list->checksums));
    TRY(path && content);
    return json_write(list->arena->context, path, content);
}

// The names, within `folder`, of what is at those places.
static json_t *names_at(Arena *arena, const char *folder, const char *const *places) {
    json_t *names = json_hold(arena, json_array());
    TRY(names);
    for (; folder && *places; places++) {
        const char *path = path_in(arena, folder, *places);
        Listing files = {};
        TRY(path);
        if (path_is_folder(path))
            TRY(folder_list(arena, path, &files));
        else if (path_exists(path))
            json_array_append_new(names, json_string(*places));
        for (int i = 0; i < files.count; i++)
            json_array_append_new(names, json_string(files.paths[i] + strlen(folder) + 1));
    }
    return names;
}

// Whether the draft's file may take its place.
static bool check_free(const List *list, const char *draft, const char *name) {
    SCOPED_ARENA(scratch, list->arena->context);
    const char *source = path_in(&scratch, draft, name);
    const char *target = path_in(&scratch, list->folder, name);
    TRY(source && target);
    const char *parent = path_parent(&scratch, target);
    TRY(parent);
    TRY(folder_create(scratch.context, parent));
    TRY(file_check_replaceable(scratch.context, target));
    return !path_exists(target) || is_own(list, name) || files_are_equal(source, target) ||
           REFUSE(scratch.context, "cannot write %s: it was added or edited by hand; move it",
                  target);
}

static bool copy_files(const List *list, const char *draft, const char *const *places,
                       Clash clash) {
    Arena *arena = list->arena;
    Context *context = arena->context;
    const json_t *names = names_at(arena, draft, places);
    json_t *free_names = json_hold(arena, json_array()), *name;
    size_t index;
    TRY(names && free_names);
    json_array_foreach(names, index, name) {
        if (check_free(list, draft, json_string_value(name))) {
            TRY(add_name(list, draft, json_string_value(name)));
            json_array_append(free_names, name);
            continue;
        }
        TRY(clash == USERS_FILE_STAYS && context->status == STATUS_BAD_INPUT);
        context_note(context, "%s", context->message);
    }
    TRY(list_write(list));
    json_array_foreach(free_names, index, name) {
        const char *source = path_in(arena, draft, json_string_value(name));
        const char *target = path_in(arena, list->folder, json_string_value(name));
        TRY(source && target);
        TRY(file_copy(context, source, target));
    }
    return true;
}

static bool remove_stale(const List *list, const char *draft, const char *const *places) {
    const json_t *names = names_at(list->arena, list->folder, places), *value;
    size_t index;
    TRY(names);
    json_array_foreach(names, index, value) {
        const char *name = json_string_value(value);
        const char *path = path_in(list->arena, list->folder, name);
        TRY(path);
        if (!(draft && folder_holds(draft, name)) && is_own(list, name) && unlink(path) != 0)
            return FAIL(list->arena->context, "cannot remove %s: %s", path, strerror(errno));
    }
    for (; *places; places++) {
        const char *path = path_in(list->arena, list->folder, *places);
        TRY(path);
        rmdir(path); // only if it is empty
    }
    return true;
}

bool own_files_replace(Context *context, const char *folder, const char *draft,
                       const char *const *places, Clash clash) {
    SCOPED_ARENA(scratch, context);
    List list;
    TRY(list_read(&scratch, folder, &list));
    TRY(copy_files(&list, draft, places, clash));
    return remove_stale(&list, draft, places);
}

bool own_files_add(Context *context, const char *folder, const char *const *names) {
    SCOPED_ARENA(scratch, context);
    List list;
    TRY(list_read(&scratch, folder, &list));
    for (; *names; names++)
        TRY(add_name(&list, folder, *names));
    return list_write(&list);
}

void own_files_forget(const char *folder) {
    char path[PATH_MAX];
    if (snprintf(path, sizeof path, "%s/%s", folder, LIST_FILE) < PATH_MAX)
        unlink(path);
}
