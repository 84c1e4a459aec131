#include "base/files.h"

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

static void close_descriptor(void *descriptor) {
    close(*(int *)descriptor);
}

// Returns the descriptor. Without O_NONBLOCK, opening a named pipe would wait for ever.
static const int *open_regular(Arena *arena, const char *path, struct stat *status) {
    int *descriptor = NEW(arena, int, 1);
    TRY(descriptor);
    TRY((*descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK)) >= 0 ||
        REFUSE(arena->context, "%s: %s", path, strerror(errno)));
    TRY(arena_adopt(arena, descriptor, close_descriptor));
    TRY((fstat(*descriptor, status) == 0 && S_ISREG(status->st_mode)) ||
        REFUSE(arena->context, "%s: not a regular file", path));
    return descriptor;
}

static void unmap(void *mapping) {
    munmap((void *)((Bytes *)mapping)->data, ((Bytes *)mapping)->size);
}

bool file_map(Arena *arena, const char *path, Bytes *bytes) {
    SCOPED_ARENA(scratch, arena->context);
    struct stat status;
    const int *descriptor = open_regular(&scratch, path, &status);
    Bytes *mapping = NEW(arena, Bytes, 1);
    TRY(descriptor && mapping);
    *bytes = (Bytes){.data = (const unsigned char *)""};
    if (status.st_size == 0)
        return true;
    const void *data =
        mmap(nullptr, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, *descriptor, 0);
    if (data == MAP_FAILED)
        return REFUSE(arena->context, "%s: %s", path, strerror(errno));
    *bytes = *mapping = (Bytes){.data = data, .size = (size_t)status.st_size};
    return arena_adopt(arena, mapping, unmap);
}

bool file_read(Arena *arena, const char *path, double limit, Bytes *bytes) {
    Context *context = arena->context;
    SCOPED_ARENA(scratch, context);
    struct stat status;
    const int *descriptor = open_regular(&scratch, path, &status);
    TRY(descriptor);
    if ((double)status.st_size > limit)
        return REFUSE(context, "%s: the file is %.1f MB, past the limit of %.1f MB", path,
                      (double)status.st_size / 1e6, limit / 1e6);
    const size_t size = (size_t)status.st_size;
    unsigned char *data = NEW(arena, unsigned char, size + 1);
    TRY(data);
    *bytes = (Bytes){.data = data};
    for (ssize_t got; (got = read(*descriptor, data + bytes->size, size - bytes->size)) != 0;
         bytes->size += (size_t)got)
        if (got < 0)
            return FAIL(context, "%s: %s", path, strerror(errno));
    return true;
}

bool file_checksum(Context *context, const char *path, uint32_t *checksum) {
    SCOPED_ARENA(scratch, context);
    Bytes bytes;
    TRY(file_map(&scratch, path, &bytes));
    *checksum = (uint32_t)crc32_z(*checksum, bytes.data, bytes.size);
    return true;
}

bool files_are_equal(const char *first, const char *second) {
    SCOPED_ARENA(scratch, &(Context){});
    Bytes one, other;
    TRY(file_map(&scratch, first, &one));
    TRY(file_map(&scratch, second, &other));
    return one.size == other.size && memcmp(one.data, other.data, one.size) == 0;
}

bool file_check_replaceable(Context *context, const char *path) {
    struct stat status;
    return lstat(path, &status) != 0 || S_ISREG(status.st_mode) ||
           REFUSE(context, "cannot write %s: it is %s, not a regular file", path,
                  S_ISLNK(status.st_mode)   ? "a link"
                  : S_ISDIR(status.st_mode) ? "a folder"
                                            : "a pipe or a device");
}

const char OWN_PREFIX[] = ".optonn-";

char *path_partial(Arena *arena, const char *folder, const char *purpose) {
    return arena_format(arena, "%s/%s%s-%08x%08x.partial", folder, OWN_PREFIX, purpose,
                        arc4random(), arc4random());
}

bool file_write(Context *context, const char *path, FileWriter writer, const void *content) {
    SCOPED_ARENA(scratch, context);
    TRY(file_check_replaceable(context, path));
    const char *folder = path_parent(&scratch, path);
    TRY(folder);
    const char *partial = path_partial(&scratch, folder, "file");
    TRY(partial);
    FILE *stream = fopen(partial, "wbxe");
    if (!stream)
        return FAIL(context, "cannot write %s: %s", path, strerror(errno));
    const bool produced = writer(context, stream, content);
    int cause = fflush(stream) != 0 || ferror(stream) || fsync(fileno(stream)) != 0 ? errno : 0;
    if (fclose(stream) != 0 && !cause)
        cause = errno;
    if (produced && !cause && rename(partial, path) != 0)
        cause = errno;
    if (produced && !cause)
        return true;
    unlink(partial);
    return cause ? FAIL(context, "cannot write %s: %s", path, strerror(cause))
                 : BLAME(context, "%s", path);
}

