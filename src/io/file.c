#include "io/file.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

tyto_status check_readable(tyto_context *context, const char *path, bool *is_folder) {
    struct stat status;
    if (stat(path, &status) != 0 || access(path, R_OK) != 0) {
        return BAD_INPUT(context, "%s: %s", path, strerror(errno));
    }
    if (is_folder) {
        *is_folder = S_ISDIR(status.st_mode);
    } else if (S_ISDIR(status.st_mode)) {
        return BAD_INPUT(context, "%s is a folder, not a file", path);
    }
    if (S_ISREG(status.st_mode) && status.st_size == 0) {
        return BAD_INPUT(context, "%s is empty", path);
    }
    return TYTO_OK;
}

tyto_status read_file(tyto_context *context, struct arena *arena, const char *path, size_t limit,
                      char **bytes, size_t *size) {
    TRY(check_readable(context, path, NULL));
    struct stat status;
    bool sized = stat(path, &status) == 0 && S_ISREG(status.st_mode);
    size_t room = sized && (size_t)status.st_size < limit ? (size_t)status.st_size : limit;
    *bytes = NEW(arena, char, room + 2);
    if (!*bytes) {
        return NO_MEMORY(context);
    }
    FILE *file = fopen(path, "rb");
    if (!file) {
        return BAD_INPUT(context, "%s: %s", path, strerror(errno));
    }
    *size = fread(*bytes, 1, room + 1, file);
    int error = ferror(file) ? errno : 0;
    fclose(file);
    if (error) {
        return BAD_INPUT(context, "%s: %s", path, strerror(error));
    }
    if (*size > limit) {
        return BAD_INPUT(context, "%s is larger than the limit of %zu MB for a file of its kind",
                         path, limit >> 20);
    }
    return TYTO_OK;
}

bool has_extension(const char *path, const char *extension) {
    const char *dot = strrchr(path, '.');
    return dot && strcasecmp(dot + 1, extension) == 0;
}
