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
// Adds the file's bytes to a CRC-32.
[[nodiscard]] bool file_checksum(Context *context, const char *path, uint32_t *checksum);
// False if either cannot be read.
bool files_are_equal(const char *first, const char *second);

// Refuses a link, folder, pipe or device, as `file_write` does.
[[nodiscard]] bool file_check_replaceable(Context *context, const char *path);
[[nodiscard]] bool file_write(Context *context, const char *path, FileWriter writer,
                              const void *content);
[[nodiscard]] bool file_write_text(Context *context, const char *path, const char *text);
[[nodiscard]] bool file_copy(Context *context, const char *source, const char *target);
// What `writer` would put in a file, as a string.
[[nodiscard]] char *text_from_writer(Arena *arena, FileWriter writer, const void *content);

// Any text as one harmless file name: other bytes become %XX.
[[nodiscard]] char *file_name_for(Arena *arena, const char *text);

bool path_exists(const char *path);
// Also by a link that leads nowhere.
bool path_is_taken(const char *path);
bool path_is_folder(const char *path);
// Through links, and however each is spelt. False if either is missing.
bool paths_are_one_file(const char *first, const char *second);
// Without links or dots, even if its last parts don't exist yet.
[[nodiscard]] char *path_absolute(Arena *arena, const char *path);
[[nodiscard]] const char *path_parent(Arena *arena, const char *path);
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
// With the hidden ones.
[[nodiscard]] bool folder_list_all(Arena *arena, const char *path, Listing *listing);
// Creates missing parents too.
[[nodiscard]] bool folder_create(Context *context, const char *path);

// Starts the name of each hidden file that optonn makes for itself.
extern const char OWN_PREFIX[];
// An unused name in `folder`, for work in progress: ".optonn-<purpose>-<random>.partial".
[[nodiscard]] char *path_partial(Arena *arena, const char *folder, const char *purpose);

#endif
