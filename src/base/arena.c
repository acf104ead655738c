#include "base/arena.h"

#include "base/paged_file.h"
#include "base/text.h"

#include <stdlib.h>
#include <string.h>

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#else
#define ASAN_POISON_MEMORY_REGION(start, size) ((void)(start), (void)(size))
#endif

/* Blocks begin at a multiple of this many bytes, a cache line and the widest vector. */
enum { ALIGNMENT = 64 };

struct arena_entry {
    struct arena_entry *older;
    void (*release)(void *);
    void *resource;
};

static struct arena_entry *add_entry(struct arena *arena, size_t payload) {
    /* calloc leaves large blocks untouched, so unused capacity costs no memory. */
    struct arena_entry *entry = calloc(1, sizeof *entry + payload);
    if (!entry) {
        arena->failed = true;
        return NULL;
    }
    entry->older = arena->newest;
    arena->newest = entry;
    return entry;
}

void *arena_alloc(struct arena *arena, size_t count, size_t size) {
    if (size != 0 && count > SIZE_MAX / 2 / size) {
        arena->failed = true;
        return NULL;
    }
    void *paged = arena->pages ? paged_file_take(arena->pages, count * size) : NULL;
    if (paged) {
        return paged;
    }
    /* One ALIGNMENT to align, and one because OpenBLAS kernels read a little past a vector. */
    size_t bytes = count * size, slack = 2 * (size_t)ALIGNMENT;
    struct arena_entry *entry = add_entry(arena, bytes + slack);
    if (!entry) {
        return NULL;
    }
    char *payload = (char *)(entry + 1);
    size_t skipped = -(uintptr_t)payload % ALIGNMENT;
    ASAN_POISON_MEMORY_REGION(payload, skipped);
    ASAN_POISON_MEMORY_REGION(payload + skipped + bytes, slack - skipped);
    return payload + skipped;
}

void *arena_copy(struct arena *arena, const void *items, size_t count, size_t size) {
    void *copy = arena_alloc(arena, count, size);
    if (copy && count > 0) {
        memcpy(copy, items, count * size);
    }
    return copy;
}

char *arena_format(struct arena *arena, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    size_t size = format_list(NULL, 0, format, arguments) + 1;
    va_end(arguments);
    char *text = NEW(arena, char, size);
    if (text) {
        va_start(arguments, format);
        format_list(text, size, format, arguments);
        va_end(arguments);
    }
    return text;
}

bool arena_own(struct arena *arena, void (*release)(void *), void *resource) {
    struct arena_entry *entry = add_entry(arena, 0);
    if (!entry) {
        release(resource);
        return false;
    }
    entry->release = release;
    entry->resource = resource;
    return true;
}

static void close_paged_file(void *pages) {
    paged_file_close(pages);
}

void arena_use_file(struct arena *arena, const char *folder) {
    struct paged_file *pages = paged_file_open(folder);
    if (pages && arena_own(arena, close_paged_file, pages)) {
        arena->pages = pages;
    }
}

void arena_release(struct arena *arena) {
    while (arena->newest) {
        struct arena_entry *entry = arena->newest;
        arena->newest = entry->older;
        if (entry->release) {
            entry->release(entry->resource);
        }
        free(entry);
    }
    *arena = (struct arena){0};
}
