// Owns memory and other resources, so that a function can return from any line without leaking.
#ifndef ONN_BASE_ARENA_H
#define ONN_BASE_ARENA_H

#include "base/context.h"

#include <stddef.h>

typedef struct Holding Holding;

typedef struct {
    Context *context;
    Holding *newest;
} Arena;

// An arena that is released when it goes out of scope.
#define SCOPED_ARENA(name, owner) [[gnu::cleanup(arena_release)]] Arena name = {.context = (owner)}
// Zeroed, and aligned for any vector type.
#define NEW(arena, type, count) ((type *)arena_allocate(arena, count, sizeof(type)))

[[nodiscard]] void *arena_allocate(Arena *arena, size_t count, size_t size);
[[nodiscard]] char *arena_format(Arena *arena, const char *format, ...) PRINTF_LIKE(2);
// Takes over a resource and returns it. nullptr stands for an allocation that failed.
[[nodiscard]] void *arena_adopt(Arena *arena, void *resource, void (*release)(void *));
// Releases everything, newest first. The arena can be used again.
void arena_release(Arena *arena);

#endif
