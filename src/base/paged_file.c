#include "base/paged_file.h"

#include "base/text.h"
#include "base/vector.h"

#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    CHUNK_BYTES = 8 << 20, /* The file grows by multiples of this. */
    ALIGNMENT = 64         /* Blocks begin at a multiple of this many bytes. */
};

struct chunk {
    char *start;
    size_t bytes;
};

struct paged_file {
    int file;
    off_t length;
    struct vector chunks;
    char *next; /* This much of the last chunk is still free. */
    size_t room;
};

struct paged_file *paged_file_open(const char *folder) {
    char path[PATH_MAX];
    format_into(path, sizeof path, "%s/.paged-XXXXXX", folder);
    struct paged_file *pages = calloc(1, sizeof *pages);
    int file = pages ? mkostemp(path, O_CLOEXEC) : -1;
    if (file < 0) {
        free(pages);
        return NULL;
    }
    unlink(path);
    pages->file = file;
    return pages;
}

void paged_file_close(struct paged_file *pages) {
    const struct chunk *chunk = pages->chunks.items;
    for (int i = 0; i < pages->chunks.count; i++) {
        munmap(chunk[i].start, chunk[i].bytes);
    }
    vector_release(&pages->chunks);
    close(pages->file);
    free(pages);
}

/* The space is reserved first, because writing to a hole of a full disk would end the process. */
static bool grow(struct paged_file *pages, size_t needed) {
    struct chunk chunk = {.bytes = (needed / CHUNK_BYTES + 1) * CHUNK_BYTES};
    if (posix_fallocate(pages->file, pages->length, (off_t)chunk.bytes) != 0) {
        return false;
    }
    chunk.start =
        mmap(NULL, chunk.bytes, PROT_READ | PROT_WRITE, MAP_SHARED, pages->file, pages->length);
    if (chunk.start == MAP_FAILED) {
        return false;
    }
    vector_append(&pages->chunks, &chunk, sizeof chunk);
    if (pages->chunks.failed) {
        munmap(chunk.start, chunk.bytes);
        return false;
    }
    pages->length += (off_t)chunk.bytes;
    pages->next = chunk.start;
    pages->room = chunk.bytes;
    return true;
}

void *paged_file_take(struct paged_file *pages, size_t bytes) {
    bytes = (bytes / ALIGNMENT + 1) * ALIGNMENT;
    if (bytes > pages->room && !grow(pages, bytes)) {
        return NULL;
    }
    pages->room -= bytes;
    pages->next += bytes;
    return pages->next - bytes;
}

void paged_file_evict(const struct paged_file *pages) {
    const struct chunk *chunk = pages->chunks.items;
    for (int i = 0; i < pages->chunks.count; i++) {
        madvise(chunk[i].start, chunk[i].bytes, MADV_DONTNEED);
    }
}
