// Whole-file reads, and writes that leave either the old file or the complete new one.
#ifndef ONN_BASE_FILES_H
#define ONN_BASE_FILES_H

#include "base/arena.h"

#include <stdio.h>

typedef struct {
    const unsigned char *data; // followed by a zero byte
    size_t size;
} Bytes;

// Writes content to a stream. The caller detects stream errors.
typedef bool (*FileWriter)(Context *context, FILE *stream, const void *content);

// Refuses a file larger than `limit` bytes.
[[nodiscard]] bool file_read(Arena *arena, const char *path, double limit, Bytes *bytes);
// The same without a copy, a limit or the zero byte, for files that may be very large.
[[nodiscard]] bool file_map(Arena *arena, const char *path, Bytes *bytes);
[[nodiscard]] bool file_write(Context *context, const char *path, FileWriter writer,
                              const void *content);
[[nodiscard]] bool file_write_text(Context *context, const char *path, const char *text);
// What `writer` would put in a file, as a string.
[[nodiscard]] char *text_from_writer(Arena *arena, FileWriter writer, const void *content);

// Any text as one harmless file name: other bytes become %XX.
[[nodiscard]] char *file_name_for(Arena *arena, const char *text);

bool path_exists(const char *path);
bool path_is_folder(const char *path);
// Through links, and however each is spelt. False if either is missing.
bool paths_are_one_file(const char *first, const char *second);
// Without links or dots, even if its last parts don't exist yet.
[[nodiscard]] char *path_absolute(Arena *arena, const char *path);
// After the last slash.
const char *path_name(const char *path);
// Ignores letter case.
bool path_ends_with(const char *path, const char *ending);

// The paths in a folder, sorted, without hidden ones.
typedef struct {
    int count;
    char **paths;
} Listing;

[[nodiscard]] bool folder_list(Arena *arena, const char *path, Listing *listing);
// A new folder beside `path`, which is removed with the arena unless it has been published.
[[nodiscard]] char *folder_draft(Arena *arena, const char *path);
// Moves a draft to `path`, which must be missing or empty.
[[nodiscard]] bool folder_publish(Context *context, const char *draft, const char *path);
// Refuses at once a `path` that `folder_publish` would.
[[nodiscard]] bool folder_check_free(Context *context, const char *path);
// Creates missing parents too.
[[nodiscard]] bool folder_create(Context *context, const char *path);

#endif
