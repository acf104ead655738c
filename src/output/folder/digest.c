#include "output/folder/digest.h"

#include "io/measurement.h"

#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>
#include <xxhash.h>

enum { BLOCK_BYTES = 1 << 16 }; /* stored digests depend on it */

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
        char block[BLOCK_BYTES];
        while ((got = read(file, block, sizeof block)) > 0) {
            *digest = digest_bytes(*digest, block, got);
        }
    }
    close(file);
    return got == 0;
}

uint64_t digest_input(uint64_t earlier, const tyto_input *input) {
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
