#include "base/drafts.h"

#include <errno.h>
#include <fnmatch.h>
#include <ftw.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static int remove_entry(const char *path, const struct stat *, int, struct FTW *) {
    remove(path);
    return 0;
}

void folder_remove(const char *path) {
    nftw(path, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

void partials_remove(Context *context, const char *folder, const char *purpose) {
    SCOPED_ARENA(scratch, context);
    const char *pattern = arena_format(&scratch, "%s%s-*.partial", OWN_PREFIX, purpose);
    Listing listing;
    if (!pattern || !folder_list_all(&scratch, folder, &listing))
        return;
    for (int i = 0; i < listing.count; i++)
        if (fnmatch(pattern, path_name(listing.paths[i]), 0) == 0)
            folder_remove(listing.paths[i]);
}

static void release_folder(void *path) {
    folder_remove(path);
}

char *folder_scratch(Arena *arena, const char *parent, const char *purpose) {
    char *path = path_partial(arena, parent, purpose);
    TRY(path);
    TRY(folder_create(arena->context, parent));
    TRY(mkdir(path, 0777) == 0 ||
        FAIL(arena->context, "cannot write in %s: %s", parent, strerror(errno)));
    return arena_adopt(arena, path, release_folder);
}

char *folder_draft(Arena *arena, const char *path) {
    const char *parent = path_is_folder(path) ? path : path_parent(arena, path);
    return parent ? folder_scratch(arena, parent, "draft") : nullptr;
}

static bool refuse_taken(Context *context, const char *path) {
    return REFUSE(context, "cannot write '%s': it is in use; give a new or empty folder", path);
}

bool folder_check_free(Context *context, const char *path) {
    SCOPED_ARENA(scratch, context);
    Listing listing;
    if (*path && !path_is_taken(path))
        return true;
    const bool empty = folder_list(&scratch, path, &listing) && listing.count == 0;
    return empty || refuse_taken(context, path);
}

// The JSON file lists or vouches for the others, so it comes last.
static int json_last(const void *first, const void *second) {
    return path_ends_with(*(char *const *)first, ".json") -
           path_ends_with(*(char *const *)second, ".json");
}

// The folder itself stays: it may be a link, a mount point or a shell's working directory.
static bool move_entries(Context *context, const char *draft, const char *folder) {
    SCOPED_ARENA(scratch, context);
    Listing entries;
    TRY(folder_check_free(context, folder));
    TRY(folder_list_all(&scratch, draft, &entries));
    qsort(entries.paths, (size_t)entries.count, sizeof *entries.paths, json_last);
    char **targets = NEW(&scratch, char *, entries.count);
    TRY(targets);
    for (int i = 0; i < entries.count; i++) {
        const char *name = path_name(entries.paths[i]);
        TRY(targets[i] = arena_format(&scratch, "%s/%s", folder, name));
        if (path_is_taken(targets[i]) && strncmp(name, OWN_PREFIX, strlen(OWN_PREFIX)) != 0)
            return refuse_taken(context, folder);
    }
    for (int i = 0; i < entries.count; i++) {
        if (rename(entries.paths[i], targets[i]) == 0)
            continue;
        const int cause = errno;
        while (i-- > 0)
            rename(targets[i], entries.paths[i]);
        return FAIL(context, "cannot write %s: %s", folder, strerror(cause));
    }
    return true;
}

bool folder_publish(Context *context, const char *draft, const char *path) {
    if (path_is_folder(path))
        return move_entries(context, draft, path);
    if (rename(draft, path) == 0)
        return true;
    if (errno == ENOTEMPTY || errno == EEXIST || errno == ENOTDIR || errno == EBUSY)
        return refuse_taken(context, path);
    return FAIL(context, "cannot write %s: %s", path, strerror(errno));
}
