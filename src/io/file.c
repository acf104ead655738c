#include "io/file.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

struct staged_file {
    struct staged_file *older;
    char *path, *temporary;
};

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

static tyto_status cannot_write(const struct output *output, const char *path) {
    return FAIL(output->context, TYTO_CANNOT_WRITE, "cannot write %s: %s", path, strerror(errno));
}

tyto_status output_make_folder(const struct output *output) {
    if (output->folder[0] == '\0') {
        return BAD_ARGUMENT(output->context, "the output folder has an empty name");
    }
    char *path = arena_format(output->arena, "%s/", output->folder);
    if (!path) {
        return NO_MEMORY(output->context);
    }
    for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        if (mkdir(path, 0777) != 0 && errno != EEXIST) {
            return cannot_write(output, path);
        }
        *slash = '/';
    }
    return access(path, W_OK) == 0 ? TYTO_OK : cannot_write(output, output->folder);
}

static bool is_input(const struct output *output, const char *path) {
    struct stat target, input;
    for (int i = 0; i < output->input_count && stat(path, &target) == 0; i++) {
        if (output->inputs[i] && stat(output->inputs[i], &input) == 0 &&
            input.st_dev == target.st_dev && input.st_ino == target.st_ino) {
            return true;
        }
    }
    return false;
}

static char *path_of(const struct output *output, const char *name) {
    const char *folder = output->folder ? output->folder : "";
    return arena_format(output->arena, "%s%s%s", folder, output->folder ? "/" : "", name);
}

static void remove_temporary(void *resource) {
    const struct staged_file *file = resource;
    unlink(file->temporary);
}

tyto_status output_stage(struct output *output, const char *name, const char **temporary) {
    struct staged_file *file = NEW(output->arena, struct staged_file, 1);
    char *path = path_of(output, name);
    char *draft = path ? arena_format(output->arena, "%s.%d.part", path, (int)getpid()) : NULL;
    if (!file || !draft) {
        return NO_MEMORY(output->context);
    }
    struct stat existing;
    if (is_input(output, path)) {
        return FAIL(output->context, TYTO_CANNOT_WRITE,
                    "%s is an input, and would be overwritten; choose another output", path);
    }
    if (stat(path, &existing) == 0 && !S_ISREG(existing.st_mode)) {
        return FAIL(output->context, TYTO_CANNOT_WRITE, "%s exists and is not a plain file", path);
    }
    unlink(draft);
    int descriptor = open(draft, O_WRONLY | O_CREAT | O_EXCL, 0666);
    if (descriptor < 0) {
        return cannot_write(output, path);
    }
    close(descriptor);
    *file = (struct staged_file){output->newest, path, draft};
    if (!arena_own(output->arena, remove_temporary, file)) {
        return NO_MEMORY(output->context);
    }
    output->newest = file;
    *temporary = draft;
    return TYTO_OK;
}

tyto_status output_write(struct output *output, const char *name, const void *bytes, size_t size) {
    const char *temporary = NULL;
    TRY(output_stage(output, name, &temporary));
    FILE *file = fopen(temporary, "wb");
    if (!file) {
        return cannot_write(output, output->newest->path);
    }
    bool whole = size == 0 || fwrite(bytes, 1, size, file) == size;
    return fclose(file) == 0 && whole ? TYTO_OK : cannot_write(output, output->newest->path);
}

tyto_status output_write_text(struct output *output, const char *name, struct text *text) {
    tyto_status status = text->failed ? NO_MEMORY(output->context)
                                      : output_write(output, name, text->data, text->length);
    text_release(text);
    return status;
}

static bool reaches_disk(const char *path) {
    int descriptor = open(path, O_RDONLY);
    if (descriptor < 0) {
        return false;
    }
    bool synced = fsync(descriptor) == 0 || errno == EINVAL;
    return close(descriptor) == 0 && synced;
}

/* A draft, NAME.PID.part, that a killed run left behind. */
static bool is_abandoned(const char *name, bool (*is_stale)(const char *name)) {
    char final[NAME_MAX + 1];
    format_into(final, sizeof final, "%s", name);
    if (!has_extension(final, "part")) {
        return false;
    }
    *strrchr(final, '.') = '\0';
    char *dot = strrchr(final, '.'), *end = NULL;
    long process = dot ? strtol(dot + 1, &end, 10) : 0;
    if (process <= 0 || *end != '\0') {
        return false;
    }
    *dot = '\0';
    return is_stale(final) && kill((pid_t)process, 0) != 0 && errno == ESRCH;
}

static tyto_status remove_stale(struct output *output, bool (*is_stale)(const char *name)) {
    DIR *folder = opendir(output->folder);
    if (!folder) {
        return cannot_write(output, output->folder);
    }
    tyto_status status = TYTO_OK;
    for (struct dirent *entry; status == TYTO_OK && (entry = readdir(folder));) {
        if (is_stale(entry->d_name) || is_abandoned(entry->d_name, is_stale)) {
            const char *path = path_of(output, entry->d_name);
            if (!path) {
                status = NO_MEMORY(output->context);
            } else if (!is_input(output, path) && unlink(path) != 0) {
                status = cannot_write(output, path);
            }
        }
    }
    closedir(folder);
    return status;
}

tyto_status output_commit(struct output *output, bool (*is_stale)(const char *name)) {
    for (const struct staged_file *file = output->newest; file; file = file->older) {
        if (!reaches_disk(file->temporary)) {
            return cannot_write(output, file->path);
        }
    }
    if (is_stale) {
        TRY(remove_stale(output, is_stale));
    }
    for (; output->newest; output->newest = output->newest->older) {
        if (rename(output->newest->temporary, output->newest->path) != 0) {
            return cannot_write(output, output->newest->path);
        }
    }
    return TYTO_OK;
}
