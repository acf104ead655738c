#include "output/bare_names.h"

#include "io/folder.h"

#include <string.h>

/* valid_utf8 may have turned the bytes beyond ASCII into question marks. */
static bool begins_with(const char *words, const char *path) {
    for (; *path; words++, path++) {
        if (*words != *path && !(*words == '?' && (unsigned char)*path >= 0x80)) {
            return false;
        }
    }
    return true;
}

/* Gives the length of the folders of the path that the words begin with, or 0. */
static size_t leading_folders(const char *words, const char *const *paths, int count) {
    size_t longest = 0;
    for (int i = 0; i < count; i++) {
        if (paths[i] && begins_with(words, paths[i])) {
            size_t length = file_name(paths[i]) - paths[i];
            if (length > longest) {
                longest = length;
            }
        }
    }
    return longest;
}

void print_with_bare_names(struct text *text, const char *words, const char *const *paths,
                           int count) {
    for (const char *last_slash = strrchr(words, '/'); last_slash && words <= last_slash; words++) {
        words += leading_folders(words, paths, count);
        text_append(text, words, 1);
    }
    text_print(text, "%s", words);
}

static bool cut_paths(json_t *value, const char *const *paths, int count) {
    bool done = true;
    if (json_is_string(value) && strchr(json_string_value(value), '/')) {
        struct text bare = {0};
        print_with_bare_names(&bare, json_string_value(value), paths, count);
        done = !bare.failed && json_string_set(value, bare.data) == 0;
        text_release(&bare);
    }
    for (size_t i = 0; i < json_array_size(value); i++) {
        done &= cut_paths(json_array_get(value, i), paths, count);
    }
    for (void *at = json_object_iter(value); at; at = json_object_iter_next(value, at)) {
        done &= cut_paths(json_object_iter_value(at), paths, count);
    }
    return done;
}

json_t *json_with_bare_names(json_t *value, const char *const *paths, int count) {
    if (!cut_paths(value, paths, count)) {
        json_decref(value);
        return NULL;
    }
    return value;
}
