#include "io/byte_source.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* A pipe is read this many bytes at a time, the size of Linux's pipe buffer. */
enum { PULL_BYTES = 1 << 16 };
/* A pipe is held in memory for at most this many bytes, which bounds a header. */
enum { MOST_HELD_BYTES = 1 << 24 };

static void close_source(void *resource) {
    struct byte_source *source = resource;
    text_release(&source->held);
    if (source->descriptor != STDIN_FILENO) {
        close(source->descriptor);
    }
}

tyto_status source_open(tyto_context *context, struct arena *arena, const char *path,
                        struct byte_source *source) {
    int descriptor = strcmp(path, "-") == 0 ? STDIN_FILENO : open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0) {
        return BAD_INPUT(context, "%s: %s", path, strerror(errno));
    }
    return source_adopt(context, arena, descriptor, source);
}

tyto_status source_adopt(tyto_context *context, struct arena *arena, int descriptor,
                         struct byte_source *source) {
    struct stat status;
    *source = (struct byte_source){.descriptor = descriptor, .size = -1};
    if (fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode)) {
        source->base = lseek(descriptor, 0, SEEK_CUR);
        source->size = status.st_size > source->base ? status.st_size - source->base : 0;
    }
    return arena_own(arena, close_source, source) ? TYTO_OK : NO_MEMORY(context);
}

static int64_t held_end(const struct byte_source *source) {
    return source->base + (int64_t)source->held.length;
}

/* Takes what the pipe has, and waits only if that is nothing. */
static void pull(struct byte_source *source) {
    char block[PULL_BYTES];
    ssize_t got = read(source->descriptor, block, sizeof block);
    if (got > 0) {
        text_append(&source->held, block, got);
    }
    if (source->held.failed || (got < 0 && errno != EINTR)) {
        source->error = source->held.failed ? ENOMEM : errno;
    }
    source->ended = got == 0 || source->error != 0;
}

int64_t source_reach(struct byte_source *source, int64_t end) {
    while (held_end(source) < end && !source->ended) {
        pull(source);
    }
    return held_end(source) < end ? held_end(source) : end;
}

size_t source_read(struct byte_source *source, int64_t at, void *bytes, size_t count) {
    if (!source_is_pipe(source)) {
        ssize_t got = at < 0 || at >= source->size
                          ? 0
                          : pread(source->descriptor, bytes, count, source->base + at);
        if (got < 0) {
            source->error = errno;
        }
        return got > 0 ? got : 0;
    }
    if (at < source->base || at - source->base > MOST_HELD_BYTES) {
        return 0;
    }
    int64_t got = source_reach(source, at + (int64_t)count) - at;
    if (got <= 0) {
        return 0;
    }
    memcpy(bytes, source->held.data + (at - source->base), got);
    return got;
}

void source_forget(struct byte_source *source, int64_t before) {
    if (!source_is_pipe(source)) {
        return;
    }
    while (held_end(source) < before && !source->ended) {
        source->base = held_end(source);
        source->held.length = 0;
        pull(source);
    }
    int64_t dropped = (before < held_end(source) ? before : held_end(source)) - source->base;
    if (dropped >= PULL_BYTES) {
        source->held.length -= dropped;
        memmove(source->held.data, source->held.data + dropped, source->held.length);
        source->base += dropped;
    }
}