static bool write_text(Context *, FILE *stream, const void *text) {
    fputs(text, stream);
    return true;
}

bool file_write_text(Context *context, const char *path, const char *text) {
    return file_write(context, path, write_text, text);
}

static bool write_bytes(Context *, FILE *stream, const void *content) {
    const Bytes *bytes = content;
    fwrite(bytes->data, 1, bytes->size, stream);
    return true;
}

bool file_copy(Context *context, const char *source, const char *target) {
    SCOPED_ARENA(scratch, context);
    Bytes bytes;
    TRY(file_map(&scratch, source, &bytes));
    return file_write(context, target, write_bytes, &bytes);
}

char *text_from_writer(Arena *arena, FileWriter writer, const void *content) {
    char *text = nullptr;
    size_t size = 0;
    FILE *stream = open_memstream(&text, &size);
    if (!stream)
        return arena_adopt(arena, nullptr, free);
    const bool produced = writer(arena->context, stream, content);
    fclose(stream);
    return arena_adopt(arena, text, free) && produced ? text : nullptr;
}

char *file_name_for(Arena *arena, const char *text) {
    char *name = NEW(arena, char, 3 * strlen(text) + 1), *end = name;
    TRY(name);
    for (const unsigned char *byte = (const unsigned char *)text; *byte; byte++)
        if (isalnum(*byte) || (end > name && strchr("._-", *byte)))
            *end++ = (char)*byte;
        else
            end += snprintf(end, 4, "%%%02X", *byte);
    return name;
}

bool path_exists(const char *path) {
    return access(path, F_OK) == 0;
}

bool path_is_taken(const char *path) {
    struct stat status;
    return lstat(path, &status) == 0;
}

bool path_is_folder(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

bool paths_are_one_file(const char *first, const char *second) {
    struct stat one, other;
    return stat(first, &one) == 0 && stat(second, &other) == 0 && one.st_dev == other.st_dev &&
           one.st_ino == other.st_ino;
}

const char *path_parent(Arena *arena, const char *path) {
    char *copy = arena_format(arena, "%s", path);
    return copy ? dirname(copy) : nullptr;
}

char *path_absolute(Arena *arena, const char *path) {
    char *resolved = realpath(path, nullptr);
    if (resolved)
        return arena_adopt(arena, resolved, free);
    TRY((errno == ENOENT && *path && strcmp(path, ".") != 0) ||
        REFUSE(arena->context, "'%s': %s", path, strerror(errno)));
    const char *folder = path_parent(arena, path);
    char *name = arena_format(arena, "%s", path);
    TRY(folder && name);
    const char *parent = path_absolute(arena, folder);
    TRY(parent);
    return arena_format(arena, "%s/%s", parent[1] ? parent : "", basename(name));
}

bool folder_create(Context *context, const char *path) {
    SCOPED_ARENA(scratch, context);
    char *prefix = arena_format(&scratch, "%s/", path);
    TRY(prefix);
    for (char *slash = strchr(prefix + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        if (mkdir(prefix, 0777) != 0 && errno != EEXIST)
            return FAIL(context, "cannot create %s: %s", prefix, strerror(errno));
        *slash = '/';
    }
    return path_is_folder(path) || REFUSE(context, "'%s' is not a folder", path);
}

const char *path_name(const char *path) {
    return strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
}

bool path_ends_with(const char *path, const char *ending) {
    return strlen(path) >= strlen(ending) &&
           strcasecmp(path + strlen(path) - strlen(ending), ending) == 0;
}

static int is_visible(const struct dirent *entry) {
    return entry->d_name[0] != '.' && strcmp(entry->d_name, "__MACOSX") != 0;
}

static int is_child(const struct dirent *entry) {
    return strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0;
}

static bool list_entries(Arena *arena, const char *path, int (*wanted)(const struct dirent *),
                         Listing *listing) {
    struct dirent **entries;
    const int count = scandir(path, &entries, wanted, versionsort);
    if (count < 0)
        return REFUSE(arena->context, "%s: %s", path, strerror(errno));
    *listing = (Listing){.count = count, .paths = NEW(arena, char *, count)};
    bool whole = listing->paths;
    for (int i = 0; i < count; i++) {
        whole =
            whole && (listing->paths[i] = arena_format(arena, "%s/%s", path, entries[i]->d_name));
        free(entries[i]);
    }
    free(entries);
    return whole;
}

bool folder_list(Arena *arena, const char *path, Listing *listing) {
    return list_entries(arena, path, is_visible, listing);
}

bool folder_list_all(Arena *arena, const char *path, Listing *listing) {
    return list_entries(arena, path, is_child, listing);
}
