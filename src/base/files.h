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
bool file_read(Arena *arena, const char *path, double limit, Bytes *bytes);
bool file_write(Context *context, const char *path, FileWriter writer, const void *content);
bool file_write_text(Context *context, const char *path, const char *text);
// What `writer` would put in a file, as a string.
char *text_from_writer(Arena *arena, FileWriter writer, const void *content);

// Any text as one harmless file name: other bytes become %XX.
char *file_name_for(Arena *arena, const char *text);

bool path_exists(const char *path);
bool path_is_folder(const char *path);
// Creates missing parents too.
bool folder_create(Context *context, const char *path);

#endif
