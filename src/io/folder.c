#include "io/folder.h"

#include "base/vector.h"
#include "io/file.h"

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

bool is_folder(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

char *path_stem(struct arena *arena, const char *path) {
    char *copy = arena_format(arena, "%s", path);
    if (!copy) {
        return NULL;
    }
    for (size_t length = strlen(copy); length > 1 && copy[length - 1] == '/'; length--) {
        copy[length - 1] = '\0';
    }
    char *slash = strrchr(copy, '/'), *name = slash ? slash + 1 : copy, *dot = strrchr(name, '.');
    if (dot && dot > name && !is_folder(path)) {
        *dot = '\0';
    }
    return name;
}

static bool is_audio_name(const char *name) {
    static const char *const extensions[] = {"wav",  "wave", "flac", "aif",  "aiff",
                                             "aifc", "w64",  "rf64", "bwf",  "caf",
                                             "au",   "ogg",  "oga",  "opus", "mp3"};
    for (int i = 0; i < COUNT_OF(extensions); i++) {
        if (has_extension(name, extensions[i])) {
            return true;
        }
    }
    return false;
}

/* Numbers compare by value and letters without case: mic2, Mic03, mic10. */
static int in_natural_order(const void *left, const void *right) {
    const char *first = *(const char *const *)left, *second = *(const char *const *)right;
    const char *a = first, *b = second;
    while (*a && *b) {
        if (isdigit((unsigned char)*a) && isdigit((unsigned char)*b)) {
            char *after_a = NULL, *after_b = NULL;
            unsigned long long x = strtoull(a, &after_a, 10), y = strtoull(b, &after_b, 10);
            if (x != y) {
                return x < y ? -1 : 1;
            }
            a = after_a;
            b = after_b;
        } else if (tolower((unsigned char)*a) == tolower((unsigned char)*b)) {
            a++;
            b++;
        } else {
            break;
        }
    }
    int order = tolower((unsigned char)*a) - tolower((unsigned char)*b);
    return order != 0 ? order : strcmp(first, second);
}

/* The tracks among a scene's own results are no labels. */
static bool is_label_file(struct arena *arena, const char *folder, const char *name) {
    const char *beside = arena_format(arena, "%s/objects.json", folder);
    return has_extension(name, "csv") &&
           !(strcmp(name, "tracks.csv") == 0 && beside && access(beside, F_OK) == 0);
}

static bool is_set_aside(const char *name) {
    size_t length = strlen(EARLIER_PREFIX);
    return strncmp(name, EARLIER_PREFIX, length) == 0 && name[length] != '\0' &&
           name[length + strspn(name + length, "0123456789")] == '\0';
}

/* Appends the pointers to `paths`. */
static tyto_status collect(tyto_context *context, struct arena *arena, const char *folder,
                           enum listed kind, int depth, struct vector *paths) {
    DIR *entries = opendir(folder);
    if (!entries) {
        return BAD_INPUT(context, "%s: %s", folder, strerror(errno));
    }
    tyto_status status = TYTO_OK;
    for (const struct dirent *entry; status == TYTO_OK && (entry = readdir(entries));) {
        const char *name = entry->d_name;
        /* Archives made on a Mac unpack with a folder of this name. */
        bool hidden = name[0] == '.' || strcmp(name, "__MACOSX") == 0 ||
                      (kind == LIST_LABELS && is_set_aside(name));
        const char *path = hidden ? NULL : arena_format(arena, "%s/%s", folder, name);
        bool below = path && is_folder(path);
        if (below && depth > 0) {
            status = collect(context, arena, path, kind, depth - 1, paths);
        } else if (kind == LIST_FOLDERS
                       ? below
                       : path && !below &&
                             (kind == LIST_LABELS ? is_label_file(arena, folder, name)
                                                  : is_audio_name(name))) {
            vector_append(paths, (const void *)&path, sizeof path);
        }
    }
    closedir(entries);
    return status;
}

tyto_status list_folder(tyto_context *context, struct arena *arena, const char *folder,
                        enum listed kind, int depth, struct path_list *list) {
    struct vector paths = {0};
    tyto_status status = collect(context, arena, folder, kind, depth, &paths);
    list->count = paths.count;
    list->path = (const char **)arena_copy(arena, paths.items, list->count, sizeof *list->path);
    if (status == TYTO_OK && (paths.failed || arena->failed)) {
        status = NO_MEMORY(context);
    }
    vector_release(&paths);
    if (status == TYTO_OK) {
        qsort((void *)list->path, list->count, sizeof *list->path, in_natural_order);
    }
    return status;
}

tyto_status list_by_name(tyto_context *context, struct arena *arena, const char *folder,
                         enum listed kind, int depth, struct named_paths *list) {
    struct path_list paths;
    TRY(list_folder(context, arena, folder, kind, depth, &paths));
    struct named_path *entry = NEW(arena, struct named_path, paths.count);
    for (int i = 0; entry && i < paths.count; i++) {
        entry[i] = (struct named_path){path_stem(arena, paths.path[i]), paths.path[i]};
    }
    if (arena->failed) {
        return NO_MEMORY(context);
    }
    qsort(entry, paths.count, sizeof *entry, in_natural_order);
    for (int i = 1; i < paths.count; i++) {
        if (strcmp(entry[i - 1].name, entry[i].name) == 0) {
            return BAD_INPUT(context, "%s and %s have the same name", entry[i - 1].path,
                             entry[i].path);
        }
    }
    *list = (struct named_paths){paths.count, entry};
    return TYTO_OK;
}

const char *find_named(const struct named_paths *list, const char *name) {
    const struct named_path *found =
        bsearch((const void *)&name, list->entry, list->count, sizeof *found, in_natural_order);
    return found ? found->path : NULL;
}

const char *subfolder_or_whole(struct arena *arena, const char *folder, const char *name) {
    const char *path = arena_format(arena, "%s/%s", folder, name);
    return path && is_folder(path) ? path : folder;
}

const char *file_name(const char *path) {
    const char *name = path;
    for (const char *slash = strchr(path, '/'); slash && slash[1]; slash = strchr(slash + 1, '/')) {
        name = slash + 1;
    }
    return name;
}
