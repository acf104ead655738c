#include "base/spool.h"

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

struct spool {
    int file;
    off_t length;
    struct vector chunks;
    char *next; /* This much of the last chunk is still free. */
    size_t room;
};

struct spool *spool_open(const char *folder) {
    char path[PATH_MAX];
    format_into(path, sizeof path, "%s/.spool-XXXXXX", folder);
    struct spool *spool = calloc(1, sizeof *spool);
    int file = spool ? mkostemp(path, O_CLOEXEC) : -1;
    if (file < 0) {
        free(spool);
        return NULL;
    }
    unlink(path);
    spool->file = file;
    return spool;
}

void spool_close(struct spool *spool) {
    const struct chunk *chunk = spool->chunks.items;
    for (int i = 0; i < spool->chunks.count; i++) {
        munmap(chunk[i].start, chunk[i].bytes);
    }
    vector_release(&spool->chunks);
    close(spool->file);
    free(spool);
}

/* The space is reserved first, because writing to a hole of a full disk would end the process. */
static bool grow(struct spool *spool, size_t needed) {
    struct chunk chunk = {.bytes = (needed / CHUNK_BYTES + 1) * CHUNK_BYTES};
    if (posix_fallocate(spool->file, spool->length, (off_t)chunk.bytes) != 0) {
        return false;
    }
    chunk.start =
        mmap(NULL, chunk.bytes, PROT_READ | PROT_WRITE, MAP_SHARED, spool->file, spool->length);
    if (chunk.start == MAP_FAILED) {
        return false;
    }
    vector_append(&spool->chunks, &chunk, sizeof chunk);
    if (spool->chunks.failed) {
        munmap(chunk.start, chunk.bytes);
        return false;
    }
    spool->length += (off_t)chunk.bytes;
    spool->next = chunk.start;
    spool->room = chunk.bytes;
    return true;
}

void *spool_take(struct spool *spool, size_t bytes) {
    bytes = (bytes / ALIGNMENT + 1) * ALIGNMENT;
    if (bytes > spool->room && !grow(spool, bytes)) {
        return NULL;
    }
    spool->room -= bytes;
    spool->next += bytes;
    return spool->next - bytes;
}

void spool_evict(const struct spool *spool) {
    const struct chunk *chunk = spool->chunks.items;
    for (int i = 0; i < spool->chunks.count; i++) {
        madvise(chunk[i].start, chunk[i].bytes, MADV_DONTNEED);
    }
}
