/* Reading whole files, and writing them so that a failure loses nothing. */
#ifndef TYTO_IO_FILE_H
#define TYTO_IO_FILE_H

#include "base/arena.h"
#include "base/context.h"
#include "base/text.h"

/* Fails with the system's reason unless the path can be read. */
tyto_status check_readable(tyto_context *context, const char *path, bool *is_folder);

/* The bytes get a terminator, which `size` does not count. */
tyto_status read_file(tyto_context *context, struct arena *arena, const char *path, size_t limit,
                      char **bytes, size_t *size);

bool has_extension(const char *path, const char *extension);

/* Files that are written under temporary names and then take their places together. Those that
 * were not committed vanish with the arena. */
struct output {
    tyto_context *context;
    struct arena *arena;
    const char *folder;        /* NULL if names are whole paths */
    const char *const *inputs; /* which must not be replaced */
    int input_count;
    struct staged_file *newest;
};

/* Creates the folder and its parents. */
tyto_status output_make_folder(const struct output *output);
/* Gives the temporary path at which to write the file. */
tyto_status output_stage(struct output *output, const char *name, const char **temporary);
tyto_status output_write(struct output *output, const char *name, const void *bytes, size_t size);
/* Also releases the text. */
tyto_status output_write_text(struct output *output, const char *name, struct text *text);
/* First removes the folder's files that `is_stale` accepts, inputs aside. It may be NULL. */
tyto_status output_commit(struct output *output, bool (*is_stale)(const char *name));

#endif
