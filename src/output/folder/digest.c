#include "output/folder/digest.h"

#include "io/folder.h"
#include "io/measurement.h"

#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>
#include <xxhash.h>

/* Stored digests depend on these. */
enum { BLOCK_BYTES = 1 << 16, MOST_BLOCKS = 1024, SAMPLED_BLOCKS = 128 };

uint64_t digest_bytes(uint64_t earlier, const void *bytes, size_t size) {
    return XXH3_64bits_withSeed(bytes, size, earlier);
}

uint64_t digest_text(uint64_t earlier, const char *text) {
    return digest_bytes(earlier, text, text ? strlen(text) : 0);
}

bool digest_file(const char *path, uint64_t *digest) {
    int file = open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (file < 0) {
        return false;
    }
    struct stat status;
    ssize_t got = -1;
    *digest = 0;
    if (fstat(file, &status) == 0 && S_ISREG(status.st_mode)) {
        static char hole[BLOCK_BYTES];
        char block[BLOCK_BYTES];
        off_t at = 0, data = 0;
        do {
            /* A hole is not read, since that would fill pages with its zeros. */
            if (data < at) {
                data = lseek(file, at, SEEK_DATA);
            }
            bool is_hole = data >= at + BLOCK_BYTES;
            got = is_hole ? BLOCK_BYTES : pread(file, block, sizeof block, at);
            if (got > 0) {
                *digest = digest_bytes(*digest, is_hole ? hole : block, got);
            }
            at += got;
        } while (got > 0);
    }
    close(file);
    return got == 0;
}

uint64_t digest_content(uint64_t earlier, const char *path) {
    int file = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (file < 0) {
        return earlier;
    }
    struct stat status;
    if (fstat(file, &status) == 0 && S_ISREG(status.st_mode)) {
        off_t step = BLOCK_BYTES;
        if (status.st_size > (off_t)MOST_BLOCKS * BLOCK_BYTES) {
            const int64_t facts[] = {status.st_size, status.st_mtim.tv_sec, status.st_mtim.tv_nsec};
            earlier = digest_bytes(earlier, facts, sizeof facts);
            step = status.st_size / SAMPLED_BLOCKS;
        }
        char block[BLOCK_BYTES];
        ssize_t got = 0;
        for (off_t at = 0; (got = pread(file, block, sizeof block, at)) > 0; at += step) {
            earlier = digest_bytes(earlier, block, got);
        }
    }
    close(file);
    return earlier;
}

uint64_t digest_audio_folder(tyto_context *context, uint64_t earlier, const char *folder,
                             int depth) {
    struct arena arena = {0};
    struct path_list files;
    /* Whoever reads the folder reports what is wrong with it. */
    if (list_folder(context, &arena, folder, LIST_AUDIO, depth, &files) == TYTO_OK) {
        for (int i = 0; i < files.count; i++) {
            earlier = digest_text(earlier, files.path[i] + strlen(folder));
            earlier = digest_content(earlier, files.path[i]);
        }
    }
    arena_release(&arena);
    return earlier;
}

static uint64_t digest_place(uint64_t earlier, const tyto_input *input) {
    size_t channels = max_int(input->channels, 0);
    if (is_stream(input)) {
        struct timespec now;
        clock_gettime(CLOCK_REALTIME, &now);
        const int64_t moment[] = {now.tv_sec, now.tv_nsec, getpid()};
        return digest_bytes(earlier, moment, sizeof moment);
    }
    if (input->matrices) {
        size_t values = 2 * channels * channels * max_int(input->bins, 0);
        return digest_bytes(earlier, input->matrices, values * sizeof(double));
    }
    if (input->samples) {
        size_t values = input->frames > 0 ? input->frames * channels : 0;
        return digest_bytes(earlier, input->samples, values * sizeof(float));
    }
    char whole[PATH_MAX];
    return digest_text(earlier, input->path && realpath(input->path, whole) ? whole : input->path);
}

static void add_one(tyto_context *context, struct origin *origin, const tyto_input *input) {
    origin->place = digest_place(origin->place, input);
    if (!input->path || is_in_memory(input) || is_stream(input)) {
        return;
    }
    origin->content = is_folder(input->path)
                          ? digest_audio_folder(context, origin->content, input->path, 0)
                          : digest_content(origin->content, input->path);
}

void add_to_origin(tyto_context *context, struct origin *origin, const tyto_input *input) {
    if (input->variable) {
        origin->place = digest_text(origin->place, input->variable);
    }
    if (is_in_memory(input) || input->part_count < 1) {
        add_one(context, origin, input);
        return;
    }
    for (int i = 0; i < input->part_count; i++) {
        add_one(context, origin, &(tyto_input){.path = input->parts[i]});
    }
}
