#include "base/files.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static void close_stream(void *stream) {
    fclose(stream);
}

bool file_read(Arena *arena, const char *path, double limit, Bytes *bytes) {
    Context *context = arena->context;
    SCOPED_ARENA(scratch, context);
    FILE *stream = fopen(path, "rbe");
    struct stat status;
    if (!stream)
        return REFUSE(context, "%s: %s", path, strerror(errno));
    TRY(arena_adopt(&scratch, stream, close_stream));
    if (fstat(fileno(stream), &status) != 0 || !S_ISREG(status.st_mode))
        return REFUSE(context, "%s: not a regular file", path);
    if ((double)status.st_size > limit)
        return REFUSE(context, "%s: the file is %.1f MB, past the limit of %.1f MB", path,
                      (double)status.st_size / 1e6, limit / 1e6);
    const size_t size = (size_t)status.st_size;
    unsigned char *data = NEW(arena, unsigned char, size + 1);
    TRY(data);
    *bytes = (Bytes){data, fread(data, 1, size, stream)};
    return !ferror(stream) || FAIL(context, "%s: %s", path, strerror(errno));
}

bool file_write(Context *context, const char *path, FileWriter writer, const void *content) {
    SCOPED_ARENA(scratch, context);
    const char *partial = arena_format(&scratch, "%s.%ld.partial", path, (long)gettid());
    TRY(partial);
    FILE *stream = fopen(partial, "wbe");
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

static bool write_text(Context *context, FILE *stream, const void *text) {
    (void)context;
    fputs(text, stream);
    return true;
}

bool file_write_text(Context *context, const char *path, const char *text) {
    return file_write(context, path, write_text, text);
}

char *text_from_writer(Arena *arena, FileWriter writer, const void *content) {
    char *text = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&text, &size);
    if (!stream)
        return arena_adopt(arena, NULL, free);
    const bool produced = writer(arena->context, stream, content);
    fclose(stream);
    return arena_adopt(arena, text, free) && produced ? text : NULL;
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

bool path_is_folder(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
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
