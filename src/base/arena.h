/* An arena owns memory and handles, and releases them together, newest first.
 * A failure is sticky, so a run of allocations needs one check of `failed`. */
#ifndef TYTO_BASE_ARENA_H
#define TYTO_BASE_ARENA_H

#include "base/common.h"

struct arena {
    struct arena_entry *newest;
    struct paged_file *pages; /* New blocks come from this, unless it is NULL or full. */
    bool failed;
};

/* Zeroed and aligned for any vector; NULL on failure. */
void *arena_alloc(struct arena *arena, size_t count, size_t size);
void *arena_copy(struct arena *arena, const void *items, size_t count, size_t size);
char *arena_format(struct arena *arena, const char *format, ...) PRINTF_LIKE(2);

/* Has release(resource) called with the arena, or at once if it returns false. */
bool arena_own(struct arena *arena, void (*release)(void *), void *resource);

/* Lets later blocks lie in a file of that folder, if it takes one. */
void arena_use_file(struct arena *arena, const char *folder);

/* Leaves the arena empty and usable. */
void arena_release(struct arena *arena);

#define NEW(arena, type, count) ((type *)arena_alloc(arena, (size_t)(count), sizeof(type)))
#define COPY(arena, items, count) arena_copy(arena, items, (size_t)(count), sizeof *(items))

#endif
