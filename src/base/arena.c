#include "base/arena.h"

#include <stdarg.h>
#include <stdckdint.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { VECTOR_ALIGNMENT = 64, HUGE_PAGE = 2 << 20 };

struct Holding {
    Holding *older;
    void *resource;
    void (*release)(void *);
};

void *arena_adopt(Arena *arena, void *resource, void (*release)(void *)) {
    Holding *holding = resource ? malloc(sizeof *holding) : nullptr;
    if (!holding) {
        if (resource)
            release(resource);
        context_set_error(arena->context, STATUS_FAILURE, "out of memory");
        return nullptr;
    }
    *holding = (Holding){.older = arena->newest, .resource = resource, .release = release};
    arena->newest = holding;
    return resource;
}

typedef struct {
    void *start;
    size_t bytes;
} Mapping;

static void unmap(void *mapping) {
    munmap(((Mapping *)mapping)->start, ((Mapping *)mapping)->bytes);
}

// The kernel clears these pages as they are first touched, and so on whichever threads use them.
static void *allocate_pages(Arena *arena, size_t bytes) {
    Mapping *mapping = NEW(arena, Mapping, 1);
    TRY(mapping);
    mapping->bytes = bytes + HUGE_PAGE;
    mapping->start =
        mmap(nullptr, mapping->bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    TRY(arena_adopt(arena, mapping->start == MAP_FAILED ? nullptr : mapping, unmap));
    char *aligned = (char *)mapping->start + -(uintptr_t)mapping->start % HUGE_PAGE;
    madvise(aligned, bytes,
            MADV_HUGEPAGE); // fields are read across their rows, which small pages punish
    return aligned;
}

void *arena_allocate(Arena *arena, size_t count, size_t size) {
    size_t bytes = 0;
    void *memory = nullptr;
    if (ckd_mul(&bytes, count, size) || bytes > PTRDIFF_MAX)
        return arena_adopt(arena, nullptr, free);
    if (bytes >= HUGE_PAGE)
        return allocate_pages(arena, bytes);
    const bool allocated = posix_memalign(&memory, VECTOR_ALIGNMENT, bytes ? bytes : 1) == 0;
    return arena_adopt(arena, allocated ? memset(memory, 0, bytes) : nullptr, free);
}

char *arena_format(Arena *arena, const char *format, ...) {
    char *text = nullptr;
    va_list arguments;
    va_start(arguments, format);
    const int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    return arena_adopt(arena, length < 0 ? nullptr : text, free);
}

void arena_release(Arena *arena) {
    while (arena->newest) {
        Holding *holding = arena->newest;
        arena->newest = holding->older;
        holding->release(holding->resource);
        free(holding);
    }
}
